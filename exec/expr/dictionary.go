package expr

import (
	"slices"

	"floegate/exec/vector"
)

// memo remembers a call's result for each row of a dictionary, for as long as blocks keep bringing that dictionary.
type memo struct {
	bases    []*vector.Vector // of the arguments
	result   *vector.Vector
	rowsSeen int
	failed   bool // some entry raises an error, and no row may refer to it
}

// callOnBases computes a call once for each distinct value, if all its arguments are constants or dictionaries with
// the same codes. Otherwise it returns nil.
func (n *node) callOnBases(f *frame) *vector.Vector {
	var codes []uint32
	entries := 1
	for _, value := range n.values {
		switch {
		case value.Encoding == vector.Flat || f.Rows == 0:
			return nil
		case value.Encoding == vector.Constant:
		case codes == nil:
			codes, entries = value.Codes, value.Base.Len
		case &codes[0] != &value.Codes[0] || entries != value.Base.Len:
			return nil
		}
	}
	m := &n.memo
	if !slices.EqualFunc(m.bases, n.values, func(base, value *vector.Vector) bool { return base == value.Base }) {
		*m = memo{bases: m.bases[:0]}
		for _, value := range n.values {
			m.bases = append(m.bases, value.Base)
		}
	}
	// A large dictionary pays only if enough rows use it. Waiting for a share of them bounds the loss either way.
	if m.rowsSeen += f.Rows; m.result == nil && !m.failed && 16*m.rowsSeen >= entries {
		m.result = n.computeEntries(entries)
		m.failed = m.result == nil
	}
	switch {
	case m.result == nil:
		return nil
	case codes == nil:
		return vector.NewConstant(f.arena, m.result, f.Rows)
	}
	return vector.NewDictionary(f.arena, m.result, codes)
}

// computeEntries applies the call to every row of the arguments' bases. It returns nil if that fails.
func (n *node) computeEntries(entries int) *vector.Vector {
	var arena vector.Arena
	defer arena.Release()
	results := vector.NewBuilder(n.expr.Type, nil)
	args := make([]*vector.Vector, len(n.values))
	for from := 0; from < entries; from += vector.BlockRows {
		arena.Reset()
		to := min(from+vector.BlockRows, entries)
		for i, value := range n.values {
			if value.Encoding == vector.Constant {
				args[i] = vector.NewConstant(&arena, value.Base, to-from)
			} else {
				args[i] = value.Base.Slice(&arena, from, to)
			}
		}
		result, err := n.bound.Apply(&arena, args, to-from)
		if err != nil {
			return nil
		}
		results.Append(result)
	}
	return results.Vector()
}
