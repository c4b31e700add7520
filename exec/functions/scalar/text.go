package scalar

import (
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Tight returns flat text whose Data holds little besides its rows, so that a kernel can work on all of it at once.
// It copies only rows that lie far apart.
func Tight(a *vector.Arena, v *vector.Vector) *vector.Vector {
	tight := a.Header(vector.Vector{Type: v.Type, Len: v.Len, Nulls: v.Nulls, Starts: vector.Alloc[uint32](a, v.Len), Ends: vector.Alloc[uint32](a, v.Len)})
	if v.Len == 0 {
		return tight
	}
	low, _ := simd.MinMax(v.Starts[:v.Len])
	_, high := simd.MinMax(v.Ends[:v.Len])
	size := int(simd.Span(v.Starts[:v.Len], v.Ends))
	if int(high-low) <= 2*size+8*v.Len {
		simd.Widen(tight.Starts, v.Starts, -low)
		simd.Widen(tight.Ends, v.Ends, -low)
		tight.Data = v.Data[low:high]
		return tight
	}
	out := vector.Alloc[byte](a, size+simd.Slack)[:0]
	for row, start := range v.Starts[:v.Len] {
		tight.Starts[row] = uint32(len(out))
		out = simd.Append(out, v.Data, start, v.Ends[row])
		tight.Ends[row] = uint32(len(out))
	}
	tight.Data = out
	return tight
}

// Copy returns text in the arena, with room after it for simd's strides.
func Copy(a *vector.Arena, text []byte) []byte {
	return append(vector.Alloc[byte](a, len(text)+simd.Slack)[:0], text...)
}

// Padded is Tight for a kernel that reads in simd's strides. Its Data ends in that much slack.
func Padded(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v = Tight(a, v); cap(v.Data) < len(v.Data)+simd.Slack {
		v.Data = Copy(a, v.Data)
	}
	v.Data = v.Data[:len(v.Data)+simd.Slack]
	return v
}

// MapBytes returns a function that changes each byte of its first argument, wherever in a row it stands.
func (c *Call) MapBytes(t *types.Type, change func(text []byte)) Bound {
	return c.Block(t, func(a *vector.Arena, args Args, _ int) *vector.Vector {
		result := Tight(a, args[0])
		result.Data = Copy(a, result.Data)
		change(result.Data)
		return result
	})
}
