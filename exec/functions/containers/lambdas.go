package containers

import (
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// In these functions the first argument holds the lambda's results, or without a lambda the array itself.
const (
	withLambda  = "lambda, array, array..."
	maybeLambda = "lambda?, array, array..."
)

func init() {
	arrays.Add("arrayMap", withLambda, "Applies a lambda to each element.", func(c *scalar.Call) scalar.Bound { return c.Retype(c.Type(0)) })
	arrays.Add("arrayFold", "lambda, array, any, any...", "Carries the last argument through a lambda of it and each element.", func(c *scalar.Call) scalar.Bound {
		if start := c.Type(len(c.Args) - 1); !c.Args[0].Lambda {
			return c.Illegal(0)
		} else if !start.Equal(c.Type(0).Elem()) {
			return c.Fail(fault.TypeMismatch, "the lambda gives %s, and the last argument is %s", c.Type(0).Elem(), start)
		}
		return c.Return(c.Field(c.Arg(0), 0))
	}, scalar.SeesNulls, func(f *functions.Function) { f.Folds = true })
	arrays.Add("arrayFilter", withLambda, "Keeps the elements for which a lambda is true.", filter)
	arrays.Add("arrayExists", maybeLambda, "Tells whether a lambda is true for any element.", quantify(scalar.UInt8, anyMatch))
	arrays.Add("arrayAll", maybeLambda, "Tells whether a lambda is true for all elements.", quantify(scalar.UInt8, allMatch))
	arrays.Add("arrayCount", maybeLambda, "Counts the elements for which a lambda is true.", quantify(scalar.UInt32, countMatches))
	for name, find := range map[string]summary{"First": firstMatch, "Last": lastMatch} {
		arrays.Add("array"+name+"Index", withLambda, "Gives the position of that element for which a lambda is true, or 0.", quantify(scalar.UInt32, find))
		for _, suffix := range []string{"", "OrNull"} {
			arrays.Add("array"+name+suffix, withLambda, "Gives that element for which a lambda is true.", func(c *scalar.Call) scalar.Bound {
				return c.Return(c.Apply("arrayElement"+suffix, c.Arg(1), c.Apply("array"+name+"Index", c.Terms(0)...)))
			})
		}
	}
	for name, reversed := range map[string]bool{"array": false, "arrayReverse": true} {
		arrays.Add(name+"Sort", maybeLambda, "Sorts in that direction, by the elements or a lambda of them.", sortBy(reversed))
		arrays.Add(name+"Fill", withLambda, "Replaces each element for which a lambda is false by its neighbour on that side.", fill(reversed))
		arrays.Add(name+"Split", withLambda, "Splits on that side of each element for which a lambda is true.", split(reversed))
	}
	arrays.Add("arrayPartialSort", "integer, array", "Sorts at least that many first elements; here, all.", func(c *scalar.Call) scalar.Bound { return c.Shifted(1, sortBy(false)) })
	for name, sort := range map[string]string{"arrayTopK": "arrayReverseSort", "arrayBottomK": "arraySort"} {
		arrays.Add(name, "integer, array", "Gives that many of those elements that are not NULL, in order.", func(c *scalar.Call) scalar.Bound {
			sorted := c.Apply(sort, withoutNulls(c, c.Arg(1)))
			return c.Return(c.Apply("arraySlice", sorted, scalar.IntLiteral(scalar.UInt8, 1), c.Arg(0)))
		})
	}
	arrays.Add("arrayRemove array_remove", "array, any", "Drops the elements that equal a value.", func(c *scalar.Call) scalar.Bound {
		list := c.Arg(0)
		return c.Return(keepWhere(c, list, c.Apply("isDistinctFrom", c.Field(list, 0), c.Spread(c.Arg(1), list))))
	}, scalar.SeesNulls)
}

// keepWhere filters a list by a term that has a row for each element.
func keepWhere(c *scalar.Call, list, condition scalar.Term) scalar.Term {
	results := c.Regroup(condition, list)
	results.Lambda = true
	return c.Apply("arrayFilter", results, list)
}

func withoutNulls(c *scalar.Call, list scalar.Term) scalar.Term {
	return c.Cast(keepWhere(c, list, c.Apply("isNotNull", c.Field(list, 0))), types.ArrayOf(list.Type.Elem().NotNull()))
}

func checkCondition(c *scalar.Call) {
	if t := c.Type(0).Elem(); !t.IsInteger() && t.Kind != types.Nothing {
		c.Illegal(0)
	}
}

func truthOf(a *vector.Arena, results *vector.Vector) []uint8 {
	return results.Unwrap(a).Children[0].Truth(a)
}

func isTrue(results *vector.Vector, at int) bool {
	return !results.Children[0].IsNull(at) && results.Children[0].Int(at) != 0
}

func filter(c *scalar.Call) scalar.Bound {
	checkCondition(c)
	return c.Encoded(c.Type(1), func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		list, mask := args[1].Unwrap(a), truthOf(a, args[0])
		offsets := vector.Alloc[uint32](a, rows+1)
		simd.Gather(offsets, runningCounts(a, mask), list.Offsets)
		return vector.NewList(a, c.Type(1), offsets, list.Children[0].Take(a, vector.Select(a, mask)))
	})
}

func quantify(t *types.Type, summarise summary) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		checkCondition(c)
		return c.Encoded(t, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
			results := args[0].Unwrap(a)
			return summarise(a, t, truthOf(a, results), results.Offsets)
		})
	}
}

func allMatch(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector {
	simd.Not(mask, mask)
	result := anyMatch(a, t, mask, offsets)
	simd.Not(result.Data, result.Data)
	return result
}

func lastMatch(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector {
	out := vector.Zeros[uint32](a, len(offsets)-1)
	for row := range out {
		for at := offsets[row]; at < offsets[row+1]; at++ {
			out[row] = max(out[row], uint32(mask[at])*(at-offsets[row]+1))
		}
	}
	return scalar.Store(a, t, out)
}

// sortBy puts NaN and then NULL last in both directions.
func sortBy(reversed bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		sorted := int(simd.Bit(c.Args[0].Lambda))
		return c.Block(c.Type(sorted), func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
			keys, list := args[0].Children[0], args[sorted]
			order := vector.Sequence(a, 0, keys.Len)
			sorting.OrderRuns(nil, []sorting.Key{{Values: keys, Descending: reversed}}, order, list.Offsets)
			return vector.NewList(a, list.Type, list.Offsets, list.Children[0].Take(a, order))
		})
	}
}

func fill(reversed bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		checkCondition(c)
		return pick(c, 1, func(picked []uint32, from, to int, args scalar.Args, _ int) []uint32 {
			picked = appendRange(picked, from, to)
			own := picked[len(picked)-(to-from):]
			if reversed {
				slices.Reverse(own)
				defer slices.Reverse(own)
			}
			for i := 1; i < len(own); i++ {
				if !isTrue(args[0], int(own[i])) {
					own[i] = own[i-1]
				}
			}
			return picked
		})
	}
}

func split(after bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		checkCondition(c)
		return pickGroups(c, 1, func(from, to int, args scalar.Args, _ int, emit func(from, to int)) {
			for at := from + 1; at <= to; at++ {
				if at == to || isTrue(args[0], at-int(simd.Bit(after))) {
					emit(from, at)
					from = at
				}
			}
		})
	}
}
