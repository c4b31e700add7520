package aggregates

import (
	"math"
	"strings"

	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	addBits("groupBitOr", "BIT_OR", "set in any value", 0, func(state, n uint64) uint64 { return state | n })
	addBits("groupBitXor", "BIT_XOR", "set in an odd number of values", 0, func(state, n uint64) uint64 { return state ^ n })
	addBits("groupBitAnd", "BIT_AND", "set in every value", math.MaxUint64, func(state, n uint64) uint64 { return state | n })
	addBits("sumWithOverflow", "", "of the sum that fit the integers' own type", 0, func(state, n uint64) uint64 { return state + n })
	numeric := func(bound Bound) binder {
		return binder(func([]*vector.Vector, []*types.Type) (Bound, error) { return bound, nil }).requiring((*types.Type).IsNumber)
	}
	Register(
		Function{Name: "avgWeighted", MinArgs: 2, MaxArgs: 2, Regroups: true, Doc: "Gives the weighted mean.", Bind: numeric(weightedMean.Bound(scalar.Float64)).withQuery},
		Function{Name: "sumKahan", MinArgs: 1, MaxArgs: 1, Regroups: true, Doc: "Adds floats, compensating for rounding.",
			Bind: numeric(compensatedSum.Bound(scalar.Float64)).withQuery},
		Function{Name: "retention", MinArgs: 2, MaxArgs: 32, Regroups: true, Bind: binder(bindRetention).requiring(isCondition).withQuery,
			Doc: "Tells for each condition whether both it and the first were ever true."},
	)
}

func isCondition(t *types.Type) bool { return t.Kind == types.UInt8 || t.Kind == types.Bool }

// addBits registers a fold over integers. They are flipped by a mask on the way in and out, so that zero means no rows.
func addBits(name, standard, doc string, flip uint64, combine func(state, n uint64) uint64) {
	fold := Fold[uint64]{
		Update: func(a *vector.Arena, states []uint64, groups Groups, args []*vector.Vector) {
			ids := groups.Each(a)
			for row, n := range scalar.Numbers[uint64](a, args[0]) {
				states[ids[row]] = combine(states[ids[row]], n^flip)
			}
		},
		Merge:  func(into, from *uint64) { *into = combine(*into, *from) },
		Result: func(out *vector.Builder, state *uint64) { out.AppendInt(int64(*state ^ flip)) },
	}
	bind := binder(func(_ []*vector.Vector, args []*types.Type) (Bound, error) {
		return fold.Bound(types.IntegerOf(args[0].Layout().Width(), args[0].IsSigned())), nil
	})
	Register(Function{Name: name, Aliases: strings.Fields(standard), AnyCase: true, MinArgs: 1, MaxArgs: 1, Regroups: true,
		Doc: "Gives the bits " + doc + ".", Bind: bind.requiring((*types.Type).IsInteger).withQuery})
}

type weightedSum struct{ sum, weight float64 }

var weightedMean = Fold[weightedSum]{
	Update: func(a *vector.Arena, states []weightedSum, groups Groups, args []*vector.Vector) {
		ids, weights := groups.Each(a), scalar.Floats(a, args[1])
		for row, value := range scalar.Floats(a, args[0]) {
			states[ids[row]].sum += value * weights[row]
			states[ids[row]].weight += weights[row]
		}
	},
	Merge:  func(into, from *weightedSum) { into.sum, into.weight = into.sum+from.sum, into.weight+from.weight },
	Result: func(out *vector.Builder, state *weightedSum) { vector.Append(out, state.sum/state.weight) },
}

type compensated struct{ sum, excess float64 }

func (c *compensated) add(value float64) {
	value -= c.excess
	sum := c.sum + value
	c.sum, c.excess = sum, sum-c.sum-value
}

var compensatedSum = Fold[compensated]{
	Update: func(a *vector.Arena, states []compensated, groups Groups, args []*vector.Vector) {
		ids := groups.Each(a)
		for row, value := range scalar.Floats(a, args[0]) {
			states[ids[row]].add(value)
		}
	},
	Merge: func(into, from *compensated) {
		into.excess += from.excess
		into.add(from.sum)
	},
	Result: func(out *vector.Builder, state *compensated) { vector.Append(out, state.sum) },
}

func bindRetention(_ []*vector.Vector, conditions []*types.Type) (Bound, error) {
	return Fold[uint32]{
		Update: func(a *vector.Arena, states []uint32, groups Groups, args []*vector.Vector) {
			ids := groups.Each(a)
			for i, condition := range args {
				for row, bit := range condition.Truth(a) {
					states[ids[row]] |= uint32(bit) << i
				}
			}
		},
		Merge: func(into, from *uint32) { *into |= *from },
		Result: func(out *vector.Builder, seen *uint32) {
			for i := range conditions {
				out.Child(0).AppendInt(int64(*seen & (*seen >> i) & 1))
			}
			out.EndNested()
		},
	}.Bound(types.ArrayOf(scalar.UInt8)), nil
}
