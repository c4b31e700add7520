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
	if a.Nulls == nil && b.Nulls == nil {
		switch a.Type.Layout() {
		case types.Bytes:
			return func(i, j int) int { return bytes.Compare(a.Bytes(i), b.Bytes(j)) }
		case types.I32:
			return compareValues(Values[int32](a), Values[int32](b))
		case types.U32:
			return compareValues(Values[uint32](a), Values[uint32](b))
		case types.I64:
			return compareValues(Values[int64](a), Values[int64](b))
		case types.U64:
			return compareValues(Values[uint64](a), Values[uint64](b))
		}
	}
	return func(i, j int) int { return Compare(a, i, b, j) }
}

func compareValues[T types.Integer](a, b []T) func(i, j int) int {
	return func(i, j int) int { return cmp.Compare(a[i], b[j]) }
}
