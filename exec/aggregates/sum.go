package aggregates

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(
		Function{Name: "count", Regroups: true, AnyCase: true, MaxArgs: 1, NeverNull: true, Bind: bindCount,
			Doc: "Counts rows, or the values that are not NULL."},
		Function{Name: "sum", Regroups: true, AnyCase: true, MinArgs: 1, MaxArgs: 1, Bind: bindSum,
			Doc: "Adds numbers. Integers wrap at 64 bits."},
		Function{Name: "avg", Regroups: true, AnyCase: true, MinArgs: 1, MaxArgs: 1, Bind: bindAverage,
			Doc: "Gives the arithmetic mean of numbers or times."},
	)
}

func bindCount(*query.Context, []*vector.Vector, []*types.Type) (Bound, error) {
	bound := Fold[uint64]{
		Update: func(_ *vector.Arena, counts []uint64, groups Groups, _ []*vector.Vector) {
			if groups.IDs == nil {
				counts[0] += uint64(groups.Rows)
			}
			simd.CountInto(counts, groups.IDs)
		},
		Merge: add[uint64],
	}.Bound(types.Of(types.UInt64))
	bound.Encoded = true
	return bound, nil
}

func add[T types.Number](into, from *T) { *into += *from }

func bindSum(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
	t := args[0]
	if !t.IsNumber() && !t.IsEnum() {
		return Bound{}, fault.IllegalTypeOfArgument.Errorf("illegal type %s of argument", t)
	}
	if t.Kind == types.Decimal {
		return decimalTotal(t, false), nil
	}
	return [...]func() Bound{
		types.U8: total[uint64, uint8], types.U16: total[uint64, uint16],
		types.U32: total[uint64, uint32], types.U64: total[uint64, uint64],
		types.I8: total[int64, int8], types.I16: total[int64, int16],
		types.I32: total[int64, int32], types.I64: total[int64, int64],
		types.F32: total[float64, float32], types.F64: total[float64, float64],
	}[t.Layout()](), nil
}

// counted is a sum and the number of its terms.
type counted[Sum any] struct {
	sum   Sum
	count uint64
}

func total[Sum uint64 | int64 | float64, T types.Number]() Bound {
	result := types.Float64
	switch half := Sum(1) / 2; {
	case half == 0 && half-1 < 0:
		result = types.Int64
	case half == 0:
		result = types.UInt64
	}
	return Fold[Sum]{
		Update: func(_ *vector.Arena, sums []Sum, groups Groups, args []*vector.Vector) {
			values := vector.Values[T](args[0])
			if groups.IDs == nil {
				sums[0] += simd.Sum[Sum](values)
				return
			}
			for i, group := range groups.IDs[:len(values)] {
				sums[group] += Sum(values[i])
			}
		},
		Merge: add[Sum],
	}.Bound(types.Of(result))
}

// decimalSum adds in 64 bits, and carries into 128 only when that overflows.
type decimalSum struct {
	recent int64
	rest   types.Int128
}

func addDecimals(states []counted[decimalSum], groups []uint32, values []int64) {
	for i, group := range groups[:len(values)] {
		s, value := &states[group].sum, values[i]
		sum := s.recent + value
		if (sum^value)&(sum^s.recent) < 0 {
			s.rest, sum = s.value(), value
		}
		s.recent = sum
	}
}

func (s *decimalSum) value() types.Int128 { return s.rest.Add(types.Int128Of(s.recent)) }

func decimalTotal(t *types.Type, mean bool) Bound {
	fold := Fold[counted[decimalSum]]{
		Update: func(a *vector.Arena, states []counted[decimalSum], groups Groups, args []*vector.Vector) {
			ids := groups.Each(a)
			if t.Layout() == types.I128 {
				for i, value := range vector.Values[types.Int128](args[0]) {
					states[ids[i]].sum.rest = states[ids[i]].sum.rest.Add(value)
				}
			} else {
				addDecimals(states, ids, vector.Values[int64](args[0]))
			}
			if mean {
				for _, group := range ids {
					states[group].count++
				}
			}
		},
		Merge: func(into, from *counted[decimalSum]) {
			into.sum.rest, into.count = into.sum.rest.Add(from.sum.value()), into.count+from.count
		},
		Result: func(out *vector.Builder, state *counted[decimalSum]) {
			if mean {
				vector.Append(out, state.sum.value().Float64()/math.Pow10(t.Scale)/float64(state.count))
			} else {
				vector.Append(out, state.sum.value())
			}
		},
	}
	if mean {
		return fold.Bound(types.Of(types.Float64))
	}
	return fold.Bound(types.DecimalOf(types.MaxDecimal, t.Scale))
}
