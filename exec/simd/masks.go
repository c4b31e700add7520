package simd

import (
	"bytes"
	"unsafe"

	"floegate/exec/types"
)

// Bit turns a condition into a mask byte, without a branch.
func Bit(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}

// Select writes the positions of the mask's ones to rows, which must be as long as the mask, and returns them.
func Select(rows []uint32, mask []uint8) []uint32 {
	rows = rows[:len(mask)]
	if !Any(mask) {
		return rows[:0]
	}
	done, count := bulk(len(mask)), 0
	if done > 0 {
		count = selectBulk(&rows[0], &mask[0], done, &bitPositions)
	}
	for i := done; i < len(mask); i++ {
		rows[count] = uint32(i)
		count += int(mask[i])
	}
	return rows[:count]
}

// bitPositions lists the set bits of each byte.
var bitPositions = func() (positions [256][8]uint8) {
	for value := range positions {
		listed := positions[value][:0]
		for bit := range uint8(8) {
			if value>>bit&1 == 1 {
				listed = append(listed, bit)
			}
		}
	}
	return positions
}()

// Count returns the number of ones in a mask.
func Count(mask []uint8) int { return bytes.Count(mask, []byte{1}) }

// Any reports whether a mask has a one.
func Any(mask []uint8) bool { return bytes.IndexByte(mask, 1) >= 0 }

// combine runs the twin of a loop over two masks, and returns where the loop must go on.
func combine(twin func(out, a, b *uint8, n int), out, a, b []uint8) int {
	done := bulk(len(out))
	if done > 0 {
		twin(&out[0], &a[:done][0], &b[:done][0], done)
	}
	return done
}

// And sets out to a AND b.
func And(out, a, b []uint8) {
	for i := combine(andBulk, out, a, b); i < len(out); i++ {
		out[i] = a[i] & b[i]
	}
}

// Or sets out to a OR b.
func Or(out, a, b []uint8) {
	for i := combine(orBulk, out, a, b); i < len(out); i++ {
		out[i] = a[i] | b[i]
	}
}

// AndNot sets out to a AND NOT b.
func AndNot(out, a, b []uint8) {
	for i := combine(andNotBulk, out, a, b); i < len(out); i++ {
		out[i] = a[i] &^ b[i]
	}
}

// NonZero sets the mask where a value is not zero.
func NonZero[T types.Number](mask []uint8, values []T) {
	if small, ok := any(values).([]uint8); ok {
		InRange(mask, small, 1, 255)
		return
	}
	for i := range mask {
		mask[i] = Bit(values[i] != 0)
	}
}

// Not sets the mask where a byte is zero.
func Not(mask, values []uint8) { InRange(mask, values, 0, 0) }

var inRangeTwins = [...]func(mask *uint8, values unsafe.Pointer, n int, low, span uint64){
	1: inRange8, 2: inRange16, 4: inRange32, 8: inRange64,
}

// InRange sets the mask where low <= value <= high.
func InRange[T types.Integer](mask []uint8, values []T, low, high T) {
	if low > high {
		clear(mask)
		return
	}
	done := bulk(len(mask))
	if done > 0 {
		inRangeTwins[width[T]()](&mask[0], first(values[:done]), done, uint64(low), uint64(high)-uint64(low))
	}
	for i := done; i < len(mask); i++ {
		mask[i] = Bit(values[i] >= low) & Bit(values[i] <= high)
	}
}
