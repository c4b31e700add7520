package codes

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const encodings scalar.Family = "Encodings"

// encoding is what the standard library's encodings have in common.
type encoding interface {
	AppendEncode(out, s []byte) []byte
	AppendDecode(out, s []byte) ([]byte, error)
}

func init() {
	for name, digitBits := range map[string]int{"hex": 4, "bin": 1} {
		encodings.Add(name, "number|string|date|datetime|UUID|IPv4|IPv6", "Writes a value's bytes in that base.", func(c *scalar.Call) scalar.Bound {
			if c.Type(0).IsString() {
				return expandAll(c, uint32(8/digitBits), func(out, s []byte) []byte { return appendDigits(out, s, digitBits) })
			}
			return c.Write(func(out []byte, args scalar.Args, row int) []byte {
				return appendDigits(out, shownBytes(args, row), digitBits)
			})
		}, scalar.AnyCase)
		encodings.Add("un"+name, "string", "Reads digits of that base as bytes.", scalar.Rewrite(func(out, s []byte) []byte { return readDigits(out, s, digitBits) }), scalar.AnyCase)
	}
	addEncoding("base64", " TO_BASE64", " FROM_BASE64", base64.StdEncoding)
	addEncoding("base64URL", "", "", unpadded{base64.RawURLEncoding})
	addEncoding("base32", "", "", base32.StdEncoding)
	addEncoding("base58", "", "", base58{})
	encodings.Add("char", "Int64, Int64...", "Gives the string of those bytes.", func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			for _, arg := range args {
				out = append(out, byte(arg.Int(row)))
			}
			return out
		})
	}, scalar.AnyCase)
	encodings.Add("UUIDStringToNum", "string", "Gives the 16 bytes that a UUID's text spells.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Cast(c.Apply("unhex", c.Apply("hex", c.Apply("toUUID", c.Arg(0)))), types.FixedStringOf(16)))
	})
	encodings.Add("UUIDNumToString", "string", "Writes 16 bytes as a UUID's text.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Cast(c.Apply("toUUID", c.Apply("hex", c.Arg(0))), scalar.String))
	})
	encodings.Add("conv", "string|integer, Int64, Int64", "Converts a number's text from one base to another.", conv, scalar.AnyCase)
}

// shownBytes gives an integer most significant byte first, without leading zero bytes, and anything else as it is stored.
func shownBytes(args scalar.Args, row int) []byte {
	switch t, s := args[0].Type, nativeBytes(args[0], row); {
	case t.Kind == types.UUID:
		return append(reversed(s[:8]), reversed(s[8:])...)
	case t.Kind == types.IPv4:
		return reversed(s)
	case t.IsInteger() || t.IsDate() || t.Kind == types.DateTime:
		return reversed(s[:max(len(bytes.TrimRight(s, "\x00")), 1)])
	default:
		return s
	}
}

// expandAll writes all of a block's text at once, for an encoding that turns each byte into that many.
func expandAll(c *scalar.Call, factor uint32, write func(out, s []byte) []byte) scalar.Bound {
	return c.Block(scalar.String, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
		v := scalar.Tight(a, args[0])
		if !c.Room(nil, int64(factor)*int64(len(v.Data))) {
			return nil
		}
		v.Data = write(vector.Alloc[byte](a, int(factor)*len(v.Data))[:0], v.Data)
		simd.AddScaled(v.Starts, v.Starts, v.Starts, factor-1)
		simd.AddScaled(v.Ends, v.Ends, v.Ends, factor-1)
		return v
	})
}

func appendDigits(out, s []byte, digitBits int) []byte {
	for ; digitBits == 4 && len(s) >= 4; s = s[4:] { // spreads four bytes over eight, one digit in each
		word := uint64(binary.LittleEndian.Uint32(s))
		word = (word | word<<16) & 0x0000FFFF0000FFFF
		word = (word | word<<8) & 0x00FF00FF00FF00FF
		word = (word>>4 | word<<8) & 0x0F0F0F0F0F0F0F0F
		out = binary.LittleEndian.AppendUint64(out, word+0x3030303030303030+(word+0x0606060606060606)>>4&0x0101010101010101*7)
	}
	for _, b := range s {
		for shift := 8 - digitBits; shift >= 0; shift -= digitBits {
			out = append(out, "0123456789ABCDEF"[b>>shift&(1<<digitBits-1)])
		}
	}
	return out
}

