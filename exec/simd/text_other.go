//go:build !amd64

package simd

// These are never called.
var (
	markSpecialBulk func(marks, text *byte, n int, others uint32)
	spanBulk        func(starts, ends *uint32, n int) uint64
	interleaveRuns  func(runs *[4][]byte, parts *Part, count, rows int)
)
