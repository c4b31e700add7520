package aggregates

import (
	"math"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	list := func(name, doc string, bind binder) Function {
		return Function{Name: name, Doc: doc, MinArgs: 1, MaxArgs: 1, MaxParams: 1, NeverNull: true, Bind: bind.withQuery}
	}
	Register(
		list("groupUniqArray", "Gathers the distinct values into an array, of at most the parameter's size.", someOf(Collect{Distinct: true}, func(rows []uint32, _ *vector.Vector, size int) []uint32 {
			return rows[:size]
		}, nil)),
		list("groupArrayLast", "Gathers the last values, as many as the parameter says. Each new one takes the place of the oldest.", someOf(Collect{}, ring, lastTurns)),
		list("groupArraySorted", "Gathers the least values in order, as many as the parameter says.", someOf(Collect{Least: math.MaxInt32}, func(rows []uint32, values *vector.Vector, size int) []uint32 {
			return sortedRows(rows, values)[:size]
		}, nil)),
		Function{Name: "groupConcat", Aliases: []string{"group_concat", "string_agg"}, AnyCase: true, MinArgs: 1, MaxArgs: 2, MaxParams: 2, Bind: bindGroupConcat,
			Doc: "Joins the values as text, with a separator that is a parameter or the second argument."},
		list("uniqUpTo", "Counts the distinct values exactly, up to one more than the parameter (5).", bindUniqUpTo),
		Function{Name: "singleValueOrNull", MinArgs: 1, MaxArgs: 1, Bind: binder(bindSingleValue).withQuery, Doc: "Gives the value if there is only one, else NULL."},
		Function{Name: "deltaSum", MinArgs: 1, MaxArgs: 1, Doc: "Sums the rises from one row to the next.", Bind: binder(bindDeltaSum).requiring((*types.Type).IsNumber).withQuery},
		Function{Name: "boundingRatio", MinArgs: 2, MaxArgs: 2, Doc: "Gives the slope from the leftmost point to the rightmost.",
			Bind: binder(bindBoundingRatio).requiring(isOrdinal).withQuery},
		Function{Name: "rankCorr", MinArgs: 2, MaxArgs: 2, Doc: "Gives Spearman's correlation.", Bind: binder(bindRankCorrelation).requiring((*types.Type).IsNumber).withQuery},
	)
}

func sortedRows(rows []uint32, values *vector.Vector) []uint32 {
	compare := vector.Comparator(values, values)
	slices.SortStableFunc(rows, func(i, j uint32) int { return compare(int(i), int(j)) })
	return rows
}

// chooser returns some of a group's rows, which are at least as many as the positive size of the result.
type chooser func(rows []uint32, values *vector.Vector, size int) []uint32

// ring returns what is left of rows that are written around a ring.
func ring(rows []uint32, _ *vector.Vector, size int) []uint32 {
	turn := len(rows) - len(rows)%size
	return slices.Concat(rows[turn:], rows[len(rows)-size:turn])
}

// lastTurns drops only whole turns of the ring, so that the other rows keep their places in it.
func lastTurns(rows []uint32, _ *vector.Vector, size int) []uint32 {
	return rows[len(rows)-len(rows)%size-size:]
}

func (choose chooser) inEachGroup(most int) func(*vector.Arena, []uint32, []*vector.Vector) (chosen, ends []uint32) {
	return func(a *vector.Arena, offsets []uint32, values []*vector.Vector) (chosen, ends []uint32) {
		rows := vector.Sequence(a, 0, values[0].Len)
		chosen, ends = vector.Alloc[uint32](a, values[0].Len)[:0], vector.Zeros[uint32](a, len(offsets))
		for i, end := range offsets[1:] {
			if size := min(int(end-offsets[i]), most); size > 0 {
				chosen = append(chosen, choose(rows[offsets[i]:end], values[0], size)...)
			}
			ends[i+1] = uint32(len(chosen))
		}
		return chosen, ends
	}
}

