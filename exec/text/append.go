package text

import (
	"cmp"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Appender appends the text of one row to out.
type Appender func(out []byte, v *vector.Vector, row int) []byte

// NewAppender returns the appender for vectors of a type, in any encoding.
func NewAppender(t *types.Type, style Style, options Options) Appender {
	value, null := NewValueAppender(t, style, options), options.null(style)
	return func(out []byte, v *vector.Vector, row int) []byte {
		v, row = v.At(row)
		if v.Nulls != nil && v.Nulls[row] != 0 {
			return append(out, null...)
		}
		return value(out, v, row)
	}
}

// NewValueAppender is NewAppender for rows that are not NULL, in a vector whose top level is flat.
func NewValueAppender(t *types.Type, style Style, options Options) Appender {
	switch t.Kind {
	case types.Nothing:
		null := options.null(style)
		return func(out []byte, _ *vector.Vector, _ int) []byte { return append(out, null...) }
	case types.Bool:
		return boolAppender(style, options)
	case types.String, types.FixedString:
		return stringAppender(style, options)
	case types.Enum8, types.Enum16:
		return enumAppender(t, style, options)
	case types.Float32:
		return floatAppender[float32](32, style, options)
	case types.Float64:
		return floatAppender[float64](64, style, options)
	case types.Decimal:
		return quotedIf(style == JSON && options.QuoteDecimals, decimalAppender(t, options))
	case types.UUID:
		return inQuotes(style, func(out []byte, v *vector.Vector, row int) []byte { return AppendUUID(out, v.Bytes(row)) })
	case types.IPv4:
		return inQuotes(style, appendIPv4)
	case types.IPv6:
		return inQuotes(style, appendIPv6)
	case types.Date, types.Date32, types.DateTime, types.DateTime64, types.Time, types.Time64:
		return inQuotes(style, timeAppender(t, options))
	case types.Array, types.Tuple, types.Map:
		return containerAppender(t, style, options)
	}
	return quotedIf(style == JSON && options.QuoteInt64 && t.Layout().Width() == 8, integerAppenders[t.Layout()])
}

var integerAppenders = [...]Appender{
	types.U8: appendUnsigned[uint8], types.U16: appendUnsigned[uint16],
	types.U32: appendUnsigned[uint32], types.U64: appendUnsigned[uint64],
	types.I8: appendSigned[int8], types.I16: appendSigned[int16],
	types.I32: appendSigned[int32], types.I64: appendSigned[int64],
}

func appendUnsigned[T types.Integer](out []byte, v *vector.Vector, row int) []byte {
	return AppendUint(out, uint64(vector.Values[T](v)[row]))
}

func appendSigned[T types.Integer](out []byte, v *vector.Vector, row int) []byte {
	return AppendInt(out, int64(vector.Values[T](v)[row]))
}

// inQuotes encloses text that never needs escaping.
func inQuotes(style Style, bare Appender) Appender {
	if style < Quoted {
		return bare
	}
	quote := byte('"')
	if style == Quoted {
		quote = '\''
	}
	return func(out []byte, v *vector.Vector, row int) []byte {
		return append(bare(append(out, quote), v, row), quote)
	}
}

func quotedIf(quote bool, bare Appender) Appender {
	if quote {
		return inQuotes(JSON, bare)
	}
	return bare
}

func boolAppender(style Style, options Options) Appender {
	words := [2]string{"false", "true"}
	if style != JSON && style != Quoted {
		words = [2]string{cmp.Or(options.False, "false"), cmp.Or(options.True, "true")}
	}
	return func(out []byte, v *vector.Vector, row int) []byte { return append(out, words[min(v.Data[row], 1)]...) }
}

func stringAppender(style Style, options Options) Appender {
	write := StringWriter(style, options)
	return func(out []byte, v *vector.Vector, row int) []byte { return write(out, v.Bytes(row)) }
}

func enumAppender(t *types.Type, style Style, options Options) Appender {
	names := make([][]byte, len(t.Members))
	for i, member := range t.Members {
		names[i] = StringWriter(style, options)(nil, []byte(member.Name))
	}
	byValue := func(member types.EnumMember, value int64) int { return cmp.Compare(int64(member.Value), value) }
	return func(out []byte, v *vector.Vector, row int) []byte {
		if i, found := slices.BinarySearchFunc(t.Members, v.Int(row), byValue); found {
			return append(out, names[i]...)
		}
		return AppendInt(out, v.Int(row))
	}
}

func floatAppender[T types.Float](bits int, style Style, options Options) Appender {
	return func(out []byte, v *vector.Vector, row int) []byte {
		f := float64(vector.Values[T](v)[row])
		switch {
		case style != JSON || math.Abs(f) <= math.MaxFloat64:
			return AppendFloat(out, f, bits)
		case options.QuoteDenormals:
			return append(AppendFloat(append(out, '"'), f, bits), '"')
		}
		return append(out, "null"...)
	}
}

func decimalAppender(t *types.Type, options Options) Appender {
	if t.Layout() == types.I128 {
		return func(out []byte, v *vector.Vector, row int) []byte {
			return AppendDecimal(out, vector.Values[types.Int128](v)[row], t.Scale, options.TrailingZeros)
		}
	}
	return func(out []byte, v *vector.Vector, row int) []byte {
		return appendShortDecimal(out, vector.Values[int64](v)[row], t.Scale, options.TrailingZeros)
	}
}

const hexDigits = "0123456789abcdef"

// AppendUUID appends a stored UUID, whose halves are swapped.
func AppendUUID(out, stored []byte) []byte {
	for i := range 16 {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			out = append(out, '-')
		}
		out = append(out, hexDigits[stored[i^8]>>4], hexDigits[stored[i^8]&15])
	}
	return out
}

func appendIPv4(out []byte, v *vector.Vector, row int) []byte {
	n := vector.Values[uint32](v)[row]
	for shift := 24; shift >= 0; shift -= 8 {
		octet := &octets[uint8(n>>shift)]
		out = binary.LittleEndian.AppendUint32(out, octet.text)[:len(out)+octet.size]
	}
	return out[:len(out)-1]
}

// octets holds each byte in decimal, with a dot after it.
var octets = func() (all [256]struct {
	text uint32
	size int
}) {
	for n := range all {
		text := append(AppendUint(make([]byte, 0, 8), uint64(n)), '.')
		all[n].text, all[n].size = binary.LittleEndian.Uint32(text[:4]), len(text)
	}
	return all
}()

func appendIPv6(out []byte, v *vector.Vector, row int) []byte { return AppendIPv6(out, v.Bytes(row)) }

// AppendIPv6 appends an address of 16 bytes. Unlike Go, ClickHouse also dots the old IPv4-compatible form.
func AppendIPv6(out, address []byte) []byte {
	if [12]byte(address) == [12]byte{} && address[12]|address[13] != 0 {
		return netip.AddrFrom4([4]byte(address[12:])).AppendTo(append(out, "::"...))
	}
	return netip.AddrFrom16([16]byte(address)).AppendTo(out)
}
