package simd

import (
	"math"
	"unsafe"

	"floegate/exec/types"
)

// Gather sets out[i] to values[rows[i]]. out may be rows itself, or values if rows ascend.
func Gather[T types.Fixed](out, values []T, rows []uint32) {
	rows = rows[:len(out)]
	// A table that fits one register is looked up by a shuffle.
	if done := bulk(len(out)); done > 0 && (width[T]() == 1 && len(values) <= 16 || width[T]() == 4 && len(values) <= 8) {
		var table [32]byte
		if copy(unsafe.Slice((*T)(unsafe.Pointer(&table)), len(values)), values); width[T]() == 1 {
			lookUp8(first(out), &table, &rows[0], done)
		} else {
			lookUp32(first(out), &table, &rows[0], done)
		}
		out, rows = out[done:], rows[done:]
	}
	if hasTwins && len(rows) >= 8 && len(values) > 0 {
		done := gatherBulk(width[T](), first(out), first(values), &rows[0], len(rows)&^7, uint32(min(len(values)-1, math.MaxUint32)))
		out, rows = out[done:], rows[done:]
	}
	for i, row := range rows {
		out[i] = values[row]
	}
}

// gatherBulk uses no table of functions, which would move its callers' arrays to the heap.
func gatherBulk(width int, out, values unsafe.Pointer, rows *uint32, n int, last uint32) (done int) {
	switch width {
	case 1:
		return gather8(out, values, rows, n, last)
	case 2:
		return gather16(out, values, rows, n, last)
	case 4:
		return gather32(out, values, rows, n, last)
	case 8:
		return gather64(out, values, rows, n, last)
	}
	return 0
}

// Prefetch brings a block's worth of rows near, if the values are too many to be so already. A loop that updates them
// would overlap far fewer of its cache misses.
func Prefetch[T any](values []T, rows []uint32) {
	const near = 2 << 20
	if size, done := unsafe.Sizeof(*new(T)), bulk(len(rows)); done > 0 && len(values)*int(size) > near {
		prefetchBulk(unsafe.Pointer(&values[0]), size, &rows[0], done)
	}
}

type widening struct {
	to, from int
	signed   bool
}

func widenTwin(w widening) func(out, values unsafe.Pointer, n int, base uint64) {
	switch w {
	case widening{4, 1, false}:
		return widen8To32
	case widening{4, 2, false}:
		return widen16To32
	case widening{4, 4, false}, widening{4, 4, true}:
		return widen32To32
	case widening{8, 1, false}:
		return widen8To64
	case widening{8, 2, false}:
		return widen16To64
	case widening{8, 4, false}:
		return widen32To64
	case widening{8, 4, true}:
		return widenSigned32To64
	case widening{8, 8, false}, widening{8, 8, true}:
		return widen64To64
	}
	return nil
}

// Widen sets out[i] to base + values[i]. It also serves as a plain conversion, with a base of 0.
func Widen[To, From types.Integer](out []To, values []From, base To) {
	values = values[:len(out)]
	if twin, done := widenTwin(widening{width[To](), width[From](), isSigned[From]()}), bulk(len(out)); twin != nil && done > 0 {
		twin(first(out), first(values), done, uint64(base))
		out, values = out[done:], values[done:]
	}
	for i, value := range values[:len(out)] {
		out[i] = base + To(value)
	}
}

// Fill sets every value.
func Fill[T types.Fixed](out []T, value T) {
	if len(out) > 0 {
		out[0] = value
	}
	for done := 1; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}

// AddScaled sets out[i] to a[i] + b[i]*scale.
func AddScaled(out, a, b []uint32, scale uint32) {
	done := bulk(len(out))
	if done > 0 {
		addScaledBulk(&out[0], &a[:done][0], &b[:done][0], done, scale)
	}
	for i := done; i < len(out); i++ {
		out[i] = a[i] + b[i]*scale
	}
}

// Distances sets out[i] to values[i] - base, or to limit if that is less. Values below base wrap, and so give limit.
func Distances[T uint32 | uint64](out []uint32, values []T, base T, limit uint32) {
	done := bulk(len(out))
	if done > 0 && width[T]() == 4 {
		distances32(&out[0], first(values[:done]), done, uint64(base), uint64(limit))
	} else if done > 0 {
		distances64(&out[0], first(values[:done]), done, uint64(base), uint64(limit))
	}
	for i := done; i < len(out); i++ {
		out[i] = uint32(min(values[i]-base, T(limit)))
	}
}
