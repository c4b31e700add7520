package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasTwins = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// Each twin takes a positive multiple of 32 values.

//go:noescape
func selectBulk(rows *uint32, mask *uint8, n int, positions *[256][8]uint8) int

//go:noescape
func andBulk(out, a, b *uint8, n int)

//go:noescape
func orBulk(out, a, b *uint8, n int)

//go:noescape
func andNotBulk(out, a, b *uint8, n int)

//go:noescape
func inRange8(mask *uint8, values unsafe.Pointer, n int, low, span uint64)

//go:noescape
func inRange16(mask *uint8, values unsafe.Pointer, n int, low, span uint64)

//go:noescape
func inRange32(mask *uint8, values unsafe.Pointer, n int, low, span uint64)

//go:noescape
func inRange64(mask *uint8, values unsafe.Pointer, n int, low, span uint64)

//go:noescape
func widen8To32(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen16To32(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen32To32(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen8To64(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen16To64(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen32To64(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widenSigned32To64(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func widen64To64(out, values unsafe.Pointer, n int, base uint64)

//go:noescape
func lookUp8(out unsafe.Pointer, table *[32]byte, rows *uint32, n int)

//go:noescape
func lookUp32(out unsafe.Pointer, table *[32]byte, rows *uint32, n int)

//go:noescape
func addScaledBulk(out, a, b *uint32, n int, scale uint32)

//go:noescape
func minMax32(lanes *[8]uint64, values unsafe.Pointer, n int, flip uint64)

//go:noescape
func minMax64(lanes *[8]uint64, values unsafe.Pointer, n int, flip uint64)

//go:noescape
func sum64(lanes *[4]uint64, values unsafe.Pointer, n int)

//go:noescape
func sumSigned32(lanes *[4]uint64, values unsafe.Pointer, n int)

//go:noescape
func sumFloat64(lanes *[4]uint64, values unsafe.Pointer, n int)

//go:noescape
func findCandidate(haystack *byte, places int, needle *byte, size int) int

//go:noescape
func addFloat64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func subtractFloat64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func multiplyFloat64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func divideFloat64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func add64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func subtract64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func multiply64(out, a, b unsafe.Pointer, n, aStep, bStep int)

//go:noescape
func blend64(out, then, otherwise unsafe.Pointer, n int, mask *uint8)

// The gathers take a multiple of 8 rows, stop before one beyond last, and return how many they have done.
//
//go:noescape
func gather8(out, values unsafe.Pointer, rows *uint32, n int, last uint32) int

//go:noescape
func gather16(out, values unsafe.Pointer, rows *uint32, n int, last uint32) int

//go:noescape
func gather32(out, values unsafe.Pointer, rows *uint32, n int, last uint32) int

//go:noescape
func gather64(out, values unsafe.Pointer, rows *uint32, n int, last uint32) int

//go:noescape
func distances32(out *uint32, values unsafe.Pointer, n int, base, limit uint64)

//go:noescape
func distances64(out *uint32, values unsafe.Pointer, n int, base, limit uint64)

//go:noescape
func mixBulk(out, earlier *uint32, words *uint64, n int, seed uint32)

//go:noescape
func prefetchBulk(values unsafe.Pointer, size uintptr, rows *uint32, n int)
