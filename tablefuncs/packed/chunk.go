// Package packed holds decoded columns in the compact form that the data cache keeps.
//
// A chunk is cut into segments of one block each. Integers and dictionary codes are stored as distances from the
// segment's least, in as few whole bytes as they need, so that reading one is a single widening pass.
package packed

import (
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// SegmentRows is how many row numbers a segment covers. It may hold fewer rows, which then take its first numbers.
const SegmentRows = vector.BlockRows

// Chunk is one column of a row group. It is immutable.
type Chunk struct {
	segments []segment
	size     int
	// ascending is set for a key whose values are in order, with no NULL.
	ascending bool
}

// segment is one of: flat; integers; codes into a dictionary; a list's offsets and elements; a tuple's fields.
type segment struct {
	typ  *types.Type
	rows int
	flat *vector.Vector
	narrow
	nulls      []uint8
	dictionary *vector.Vector
	shared     *Shared // in place of dictionary
	children   []segment
}

// narrow holds integers as unsigned distances from base, of width bytes each. With a width of 0, all equal base.
type narrow struct {
	base  uint64
	width int
	data  []byte
}

// Size returns the chunk's bytes.
func (c *Chunk) Size() int { return c.size }

// Shared returns the dictionary that the chunk has joined, or nil.
func (c *Chunk) Shared() *Shared {
	if len(c.segments) == 0 {
		return nil
	}
	return c.segments[0].shared
}

// Read returns rows from to to-1, which lie in one segment, or, if selection is not nil, those of them at the given
// distances from the first.
func (c *Chunk) Read(a *vector.Arena, from, to int, selection []uint32) *vector.Vector {
	start := from % SegmentRows
	return c.segments[from/SegmentRows].read(a, start, start+to-from, selection)
}

func (s *segment) read(a *vector.Arena, from, to int, selection []uint32) *vector.Vector {
	rows := to - from
	if selection != nil {
		rows = len(selection)
	}
	var whole *vector.Vector
	switch {
	case s.flat != nil:
		whole = s.flat
	case s.typ.IsContainer():
		whole = a.Header(vector.Vector{Type: s.typ, Len: s.rows, Children: make([]*vector.Vector, len(s.children))})
		for i := range s.children {
			whole.Children[i] = s.children[i].read(a, 0, s.children[i].rows, nil)
		}
		if s.typ.Layout() == types.List {
			whole.Offsets = widen[uint32](a, &s.narrow, 0, s.rows+1, nil)
		}
	case s.shared != nil:
		return vector.NewDictionary(a, s.shared.entries.Load(), widen[uint32](a, &s.narrow, from, to, selection))
	case s.dictionary != nil:
		return vector.NewDictionary(a, s.dictionary, widen[uint32](a, &s.narrow, from, to, selection))
	default:
		v := a.Header(vector.Vector{Type: s.typ, Len: rows, Data: s.widenData(a, from, to, selection)})
		if s.nulls != nil {
			v.Nulls = pick(a, s.nulls[from:to], selection)
		}
		return v
	}
	if whole = whole.Slice(a, from, to); selection != nil {
		return whole.Take(a, selection)
	}
	return whole
}

func (s *segment) widenData(a *vector.Arena, from, to int, selection []uint32) []byte {
	switch s.typ.Layout().Width() {
	case 1:
		return widen[uint8](a, &s.narrow, from, to, selection)
	case 2:
		return memory.Cast[byte](widen[uint16](a, &s.narrow, from, to, selection))
	case 4:
		return memory.Cast[byte](widen[uint32](a, &s.narrow, from, to, selection))
	}
	return memory.Cast[byte](widen[uint64](a, &s.narrow, from, to, selection))
}

func widen[To types.Integer](a *vector.Arena, n *narrow, from, to int, selection []uint32) []To {
	switch n.width {
	case 1:
		return widenFrom[To](a, n, pick(a, n.data[from:to], selection))
	case 2:
		return widenFrom[To](a, n, pick(a, memory.Cast[uint16](n.data)[from:to], selection))
	case 4:
		return widenFrom[To](a, n, pick(a, memory.Cast[uint32](n.data)[from:to], selection))
	case 8:
		return widenFrom[To](a, n, pick(a, memory.Cast[uint64](n.data)[from:to], selection))
	}
	if selection != nil {
		from, to = 0, len(selection)
	}
	out := vector.Alloc[To](a, to-from)
	simd.Fill(out, To(n.base))
	return out
}

func widenFrom[To, From types.Integer](a *vector.Arena, n *narrow, values []From) []To {
	if same, ok := any(values).([]To); ok && n.base == 0 {
		return same
	}
	out := vector.Alloc[To](a, len(values))
	simd.Widen(out, values, To(n.base))
	return out
}

func pick[T types.Integer](a *vector.Arena, values []T, selection []uint32) []T {
	if selection == nil {
		return values
	}
	out := vector.Alloc[T](a, len(selection))
	simd.Gather(out, values, selection)
	return out
}
