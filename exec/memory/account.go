package memory

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"floegate/exec/fault"
)

// Account counts the memory of a server, a query or an operator. Charges also go to its parent.
//
// Charging never fails: pipelines call Check between blocks. A nil Account charges nothing and allocates from the heap.
// All methods are safe for concurrent use.
type Account struct {
	name       string
	parent     *Account
	limit      int64
	used, peak atomic.Int64
	// squeeze, if set, is called by each check that finds more than comfort in use.
	comfort int64
	squeeze func()

	mu       sync.Mutex
	buffers  map[*byte][]byte
	children []*Account
}

// NewAccount returns an account below parent, which may be nil. A limit of 0 means none.
func NewAccount(name string, parent *Account, limit int64) *Account {
	return &Account{name: name, parent: parent, limit: limit}
}

// Share makes the last bytes below the limit a loan from a cache. It returns how many are lent at any moment, and calls
// squeeze while some are. It must precede any other use of the account.
func (a *Account) Share(bytes int64, squeeze func()) (lent func() int64) {
	a.comfort, a.squeeze = a.limit-bytes, squeeze
	return func() int64 { return max(a.Used()-a.comfort, 0) }
}

// Child returns an account that can be released on its own, and is released with a at the latest.
func (a *Account) Child() *Account {
	child := &Account{parent: a}
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.children = append(a.children, child)
	}
	return child
}

// Charge adds bytes, which may be negative, for memory that came from elsewhere.
func (a *Account) Charge(bytes int) {
	for ; a != nil; a = a.parent {
		if used := a.used.Add(int64(bytes)); used > a.peak.Load() {
			a.peak.Store(used)
		}
	}
}

// Used returns the bytes charged now.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most that was ever charged.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Check fails if this account or one above it is over its limit.
func (a *Account) Check() error { return a.CheckRoom(0) }

// CheckRoom fails if charging that many more bytes would pass a limit.
func (a *Account) CheckRoom(bytes int64) error {
	for ; a != nil; a = a.parent {
		if used := a.Used() + bytes; a.limit > 0 && used > a.limit {
			return fault.MemoryLimitExceeded.Errorf("%s memory limit exceeded: would use %d MiB, maximum: %d MiB",
				a.name, used>>20, a.limit>>20)
		} else if a.squeeze != nil && used > a.comfort {
			a.squeeze()
		}
	}
	return nil
}

// Room returns how many more bytes can be charged before a limit is reached.
func (a *Account) Room() int64 {
	room := int64(math.MaxInt64)
	for ; a != nil; a = a.parent {
		if a.limit > 0 {
			room = min(room, a.limit-a.Used())
		}
	}
	return room
}

// Release recycles every buffer of the account and takes back its charges. The account stays usable.
func (a *Account) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, child := range a.children {
		child.Release()
	}
	for _, buffer := range a.buffers {
		Recycle(buffer)
	}
	clear(a.buffers)
	a.Charge(-int(a.Used()))
}

// Scratch returns n pointer-free values of any content, valid until Free or the account's Release.
func Scratch[T any](a *Account, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if a == nil || size < smallestPooled {
		a.Charge(size)
		return make([]T, n)
	}
	buffer := Take(size)
	a.Charge(cap(buffer))
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.buffers == nil {
		a.buffers = map[*byte][]byte{}
	}
	a.buffers[&buffer[0]] = buffer
	return Cast[T](buffer)
}

// Make is Scratch with the values zeroed.
func Make[T any](a *Account, n int) []T {
	s := Scratch[T](a, n)
	clear(s)
	return s
}

// Free gives back a slice from Scratch, Make or Grow.
func Free[T any](a *Account, s []T) {
	if a == nil || cap(s) == 0 {
		return
	}
	bytes := Cast[byte](s)
	a.mu.Lock()
	defer a.mu.Unlock()
	if buffer, pooled := a.buffers[unsafe.SliceData(bytes)]; pooled {
		delete(a.buffers, &buffer[0])
		Recycle(buffer)
		bytes = buffer
	}
	a.Charge(-cap(bytes))
}

// Grow returns s with room for n more values. If that moves it, the old slice is freed.
func Grow[T any](a *Account, s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	grown := Scratch[T](a, max(len(s)+n, 2*cap(s), 8))[:len(s)]
	copy(grown, s)
	Free(a, s)
	return grown
}

// Extend lengthens s to n values, the new ones zero.
func Extend[T any](a *Account, s []T, n int) []T {
	old := len(s)
	if n <= old {
		return s
	}
	s = Grow(a, s, n-old)[:n]
	clear(s[old:])
	return s
}
