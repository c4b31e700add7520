// Package simd holds the innermost loops. Each has a portable version, and some have a twin in vector instructions
// that handles the bulk of a slice and leaves its tail to the portable one.
//
// A mask has one byte a row, 0 or 1. Outputs come first and set the number of rows.
package simd

import (
	"bytes"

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
	n := 0
	for i, bit := range mask {
		rows[n] = uint32(i)
		n += int(bit)
	}
	return rows[:n]
}

// Count returns the number of ones in a mask.
func Count(mask []uint8) int { return bytes.Count(mask, []byte{1}) }

// Any reports whether a mask has a one.
func Any(mask []uint8) bool { return bytes.IndexByte(mask, 1) >= 0 }

// And sets out to a AND b.
func And(out, a, b []uint8) {
	for i := range out {
		out[i] = a[i] & b[i]
	}
}

// Or sets out to a OR b.
func Or(out, a, b []uint8) {
	for i := range out {
		out[i] = a[i] | b[i]
	}
}

// AndNot sets out to a AND NOT b.
func AndNot(out, a, b []uint8) {
	for i := range out {
		out[i] = a[i] &^ b[i]
	}
}

// NonZero sets the mask where a value is not zero.
func NonZero[T types.Number](mask []uint8, values []T) {
	for i := range mask {
		mask[i] = Bit(values[i] != 0)
	}
}

// Not sets the mask where a byte is zero.
func Not(mask, values []uint8) { InRange(mask, values, 0, 0) }

// InRange sets the mask where low <= value <= high.
func InRange[T types.Integer](mask []uint8, values []T, low, high T) {
	for i := range mask {
		mask[i] = Bit(values[i] >= low) & Bit(values[i] <= high)
	}
}

// Gather sets out[i] to values[rows[i]].
func Gather[T types.Fixed](out, values []T, rows []uint32) {
	rows = rows[:len(out)]
	for i, row := range rows {
		out[i] = values[row]
	}
}

// Widen sets out[i] to base + values[i]. It also serves as a plain conversion, with a base of 0.
func Widen[To, From types.Integer](out []To, values []From, base To) {
	for i := range out {
		out[i] = base + To(values[i])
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

// Index returns the position of the first needle in haystack, or -1.
func Index(haystack, needle []byte) int { return bytes.Index(haystack, needle) }

// AddScaled sets out[i] to a[i] + b[i]*scale.
func AddScaled(out, a, b []uint32, scale uint32) {
	for i := range out {
		out[i] = a[i] + b[i]*scale
	}
}

// MinMax returns the extremes of a slice that is not empty.
func MinMax[T types.Integer](values []T) (low, high T) {
	low, high = values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return low, high
}

// Sum adds values in the type Total. Integers wrap, and floats are added in no particular order.
func Sum[Total, T types.Number](values []T) (total Total) {
	for _, value := range values {
		total += Total(value)
	}
	return total
}

// CountInto adds one to counts[id] for each id.
func CountInto(counts []uint64, ids []uint32) {
	for _, id := range ids {
		counts[id]++
	}
}
