package formats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// frame is how a table is drawn.
type frame uint8

const (
	fullFrame frame = iota
	compactFrame
	noFrame
)

// ClickHouse's defaults.
const (
	maxPaddedWidth   = 250
	footerRows       = 50
	readableAbove    = 1_000_000
	readableUpTo     = 1 << 53
	verticalMaxRows  = 10
	verticalMinWidth = 250
	verticalMinCells = 5
)

func init() {
	for drawn, name := range []string{"Pretty", "PrettyCompact", "PrettySpace"} {
		// No table has colours, and each is one block, so the variants are all the same.
		register(Format{
			Name: name, Aliases: []string{name + "NoEscapes", name + "MonoBlock", name + "NoEscapesMonoBlock"}, ContentType: plainText,
			New: func(h Header) (Encoder, error) { return newPretty(h, frame(drawn)), nil },
		})
	}
}

func alignsRight(t *types.Type) bool {
	return t.IsNumber() && t.Kind != types.Bool || types.Date <= t.Kind && t.Kind <= types.Interval
}

// displayWidth counts the cells that a terminal gives a line which starts at that column.
func displayWidth(line string, column int) int {
	end := column
	for _, r := range strings.ToValidUTF8(line, "") {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			end += 8 - end%8
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Cc):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			end += 2
		default:
			end++
		}
	}
	return end - column
}

// visibleCells returns the function that gives a row's values as people read them.
func visibleCells(h Header, tuplesAsJSON bool) func(vector.Block, int) []string {
	options := h.TextOptions()
	options.Null = new(visibleNull)
	appenders := make([]text.Appender, len(h.Columns))
	for i, column := range h.Columns {
		if appenders[i] = text.NewAppender(column.Type, text.Raw, options); tuplesAsJSON && column.Type.Names != nil {
			appenders[i] = indentedJSON(column.Type, options, "", "  ")
		}
	}
	return func(block vector.Block, row int) []string {
		cells := make([]string, len(appenders))
		for i, appender := range appenders {
			cells[i] = string(appender(nil, block.Columns[i], row))
		}
		return cells
	}
}

// readableTip spells out a large number.
func readableTip(t *types.Type, cell string) string {
	n, err := strconv.ParseFloat(cell, 64)
	if err != nil || !t.IsNumber() || !(readableAbove < math.Abs(n) && math.Abs(n) <= readableUpTo) {
		return ""
	}
	units := []string{"", "thousand", "million", "billion", "trillion", "quadrillion"}
	for ; len(units) > 1 && math.Abs(n) >= 1000; units = units[1:] {
		n /= 1000
	}
	return fmt.Sprintf(" -- %.2f %s", n, units[0])
}

func newPretty(h Header, drawn frame) Encoder {
	cellsOf := visibleCells(h, true)
	var rows [][]string
	collect := func(out []byte, _ *vector.Arena, block vector.Block) ([]byte, error) {
		for row := 0; row < block.Rows && len(rows) < h.Settings.PrettyMaxRows; row++ {
			rows = append(rows, cellsOf(block, row))
		}
		return out, nil
	}
	return &Chunks{NewAppender: func() AppendBlock { return collect }, Sequential: true, Tail: func(s Summary) []byte {
		out := newTable(h, drawn, rows).append(nil)
		if int64(len(rows)) < s.Rows {
			out = fmt.Appendf(out, "Showed %d out of %d rows.\n", len(rows), s.Rows)
		}
		if s.Totals.Rows > 0 {
			out = newTable(h, drawn, [][]string{cellsOf(s.Totals, 0)}).append(append(out, "\nTotals:\n"...))
		}
		if s.Extremes.Rows > 0 {
			out = newTable(h, drawn, [][]string{cellsOf(s.Extremes, 0), cellsOf(s.Extremes, 1)}).append(append(out, "\nExtremes:\n"...))
		}
		return out
	}}
}

type table struct {
	columns   []types.Field
	frame     frame
	rows      [][]string
	names     []string
	widths    []int
	starts    []int // where each column's text begins on a line, for tab stops
	margin    int   // the width of the row numbers
	multiline bool
}

