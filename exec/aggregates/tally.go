package aggregates

import (
	"cmp"
	"math"
	"slices"

	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// tally describes an aggregate that counts each distinct value exactly, or sums the weights in a second argument.
type tally struct {
	key      *types.Type
	weighted bool
	// ordered sorts each group's values for the result.
	ordered bool
	// prepare, if set, turns the first argument into the key.
	prepare func(a *vector.Arena, v *vector.Vector) *vector.Vector
}

// tallyResult appends the result of a group, whose values lie from from to to.
type tallyResult func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int)

// bound builds on sumMap, to which each row is a map of one entry.
func (t tally) bound(q *query.Context, result *types.Type, compute tallyResult) (Bound, error) {
	sums, err := Lookup("sumMap").Bind(q, nil, []*types.Type{types.ArrayOf(t.key), types.ArrayOf(scalar.UInt64)})
	return Bound{Type: result, Partial: sums.Partial, New: func(account *memory.Account) State {
		return tallied{sums.New(account), t, result, compute}
	}}, err
}

type tallied struct {
	State
	tally
	result  *types.Type
	compute tallyResult
}

func (t tallied) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	keys, weights := args[0], vector.NewConstant(a, scalar.IntValue(scalar.UInt64, 1), groups.Rows)
	if t.prepare != nil {
		keys = t.prepare(a, keys)
	}
	if t.weighted {
		weights = scalar.Convert(a, scalar.UInt64, args[1])
	}
	offsets := vector.Sequence(a, 0, groups.Rows+1)
	return t.State.Update(a, groups, []*vector.Vector{
		vector.NewList(a, types.ArrayOf(t.key), offsets, keys), vector.NewList(a, types.ArrayOf(scalar.UInt64), offsets, weights),
	})
}

func (t tallied) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	sums := t.Export(a, groups).Flatten(a)
	entries, out := sums.Children[0], vector.NewBuilder(t.result, nil)
	if t.ordered {
		order := vector.Sequence(a, 0, entries.Len)
		for i := range groups {
			sortedRows(order[sums.Offsets[i]:sums.Offsets[i+1]], entries.Children[0])
		}
		entries = entries.Take(a, order)
	}
	for i := range groups {
		from, to := scalar.Span(sums, i)
		t.compute(out, entries.Children[0], vector.Values[uint64](entries.Children[1]), from, to)
	}
	return out.Vector(), nil
}

func init() {
	Register(
		Function{Name: "topK", MinArgs: 1, MaxArgs: 1, MaxParams: 2, Bind: bindTopK, Doc: "Gives the most frequent values, 10 or as many as the parameter says."},
		Function{Name: "topKWeighted", MinArgs: 2, MaxArgs: 2, MaxParams: 2, Bind: bindTopK, Doc: "Is topK, with a weight for each row."},
		Function{Name: "anyHeavy", MinArgs: 1, MaxArgs: 1, Doc: "Gives the most frequent value.",
			Bind: func(q *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
				return tally{key: args[0]}.bound(q, args[0], func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
					if from == to {
						out.AppendDefault()
					} else {
						out.AppendRows(values, heaviest(values, weights, from, to, 1))
					}
				})
			}},
		Function{Name: "entropy", MinArgs: 1, MaxArgs: 1, Doc: "Gives the values' Shannon entropy, in bits.",
			Bind: func(q *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
				return tally{key: args[0]}.bound(q, scalar.Float64, entropy)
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

func bindTopK(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	count, err := sizeParameter(params, 0, 10)
	if err != nil {
		return Bound{}, err
	} else if len(args) > 1 && !args[1].IsInteger() {
		return Bound{}, illegalArgument(args[1])
	}
	return tally{key: args[0], weighted: len(args) > 1}.bound(q, types.ArrayOf(args[0]), func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
		out.Child(0).AppendRows(values, heaviest(values, weights, from, to, count))
		out.EndNested()
	})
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
