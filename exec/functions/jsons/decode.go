package jsons

import (
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// decoder appends a JSON value, or appends nothing and returns false if the value does not suit the type.
type decoder func(b *vector.Builder, value gjson.Result) bool

func (decode decoder) orDefault(b *vector.Builder, value gjson.Result) {
	if !value.Exists() || !decode(b, value) {
		b.AppendDefault()
	}
}

func isInteger(number gjson.Result) bool {
	for _, b := range []byte(number.Raw) {
		if b == '.' || b|0x20 == 'e' {
			return false
		}
	}
	return true
}

// isFraction finds a number with a point or an exponent, bare or in a string.
func isFraction(value gjson.Result) bool {
	return !value.IsBool() && !isInteger(value) && (value.Type == gjson.Number || value.Float() != 0)
}

func decoderOf(c *scalar.Call, t *types.Type) decoder {
	switch t.Kind {
	case types.Array:
		return arrayOf(decoderOf(c, t.Elem()))
	case types.Tuple:
		return tupleOf(c, t)
	case types.Map:
		if t.Elem().Elems[0].Kind != types.String {
			c.Fail(fault.IllegalTypeOfArgument, "the keys of a map in JSON are strings")
		}
		values := decoderOf(c, t.Elem().Elems[1])
		return pairsOf(func(b *vector.Builder, value gjson.Result) bool { values.orDefault(b, value); return true })
	case types.Bool:
		return decodeBool
	}
	parse := text.NewParser(t, text.Raw, text.Options{Zone: c.Query.Zone, Strict: true})
	var spelling []byte
	return func(b *vector.Builder, value gjson.Result) bool {
		switch {
		case value.Type == gjson.Null:
			return false
		case t.Kind == types.String && value.Type == gjson.String:
			b.AppendString(value.Str)
			return true
		case t.IsInteger() && isFraction(value):
			spelling = strconv.AppendFloat(spelling[:0], math.Trunc(value.Float()), 'f', 0, 64)
		case value.Type == gjson.String:
			spelling = append(spelling[:0], value.Str...)
		case t.IsString():
			spelling = appendCompact(spelling[:0], value)
		case t.Kind == types.UInt8 && value.IsBool():
			return decodeBool(b, value)
		default:
			spelling = append(spelling[:0], value.Raw...)
		}
		return parse(b, spelling) == nil
	}
}

func decodeBool(b *vector.Builder, value gjson.Result) bool {
	if !value.IsBool() && (value.Type != gjson.Number || !isInteger(value)) {
		return false
	}
	b.AppendInt(int64(simd.Bit(value.Bool())))
	return true
}

func decodeRaw(b *vector.Builder, value gjson.Result) bool {
	b.AppendBytes(appendCompact(make([]byte, 0, 64), value))
	return true
}

var appendString = text.StringWriter(text.JSON, text.Options{PlainSlashes: true})

// appendCompact writes a value without spaces, and with one spelling for each number and string.
func appendCompact(out []byte, value gjson.Result) []byte {
	switch {
	case value.Type == gjson.String:
		return appendString(out, []byte(value.Str))
	case value.Type == gjson.Number && !isInteger(value):
		return text.AppendFloat(out, value.Num, 64)
	case value.Type != gjson.JSON:
		return append(out, value.Raw...)
	}
	out = append(out, value.Raw[0])
	start := len(out)
	each(value, func(key string, member gjson.Result) bool {
		if len(out) > start {
			out = append(out, ',')
		}
		if value.IsObject() {
			out = append(appendString(out, []byte(key)), ':')
		}
		out = appendCompact(out, member)
		return true
	})
	return append(out, value.Raw[0]+2) // ] and } lie two after their openers
}

func arrayOf(element decoder) decoder {
	return func(b *vector.Builder, value gjson.Result) bool {
		if !value.IsArray() {
			return false
		}
		each(value, func(_ string, member gjson.Result) bool { element.orDefault(b.Child(0), member); return true })
		b.EndNested()
		return true
	}
}

// pairsOf leaves out the members whose values do not decode.
func pairsOf(decode decoder) decoder {
	return func(b *vector.Builder, value gjson.Result) bool {
		if !value.IsObject() {
			return false
		}
		each(value, func(key string, member gjson.Result) bool {
			if pair := b.Child(0); decode(pair.Child(1), member) {
				pair.Child(0).AppendString(key)
				pair.EndNested()
			}
			return true
		})
		b.EndNested()
		return true
	}
}

// tupleOf fills a named tuple from an object by name, and any other by position.
func tupleOf(c *scalar.Call, t *types.Type) decoder {
	fields := make([]decoder, len(t.Elems))
	for i, field := range t.Elems {
		fields[i] = decoderOf(c, field)
	}
	return func(b *vector.Builder, value gjson.Result) bool {
		if value.Type != gjson.JSON {
			return false
		}
		for i, decode := range fields {
			_, member := child(value, func(key string, position int64) bool {
				if t.Names != nil && value.IsObject() {
					return key == t.Names[i]
				}
				return position == int64(i+1)
			})
			decode.orDefault(b.Child(i), member)
		}
		b.EndNested()
		return true
	}
}
