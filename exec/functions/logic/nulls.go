package logic

import (
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const nulls scalar.Family = "NULL"

func init() {
	nulls.Add("isNull", "any", "Is `x IS NULL`.", nullTest(true), scalar.SeesNulls, scalar.AnyCase)
	nulls.Add("isNotNull", "any", "Is `x IS NOT NULL`.", nullTest(false), scalar.SeesNulls)
	nulls.Add("isNullable", "any", "Tells whether a value's type is Nullable.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantInt(scalar.UInt8, int64(simd.Bit(c.Type(0).Nullable)))
	}, scalar.SeesNulls)
	nulls.Add("isZeroOrNull", "number", "Tells whether a number is zero or NULL.", func(c *scalar.Call) scalar.Bound {
		return c.Test(func(args scalar.Args, row int) bool { return args[0].IsNull(row) || args[0].Float(row) == 0 })
	}, scalar.SeesNulls)
	nulls.Add("coalesce", "any...", "Gives the first argument that is not NULL.", coalesce, scalar.SeesNulls, scalar.AnyCase)
	nulls.Add("ifNull", "any, any", "Gives the second argument where the first is NULL.", coalesce, scalar.SeesNulls, scalar.AnyCase)
	nulls.Add("nullIf", "any, any", "Gives NULL where the arguments are equal, else the first.", nullIf, scalar.SeesNulls, scalar.AnyCase)
	nulls.Add("assumeNotNull", "any", "Drops Nullable from a type; a NULL becomes the default value.", assumeNotNull, scalar.SeesNulls)
	nulls.Add("firstNonDefault", "any, any...", "Gives the first argument that is not its type's default value.", func(c *scalar.Call) scalar.Bound {
		var branches []scalar.Term
		for _, term := range c.Terms(0) {
			branches = append(branches, c.Apply("isDistinctFrom", term, scalar.Literal(vector.Default(term.Type))), term)
		}
		return c.Return(c.Apply("multiIf", append(branches, scalar.Literal(vector.Default(c.Common(c.Args...))))...))
	}, scalar.SeesNulls)
}

func nullTest(wanted bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		withoutNulls := scalar.IntValue(scalar.UInt8, int64(simd.Bit(!wanted)))
		return c.Encoded(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			mask := args[0].NullMask(a)
			if mask == nil {
				return vector.NewConstant(a, withoutNulls, rows)
			} else if wanted {
				return scalar.Wrap(a, scalar.UInt8, mask)
			}
			result, present := vector.Make[uint8](a, scalar.UInt8, rows)
			simd.Not(present, mask)
			return result
		})
	}
}

func coalesce(c *scalar.Call) scalar.Bound {
	var positions []int
	var candidates []functions.Arg
	nullable := true
	for i := 0; c.Has(i) && nullable; i++ {
		if arg := c.Args[i]; arg.Type.Kind != types.Nothing {
			nullable, arg.Type = arg.Type.Nullable, arg.Type.NotNull()
			positions, candidates = append(positions, i), append(candidates, arg)
		}
	}
	if positions == nil {
		return scalar.Bound{Constant: vector.Default(types.Null)}
	}
	if t := compromise(candidates); t != nil {
		return chooseChecked(c, "coalesce", positions, t)
	}
	t, convert := c.Common(candidates...).WithNullable(nullable), make([]*types.Type, len(c.Args))
	for _, i := range positions {
		convert[i] = t.WithNullable(c.Type(i).Nullable)
	}
	if bound, needed := c.Convert(convert...); needed {
		return bound
	}
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		var masks [][]uint8
		var branches scalar.Args
		for _, i := range positions {
			if branches = append(branches, args[i]); args[i].Nulls == nil || len(branches) == len(positions) {
				break
			}
			present := vector.Alloc[uint8](a, rows)
			simd.Not(present, args[i].Nulls)
			masks = append(masks, present)
		}
		return chooser{t: t}.choose(a, masks, branches)
	})
}

func nullIf(c *scalar.Call) scalar.Bound {
	if c.Type(0).IsContainer() {
		return c.Illegal(0)
	}
	return c.Return(c.Derive(c.Type(0).OrNull(), func(a *vector.Arena, values scalar.Args) *vector.Vector {
		return values[0].WithNulls(a, scalar.Union(a, values[0].Nulls, values[1].Truth(a)))
	}, c.Arg(0), c.Apply("equals", c.Arg(0), c.Arg(1))))
}

// assumeNotNull does not expose what lies under a NULL, which may differ between runs.
func assumeNotNull(c *scalar.Call) scalar.Bound {
	t := c.Type(0).NotNull()
	if t.Kind == types.Nothing {
		return c.Illegal(0)
	}
	return c.Return(c.Apply("ifNull", c.Arg(0), scalar.Literal(vector.Default(t))))
}
