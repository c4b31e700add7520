// Package simd holds the innermost loops. Each has a portable version, and some have a twin in vector instructions
// that handles the bulk of a slice and leaves its tail to the portable one.
//
// A mask has one byte a row, 0 or 1. Outputs come first and set the number of rows.
package simd

import (
	"unsafe"

	"floegate/exec/types"
)

// bulk returns how many of n values the twins take: a multiple of 32, or none on a processor without them.
func bulk(n int) int {
	if !hasTwins {
		return 0
	}
	return n &^ 31
}

func width[T types.Fixed]() int { return int(unsafe.Sizeof(*new(T))) }

func isSigned[T types.Number]() bool { return T(0)-1 < 0 }

func isFloat[T types.Number]() bool { return T(1)/2 != 0 }

func first[T types.Fixed](values []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(values)) }
