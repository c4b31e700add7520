package logic

import (
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const conditionals scalar.Family = "Conditional"

func init() {
	conditionals.Add("if", "integer|float, any, any", "Gives the second argument if the first is true, else the third.", multiIf, lazily(branchNeeds), scalar.AnyCase)
	conditionals.Add("multiIf caseWithoutExpression", "any, any, any, any...", "Gives the value after the first true condition, else the last argument.", multiIf, lazily(branchNeeds))
	conditionals.Add("caseWithExpression", "any, any, any, any, any...", "Is `CASE x WHEN a THEN b ... ELSE c END`.", caseOf, scalar.SeesNulls)
	conditionals.Add("greatest", "any, any...", "Gives the greatest argument that is not NULL.", extreme("greater"), scalar.SeesNulls, scalar.AnyCase)
	conditionals.Add("least", "any, any...", "Gives the least argument that is not NULL.", extreme("less"), scalar.SeesNulls, scalar.AnyCase)
	conditionals.Add("clamp", "any, any, any", "Limits a value to a minimum and a maximum.", func(c *scalar.Call) scalar.Bound {
		bounded := c.Apply("least", c.Apply("greatest", c.Arg(0), c.Arg(1)), c.Arg(2))
		return c.Return(c.Derive(bounded.Type, func(a *vector.Arena, values scalar.Args) *vector.Vector {
			if simd.Any(values[1].Truth(a)) {
				c.Fail(fault.BadArguments, "the minimum of clamp is above its maximum")
			}
			return values[0]
		}, bounded, c.Apply("greater", c.Arg(1), c.Arg(2))))
	})
	conditionals.Add("transform", "any, const array, const array, any?", "Looks a value up in one array and gives its counterpart in another, else a default or itself.", transform, scalar.SeesNulls)
}

// branchNeeds returns the rows that reach the next argument of condition, value, condition, value...
func branchNeeds(a *vector.Arena, earlier scalar.Args, rows int) []uint8 {
	reached := vector.Alloc[uint8](a, rows)
	simd.Fill(reached, 1)
	for i := 0; i < len(earlier); i += 2 {
		if i == len(earlier)-1 {
			simd.And(reached, reached, earlier[i].Truth(a))
		} else {
			simd.AndNot(reached, reached, earlier[i].Truth(a))
		}
	}
	return reached
}

func multiIf(c *scalar.Call) scalar.Bound {
	if len(c.Args)%2 == 0 {
		return c.WrongCount()
	}
	var positions []int
	var branches []functions.Arg
	for i, arg := range c.Args {
		if i%2 == 1 || i == len(c.Args)-1 {
			positions, branches = append(positions, i), append(branches, arg)
		} else if !arg.Type.IsInteger() && !arg.Type.IsFloat() && arg.Type.Kind != types.Nothing {
			return c.Illegal(i)
		}
	}
	if t := compromise(branches); t != nil {
		return chooseChecked(c, "multiIf", positions, t)
	}
	if bound, needed := c.Unify(positions...); needed {
		return bound
	}
	t := c.Type(1).WithLowCardinality(false)
	chooser, masks, values := newChooser(t, branches...), make([][]uint8, len(positions)-1), make(scalar.Args, len(positions))
	return c.Block(t, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
		for i, position := range positions {
			if values[i] = args[position]; i < len(masks) {
				masks[i] = args[position-1].Truth(a)
			}
		}
		return chooser.choose(a, masks, values)
	})
}

func compromise(branches []functions.Arg) *types.Type {
	all := make([]*types.Type, len(branches))
	for i, branch := range branches {
		all[i] = branch.Type
	}
	return types.Compromise(all...)
}

