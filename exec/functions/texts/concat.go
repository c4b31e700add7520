package texts

import (
	"math"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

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

func init() {
	family.Add("concat concatAssumeInjective", "any...", "Is `a || b`: joins values as text, or joins arrays, maps or tuples.", concat, scalar.AnyCase)
	family.Add("concatWithSeparator concat_ws", "string, any...", "Joins values as text, with a separator.", func(c *scalar.Call) scalar.Bound {
		pieces := []scalar.Term{scalar.TextLiteral("")}
		for i, term := range c.Terms(1) {
			if i > 0 {
				pieces = append(pieces, c.Arg(0))
			}
			pieces = append(pieces, term)
		}
		return c.Return(c.Apply("concat", pieces...))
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
	return joinText(c)
}

// joinText makes the constant arguments the glue between the others.
func joinText(c *scalar.Call) scalar.Bound {
	glue, glueSize := []string{""}, 0
	for _, arg := range c.Args {
		if arg.Const == nil {
			glue = append(glue, "")
		} else {
			glue[len(glue)-1] += arg.Const.Text(0)
			glueSize += len(arg.Const.Bytes(0))
		}
	}
	joiner, columns := text.NewJoiner(glue...), make([]text.Cells, 0, len(glue))
	return c.Encoded(scalar.String, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		offsets, size := vector.Zeros[uint32](a, rows+1), int64(glueSize)*int64(rows)
		columns = columns[:0]
		for i, arg := range args {
			if c.Args[i].Const == nil {
				v := scalar.Padded(a, arg.Unwrap(a))
				columns, size = append(columns, text.Cells{Text: v.Data, Starts: v.Starts, Ends: v.Ends}), size+int64(simd.Span(v.Starts, v.Ends))
				simd.AddScaled(offsets[1:], offsets[1:], v.Ends, 1)
				simd.AddScaled(offsets[1:], offsets[1:], v.Starts, math.MaxUint32)
			}
		}
		if !c.Room(nil, size) {
			return nil
		}
		for row := range rows {
			offsets[row+1] += offsets[row] + uint32(glueSize)
		}
		return vector.NewBytes(a, scalar.String, joiner.Append(vector.Alloc[byte](a, int(size)+8*simd.Slack)[:0], columns, rows), offsets)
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
