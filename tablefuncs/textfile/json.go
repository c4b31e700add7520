package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"floegate/exec/text"
	"floegate/exec/vector"
	"floegate/tablefuncs/schema"
)

var errBrokenJSON = errors.New("the JSON is malformed or cut short")

func skipSpace(data []byte) []byte {
	for len(data) > 0 && data[0] <= ' ' {
		data = data[1:]
	}
	return data
}

// skipSeparators passes what may lie between rows: space, commas, and the brackets of an array of them all.
func skipSeparators(data []byte) []byte {
	for len(data) > 0 && (data[0] <= ' ' || data[0] == ',' || data[0] == '[' || data[0] == ']') {
		data = data[1:]
	}
	return data
}

// stringLength returns that of the string that data starts with, or 0.
func stringLength(data []byte) int {
	for at := 1; ; {
		next := indexNear(data[at:], '"')
		if next < 0 {
			return 0
		}
		if at += next + 1; data[at-2] != '\\' || !isEscaped(data, at-1) {
			return at
		}
	}
}

// valueLength returns that of the value that data starts with, or 0. It checks only that brackets and quotes close.
func valueLength(data []byte) int {
	depth := 0
	for at := 0; at < len(data); at++ {
		switch c := data[at]; c {
		case '"':
			length := stringLength(data[at:])
			if length == 0 || depth == 0 {
				return length
			}
			at += length - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return at + 1 + depth
			}
		default:
			if depth == 0 && (c == ',' || c <= ' ') {
				return at
			}
		}
	}
	return 0
}

// wholeObjects finds the end of the last row. A brace, a line end and a brace can only lie between two rows.
func wholeObjects(data []byte) (length int) {
	if at := bytes.LastIndex(data, []byte("\n{")); at > 0 && bytes.HasSuffix(bytes.TrimSpace(data[:at]), []byte("}")) {
		return at + 1
	}
	for rest := skipSeparators(data); ; rest = skipSeparators(data[length:]) {
		size := valueLength(rest)
		if size == 0 {
			return length
		}
		length = len(data) - len(rest) + size
	}
}

// eachItem visits the members of the object, or the elements of the array, that data starts with, and returns what
// follows it. An element has no key.
func eachItem(data []byte, visit func(key, value []byte) error) (rest []byte, err error) {
	isObject, closing := data[0] == '{', data[0]+2 // as in ASCII
	if rest = skipSpace(data[1:]); len(rest) > 0 && rest[0] == closing {
		return rest[1:], nil
	}
	for {
		var key []byte
		if isObject {
			if key, rest = cutKey(rest); key == nil {
				return nil, errBrokenJSON
			}
		}
		length := valueLength(rest)
		if length == 0 {
			return nil, errBrokenJSON
		}
		if err := visit(key, rest[:length]); err != nil {
			return nil, err
		}
		switch rest = skipSpace(rest[length:]); {
		case len(rest) > 0 && rest[0] == closing:
			return rest[1:], nil
		case len(rest) == 0 || rest[0] != ',':
			return nil, errBrokenJSON
		}
		rest = skipSpace(rest[1:])
	}
}

// cutKey returns a member's name, or nil, and the text from its value on.
func cutKey(data []byte) (key, rest []byte) {
	if len(data) == 0 || data[0] != '"' {
		return nil, nil
	}
	length := stringLength(data)
	if rest = skipSpace(data[length:]); length == 0 || len(rest) == 0 || rest[0] != ':' {
		return nil, nil
	}
	if key = data[1 : length-1]; slices.Contains(key, '\\') {
		var decoded string
		if json.Unmarshal(data[:length], &decoded) != nil {
			return nil, nil
		}
		key = []byte(decoded)
	}
	return key, skipSpace(rest[1:])
}

// eachObject visits the members of each row, and calls end after each row.
func eachObject(p piece, data []byte, visit func(key, value []byte) error, end func()) error {
	for data = skipSeparators(data); len(data) > 0; {
		if data[0] != '{' {
			return p.errorAt(data, errors.New("a row must be a JSON object"))
		}
		rest, err := eachItem(data, visit)
		if err != nil {
			return p.errorAt(data, err)
		}
		end()
		data = skipSeparators(rest)
	}
	return nil
}

// scalarJSONParser spares the usual values, whose ends are already known, a second scan by the general parser.
func scalarJSONParser(bare, general text.Parser) text.Parser {
	var unescaped []byte
	return func(b *vector.Builder, value []byte) error {
		switch first := value[0]; {
		case first == '-' || '0' <= first && first <= '9':
			return bare(b, value)
		case first != '"':
			return general(b, value)
		}
		rest := value[1 : len(value)-1]
		for unescaped = unescaped[:0]; ; {
			at := bytes.IndexByte(rest, '\\')
			switch {
			case at < 0 && len(unescaped) == 0:
				return bare(b, rest)
			case at < 0:
				unescaped = append(unescaped, rest...)
				return bare(b, unescaped)
			case rest[at+1] != '/' && rest[at+1] != '"' && rest[at+1] != '\\':
				return general(b, value)
			}
			unescaped, rest = append(append(unescaped, rest[:at]...), rest[at+1]), rest[at+2:]
		}
	}
}

func (r *rows) addObjects(p piece, data []byte) error {
	// Rows mostly have their keys in one order, so each position remembers its last key's column.
	type member struct {
		key    string
		target int
	}
	var members []member
	position := 0
	return eachObject(p, data, func(key, value []byte) error {
		if position == len(members) || members[position].key != string(key) {
			target := slices.IndexFunc(r.fields, func(field *schema.Field) bool { return field.Name == string(key) })
			members = append(members[:position], member{string(key), target})
		}
		target := members[position].target
		if position++; target < 0 {
			return nil
		}
		if r.Columns[target].Len() > r.Rows {
			return fmt.Errorf("key %s appears twice", key)
		}
		if err := r.parsers[target](r.Columns[target], value); err != nil {
			return fmt.Errorf("column %s: %w", key, err)
		}
		return nil
	}, func() {
		r.endRow()
		position = 0
	})
}
