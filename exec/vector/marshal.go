package vector

import (
	"encoding/binary"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/types"
)

// MarshalBinary writes the vector's type and its flat buffers, each after its length. Plans carry constants so.
func (v *Vector) MarshalBinary() ([]byte, error) {
	return v.Clone().appendBuffers(appendBuffer(nil, []byte(v.Type.String()))), nil
}

func appendBuffer(out, buffer []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(buffer))), buffer...)
}

func (v *Vector) appendBuffers(out []byte) []byte {
	out = binary.AppendUvarint(out, uint64(v.Len))
	for _, buffer := range [][]byte{v.Nulls, v.Data, memory.Cast[byte](v.Ends), memory.Cast[byte](v.Offsets)} {
		out = appendBuffer(out, buffer)
	}
	for _, child := range v.Children {
		out = child.appendBuffers(out)
	}
	return out
}

// UnmarshalBinary is the inverse of MarshalBinary. It trusts its input, which comes from an authenticated peer.
func (v *Vector) UnmarshalBinary(data []byte) (err error) {
	defer fault.Recover(&err)
	in := bufferReader(data)
	t, err := types.Parse(string(readBuffer[byte](&in, 0)))
	if err == nil {
		*v = *in.vector(t)
	}
	return err
}

type bufferReader []byte

func (in *bufferReader) number() int {
	n, size := binary.Uvarint(*in)
	*in = (*in)[size:]
	return int(n)
}

// readBuffer copies the next buffer into aligned memory, after that many bytes of zeros.
func readBuffer[T types.Fixed](in *bufferReader, lead int) []T {
	size := in.number()
	if size+lead == 0 {
		return nil
	}
	source := (*in)[:size]
	*in = (*in)[size:]
	buffer := Alloc[byte](nil, lead+size)
	copy(buffer[lead:], source)
	return memory.Cast[T](buffer)
}

func (in *bufferReader) vector(t *types.Type) *Vector {
	v := &Vector{Type: t, Len: in.number(), Nulls: readBuffer[uint8](in, 0), Data: readBuffer[byte](in, 0)}
	if offsets := readBuffer[uint32](in, 4); t.Layout() == types.Bytes {
		v.Starts, v.Ends = offsets[:v.Len], offsets[1:]
	}
	v.Offsets = readBuffer[uint32](in, 0)
	for _, elem := range t.Elems {
		v.Children = append(v.Children, in.vector(elem))
	}
	return v
}
