package aggregates

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func bindAverage(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
	t, result := args[0], types.Of(types.Float64)
	switch {
	case t.Kind == types.Decimal:
		return decimalTotal(t, true), nil
	case t.IsDate() || t.IsDateTime():
		result = t
	case !t.IsNumber():
		return Bound{}, fault.IllegalTypeOfArgument.Errorf("illegal type %s of argument", t)
	}
	return [...]func(*types.Type) Bound{
		types.U8: average[uint64, uint8], types.U16: average[uint64, uint16],
		types.U32: average[uint64, uint32], types.U64: wideAverage[uint64],
		types.I8: average[int64, int8], types.I16: average[int64, int16],
		types.I32: average[int64, int32], types.I64: wideAverage[int64],
		types.F32: average[float64, float32], types.F64: average[float64, float64],
	}[t.Layout()](result), nil
}

func appendMean(out *vector.Builder, sum float64, count uint64) {
	if out.Type().IsFloat() {
		vector.Append(out, sum/float64(count))
	} else {
		out.AppendInt(int64(math.RoundToEven(sum / float64(max(count, 1)))))
	}
}

func average[Sum, T types.Number](result *types.Type) Bound {
	return Fold[counted[Sum]]{
		Update: func(_ *vector.Arena, states []counted[Sum], groups Groups, args []*vector.Vector) {
			values := vector.Values[T](args[0])
			if groups.IDs == nil {
				states[0].sum += simd.Sum[Sum](values)
				states[0].count += uint64(len(values))
				return
			}
			for i, group := range groups.IDs[:len(values)] {
				state := &states[group]
				state.sum += Sum(values[i])
				state.count++
			}
		},
		Merge: func(into, from *counted[Sum]) { into.sum, into.count = into.sum+from.sum, into.count+from.count },
		Result: func(out *vector.Builder, state *counted[Sum]) {
			appendMean(out, float64(state.sum), state.count)
		},
	}.Bound(result)
}

func widen[T int64 | uint64](n T) types.Int128 {
	return types.Int128{Lo: uint64(n), Hi: int64(n >> 63 >> 1)}
}

// wideAverage sums in 128 bits, since a few thousand timestamps overflow 64.
func wideAverage[T int64 | uint64](result *types.Type) Bound {
	return Fold[counted[types.Int128]]{
		Update: func(_ *vector.Arena, states []counted[types.Int128], groups Groups, args []*vector.Vector) {
			values := vector.Values[T](args[0])
			if groups.IDs == nil {
				states[0].sum = states[0].sum.Add(wideSum(values))
				states[0].count += uint64(len(values))
				return
			}
			for i, group := range groups.IDs[:len(values)] {
				state := &states[group]
				state.sum = state.sum.Add(widen(values[i]))
				state.count++
			}
		},
		Merge: func(into, from *counted[types.Int128]) {
			into.sum, into.count = into.sum.Add(from.sum), into.count+from.count
		},
		Result: func(out *vector.Builder, state *counted[types.Int128]) {
			appendMean(out, state.sum.Float64(), state.count)
		},
	}.Bound(result)
}

func wideSum[T int64 | uint64](values []T) (sum types.Int128) {
	if len(values) == 0 {
		return sum
	}
	if low, high := simd.MinMax(values); max(-float64(low), float64(high))*float64(len(values)) < 1<<62 {
		return widen(simd.Sum[T](values))
	}
	for _, value := range values {
		sum = sum.Add(widen(value))
	}
	return sum
}
