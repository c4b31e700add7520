package vector

import (
	"math/bits"
	"slices"
	"unsafe"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
)

// Narrow holds integers as unsigned distances from Base, of Width bytes each. With a width of 0, all equal Base.
type Narrow struct {
	Base  uint64
	Width int
	Data  []byte
}

// WidthOf returns the bytes, 0 or a power of two, that hold a distance.
func WidthOf(distance uint64) int {
	return [...]int{0, 1, 2, 4, 4, 8, 8, 8, 8}[(bits.Len64(distance)+7)/8]
}

// Narrow packs a flat vector of integers of up to 8 bytes.
func (v *Vector) Narrow(a *Arena) Narrow {
	switch v.Type.Layout().Width() {
	case 1:
		return Narrow{Width: 1, Data: v.Data[:v.Len]}
	case 2:
		return NewNarrow(a, Values[int16](v), v.Nulls)
	case 4:
		return NewNarrow(a, Values[int32](v), v.Nulls)
	}
	return NewNarrow(a, Values[int64](v), v.Nulls)
}

// NewNarrow packs integers, or refers to them if they need all their bytes. The values under NULLs wrap into the range
// of the others.
func NewNarrow[T types.Integer](a *Arena, values []T, nulls []uint8) Narrow {
	if len(values) == 0 {
		return Narrow{}
	}
	low, high := simd.MinMax(values[:min(len(values), 8)]) // which is enough to tell scattered values
	if WidthOf(uint64(high)-uint64(low)) < int(unsafe.Sizeof(low)) {
		low, high = simd.MinMax(values)
	}
	if first := slices.Index(nulls, 0); first >= 0 {
		low, high = values[first], values[first]
		for row, value := range values {
			if nulls[row] == 0 {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	n := Narrow{Base: uint64(low), Width: WidthOf(uint64(high) - uint64(low))}
	if n.Width == int(unsafe.Sizeof(low)) {
		return Narrow{Width: n.Width, Data: memory.Cast[byte](values)}
	}
	switch n.Data = Alloc[byte](a, n.Width*len(values)); n.Width {
	case 1:
		simd.Widen(n.Data, values, -uint8(n.Base))
	case 2:
		simd.Widen(memory.Cast[uint16](n.Data), values, -uint16(n.Base))
	case 4:
		simd.Widen(memory.Cast[uint32](n.Data), values, -uint32(n.Base))
	}
	return n
}

// Bytes returns rows from to to-1 as integers of a width or, if selection is not nil, those of them at the given
// distances from the first.
func (n *Narrow) Bytes(a *Arena, width, from, to int, selection []uint32) []byte {
	switch width {
	case 1:
		return widen[uint8](a, n, from, to, selection)
	case 2:
		return memory.Cast[byte](widen[uint16](a, n, from, to, selection))
	case 4:
		return memory.Cast[byte](n.Codes(a, from, to, selection))
	}
	return memory.Cast[byte](widen[uint64](a, n, from, to, selection))
}

// Codes is Bytes for codes and offsets.
func (n *Narrow) Codes(a *Arena, from, to int, selection []uint32) []uint32 {
	return widen[uint32](a, n, from, to, selection)
}

func widen[To types.Integer](a *Arena, n *Narrow, from, to int, selection []uint32) []To {
	switch n.Width {
	case 1:
		return widenFrom[To](a, n, Pick(a, n.Data[from:to], selection))
	case 2:
		return widenFrom[To](a, n, Pick(a, memory.Cast[uint16](n.Data)[from:to], selection))
	case 4:
		return widenFrom[To](a, n, Pick(a, memory.Cast[uint32](n.Data)[from:to], selection))
	case 8:
		return widenFrom[To](a, n, Pick(a, memory.Cast[uint64](n.Data)[from:to], selection))
	}
	if selection != nil {
		from, to = 0, len(selection)
	}
	out := Alloc[To](a, to-from)
	simd.Fill(out, To(n.Base))
	return out
}

func widenFrom[To, From types.Integer](a *Arena, n *Narrow, values []From) []To {
	if n.Width == int(unsafe.Sizeof(To(0))) && n.Base == 0 {
		return memory.Cast[To](values)
	}
	out := Alloc[To](a, len(values))
	simd.Widen(out, values, To(n.Base))
	return out
}

// Pick returns the selected values, or all if selection is nil.
func Pick[T types.Fixed](a *Arena, values []T, selection []uint32) []T {
	if selection == nil {
		return values
	}
	return gather(a, values, selection)
}
