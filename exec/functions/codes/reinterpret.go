package codes

import (
	"bytes"
	"slices"

	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const conversions scalar.Family = "Type conversion"

func init() {
	for _, kind := range []types.Kind{
		types.UInt8, types.UInt16, types.UInt32, types.UInt64, types.Int8, types.Int16, types.Int32, types.Int64,
		types.Float32, types.Float64, types.Date, types.DateTime, types.UUID, types.String,
	} {
		conversions.Add("reinterpretAs"+kind.String(), "any", "Reads a value's bytes as that type.", func(c *scalar.Call) scalar.Bound { return reinterpret(c, types.Of(kind)) })
	}
	conversions.Add("reinterpretAsFixedString", "number|date|datetime|UUID", "Gives all of a value's bytes.", func(c *scalar.Call) scalar.Bound {
		return reinterpret(c, types.FixedStringOf(len(nativeBytes(vector.Default(c.Type(0)), 0))))
	})
	conversions.Add("reinterpret", "any, const string", "Reads a value's bytes as the named type.", func(c *scalar.Call) scalar.Bound {
		t, err := types.Parse(c.Text(1, ""))
		if !c.Check(err) {
			return scalar.Bound{}
		} else if t.IsContainer() || t.Nullable || t.IsEnum() || t.Kind == types.Bool {
			return c.Illegal(1)
		}
		return reinterpret(c, t)
	})
}

// nativeBytes returns a row that is no container as ClickHouse lays it out in memory.
func nativeBytes(v *vector.Vector, row int) []byte {
	switch t, width := v.Type, v.Type.Layout().Width(); {
	case t.Kind == types.UUID:
		return reversed(v.Bytes(row))
	case width == 0:
		return v.Bytes(row)
	case t.Kind == types.Decimal && t.Precision <= 9:
		return v.Data[row*width:][:4]
	default:
		return v.Data[row*width:][:width]
	}
}

func reversed(s []byte) []byte {
	s = slices.Clone(s)
	slices.Reverse(s)
	return s
}

func reinterpret(c *scalar.Call, t *types.Type) scalar.Bound {
	from := c.Type(0)
	switch {
	case from.IsContainer():
		return c.Illegal(0)
	case t.Kind == types.String && from.Kind == types.String:
		return c.Retype(t)
	case t.Kind == types.String:
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			return append(out, bytes.TrimRight(nativeBytes(args[0], row), "\x00")...)
		})
	}
	size := max(t.Size, t.Layout().Width())
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		if !c.Room(nil, int64(rows*size)) {
			return nil
		}
		data, offsets := vector.Zeros[byte](a, rows*size), vector.Zeros[uint32](a, rows+1)
		for row := range rows {
			value := data[row*size:][:size]
			if copy(value, nativeBytes(args[0], row)); t.Kind == types.UUID {
				slices.Reverse(value)
			}
			offsets[row+1] = uint32((row + 1) * size)
		}
		if t.Layout() == types.Bytes {
			return vector.NewBytes(a, t, data, offsets)
		}
		return a.Header(vector.Vector{Type: t, Len: rows, Data: data})
	})
}
