package logic

import (
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const logical scalar.Family = "Logical"

// lazily marks a function that needs an argument only in some rows.
func lazily(needs func(a *vector.Arena, earlier scalar.Args, rows int) []uint8) scalar.Option {
	return func(f *functions.Function) { f.Needs, f.SeesNulls = needs, true }
}

func init() {
	const conditions = "integer|float, integer|float, integer|float..."
	logical.Add("and", conditions, "Is false if any argument is, else NULL if any is, else true.", connective(false), lazily(undecided(false)), scalar.AnyCase)
	logical.Add("or", conditions, "Is true if any argument is, else NULL if any is, else false.", connective(true), lazily(undecided(true)), scalar.AnyCase)
	logical.Add("not", "integer|float", "Is true for zero.", func(c *scalar.Call) scalar.Bound {
		return c.Block(truthType(c), func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
			return scalar.Wrap(a, scalar.UInt8, rowsThatAre(a, args[0], false))
		})
	}, scalar.AnyCase)
	logical.Add("xor", conditions, "Is true if an odd number of arguments are.", func(c *scalar.Call) scalar.Bound {
		return c.Block(truthType(c), func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
			odd := args[0].Truth(a)
			for _, arg := range args[1:] {
				compareSlices(notEqual, odd, odd, arg.Truth(a))
			}
			return scalar.Wrap(a, scalar.UInt8, odd)
		})
	})
}

// truthType is Bool if any argument is plain Bool.
func truthType(c *scalar.Call) *types.Type {
	kind, nullable := types.UInt8, false
	for _, arg := range c.Args {
		if nullable = nullable || arg.Type.Nullable; arg.Type.Kind == types.Bool && !arg.Type.Nullable {
			kind = types.Bool
		}
	}
	return types.Of(kind).WithNullable(nullable)
}

// rowsThatAre returns a new mask of the rows of a flat vector that are true, or false. NULL is neither.
func rowsThatAre(a *vector.Arena, v *vector.Vector, truth bool) []uint8 {
	if truth {
		return v.Truth(a)
	}
	mask := vector.Alloc[uint8](a, v.Len)
	if v.Type.Layout().Width() == 1 {
		simd.Not(mask, vector.Values[uint8](v))
	} else {
		simd.Not(mask, v.Truth(a))
	}
	if v.Nulls != nil {
		simd.AndNot(mask, mask, v.Nulls)
	}
	return mask
}

// anyIs returns a new mask of the rows in which some argument has that truth.
func anyIs(a *vector.Arena, args scalar.Args, truth bool) []uint8 {
	found := rowsThatAre(a, args[0], truth)
	for _, arg := range args[1:] {
		simd.Or(found, found, rowsThatAre(a, arg, truth))
	}
	return found
}

func undecided(decisive bool) func(a *vector.Arena, earlier scalar.Args, rows int) []uint8 {
	return func(a *vector.Arena, earlier scalar.Args, _ int) []uint8 {
		decided := anyIs(a, earlier, decisive)
		simd.Not(decided, decided)
		return decided
	}
}

// connective defines OR, which one true argument decides, and AND, which a false one does.
func connective(decisive bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		t := truthType(c)
		return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			decided := anyIs(a, args, decisive)
			result := scalar.Wrap(a, t, decided)
			var nulls []uint8
			for _, arg := range args {
				nulls = scalar.Union(a, nulls, arg.Nulls)
			}
			if nulls != nil {
				result.Nulls = vector.Alloc[uint8](a, rows)
				simd.AndNot(result.Nulls, nulls, decided)
			}
			if !decisive {
				simd.Not(decided, decided)
			}
			return result
		})
	}
}
