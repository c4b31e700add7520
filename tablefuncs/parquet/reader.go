package parquet

import (
	"fmt"
	"slices"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet/kernels"
)

// Reader is one goroutine's view of a column. It decodes only the pages that hold the rows it is asked for.
type Reader struct {
	column *Column
	leaves []leafReader
	runs   []run
}

// NewReader returns a reader, to be closed.
func (c *Column) NewReader() *Reader {
	r := &Reader{column: c, leaves: make([]leafReader, len(c.chunks)), runs: make([]run, len(c.chunks))}
	for i, chunk := range c.chunks {
		r.leaves[i].leafColumn = chunk
	}
	return r
}

// Read returns rows from to to-1 or, if selection is not nil, those of them at the given ascending distances from the
// first. The vector keeps the file's dictionary, and lasts until the arena is reset or Read is called again.
func (r *Reader) Read(a *vector.Arena, from, to int, selection []uint32) (_ *vector.Vector, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("column %s: %w", r.column.root.field.Name, err)
		}
	}()
	defer recoverCorrupt(&err)
	if r.column.scalar() != nil {
		return r.leaves[0].readValues(a, from, to, selection)
	}
	for i := range r.leaves {
		if r.runs[i], err = r.leaves[i].readRun(a, from, to); err != nil {
			return nil, err
		}
	}
	v, err := r.assemble(a, r.column.root, levels{}, to-from)
	if err != nil || selection == nil {
		return v, err
	}
	return v.Take(a, selection), nil
}

// Close recycles the reader's memory.
func (r *Reader) Close() {
	for i := range r.leaves {
		for _, p := range slices.Concat(r.leaves[i].held, r.leaves[i].spare) {
			p.arena.Release()
		}
	}
	r.leaves = nil
}

// assemble builds a part's vector of so many rows, inside the list whose levels are outer.
func (r *Reader) assemble(a *vector.Arena, p *part, outer levels, rows int) (_ *vector.Vector, err error) {
	t := p.field.Type
	switch {
	case p.node == nil:
		return vector.NewConstant(a, p.field.Missing(), rows), nil
	case !t.IsContainer() && r.runs[p.leaf].values.Len != rows:
		return nil, corrupt("the fields of a nested value differ in length")
	case !t.IsContainer():
		return r.runs[p.leaf].values, nil
	}
	first := &r.runs[p.leaf]
	var offsets []uint32
	if t.Kind != types.Tuple {
		offsets = vector.Alloc[uint32](a, rows+1)
		starts := first.slots(a, outer)
		if simd.Count(starts) != rows {
			return nil, corrupt("the fields of a nested value differ in length")
		}
		outer = p.node.levels
		kernels.Offsets(offsets, starts, first.slots(a, outer))
		rows = int(offsets[rows])
	}
	children := make([]*vector.Vector, len(p.children))
	for i, child := range p.children {
		if child.node == nil && child.field.Default != nil {
			children[i] = first.defaultWherePresent(a, child, p.node.levels.definition, outer)
		} else if children[i], err = r.assemble(a, child, outer, rows); err != nil {
			return nil, err
		}
	}
	switch t.Kind {
	case types.Array:
		return vector.NewList(a, t, offsets, children[0]), nil
	case types.Map:
		return vector.NewList(a, t, offsets, vector.NewStruct(a, t.Elem(), rows, children...)), nil
	}
	return vector.NewStruct(a, t, rows, children...), nil
}

// slots returns the mask of the entries that start an element of the list with those levels, or a row if they are zero.
func (r *run) slots(a *vector.Arena, list levels) []uint8 {
	mask := vector.Alloc[uint8](a, len(r.repetitions))
	simd.InRange(mask, r.repetitions, 0, list.repetition)
	if list.slot > 0 {
		simd.And(mask, mask, atLeast(a, r.definitions, list.slot))
	}
	return mask
}

// defaultWherePresent returns a field that the file lacks: its default, except in the rows whose tuple is NULL.
func (r *run) defaultWherePresent(a *vector.Arena, missing *part, tupleLevel uint8, outer levels) *vector.Vector {
	present := kernels.Compact(vector.Alloc[uint8](a, len(r.definitions)+1), atLeast(a, r.definitions, tupleLevel), r.slots(a, outer))
	choices := vector.NewBuilder(missing.field.Type, nil)
	choices.AppendDefault()
	choices.Append(missing.field.Default)
	codes := vector.Alloc[uint32](a, len(present))
	simd.Widen(codes, present, 0)
	return choices.Vector().Take(a, codes)
}
