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
	text.Writer
}

// NewRow returns a row whose cells, written as value says, lie between start and end.
func NewRow(columns []types.Field, start, between, end, null string, value func(*types.Type) text.Writer) Row {
	row := Row{Cells: make([]Cell, len(columns)), End: end}
	for i, column := range columns {
		row.Cells[i] = Cell{Prefix: start, Null: null, Writer: value(column.Type)}
		start = between
	}
	return row
}

func styled(style text.Style, options text.Options) func(*types.Type) text.Writer {
	return func(t *types.Type) text.Writer { return text.NewWriter(t, style, options) }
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
		cell := &r.Cells[i]
		out = append(out, cell.Prefix...)
		if v, at := block.Columns[i].At(row); v.IsNull(at) {
			out = append(out, cell.Null...)
		} else {
			out = cell.Value(out, v, at)
		}
	}
	return append(out, r.End...)
}

// sliceRows is how many rows are written at a time, so that their cells stay in the processor's cache.
const sliceRows = 1024

// NewAppender returns one goroutine's writer of blocks.
func (r Row) NewAppender() AppendBlock {
	var columns []*text.Column
	var joiner *text.Joiner
	cells := make([]text.Cells, len(r.Cells))
	return func(out []byte, a *vector.Arena, block vector.Block) ([]byte, error) {
		if block.Rows < smallBlock {
			for row := range block.Rows {
				out = r.Append(out, block, row)
			}
			return out, nil
		}
		if joiner == nil {
			var glue []string
			for _, cell := range r.Cells {
				columns, glue = append(columns, cell.NewColumn(cell.Null)), append(glue, cell.Prefix)
			}
			joiner = text.NewJoiner(append(glue, r.End)...)
		}
		for from := 0; from < block.Rows; from += sliceRows {
			to := min(from+sliceRows, block.Rows)
			for i, column := range columns {
				cells[i] = column.Write(a, block.Columns[i].Slice(a, from, to))
			}
			out = joiner.Append(out, cells, to-from)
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
