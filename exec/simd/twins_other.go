//go:build !amd64

package simd

import "unsafe"

var hasTwins = false

// These are never called.
var (
	selectBulk                                                                                                 func(rows *uint32, mask *uint8, n int, positions *[256][8]uint8) int
	andBulk, orBulk, andNotBulk                                                                                func(out, a, b *uint8, n int)
	inRange8, inRange16, inRange32, inRange64                                                                  func(mask *uint8, values unsafe.Pointer, n int, low, span uint64)
	widen8To32, widen16To32, widen32To32, widen8To64, widen16To64, widen32To64, widenSigned32To64, widen64To64 func(out, values unsafe.Pointer, n int, base uint64)
	lookUp8, lookUp32                                                                                          func(out unsafe.Pointer, table *[32]byte, rows *uint32, n int)
	mixBulk                                                                                                    func(out, earlier *uint32, words *uint64, n int, seed uint32)
	addScaledBulk                                                                                              func(out, a, b *uint32, n int, scale uint32)
	minMax32, minMax64                                                                                         func(lanes *[8]uint64, values unsafe.Pointer, n int, flip uint64)
	sum64, sumSigned32, sumFloat64                                                                             func(lanes *[4]uint64, values unsafe.Pointer, n int)
	addFloat64, subtractFloat64, multiplyFloat64, divideFloat64, add64, subtract64, multiply64                 func(out, a, b unsafe.Pointer, n, aStep, bStep int)
	blend64                                                                                                    func(out, then, otherwise unsafe.Pointer, n int, mask *uint8)
	findCandidate                                                                                              func(haystack *byte, places int, needle *byte, size int) int
	gather8, gather16, gather32, gather64                                                                      func(out, values unsafe.Pointer, rows *uint32, n int, last uint32) int
	distances32, distances64                                                                                   func(out *uint32, values unsafe.Pointer, n int, base, limit uint64)
	prefetchBulk                                                                                               func(values unsafe.Pointer, size uintptr, rows *uint32, n int)
)
