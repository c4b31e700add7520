package hashing

import (
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Words returns the values of a flat vector of up to 8 bytes as 64 bits each: signs extended, and 0 for NULL.
func Words(a *vector.Arena, v *vector.Vector) []uint64 {
	if v.Type.Layout().Width() == 8 && v.Nulls == nil {
		return vector.Values[uint64](v)
	}
	words := vector.Alloc[uint64](a, v.Len)
	switch v.Type.Layout() {
	case types.U8:
		simd.Widen(words, vector.Values[uint8](v), 0)
	case types.U16:
		simd.Widen(words, vector.Values[uint16](v), 0)
	case types.U32, types.F32:
		simd.Widen(words, vector.Values[uint32](v), 0)
	case types.I8:
		simd.Widen(words, vector.Values[int8](v), 0)
	case types.I16:
		simd.Widen(words, vector.Values[int16](v), 0)
	case types.I32:
		simd.Widen(words, vector.Values[int32](v), 0)
	default:
		copy(words, vector.Values[uint64](v))
	}
	if v.Nulls != nil && simd.Any(v.Nulls) {
		simd.Blend(words, v.Nulls, vector.Zeros[uint64](a, v.Len), words)
	}
	return words
}

// fromWords is the inverse of Words.
func fromWords(a *vector.Arena, t *types.Type, words []uint64) *vector.Vector {
	if t.Layout().Width() == 8 {
		return a.Header(vector.Vector{Type: t, Len: len(words), Data: memory.Cast[byte](words)})
	}
	v := vector.New(a, t, len(words))
	switch t.Layout().Width() {
	case 1:
		simd.Widen(vector.Values[uint8](v), words, 0)
	case 2:
		simd.Widen(vector.Values[uint16](v), words, 0)
	default:
		simd.Widen(vector.Values[uint32](v), words, 0)
	}
	return v
}
