package packed

import (
	"bytes"
	"slices"
	"sort"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// ascends reports whether a segment's values never fall, starting from the last of the one before, which may be nil.
// It knows only the types that keys usually have.
func ascends(a *vector.Arena, before, v *vector.Vector) bool {
	if v.Len == 0 || v.Type.Kind != types.String && v.Type.Kind != types.Int64 && v.Type.Kind != types.Int32 ||
		before != nil && vector.Compare(before, 0, v, 0) > 0 {
		return false
	}
	switch v = v.Unwrap(a); {
	case simd.Any(v.Nulls):
		return false
	case v.Type.Kind == types.Int64:
		return slices.IsSorted(vector.Values[int64](v))
	case v.Type.Kind == types.Int32:
		return slices.IsSorted(vector.Values[int32](v))
	}
	for row := 1; row < v.Len; row++ {
		if bytes.Compare(v.Bytes(row-1), v.Bytes(row)) > 0 {
			return false
		}
	}
	return true
}

// Search returns the rows, from to to-1, that equal a value. ok is false if the chunk is not in order.
func (c *Chunk) Search(a *vector.Arena, value *vector.Vector) (from, to int, ok bool) {
	if !c.ascending || len(c.segments) == 0 || value.IsNull(0) {
		return 0, 0, false
	}
	last := len(c.segments) - 1
	t, rows := c.segments[last].typ, last*SegmentRows+c.segments[last].rows
	if t.Kind == types.String && value.Type.Kind != types.String || t.IsInteger() && !value.Type.IsInteger() {
		return 0, 0, false
	}
	compare := func(row int) int {
		v, at := c.segments[row/SegmentRows].flat, row%SegmentRows
		if v == nil {
			v, at = c.Read(a, row, row+1, nil), 0
		}
		if t.Kind == types.String {
			return bytes.Compare(v.Bytes(at), value.Bytes(0))
		}
		return v.Int128(at).Cmp(value.Int128(0))
	}
	from, _ = sort.Find(rows, func(row int) int { return -compare(row) })
	if from+1 < rows && compare(from+1) > 0 { // a unique key
		rows = from + 1
	}
	return from, from + sort.Search(rows-from, func(i int) bool { return compare(from+i) > 0 }), true
}
