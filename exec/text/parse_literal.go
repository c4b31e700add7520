package text

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// reader consumes one SQL literal or JSON value from the front of a cursor.
type reader func(b *vector.Builder, c *cursor) error

var errMalformed = errors.New("malformed literal")

func literalParser(t *types.Type, isJSON bool, options Options) Parser {
	read := newReader(t, isJSON, options)
	return func(b *vector.Builder, s []byte) error {
		c := cursor(s)
		err := read(b, &c)
		if c.skipSpace(); errors.Is(err, errMalformed) || err == nil && len(c) > 0 {
			return cannotParse(fault.CannotParseInputAssertionFailed, s, t)
		}
		return err
	}
}

func newReader(t *types.Type, isJSON bool, options Options) reader {
	var read reader
	switch t.Kind {
	case types.Array:
		read = listReader('[', ']', newReader(t.Elem(), isJSON, options))
	case types.Map:
		read = listReader('{', '}', entryReader(t.Elem(), isJSON, options))
	case types.Tuple:
		read = tupleReader(t, isJSON, options)
	default:
		read = scalarReader(t, isJSON, options)
	}
	return func(b *vector.Builder, c *cursor) error {
		if c.skipSpace(); len(*c) >= 4 && bytes.EqualFold((*c)[:4], []byte("null")) {
			*c = (*c)[4:]
			b.AppendDefault()
			return nil
		}
		return read(b, c)
	}
}

func (c *cursor) skipSpace() {
	for len(*c) > 0 && (*c)[0] <= ' ' {
		*c = (*c)[1:]
	}
}

func (c *cursor) punctuation(want byte) bool {
	c.skipSpace()
	return c.accept(want)
}

// token returns the next string, bare word or bracketed value as it is written, or nothing if it has no end.
func (c *cursor) token() []byte {
	c.skipSpace()
	s, depth, quote, end := *c, 0, byte(0), 0
scan:
	for ; end < len(s); end++ {
		switch b := s[end]; {
		case quote != 0 && b == '\\':
			end++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '\'' || b == '"':
			quote = b
		case b == '[' || b == '{' || b == '(':
			depth++
		case b == ']' || b == '}' || b == ')':
			if depth == 0 {
				break scan
			}
			depth--
		case depth == 0 && (b == ',' || b == ':' || b <= ' '):
			break scan
		}
	}
	if quote != 0 || depth > 0 {
		return nil
	}
	*c = s[end:]
	return s[:end]
}

// value returns the next token, decoded if it is a string.
func (c *cursor) value(isJSON bool) (value []byte, quoted bool, err error) {
	token := c.token()
	switch last := len(token) - 1; {
	case last < 0:
		return nil, false, errMalformed
	case !isJSON && token[0] == '\'' && token[last] == '\'':
		return unquote(token[1:last]), true, nil
	case !isJSON || token[0] != '"' || token[last] != '"':
		return token, false, nil
	case bytes.IndexByte(token, '\\') < 0:
		return token[1:last], true, nil
	}
	if value, quoted = AppendUnescapedJSON(nil, token[1:len(token)-1]); !quoted {
		return nil, false, errMalformed
	}
	return value, true, nil
}

// AppendUnescapedJSON appends what the inside of a JSON string means. Half of a surrogate pair becomes U+FFFD.
func AppendUnescapedJSON(out, s []byte) (_ []byte, ok bool) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	for at := bytes.IndexByte(s, '\\'); at >= 0; at = bytes.IndexByte(s, '\\') {
		if out, s = append(out, s[:at]...), s[at:]; len(s) < 2 {
			return out, false
		}
		if letter := strings.IndexByte(letters, s[1]); letter >= 0 {
			out, s = append(out, meanings[letter]), s[2:]
			continue
		}
		r := codeUnit(s)
		if r < 0 {
			return out, false
		}
		if s = s[codeUnitSize:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(s)); r != utf8.RuneError {
				s = s[codeUnitSize:]
			}
		}
		out = utf8.AppendRune(out, r)
	}
	return append(out, s...), true
}

