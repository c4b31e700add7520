package text

import (
	"slices"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Writer writes the values of one type. It is safe for concurrent use.
type Writer struct {
	// Value is given rows that are not NULL, of a vector whose top level is flat.
	Value Appender
	// newKernel, if set, returns a faster way to write many.
	newKernel func() kernel
}

// kernel appends the text of each row of a flat vector to c.Text, and sets its bounds. NULL rows may get any bounds.
type kernel func(c *Cells, a *vector.Arena, v *vector.Vector)

// NewWriter returns the writer of a type.
func NewWriter(t *types.Type, style Style, options Options) Writer {
	w := Writer{Value: NewValueAppender(t, style, options)}
	always := func(k kernel) func() kernel { return func() kernel { return k } }
	switch quoted := style == JSON && options.QuoteInt64 && t.Layout().Width() == 8; {
	case t.IsString():
		return StringsWriter(StringWriter(style, options), specialBytes[style])
	case t.Kind == types.Bool:
		w.newKernel = always(boolKernel(w.Value))
	case t.IsInteger() && !quoted:
		w.newKernel = always(integerKernels[t.Layout()])
	case t.Kind == types.Decimal && t.Layout() == types.I64 && (style != JSON || !options.QuoteDecimals):
		w.newKernel = always(decimalKernel(t.Scale, options.TrailingZeros, w.Value))
	case t.Kind == types.Float64:
		w.newKernel = always(floatKernel(w.Value))
	case t.IsDate():
		w.newKernel = always(repeatKernel(w.Value))
	case t.IsDateTime() && options.TimeFormat == SimpleTime:
		w.newKernel = always(momentKernel(t, w.Value, style >= Quoted))
	case t.Kind == types.Array && (style != CSV || t.Elem().IsNumber() || t.Elem().IsString()):
		w.newKernel = arrayKernel(t, w.Value, style, options)
	}
	return w
}

// Then returns a writer that passes the text of each value, as a string, to next.
func (w Writer) Then(next Writer) Writer {
	asStrings := types.Of(types.String)
	return Writer{
		Value: func(out []byte, v *vector.Vector, row int) []byte {
			text := w.Value(nil, v, row)
			return next.Value(out, vector.NewBytes(nil, asStrings, text, []uint32{0, uint32(len(text))}), 0)
		},
		newKernel: func() kernel {
			first, second := w.NewColumn(""), next.NewColumn("")
			return func(c *Cells, a *vector.Arena, v *vector.Vector) {
				cells := first.Write(a, v)
				second.fill(c, a, a.Header(vector.Vector{Type: asStrings, Len: v.Len, Data: cells.Text, Starts: cells.Starts, Ends: cells.Ends}))
			}
		},
	}
}

// Cells is the text of a vector's rows: row i is Text[Starts[i]:Ends[i]], and simd.Slack bytes follow the last.
type Cells struct {
	Text         []byte
	Starts, Ends []uint32
}

// Column writes the successive vectors of one column, for one goroutine.
type Column struct {
	fill kernel
	null string
	own  Cells
	// entries is the text of base, the dictionary that was met last.
	base    *vector.Vector
	entries Cells
}

// NewColumn returns a column that writes NULL as null.
func (w Writer) NewColumn(null string) *Column {
	if w.newKernel != nil {
		return &Column{fill: w.newKernel(), null: null}
	}
	return &Column{null: null, fill: func(c *Cells, _ *vector.Arena, v *vector.Vector) { c.fillEach(v, w.Value) }}
}

func (c *Cells) fillEach(v *vector.Vector, value Appender) {
	text, starts, ends := c.Text, c.Starts, c.Ends
	for row := range starts {
		if starts[row] = uint32(len(text)); v.Nulls == nil || v.Nulls[row] == 0 {
			text = value(text, v, row)
		}
		ends[row] = uint32(len(text))
	}
	c.Text = text
}

func (c *Column) write(into *Cells, a *vector.Arena, v *vector.Vector) {
	into.Text = append(into.Text[:0], c.null...)
	into.Starts, into.Ends = slices.Grow(into.Starts[:0], v.Len)[:v.Len], slices.Grow(into.Ends[:0], v.Len)[:v.Len]
	if c.fill(into, a, v); v.Nulls != nil {
		starts, ends, nullEnd := into.Starts, into.Ends, uint32(len(c.null))
		for row, null := range v.Nulls[:v.Len] {
			keep := uint32(null) - 1
			starts[row], ends[row] = starts[row]&keep, ends[row]&keep|nullEnd&^keep
		}
	}
	into.Text = append(into.Text, make([]byte, simd.Slack)...)
}

// entriesPerRow bounds the dictionaries that are written out whole. One serves many vectors, so it may well be larger.
const entriesPerRow = 32

// Write returns the text of a vector in any encoding. It lasts until the next call, or the arena's reset.
func (c *Column) Write(a *vector.Arena, v *vector.Vector) Cells {
	if v.Encoding == vector.Flat || v.Base != c.base && v.Base.Len > entriesPerRow*v.Len {
		c.write(&c.own, a, v.Unwrap(a))
		return c.own
	}
	if v.Base != c.base {
		c.base = v.Base
		c.write(&c.entries, a, v.Base)
	}
	cells, codes := Cells{c.entries.Text, vector.Alloc[uint32](a, v.Len), vector.Alloc[uint32](a, v.Len)}, v.Codes
	if v.Encoding == vector.Constant {
		codes = vector.Zeros[uint32](a, v.Len)
	}
	simd.Gather(cells.Starts, c.entries.Starts, codes)
	simd.Gather(cells.Ends, c.entries.Ends, codes)
	return cells
}

// Joiner makes lines of cells, for one goroutine.
type Joiner struct {
	// parts has one for each column, and one with no text whose prefix ends the line.
	parts []simd.Part
}

// NewJoiner takes the text before each column, and then that after the last.
func NewJoiner(glue ...string) *Joiner {
	j := &Joiner{make([]simd.Part, len(glue))}
	for i, text := range glue {
		j.parts[i].Prefix = slices.Grow([]byte(text), simd.Slack)
		j.parts[i].Text = j.parts[i].Prefix
	}
	return j
}

// Append appends a line for each of that many rows.
func (j *Joiner) Append(out []byte, columns []Cells, rows int) []byte {
	for i, c := range columns {
		j.parts[i].Text, j.parts[i].Starts, j.parts[i].Ends = c.Text, c.Starts, c.Ends
	}
	if last := &j.parts[len(columns)]; len(last.Starts) < rows {
		last.Starts = make([]uint32, rows)
		last.Ends = last.Starts
	}
	return simd.Interleave(out, j.parts, rows)
}
