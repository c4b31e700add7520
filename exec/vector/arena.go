package vector

import (
	"unsafe"

	"floegate/exec/memory"
	"floegate/exec/types"
)

// Arena is one goroutine's scratch memory for the block in hand. Resetting it for each block keeps the same few
// hundred kilobytes in the processor's cache and gives the collector nothing to do. The zero value is ready for use.
type Arena struct {
	chunk   []byte
	retired [][]byte
	headers []Vector
}

const (
	firstChunk = 16 << 10
	alignment  = 64
)

// Reset ends the life of everything in the arena.
func (a *Arena) Reset() {
	if len(a.retired) > 0 {
		a.recycleRetired()
	}
	a.chunk, a.headers = a.chunk[:0], a.headers[:0]
}

// Release is Reset, and also lets other arenas have the memory.
func (a *Arena) Release() {
	a.recycleRetired()
	memory.Recycle(a.chunk)
	*a = Arena{}
}

func (a *Arena) recycleRetired() {
	for _, chunk := range a.retired {
		memory.Recycle(chunk)
	}
	a.retired = nil
}

func (a *Arena) bytes(size int) []byte {
	if a == nil {
		return memory.Cast[byte](make([]uint64, (size+7)/8))[:size]
	}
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
