package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet/kernels"
)

var errShortPage = corrupt("a page holds fewer values than it claims")

func isDictionary(encoding format.Encoding) bool {
	return encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // which old files use
}

// decode returns count values of the table's type. They may share data.
func (c *conversion) decode(a *vector.Arena, encoding format.Encoding, data []byte, count int) (*vector.Vector, error) {
	v, err := c.decodePhysical(a, encoding, data, count)
	if err != nil {
		return nil, err
	}
	return c.apply(a, v)
}

func (c *conversion) decodePhysical(a *vector.Arena, encoding format.Encoding, data []byte, count int) (*vector.Vector, error) {
	switch {
	case count == 0:
		return vector.NewBuilder(c.physicalType(), nil).Vector(), nil
	case c.physical == format.Boolean:
		return decodeBooleans(a, encoding, data, count)
	case encoding == format.Plain && c.physical == format.ByteArray:
		return plainStrings(a, data, count)
	case encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		return c.deltaStrings(a, encoding, data, count)
	}
	fixed, err := c.decodeFixed(a, encoding, data, count)
	switch t := c.physicalType(); {
	case err != nil:
		return nil, err
	case len(fixed) < count*c.size:
		return nil, errShortPage
	case t.Layout() == types.Bytes:
		return fixedStrings(a, fixed, c.size, count), nil
	default:
		return a.Header(vector.Vector{Type: t, Len: count, Data: fixed[:count*c.size]}), nil
	}
}

// decodeFixed returns values of one size, end to end.
func (c *conversion) decodeFixed(a *vector.Arena, encoding format.Encoding, data []byte, count int) (out []byte, err error) {
	if encoding == format.Plain {
		return data, nil
	}
	out = vector.Alloc[byte](a, count*c.size+slack)
	switch {
	case encoding == format.ByteStreamSplit && c.size > 0:
		out, err = splitStreams(out, data, c.size)
	case encoding == format.DeltaBinaryPacked && deltaCount(data) != uint64(count):
		return nil, errShortPage
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int32:
		out, err = asBytes(new(delta.BinaryPackedEncoding).DecodeInt32(memory.Cast[int32](out), data))
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int64:
		out, err = asBytes(new(delta.BinaryPackedEncoding).DecodeInt64(memory.Cast[int64](out), data))
	default:
		return nil, unknownEncoding(encoding, c.physical)
	}
	if err != nil {
		return nil, corrupt("%v", err)
	}
	return out, nil
}

func unknownEncoding(encoding format.Encoding, physical format.Type) error {
	return fault.NotImplemented.Errorf("Parquet encoding %d (%s) is not supported for %s", int32(encoding), encoding, physical)
}

func asBytes[T types.Fixed](values []T, err error) ([]byte, error) {
	return memory.Cast[byte](values), err
}

func splitStreams(out, data []byte, size int) ([]byte, error) {
	var codec bytestreamsplit.Encoding
	switch size {
	case 4:
		return asBytes(codec.DecodeInt32(memory.Cast[int32](out), data))
	case 8:
		return asBytes(codec.DecodeInt64(memory.Cast[int64](out), data))
	}
	return codec.DecodeFixedLenByteArray(out, data, size)
}

// deltaCount returns the number of values in DELTA_BINARY_PACKED data, which the library would allocate unchecked.
func deltaCount(data []byte) (count uint64) {
	for range 3 { // after the block's size and its number of miniblocks
		var size int
		count, size = binary.Uvarint(data)
		data = data[max(size, 0):]
	}
	return count
}

func (c *conversion) deltaStrings(a *vector.Arena, encoding format.Encoding, data []byte, count int) (*vector.Vector, error) {
	if c.physicalType().Layout() != types.Bytes {
		return nil, unknownEncoding(encoding, c.physical)
	}
	if deltaCount(data) != uint64(count) {
		return nil, errShortPage
	}
	decode, size := new(delta.LengthByteArrayEncoding).DecodeByteArray, len(data)
	if encoding == format.DeltaByteArray {
		decode, size = new(delta.ByteArrayEncoding).DecodeByteArray, 4*len(data)
	}
	text, offsets, err := decode(vector.Alloc[byte](a, size+slack)[:0], data, vector.Alloc[uint32](a, count+1)[:0])
	if err != nil {
		return nil, corrupt("%v", err)
	}
	if len(offsets) != count+1 || c.size > 0 && len(text) != count*c.size {
		return nil, errShortPage
	}
	return vector.NewBytes(a, c.physicalType(), text, offsets), nil
}

func decodeBooleans(a *vector.Arena, encoding format.Encoding, data []byte, count int) (*vector.Vector, error) {
	values := vector.Alloc[uint8](a, count+kernels.Slack)[:count]
	switch {
	case encoding == format.Plain && 8*len(data) >= count:
		kernels.UnpackBits(values, data)
	case encoding != format.Plain && encoding != format.RLE:
		return nil, unknownEncoding(encoding, format.Boolean)
	case encoding == format.Plain || len(data) < 4 || !kernels.DecodeLevels(values, data[4:], 1):
		return nil, errShortPage
	}
	return a.Header(vector.Vector{Type: types.Of(types.Bool), Len: count, Data: values}), nil
}

// plainStrings points into the page, where each value follows its length.
func plainStrings(a *vector.Arena, data []byte, count int) (*vector.Vector, error) {
	starts, ends := vector.Alloc[uint32](a, count), vector.Alloc[uint32](a, count)
	if !kernels.LocateStrings(starts, ends, data) {
		return nil, errShortPage
	}
	return a.Header(vector.Vector{Type: types.Of(types.String), Len: count, Data: data, Starts: starts, Ends: ends}), nil
}

func fixedStrings(a *vector.Arena, data []byte, size, count int) *vector.Vector {
	offsets := vector.Alloc[uint32](a, count+1)
	for i := range offsets {
		offsets[i] = uint32(i * size)
	}
	return vector.NewBytes(a, types.Of(types.String), data, offsets)
}
