// Package cache keeps what is dear to read or decode, within a bound in bytes.
//
// Nothing here is ever invalidated. Each key names one version of what it stands for, so a changed object has a new key.
package cache

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/memory"
)

// Caches are those of one node.
type Caches struct {
	// Metadata holds table metadata, manifests, footers, indexes and deletes, each under the credential that read it.
	Metadata *Cache
	// Data holds decoded column chunks, under keys that can only be learnt from a footer.
	Data *Cache
}

type cachesKey struct{}

// Attach returns a context in which Of finds these caches.
func (c Caches) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, cachesKey{}, c)
}

// Of returns the context's caches, or else ones that keep nothing.
func Of(ctx context.Context) Caches {
	if c, ok := ctx.Value(cachesKey{}).(Caches); ok {
		return c
	}
	return Caches{New(0), New(0)}
}

// Key names a value.
type Key struct {
	// Scope is a digest of a credential, or of one version of an object.
	Scope [32]byte
	// Kind keeps apart the values of different types.
	Kind string
	Name string
	Part [2]int64
}

// Value is anything immutable that knows roughly how many bytes it holds.
type Value interface{ Size() int }

// Cache is safe for concurrent use. It evicts the value that has gone unused for longest, but Admits lets a caller
// keep a scan larger than the cache from flushing it.
type Cache struct {
	capacity     int64
	hits, misses atomic.Int64
	// lent is how much of the capacity queries are using now.
	lent func() int64

	mu      sync.Mutex
	used    int64
	entries map[Key]*entry
	// recent is the head of a ring, with the most recently used entry next and the least recently used before it.
	recent  entry
	loading map[Key]chan struct{}
	// refused remembers the keys that were turned away.
	refused map[Key]refusal
}

type entry struct {
	key        Key
	value      Value
	size       int64
	used       time.Time
	prev, next *entry
}

const (
	entryOverhead = 256
	keptRefusals  = 1 << 16
)

// New returns a cache of at most capacity bytes.
func New(capacity int64) *Cache {
	c := &Cache{capacity: capacity, lent: func() int64 { return 0 }, loading: map[Key]chan struct{}{}}
	c.Clear()
	return c
}

// YieldTo makes the cache shrink while an account needs the room. The account's limit must include the capacity.
func (c *Cache) YieldTo(account *memory.Account) {
	c.lent = account.Share(c.capacity, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.makeRoom(0)
	})
}

// makeRoom evicts until a value of that size fits, and reports whether it does.
func (c *Cache) makeRoom(size int64) bool {
	most := c.capacity - c.lent() - size
	for c.used > max(most, 0) {
		c.remove(c.recent.prev)
	}
	return most >= 0
}

// Clear drops everything.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used, c.entries, c.refused = 0, map[Key]*entry{}, map[Key]refusal{}
	c.recent.prev, c.recent.next = &c.recent, &c.recent
}

// Stats describes a cache's use.
type Stats struct{ Capacity, Bytes, Entries, Hits, Misses int64 }

// Stats returns the current figures.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{c.capacity, c.used, int64(len(c.entries)), c.hits.Load(), c.misses.Load()}
}

// Get returns nil for a key that is not held.
func (c *Cache) Get(key Key) Value {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		c.misses.Add(1)
		return nil
	}
	c.hits.Add(1)
	e.unlink()
	c.touch(e)
	return e.value
}

func (e *entry) unlink() { e.prev.next, e.next.prev = e.next, e.prev }

func (c *Cache) touch(e *entry) {
	e.prev, e.next, e.used = &c.recent, c.recent.next, time.Now()
	e.prev.next, e.next.prev = e, e
}

func (c *Cache) remove(e *entry) {
	e.unlink()
	delete(c.entries, e.key)
	c.used -= e.size
}

// Delete drops a key's value, if there is one.
func (c *Cache) Delete(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.remove(e)
	}
}

// Put keeps a value, unless it would take over half the cache.
func (c *Cache) Put(key Key, value Value) {
	e := &entry{key: key, value: value, size: int64(value.Size()+len(key.Name)) + entryOverhead}
	if e.size > c.capacity/2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[key]; old != nil {
		c.remove(old)
	}
	if c.makeRoom(e.size) {
		c.entries[key] = e
		c.used += e.size
		c.touch(e)
	}
}

type refusal struct {
	last  time.Time
	times int
}

// Admits reports whether a value of about that size is worth building. Once the cache is full, that is so only if the
// key was last asked for after the entry that it would displace was. So one long scan displaces nothing, a repeated
// one keeps the part that fits, and a new working set moves in on its second use. A value is first turned away
// as many times as patience says.
func (c *Cache) Admits(key Key, size int64, patience int) bool {
	capacity := c.capacity - c.lent()
	if size > capacity/2 {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.refused[key]
	if before.times >= patience && (c.used+size <= capacity || before.last.After(c.recent.prev.used)) {
		delete(c.refused, key)
		return true
	}
	if len(c.refused) >= keptRefusals {
		clear(c.refused)
	}
	c.refused[key] = refusal{time.Now(), before.times + 1}
	return false
}

// Refused reports whether Admits has turned a key away, and not admitted it since.
func (c *Cache) Refused(key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refused[key].times > 0
}

// Load returns the key's value, building and keeping it if need be. Callers that want it meanwhile wait for that.
func Load[V Value](ctx context.Context, c *Cache, key Key, build func() (V, error)) (value V, err error) {
	if value, found := c.Get(key).(V); found {
		return value, nil
	}
	done := make(chan struct{})
	defer close(done)
	c.mu.Lock()
	other := c.loading[key]
	if other == nil {
		c.loading[key] = done
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.loading, key)
		}()
	}
	c.mu.Unlock()
	if other != nil {
		select {
		case <-ctx.Done():
			return value, context.Cause(ctx)
		case <-other:
		}
		if value, found := c.Get(key).(V); found {
			return value, nil
		}
	}
	if value, err = build(); err == nil {
		c.Put(key, value)
	}
	return value, err
}
