package aggregates

import (
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(
		Function{Name: "min", Regroups: true, AnyCase: true, MinArgs: 1, MaxArgs: 1, Bind: bindExtreme(least),
			Doc: "Gives the least value."},
		Function{Name: "max", Regroups: true, AnyCase: true, MinArgs: 1, MaxArgs: 1, Bind: bindExtreme(greatest),
			Doc: "Gives the greatest value."},
	)
}

func bindExtreme(rule choice) func(*query.Context, []*vector.Vector, []*types.Type) (Bound, error) {
	return func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		t := args[0]
		if t.Layout() > types.F64 || t.IsEnum() {
			return rule.bind(q, params, args)
		}
		return [...]func(*types.Type, bool) Bound{
			types.U8: integerExtreme[uint8], types.U16: integerExtreme[uint16],
			types.U32: integerExtreme[uint32], types.U64: integerExtreme[uint64],
			types.I8: integerExtreme[int8], types.I16: integerExtreme[int16],
			types.I32: integerExtreme[int32], types.I64: integerExtreme[int64],
			types.F32: floatExtreme[float32], types.F64: floatExtreme[float64],
		}[t.Layout()](t, rule == greatest), nil
	}
}

type extreme[T types.Number] struct {
	value T
	isSet bool
}

// offer keeps the better value. Any number is better than NaN.
func (e *extreme[T]) offer(value T, highest bool) {
	if highest && value > e.value || !highest && value < e.value || !e.isSet || e.value != e.value {
		*e = extreme[T]{value, true}
	}
}

func extremeFold[T types.Number](highest bool) Fold[extreme[T]] {
	return Fold[extreme[T]]{
		Update: func(a *vector.Arena, states []extreme[T], groups Groups, args []*vector.Vector) {
			ids := groups.Each(a)
			for i, value := range vector.Values[T](args[0])[:len(ids)] {
				states[ids[i]].offer(value, highest)
			}
		},
		Merge: func(into, from *extreme[T]) {
			if from.isSet {
				into.offer(from.value, highest)
			}
		},
		Result: func(out *vector.Builder, state *extreme[T]) { vector.Append(out, state.value) },
	}
}

func floatExtreme[T types.Float](t *types.Type, highest bool) Bound {
	return extremeFold[T](highest).Bound(t)
}

func integerExtreme[T types.Integer](t *types.Type, highest bool) Bound {
	fold := extremeFold[T](highest)
	general := fold.Update
	fold.Update = func(a *vector.Arena, states []extreme[T], groups Groups, args []*vector.Vector) {
		if groups.IDs != nil || groups.Rows == 0 {
			general(a, states, groups, args)
			return
		}
		low, high := simd.MinMax(vector.Values[T](args[0]))
		states[0].offer(low, highest)
		states[0].offer(high, highest)
	}
	return fold.Bound(t)
}
