// Package jsons holds the functions that read and write JSON held in strings. Text that is not valid JSON has no values.
package jsons

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	family scalar.Family = "JSON"

	// byPath is a document, then keys or positions (from 1, or from the end if negative).
	byPath = "string, string|integer..."
)

var jsonType = types.MustParse("Enum8('Null' = 0, 'String' = 34, 'Array' = 91, 'Bool' = 98, 'Double' = 100, 'Int64' = 105, 'UInt64' = 117, 'Object' = 123)")

// view returns a row as a string without copying it, for use while the block lasts.
func view(v *vector.Vector, row int) string {
	s := v.Bytes(row)
	return unsafe.String(unsafe.SliceData(s), len(s))
}

// document returns a value that does not exist if the text is not JSON.
func document(v *vector.Vector, row int) gjson.Result { return parsed(locate(view(v, row), nil)) }

// parsed is gjson.Parse of a value that is known to be valid, with short cuts for plain strings and small integers.
func parsed(raw string) gjson.Result {
	const exactDigits = 15
	if len(raw) > 1 && raw[0] == '"' && strings.IndexByte(raw, '\\') < 0 {
		return gjson.Result{Type: gjson.String, Raw: raw, Str: raw[1 : len(raw)-1]}
	}
	n, digits := 0, 0
	for ; digits < min(len(raw), exactDigits) && raw[digits]-'0' < 10; digits++ {
		n = 10*n + int(raw[digits]-'0')
	}
	if digits > 0 && digits == len(raw) {
		return gjson.Result{Type: gjson.Number, Raw: raw, Num: float64(n)}
	}
	return gjson.Parse(raw)
}

// each visits the members of an object or the elements of an array, and nothing of any other value.
func each(value gjson.Result, visit func(key string, member gjson.Result) bool) {
	if value.Type == gjson.JSON {
		value.ForEach(func(key, member gjson.Result) bool { return visit(key.Str, member) })
	}
}

func size(value gjson.Result) (n int64) {
	each(value, func(string, gjson.Result) bool { n++; return true })
	return n
}

// child returns the first member for which wanted holds, given its key and its position from 1.
func child(value gjson.Result, wanted func(key string, position int64) bool) (key string, found gjson.Result) {
	position := int64(0)
	each(value, func(name string, member gjson.Result) bool {
		if position++; wanted(name, position) {
			key, found = name, member
		}
		return !found.Exists()
	})
	return key, found
}

// finder follows a path. Unless it is nil, it says which other spellings of a key will do.
type finder func(x, y string) bool

var exact finder

// leadingKeys returns the constant keys that a path starts with, which are found while the document is checked.
func (same finder) leadingKeys(path []functions.Arg) (keys []string) {
	for _, step := range path {
		if same != nil || step.Const == nil || !step.Type.IsString() {
			break
		}
		keys = append(keys, step.Const.Text(0))
	}
	return keys
}

func (same finder) follow(leading []string, args scalar.Args, row int) (key string, value gjson.Result) {
	value = parsed(locate(view(args[0], row), leading))
	for _, step := range args[1+len(leading):] {
		if step.Type.IsString() {
			name, isObject := view(step, row), value.IsObject()
			key, value = child(value, func(key string, _ int64) bool { return isObject && (key == name || same != nil && same(key, name)) })
			continue
		}
		index := step.Int(row)
		if index < 0 {
			index += size(value) + 1
		}
		key, value = child(value, func(_ string, position int64) bool { return position == index })
	}
	return key, value
}

// bind returns a function that decodes the value at the path in its first arguments.
func (same finder) bind(c *scalar.Call, pathEnd int, t *types.Type, decode decoder) scalar.Bound {
	leading := same.leadingKeys(c.Args[1:pathEnd])
	return c.Build(t, func(b *vector.Builder, args scalar.Args, row int) {
		_, value := same.follow(leading, args[:pathEnd], row)
		decode.orDefault(b, value)
	})
}