// chooseChecked chooses among numbers that no type holds together, such as a count and a sum. A second choice, among
// flags, tells whether converting changed a value that was taken.
func chooseChecked(c *scalar.Call, function string, positions []int, t *types.Type) scalar.Bound {
	values, changed := c.Terms(0), c.Terms(0)
	for _, i := range positions {
		values[i] = c.Cast(c.Arg(i), t.WithNullable(c.Type(i).Nullable))
		if changed[i] = c.Apply("less", c.Arg(i), c.Arg(i)); c.Type(i).IsInteger() { // 0, or NULL
			changed[i] = c.Apply("notEquals", c.Arg(i), values[i])
		}
	}
	chosen := c.Apply(function, values...)
	return c.Return(c.Derive(chosen.Type, func(a *vector.Arena, both scalar.Args) *vector.Vector {
		if simd.Any(both[1].Truth(a)) {
			c.Fail(fault.CannotConvertType, "a value does not fit %s; cast the branches to one type", t.NotNull())
		}
		return both[0]
	}, chosen, c.Apply(function, changed...)))
}

func caseOf(c *scalar.Call) scalar.Bound {
	if len(c.Args)%2 == 1 {
		return c.WrongCount()
	}
	terms := c.Terms(1)
	for i := 0; i+1 < len(terms); i += 2 {
		terms[i] = notDistinct(c, c.Arg(0), terms[i])
	}
	return c.Return(c.Apply("multiIf", terms...))
}

func extreme(beats string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if len(c.Args) == 2 && isUInt64AndInt64(c.Type(0), c.Type(1)) {
			t := map[string]*types.Type{"greater": scalar.UInt64, "less": scalar.Int64}[beats]
			return c.Return(c.Apply("if", c.Apply(beats, c.Arg(0), c.Arg(1)), c.Cast(c.Arg(0), t), c.Cast(c.Arg(1), t)))
		}
		if bound, needed := c.Convert(decimalWithInteger(c)...); needed {
			return bound
		}
		if bound, needed := c.Unify(); needed {
			return bound
		}
		t := c.Type(0)
		if t.Kind == types.Nothing {
			return c.Retype(t)
		}
		chooser, plain := chooser{t: t}, functions.Arg{Type: t.NotNull()}
		compare, err := functions.Compose(c.Query, beats, plain, plain)
		c.Check(err)
		return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			best := args[0]
			for _, next := range args[1:] {
				wins, err := compare.Run(a, scalar.Args{best.As(a, plain.Type), next.As(a, plain.Type)}, rows)
				if !c.Check(err) {
					return nil
				}
				stays := scalar.Union(a, wins.Truth(a), next.Nulls)
				if best.Nulls != nil {
					simd.AndNot(stays, stays, best.Nulls)
				}
				best = chooser.choose(a, [][]uint8{stays}, scalar.Args{best, next})
			}
			return best
		})
	}
}

// decimalWithInteger gives an integer the type of a decimal beside it, as arithmetic does.
func decimalWithInteger(c *scalar.Call) []*types.Type {
	for i := 0; i < 2 && len(c.Args) == 2; i++ {
		if t, other := c.Type(i), c.Type(1-i); t.Kind == types.Decimal && other.IsInteger() && !t.Nullable && !other.Nullable {
			return []*types.Type{t, t}
		}
	}
	return nil
}

func isUInt64AndInt64(x, y *types.Type) bool {
	return x.Equal(scalar.UInt64) && y.Equal(scalar.Int64) || x.Equal(scalar.Int64) && y.Equal(scalar.UInt64)
}

func transform(c *scalar.Call) scalar.Bound {
	if c.Const(1).Children[0].Len != c.Const(2).Children[0].Len {
		return c.Fail(fault.BadArguments, "the two arrays must have equal sizes")
	}
	otherwise := c.Arg(0)
	if c.Has(3) {
		otherwise = c.Arg(3)
	}
	position := c.Apply("indexOf", c.Arg(1), c.Arg(0))
	return c.Return(c.Apply("if", position, c.Apply("arrayElement", c.Arg(2), position), otherwise))
}
