package simd

import "bytes"

// Index returns the position of the first needle in haystack, or -1.
func Index(haystack, needle []byte) int {
	start := 0
	// The twin finds the places where three of the needle's bytes fit, which in text leaves few to compare.
	for misses := 0; len(needle) > 1 && misses <= 16+start/16; misses++ {
		places := bulk(max(len(haystack)-start-len(needle)+1, 0))
		if places == 0 {
			break
		}
		at := findCandidate(&haystack[start], places, &needle[0], len(needle))
		if start += at; at == places {
			break
		}
		if bytes.HasPrefix(haystack[start:], needle) {
			return start
		}
		start++
	}
	if at := bytes.Index(haystack[start:], needle); at >= 0 {
		return start + at
	}
	return -1
}