func init() {
	for suffix, same := range map[string]finder{"": exact, "CaseInsensitive": strings.EqualFold} {
		same.addExtractors(suffix)
	}
	addNumber("JSONHas", "Tells whether a path has a value.", scalar.UInt8, func(value gjson.Result) int64 { return int64(simd.Bit(value.Exists())) })
	addNumber("isValidJSON", "Tells whether text is JSON.", scalar.UInt8, func(value gjson.Result) int64 { return int64(simd.Bit(value.Exists())) })
	addNumber("JSONLength", "Counts the elements or members at a path.", scalar.UInt64, size)
	addNumber("JSONType", "Gives the kind of value at a path.", jsonType, kindOf)
	family.Add("JSONKey", byPath, "Gives the key of the member at a path.", func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			if key, value := exact.follow(nil, args, row); value.Exists() {
				out = append(out, key...)
			}
			return out
		})
	})
	family.Add("JSONArrayLength JSON_ARRAY_LENGTH", "string", "Counts the elements of an array, or gives NULL.", func(c *scalar.Call) scalar.Bound {
		return exact.bind(c, 1, scalar.UInt64.OrNull(), func(b *vector.Builder, value gjson.Result) bool {
			if value.IsArray() {
				b.AppendInt(size(value))
			}
			return value.IsArray()
		})
	}, scalar.AnyCase)
	family.Add("toJSONString", "any", "Writes a value as JSON.", func(c *scalar.Call) scalar.Bound {
		write := text.NewAppender(c.Type(0), text.JSON, text.Options{Zone: c.Query.Zone})
		return c.Write(func(out []byte, args scalar.Args, row int) []byte { return write(out, args[0], row) })
	})
}

func addNumber(name, doc string, t *types.Type, of func(gjson.Result) int64) {
	family.Add(name, byPath, doc, func(c *scalar.Call) scalar.Bound {
		leading := exact.leadingKeys(c.Args[1:])
		return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
			_, value := exact.follow(leading, args, row)
			return of(value)
		})
	})
}

// kindOf gives a member of jsonType, which are the first bytes of such values or of their names.
func kindOf(value gjson.Result) int64 {
	switch {
	case value.Type == gjson.Null:
		return 0
	case value.IsBool():
		return 'b'
	case value.Type != gjson.Number:
		return int64(value.Raw[0])
	case !isInteger(value):
		return 'd'
	case value.Num >= 0x1p63 && value.Uint() >= 1<<63:
		return 'u'
	}
	return 'i'
}

func (same finder) addExtractors(suffix string) {
	add := func(name, doc string, t *types.Type, decode func(c *scalar.Call) decoder) {
		family.Add("JSONExtract"+name+suffix, byPath, "Gives "+doc+" at a path.", func(c *scalar.Call) scalar.Bound { return same.bind(c, len(c.Args), t, decode(c)) })
	}
	for name, t := range map[string]*types.Type{"Int": scalar.Int64, "UInt": scalar.UInt64, "Float": scalar.Float64, "String": scalar.String} {
		add(name, "the "+t.String(), t, func(c *scalar.Call) decoder { return decoderOf(c, t) })
	}
	fixed := func(decode decoder) func(*scalar.Call) decoder { return func(*scalar.Call) decoder { return decode } }
	add("Bool", "the truth", scalar.UInt8, fixed(decodeBool))
	add("Raw", "the JSON text", scalar.String, fixed(decodeRaw))
	add("ArrayRaw", "the JSON text of each element", types.ArrayOf(scalar.String), fixed(arrayOf(decodeRaw)))
	add("KeysAndValuesRaw", "the keys and JSON texts", types.ArrayOf(types.TupleOf(scalar.String, scalar.String)), fixed(pairsOf(decodeRaw)))
	add("Keys", "the keys", types.ArrayOf(scalar.String), fixed(func(b *vector.Builder, value gjson.Result) bool {
		each(value, func(key string, _ gjson.Result) bool {
			if value.IsObject() {
				b.Child(0).AppendString(key)
			}
			return true
		})
		b.EndNested()
		return true
	}))
	typed := func(name, doc string, build func(c *scalar.Call, t *types.Type) (*types.Type, decoder)) {
		family.Add(name+suffix, "string, string|integer, string|integer...", doc, func(c *scalar.Call) scalar.Bound {
			t, err := types.Parse(c.Text(len(c.Args)-1, ""))
			if !c.Check(err) {
				return scalar.Bound{}
			}
			t, decode := build(c, t)
			return same.bind(c, len(c.Args)-1, t, decode)
		})
	}
	typed("JSONExtract", "Gives the value at a path as the type named last.", func(c *scalar.Call, t *types.Type) (*types.Type, decoder) { return t, decoderOf(c, t) })
	typed("JSONExtractKeysAndValues", "Gives the members at a path that are of the type named last.", func(c *scalar.Call, t *types.Type) (*types.Type, decoder) {
		return types.ArrayOf(types.TupleOf(scalar.String, t)), pairsOf(decoderOf(c, t))
	})
}
