package texts

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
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
		return c.Split(1, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
			for at := bytes.IndexByte(s, separator[0]); at >= 0; at = bytes.IndexByte(s, separator[0]) {
				emit(s[:at])
				s = s[at+1:]
			}
			emit(s)
		})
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
	separator := c.Text(1, "")
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		between, elements := "", args[0].Children[0]
		for at, end := scalar.Span(args[0], row); at < end; at++ {
			if !elements.IsNull(at) {
				out, between = append(append(out, between...), elements.Bytes(at)...), separator
			}
		}
		return out
	})
}
