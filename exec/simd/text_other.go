//go:build !amd64

package simd

// It is never called.
var markSpecialBulk func(marks, text *byte, n int, others uint32)
