package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"floegate/exec/simd"
	"floegate/exec/types"
)

// Compare orders row i of a and row j of b, which have the same layout, as ORDER BY does: NaN after the numbers
// and NULL last.
func Compare(a *Vector, i int, b *Vector, j int) int {
	a, i = a.At(i)
	b, j = b.At(j)
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return cmp.Compare(simd.Bit(x), simd.Bit(y))
	}
	switch a.Type.Layout() {
	case types.Bytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case types.F32, types.F64:
		x, y := a.Float(i), b.Float(j)
		if math.IsNaN(x) || math.IsNaN(y) {
			return cmp.Compare(y, x) // which puts NaN first
		}
		return cmp.Compare(x, y)
	case types.List:
		x, y := int(a.Offsets[i]), int(b.Offsets[j])
		xs, ys := int(a.Offsets[i+1])-x, int(b.Offsets[j+1])-y
		for k := range min(xs, ys) {
			if order := Compare(a.Children[0], x+k, b.Children[0], y+k); order != 0 {
				return order
			}
		}
		return cmp.Compare(xs, ys)
	case types.Struct:
		for k, field := range a.Children {
			if order := Compare(field, i, b.Children[k], j); order != 0 {
				return order
			}
		}
		return 0
	}
	return a.Int128(i).Cmp(b.Int128(j))
}

// AppendKey appends bytes that are equal for two rows of one layout exactly when GROUP BY would merge the rows.
func (v *Vector) AppendKey(key []byte, row int) []byte {
	v, row = v.At(row)
	if v.IsNull(row) {
		return append(key, 1)
	}
	key = append(key, 0)
	switch layout := v.Type.Layout(); layout {
	case types.Bytes:
		key = append(binary.AppendUvarint(key, uint64(len(v.Bytes(row)))), v.Bytes(row)...)
	case types.List:
		key = binary.AppendUvarint(key, uint64(v.Offsets[row+1]-v.Offsets[row]))
		for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
			key = v.Children[0].AppendKey(key, int(at))
		}
	case types.Struct:
		for _, field := range v.Children {
			key = field.AppendKey(key, row)
		}
	default:
		key = append(key, v.Data[row*layout.Width():][:layout.Width()]...)
	}
	return key
}

// Comparator returns Compare for two flat vectors, with the choice of layout made once.
func Comparator(a, b *Vector) func(i, j int) int {
	layout := a.Type.Layout()
	if layout >= types.List || layout == types.I128 {
		return func(i, j int) int { return Compare(a, i, b, j) }
	}
	compare := comparators[layout](a, b)
	if a.Nulls == nil && b.Nulls == nil {
		return compare
	}
	return func(i, j int) int {
		if x, y := a.Nulls != nil && a.Nulls[i] != 0, b.Nulls != nil && b.Nulls[j] != 0; x || y {
			return int(simd.Bit(x)) - int(simd.Bit(y))
		}
		return compare(i, j)
	}
}

var comparators = [...]func(a, b *Vector) func(i, j int) int{
	types.U8: compareValues[uint8], types.U16: compareValues[uint16], types.U32: compareValues[uint32], types.U64: compareValues[uint64],
	types.I8: compareValues[int8], types.I16: compareValues[int16], types.I32: compareValues[int32], types.I64: compareValues[int64],
	types.F32: compareValues[float32], types.F64: compareValues[float64],
	types.Bytes: func(a, b *Vector) func(i, j int) int {
		return func(i, j int) int { return bytes.Compare(a.Bytes(i), b.Bytes(j)) }
	},
}

func compareValues[T types.Number](a, b *Vector) func(i, j int) int {
	xs, ys := Values[T](a), Values[T](b)
	return func(i, j int) int {
		x, y := xs[i], ys[j]
		return int(simd.Bit(x > y)) - int(simd.Bit(x < y)) + int(simd.Bit(x != x)) - int(simd.Bit(y != y)) // NaN is last
	}
}
