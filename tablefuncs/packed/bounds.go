package packed

import (
	"slices"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
)

// extremes gathers the least and greatest value of each segment, for as long as all are integers and none is NULL.
type extremes struct{ low, high *vector.Builder }

func newExtremes(t *types.Type) extremes {
	if !t.Layout().IsInteger() {
		return extremes{}
	}
	return extremes{vector.NewBuilder(t, nil), vector.NewBuilder(t, nil)}
}

func (e *extremes) add(a *vector.Arena, v *vector.Vector) {
	if e.low == nil {
		return
	}
	switch v = v.Unwrap(a); {
	case v.Len == 0 || simd.Any(v.Nulls):
		*e = extremes{}
	case v.Type.Layout() == types.U64:
		low, high := simd.MinMax(vector.Values[uint64](v))
		vector.Append(e.low, low)
		vector.Append(e.high, high)
	default:
		low, high := simd.MinMax(memory.Cast[int64](hashing.Words(a, v)))
		e.low.AppendInt(low)
		e.high.AppendInt(high)
	}
}

func (e *extremes) bounds() *prune.Bounds {
	if e.low == nil {
		return nil
	}
	return prune.NewBounds(e.low.Vector(), e.high.Vector(), slices.Repeat([]prune.Facts{prune.Bounded | prune.NoNulls}, e.low.Len()))
}

// Bounds returns a zone for each segment, or nil. Those are finer than the pages of most files.
func (c *Chunk) Bounds() *prune.Bounds { return c.bounds }
