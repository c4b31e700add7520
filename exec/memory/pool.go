// Package memory hands out large pointer-free buffers and charges them to the query that holds them.
//
// Buffers are recycled rather than left to the collector: a fresh page costs a fault and a clear, which for a hash
// table is as dear as filling it.
package memory

import (
	"math/bits"
	"sync"
	"unsafe"
)

const (
	smallestPooled = 1 << 10
	hugePage       = 2 << 20
)

var pools [64]sync.Pool

// Take returns size bytes of any content. Give the buffer back with Recycle, or just drop it.
func Take(size int) []byte {
	if size < smallestPooled {
		return Cast[byte](make([]uint64, (size+7)/8))[:size]
	}
	class := bits.Len(uint(size - 1))
	if first, ok := pools[class].Get().(*byte); ok {
		return unsafe.Slice(first, 1<<class)[:size]
	}
	buffer := make([]byte, 1<<class)
	if len(buffer) >= hugePage {
		adviseHugePages(buffer)
	}
	return buffer[:size]
}

// Recycle takes back a buffer from Take. Nothing may refer to it afterwards.
func Recycle(buffer []byte) {
	if size := cap(buffer); size >= smallestPooled && size&(size-1) == 0 {
		pools[bits.Len(uint(size-1))].Put(unsafe.SliceData(buffer))
	}
}

// Cast views the memory of a pointer-free slice as another pointer-free type.
func Cast[To, From any](s []From) []To {
	from, to := int(unsafe.Sizeof(*new(From))), int(unsafe.Sizeof(*new(To)))
	if cap(s)*from < to && s != nil {
		return []To{} // a pointer to too little memory is invalid even if it is never read
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*from/to)[:len(s)*from/to]
}
