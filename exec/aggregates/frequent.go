package aggregates

import (
	"cmp"
	"math"
	"slices"

	"floegate/exec/functions/scalar"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(
		Function{Name: "topK", MinArgs: 1, MaxArgs: 1, MaxParams: 3, Bind: binder(bindTopK).withQuery,
			Doc: "Gives the most frequent values, 10 or as many as the parameter says. A third parameter of 'counts' adds their counts."},
		Function{Name: "topKWeighted", MinArgs: 2, MaxArgs: 2, MaxParams: 3, Bind: binder(bindTopK).withQuery, Doc: "Is topK, with a weight for each row."},
		Function{Name: "anyHeavy", MinArgs: 1, MaxArgs: 1, Doc: "Gives the most frequent value.",
			Bind: func(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
				return tally{key: args[0], capacity: leastCapacity}.bound(args[0], func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
					if from == to {
						out.AppendDefault()
					} else {
						out.AppendRows(values, heaviest(values, weights, from, to, 1))
					}
				}), nil
			}},
		Function{Name: "entropy", MinArgs: 1, MaxArgs: 1, Doc: "Gives the values' Shannon entropy, in bits.",
			Bind: func(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
				return tally{key: args[0]}.bound(scalar.Float64, entropy), nil
			}},
	)
}

// heaviest returns the rows with the greatest weights, and among equals those with the least values.
func heaviest(values *vector.Vector, weights []uint64, from, to, count int) []uint32 {
	var rows []uint32
	least := uint64(0)
	if to-from > count {
		scratch := vector.Of(scalar.UInt64, slices.Clone(weights[from:to])...)
		least = uint64(scratch.Int(place[uint64](scratch, 0, to-from, to-from-count)))
	}
	for row := from; row < to; row++ {
		if weights[row] >= least {
			rows = append(rows, uint32(row))
		}
	}
	slices.SortFunc(rows, func(i, j uint32) int {
		if weights[i] != weights[j] {
			return cmp.Compare(weights[j], weights[i])
		}
		return vector.Compare(values, int(i), values, int(j))
	})
	return rows[:min(count, len(rows))]
}

// leastCapacity makes each count right to within a thousandth of its group's rows.
const leastCapacity = 1024

// bindTopK forgets no value if it gives counts, so their error is 0.
func bindTopK(params []*vector.Vector, args []*types.Type) (Bound, error) {
	count, err := sizeParameter(params, 0, 10)
	if err != nil {
		return Bound{}, err
	} else if len(args) > 1 && !args[1].IsInteger() {
		return Bound{}, illegalArgument(args[1])
	}
	t := tally{key: args[0], weighted: len(args) > 1}
	if len(params) < 3 || !params[2].Type.IsString() || params[2].Text(0) != "counts" {
		t.capacity = max(leastCapacity, 16*count)
		return t.bound(types.ArrayOf(args[0]), func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
			out.Child(0).AppendRows(values, heaviest(values, weights, from, to, count))
			out.EndNested()
		}), nil
	}
	entry := types.NamedTuple([]string{"item", "count", "error"}, []*types.Type{args[0], scalar.UInt64, scalar.UInt64})
	return t.bound(types.ArrayOf(entry), func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
		entries := out.Child(0)
		for _, row := range heaviest(values, weights, from, to, count) {
			entries.Child(0).AppendRow(values, int(row))
			vector.Append(entries.Child(1), weights[row])
			entries.Child(2).AppendDefault()
			entries.EndNested()
		}
		out.EndNested()
	}), nil
}

func entropy(out *vector.Builder, _ *vector.Vector, weights []uint64, from, to int) {
	var total, bits float64
	for _, weight := range weights[from:to] {
		total += float64(weight)
	}
	for _, weight := range weights[from:to] {
		bits -= float64(weight) / total * math.Log2(float64(weight)/total)
	}
	vector.Append(out, bits)
}
