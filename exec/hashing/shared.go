package hashing

import (
	"sync"
	"sync/atomic"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Shared numbers the values of one column for several goroutines. It suits few values that come in dictionaries, since
// a goroutine takes the lock only for the entries that it has not met.
type Shared struct {
	mu    sync.Mutex
	table *Table
	count atomic.Int64
}

// NewShared returns an empty table on the heap.
func NewShared(t *types.Type) *Shared { return &Shared{table: New([]*types.Type{t}, nil)} }

// Len returns the number of values so far.
func (s *Shared) Len() int { return int(s.count.Load()) }

// Values returns the values by number, once all are in.
func (s *Shared) Values() *vector.Vector { return s.table.Values() }

// Inserter returns one goroutine's Insert.
func (s *Shared) Inserter() func(a *vector.Arena, v *vector.Vector) []uint32 {
	var memo codeMemo
	return func(a *vector.Arena, v *vector.Vector) []uint32 { return memo.find(a, []*vector.Vector{v}, s.insert) }
}

func (s *Shared) insert(a *vector.Arena, keys []*vector.Vector) []uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := s.table.inserter.findFlat(a, keys)
	s.count.Store(int64(s.table.Len()))
	return ids
}
