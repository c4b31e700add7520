package aggregates

import (
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// trackEmpty makes a group without rows give the default value of result: NULL if it is Nullable.
func trackEmpty(inner Bound, result *types.Type) Bound {
	partial := types.TupleOf(inner.Partial, types.Of(types.UInt8))
	return Bound{result, partial, func(account *memory.Account) State {
		return &emptyTracker{inner: inner.New(account), result: result, partial: partial, account: account}
	}, inner.Encoded}
}

type emptyTracker struct {
	inner           State
	result, partial *types.Type
	account         *memory.Account
	hasRows         []uint8
	// settled is how many groups, from the first, are known to have rows. While that is all, rows cost nothing.
	settled int
}

func (t *emptyTracker) Resize(groups int) {
	t.hasRows = memory.Extend(t.account, t.hasRows, groups)
	t.inner.Resize(groups)
}

func (t *emptyTracker) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	if hasRows := t.hasRows; t.settled < len(hasRows) && groups.Rows > 0 {
		if groups.IDs == nil {
			hasRows[groups.Only] = 1
		}
		for _, group := range groups.IDs {
			hasRows[group] = 1
		}
		for t.settled < len(hasRows) && hasRows[t.settled] != 0 {
			t.settled++
		}
	}
	return t.inner.Update(a, groups, args)
}

func (t *emptyTracker) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	for i, hasRows := range vector.Values[uint8](partial.Children[1]) {
		t.hasRows[groups[i]] |= hasRows
	}
	return t.inner.Merge(a, groups, partial.Children[0])
}

func (t *emptyTracker) flags(a *vector.Arena, groups []uint32) *vector.Vector {
	return vector.Of(types.Of(types.UInt8), t.hasRows...).Take(a, groups)
}

func (t *emptyTracker) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	return vector.NewStruct(a, t.partial, len(groups), t.inner.Export(a, groups), t.flags(a, groups))
}

func (t *emptyTracker) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	result, err := t.inner.Result(a, groups)
	if err != nil {
		return nil, err
	}
	result = result.As(a, t.result)
	if hasRows := t.flags(a, groups).Data; simd.Count(hasRows) < len(groups) {
		rows := vector.Select(a, hasRows)
		result = result.Take(a, rows).Scatter(a, rows, len(groups))
	}
	return result, nil
}

func (t *emptyTracker) slide(starts, ends []uint32) bool {
	if !Slide(t.inner, starts, ends) {
		return false
	}
	old, next := slices.Clone(t.hasRows), uint32(0) // next is the first with rows in or after the frame
	for group, start := range starts {
		for next < ends[group] && (next < start || old[next] == 0) {
			next++
		}
		t.hasRows[group] = simd.Bit(next < ends[group])
	}
	return true
}
