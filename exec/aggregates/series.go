package aggregates

import (
	"cmp"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	isPlain := func(t *types.Type) bool { return t.IsInteger() || t.IsFloat() }
	for name, mean := range map[string]bool{"Sum": false, "Avg": true} {
		Register(Function{Name: "groupArrayMoving" + name, MinArgs: 1, MaxArgs: 1, MaxParams: 1, Bind: moving(mean).requiring(isPlain).withQuery,
			Doc: "Gives that of each value and those before it, in a window of the parameter's size or of all."})
	}
	ofIntervals := func(name, doc string, bind binder) Function {
		return Function{Name: name, Doc: doc, MinArgs: 2, MaxArgs: 2, Bind: bind.requiring(func(t *types.Type) bool { return isOrdinal(t) && t.Scale == 0 }).withQuery}
	}
	Register(
		Function{Name: "groupArrayInsertAt", MinArgs: 2, MaxArgs: 2, MaxParams: 2, Bind: bindInsertAt,
			Doc: "Makes an array with each value at its position, from 0. The parameters are a filler and a size."},
		ofIntervals("intervalLengthSum", "Gives the length that some intervals cover together.", bindCoveredLength),
		ofIntervals("maxIntersections", "Gives the most intervals that overlap at one point.", bindMostOverlaps),
	)
}

func moving(mean bool) binder {
	return func(params []*vector.Vector, args []*types.Type) (Bound, error) {
		window, err := sizeParameter(params, 0, 0)
		t := scalar.Float64
		if args[0].IsInteger() && !mean {
			t = types.IntegerOf(8, args[0].IsSigned())
		}
		return perGroup(types.ArrayOf(t), args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
			v, size := values[0], cmp.Or(window, to-from)
			var exact int64
			var sum float64
			for row := from; row < to; row++ {
				if exact, sum = exact+v.Int(row), sum+v.Float(row); row-size >= from {
					exact, sum = exact-v.Int(row-size), sum-v.Float(row-size)
				}
				switch {
				case mean:
					vector.Append(out.Child(0), sum/float64(size))
				case t.IsFloat():
					vector.Append(out.Child(0), sum)
				default:
					vector.Append(out.Child(0), exact)
				}
			}
			out.EndNested()
		}), err
	}
}

func bindInsertAt(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	const longest = 1 << 24
	filler, result := vector.Default(args[0]), types.ArrayOf(args[0])
	fixed, err := sizeParameter(params, 1, 0)
	if err == nil && len(params) > 0 {
		filler, err = functions.Cast(q, params[0], args[0])
	}
	if !args[1].IsUnsigned() {
		return Bound{}, illegalArgument(args[1])
	}
	return Collect{Result: func(_ *vector.Arena, offsets []uint32, values []*vector.Vector) (*vector.Vector, error) {
		out := vector.NewBuilder(result, nil)
		for i, end := range offsets[1:] {
			rows, size := map[uint64]int{}, uint64(0)
			for row := int(end) - 1; row >= int(offsets[i]); row-- { // so that the first value wins
				position := uint64(values[1].Int(row))
				rows[position], size = row, max(size, min(position, longest)+1)
			}
			if size = cmp.Or(uint64(fixed), size); size > longest || out.Child(0).Len() > scalar.MaxBlockElements {
				return nil, fault.TooLargeArraySize.Errorf("groupArrayInsertAt makes at most %d elements", longest)
			}
			for position := range size {
				if row, given := rows[position]; given {
					out.Child(0).AppendRow(values[0], row)
				} else {
					out.Child(0).Append(filler)
				}
			}
			out.EndNested()
		}
		return out.Vector(), nil
	}}.Bound(result, args), err
}

// sweep passes the ends of some intervals in order, and tells how far it has moved and how many are then open.
func sweep(bounds []*vector.Vector, from, to int, visit func(moved float64, wasOpen, open int)) {
	var ends []point
	distance := func(v *vector.Vector, row int) float64 { // from the first bound, which keeps large integers exact
		if bounds[0].Type.IsFloat() || v.Type.IsFloat() {
			return v.Float(row) - bounds[0].Float(from)
		}
		return v.Int128(row).Sub(bounds[0].Int128(from)).Float64()
	}
	for row := from; row < to; row++ {
		x, y := distance(bounds[0], row), distance(bounds[1], row)
		ends = append(ends, point{min(x, y), 1}, point{max(x, y), -1})
	}
	slices.SortFunc(ends, func(x, y point) int { return cmp.Or(cmp.Compare(x.value, y.value), cmp.Compare(x.weight, y.weight)) })
	open := 0
	for i, end := range ends {
		visit(end.value-ends[max(i-1, 0)].value, open, open+int(end.weight))
		open += int(end.weight)
	}
}

func bindCoveredLength(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	result := scalar.UInt64
	if args[0].IsFloat() {
		result = scalar.Float64
	}
	return perGroup(result, args, func(out *vector.Builder, bounds []*vector.Vector, from, to int) {
		var covered float64
		sweep(bounds, from, to, func(moved float64, wasOpen, _ int) { covered += moved * float64(min(max(wasOpen, 0), 1)) })
		appendFloat(out, covered)
	}), nil
}

func bindMostOverlaps(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	return perGroup(scalar.UInt64, args, func(out *vector.Builder, bounds []*vector.Vector, from, to int) {
		most := 0
		sweep(bounds, from, to, func(_ float64, _, open int) { most = max(most, open) })
		out.AppendInt(int64(most))
	}), nil
}
