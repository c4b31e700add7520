package formats

import (
	"math"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// portableType returns the nearest scalar type that both Parquet and Arrow have.
func portableType(t *types.Type) *types.Type {
	portable := *t
	switch t.Kind {
	case types.Enum8, types.Enum16:
		portable.Kind, portable.Members = types.String, nil
	case types.IPv4:
		portable.Kind = types.UInt32
	case types.IPv6:
		portable.Kind = types.FixedString
	case types.Interval:
		portable.Kind = types.Int64
	case types.Date:
		portable.Kind = types.Date32
	case types.DateTime, types.DateTime64:
		portable.Kind, portable.Scale = types.DateTime64, max((t.Scale+2)/3*3, 3)
	case types.Time, types.Time64:
		portable.Kind, portable.Scale = types.Time64, max((t.Scale+2)/3*3, 6)
	}
	return &portable
}

// toPortable converts a vector of scalars to a flat one of its portable type, with UUIDs in their usual byte order.
func toPortable(a *vector.Arena, v *vector.Vector, to *types.Type) (*vector.Vector, error) {
	v = v.Unwrap(a)
	var out *vector.Vector
	switch from := v.Type; {
	case from.IsEnum():
		out = mapToBytes(v, to, text.NewValueAppender(from, text.Raw, text.Options{}))
	case from.Kind == types.UUID:
		out = mapToBytes(v, to, func(id []byte, v *vector.Vector, row int) []byte {
			return append(append(id, v.Bytes(row)[8:]...), v.Bytes(row)[:8]...)
		})
	case from.Kind == types.Date:
		out = vector.New(a, to, v.Len)
		simd.Widen(vector.Values[int32](out), vector.Values[uint16](v), 0)
	case from.Scale != to.Scale:
		out = vector.New(a, to, v.Len)
		factor, ticks := types.Pow10[to.Scale-from.Scale], vector.Values[int64](out)
		for row := range ticks {
			n := v.Int(row)
			if ticks[row] = n * factor; (n > math.MaxInt64/factor || n < math.MinInt64/factor) && !v.IsNull(row) {
				return nil, fault.DecimalOverflow.Errorf("a value of type %s does not fit %s", from, to)
			}
		}
	default:
		return v.As(a, to), nil
	}
	out.Nulls = v.Nulls
	return out, nil
}

func mapToBytes(v *vector.Vector, to *types.Type, convert text.Appender) *vector.Vector {
	data, offsets := []byte(nil), make([]uint32, v.Len+1)
	for row := range v.Len {
		if !v.IsNull(row) {
			data = convert(data, v, row)
		}
		offsets[row+1] = uint32(len(data))
	}
	return vector.NewBytes(nil, to, data, offsets)
}

// appendBits packs a mask, with the first row in the lowest bit.
func appendBits(out []byte, mask []uint8) []byte {
	for eight := range slices.Chunk(mask, 8) {
		var packed byte
		for i, bit := range eight {
			packed |= bit << i
		}
		out = append(out, packed)
	}
	return out
}
