package text

import (
	"encoding/binary"

	"floegate/exec/types"
)

// These read the commonest spellings a word at a time, with no branch for each digit. What they decline is left to
// the general parsers.

const (
	zeroDigits = 0x3030303030303030
	// Adding digitLimits to bytes that hold digits' values sets none of their highBits.
	digitLimits, highBits = 0x7676767676767676, 0x8080808080808080
)

// readEight reads 1 to 8 digits. It looks past them, within their slice's capacity.
func readEight(s []byte) (n uint64, ok bool) {
	if cap(s) < 8 {
		s = append(make([]byte, 0, 8), s...)
	}
	n = (binary.LittleEndian.Uint64(s[:8]) ^ zeroDigits) << (uint(64-8*len(s)) % 64)
	ok = (n|(n+digitLimits))&highBits == 0
	n = n * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	n = n * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return n * (1 + 10000<<32) >> 32, ok
}

// onlyDigits reads 1 to 19 digits, which cannot overflow.
func onlyDigits(s []byte) (n uint64, ok bool) {
	if len(s) == 0 || len(s) > types.MaxShortDecimal+1 {
		return 0, false
	}
	head := (len(s)-1)%8 + 1
	for n, ok = readEight(s[:head]); ok && head < len(s); head += 8 {
		var more uint64
		more, ok = readEight(s[head : head+8])
		n = n*1e8 + more
	}
	return n, ok
}

// plainNumber reads an optional minus and up to that many digits around an optional point, as digits / 10^scale.
func plainNumber(s []byte, most int) (negative bool, digits int64, scale int, ok bool) {
	if negative = len(s) > 0 && s[0] == '-'; negative {
		s = s[1:]
	}
	point := 0
	for ; point < len(s) && isDigit(s[point]); point++ {
		digits = 10*digits + int64(s[point]-'0')
	}
	if scale = max(len(s)-point-1, 0); point == 0 || point+scale > most || point < len(s) && s[point] != '.' {
		return false, 0, 0, false
	}
	fraction, ok := onlyDigits(s[len(s)-scale:])
	return negative, digits*types.Pow10[scale] + int64(fraction), scale, ok || scale == 0
}

// threePairs reads the first eight bytes as three numbers of two digits, with a separator between them.
func threePairs(s []byte, separator uint64) (first, second, third int64, ok bool) {
	const separators, separatorLimits = 1<<16 | 1<<40, 0x76767f76767f7676
	if len(s) < 8 {
		return 0, 0, 0, false
	}
	n := binary.LittleEndian.Uint64(s) ^ zeroDigits ^ (separator^'0')*separators
	ok = (n|(n+separatorLimits))&highBits == 0
	n = 10*n + n>>8
	return int64(uint8(n)), int64(uint8(n >> 24)), int64(uint8(n >> 48)), ok
}
