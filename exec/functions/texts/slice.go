// Package texts holds the functions of strings: slicing, changing, searching, splitting and regular expressions.
package texts

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

const family scalar.Family = "Strings"

// alphabet is what a function counts: bytes, or the characters of UTF-8.
type alphabet struct {
	suffix, units string
	length        func(s []byte) int
	// skip returns the size of the first n units, or of all if there are fewer.
	skip func(s []byte, n int64) int
}

var (
	inBytes      = alphabet{"", "bytes", func(s []byte) int { return len(s) }, func(s []byte, n int64) int { return int(min(max(n, 0), int64(len(s)))) }}
	inCharacters = alphabet{"UTF8", "characters", countCharacters, skipCharacters}
	alphabets    = []alphabet{inBytes, inCharacters}
)

func countCharacters(s []byte) (n int) {
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		n += 8 - bits.OnesCount64(word&^(word<<1)&highs)
	}
	for _, b := range s {
		n += int(simd.Bit(utf8.RuneStart(b)))
	}
	return n
}

func skipCharacters(s []byte, n int64) int {
	for i, b := range s {
		if utf8.RuneStart(b) {
			if n <= 0 {
				return i
			}
			n--
		}
	}
	return len(s)
}

func init() {
	for _, in := range alphabets {
		in.addSlicers()
	}
	family.Add("lengthUTF8 CHAR_LENGTH CHARACTER_LENGTH", "string", "Counts the characters.",
		func(c *scalar.Call) scalar.Bound {
			return unlessASCII(c, scalar.SameAs("length")(c), scalar.Measure(func(s []byte) uint64 { return uint64(countCharacters(s)) })(c))
		}, scalar.AnyCase)
	for names, trim := range map[string]func([]byte, string) []byte{"trimBoth trim": bytes.Trim, "trimLeft ltrim": bytes.TrimLeft, "trimRight rtrim": bytes.TrimRight} {
		family.Add(names, "string, const string?", "Removes spaces, or the given characters, from that side.", func(c *scalar.Call) scalar.Bound {
			unwanted := c.Text(1, " ")
			return c.Cut(func(s []byte, _ scalar.Args, _ int) []byte { return trim(s, unwanted) })
		})
	}
	family.Add("substringIndex SUBSTRING_INDEX substringIndexUTF8", "string, string, Int64", "Gives what is before the nth delimiter, or after it if counted from the end.",
		func(c *scalar.Call) scalar.Bound { return c.Cut(substringIndex) }, scalar.AnyCase)
	family.Add("basename", "string", "Gives what follows the last slash or backslash.", scalar.Part(func(s []byte) []byte { return s[bytes.LastIndexAny(s, `/\`)+1:] }))
	family.Add("firstLine", "string", "Gives what is before the first line break.", scalar.Part(func(s []byte) []byte { return scalar.Before(s, "\r\n") }))
	family.Add("toStringCutToZero", "string", "Gives what is before the first zero byte.", scalar.Part(func(s []byte) []byte { return scalar.Before(s, "\x00") }))
	family.Add("ascii", "string", "Gives the value of the first byte.", scalar.Measure(func(s []byte) int32 {
		if len(s) == 0 {
			return 0
		}
		return int32(s[0])
	}), scalar.AnyCase)
}

func (in alphabet) addSlicers() {
	aliases := func(names string) string {
		if in.suffix != "" {
			return ""
		}
		return " " + names
	}
	family.Add("substring"+in.suffix+aliases("substr mid byteSlice"), "string|enum, Int64, Int64?",
		"Gives "+in.units+" from an offset (from 1, or from the end if negative), up to a length.", func(c *scalar.Call) scalar.Bound {
			if c.Args[1].Const != nil && c.Args[len(c.Args)-1].Const != nil {
				return in.fixedSubstring(c, c.Int(1, 0), c.Int(2, math.MaxInt64))
			}
			return c.Cut(func(s []byte, args scalar.Args, row int) []byte {
				return in.substring(s, args[1].Int(row), scalar.IntOr(args, 2, row, math.MaxInt64))
			})
		}, scalar.AnyCase)
	family.Add("left"+in.suffix, "string, Int64", "Gives the first "+in.units+", or all but the last if negative.", func(c *scalar.Call) scalar.Bound {
		if c.Args[1].Const != nil {
			return in.fixedSubstring(c, 1, c.Int(1, 0))
		}
		return c.Cut(func(s []byte, args scalar.Args, row int) []byte { return in.substring(s, 1, args[1].Int(row)) })
	}, scalar.AnyCase)
	family.Add("right"+in.suffix, "string, Int64", "Gives the last "+in.units+", or all but the first if negative.", func(c *scalar.Call) scalar.Bound {
		if n := c.Args[1].Const; n != nil && n.Int(0) > 0 {
			return in.fixedSubstring(c, -n.Int(0), math.MaxInt64)
		}
		return c.Cut(func(s []byte, args scalar.Args, row int) []byte {
			n := args[1].Int(row)
			if n < 0 {
				return s[in.skip(s, -n):]
			}
			return s[in.skip(s, int64(in.length(s))-n):]
		})
	}, scalar.AnyCase)
	family.Add("leftPad"+in.suffix+aliases("lpad"), "string, Int64, const string?", "Pads on the left, or cuts, to that many "+in.units+".", in.pad(true), scalar.AnyCase)
	family.Add("rightPad"+in.suffix+aliases("rpad"), "string, Int64, const string?", "Pads on the right, or cuts, to that many "+in.units+".", in.pad(false), scalar.AnyCase)
	family.Add("overlay"+in.suffix, "string, string, Int64, Int64?", "Replaces "+in.units+" from an offset with another string.", func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			s, patch, offset, length := args[0].Bytes(row), args[1].Bytes(row), args[2].Int(row)-1, scalar.IntOr(args, 3, row, -1)
			if offset < 0 {
				offset += int64(in.length(s)) + 1
			}
			if length < 0 {
				length = int64(in.length(patch))
			}
			head := in.skip(s, offset)
			return append(append(append(out, s[:head]...), patch...), s[head+in.skip(s[head:], length):]...)
		})
	}, scalar.AnyCase)
}

// fixedSubstring only moves the bounds of the rows, wherever a unit is a byte.
func (in alphabet) fixedSubstring(c *scalar.Call, offset, length int64) scalar.Bound {
	general := c.Cut(func(s []byte, _ scalar.Args, _ int) []byte { return in.substring(s, offset, length) })
	if offset == 0 || length < 0 || max(offset, -offset) > math.MaxInt32 || offset == math.MinInt64 {
		return general
	}
	most := min(length, 1<<40)
	moved := c.Block(scalar.String, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		v, starts, ends := args[0], vector.Alloc[uint32](a, rows), vector.Alloc[uint32](a, rows)
		for row := range starts {
			low, high := int64(v.Starts[row]), int64(v.Ends[row])
			start := low + offset - 1
			if offset < 0 {
				start = high + offset
			}
			starts[row], ends[row] = uint32(min(max(start, low), high)), uint32(min(max(start+most, low), high))
		}
		return a.Header(vector.Vector{Type: scalar.String, Len: rows, Data: v.Data, Starts: starts, Ends: ends})
	})
	if in.suffix == "" {
		return moved
	}
	return unlessASCII(c, moved, general)
}

// substring takes a negative length as the units to leave off the end.
func (in *alphabet) substring(s []byte, offset, length int64) []byte {
	start := offset - 1
	if offset == 0 {
		return nil
	} else if offset < 0 {
		if start = int64(in.length(s)) + offset; start < 0 && length > 0 {
			length = max(length+start, 0)
		}
	}
	if s = s[in.skip(s, start):]; length < 0 {
		length += int64(in.length(s))
	}
	return s[:in.skip(s, length)]
}

func (in alphabet) pad(onLeft bool) scalar.Binder {
	const longest = 1_000_000
	return func(c *scalar.Call) scalar.Bound {
		filler := []byte(c.Text(2, ""))
		if in.length(filler) == 0 {
			filler = []byte(" ")
		}
		filler = bytes.Repeat(filler, 1+64/len(filler))
		fillerUnits := int64(in.length(filler))
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			s, length := args[0].Bytes(row), args[1].Int(row)
			if length > longest {
				c.Fail(fault.TooLargeStringSize, "cannot pad to more than %d", longest)
				return out
			}
			if s = s[:in.skip(s, length)]; !onLeft {
				out = append(out, s...)
			}
			for missing := length - int64(in.length(s)); missing > 0; missing -= fillerUnits {
				out = append(out, filler[:in.skip(filler, missing)]...)
			}
			if onLeft {
				out = append(out, s...)
			}
			return out
		})
	}
}

func substringIndex(s []byte, args scalar.Args, row int) []byte {
	delimiter, count := args[1].Bytes(row), args[2].Int(row)
	rest, found := s, len(delimiter) > 0
	if count >= 0 {
		for ; count > 0 && found; count-- {
			at := bytes.Index(rest, delimiter)
			if found = at >= 0; found {
				rest = rest[at+len(delimiter):]
			}
		}
		if !found {
			return s
		}
		return s[:max(len(s)-len(rest)-len(delimiter), 0)]
	}
	for ; count < 0; count++ {
		at := bytes.LastIndex(rest, delimiter)
		if at < 0 || !found {
			return s
		}
		rest = rest[:at]
	}
	return s[len(rest)+len(delimiter):]
}