const codeUnitSize = len(`\u0000`)

// codeUnit returns the value of the \u escape that s starts with, or -1.
func codeUnit(s []byte) rune {
	var unit [2]byte
	if len(s) < codeUnitSize || string(s[:2]) != `\u` {
		return -1
	}
	if _, err := hex.Decode(unit[:], s[2:codeUnitSize]); err != nil {
		return -1
	}
	return rune(unit[0])<<8 | rune(unit[1])
}

// unquote decodes the inside of an SQL string, where a quote may also be doubled.
func unquote(s []byte) []byte {
	for i := 0; i < len(s); i++ {
		if s[i] == '\'' {
			s = slices.Clone(s)
			s[i] = '\\'
		}
		if s[i] == '\\' {
			i++
		}
	}
	return Unescape(s)
}

func scalarReader(t *types.Type, isJSON bool, options Options) reader {
	parse, needsQuotes := scalarParser(t, options), t.IsString() && !isJSON
	return func(b *vector.Builder, c *cursor) error {
		value, quoted, err := c.value(isJSON)
		if err != nil || needsQuotes && !quoted {
			return errMalformed
		}
		return parse(b, value)
	}
}

// items calls item for each of a bracketed, comma-separated list.
func (c *cursor) items(open, end byte, item func() error) error {
	if !c.punctuation(open) {
		return errMalformed
	}
	for separated := true; !c.punctuation(end); separated = c.punctuation(',') {
		if !separated {
			return errMalformed
		}
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}

func listReader(open, end byte, element reader) reader {
	return func(b *vector.Builder, c *cursor) error {
		defer b.EndNested()
		return c.items(open, end, func() error { return element(b.Child(0), c) })
	}
}

func entryReader(entry *types.Type, isJSON bool, options Options) reader {
	key, value := newReader(entry.Elems[0], isJSON, options), newReader(entry.Elems[1], isJSON, options)
	return func(b *vector.Builder, c *cursor) error {
		defer b.EndNested()
		if err := key(b.Child(0), c); err != nil {
			return err
		}
		if !c.punctuation(':') {
			return errMalformed
		}
		return value(b.Child(1), c)
	}
}

func tupleReader(t *types.Type, isJSON bool, options Options) reader {
	fields := make([]reader, len(t.Elems))
	for i, elem := range t.Elems {
		fields[i] = newReader(elem, isJSON, options)
	}
	open, end := byte('('), byte(')')
	if isJSON {
		open, end = '[', ']'
	}
	return func(b *vector.Builder, c *cursor) error {
		defer b.EndNested()
		if isJSON && t.Names != nil && len(*c) > 0 && (*c)[0] == '{' {
			return readObject(b, c, fields)
		}
		next := 0
		err := c.items(open, end, func() error {
			if next++; next > len(fields) {
				return errMalformed
			}
			return fields[next-1](b.Child(next-1), c)
		})
		if err == nil && next != len(fields) {
			return errMalformed
		}
		return err
	}
}

// readObject fills a named tuple by key. Unknown keys are skipped, and missing ones get their default.
func readObject(b *vector.Builder, c *cursor, fields []reader) error {
	err := c.items('{', '}', func() error {
		key, _, err := c.value(true)
		if err != nil || !c.punctuation(':') {
			return errMalformed
		}
		switch i := slices.Index(b.Type().Names, string(key)); {
		case i >= 0 && b.Child(i).Len() == b.Len():
			return fields[i](b.Child(i), c)
		case i >= 0 || len(c.token()) == 0:
			return errMalformed
		}
		return nil
	})
	for i := range fields {
		if b.Child(i).Len() == b.Len() {
			b.Child(i).AppendDefault()
		}
	}
	return err
}
