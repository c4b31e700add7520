package simd

//go:noescape
func markSpecialBulk(marks, text *byte, n int, others uint32)

//go:noescape
func spanBulk(starts, ends *uint32, n int) uint64

//go:noescape
func interleaveRuns(runs *[4][]byte, parts *Part, count, rows int)
