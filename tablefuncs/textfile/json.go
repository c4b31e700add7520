package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"floegate/exec/text"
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
		next := bytes.IndexByte(data[at:], '"')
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

// nextItem passes the opening bracket of an object or an array, or else the comma after one of its items. It returns
// the text from the next item's value on, with a member's name, or what follows the closing bracket.
func nextItem(data []byte, opening byte, isFirst bool) (key, rest []byte, closed bool, err error) {
	closing := opening + 2 // as in ASCII
	if rest = skipSpace(data); isFirst {
		rest = skipSpace(data[1:])
	}
	switch {
	case len(rest) > 0 && rest[0] == closing:
		return nil, rest[1:], true, nil
	case isFirst:
	case len(rest) == 0 || rest[0] != ',':
		return nil, nil, false, errBrokenJSON
	default:
		rest = skipSpace(rest[1:])
	}
	if opening == '{' {
		key, rest, err = cutKey(rest)
	}
	return key, rest, false, err
}

// cutKey returns a member's name, and the text from its value on.
func cutKey(data []byte) (key, rest []byte, err error) {
	if len(data) == 0 || data[0] != '"' {
		return nil, nil, errBrokenJSON
	}
	length := stringLength(data)
	if rest = skipSpace(data[length:]); length == 0 || len(rest) == 0 || rest[0] != ':' {
		return nil, nil, errBrokenJSON
	}
	if key = data[1 : length-1]; slices.Contains(key, '\\') {
		var ok bool
		if key, ok = text.AppendUnescapedJSON(nil, key); !ok {
			return nil, nil, errBadEscape
		}
	}
	return key, skipSpace(rest[1:]), nil
}

// eachItem visits the members of the object, or the elements of the array, that data starts with, and returns what
// follows it. An element has no key.
func eachItem(data []byte, visit func(key, value []byte) error) ([]byte, error) {
	for opening, isFirst := data[0], true; ; isFirst = false {
		key, rest, closed, err := nextItem(data, opening, isFirst)
		if closed || err != nil {
			return rest, err
		}
		length := valueLength(rest)
		if length == 0 {
			return nil, errBrokenJSON
		}
		if err := visit(key, rest[:length]); err != nil {
			return nil, err
		}
		data = rest[length:]
	}
}

// nextObject returns where the next row starts, or the end of the piece.
func (s *splitter) nextObject(at int) (int, error) {
	rest := skipSeparators(s.data[at:])
	if at = len(s.data) - len(rest); len(rest) > 0 && rest[0] != '{' {
		return 0, s.errorAt(at, errors.New("a row must be a JSON object"))
	}
	return at, nil
}

// value returns the value at a position and where it ends, or 0 if it is malformed.
func (s *splitter) value(start int) (_ cell, next int) {
	data := s.data
	if start < len(data) && data[start] == '"' {
		for at, escaped := s.nextMark(start+1), false; at < len(data); at = s.nextMark(at + 1) {
			if data[at] == '"' {
				return cell{uint32(start + 1), uint32(at), true, escaped}, at + 1
			}
			if data[at] == '\\' && at+1 < len(data) {
				at, escaped = at+1, true
			}
		}
		return cell{}, 0
	}
	next = s.nextMark(start)
	if isWord := start < next && next < len(data) && data[start]&^0x20 != '[' && data[next-1] > ' ' && (data[next] == ',' || data[next] == '}'); !isWord {
		if next = start + valueLength(data[start:]); next == start {
			return cell{}, 0
		}
	}
	return cell{start: uint32(start), end: uint32(next)}, next
}

// member is what came at some position in the last row. Rows mostly have their keys in one order.
type member struct {
	// leading is all that lay between the value before and this one.
	leading []byte
	column  *column
}

func (r *rows) addObjects() (err error) {
	byName := make(map[string]*column, len(r.columns))
	for i := range r.columns {
		byName[r.columns[i].Name] = &r.columns[i]
	}
	var members []member
	for at := 0; ; {
		if at, err = r.nextObject(at); err != nil || at == len(r.data) {
			return err
		}
		given := 0
		for position := 0; ; position++ {
			if position == len(members) {
				members = append(members, member{})
			}
			m, rest := &members[position], r.data[at:]
			if size := len(m.leading); size == 0 || size >= len(rest) || string(rest[:size]) != string(m.leading) || rest[size] <= ' ' {
				key, after, closed, err := nextItem(rest, '{', position == 0)
				if err != nil {
					return r.errorAt(at, err)
				}
				if closed {
					at += len(rest) - len(after)
					break
				}
				*m = member{rest[:len(rest)-len(after)], byName[string(key)]}
			}
			value, next := r.value(at + len(m.leading))
			switch {
			case next == 0:
				return r.errorAt(at, errBrokenJSON)
			case m.column == nil:
			case m.column.filled > r.count:
				return r.errorAt(at, fmt.Errorf("key %s appears twice", m.column.Name))
			default:
				if given, err = given+1, r.add(m.column, value); err != nil {
					return err
				}
			}
			at = next
		}
		r.endRow(given)
	}
}
