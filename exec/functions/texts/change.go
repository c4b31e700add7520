package texts

import (
	"bytes"
	"encoding/binary"
	"html"
	"slices"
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

// In words of eight bytes, these have the lowest and the highest bit of each.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func isASCII(s []byte) bool {
	var all uint64
	for ; len(s) >= 8; s = s[8:] {
		all |= binary.LittleEndian.Uint64(s)
	}
	for _, b := range s {
		all |= uint64(b)
	}
	return all&highs == 0
}

// unlessASCII runs the first of two functions on the blocks whose first argument is all ASCII, and the second on others.
func unlessASCII(c *scalar.Call, ascii, general scalar.Bound) scalar.Bound {
	return c.Block(general.Type, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		run := general.Run
		if args[0] = scalar.Tight(a, args[0]); isASCII(args[0].Data) {
			run = ascii.Run
		}
		result, err := run(a, args, rows)
		c.Check(err)
		return result
	})
}

// flipInPlace changes the case of the 26 letters from first on, eight bytes at a time.
func flipInPlace(s []byte, first byte) {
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

func flipAll(first byte) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return c.MapBytes(c.Type(0), func(text []byte) { flipInPlace(text, first) })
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
	inUnicode := func(first byte, newCaser func() cases.Caser) scalar.Binder {
		return func(c *scalar.Call) scalar.Bound {
			caser := newCaser()
			return unlessASCII(c, flipAll(first)(c), scalar.Rewrite(func(out, s []byte) []byte {
				if isASCII(s) {
					return flipCase(out, s, first)
				}
				return append(out, caser.Bytes(s)...)
			})(c))
		}
	}
	family.Add("lowerUTF8", "string", "Makes all letters lower case.", inUnicode('A', func() cases.Caser { return cases.Lower(language.Und) }))
	family.Add("upperUTF8", "string", "Makes all letters upper case.", inUnicode('a', func() cases.Caser { return cases.Upper(language.Und) }))
	family.Add("caseFoldUTF8", "string", "Folds case, for comparing text without it.", inUnicode('A', func() cases.Caser { return cases.Fold() }))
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

func reverseBytes(s []byte) {
	for ; len(s) >= 16; s = s[8 : len(s)-8] {
		head, tail := binary.BigEndian.Uint64(s), binary.BigEndian.Uint64(s[len(s)-8:])
		binary.LittleEndian.PutUint64(s, tail)
		binary.LittleEndian.PutUint64(s[len(s)-8:], head)
	}
	slices.Reverse(s)
}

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
	return c.Block(c.Type(0), func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
		// Reversing all the text reverses each row, and moves it to the mirrored place.
		v := scalar.Tight(a, args[0])
		v.Data, v.Starts, v.Ends = scalar.Copy(a, v.Data), v.Ends, v.Starts
		reverseBytes(v.Data)
		for row := range v.Starts {
			v.Starts[row], v.Ends[row] = uint32(len(v.Data))-v.Starts[row], uint32(len(v.Data))-v.Ends[row]
		}
		return v
	})
}
