package vector

import (
	"encoding/binary"
	"slices"

	"floegate/exec/memory"
	"floegate/exec/types"
)

// The encoding below serves spill files, plans and the links between nodes. A vector is its row count, its null mask
// (perhaps empty), and then its buffers or children as they lie in memory, so decoding copies nothing. Decoding trusts
// its input, which comes from this process or from an authenticated peer.

// Encode appends the block's rows, without their types.
func (b Block) Encode(a *Arena, out []byte) []byte {
	out = binary.LittleEndian.AppendUint64(out, uint64(b.Rows))
	for _, column := range b.Columns {
		out = column.encode(a, out)
	}
	return out
}

func (v *Vector) encode(a *Arena, out []byte) []byte {
	v = v.Unwrap(a)
	out = binary.LittleEndian.AppendUint64(out, uint64(v.Len))
	out = append(binary.LittleEndian.AppendUint64(out, uint64(len(v.Nulls))), v.Nulls...)
	switch layout := v.Type.Layout(); layout {
	case types.Bytes:
		offsets, size := Zeros[uint32](a, v.Len+1), 0
		for row := range v.Len {
			size += len(v.Bytes(row))
			offsets[row+1] = uint32(size)
		}
		checkOffset(size)
		out = slices.Grow(append(out, memory.Cast[byte](offsets)...), size)
		for row := range v.Len {
			out = append(out, v.Bytes(row)...)
		}
	case types.List:
		out = append(out, memory.Cast[byte](v.Offsets)...)
	default:
		out = append(out, v.Data[:v.Len*layout.Width()]...)
	}
	for _, child := range v.Children {
		out = child.encode(a, out)
	}
	return out
}

// Decode is the inverse of Encode. The block is flat and refers to data.
func Decode(data []byte, columns []*types.Type) Block {
	in := decoder(data)
	block := Block{Rows: in.number()}
	for _, t := range columns {
		block.Columns = append(block.Columns, in.vector(t))
	}
	return block
}

type decoder []byte

func (in *decoder) bytes(size int) (taken []byte) {
	if size > 0 {
		taken, *in = (*in)[:size:size], (*in)[size:]
	}
	return taken
}

func (in *decoder) number() int { return int(binary.LittleEndian.Uint64(in.bytes(8))) }

func (in *decoder) vector(t *types.Type) *Vector {
	v := &Vector{Type: t, Len: in.number(), Nulls: in.bytes(in.number())}
	switch layout := t.Layout(); layout {
	case types.Bytes:
		offsets := memory.Cast[uint32](in.bytes(4 * (v.Len + 1)))
		v.Starts, v.Ends, v.Data = offsets[:v.Len], offsets[1:], in.bytes(int(offsets[v.Len]))
	case types.List:
		v.Offsets = memory.Cast[uint32](in.bytes(4 * (v.Len + 1)))
	default:
		v.Data = in.bytes(v.Len * layout.Width())
	}
	for _, elem := range t.Elems {
		v.Children = append(v.Children, in.vector(elem))
	}
	return v
}

// MarshalBinary writes the vector with its type, as plans carry their constants.
func (v *Vector) MarshalBinary() ([]byte, error) {
	name := v.Type.String()
	return v.encode(nil, append(binary.LittleEndian.AppendUint64(nil, uint64(len(name))), name...)), nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (v *Vector) UnmarshalBinary(data []byte) error {
	in := decoder(slices.Clone(data))
	t, err := types.Parse(string(in.bytes(in.number())))
	if err == nil {
		*v = *in.vector(t)
	}
	return err
}
