package formats

import (
	"strings"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	plainText = "text/plain; charset=UTF-8"
	tabbed    = "text/tab-separated-values; charset=UTF-8"
	octets    = "application/octet-stream"
)

func init() {
	registerWithHeadings(
		Format{Name: "TabSeparated", Aliases: []string{"TSV"}, ContentType: tabbed, Extensions: []string{".tsv"}, Appendable: true},
		func(h Header, lines headings) Encoder { return newTabSeparated(h, lines, text.Escaped) })
	registerWithHeadings(
		Format{Name: "TabSeparatedRaw", Aliases: []string{"TSVRaw", "Raw"}, ContentType: tabbed, Appendable: true},
		func(h Header, lines headings) Encoder { return newTabSeparated(h, lines, text.Raw) })
	registerWithHeadings(
		Format{Name: "CSV", ContentType: "text/csv; charset=UTF-8", Extensions: []string{".csv"}, Appendable: true}, newCSV)
	register(
		Format{Name: "TSKV", ContentType: plainText, Appendable: true, New: newTSKV},
		Format{Name: "Values", ContentType: plainText, New: newValues},
		Format{Name: "Markdown", Aliases: []string{"MD"}, ContentType: plainText, Extensions: []string{".md"}, New: newMarkdown},
		Format{Name: "Null", ContentType: plainText, New: newNull},
	)
}

func lineEnd(crlf bool) string {
	if crlf {
		return "\r\n"
	}
	return "\n"
}

// afterBlankLines writes the totals and the extremes, each after an empty line.
func (r Row) afterBlankLines(summary Summary) (out []byte) {
	for _, block := range []vector.Block{summary.Totals, summary.Extremes} {
		for row := range block.Rows {
			if row == 0 {
				out = append(out, '\n')
			}
			out = r.Append(out, block, row)
		}
	}
	return out
}

func newTabSeparated(h Header, lines headings, style text.Style) Encoder {
	options, end := h.TextOptions(), lineEnd(h.Settings.TSVCRLF)
	row := NewRow(h.Columns, "", "\t", end, h.Settings.TSVNull, styled(style, options))
	head := lines.append(nil, h.Columns, "", "\t", end, text.StringWriter(style, options))
	return &Chunks{Head: head, NewAppender: row.NewAppender, Tail: row.afterBlankLines}
}

func newCSV(h Header, lines headings) Encoder {
	options, between, end := h.TextOptions(), h.Settings.CSVDelimiter, lineEnd(h.Settings.CSVCRLF)
	options.Null = &h.Settings.CSVNull
	row := NewRow(h.Columns, "", between, end, h.Settings.CSVNull, styled(text.CSV, options))
	var fields []types.Field
	for _, column := range h.Columns {
		fields = appendLeaves(fields, column)
	}
	head := lines.append(nil, fields, "", between, end, text.AppendCSV)
	return &Chunks{Head: head, NewAppender: row.NewAppender, Tail: row.afterBlankLines}
}

// appendLeaves names the fields that a tuple becomes in CSV.
func appendLeaves(fields []types.Field, column types.Field) []types.Field {
	if column.Type.Kind != types.Tuple || len(column.Type.Elems) == 0 {
		return append(fields, column)
	}
	for i, elem := range column.Type.Elems {
		fields = appendLeaves(fields, types.Field{Name: column.Name + "." + elementName(column.Type, i), Type: elem})
	}
	return fields
}

// elementName numbers a tuple's elements from 1 if they have no names.
func elementName(tuple *types.Type, i int) string {
	if tuple.Names != nil {
		return tuple.Names[i]
	}
	return string(text.AppendInt(nil, int64(i+1)))
}

func newTSKV(h Header) (Encoder, error) {
	key := func(name string) string {
		return strings.ReplaceAll(string(text.AppendEscaped(nil, []byte(name))), "=", `\=`) + "="
	}
	row := NewRow(h.Columns, "", "\t", "\n", h.Settings.TSVNull, styled(text.Escaped, h.TextOptions()))
	return &Chunks{NewAppender: row.keyed(h.Columns, key).NewAppender}, nil
}

func newValues(h Header) (Encoder, error) {
	row := NewRow(h.Columns, ",(", ",", ")", "NULL", styled(text.Quoted, h.TextOptions()))
	return &Chunks{NewAppender: row.NewAppender, Separator: 1}, nil
}

func newMarkdown(h Header) (Encoder, error) {
	head := append(headings(1).append(nil, h.Columns, "| ", " | ", " |\n", text.AppendEscaped), '|')
	for _, column := range h.Columns {
		if alignsRight(column.Type) {
			head = append(head, "-:|"...)
		} else {
			head = append(head, ":-|"...)
		}
	}
	row := NewRow(h.Columns, "| ", " | ", " |\n", h.Settings.TSVNull, styled(text.Escaped, h.TextOptions()))
	return &Chunks{Head: append(head, '\n'), NewAppender: row.NewAppender}, nil
}

func newNull(Header) (Encoder, error) {
	discard := func(out []byte, _ *vector.Arena, _ vector.Block) ([]byte, error) { return out, nil }
	return &Chunks{NewAppender: func() AppendBlock { return discard }, Sequential: true}, nil
}
