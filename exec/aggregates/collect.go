package aggregates

import (
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Collect describes an aggregate that keeps its arguments' values and computes from them at the end.
type Collect struct {
	// Distinct keeps each distinct set of arguments once for a group.
	Distinct bool
	// Limit, if positive, lets a group's rows be dropped once it has that many.
	Limit int
	// Least, if positive, lets rows be dropped that are not among that many with the least first argument.
	Least int
	// Choose, if set, is like Result but returns the only rows that it needs, and their offsets. It does not combine with Distinct.
	Choose func(a *vector.Arena, offsets []uint32, args []*vector.Vector) (rows, chosenOffsets []uint32)
	// Result gets flat copies of the arguments, which it may reorder. Those of the i-th group are rows offsets[i] to
	// offsets[i+1], in order of arrival. If it is nil, the result is their number.
	Result func(a *vector.Arena, offsets []uint32, args []*vector.Vector) (*vector.Vector, error)
}

// Bound returns the aggregate, with a result of the given type.
func (c Collect) Bound(result *types.Type, args []*types.Type) Bound {
	partial := types.ArrayOf(types.TupleOf(args...))
	return Bound{Type: result, Partial: partial, Encoded: true, New: func(account *memory.Account) State { return c.newState(partial, account) }}
}

func (c Collect) newState(partial *types.Type, account *memory.Account) *collected {
	state, args := &collected{Collect: c, partial: partial, account: account, index: account.Child()}, partial.Elem().Elems
	if c.Distinct {
		state.distinct = hashing.New(append([]*types.Type{types.Of(types.UInt32)}, args...), account)
	} else {
		state.values = vector.NewBlockBuilder(args, account)
	}
	if c.Choose != nil {
		state.spare = vector.NewBlockBuilder(args, account)
	}
	if 0 < c.Least && c.Least <= sorting.LongestShortlist {
		state.best = sorting.NewShortlist(c.Least, account)
	}
	return state
}

// collected appends the rows of all groups to one set of columns, and sorts them by group only when they are read.
type collected struct {
	Collect
	partial *types.Type
	account *memory.Account

	values   *vector.BlockBuilder
	distinct *hashing.Table // of the group and the arguments, in place of values
	best     *sorting.Shortlist
	owners   []uint32 // the group of each row
	counts   []uint32 // by group
	spare    *vector.BlockBuilder
	trimmed  int // rows after the last trim

	index           *memory.Account
	sorted, offsets []uint32 // the rows by group; nil when out of date
}

func (c *collected) Resize(groups int) {
	c.counts, c.sorted = memory.Extend(c.account, c.counts, groups), nil
}

func (c *collected) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	ids, block := groups.Each(a), vector.Block{Columns: args, Rows: groups.Rows}
	c.owners, c.sorted = memory.Grow(c.account, c.owners, len(ids)), nil
	switch {
	case c.distinct != nil && c.Limit > 0:
		rows := vector.Alloc[uint32](a, len(ids))[:0]
		for row, group := range ids {
			if int(c.counts[group]) < c.Limit {
				rows = append(rows, uint32(row))
			}
		}
		c.number(a, vector.Pick(a, ids, rows), block.Take(a, rows).Columns)
	case c.distinct != nil:
		c.number(a, ids, args)
	case c.best != nil:
		rows := c.best.Admit(a, ids, sorting.Key{Values: args[0].Unwrap(a)})
		for _, row := range rows {
			c.admit(ids[row])
		}
		c.values.AppendRows(block, rows)
	case c.Limit > 0:
		rows := vector.Alloc[uint32](a, len(ids))[:0]
		for row, group := range ids {
			if int(c.counts[group]) < c.Limit {
				c.admit(group)
				rows = append(rows, uint32(row))
			}
		}
		c.values.AppendRows(block, rows)
	case len(c.counts) == 1:
		c.owners, c.counts[0] = append(c.owners, ids...), c.counts[0]+uint32(len(ids))
		c.values.Append(block)
	default:
		for _, group := range ids {
			c.admit(group)
		}
		c.values.Append(block)
	}
	if c.Choose != nil && len(c.owners) > 2*c.trimmed+len(c.counts)+vector.BlockRows {
		c.trim()
	}
	return nil
}

// trim drops the rows that are not chosen.
func (c *collected) trim() {
	var arena vector.Arena
	defer arena.Release()
	lists := c.Export(&arena, vector.Sequence(&arena, 0, len(c.counts)))
	rows, offsets := c.Choose(&arena, lists.Offsets, lists.Children[0].Children)
	c.spare.AppendRows(vector.Block{Columns: lists.Children[0].Children}, rows)
	c.values.Reset()
	c.values, c.spare, c.trimmed, c.sorted = c.spare, c.values, len(rows), nil
	c.owners = append(c.owners[:0], vector.Parents(&arena, offsets)...)
	for group := range c.counts {
		c.counts[group] = offsets[group+1] - offsets[group]
	}
}

func (c *collected) admit(group uint32) {
	c.owners = append(c.owners, group)
	c.counts[group]++
}

// number returns the row in which each distinct set of arguments is kept for its group.
func (c *collected) number(a *vector.Arena, groups []uint32, args []*vector.Vector) []uint32 {
	c.owners, c.sorted = memory.Grow(c.account, c.owners, len(groups)), nil
	numbers := c.distinct.Insert(a, append([]*vector.Vector{vector.Of(types.Of(types.UInt32), groups...)}, args...))
	for i, number := range numbers {
		if int(number) == len(c.owners) {
			c.admit(groups[i])
		}
	}
	return numbers
}

// elementGroups returns the group of each element of a list, given the group of each row.
func elementGroups(a *vector.Arena, groups []uint32, list *vector.Vector) Groups {
	if len(groups) == 1 {
		all := Groups{Rows: list.Children[0].Len, Only: groups[0]}
		return Groups{Rows: all.Rows, IDs: all.Each(a)}
	}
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

// rowsOf lists the rows of some groups: those of the i-th are rows[offsets[i]:offsets[i+1]].
func (c *collected) rowsOf(a *vector.Arena, groups []uint32) (rows, offsets []uint32) {
	if len(c.counts) == 1 && len(groups) == 1 {
		return vector.Sequence(a, 0, len(c.owners)), []uint32{0, uint32(len(c.owners))}
	}
	if c.sorted == nil {
		var scratch vector.Arena
		defer scratch.Release()
		c.index.Release()
		sorted, offsets := hashing.Bucket(&scratch, c.owners, len(c.counts))
		c.sorted = append(memory.Scratch[uint32](c.index, len(sorted))[:0], sorted...)
		c.offsets = append(memory.Scratch[uint32](c.index, len(offsets))[:0], offsets...)
	}
	offsets = vector.Zeros[uint32](a, len(groups)+1)
	for i, group := range groups {
		offsets[i+1] = offsets[i] + c.counts[group]
	}
	rows = vector.Alloc[uint32](a, int(offsets[len(groups)]))
	for i, group := range groups {
		copy(rows[offsets[i]:offsets[i+1]], c.sorted[c.offsets[group]:])
	}
	return rows, offsets
}

func (c *collected) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	rows, offsets := c.rowsOf(a, groups)
	var columns []*vector.Vector
	if c.distinct != nil {
		columns = c.distinct.Keys(a, rows)[1:]
	} else {
		columns = c.values.Block().Take(a, rows).Columns
	}
	return vector.NewList(a, c.partial, offsets, vector.NewStruct(a, c.partial.Elem(), len(rows), columns...))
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
