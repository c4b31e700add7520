package vector

import (
	"floegate/exec/simd"
	"floegate/exec/types"
)

func gather[T types.Fixed](a *Arena, values []T, rows []uint32) []T {
	out := Alloc[T](a, len(rows))
	simd.Gather(out, values, rows)
	return out
}

// gatherFixed copies the given rows of a flat, fixed-width vector into out.
func gatherFixed(out, v *Vector, rows []uint32) {
	switch v.Type.Layout().Width() {
	case 1:
		simd.Gather(Values[uint8](out), Values[uint8](v), rows)
	case 2:
		simd.Gather(Values[uint16](out), Values[uint16](v), rows)
	case 4:
		simd.Gather(Values[uint32](out), Values[uint32](v), rows)
	case 8:
		simd.Gather(Values[uint64](out), Values[uint64](v), rows)
	default:
		simd.Gather(Values[types.Int128](out), Values[types.Int128](v), rows)
	}
}

// Take returns the given rows, which may repeat and come in any order. The encoding is kept, and text is shared with v.
func (v *Vector) Take(a *Arena, rows []uint32) *Vector {
	switch v.Encoding {
	case Constant:
		return NewConstant(a, v.Base, len(rows))
	case Dictionary:
		return NewDictionary(a, v.Base, gather(a, v.Codes, rows))
	}
	out := New(a, v.Type, len(rows))
	if v.Nulls != nil {
		out.Nulls = gather(a, v.Nulls, rows)
	}
	switch v.Type.Layout() {
	case types.Bytes:
		out.Data, out.Starts, out.Ends = v.Data, gather(a, v.Starts, rows), gather(a, v.Ends, rows)
	case types.List:
		out.Offsets, rows = v.elementsOf(a, rows)
		fallthrough
	case types.Struct:
		out.Children = mapVectors(v.Children, func(child *Vector) *Vector { return child.Take(a, rows) })
	default:
		gatherFixed(out, v, rows)
	}
	return out
}

// elementsOf returns the offsets that the given rows of a list would have, and the positions of their elements.
func (v *Vector) elementsOf(a *Arena, rows []uint32) (offsets, elements []uint32) {
	offsets = Alloc[uint32](a, len(rows)+1)
	offsets[0] = 0
	total := 0
	for i, row := range rows {
		total += int(v.Offsets[row+1] - v.Offsets[row])
		offsets[i+1] = uint32(total)
	}
	checkOffset(total)
	elements = Alloc[uint32](a, total)[:0]
	for _, row := range rows {
		for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
			elements = append(elements, at)
		}
	}
	return offsets, elements
}

// Slice returns rows from to to-1, sharing their data.
func (v *Vector) Slice(a *Arena, from, to int) *Vector {
	switch {
	case from == 0 && to == v.Len:
		return v
	case v.Encoding == Constant:
		return NewConstant(a, v.Base, to-from)
	case v.Encoding == Dictionary:
		return NewDictionary(a, v.Base, v.Codes[from:to])
	}
	out := a.Header(Vector{Type: v.Type, Len: to - from})
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to]
	}
	switch layout := v.Type.Layout(); layout {
	case types.Bytes:
		out.Data, out.Starts, out.Ends = v.Data, v.Starts[from:to], v.Ends[from:to]
	case types.List:
		out.Offsets = Alloc[uint32](a, to-from+1)
		simd.Widen(out.Offsets, v.Offsets[from:], -v.Offsets[from])
		from, to = int(v.Offsets[from]), int(v.Offsets[to])
		fallthrough
	case types.Struct:
		out.Children = mapVectors(v.Children, func(child *Vector) *Vector { return child.Slice(a, from, to) })
	default:
		out.Data = v.Data[from*layout.Width() : to*layout.Width()]
	}
	return out
}

// Unwrap returns v with a flat encoding at its top level. Its children keep theirs.
func (v *Vector) Unwrap(a *Arena) *Vector {
	switch {
	case v.Encoding == Constant && v.Len == v.Base.Len:
		if v.Len == 1 {
			return v.Base
		}
		fallthrough
	case v.Encoding == Constant:
		return v.Base.Take(a, Zeros[uint32](a, v.Len))
	case v.Encoding == Dictionary:
		return v.Base.Take(a, v.Codes)
	}
	return v
}

