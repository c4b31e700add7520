package parquet

import (
	"math"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func join[T types.Fixed](a *vector.Arena, pieces [][]T) []T {
	if len(pieces) == 1 {
		return pieces[0]
	}
	total := 0
	for _, piece := range pieces {
		total += len(piece)
	}
	out := vector.Alloc[T](a, total)[:0]
	for _, piece := range pieces {
		out = append(out, piece...)
	}
	return out
}

// concatenate joins the parts of a block that lie in different pages. Unlike a vector.Builder, it keeps a shared
// dictionary, and moves text in one copy a page.
func concatenate(a *vector.Arena, pieces []*vector.Vector) *vector.Vector {
	first := pieces[0]
	if len(pieces) == 1 {
		return first
	}
	rows := 0
	for _, piece := range pieces {
		rows += piece.Len
	}
	if first.Base != nil && !slices.ContainsFunc(pieces, func(piece *vector.Vector) bool { return piece.Base != first.Base }) {
		codes := vector.Alloc[uint32](a, rows)[:0]
		for _, piece := range pieces {
			codes = append(codes, piece.Codes...)
		}
		return vector.NewDictionary(a, first.Base, codes)
	}
	out, at := vector.New(a, first.Type, rows), 0
	for i, piece := range pieces {
		piece = piece.Unwrap(a)
		if piece.Nulls != nil {
			if out.Nulls == nil {
				out.Nulls = vector.Zeros[uint8](a, rows)
			}
			copy(out.Nulls[at:], piece.Nulls)
		}
		copy(out.Data[at*out.Type.Layout().Width():], piece.Data)
		pieces[i], at = piece, at+piece.Len
	}
	if out.Type.Layout() == types.Bytes {
		joinText(a, out, pieces)
	}
	return out
}

func joinText(a *vector.Arena, out *vector.Vector, pieces []*vector.Vector) {
	out.Starts, out.Ends = vector.Alloc[uint32](a, out.Len), vector.Alloc[uint32](a, out.Len)
	spans := make([][]byte, len(pieces))
	at, size := 0, 0
	for i, piece := range pieces {
		low, high := uint32(len(piece.Data)), uint32(0)
		for row, start := range piece.Starts {
			if end := piece.Ends[row]; end > start {
				low, high = min(low, start), max(high, end)
			}
		}
		low = min(low, high)
		starts, ends, shift := out.Starts[at:][:piece.Len], out.Ends[at:][:piece.Len], uint32(size)-low
		for row, start := range piece.Starts { // an empty value may point anywhere
			starts[row], ends[row] = min(max(start, low), high)+shift, min(max(piece.Ends[row], low), high)+shift
		}
		spans[i], at, size = piece.Data[low:high], at+piece.Len, size+int(high-low)
	}
	if size > math.MaxUint32 {
		panic(fault.MemoryLimitExceeded.Errorf("a block of a column exceeds 4 GiB of text"))
	}
	out.Data = join(a, spans)
}
