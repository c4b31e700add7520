package simd

// The multipliers of Mix, which are odd.
const mixEarlier, mixLow, mixHigh, mixLast = 0x9E3779B1, 0x85EBCA6B, 0x7FEB352D, 0x846CA68B

// Mix sets out[i] to a hash of earlier[i] and words[i], whose high bits are the best. out may be earlier itself.
func Mix(out, earlier []uint32, words []uint64, seed uint32) {
	earlier, words = earlier[:len(out)], words[:len(out)]
	done := bulk(len(out))
	if done > 0 {
		mixBulk(&out[0], &earlier[0], &words[0], done, seed)
	}
	for i := done; i < len(out); i++ {
		hash := ((earlier[i]+seed)*mixEarlier + uint32(words[i])) * mixLow
		hash = (hash ^ hash>>15 ^ uint32(words[i]>>32)) * mixHigh
		out[i] = (hash ^ hash>>16) * mixLast
	}
}
