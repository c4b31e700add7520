package aggregates

import (
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Collect describes an aggregate that keeps its arguments' values and computes from them at the end.
type Collect struct {
	// Distinct keeps each distinct set of arguments once for a group.
	Distinct bool
	// Limit, if positive, keeps only that many rows of a group. It does not combine with Distinct.
	Limit int
	// Result gets flat copies of the arguments, which it may reorder. Those of the i-th group are rows offsets[i] to
	// offsets[i+1], in order of arrival. If it is nil, the result is their number.
	Result func(a *vector.Arena, offsets []uint32, args []*vector.Vector) (*vector.Vector, error)
}

// Bound returns the aggregate, with a result of the given type.
func (c Collect) Bound(result *types.Type, args []*types.Type) Bound {
	partial := types.ArrayOf(types.TupleOf(args...))
	return Bound{Type: result, Partial: partial, Encoded: true, New: func(account *memory.Account) State {
		state := &collected{Collect: c, partial: partial, account: account, index: account.Child()}
		if c.Distinct {
			state.distinct = hashing.New(append([]*types.Type{types.Of(types.UInt32)}, args...), account)
		} else {
			state.values = vector.NewBlockBuilder(args, account)
		}
		return state
	}}
}

// collected appends the rows of all groups to one set of columns, and sorts them by group only when they are read.
type collected struct {
	Collect
	partial *types.Type
	account *memory.Account

	values   *vector.BlockBuilder
	distinct *hashing.Table // of the group and the arguments, in place of values
	owners   []uint32       // the group of each row
	counts   []uint32       // by group

	index           *memory.Account
	sorted, offsets []uint32 // the rows by group; nil when out of date
}

func (c *collected) Resize(groups int) {
	c.counts, c.sorted = memory.Extend(c.account, c.counts, groups), nil
}

func (c *collected) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	ids := groups.Each(a)
	c.owners, c.sorted = memory.Grow(c.account, c.owners, len(ids)), nil
	admit := func(group uint32) {
		c.owners = append(c.owners, group)
		c.counts[group]++
	}
	if c.distinct != nil {
		keys := append([]*vector.Vector{vector.Of(types.Of(types.UInt32), ids...)}, args...)
		for i, number := range c.distinct.Insert(a, keys) {
			if int(number) == len(c.owners) {
				admit(ids[i])
			}
		}
		return nil
	}
	rows := vector.Alloc[uint32](a, len(ids))[:0]
	for i, group := range ids {
		if c.Limit <= 0 || int(c.counts[group]) < c.Limit {
			admit(group)
			rows = append(rows, uint32(i))
		}
	}
	c.values.AppendRows(vector.Block{Columns: args}, rows)
	return nil
}

// elementGroups returns the group of each element of a list, given the group of each row.
func elementGroups(a *vector.Arena, groups []uint32, list *vector.Vector) Groups {
	ids := vector.Parents(a, list.Offsets)
	simd.Gather(ids, groups, ids)
	return Groups{Rows: len(ids), IDs: ids}
}

func (c *collected) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	if partial.Children[0].Len == 0 {
		return nil
	}
	return c.Update(a, elementGroups(a, groups, partial), partial.Children[0].Children)
}

func (c *collected) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	if c.sorted == nil {
		var scratch vector.Arena
		defer scratch.Release()
		c.index.Release()
		sorted, offsets := hashing.Bucket(&scratch, c.owners, len(c.counts))
		c.sorted = append(memory.Scratch[uint32](c.index, len(sorted))[:0], sorted...)
		c.offsets = append(memory.Scratch[uint32](c.index, len(offsets))[:0], offsets...)
	}
	rowNumbers := vector.Of(types.Of(types.UInt32), c.sorted...)
	lists := vector.NewList(a, types.ArrayOf(rowNumbers.Type), c.offsets, rowNumbers).Take(a, groups)
	rows := vector.Values[uint32](lists.Children[0])
	var columns []*vector.Vector
	if c.distinct != nil {
		columns = c.distinct.Keys(a, rows)[1:]
	} else {
		columns = c.values.Block().Take(a, rows).Columns
	}
	return vector.NewList(a, c.partial, lists.Offsets, vector.NewStruct(a, c.partial.Elem(), len(rows), columns...))
}

func (c *collected) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	if c.Collect.Result == nil {
		result, counts := vector.Make[uint64](a, types.Of(types.UInt64), len(groups))
		for i, group := range groups {
			counts[i] = uint64(c.counts[group])
		}
		return result, nil
	}
	lists := c.Export(a, groups)
	return c.Collect.Result(a, lists.Offsets, lists.Children[0].Children)
}
