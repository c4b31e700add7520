package texts

import (
	"slices"
	"strings"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/pattern"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// filterBy returns a test of the first argument against the pattern in the second.
func filterBy(c *scalar.Call, negated bool, compile func(text string) (pattern.Filter, error)) scalar.Bound {
	filter := scalar.Prepared(c, 1, func(text string) pattern.Filter {
		compiled, err := compile(text)
		c.Check(err)
		return compiled
	})
	return c.Block(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, mask := vector.Make[uint8](a, scalar.UInt8, rows)
		step := 1
		if c.Args[1].Const != nil {
			step = rows
		}
		for row := 0; row < rows; row += step {
			if apply := filter(args, row); !c.Failed() {
				apply(mask[row:row+step], args[0].Slice(a, row, row+step))
			}
		}
		if negated {
			simd.Not(mask, mask)
		}
		return result
	})
}

// like takes the name of the form that respects case.
func like(anyCase bool, plain string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if c.Has(2) {
			function := plain
			if anyCase {
				function = strings.NewReplacer("like", "ilike", "Like", "ILike").Replace(plain)
			}
			return c.Return(c.Apply(function, c.Arg(0), withBackslashes(c)))
		}
		if text := c.Args[1].Const; anyCase && text != nil && isASCII(text.Bytes(0)) {
			return c.Return(c.Apply(plain, c.Apply("lower", c.Arg(0)), c.Apply("lower", c.Arg(1))))
		}
		return filterBy(c, plain == "notLike", func(text string) (pattern.Filter, error) { return pattern.Like(text, anyCase) })
	}
}

// withBackslashes returns a LIKE's pattern with its ESCAPE character turned into the usual one.
func withBackslashes(c *scalar.Call) scalar.Term {
	escape := c.Text(2, "")
	if len(escape) != 1 {
		c.Fail(fault.BadArguments, "the ESCAPE character must be one byte")
		return c.Arg(1)
	}
	rewrite := scalar.Rewrite(func(out, s []byte) []byte {
		for i := 0; i < len(s); i++ {
			escaped := s[i] == escape[0]
			if escaped {
				if i++; i == len(s) || !strings.Contains("%_"+escape, string(s[i:i+1])) {
					c.Fail(fault.CannotParseEscapeSequence, "the ESCAPE character must come before %%, _ or itself")
					break
				}
			}
			if s[i] == '\\' || escaped && (s[i] == '%' || s[i] == '_') {
				out = append(out, '\\')
			}
			out = append(out, s[i])
		}
		return out
	})(c)
	if value := c.Args[1].Const; value != nil {
		if rewritten, err := rewrite.Run(nil, scalar.Args{value}, 1); c.Check(err) {
			return scalar.Literal(rewritten)
		}
	}
	return c.Over(rewrite, c.Arg(1))
}

func isTokenByte(b byte) bool { return isAlphanumeric(b) || b >= utf8.RuneSelf }

func hasToken(c *scalar.Call) scalar.Bound {
	token := []byte(c.Text(1, ""))
	if slices.ContainsFunc(token, func(b byte) bool { return !isTokenByte(b) }) {
		return c.Fail(fault.BadArguments, "a token cannot hold a separator")
	}
	stands := func(s []byte) bool {
		for from := 0; len(token) > 0; from++ {
			skipped := simd.Index(s[from:], token)
			if from += skipped; skipped < 0 {
				break
			}
			if end := from + len(token); (from == 0 || !isTokenByte(s[from-1])) && (end == len(s) || !isTokenByte(s[end])) {
				return true
			}
		}
		return false
	}
	return c.Block(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, mask := vector.Make[uint8](a, scalar.UInt8, rows)
		pattern.ContainsAny(mask, args[0], [][]byte{token})
		for _, row := range vector.Select(a, mask) {
			mask[row] = simd.Bit(stands(args[0].Bytes(int(row))))
		}
		return result
	})
}
