package text

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"floegate/exec/types"
)

const zeros = 0x3030303030303030 // eight '0's

// eightDigits returns the digits of n < 10^8, one a byte, the first in the lowest. It divides all lanes at once.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x7F0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}

// AppendUint appends n in decimal.
func AppendUint(out []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(AppendUint(out, n/1e8), eightDigits(n%1e8)|zeros)
	}
	digits := eightDigits(n)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	out = binary.LittleEndian.AppendUint64(out, (digits|zeros)>>(8*leading))
	return out[:len(out)-leading]
}

// AppendInt appends n in decimal.
func AppendInt(out []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(out, '-'), uint64(-n))
	}
	return AppendUint(out, uint64(n))
}

// AppendPadded appends the last width digits of n, with leading zeros.
func AppendPadded(out []byte, n uint64, width int) []byte {
	if width > 8 {
		out, width = AppendPadded(out, n/1e8, width-8), 8
	}
	out = binary.LittleEndian.AppendUint64(out, (eightDigits(n%1e8)|zeros)>>(64-8*width))
	return out[:len(out)-8+width]
}

// AppendFloat appends the shortest text that reads back as f in a float of that many bits.
func AppendFloat(out []byte, f float64, bits int) []byte {
	size, low, high := math.Abs(f), 1e-6, 1e21
	if bits == 32 {
		low, high = float64(float32(low)), float64(float32(high))
	} else if millionths := math.RoundToEven(f * 1e6); low <= size && size < 1e9 && millionths/1e6 == f {
		// Rounded numbers are common, and no shorter text can name a float that 15 digits name.
		return appendShortDecimal(out, int64(millionths), 6, false)
	}
	switch {
	case f == 0 || low <= size && size < high:
		return strconv.AppendFloat(out, f, 'f', -1, bits)
	case math.IsNaN(f):
		return append(out, "nan"...)
	case math.IsInf(f, 1):
		return append(out, "inf"...)
	case math.IsInf(f, -1):
		return append(out, "-inf"...)
	}
	start := len(out)
	out = strconv.AppendFloat(out, f, 'e', -1, bits)
	sign := start + slices.Index(out[start:], 'e') + 1
	if out[sign+1] == '0' {
		out = slices.Delete(out, sign+1, sign+2)
	}
	if out[sign] == '+' {
		out = slices.Delete(out, sign, sign+1)
	}
	return out
}

// AppendDecimal appends unscaled / 10^scale.
func AppendDecimal(out []byte, unscaled types.Int128, scale int, trailingZeros bool) []byte {
	if unscaled.IsInt64() && scale <= types.MaxShortDecimal {
		return appendShortDecimal(out, int64(unscaled.Lo), scale, trailingZeros)
	}
	if unscaled.Hi < 0 {
		out = append(out, '-')
	}
	start := len(out)
	digits := unscaled.Big()
	out = digits.Abs(digits).Append(out, 10)
	for len(out)-start <= scale {
		out = slices.Insert(out, start, '0')
	}
	if scale == 0 {
		return out
	}
	return trimFraction(slices.Insert(out, len(out)-scale, '.'), trailingZeros)
}

func appendShortDecimal(out []byte, unscaled int64, scale int, trailingZeros bool) []byte {
	n := uint64(unscaled)
	if unscaled < 0 {
		out, n = append(out, '-'), -n
	}
	unit := uint64(types.Pow10[scale])
	if out = AppendUint(out, n/unit); scale == 0 {
		return out
	}
	return trimFraction(AppendPadded(append(out, '.'), n%unit, scale), trailingZeros)
}

func trimFraction(out []byte, trailingZeros bool) []byte {
	if trailingZeros {
		return out
	}
	for out[len(out)-1] == '0' {
		out = out[:len(out)-1]
	}
	if out[len(out)-1] == '.' {
		return out[:len(out)-1]
	}
	return out
}
