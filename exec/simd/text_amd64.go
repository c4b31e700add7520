package simd

//go:noescape
func markSpecialBulk(marks, text *byte, n int, others uint32)
