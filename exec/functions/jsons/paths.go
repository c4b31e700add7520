package jsons

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// step is one part of an SQL/JSON path: a key, a position from 1, or every element.
type step struct {
	key      string
	position int64
	all      bool
}

func init() {
	const signature = "string, const string"
	family.Add("JSON_EXISTS", signature, "Tells whether an SQL/JSON path has a value.", func(c *scalar.Call) scalar.Bound {
		find := pathFinder(c)
		return c.Test(func(args scalar.Args, row int) bool { return len(find(args, row)) > 0 })
	}, scalar.AnyCase)
	family.Add("JSON_VALUE", signature, "Gives the first scalar at an SQL/JSON path, as text.", func(c *scalar.Call) scalar.Bound {
		find := pathFinder(c)
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			for _, value := range find(args, row) {
				if value.Type == gjson.String {
					return append(out, value.Str...)
				} else if value.Type != gjson.JSON {
					return appendCompact(out, value)
				}
			}
			return out
		})
	}, scalar.AnyCase)
	family.Add("JSON_QUERY", signature, "Gives all values at an SQL/JSON path, as a JSON array.", func(c *scalar.Call) scalar.Bound {
		find := pathFinder(c)
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			opener, closer := "[", ""
			for _, value := range find(args, row) {
				out, opener, closer = appendCompact(append(out, opener...), value), ", ", "]"
			}
			return append(out, closer...)
		})
	}, scalar.AnyCase)
	addSimple()
}

func parsePath(path string) (steps []step, ok bool) {
	for path, ok = strings.CutPrefix(path, "$"); ok && path != ""; {
		var text string
		switch {
		case strings.HasPrefix(path, `."`):
			text, path, ok = strings.Cut(path[2:], `"`)
		case strings.HasPrefix(path, `["`), strings.HasPrefix(path, `['`):
			text, path, ok = strings.Cut(path[2:], path[1:2]+"]")
		case path[0] == '.':
			end := strings.IndexAny(path[1:]+".", ".[") + 1
			text, path = path[1:end], path[end:]
			ok = text != "" && text != "*"
		default:
			text, path, ok = strings.Cut(path, "]")
			index, err := strconv.ParseUint(strings.TrimPrefix(text, "["), 10, 31)
			steps, ok = append(steps, step{position: int64(index) + 1, all: text == "[*"}), ok && (err == nil || text == "[*")
			continue
		}
		steps = append(steps, step{key: text})
	}
	return steps, ok
}

func pathFinder(c *scalar.Call) func(args scalar.Args, row int) []gjson.Result {
	steps, ok := parsePath(c.Text(1, ""))
	if !ok {
		c.Fail(fault.BadArguments, "a JSON path is $ and then any of .key, ['key'], [number] and [*]")
	}
	var found []gjson.Result
	var walk func(value gjson.Result, steps []step)
	walk = func(value gjson.Result, steps []step) {
		if len(steps) == 0 && value.Exists() {
			found = append(found, value)
		} else if len(steps) > 0 && value.IsObject() == (steps[0].position == 0) {
			position := int64(0)
			each(value, func(key string, member gjson.Result) bool {
				position++
				wanted := steps[0].all || steps[0].position == position || steps[0].position == 0 && key == steps[0].key
				if wanted {
					walk(member, steps[1:])
				}
				return !wanted || steps[0].all
			})
		}
	}
	return func(args scalar.Args, row int) []gjson.Result {
		found = found[:0]
		walk(document(args[0], row), steps)
		return found
	}
}

// addSimple registers the functions that take the first `"key":` in the text, at any depth, without parsing it.
func addSimple() {
	add := func(name, doc string, t *types.Type, decode func(b *vector.Builder, rest string)) {
		family.Add("simpleJSON"+name+" visitParam"+name, "string, const string", doc+" after the first occurrence of a key.", func(c *scalar.Call) scalar.Bound {
			key := []byte(`"` + c.Text(1, "") + `":`)
			return c.Build(t, func(b *vector.Builder, args scalar.Args, row int) {
				// Searching on into the next rows lets the wide search work on short ones.
				start, end := int(args[0].Starts[row]), int(args[0].Ends[row])
				text := args[0].Data[start:min(end+64, len(args[0].Data))]
				if at := simd.Index(text, key); at >= 0 && start+at+len(key) <= end {
					decode(b, view(args[0], row)[at+len(key):])
				} else {
					b.AppendDefault()
				}
			})
		})
	}
	number := func(rest, alphabet string) string {
		rest = strings.TrimPrefix(rest, `"`)
		return rest[:len(rest)-len(strings.TrimLeft(rest, alphabet))]
	}
	add("Has", "Tells whether there is anything", scalar.UInt8, func(b *vector.Builder, _ string) { b.AppendInt(1) })
	add("ExtractBool", "Gives the truth", scalar.UInt8, func(b *vector.Builder, rest string) { b.AppendInt(int64(simd.Bit(strings.HasPrefix(rest, "true")))) })
	add("ExtractInt", "Gives the integer", scalar.Int64, func(b *vector.Builder, rest string) {
		n, _ := strconv.ParseInt(number(rest, "-0123456789"), 10, 64) // 0 for anything else
		b.AppendInt(n)
	})
	add("ExtractUInt", "Gives the unsigned integer", scalar.UInt64, func(b *vector.Builder, rest string) {
		n, _ := strconv.ParseUint(number(rest, "0123456789"), 10, 64)
		vector.Append(b, n)
	})
	add("ExtractFloat", "Gives the number", scalar.Float64, func(b *vector.Builder, rest string) {
		f, _ := strconv.ParseFloat(number(rest, "+-.eE0123456789"), 64)
		vector.Append(b, f)
	})
	add("ExtractString", "Gives the string", scalar.String, func(b *vector.Builder, rest string) {
		switch end, escaped := (&locator{text: rest}).quoted(0); {
		case end == invalid || rest[0] != '"':
			b.AppendDefault()
		case escaped:
			b.AppendString(gjson.Parse(rest[:end]).Str)
		default:
			b.AppendString(rest[1 : end-1])
		}
	})
	add("ExtractRaw", "Gives the text of the value", scalar.String, func(b *vector.Builder, rest string) { b.AppendString(rawValue(rest)) })
}

// rawValue returns the text up to the comma or brace that ends a member.
func rawValue(rest string) string {
	depth, quoted := 0, false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return rest[:i]
		case c == ']' || c == '}':
			depth--
		}
	}
	return rest
}
