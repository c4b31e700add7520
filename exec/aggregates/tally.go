package aggregates

import (
	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// tally describes an aggregate that counts each distinct value exactly, or sums the weights in a second argument.
type tally struct {
	key      *types.Type
	weighted bool
	// capacity, if positive, lets a group forget all but that many of its heaviest values once there are very many.
	capacity int
	// ordered sorts each group's values for the result.
	ordered bool
	// prepare, if set, turns the first argument into the key.
	prepare func(a *vector.Arena, v *vector.Vector) *vector.Vector
}

// tallyResult appends the result of a group, whose values lie from from to to.
type tallyResult func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int)

func (t tally) bound(result *types.Type, compute tallyResult) Bound {
	partial := types.ArrayOf(types.TupleOf(t.key, scalar.UInt64))
	return Bound{Type: result, Partial: partial, Encoded: t.prepare == nil, New: func(account *memory.Account) State {
		state := &tallied{tally: t, result: result, partial: partial, compute: compute, account: account, pruneAt: firstPruning}
		state.start(0)
		return state
	}}
}

// firstPruning is how many values, of all groups, are counted before any is forgotten.
const firstPruning = 1 << 17

type tallied struct {
	tally
	result, partial *types.Type
	compute         tallyResult
	account         *memory.Account

	values  *collected
	weights []uint64 // by row of values
	pruneAt int
}

func (t *tallied) start(groups int) {
	t.values, t.weights = Collect{Distinct: true}.newState(types.ArrayOf(types.TupleOf(t.key)), t.account.Child()), nil
	t.Resize(groups)
}

func (t *tallied) Resize(groups int) { t.values.Resize(groups) }

func (t *tallied) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	keys, weights := args[0], []uint64(nil)
	if t.prepare != nil {
		keys = t.prepare(a, keys)
	}
	if t.weighted {
		weights = scalar.Numbers[uint64](a, args[1].Unwrap(a))
	}
	t.add(a, groups.Each(a), keys, weights)
	t.prune(a)
	return nil
}

// add counts each row once if there are no weights.
func (t *tallied) add(a *vector.Arena, groups []uint32, keys *vector.Vector, weights []uint64) {
	rows := t.values.number(a, groups, []*vector.Vector{keys})
	if t.weights = memory.Extend(t.values.account, t.weights, len(t.values.owners)); weights == nil {
		simd.CountInto(t.weights, rows)
	}
	for i, weight := range weights {
		t.weights[rows[i]] += weight
	}
}

func (t *tallied) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	if entries := partial.Children[0]; entries.Len > 0 {
		t.add(a, elementGroups(a, groups, partial).IDs, entries.Children[0], vector.Values[uint64](entries.Children[1]))
		t.prune(a)
	}
	return nil
}

// prune is Misra and Gries' summary: a group with too many values keeps the heaviest, less the weight of the next.
func (t *tallied) prune(a *vector.Arena) {
	if t.capacity == 0 || len(t.weights) < t.pruneAt {
		return
	}
	old, groups := t.values, len(t.values.counts)
	rows, offsets := old.rowsOf(a, vector.Sequence(a, 0, groups))
	kept, keptWeights := rows[:0], vector.Alloc[uint64](a, len(rows))[:0]
	for group := range groups {
		own, lost, room := rows[offsets[group]:offsets[group+1]], uint64(0), len(rows)
		if len(own) > t.capacity {
			weights := vector.Of(scalar.UInt64, t.weights...).Take(a, own)
			lost, room = uint64(weights.Int(place[uint64](weights, 0, len(own), len(own)-t.capacity-1))), t.capacity
		}
		for _, row := range own {
			if weight := t.weights[row]; weight > lost || weight == lost && room > 0 {
				kept, keptWeights, room = append(kept, row), append(keptWeights, weight-lost), room-1
			}
		}
	}
	keys := old.distinct.Keys(a, kept)
	t.start(groups)
	t.add(a, vector.Values[uint32](keys[0]), keys[1], keptWeights)
	t.pruneAt = max(t.pruneAt, 4*len(kept))
	old.account.Release()
}

func (t *tallied) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	rows, offsets := t.values.rowsOf(a, groups)
	keys, weights := t.values.distinct.Keys(a, rows)[1], vector.Of(scalar.UInt64, t.weights...).Take(a, rows)
	return vector.NewList(a, t.partial, offsets, vector.NewStruct(a, t.partial.Elem(), len(rows), keys, weights))
}

func (t *tallied) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	sums := t.Export(a, groups).Flatten(a)
	entries, out := sums.Children[0], vector.NewBuilder(t.result, nil)
	if t.ordered {
		order := vector.Sequence(a, 0, entries.Len)
		sorting.OrderRuns(nil, []sorting.Key{{Values: entries.Children[0]}}, order, sums.Offsets)
		entries = entries.Take(a, order)
	}
	for i := range groups {
		from, to := scalar.Span(sums, i)
		t.compute(out, entries.Children[0], vector.Values[uint64](entries.Children[1]), from, to)
	}
	return out.Vector(), nil
}
