package sorting

import (
	"encoding/binary"
	"math"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// digit names one word of a key. Part 0 tells values from NaN and NULL, and the value itself starts at part 1.
type digit struct{ key, part int }

const (
	signBit = 1 << 63
	// A string's word holds seven bytes, and in the eighth how many were left, up to 8.
	bytesPerWord = 7
	// Strings that are still equal after this many words are compared whole.
	maxParts = 32
)

// The words of part 0.
const (
	isValue = iota
	isNaN
	isNull
)

// gaps returns the mask of the rows that are NaN or NULL, or nil if there are none.
func (k Key) gaps() (mask []uint8) {
	v := k.Values
	if v.Nulls != nil && simd.Any(v.Nulls) {
		mask = v.Nulls
	}
	switch v.Type.Layout() {
	case types.F32:
		return withNaNs(mask, vector.Values[float32](v))
	case types.F64:
		return withNaNs(mask, vector.Values[float64](v))
	}
	return mask
}

func withNaNs[T types.Float](nulls []uint8, values []T) []uint8 {
	if total := simd.Sum[float64](values); !math.IsNaN(total) {
		return nulls
	}
	mask := make([]uint8, len(values))
	copy(mask, nulls)
	for row, value := range values {
		mask[row] |= simd.Bit(value != value)
	}
	return mask
}

func (k Key) class(row int) uint64 {
	switch {
	case k.Values.IsNull(row):
		return isNull
	case k.Values.Type.IsFloat() && math.IsNaN(k.Values.Float(row)):
		return isNaN
	}
	return isValue
}

// flip returns the mask that turns the words of a part into the key's direction.
func (k Key) flip(part int) uint64 {
	if part == 0 && k.NullsFirst || part > 0 && k.Descending {
		return math.MaxUint64
	}
	return 0
}

// after returns the digit that orders rows which all have this word.
func (k Key) after(d digit, word uint64) digit {
	word ^= k.flip(d.part)
	switch layout := k.Values.Type.Layout(); {
	case d.part == 0 && word == isValue, d.part == 1 && layout == types.I128, d.part > 0 && layout == types.Bytes && word&0xFF > bytesPerWord:
		return digit{d.key, d.part + 1}
	}
	return digit{key: d.key + 1}
}

// fillClasses gives part 0.
func (k Key) fillClasses(words []uint64, rows []uint32, gaps []uint8) {
	flip := k.flip(0)
	for i, row := range rows {
		if words[i] = isValue ^ flip; gaps[row] != 0 {
			words[i] = k.class(int(row)) ^ flip
		}
	}
}

// fill gives a later part.
func (k Key) fill(words []uint64, rows []uint32, part int) {
	v, flip := k.Values, k.flip(part)
	switch layout := v.Type.Layout(); layout {
	case types.Bytes:
		skipped := uint32(part-1) * bytesPerWord
		for i, row := range rows {
			start := v.Starts[row] + skipped
			words[i] = stringWord(v.Data[start:], v.Ends[row]-start) ^ flip
		}
	case types.I128:
		for i, row := range rows {
			value := vector.Values[types.Int128](v)[row]
			words[i] = [...]uint64{uint64(value.Hi) ^ signBit, value.Lo}[part-1] ^ flip
		}
	default:
		if layout.IsSigned() {
			flip ^= signBit
		}
		fillers[layout](words, v, rows, flip)
	}
}

var fillers = [...]func(words []uint64, v *vector.Vector, rows []uint32, flip uint64){
	types.U8: integerWords[uint8], types.U16: integerWords[uint16], types.U32: integerWords[uint32],
	types.U64: integerWords[uint64], types.I8: integerWords[int8], types.I16: integerWords[int16],
	types.I32: integerWords[int32], types.I64: integerWords[int64],
	types.F32: floatWords[float32], types.F64: floatWords[float64],
}

func integerWords[T types.Integer](words []uint64, v *vector.Vector, rows []uint32, flip uint64) {
	values := vector.Values[T](v)
	for i, row := range rows {
		words[i] = uint64(values[row]) ^ flip
	}
}

func floatWords[T types.Float](words []uint64, v *vector.Vector, rows []uint32, flip uint64) {
	values := vector.Values[T](v)
	for i, row := range rows {
		word := math.Float64bits(float64(values[row]) + 0) // adding 0 turns -0 into 0
		words[i] = word ^ (uint64(int64(word)>>63) | signBit) ^ flip
	}
}

// stringWord takes the text that starts with a string of that size.
func stringWord(text []byte, size uint32) uint64 {
	if len(text) < 8 {
		var padded [8]byte
		copy(padded[:], text)
		text = padded[:]
	}
	return binary.BigEndian.Uint64(text)&^(math.MaxUint64>>(8*min(size, bytesPerWord)&63)) | uint64(min(size, 8))
}
