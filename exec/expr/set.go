package expr

import (
	"sync"

	"floegate/exec/functions"
	"floegate/exec/hashing"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Set is the right side of IN.
type Set struct {
	// Values is flat and holds no NULL. It may repeat values.
	Values *vector.Vector

	once  sync.Once
	table *hashing.Table
}

// smallSet is the size up to which two sets are compared by their values.
const smallSet = 1000

func (s *Set) equal(other *Set) bool {
	if s == other || s.Values.Len != other.Values.Len || s.Values.Len > smallSet {
		return s == other
	}
	for row := range s.Values.Len {
		if vector.Compare(s.Values, row, other.Values, row) != 0 {
			return false
		}
	}
	return true
}

// keyColumns splits a tuple into its fields, which hash faster.
func keyColumns(a *vector.Arena, v *vector.Vector) []*vector.Vector {
	if v.Type.Kind == types.Tuple && len(v.Type.Elems) > 0 {
		return v.Unwrap(a).Children
	}
	return []*vector.Vector{v}
}

func (s *Set) build(q *query.Context) {
	var arena vector.Arena
	defer arena.Release()
	keys := keyColumns(nil, s.Values)
	s.table = hashing.New(vector.Block{Columns: keys}.Types(), q.Memory)
	s.table.Insert(&arena, keys)
	s.table.Freeze()
}

// kernel returns one goroutine's test for membership. All goroutines share the table, which is built on first use.
func (s *Set) kernel(q *query.Context) functions.Kernel {
	var cursor *hashing.Cursor
	return func(a *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error) {
		if cursor == nil {
			s.once.Do(func() { s.build(q) })
			cursor = s.table.Cursor()
		}
		result, found := vector.Make[uint8](a, types.Of(types.UInt8), rows)
		simd.InRange(found, cursor.Find(a, keyColumns(a, args[0])), 0, hashing.Missing-1)
		if args[0].Nulls != nil {
			result = result.WithNulls(a, args[0].Nulls)
		}
		return result, nil
	}
}
