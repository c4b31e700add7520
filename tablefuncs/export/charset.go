package export

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	charsets "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// findCharset takes IANA's names, and then the looser ones of the web, such as utf8.
func findCharset(name string) (charsets.Encoding, error) {
	name = cmp.Or(name, "utf-8")
	if strings.EqualFold(name, "ascii") { // which on the web means Windows-1252
		name = "us-ascii"
	}
	charset, _ := ianaindex.IANA.Encoding(name)
	if charset == nil {
		charset, _ = htmlindex.Get(name)
	}
	if charset == nil {
		return nil, fault.BadArguments.Errorf("unknown charset %s", types.Quote(name))
	}
	if sample, err := charset.NewEncoder().String("a,\n"); err != nil || sample != "a,\n" {
		return nil, fault.NotImplemented.Errorf("charset %s is not supported, since it does not extend ASCII", types.Quote(name))
	}
	return charset, nil
}

// convertCharsets makes a text encoder decode its strings, and encode all that it writes. Escaping falls in between,
// where no part of a character can pass for a separator.
func (e *encoding) convertCharsets(format *formats.Format, encoder formats.Encoder) error {
	from, err := findCharset(e.FromCharset)
	if err != nil {
		return err
	}
	to, err := findCharset(e.ToCharset)
	if err != nil || from == to {
		return err
	}
	chunks, isChunks := encoder.(*formats.Chunks)
	if !isChunks || !format.IsText() || !format.Appendable && !strings.HasSuffix(strings.TrimSuffix(format.Name, "AndTypes"), "WithNames") {
		return fault.BadArguments.Errorf("format %s cannot be written in another charset", format.Name)
	}
	if _, err := to.NewEncoder().String(e.Separator); err != nil {
		return fault.CannotConvertCharset.Errorf("the separator has a character that %s lacks", e.ToCharset)
	}
	if chunks.Head, err = to.NewEncoder().Bytes(chunks.Head); err != nil {
		return fault.CannotConvertCharset.Errorf("a column's name has a character that %s lacks", e.ToCharset)
	}
	newPlain := chunks.NewAppender
	chunks.NewAppender = func() formats.AppendBlock {
		return (&converter{encoding: e, from: from, to: to, appendPlain: newPlain()}).append
	}
	return nil
}

type converter struct {
	*encoding
	from, to    charsets.Encoding
	appendPlain formats.AppendBlock
	plain       []byte
}

func (c *converter) append(out []byte, a *vector.Arena, block vector.Block) (_ []byte, err error) {
	if c.from != unicode.UTF8 {
		block = block.Flatten(a)
		for i, column := range block.Columns {
			var ok bool
			if block.Columns[i], ok = c.decode(column); !ok {
				return out, fault.CannotConvertCharset.Errorf("column %s holds bytes that are not %s", c.Columns[i].Name, c.FromCharset)
			}
		}
	}
	if c.plain, err = c.appendPlain(c.plain[:0], a, block); err != nil {
		return out, err
	}
	if out, _, err = transform.Append(c.to.NewEncoder(), out, c.plain); err != nil || !utf8.Valid(c.plain) {
		return out, c.blame(block)
	}
	return out, nil
}

// decode converts the strings of a vector that is flat at every level.
func (c *converter) decode(v *vector.Vector) (_ *vector.Vector, ok bool) {
	decoded := *v
	decoded.Children = make([]*vector.Vector, len(v.Children))
	for i, child := range v.Children {
		if decoded.Children[i], ok = c.decode(child); !ok {
			return nil, false
		}
	}
	if !v.Type.IsString() {
		return &decoded, true
	}
	data, offsets, decoder := []byte(nil), make([]uint32, v.Len+1), c.from.NewDecoder()
	for row := range v.Len {
		if !v.IsNull(row) {
			var err error
			// A decoder hides bad bytes behind U+FFFD.
			if data, _, err = transform.Append(decoder, data, v.Bytes(row)); err != nil || bytes.ContainsRune(data[offsets[row]:], utf8.RuneError) {
				if again, _ := c.from.NewEncoder().Bytes(data[offsets[row]:]); !bytes.Equal(again, v.Bytes(row)) {
					return nil, false
				}
			}
		}
		offsets[row+1] = uint32(len(data))
	}
	decoded.Data, decoded.Starts, decoded.Ends, decoded.Children = data, offsets[:v.Len], offsets[1:], nil
	return &decoded, true
}

// blame finds the column that could not be encoded.
func (c *converter) blame(block vector.Block) error {
	for i, column := range block.Columns {
		write, name := text.NewAppender(column.Type, text.Raw, text.Options{}), c.Columns[i].Name
		for row := range block.Rows {
			value := write(nil, column, row)
			if !utf8.Valid(value) {
				return fault.CannotConvertCharset.Errorf("column %s holds bytes that are not UTF-8; fromcharset says what they are", name)
			}
			if _, done, err := transform.Bytes(c.to.NewEncoder(), value); err != nil {
				lacking, _ := utf8.DecodeRune(value[done:])
				return fault.CannotConvertCharset.Errorf("column %s holds the character %#U, which %s lacks", name, lacking, c.ToCharset)
			}
		}
	}
	return fault.CannotConvertCharset.Errorf("a column's name has a character that %s lacks", c.ToCharset)
}
