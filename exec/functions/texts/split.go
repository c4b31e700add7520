package texts

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const splitting scalar.Family = "Splitting strings"

// cutter returns the first part of a text and what follows its separator, unless there is no separator.
type cutter func(s []byte) (part, rest []byte, found bool)

func init() {
	const bySeparator = "const string, string, const integer?"
	splitting.Add("splitByChar", bySeparator, "Splits at a byte, into at most so many parts.", func(c *scalar.Call) scalar.Bound {
		if len(c.Text(0, "")) != 1 {
			return c.Fail(fault.BadArguments, "the separator must be one byte")
		}
		return splitByString(c)
	})
	splitting.Add("splitByString", bySeparator, "Splits at a substring, or into bytes if that is empty.", splitByString)
	splitting.Add("splitByRegexp", bySeparator, "Splits at each match of a regular expression.", func(c *scalar.Call) scalar.Bound {
		if c.Text(0, "") == "" {
			return splitByString(c)
		}
		r := compile(c, c.Text(0, ""))
		return splitWith(c, func(s []byte) (part, rest []byte, found bool) {
			if match := r.Find(s, 0); match != nil && match[1] > match[0] {
				return s[:match[0]], s[match[1]:], true
			}
			return s, nil, false
		})
	})
	isSpace := func(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }
	splitting.Add("alphaTokens splitByAlpha", "string, const integer?", "Gives the runs of ASCII letters.", runsOf(isLetter))
	splitting.Add("splitByWhitespace", "string, const integer?", "Gives the runs between ASCII spaces.", runsOf(func(b byte) bool { return !isSpace(b) }))
	splitting.Add("splitByNonAlpha", "string, const integer?", "Gives the runs between ASCII spaces and punctuation.",
		runsOf(func(b byte) bool { return isAlphanumeric(b) || b > '~' || b < ' ' && !isSpace(b) }))
	splitting.Add("tokens", "string", "Gives the runs of letters, digits and bytes beyond ASCII.", runsOf(isTokenByte))
	splitting.Add("ngrams", "string, const integer", "Gives every run of that many characters.", func(c *scalar.Call) scalar.Bound {
		size := c.Int(1, 0)
		if size < 1 {
			return c.Fail(fault.BadArguments, "the size must be positive")
		}
		return c.Split(0, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
			for left := int64(countCharacters(s)); left >= size; left-- {
				emit(s[:skipCharacters(s, size)])
				s = s[skipCharacters(s, 1):]
			}
		})
	})
	splitting.Add("reverseBySeparator", "string, const string?", "Reverses the order of the parts between separators, by default dots.", func(c *scalar.Call) scalar.Bound {
		separator := c.Text(1, ".")
		return scalar.Rewrite(func(out, s []byte) []byte {
			parts := strings.Split(string(s), separator)
			slices.Reverse(parts)
			return append(out, strings.Join(parts, separator)...)
		})(c)
	})
	splitting.Add("arrayStringConcat array_to_string", "array, const string?", "Joins the elements that are not NULL, as text.", arrayStringConcat)
}

func partLimit(c *scalar.Call, arg int) int64 {
	if limit := c.Int(arg, 0); limit > 0 {
		return limit
	}
	return math.MaxInt64
}

func splitByString(c *scalar.Call) scalar.Bound {
	separator := []byte(c.Text(0, ""))
	if len(separator) == 1 && !c.Has(2) {
		return splitAtByte(c, separator[0])
	} else if len(separator) > 0 {
		return splitWith(c, func(s []byte) (part, rest []byte, found bool) { return bytes.Cut(s, separator) })
	}
	limit := partLimit(c, 2)
	return c.Split(1, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
		for i := range min(int64(len(s)), limit) {
			emit(s[i : i+1])
		}
	})
}

// splitAtByte marks the separators of a whole block at once, and then walks through each row's marks.
func splitAtByte(c *scalar.Call, separator byte) scalar.Bound {
	const marksPerLoad = 56
	t, room := types.ArrayOf(scalar.String), 0
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		v, offsets := scalar.Tight(a, args[1]), vector.Zeros[uint32](a, rows+1)
		marks := vector.Alloc[byte](a, len(v.Data)/8+9)
		simd.MarkSpecial(marks, v.Data, [4]byte{separator, separator, separator, separator})
		starts, ends := vector.Alloc[uint32](a, room)[:0], vector.Alloc[uint32](a, room)[:0]
		for row := 0; row < rows && c.RoomForElements(len(starts), 0); row++ {
			start, end := v.Starts[row], v.Ends[row]
			for from := start; from < end; from += marksPerLoad {
				word := binary.LittleEndian.Uint64(marks[from/8:]) >> (from % 8) & (1<<min(end-from, marksPerLoad) - 1)
				for ; word != 0; word &= word - 1 {
					if at := from + uint32(bits.TrailingZeros64(word)); v.Data[at] == separator {
						starts, ends, start = append(starts, start), append(ends, at), at+1
					}
				}
			}
			starts, ends = append(starts, start), append(ends, end)
			offsets[row+1] = uint32(len(starts))
		}
		room = len(starts) + len(starts)/8
		return vector.NewList(a, t, offsets, a.Header(vector.Vector{Type: scalar.String, Len: len(starts), Data: v.Data, Starts: starts, Ends: ends}))
	})
}

func splitWith(c *scalar.Call, cut cutter) scalar.Bound {
	limit := partLimit(c, 2)
	return c.Split(1, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
		for count, more := int64(0), true; more && count < limit; count++ {
			var part []byte
			part, s, more = cut(s)
			emit(part)
		}
	})
}

func runsOf(wanted func(byte) bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		limit := partLimit(c, 1)
		return c.Split(0, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
			for count, end := int64(0), 0; end < len(s) && count < limit; end++ {
				start := end
				for end < len(s) && wanted(s[end]) {
					end++
				}
				if end > start {
					emit(s[start:end])
					count++
				}
			}
		})
	}
}

func arrayStringConcat(c *scalar.Call) scalar.Bound {
	if bound, needed := c.Convert(types.ArrayOf(scalar.String.WithNullable(c.Type(0).Elem().Nullable))); needed {
		return bound
	}
	separator := scalar.Copy(nil, []byte(c.Text(1, "")))
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		between, elements := uint32(0), args[0].Children[0]
		for at, end := scalar.Span(args[0], row); at < end; at++ {
			if elements.Nulls == nil || elements.Nulls[at] == 0 {
				out = simd.Append(out, separator[:cap(separator)], 0, between)
				out, between = simd.Append(out, elements.Data, elements.Starts[at], elements.Ends[at]), uint32(len(separator))
			}
		}
		return out
	})
}