func readDigits(out, s []byte, digitBits int) []byte {
	var value byte
	for ; digitBits == 4 && len(s)%2 == 0 && len(s) >= 8; s = s[8:] { // the inverse of appendDigits' steps
		word := binary.LittleEndian.Uint64(s)
		word = (word&0x0F0F0F0F0F0F0F0F + word>>6&0x0303030303030303*9) & 0x0F0F0F0F0F0F0F0F
		word = (word<<4 | word>>8) & 0x00FF00FF00FF00FF
		word = (word | word>>8) & 0x0000FFFF0000FFFF
		out = binary.LittleEndian.AppendUint32(out, uint32(word|word>>16))
	}
	for i, digit := range s {
		if value = value<<digitBits | (digit&15+9*(digit>>6))&(1<<digitBits-1); (len(s)-1-i)*digitBits%8 == 0 {
			out, value = append(out, value), 0
		}
	}
	return out
}

func addEncoding(name, encodeAliases, decodeAliases string, e encoding) {
	encodings.Add(name+"Encode"+encodeAliases, "string", "Encodes as "+name+".", scalar.Rewrite(e.AppendEncode), scalar.AnyCase)
	decode := func(strict bool) scalar.Binder {
		return func(c *scalar.Call) scalar.Bound {
			return scalar.Rewrite(func(out, s []byte) []byte {
				decoded, err := e.AppendDecode(out, s)
				if err == nil {
					return decoded
				} else if strict {
					c.Fail(fault.IncorrectData, "the text is not valid %s", name)
				}
				return out
			})(c)
		}
	}
	encodings.Add(name+"Decode"+decodeAliases, "string", "Decodes "+name+".", decode(true), scalar.AnyCase)
	encodings.Add("tryB"+name[1:]+"Decode", "string", "Decodes "+name+", or gives an empty string.", decode(false))
}

// unpadded writes no padding, but accepts it.
type unpadded struct{ *base64.Encoding }

func (e unpadded) AppendDecode(out, s []byte) ([]byte, error) {
	return e.Encoding.AppendDecode(out, bytes.TrimRight(s, "="))
}

// base58 is Bitcoin's encoding: one big number, with a 1 for each leading zero byte.
type base58 struct{}

const (
	base58Digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	bigDigits    = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"
)

func (base58) AppendEncode(out, s []byte) []byte {
	number := bytes.TrimLeft(s, "\x00")
	out = append(out, strings.Repeat("1", len(s)-len(number))...)
	for _, digit := range []byte(strings.TrimLeft(new(big.Int).SetBytes(number).Text(58), "0")) {
		out = append(out, base58Digits[strings.IndexByte(bigDigits, digit)])
	}
	return out
}

func (base58) AppendDecode(out, s []byte) ([]byte, error) {
	digits := []byte("0")
	for _, digit := range s {
		value := strings.IndexByte(base58Digits, digit)
		if value < 0 {
			return nil, strconv.ErrSyntax
		}
		digits = append(digits, bigDigits[value])
	}
	number, _ := new(big.Int).SetString(string(digits), 58)
	return append(append(out, make([]byte, len(s)-len(bytes.TrimLeft(s, "1")))...), number.Bytes()...), nil
}

func conv(c *scalar.Call) scalar.Bound {
	if bound, needed := c.Convert(scalar.String); needed {
		return bound
	}
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		from, to := args[1].Int(row), args[2].Int(row)
		if min(from, to) < 2 || max(from, to) > 36 {
			c.Fail(fault.BadArguments, "a base must be from 2 to 36")
			return out
		}
		digits, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(args[0].Text(row))), "-")
		n, _ := strconv.ParseUint(digits[:len(digits)-len(strings.TrimLeft(digits, bigDigits[:from]))], int(from), 64) // saturates
		if negative {
			n = -n
		}
		return append(out, strings.ToUpper(strconv.FormatUint(n, int(to)))...)
	})
}
