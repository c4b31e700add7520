package formats

import (
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Row describes a format that writes each row as its cells, one after another, and then End.
type Row struct {
	Cells []Cell
	End   string
}

// Cell is Prefix and then Null or a value.
type Cell struct {
	Prefix, Null string
	// Value is given rows that are not NULL, of a vector whose top level is flat.
	Value text.Appender
}

// NewRow returns a row whose cells, written as value says, lie between start and end.
func NewRow(columns []types.Field, start, between, end, null string, value func(*types.Type) text.Appender) Row {
	row := Row{Cells: make([]Cell, len(columns)), End: end}
	for i, column := range columns {
		row.Cells[i] = Cell{Prefix: start, Null: null, Value: value(column.Type)}
		start = between
	}
	return row
}

func styled(style text.Style, options text.Options) func(*types.Type) text.Appender {
	return func(t *types.Type) text.Appender { return text.NewValueAppender(t, style, options) }
}

// keyed puts each column's name, as key writes it, before its value.
func (r Row) keyed(columns []types.Field, key func(name string) string) Row {
	for i, column := range columns {
		r.Cells[i].Prefix += key(column.Name)
	}
	return r
}

// Append writes one row. It is for totals and the like.
func (r Row) Append(out []byte, block vector.Block, row int) []byte {
	for i := range r.Cells {
		v, at := block.Columns[i].At(row)
		out = r.Cells[i].append(out, v, at)
	}
	return append(out, r.End...)
}

func appendShort(out []byte, s string) []byte {
	if len(s) == 1 {
		return append(out, s[0])
	}
	return append(out, s...)
}

func (c *Cell) append(out []byte, v *vector.Vector, row int) []byte {
	out = appendShort(out, c.Prefix)
	if v.Nulls != nil && v.Nulls[row] != 0 {
		return append(out, c.Null...)
	}
	return c.Value(out, v, row)
}

// column is a cell and the vector that it is writing.
type column struct {
	Cell
	flat *vector.Vector
	// With codes, the cells are already written out, once for each row of base.
	codes   []uint32
	base    *vector.Vector
	text    []byte
	offsets []uint32
}

// A dictionary serves many blocks, so it pays to write out one that is somewhat larger than a block.
const baseRowsPerRow = 8

func (c *column) load(a *vector.Arena, v *vector.Vector) {
	if v.Encoding == vector.Flat || v.Base != c.base && (v.Len < smallBlock || v.Base.Len > baseRowsPerRow*v.Len) {
		c.flat, c.codes = v.Unwrap(a), nil
		return
	}
	if c.codes = v.Codes; v.Encoding == vector.Constant {
		c.codes = vector.Zeros[uint32](a, v.Len)
	}
	if v.Base != c.base {
		c.base, c.text, c.offsets = v.Base, c.text[:0], append(c.offsets[:0], 0)
		for row := range v.Base.Len {
			c.text = c.append(c.text, v.Base, row)
			c.offsets = append(c.offsets, uint32(len(c.text)))
		}
		c.text = append(c.text, make([]byte, shortCell)...)
	}
}

// shortCell is the size up to which a cell is copied as one array, which needs no call.
const shortCell = 32

func (c *column) appendCoded(out []byte, row int) []byte {
	code := c.codes[row]
	start, size := c.offsets[code], int(c.offsets[code+1]-c.offsets[code])
	if size > shortCell || cap(out)-len(out) < shortCell {
		return append(out, c.text[start:][:size]...)
	}
	cell := [shortCell]byte(c.text[start:])
	*(*[shortCell]byte)(out[len(out):cap(out)]) = cell
	return out[:len(out)+size]
}

// NewAppender returns one goroutine's writer of blocks.
func (r Row) NewAppender() AppendBlock {
	columns := make([]column, len(r.Cells))
	for i, cell := range r.Cells {
		columns[i].Cell = cell
	}
	return func(out []byte, a *vector.Arena, block vector.Block) ([]byte, error) {
		for i := range columns {
			columns[i].load(a, block.Columns[i])
		}
		for row := range block.Rows {
			for i := range columns {
				switch c := &columns[i]; {
				case c.codes != nil:
					out = c.appendCoded(out, row)
				case c.flat.Nulls == nil:
					out = c.Value(appendShort(out, c.Prefix), c.flat, row)
				default:
					out = c.append(out, c.flat, row)
				}
			}
			out = appendShort(out, r.End)
		}
		return out, nil
	}
}

// headings is how many lines, names and then types, precede the rows.
type headings int

var headingSuffixes = [...]string{"", "WithNames", "WithNamesAndTypes"}

// append writes the lines of names and types.
func (h headings) append(out []byte, columns []types.Field, start, between, end string, write func(out, s []byte) []byte) []byte {
	for line := range h {
		prefix := start
		for _, column := range columns {
			word := column.Name
			if line == 1 {
				word = column.Type.String()
			}
			out, prefix = write(append(out, prefix...), []byte(word)), between
		}
		out = append(out, end...)
	}
	return out
}

// registerWithHeadings registers a format and its forms with names, and with names and types.
func registerWithHeadings(plain Format, create func(Header, headings) Encoder) {
	for lines, suffix := range headingSuffixes {
		format := plain
		if lines > 0 {
			format = Format{Name: plain.Name + suffix, ContentType: plain.ContentType}
			for _, alias := range plain.Aliases {
				format.Aliases = append(format.Aliases, alias+suffix)
			}
		}
		format.New = func(h Header) (Encoder, error) { return create(h, headings(lines)), nil }
		register(format)
	}
}
