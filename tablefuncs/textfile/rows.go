package textfile

import (
	"bytes"
	"errors"
	"fmt"

	"floegate/exec/memory"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// rows collects the wanted columns of one piece.
type rows struct {
	*splitter
	columns []column
	count   int
	account *memory.Account
	// strings is the piece followed by the values that it spells with escapes.
	strings []byte
}

// column is a String one, which points into the piece, or else has a builder.
type column struct {
	types.Field
	filled       int
	starts, ends []uint32
	nulls        []uint8
	builder      *vector.Builder
	// parse takes a value without its quotes and escapes, or a container as it is written.
	parse text.Parser
}

func (p *parts) newRows(s *splitter, account *memory.Account) *rows {
	r := &rows{splitter: s, account: account, strings: s.data, columns: make([]column, len(p.fields))}
	options, lines := text.Options{Zone: p.q.Zone, Null: &s.Null, Strict: true}, bytes.Count(s.data, []byte{'\n'})+1
	expected := min(lines, len(s.data)/max(len(p.fields), 1)+1)
	for i, field := range p.fields {
		c, style := &r.columns[i], text.Raw
		if c.Name, c.Type = field.Name, field.Type; c.Type.Kind == types.String {
			c.starts, c.ends = memory.Grow(account, c.starts, expected), memory.Grow(account, c.ends, expected)
			continue
		}
		if s.Style == text.JSON && c.Type.IsContainer() {
			style = text.JSON
		}
		c.builder, c.parse = vector.NewBuilder(c.Type, account), text.NewParser(c.Type, style, options)
		c.builder.Reserve(expected + 16)
	}
	return r
}

var errBadEscape = errors.New("a string has a malformed escape")

func (r *rows) add(c *column, value cell) (err error) {
	spelled, ok := r.text(value), true
	switch {
	case len(spelled) == len(r.Null) && string(spelled) == r.Null && (!value.quoted || !c.Type.IsString()),
		len(spelled) == 0 && !c.Type.IsString():
		r.addDefault(c)
		return nil
	case c.builder == nil && value.escaped:
		start := len(r.strings)
		r.strings, ok = r.appendValue(r.strings, value)
		r.addString(c, uint32(start), uint32(len(r.strings)))
	case c.builder == nil:
		r.addString(c, value.start, value.end)
	default:
		if value.escaped && (r.Style != text.Escaped || !c.Type.IsContainer()) {
			r.scratch, ok = r.appendValue(r.scratch[:0], value)
			spelled = r.scratch
		}
		err = c.parse(c.builder, spelled)
	}
	if !ok {
		err = errBadEscape
	}
	if c.filled++; err != nil {
		return r.errorAt(int(value.start), fmt.Errorf("column %s: %w", c.Name, err))
	}
	return nil
}

func (r *rows) addString(c *column, start, end uint32) {
	c.starts, c.ends = append(c.starts, start), append(c.ends, end)
}

func (r *rows) addDefault(c *column) {
	if c.filled++; c.builder != nil {
		c.builder.AppendDefault()
		return
	}
	if r.addString(c, 0, 0); c.Type.Nullable {
		c.nulls = memory.Extend(r.account, c.nulls, c.filled)
		c.nulls[c.filled-1] = 1
	}
}

// endRow gives the columns that the record lacked their default.
func (r *rows) endRow(given int) {
	if r.count++; given == len(r.columns) {
		return
	}
	for i := range r.columns {
		if c := &r.columns[i]; c.filled < r.count {
			r.addDefault(c)
		}
	}
}

func (r *rows) block() vector.Block {
	block := vector.Block{Rows: r.count}
	for _, c := range r.columns {
		if c.builder != nil {
			block.Columns = append(block.Columns, c.builder.Vector())
			continue
		}
		if c.nulls != nil {
			c.nulls = memory.Extend(r.account, c.nulls, r.count)
		}
		block.Columns = append(block.Columns, &vector.Vector{Type: c.Type, Len: r.count, Data: r.strings, Starts: c.starts, Ends: c.ends, Nulls: c.nulls})
	}
	return block
}
