package prune

import "sync"

// Memo remembers the bounds that queries have asked some zones for. It is safe for concurrent use.
type Memo[K comparable] struct{ known sync.Map }

// Get returns the key's bounds, which it builds the first time.
func (m *Memo[K]) Get(key K, build func() *Bounds) *Bounds {
	bounds, found := m.known.Load(key)
	if !found {
		bounds, _ = m.known.LoadOrStore(key, build())
	}
	return bounds.(*Bounds)
}
