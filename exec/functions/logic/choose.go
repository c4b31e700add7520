package logic

import (
	"math"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// chooser gives each row the value of the first branch whose mask has it, or else that of the last branch.
type chooser struct {
	t *types.Type
	// constants holds the branches if all are constant and not numbers, to serve as a dictionary.
	constants *vector.Vector
}

func newChooser(t *types.Type, branches ...functions.Arg) chooser {
	if t.Layout().Width() > 0 || slices.ContainsFunc(branches, func(arg functions.Arg) bool { return arg.Const == nil }) {
		return chooser{t: t}
	}
	b := vector.NewBuilder(t, nil)
	for _, branch := range branches {
		b.Append(branch.Const)
	}
	return chooser{t, b.Vector()}
}

// choose takes flat branches of the result's layout, one more than there are masks.
func (ch chooser) choose(a *vector.Arena, masks [][]uint8, branches scalar.Args) *vector.Vector {
	rows := branches[0].Len
	result := vector.New(a, ch.t, rows)
	switch width := ch.t.Layout().Width(); {
	case len(masks) == 0:
		return branches[0]
	case ch.constants != nil:
		return vector.NewDictionary(a, ch.constants, choices(a, masks, rows))
	case width == 1:
		blendAll(vector.Values[uint8](result), masks, branches, vector.Values[uint8])
	case width == 2:
		blendAll(vector.Values[uint16](result), masks, branches, vector.Values[uint16])
	case width == 4:
		blendAll(vector.Values[uint32](result), masks, branches, vector.Values[uint32])
	case width == 8:
		blendAll(vector.Values[uint64](result), masks, branches, vector.Values[uint64])
	case ch.t.Layout() == types.Bytes:
		result = chooseText(a, ch.t, masks, branches)
	default:
		b := vector.NewBuilder(ch.t, nil)
		for row, choice := range choices(a, masks, rows) {
			b.AppendRow(branches[choice], row)
		}
		return b.Vector()
	}
	if ch.t.Nullable && slices.ContainsFunc(branches, func(v *vector.Vector) bool { return v.Nulls != nil }) {
		none := vector.Zeros[uint8](a, rows)
		result.Nulls = vector.Alloc[uint8](a, rows)
		blendAll(result.Nulls, masks, branches, func(v *vector.Vector) []uint8 {
			if v.Nulls == nil {
				return none
			}
			return v.Nulls
		})
	}
	return result
}

func blendAll[T types.Integer](out []T, masks [][]uint8, branches scalar.Args, values func(*vector.Vector) []T) {
	otherwise := values(branches[len(masks)])
	for i, mask := range slices.Backward(masks) {
		simd.Blend(out, mask, values(branches[i]), otherwise)
		otherwise = out
	}
}

// choices returns the branch that each row takes.
func choices(a *vector.Arena, masks [][]uint8, rows int) []uint32 {
	out := vector.Zeros[uint32](a, rows)
	for _, mask := range slices.Backward(masks) {
		for i, bit := range mask[:len(out)] {
			out[i] = (out[i] + 1) & (uint32(bit) - 1)
		}
	}
	return out
}

// chooseText lays the branches' text end to end, and chooses among the bounds.
func chooseText(a *vector.Arena, t *types.Type, masks [][]uint8, branches scalar.Args) *vector.Vector {
	tight, size, rows := make(scalar.Args, len(branches)), 0, branches[0].Len
	for i, branch := range branches {
		tight[i] = scalar.Tight(a, branch)
		size += len(tight[i].Data)
	}
	if size > math.MaxUint32 {
		panic(fault.TooLargeStringSize.Errorf("the branches of one block exceed 4 GiB of text"))
	}
	result := a.Header(vector.Vector{Type: t, Len: rows, Data: vector.Alloc[byte](a, size)[:0], Starts: vector.Alloc[uint32](a, rows), Ends: vector.Alloc[uint32](a, rows)})
	for _, branch := range tight {
		simd.Widen(branch.Starts, branch.Starts, uint32(len(result.Data)))
		simd.Widen(branch.Ends, branch.Ends, uint32(len(result.Data)))
		result.Data = append(result.Data, branch.Data...)
	}
	blendAll(result.Starts, masks, tight, func(v *vector.Vector) []uint32 { return v.Starts })
	blendAll(result.Ends, masks, tight, func(v *vector.Vector) []uint32 { return v.Ends })
	return result
}
