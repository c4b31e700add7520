package hashing

import (
	"sync"
	"sync/atomic"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// sharedMemo is a codeMemo for all the cursors of a frozen table, which fill it together. It serves the first large
// Distinct dictionary that it meets, since that is likely to come to every one of them.
type sharedMemo struct {
	account  *memory.Account
	base     atomic.Pointer[vector.Vector]
	rowsSeen atomic.Int64
	filled   atomic.Bool

	starting sync.Once
	numbers  []uint32
	entries  *vector.Pieces
}

func (m *sharedMemo) serves(key *vector.Vector) bool {
	if m == nil || key.Encoding != vector.Dictionary || !key.Base.Distinct || key.Base.Len <= vector.BlockRows {
		return false
	}
	return m.base.Load() == key.Base || m.base.CompareAndSwap(nil, key.Base)
}

// find returns what lookUp would. It looks up all the entries once enough rows have come for that to pay.
func (m *sharedMemo) find(a *vector.Arena, key *vector.Vector, lookUp findFunc) []uint32 {
	if base := key.Base; !m.filled.Load() {
		if 8*m.rowsSeen.Add(int64(key.Len)) < int64(base.Len) {
			return lookUp(a, []*vector.Vector{key})
		}
		m.starting.Do(func() { m.numbers, m.entries = memory.Scratch[uint32](m.account, base.Len), vector.NewPieces(base.Len) })
		lookUpAll(m.numbers, base, m.entries, lookUp)
		m.filled.Store(true)
	}
	ids := vector.Alloc[uint32](a, key.Len)
	simd.Gather(ids, m.numbers, key.Codes)
	return ids
}
