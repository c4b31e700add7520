package simd

import (
	"math"
	"unsafe"

	"floegate/exec/types"
)

// MinMax returns the extremes of a slice that is not empty.
func MinMax[T types.Integer](values []T) (low, high T) {
	low, high = values[0], values[0]
	if done := bulk(len(values)); done > 0 && width[T]() >= 4 {
		// The twins compare as signed, so unsigned values go in and come out with their top bits flipped.
		var flip T
		if !isSigned[T]() {
			flip = ^(^T(0) >> 1)
		}
		var lanes [8]uint64
		if width[T]() == 4 {
			minMax32(&lanes, first(values), done, uint64(flip))
		} else {
			minMax64(&lanes, first(values), done, uint64(flip))
		}
		for _, lane := range unsafe.Slice((*T)(unsafe.Pointer(&lanes)), 64/width[T]()) {
			low, high = min(low, lane^flip), max(high, lane^flip)
		}
		values = values[done:]
	}
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return low, high
}

// Sum adds values in the type Total. Integers wrap, and floats are added in no particular order.
func Sum[Total, T types.Number](values []T) (total Total) {
	if done := bulk(len(values)); done > 0 && width[Total]() == 8 && isFloat[Total]() == isFloat[T]() {
		var lanes [4]uint64
		switch {
		case width[T]() == 8 && isFloat[T]():
			sumFloat64(&lanes, first(values), done)
		case width[T]() == 8:
			sum64(&lanes, first(values), done)
		case width[T]() == 4 && isSigned[T]() && !isFloat[T]():
			sumSigned32(&lanes, first(values), done)
		default:
			done = 0
		}
		for _, lane := range lanes {
			if isFloat[T]() {
				total += Total(math.Float64frombits(lane))
			} else {
				total += Total(lane)
			}
		}
		values = values[done:]
	}
	for _, value := range values {
		total += Total(value)
	}
	return total
}

// CountInto adds one to counts[id] for each id.
func CountInto(counts []uint64, ids []uint32) {
	const few = 64
	if len(counts) <= few && len(ids) >= 16*few { // separate tallies, or each increment would wait for the last
		var tallies [4][few]uint32
		for ; len(ids) >= 4; ids = ids[4:] {
			tallies[0][ids[0]%few]++
			tallies[1][ids[1]%few]++
			tallies[2][ids[2]%few]++
			tallies[3][ids[3]%few]++
		}
		for id := range counts {
			counts[id] += uint64(tallies[0][id] + tallies[1][id] + tallies[2][id] + tallies[3][id])
		}
	}
	for ; len(ids) >= 4; ids = ids[4:] {
		counts[ids[0]]++
		counts[ids[1]]++
		counts[ids[2]]++
		counts[ids[3]]++
	}
	for _, id := range ids {
		counts[id]++
	}
}
