package expr

import (
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// steadiness is a call's record of giving one value for a whole block.
type steadiness struct {
	value *vector.Vector // the last one
	// After failures, the check is skipped for a growing number of blocks.
	failures, wait int
}

const (
	leastSteadyRows = 256
	longestWait     = 64
)

// callOnEnds returns a constant if a monotonic call gives the same result for the least and the greatest time of a
// block, as toStartOfHour does on rows in order of time. Otherwise it returns nil.
func (n *node) callOnEnds(f *frame) *vector.Vector {
	s := &n.steady
	if n.bound.Monotonic == nil || f.Rows < leastSteadyRows {
		return nil
	}
	if s.wait--; s.wait > 0 {
		return nil
	}
	results := n.resultsAtEnds(f.arena)
	if results == nil || vector.Compare(results, 0, results, 1) != 0 {
		s.failures++
		s.wait = min(s.failures, longestWait)
		return nil
	}
	if s.failures = 0; s.value == nil || vector.Compare(s.value, 0, results, 0) != 0 {
		s.value = results.Slice(f.arena, 0, 1).As(f.arena, n.expr.Type).Clone()
	}
	return vector.NewConstant(f.arena, s.value, f.Rows)
}

func (n *node) resultsAtEnds(a *vector.Arena) *vector.Vector {
	args := make([]*vector.Vector, len(n.values))
	for i, value := range n.values {
		if n.args[i].expr.Kind == Constant {
			args[i] = vector.NewConstant(a, value.Base, 2)
		} else if args[i] = ends(value); args[i] == nil || !n.bound.Monotonic(args[i].Slice(a, 0, 1), args[i].Slice(a, 1, 2)) {
			return nil
		}
	}
	results, _ := n.bound.Apply(a, args, 2) // an error is left for the rows to raise
	return results
}

// ends returns the extremes of a flat column of dates or times without NULLs, or nil for any other.
func ends(v *vector.Vector) *vector.Vector {
	if v.Encoding == vector.Flat && !simd.Any(v.Nulls) {
		switch v.Type.Kind {
		case types.DateTime64:
			return endsOf[int64](v)
		case types.DateTime:
			return endsOf[uint32](v)
		case types.Date32:
			return endsOf[int32](v)
		}
	}
	return nil
}

func endsOf[T types.Integer](v *vector.Vector) *vector.Vector {
	low, high := simd.MinMax(vector.Values[T](v))
	return vector.Of(v.Type, low, high)
}
