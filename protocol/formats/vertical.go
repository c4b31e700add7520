package formats

import (
	"fmt"
	"strings"

	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() { register(Format{Name: "Vertical", ContentType: plainText, New: newVertical}) }

func newVertical(h Header) (Encoder, error) {
	cellsOf, shown := visibleCells(h, false), 0
	appendRows := func(out []byte, _ *vector.Arena, block vector.Block) ([]byte, error) {
		for row := 0; row < block.Rows && shown < h.Settings.PrettyMaxRows; row++ {
			shown++
			out = appendNumberedRecord(out, h.Columns, cellsOf(block, row), shown)
		}
		return out, nil
	}
	return &Chunks{NewAppender: func() AppendBlock { return appendRows }, Sequential: true, Tail: func(s Summary) (out []byte) {
		if int64(shown) < s.Rows {
			out = fmt.Appendf(out, "\nShowed first %d.\n", shown)
		}
		if s.Totals.Rows+s.Extremes.Rows > 0 {
			out = append(out, '\n')
		}
		if s.Totals.Rows > 0 {
			out = appendRecord(append(out, '\n'), "Totals:", len("Totals:"), h.Columns, cellsOf(s.Totals, 0))
		}
		for row, title := range []string{"Min:", "Max:"}[:s.Extremes.Rows] {
			out = appendRecord(append(out, '\n'), title, len(title), h.Columns, cellsOf(s.Extremes, row))
		}
		return out
	}}, nil
}

func appendNumberedRecord(out []byte, columns []types.Field, cells []string, number int) []byte {
	if number > 1 {
		out = append(out, '\n')
	}
	// ClickHouse underlines for the next number.
	return appendRecord(out, fmt.Sprintf("Row %d:", number), len(fmt.Sprintf("Row %d:", number+1)), columns, cells)
}

func appendRecord(out []byte, title string, underline int, columns []types.Field, cells []string) []byte {
	out = fmt.Appendf(out, "%s\n%s\n", title, strings.Repeat("─", underline))
	widest := 0
	for _, column := range columns {
		widest = max(widest, displayWidth(column.Name, 0))
	}
	for i, column := range columns {
		name := column.Name
		out = fmt.Appendf(out, "%s: %*s%s%s\n", name, widest-displayWidth(name, 0), "", cells[i], readableTip(column.Type, cells[i]))
	}
	return out
}
