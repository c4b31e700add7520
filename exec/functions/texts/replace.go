package texts

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/pattern"
	"floegate/exec/simd"
)

const replacing scalar.Family = "Replacing in strings"

func init() {
	const signature = "string, string, string"
	replacing.Add("replaceOne", signature, "Replaces the first occurrence of a substring.", replace(false))
	replacing.Add("replaceAll replace", signature, "Replaces every occurrence of a substring.", replace(true), scalar.AnyCase)
	replacing.Add("replaceRegexpOne", signature, `Replaces the first match; \0 to \9 in the replacement are its groups.`, replaceRegexp(false))
	replacing.Add("replaceRegexpAll REGEXP_REPLACE", signature, "Replaces every match, as replaceRegexpOne does the first.", replaceRegexp(true), scalar.AnyCase)
	replacing.Add("translate translateUTF8", "string, const string, const string", "Replaces each character of one list by its counterpart in another, or drops it.", translate)
}

func replace(all bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		old, replacement := c.Args[1].Const, c.Args[2].Const
		if all && old != nil && replacement != nil && len(old.Bytes(0)) == 1 && len(replacement.Bytes(0)) == 1 {
			return c.MapBytes(scalar.String, func(text []byte) { replaceByte(text, old.Bytes(0)[0], replacement.Bytes(0)[0]) })
		}
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			text, from, end, old := args[0].Data, args[0].Starts[row], args[0].Ends[row], args[1].Bytes(row)
			for more := len(old) > 0; more; more = all && c.Room(out, 0) {
				at := bytes.Index(text[from:end], old)
				if at < 0 {
					break
				}
				out = append(simd.Append(out, text, from, from+uint32(at)), args[2].Bytes(row)...)
				from += uint32(at + len(old))
			}
			return simd.Append(out, text, from, end)
		})
	}
}

// equalBytes returns the highest bit of each byte of a word that equals b.
func equalBytes(word uint64, b byte) uint64 {
	differs := word ^ ones*uint64(b)
	return highs &^ (differs&^highs + ^uint64(highs) | differs)
}

func replaceByte(text []byte, old, replacement byte) {
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		binary.LittleEndian.PutUint64(text, word^equalBytes(word, old)>>7*uint64(old^replacement))
	}
	for i, b := range text {
		text[i] ^= (old ^ replacement) * simd.Bit(b == old)
	}
}

// substitution is literal text and then a group, or no group if that is negative.
type substitution struct {
	text  []byte
	group int
}

func parseReplacement(replacement string) []substitution {
	parts := []substitution{{group: -1}}
	for i := 0; i < len(replacement); i++ {
		last, escaped := &parts[len(parts)-1], replacement[i] == '\\' && i+1 < len(replacement)
		if escaped && replacement[i+1]-'0' <= 9 {
			i++
			last.group = int(replacement[i] - '0')
			parts = append(parts, substitution{group: -1})
			continue
		} else if escaped && replacement[i+1] == '\\' {
			i++
		}
		last.text = append(last.text, replacement[i])
	}
	for i := range parts {
		parts[i].text = scalar.Copy(nil, parts[i].text)
	}
	return parts
}

func replaceRegexp(all bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		expression := scalar.Prepared(c, 1, func(text string) *pattern.Regexp {
			r, err := pattern.Compile(text)
			if err != nil {
				c.Fail(fault.BadArguments, "%v", err)
			}
			return r
		})
		replacement := scalar.Prepared(c, 2, parseReplacement)
		if c.Args[1].Const != nil && c.Args[2].Const != nil && !all && !c.Failed() {
			r, parts := expression(nil, 0), replacement(nil, 0)
			if group := parts[0].group; r.CoversText() && len(c.Text(2, "")) == len(`\1`) && 0 <= group && group <= r.Groups() {
				return c.Cut(func(s []byte, _ scalar.Args, _ int) []byte { // the result is a part of the text
					if match := r.Find(s, 0); match != nil {
						return pattern.Group(s, match, group)
					}
					return s
				})
			}
		}
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			s, r, parts, copied := args[0].Bytes(row), expression(args, row), replacement(args, row), 0
			if r == nil || len(args[1].Bytes(row)) == 0 {
				return append(out, s...)
			}
			if slices.ContainsFunc(parts, func(part substitution) bool { return part.group > r.Groups() }) {
				c.Fail(fault.BadArguments, "the replacement names a group that the regular expression lacks")
				return out
			}
			text := args[0].Data[args[0].Starts[row]:] // what follows the row lets it be copied in strides
			for match := r.Find(s, 0); match != nil && c.Room(out, 0); match = nextMatch(r, s, match) {
				out, copied = simd.Append(out, text, uint32(copied), uint32(match[0])), match[1]
				for _, part := range parts {
					if out = simd.Append(out, part.text[:cap(part.text)], 0, uint32(len(part.text))); part.group >= 0 {
						out = append(out, pattern.Group(s, match, part.group)...)
					}
				}
				if !all {
					break
				}
			}
			return simd.Append(out, text, uint32(copied), uint32(len(s)))
		})
	}
}

func translate(c *scalar.Call) scalar.Bound {
	from, to := []rune(c.Text(1, "")), bytes.Split([]byte(c.Text(2, "")), nil)
	if len(to) > len(from) {
		return c.Fail(fault.BadArguments, "the second list of characters is longer than the first")
	}
	return scalar.Rewrite(func(out, s []byte) []byte {
		for len(s) > 0 {
			r, size := utf8.DecodeRune(s)
			if i := slices.Index(from, r); i < 0 {
				out = append(out, s[:size]...)
			} else if i < len(to) {
				out = append(out, to[i]...)
			}
			s = s[size:]
		}
		return out
	})(c)
}
