// Package packed holds decoded columns in the compact form that the data cache keeps.
//
// A chunk is cut into segments of one block each. Integers and dictionary codes are stored as distances from the
// segment's least, in as few whole bytes as they need, so that reading one is a single widening pass.
package packed

import (
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
)

// SegmentRows is how many row numbers a segment covers. It may hold fewer rows, which then take its first numbers.
const SegmentRows = vector.BlockRows

// Chunk is one column of a row group. It is immutable.
type Chunk struct {
	segments []segment
	size     int
	// ascending is set for a key whose values are in order, with no NULL.
	ascending bool
	bounds    *prune.Bounds
}

// segment is one of: flat; integers; codes into a dictionary; a list's offsets and elements; a tuple's fields.
type segment struct {
	typ        *types.Type
	rows       int
	flat       *vector.Vector
	narrow     vector.Narrow
	nulls      []uint8
	dictionary *vector.Vector
	shared     *Shared // in place of dictionary
	children   []segment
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
			whole.Offsets = s.narrow.Codes(a, 0, s.rows+1, nil)
		}
	case s.shared != nil:
		return vector.NewDictionary(a, s.shared.entries.Load(), s.narrow.Codes(a, from, to, selection))
	case s.dictionary != nil:
		return vector.NewDictionary(a, s.dictionary, s.narrow.Codes(a, from, to, selection))
	default:
		v := a.Header(vector.Vector{Type: s.typ, Len: rows, Data: s.narrow.Bytes(a, s.typ.Layout().Width(), from, to, selection)})
		if s.nulls != nil {
			v.Nulls = vector.Pick(a, s.nulls[from:to], selection)
		}
		return v
	}
	if whole = whole.Slice(a, from, to); selection != nil {
		return whole.Take(a, selection)
	}
	return whole
}
