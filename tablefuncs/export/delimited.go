package export

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// emptyText tells the empty string from NULL, which is an empty field.
const emptyText = `""`

// escaper puts a backslash before what would otherwise end a field. Since it does so for the separator's first character
// wherever that stands, a reader that goes from left to right never mistakes part of a value for a separator.
type escaper struct{ mark []byte }

func (e escaper) append(out, value []byte) []byte {
	switch {
	case len(value) == 0:
		return append(out, emptyText...)
	case string(value) == emptyText:
		return append(out, `\`+emptyText...)
	case text.IsPlain(value, '\\', e.mark[0]):
		return append(out, value...)
	}
	for i, c := range value {
		if c == '\\' || c == '\n' || c == '\r' || c == e.mark[0] && bytes.HasPrefix(value[i:], e.mark) {
			out = append(out, '\\')
		}
		out = append(out, c)
	}
	return out
}

// writer escapes the text of a type, if that can ever be needed.
func (e escaper) writer(t *types.Type, bare text.Writer) text.Writer {
	escaped := text.StringsWriter(e.append, [4]byte{'\\', '"', e.mark[0]})
	if t.IsString() {
		return escaped
	}
	if !t.IsContainer() && !t.IsEnum() && !bytes.ContainsAny(e.mark, "0123456789abcdefint.:- ") {
		return bare
	}
	return bare.Then(escaped)
}

// delimitedRow is Vertica's text, which escaping makes exact.
func (e *encoding) delimitedRow(h formats.Header, end string) (row formats.Row, header []byte, err error) {
	_, size := utf8.DecodeRuneInString(e.Separator)
	escape := escaper{[]byte(e.Separator[:size])}
	if e.Escape && (size == 0 || strings.ContainsAny(e.Separator, "\\\n\r") || e.Separator[0] == '"') {
		return row, nil, fault.BadArguments.Errorf(
			"a separator that is empty, begins with a quote, or holds a backslash or a line break needs escape = 0")
	}
	options := text.Options{Zone: h.Zone, True: "t", False: "f", TrailingZeros: true}
	value := func(t *types.Type) text.Writer {
		bare := text.NewWriter(t, text.Raw, options)
		if t.Kind == types.Interval {
			bare = text.Writer{Value: intervalAppender(t.Unit)}
		}
		if e.Escape {
			return escape.writer(t, bare)
		}
		return bare
	}
	row = formats.NewRow(h.Columns, "", e.Separator, end, "", value)
	for i := 0; e.Header && i < len(h.Columns); i++ {
		name := vector.OfStrings(types.Of(types.String), h.Columns[i].Name)
		if header = value(name.Type).Value(append(header, row.Cells[i].Prefix...), name, 0); i == len(h.Columns)-1 {
			header = append(header, end...)
		}
	}
	return row, header, nil
}

func (e *encoding) newDelimited(h formats.Header) (formats.Encoder, error) {
	row, header, err := e.delimitedRow(h, "\n")
	return &formats.Chunks{Head: header, NewAppender: row.NewAppender}, err
}

// intervalAppender writes SQL's two forms: years-months, and days hh:mm:ss.
func intervalAppender(unit types.Unit) text.Appender {
	const day = 86400
	factor := [...]uint64{1, 1, 1, 1, 60, 3600, day, 7 * day, 1, 3, 12}[unit]
	scale := 3 * max(int(types.Second)-int(unit), 0)
	perSecond := uint64(types.Pow10[scale])
	return func(out []byte, v *vector.Vector, row int) []byte {
		n := uint64(v.Int(row))
		if v.Int(row) < 0 {
			out, n = append(out, '-'), -n
		}
		if n *= factor; unit >= types.Month {
			return text.AppendUint(append(text.AppendUint(out, n/12), '-'), n%12)
		}
		out = append(text.AppendUint(out, n/perSecond/day), ' ')
		return text.AppendDuration(out, int64(n%(perSecond*day)), scale)
	}
}

// lineSink returns the lines to the client.
type lineSink struct {
	row    formats.Row
	header []byte
}

func newLineSink(q *query.Context, p *parameters, columns []types.Field) (*lineSink, error) {
	e := encoding{Separator: p.textOr("separator", "|"), Escape: p.flag("escape", true), Header: p.flag("header", false)}
	row, header, err := e.delimitedRow(formats.Header{Columns: columns, Zone: q.Zone}, "")
	return &lineSink{row, header}, err
}

var lineColumns = []types.Field{{Name: "result", Type: types.Of(types.String)}}

func (*lineSink) String() string                      { return "lines to the client" }
func (*lineSink) Columns() []types.Field              { return lineColumns }
func (*lineSink) Parallel([]query.Node) bool          { return false }
func (*lineSink) Repeatable() bool                    { return true }
func (*lineSink) Effects() (writes, runsCommand bool) { return false, false }

func (s *lineSink) Open(_ context.Context, _ *query.Context, report vector.Emit) (source.Writer, error) {
	w := &lineWriter{row: s.row, report: report}
	if s.header == nil {
		return w, nil
	}
	return w, w.send(s.header, []uint32{0, uint32(len(s.header))})
}

type lineWriter struct {
	row    formats.Row
	mu     sync.Mutex
	report vector.Emit
}

func (w *lineWriter) send(lines []byte, offsets []uint32) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.report(vector.Block{Columns: []*vector.Vector{vector.NewBytes(nil, lineColumns[0].Type, lines, offsets)}, Rows: len(offsets) - 1})
}

func (w *lineWriter) Lane() (vector.Emit, error) {
	var lines []byte
	return func(block vector.Block) error {
		offsets := make([]uint32, block.Rows+1)
		lines = lines[:0]
		for row := range block.Rows {
			lines = w.row.Append(lines, block, row)
			offsets[row+1] = uint32(len(lines))
		}
		return w.send(lines, offsets)
	}, nil
}

func (*lineWriter) Finish(context.Context) error { return nil }
func (*lineWriter) Commit(context.Context) error { return nil }
func (*lineWriter) Abort()                       {}
