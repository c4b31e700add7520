package aggregates

import (
	"unsafe"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Fold describes an aggregate whose state is one pointer-free S for each group. The zero S means no rows.
type Fold[S any] struct {
	// Update has the loop over the rows, so that nothing is called for each. Without IDs, their state is the first.
	Update func(a *vector.Arena, states []S, groups Groups, args []*vector.Vector)
	Merge  func(into, from *S)
	// Result appends one value. It may be nil if S is that value.
	Result func(out *vector.Builder, state *S)
}

// Bound returns the aggregate, with a result of the given type.
func (f Fold[S]) Bound(result *types.Type) Bound {
	partial := types.FixedStringOf(int(unsafe.Sizeof(*new(S))))
	if partial.Size <= 8 && partial.Size&(partial.Size-1) == 0 {
		partial = types.IntegerOf(partial.Size, false)
	}
	return Bound{Type: result, Partial: partial, New: func(account *memory.Account) State {
		return &folded[S]{fold: f, result: result, partial: partial, account: account}
	}}
}

type folded[S any] struct {
	fold            Fold[S]
	result, partial *types.Type
	account         *memory.Account
	states          []S
}

func (f *folded[S]) Resize(groups int) { f.states = memory.Extend(f.account, f.states, groups) }

func (f *folded[S]) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	simd.Prefetch(f.states, groups.IDs)
	f.fold.Update(a, f.states[groups.Only:], Groups{Rows: groups.Rows, IDs: groups.IDs}, args)
	return nil
}

func (f *folded[S]) Merge(_ *vector.Arena, groups []uint32, partial *vector.Vector) error {
	if partial.Starts != nil {
		for i, group := range groups {
			f.fold.Merge(&f.states[group], &memory.Cast[S](partial.Bytes(i))[0])
		}
		return nil
	}
	from := memory.Cast[S](partial.Data)[:len(groups)]
	for i, group := range groups {
		f.fold.Merge(&f.states[group], &from[i])
	}
	return nil
}

func (f *folded[S]) gather(a *vector.Arena, t *types.Type, groups []uint32) *vector.Vector {
	size := int(unsafe.Sizeof(*new(S)))
	data := vector.Alloc[byte](a, size*len(groups))
	states := memory.Cast[S](data)
	for i, group := range groups {
		states[i] = f.states[group]
	}
	if t.Layout() != types.Bytes {
		return a.Header(vector.Vector{Type: t, Len: len(groups), Data: data})
	}
	offsets := vector.Alloc[uint32](a, len(groups)+1)
	for i := range offsets {
		offsets[i] = uint32(i * size)
	}
	return vector.NewBytes(a, t, data, offsets)
}

func (f *folded[S]) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	return f.gather(a, f.partial, groups)
}

func (f *folded[S]) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	if f.fold.Result == nil {
		return f.gather(a, f.result, groups), nil
	}
	out := vector.NewBuilder(f.result, nil)
	out.Reserve(len(groups))
	for _, group := range groups {
		f.fold.Result(out, &f.states[group])
	}
	return out.Vector(), nil
}

// slide keeps a frame as two parts. Each state before middle has been merged with those after it up to middle, and the
// states from there to taken are merged in rest. So a state takes part in three merges, whatever the frame's width.
func (f *folded[S]) slide(starts, ends []uint32) bool {
	states, slid, rest := f.states, memory.Make[S](f.account, len(f.states)), new(S)
	var middle, taken uint32
	for group, start := range starts {
		end := ends[group]
		if start >= middle {
			for at := end; at > start+1; at-- {
				f.fold.Merge(&states[at-2], &states[at-1])
			}
			middle, taken, *rest = end, end, *new(S)
		}
		for ; taken < end; taken++ {
			f.fold.Merge(rest, &states[taken])
		}
		if start < end {
			slid[group] = states[start]
			f.fold.Merge(&slid[group], rest)
		}
	}
	memory.Free(f.account, states)
	f.states = slid
	return true
}
