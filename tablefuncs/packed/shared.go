package packed

import (
	"sync"
	"sync/atomic"

	"floegate/exec/hashing"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Shared is one dictionary for the chunks of a column in all the files of a table. A value that recurs in many files
// is then stored once, and has one code, so a function of it runs once and GROUP BY need not compare it.
// It only grows, and is safe for concurrent use.
type Shared struct {
	limit int
	size  atomic.Int64
	// entries covers the codes of every chunk that has joined.
	entries atomic.Pointer[vector.Vector]

	mu    sync.Mutex
	table *hashing.Table
}

// NewShared returns an empty dictionary that stops growing at about limit bytes.
func NewShared(t *types.Type, limit int) *Shared {
	return &Shared{limit: limit, table: hashing.New([]*types.Type{t}, nil)}
}

// Size returns the bytes of the dictionary and of its index.
func (d *Shared) Size() int { return int(d.size.Load()) }

const (
	// indexBytes is about what the index takes for each entry.
	indexBytes = 40
	// A chunk joins if one in leastOverlap of a sample of its values is there already. Otherwise the dictionary would
	// only grow, and be the slower for queries on few files.
	leastOverlap, overlapSample = 16, 1024
)

// join adds a chunk's distinct values, and returns their codes, or nil if the chunk is better off alone.
func (d *Shared) join(a *vector.Arena, values *vector.Vector) []uint32 {
	d.mu.Lock()
	defer d.mu.Unlock()
	before, worst := d.table.Len(), values.Size()+indexBytes*values.Len
	if d.Size()+worst > d.limit || before > 0 && !d.overlaps(a, values) {
		return nil
	}
	codes := d.table.Insert(a, []*vector.Vector{values})
	if added := d.table.Len() - before; added > 0 {
		entries := d.table.Values()
		entries.Distinct = true
		d.entries.Store(entries)
		d.size.Store(int64(cap(entries.Data) + indexBytes*entries.Len))
	}
	return codes
}

func (d *Shared) overlaps(a *vector.Arena, values *vector.Vector) bool {
	sample := vector.Alloc[uint32](a, min(values.Len, overlapSample))
	for i := range sample {
		sample[i] = uint32(i * values.Len / len(sample))
	}
	found := vector.Alloc[uint8](a, len(sample))
	simd.InRange(found, d.table.Cursor().Find(a, []*vector.Vector{values.Take(a, sample)}), 0, hashing.Missing-1)
	return leastOverlap*simd.Count(found) >= len(sample)
}