// Flatten returns v with a flat encoding at every level.
func (v *Vector) Flatten(a *Arena) *Vector {
	if v = v.Unwrap(a); v.Children == nil {
		return v
	}
	out := a.Header(*v)
	out.Children = mapVectors(v.Children, func(child *Vector) *Vector { return child.Flatten(a) })
	return out
}

// Clone returns a flat copy on the heap that shares nothing with v.
func (v *Vector) Clone() *Vector {
	b := NewBuilder(v.Type, nil)
	b.Append(v)
	return b.Vector()
}

// NullMask returns the mask of NULL rows in any encoding, or nil if the vector has no mask.
func (v *Vector) NullMask(a *Arena) []uint8 {
	switch {
	case v.Encoding == Flat:
		return v.Nulls
	case v.Base.Nulls == nil:
		return nil
	case v.Encoding == Dictionary:
		return gather(a, v.Base.Nulls, v.Codes)
	}
	mask := Alloc[uint8](a, v.Len)
	simd.Fill(mask, v.Base.Nulls[0])
	return mask
}

// Truth returns the mask of the rows that are neither zero nor NULL, for a vector of integers or floats.
func (v *Vector) Truth(a *Arena) []uint8 {
	v = v.Unwrap(a)
	mask := Alloc[uint8](a, v.Len)
	switch v.Type.Layout() {
	case types.U8, types.I8:
		simd.NonZero(mask, Values[uint8](v))
	case types.F32, types.F64:
		for i := range mask {
			mask[i] = simd.Bit(v.Float(i) != 0)
		}
	default:
		for i := range mask {
			mask[i] = simd.Bit(v.Int(i) != 0)
		}
	}
	if v.Nulls != nil {
		simd.AndNot(mask, mask, v.Nulls)
	}
	return mask
}

// Select returns the positions of a mask's ones.
func Select(a *Arena, mask []uint8) []uint32 { return simd.Select(Alloc[uint32](a, len(mask)), mask) }

// SelectZeros returns the positions of a mask's zeros.
func SelectZeros(a *Arena, mask []uint8) []uint32 {
	inverse := Alloc[uint8](a, len(mask))
	simd.Not(inverse, mask)
	return Select(a, inverse)
}

// Scatter is the inverse of Take: it returns total rows, with row i of v at rows[i] and the default value elsewhere.
func (v *Vector) Scatter(a *Arena, rows []uint32, total int) *Vector {
	if v.Type.Kind == types.String {
		return v.Unwrap(a).scatterText(a, rows, total)
	}
	b := NewBuilder(v.Type, nil)
	b.Reserve(v.Len + 1)
	b.AppendDefault()
	b.Append(v)
	positions := Zeros[uint32](a, total)
	for i, row := range rows {
		positions[row] = uint32(i + 1)
	}
	return b.Vector().Take(a, positions)
}

func (v *Vector) scatterText(a *Arena, rows []uint32, total int) *Vector {
	out := a.Header(Vector{Type: v.Type, Len: total, Data: v.Data, Starts: Zeros[uint32](a, total), Ends: Zeros[uint32](a, total)})
	for i, row := range rows {
		out.Starts[row], out.Ends[row] = v.Starts[i], v.Ends[i]
	}
	if v.Type.Nullable {
		out.Nulls = Alloc[uint8](a, total)
		simd.Fill(out.Nulls, 1)
		for i, row := range rows {
			out.Nulls[row] = simd.Bit(v.Nulls != nil && v.Nulls[i] != 0)
		}
	}
	return out
}

// Parents returns, for each element of a list with these offsets, the row that it belongs to.
func Parents(a *Arena, offsets []uint32) []uint32 {
	// Marking where rows end and summing the marks needs no branch on their sizes.
	count := int(offsets[len(offsets)-1])
	parents, row := Zeros[uint32](a, count+1), uint32(0)
	for _, end := range offsets[1:] {
		parents[end]++
	}
	for at, ended := range parents {
		row += ended
		parents[at] = row
	}
	return parents[:count]
}

func mapVectors(vectors []*Vector, f func(*Vector) *Vector) []*Vector {
	mapped := make([]*Vector, len(vectors))
	for i, v := range vectors {
		mapped[i] = f(v)
	}
	return mapped
}
