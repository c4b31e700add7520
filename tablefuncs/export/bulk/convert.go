package bulk

import (
	"strings"

	"github.com/tidwall/gjson"

	"floegate/exec/fault"
	"floegate/exec/text"
)

// Converter reshapes a row's JSON object. It copies values as they are written, so numbers keep every digit.
type Converter struct {
	// DotReplacer, if set, replaces each dot in a column's name.
	DotReplacer string
	// NestedField, if set, receives the row's arrays, zipped into an array of objects.
	NestedField string
	// NestedNulls writes null for a missing or null element, which is otherwise left out.
	NestedNulls bool
}

// Rename returns a column's name in the document.
func (c Converter) Rename(name string) string {
	if c.DotReplacer == "" {
		return name
	}
	return strings.ReplaceAll(name, ".", c.DotReplacer)
}

type zipped struct {
	name     string
	elements []gjson.Result
}

// appendKey appends a key, after a comma unless it is the first of its object.
func appendKey(out []byte, name string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(text.AppendJSON(out, []byte(name)), ':')
}

// Append appends the document for a row, which must be a valid JSON object.
func (c Converter) Append(out, row []byte) (_ []byte, err error) {
	if c.DotReplacer == "" && c.NestedField == "" {
		return append(out, row...), nil
	}
	var arrays []zipped
	longest := 0
	out = append(out, '{')
	gjson.ParseBytes(row).ForEach(func(key, value gjson.Result) bool {
		switch name := c.Rename(key.Str); {
		case c.NestedField != "" && value.IsArray():
			arrays = append(arrays, zipped{name, value.Array()})
			longest = max(longest, len(arrays[len(arrays)-1].elements))
		case c.NestedField != "" && name == c.NestedField:
			err = fault.DuplicateColumn.Errorf("column %s has the name of the nested field", name)
		default:
			out = append(appendKey(out, name), value.Raw...)
		}
		return err == nil
	})
	if c.NestedField != "" {
		out = append(appendKey(out, c.NestedField), '[')
		for i := range longest {
			if i > 0 {
				out = append(out, ',')
			}
			out = c.appendElement(out, arrays, i)
		}
		out = append(out, ']')
	}
	return append(out, '}'), err
}

func (c Converter) appendElement(out []byte, arrays []zipped, i int) []byte {
	out = append(out, '{')
	for _, array := range arrays {
		if i < len(array.elements) && array.elements[i].Type != gjson.Null {
			out = append(appendKey(out, array.name), array.elements[i].Raw...)
		} else if c.NestedNulls {
			out = append(appendKey(out, array.name), "null"...)
		}
	}
	return append(out, '}')
}