func newTable(h Header, drawn frame, rows [][]string) *table {
	t := &table{columns: h.Columns, frame: drawn, rows: rows}
	if h.Settings.PrettyRowNumbers {
		t.margin = len(strconv.Itoa(len(rows))) + len(". ")
	}
	start := t.margin + 2
	for i, column := range h.Columns {
		widest := 0
		for _, row := range rows {
			t.multiline = t.multiline || strings.Contains(row[i], "\n")
			for line := range strings.SplitSeq(row[i], "\n") {
				widest = max(widest, displayWidth(line, start))
			}
		}
		widest = min(max(widest, displayWidth(column.Name, start)), maxPaddedWidth)
		t.names, t.widths, t.starts = append(t.names, column.Name), append(t.widths, widest), append(t.starts, start)
		start += widest + 3
	}
	return t
}

func (t *table) pad(i int, cell, fill string) string {
	padding := strings.Repeat(fill, max(t.widths[i]-displayWidth(cell, t.starts[i]), 0))
	if alignsRight(t.columns[i].Type) {
		return padding + cell
	}
	return cell + padding
}

// rule draws a line from its four pieces: left, fill, junction and right. It holds the names if there are any.
func (t *table) rule(out []byte, pieces string, names []string) []byte {
	p := strings.Split(pieces, "")
	cells := make([]string, len(t.widths))
	for i := range cells {
		if names != nil {
			cells[i] = names[i]
		}
		cells[i] = p[1] + t.pad(i, cells[i], p[1]) + p[1]
	}
	if t.frame == noFrame {
		return fmt.Appendf(out, "%*s%s\n", t.margin, "", strings.TrimSuffix(strings.Join(cells, " "), " "))
	}
	return fmt.Appendf(out, "%*s%s%s%s\n", t.margin, "", p[0], strings.Join(cells, p[2]), p[3])
}

func (t *table) isTooWide() bool {
	last := len(t.widths) - 1
	return len(t.rows) <= verticalMaxRows && len(t.columns) >= verticalMinCells &&
		(t.multiline || t.starts[last]+t.widths[last] >= verticalMinWidth)
}

func (t *table) append(out []byte) []byte {
	if len(t.rows) == 0 {
		return out
	}
	if t.isTooWide() {
		for i, row := range t.rows {
			out = appendNumberedRecord(out, t.columns, row, i+1)
		}
		return out
	}
	switch t.frame {
	case fullFrame:
		out = t.rule(t.rule(t.rule(out, "┏━┳┓", nil), "┃ ┃┃", t.names), "┡━╇┩", nil)
	case compactFrame:
		out = t.rule(out, "┌─┬┐", t.names)
	case noFrame:
		out = append(t.rule(out, "    ", t.names), '\n')
	}
	for i := range t.rows {
		if i > 0 && t.frame == fullFrame {
			out = t.rule(out, "├─┼┤", nil)
		}
		out = t.appendRow(out, i)
	}
	return t.appendFooter(out)
}

func (t *table) appendFooter(out []byte) []byte {
	switch named := len(t.rows) >= footerRows; {
	case t.frame == noFrame && named:
		return append(t.rule(append(out, '\n'), "    ", t.names), '\n')
	case t.frame == noFrame:
		return out
	case t.frame == fullFrame && named:
		return t.rule(t.rule(t.rule(out, "┢━╈┪", nil), "┃ ┃┃", t.names), "┗━┻┛", nil)
	case named:
		return t.rule(out, "└─┴┘", t.names)
	}
	return t.rule(out, "└─┴┘", nil)
}

func (t *table) appendRow(out []byte, index int) []byte {
	row, lines := t.rows[index], make([][]string, len(t.columns))
	for i, cell := range row {
		lines[i] = strings.Split(cell, "\n")
	}
	edge, between, number := "│", "│", ""
	if t.frame == noFrame {
		edge, between = "", " "
	}
	if t.margin > 0 {
		number = strconv.Itoa(index+1) + ". "
	}
	for n := range len(slices.MaxFunc(lines, func(a, b []string) int { return len(a) - len(b) })) {
		cells := make([]string, len(lines))
		for i, cell := range lines {
			before, line, after := " ", "", " "
			if n < len(cell) {
				line = cell[n]
			}
			if 0 < n && n < len(cell) {
				before = "↳"
			}
			if n+1 < len(cell) {
				after = "↴"
			}
			cells[i] = before + t.pad(i, line, " ") + after
		}
		out = fmt.Appendf(out, "%*s%s%s%s", t.margin, number, edge, strings.Join(cells, between), edge)
		if last := len(row) - 1; last == 0 || len(t.rows) == 1 {
			out = append(out, readableTip(t.columns[last].Type, row[last])...)
		}
		out, number = append(out, '\n'), ""
	}
	return out
}