// someOf defines an aggregate that gives an array of as many of a group's rows as its parameter allows. Until then it holds
// those that hold returns or, if that is nil, those that it would give.
func someOf(kept Collect, give, hold chooser) binder {
	if hold == nil {
		hold = give
	}
	return func(params []*vector.Vector, args []*types.Type) (Bound, error) {
		most, err := sizeParameter(params, 0, math.MaxInt32)
		result := types.ArrayOf(args[0])
		collect := Collect{Distinct: kept.Distinct, Least: min(kept.Least, most), Result: func(a *vector.Arena, offsets []uint32, values []*vector.Vector) (*vector.Vector, error) {
			chosen, ends := give.inEachGroup(most)(a, offsets, values)
			return vector.NewList(a, result, ends, values[0].Take(a, chosen)), nil
		}}
		if len(params) > 0 && kept.Distinct {
			collect.Limit = most
		} else if len(params) > 0 {
			collect.Choose = hold.inEachGroup(most)
		}
		return collect.Bound(result, args), err
	}
}

func bindGroupConcat(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	most, err := sizeParameter(params, 1, math.MaxInt32)
	if len(params) > 0 && !params[0].Type.IsString() || len(args) > 1 && !args[1].IsString() {
		return Bound{}, fault.IllegalTypeOfArgument.Errorf("the separator must be a string")
	}
	write := text.NewAppender(args[0], text.Raw, text.Options{Zone: q.Zone})
	collect := Collect{Result: eachGroup(scalar.String, func(out *vector.Builder, values []*vector.Vector, from, to int) {
		var joined []byte
		for row := from; row < min(to, from+most); row++ {
			if row > from && len(values) > 1 {
				joined = append(joined, values[1].Bytes(row)...)
			} else if row > from && len(params) > 0 {
				joined = append(joined, params[0].Bytes(0)...)
			}
			joined = write(joined, values[0], row)
		}
		out.AppendBytes(joined)
	})}
	if len(params) > 1 {
		collect.Limit = most
	}
	return collect.Bound(scalar.String, args), err
}

func bindUniqUpTo(params []*vector.Vector, args []*types.Type) (Bound, error) {
	most, err := sizeParameter(params, 0, 5)
	return Collect{Distinct: true, Limit: most + 1, Result: eachGroup(scalar.UInt64, func(out *vector.Builder, _ []*vector.Vector, from, to int) {
		out.AppendInt(int64(min(to-from, most+1)))
	})}.Bound(scalar.UInt64, args), err
}

func bindSingleValue(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	if args[0].IsContainer() {
		return Bound{}, illegalArgument(args[0])
	}
	return Collect{Distinct: true, Limit: 2, Result: eachGroup(args[0].OrNull(), func(out *vector.Builder, values []*vector.Vector, from, to int) {
		if to-from == 1 {
			out.AppendRow(values[0], from)
		} else {
			out.AppendDefault()
		}
	})}.Bound(args[0].OrNull(), args), nil
}

// bindDeltaSum follows the order in which rows arrive.
func bindDeltaSum(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	return perGroup(args[0], args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
		var exact int64
		var sum float64
		for v, row := values[0], from+1; row < to; row++ {
			if vector.Compare(v, row, v, row-1) > 0 {
				exact, sum = exact+v.Int(row)-v.Int(row-1), sum+v.Float(row)-v.Float(row-1)
			}
		}
		if args[0].IsFloat() {
			appendFloat(out, sum)
		} else {
			out.AppendInt(exact)
		}
	}), nil
}

func bindBoundingRatio(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	return perGroup(scalar.Float64, args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
		if from == to {
			vector.Append(out, math.NaN())
			return
		}
		rows := sortedRows(vector.Sequence(nil, from, to), values[0])
		span := func(v *vector.Vector) float64 { return v.Float(int(rows[len(rows)-1])) - v.Float(int(rows[0])) }
		vector.Append(out, span(values[1])/span(values[0]))
	}), nil
}

// ranks gives tied values the mean of their ranks.
func ranks(values *vector.Vector, from, to int) []float64 {
	rows, ranks := sortedRows(vector.Sequence(nil, from, to), values), make([]float64, to-from)
	for start, end := 0, 0; start < len(rows); start = end {
		for end < len(rows) && vector.Compare(values, int(rows[start]), values, int(rows[end])) == 0 {
			end++
		}
		for _, row := range rows[start:end] {
			ranks[int(row)-from] = float64(start+end+1) / 2
		}
	}
	return ranks
}

func bindRankCorrelation(_ []*vector.Vector, args []*types.Type) (Bound, error) {
	return perGroup(scalar.Float64, args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
		var m pairMoments
		ys := ranks(values[1], from, to)
		for i, x := range ranks(values[0], from, to) {
			m.merge(&pairMoments{originX: x, originY: ys[i], n: 1})
		}
		vector.Append(out, m.correlation())
	}), nil
}
