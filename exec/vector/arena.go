package vector

import (
	"unsafe"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/types"
)

// Arena is one goroutine's scratch memory for the block in hand. Resetting it for each block keeps the same few
// hundred kilobytes in the processor's cache and gives the collector nothing to do. The zero value is ready for use.
type Arena struct {
	// Account, if set, pays for the pieces that are far larger than a block usually needs.
	Account *memory.Account
	// loans is below it, and holds those charges and the memory of builders.
	loans *memory.Account
	// attempts counts the calls of Attempt that are running.
	attempts int

	chunk   []byte
	retired [][]byte
	headers []Vector
}

const (
	firstChunk = 16 << 10
	alignment  = 64
	// LeastCharged is the size from which a piece is large.
	LeastCharged = 16 << 20
)

// Reset ends the life of everything in the arena.
func (a *Arena) Reset() {
	if len(a.retired) > 0 || a.loans != nil {
		a.giveBack()
	}
	a.chunk, a.headers = a.chunk[:0], a.headers[:0]
}

// Release is Reset, and also lets other arenas have the memory.
func (a *Arena) Release() {
	a.giveBack()
	memory.Recycle(a.chunk)
	*a = Arena{Account: a.Account}
}

// Sibling returns an empty arena with the same account.
func (a *Arena) Sibling() *Arena {
	if a == nil {
		return new(Arena)
	}
	return &Arena{Account: a.Account}
}

func (a *Arena) giveBack() {
	for _, chunk := range a.retired {
		memory.Recycle(chunk)
	}
	if a.retired = nil; a.loans != nil {
		a.loans.Release()
	}
}

func (a *Arena) borrow() *memory.Account {
	if a.loans == nil {
		a.loans = memory.NewAccount("", a.Account, 0)
	}
	return a.loans
}

// Builder returns a builder whose vector lives in the arena.
func (a *Arena) Builder(t *types.Type) *Builder {
	if a == nil {
		return NewBuilder(t, nil)
	}
	return NewBuilder(t, a.borrow())
}

// Charge counts a piece of memory until the next Reset, if it is large. It ends the query at its limit, which is too
// rare to burden every kernel with an error.
func (a *Arena) Charge(size int) {
	if size >= LeastCharged && a != nil {
		a.chargeLarge(size)
	}
}

// Attempt runs work for which the caller has a leaner way, and so fails it at its first large piece.
func (a *Arena) Attempt(work func() (*Vector, error)) (_ *Vector, err error) {
	defer fault.Recover(&err)
	if a != nil {
		a.attempts++
		defer func() { a.attempts-- }()
	}
	return work()
}

func (a *Arena) chargeLarge(size int) {
	if a.attempts > 0 {
		panic(fault.MemoryLimitExceeded.Errorf("an attempt would take %d MiB at once", size>>20))
	}
	if err := a.Account.CheckRoom(int64(size)); err != nil {
		panic(err)
	}
	a.borrow().Charge(size)
}

func (a *Arena) bytes(size int) []byte {
	if a == nil {
		return memory.Cast[byte](make([]uint64, (size+7)/8))[:size]
	}
	a.Charge(size)
	start := (len(a.chunk) + alignment - 1) &^ (alignment - 1)
	if start+size > cap(a.chunk) || a.chunk == nil {
		a.retired = append(a.retired, a.chunk)
		a.chunk, start = memory.Take(max(size, 2*cap(a.chunk), firstChunk)), 0
	}
	a.chunk = a.chunk[:start+size]
	return a.chunk[start : start+size : start+size]
}

// Header returns a copy of v that lives in the arena.
func (a *Arena) Header(v Vector) *Vector {
	if a == nil {
		return new(v)
	}
	if len(a.headers) == cap(a.headers) {
		a.headers = make([]Vector, 0, max(4, 2*cap(a.headers)))
	}
	a.headers = append(a.headers, v)
	return &a.headers[len(a.headers)-1]
}

// Alloc returns n values of any content.
func Alloc[T types.Fixed](a *Arena, n int) []T {
	return memory.Cast[T](a.bytes(n * int(unsafe.Sizeof(*new(T)))))
}

// Zeros returns n zeros.
func Zeros[T types.Fixed](a *Arena, n int) []T {
	values := Alloc[T](a, n)
	clear(values)
	return values
}

// Sequence returns from, from+1, ..., to-1.
func Sequence(a *Arena, from, to int) []uint32 {
	rows := Alloc[uint32](a, to-from)
	for i := range rows {
		rows[i] = uint32(from + i)
	}
	return rows
}
