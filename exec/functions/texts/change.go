package texts

import (
	"bytes"
	"encoding/binary"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	addCases()
	addJoiners()
	family.Add("reverse", "string|array|tuple", "Reverses the bytes of a string, or an array or a tuple.", reverse, scalar.AnyCase)
	family.Add("reverseUTF8", "string", "Reverses the characters.", scalar.Rewrite(func(out, s []byte) []byte {
		for len(s) > 0 {
			_, size := utf8.DecodeLastRune(s)
			out, s = append(out, s[len(s)-size:]...), s[:len(s)-size]
		}
		return out
	}))
	family.Add("isValidUTF8", "string", "Tells whether a string is valid UTF-8.", scalar.Measure(func(s []byte) uint8 { return simd.Bit(utf8.Valid(s)) }))
	family.Add("isValidASCII isASCII", "string", "Tells whether all bytes are below 128.", scalar.Measure(func(s []byte) uint8 { return simd.Bit(isASCII(s)) }))
	family.Add("toValidUTF8", "string", "Replaces each run of invalid bytes with U+FFFD.", scalar.Rewrite(func(out, s []byte) []byte {
		return append(out, bytes.ToValidUTF8(s, []byte("\ufffd"))...)
	}))
	for name, form := range map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD} {
		family.Add("normalizeUTF8"+name, "string", "Gives Unicode's normal form "+name+".", scalar.Rewrite(func(out, s []byte) []byte { return append(out, form.Bytes(s)...) }))
	}
	family.Add("removeDiacriticsUTF8 removeAccentsUTF8", "string", "Removes accents and other combining marks.", scalar.Rewrite(func(out, s []byte) []byte {
		bare := slices.DeleteFunc(bytes.Runes(norm.NFD.Bytes(s)), func(r rune) bool { return unicode.Is(unicode.Mn, r) })
		return append(out, norm.NFC.String(string(bare))...)
	}))
	family.Add("appendTrailingCharIfAbsent", "string, const string", "Ends a string that is not empty with a character.", func(c *scalar.Call) scalar.Bound {
		last := []byte(c.Text(1, ""))
		if len(last) != 1 {
			return c.Fail(fault.BadArguments, "the second argument must be one byte")
		}
		return scalar.Rewrite(func(out, s []byte) []byte {
			if len(s) == 0 {
				return out
			}
			return append(append(out, bytes.TrimSuffix(s, last)...), last...)
		})(c)
	})
	family.Add("decodeHTMLComponent", "string", "Replaces HTML's entities by their characters.", scalar.Rewrite(func(out, s []byte) []byte {
		return append(out, html.UnescapeString(string(s))...)
	}))
	xml := strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", `"`, "&quot;", "'", "&apos;")
	family.Add("encodeXMLComponent", "string", "Escapes text for XML.", scalar.Rewrite(func(out, s []byte) []byte { return append(out, xml.Replace(string(s))...) }))
}

func isASCII(s []byte) bool {
	var all byte
	for _, b := range s {
		all |= b
	}
	return all < utf8.RuneSelf
}

// flipInPlace changes the case of the 26 letters from first on, eight bytes at a time.
func flipInPlace(s []byte, first byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	toFirst, toLast := ones*uint64(0x80-first), ones*uint64(0x80-first-26)
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		letters := (word&^highs + toFirst) &^ (word&^highs + toLast) &^ word & highs
		binary.LittleEndian.PutUint64(s, word^letters>>2)
	}
	for i, b := range s {
		s[i] = b ^ simd.Bit(b-first < 26)<<5
	}
}

func flipCase(out, s []byte, first byte) []byte {
	out = append(out, s...)
	flipInPlace(out[len(out)-len(s):], first)
	return out
}

// flipAll copies a block's text together, and then changes it in one pass.
func flipAll(first byte) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		gather := sameSize(func(out, s []byte) []byte { return append(out, s...) })(c)
		return c.Block(gather.Type, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			result, err := gather.Run(a, args, rows)
			if c.Check(err) {
				flipInPlace(result.Data, first)
			}
			return result
		})
	}
}

func appendLower(out, s []byte) []byte { return flipCase(out, s, 'A') }
func appendUpper(out, s []byte) []byte { return flipCase(out, s, 'a') }

// sameSize defines a function that keeps a FixedString's type.
func sameSize(write func(out, s []byte) []byte) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return c.WriteAs(c.Type(0), func(out []byte, args scalar.Args, row int) []byte { return write(out, args[0].Bytes(row)) })
	}
}

func addCases() {
	family.Add("lower lcase", "string", "Makes ASCII letters lower case.", flipAll('A'), scalar.AnyCase)
	family.Add("upper ucase", "string", "Makes ASCII letters upper case.", flipAll('a'), scalar.AnyCase)
	inUnicode := func(ascii func(out, s []byte) []byte, newCaser func() cases.Caser) scalar.Binder {
		return func(c *scalar.Call) scalar.Bound {
			caser := newCaser()
			return scalar.Rewrite(func(out, s []byte) []byte {
				if isASCII(s) {
					return ascii(out, s)
				}
				return append(out, caser.Bytes(s)...)
			})(c)
		}
	}
	family.Add("lowerUTF8", "string", "Makes all letters lower case.", inUnicode(appendLower, func() cases.Caser { return cases.Lower(language.Und) }))
	family.Add("upperUTF8", "string", "Makes all letters upper case.", inUnicode(appendUpper, func() cases.Caser { return cases.Upper(language.Und) }))
	family.Add("caseFoldUTF8", "string", "Folds case, for comparing text without it.", inUnicode(appendLower, func() cases.Caser { return cases.Fold() }))
	family.Add("initcap", "string", "Capitalises each word of ASCII letters and digits.", sameSize(func(out, s []byte) []byte {
		for i := range s {
			if i == 0 || !isAlphanumeric(s[i-1]) {
				out = appendUpper(out, s[i:i+1])
			} else {
				out = appendLower(out, s[i:i+1])
			}
		}
		return out
	}), scalar.AnyCase)
	family.Add("initcapUTF8", "string", "Capitalises each word.", scalar.Rewrite(func(out, s []byte) []byte {
		inWord := false
		for _, r := range string(s) {
			if inWord {
				out = utf8.AppendRune(out, unicode.ToLower(r))
			} else {
				out = utf8.AppendRune(out, unicode.ToUpper(r))
			}
			inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		}
		return out
	}))
}

func isLetter(b byte) bool       { return b|0x20-'a' < 26 }
func isAlphanumeric(b byte) bool { return isLetter(b) || b-'0' < 10 }

func reverse(c *scalar.Call) scalar.Bound {
	switch t := c.Type(0); t.Kind {
	case types.Array:
		return scalar.SameAs("arrayReverse")(c)
	case types.Tuple:
		var fields []scalar.Term
		for i := range slices.Backward(t.Elems) {
			fields = append(fields, c.Field(c.Arg(0), i))
		}
		return c.Return(c.Apply("tuple", fields...))
	}
	return sameSize(func(out, s []byte) []byte {
		out = append(out, s...)
		slices.Reverse(out[len(out)-len(s):])
		return out
	})(c)
}

// asText converts the arguments that are not strings, if there are any.
func asText(c *scalar.Call) (_ scalar.Bound, needed bool) {
	convert := make([]*types.Type, len(c.Args))
	for i, arg := range c.Args {
		if !arg.Type.IsString() {
			convert[i] = scalar.String
		}
	}
	return c.Convert(convert...)
}

func addJoiners() {
	family.Add("concat concatAssumeInjective", "any...", "Is `a || b`: joins values as text, or joins arrays, maps or tuples.", concat, scalar.AnyCase)
	family.Add("concatWithSeparator concat_ws", "string, any...", "Joins values as text, with a separator.", func(c *scalar.Call) scalar.Bound {
		if bound, needed := asText(c); needed {
			return bound
		}
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			for i, arg := range args[1:] {
				if i > 0 {
					out = append(out, args[0].Bytes(row)...)
				}
				out = append(out, arg.Bytes(row)...)
			}
			return out
		})
	}, scalar.AnyCase)
	family.Add("format", "const string, any...", "Puts values as text in place of {} or {0}, {1}...", format)
	family.Add("repeat", "string, Int64", "Repeats a string.", func(c *scalar.Call) scalar.Bound {
		const most = 1_000_000
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			s, times := args[0].Bytes(row), args[1].Int(row)
			if times > most {
				c.Fail(fault.TooLargeStringSize, "cannot repeat more than %d times", most)
			}
			for ; times > 0 && c.Room(out, times*int64(len(s))); times-- {
				out = append(out, s...)
			}
			return out
		})
	}, scalar.AnyCase)
	family.Add("space", "integer", "Gives that many spaces.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("repeat", scalar.TextLiteral(" "), c.Arg(0)))
	}, scalar.AnyCase)
}

func concat(c *scalar.Call) scalar.Bound {
	if c.Has(1) && c.Type(0).IsContainer() && c.Type(0).Kind == c.Type(1).Kind {
		return scalar.SameAs(strings.ToLower(c.Type(0).Kind.String()) + "Concat")(c)
	}
	if len(c.Args) == 1 {
		return c.Return(c.Cast(c.Arg(0), scalar.String))
	}
	if bound, needed := asText(c); needed {
		return bound
	}
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		for _, arg := range args {
			out = append(out, arg.Bytes(row)...)
		}
		return out
	})
}

func format(c *scalar.Call) scalar.Bound {
	var pieces []scalar.Term
	next := 0
	for rest := c.Text(0, ""); rest != ""; {
		size := len(scalar.Before([]byte(rest), "{}"))
		inside, after, closed := strings.Cut(rest[1:], "}")
		index, err := strconv.Atoi(inside)
		switch {
		case size > 0:
			pieces, rest = append(pieces, scalar.TextLiteral(rest[:size])), rest[size:]
			continue
		case len(rest) > 1 && rest[1] == rest[0]:
			pieces, rest = append(pieces, scalar.TextLiteral(rest[:1])), rest[2:]
			continue
		case inside == "":
			index, err = next, nil
			next++
		}
		if rest[0] != '{' || !closed || err != nil || index < 0 || index >= len(c.Args)-1 {
			return c.Fail(fault.BadArguments, "the pattern has a brace that names no argument")
		}
		pieces, rest = append(pieces, c.Apply("concat", c.Arg(index+1))), after
	}
	return c.Return(c.Apply("concat", pieces...))
}
