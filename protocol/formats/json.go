package formats

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	jsonText  = "application/json; charset=UTF-8"
	jsonLines = "application/x-ndjson; charset=UTF-8"
	// visibleNull is NULL in the formats meant for people.
	visibleNull = "ᴺᵁᴸᴸ"
)

func init() {
	for _, word := range []string{"", "Strings"} {
		j := func(h Header) jsonFormat { return jsonFormat{h, h.TextOptions(), word != ""} }
		eachRow := Format{Name: "JSON" + word + "EachRow", ContentType: jsonLines, Appendable: true,
			New: func(h Header) (Encoder, error) { return &Chunks{NewAppender: j(h).object("", "\n").NewAppender}, nil }}
		if word == "" {
			eachRow.Aliases, eachRow.Extensions = []string{"NDJSON", "JSONLines", "JSONL"}, []string{".jsonl", ".ndjson"}
		}
		register(eachRow,
			Format{Name: "JSON" + word, ContentType: jsonText, New: func(h Header) (Encoder, error) { return j(h).document(false), nil }},
			Format{Name: "JSONCompact" + word, ContentType: jsonText, New: func(h Header) (Encoder, error) { return j(h).document(true), nil }},
			Format{Name: "JSON" + word + "EachRowWithProgress", ContentType: jsonText, New: func(h Header) (Encoder, error) { return j(h).events(), nil }})
		registerWithHeadings(Format{Name: "JSONCompact" + word + "EachRow", ContentType: jsonLines, Appendable: true},
			func(h Header, lines headings) Encoder {
				head := lines.append(nil, h.Columns, "[", ", ", "]\n", text.StringWriter(text.JSON, h.TextOptions()))
				return &Chunks{Head: head, NewAppender: j(h).array("", "\n").NewAppender}
			})
	}
	byName["json"].Extensions = []string{".json"}
	register(Format{Name: "PrettyJSONEachRow", Aliases: []string{"PrettyJSONLines", "PrettyNDJSON"}, ContentType: jsonLines, Appendable: true,
		New: func(h Header) (Encoder, error) {
			j := jsonFormat{h, h.TextOptions(), false}
			return &Chunks{NewAppender: j.indented("", "\n", "", "    ", true).NewAppender}, nil
		}})
}

// JSONRow is a row of JSONEachRow.
func JSONRow(h Header) Row { return jsonFormat{h, h.TextOptions(), false}.object("", "\n") }

type jsonFormat struct {
	Header
	options text.Options
	// strings writes every value as the JSON string of its plain text.
	strings bool
}

func (j jsonFormat) quote(s string) string {
	return string(text.StringWriter(text.JSON, j.options)(nil, []byte(s)))
}

func (j jsonFormat) row(start, between, end string, value func(*types.Type) text.Writer) Row {
	if !j.strings {
		return NewRow(j.Columns, start, between, end, "null", value)
	}
	quote := text.StringWriter(text.JSON, j.options)
	return NewRow(j.Columns, start, between, end, j.quote(visibleNull), func(t *types.Type) text.Writer {
		plain := text.NewValueAppender(t, text.Raw, j.options)
		return text.Writer{Value: func(out []byte, v *vector.Vector, row int) []byte {
			bare := plain(out, v, row)
			return append(bare[:len(out)], quote(bare, bare[len(out):])[len(bare):]...)
		}}
	})
}

func (j jsonFormat) object(before, after string) Row {
	row := j.row(before+"{", ",", "}"+after, styled(text.JSON, j.options))
	return row.keyed(j.Columns, func(name string) string { return j.quote(name) + ":" })
}

func (j jsonFormat) array(before, after string) Row {
	return j.row(before+"[", ", ", "]"+after, styled(text.JSON, j.options))
}

// indented is an object with a line for each column and, if deep, for each entry of a tuple or a map.
func (j jsonFormat) indented(before, after, margin, step string, deep bool) Row {
	value := styled(text.JSON, j.options)
	if deep {
		value = func(t *types.Type) text.Writer {
			if !t.IsContainer() {
				return text.NewWriter(t, text.JSON, j.options)
			}
			return text.Writer{Value: indentedJSON(t, j.options, margin+step, step)}
		}
	}
	row := j.row(before+margin+"{\n"+margin+step, ",\n"+margin+step, "\n"+margin+"}"+after, value)
	return row.keyed(j.Columns, func(name string) string { return j.quote(name) + ": " })
}

// indentedJSON spreads tuples, maps and arrays of containers over lines.
func indentedJSON(t *types.Type, options text.Options, margin, step string) text.Appender {
	inner := margin + step
	switch {
	case t.Kind == types.Map:
		return indentedList("{}", margin, step, indentedEntry(t.Elem(), options, inner, step))
	case t.Kind == types.Array && t.Elem().IsContainer():
		return indentedList("[]", margin, step, indentedJSON(t.Elem(), options, inner, step))
	case t.Kind != types.Tuple || len(t.Elems) == 0:
		return text.NewAppender(t, text.JSON, options)
	}
	named := t.Names != nil && !options.TuplesAsArrays
	row, prefix := Row{End: "\n" + margin + "]"}, "[\n"
	if named {
		row.End, prefix = "\n"+margin+"}", "{\n"
	}
	for i, elem := range t.Elems {
		if prefix += inner; named {
			prefix += string(text.AppendJSON(nil, []byte(t.Names[i]))) + ": "
		}
		row.Cells = append(row.Cells, Cell{Prefix: prefix, Null: "null", Writer: text.Writer{Value: indentedJSON(elem, options, inner, step)}})
		prefix = ",\n"
	}
	return func(out []byte, v *vector.Vector, at int) []byte {
		v, at = v.At(at)
		return row.Append(out, vector.Block{Columns: v.Children}, at)
	}
}

func indentedEntry(entry *types.Type, options text.Options, margin, step string) text.Appender {
	key, value := text.NewAppender(entry.Elems[0], text.Raw, options), indentedJSON(entry.Elems[1], options, margin, step)
	return func(out []byte, v *vector.Vector, row int) []byte {
		v, row = v.At(row)
		return value(append(text.AppendJSON(out, key(nil, v.Children[0], row)), ": "...), v.Children[1], row)
	}
}

func indentedList(brackets, margin, step string, element text.Appender) text.Appender {
	return func(out []byte, v *vector.Vector, row int) []byte {
		v, row = v.At(row)
		if v.Offsets[row] == v.Offsets[row+1] {
			return append(out, brackets...)
		}
		before := brackets[:1]
		for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
			out, before = element(append(out, before+"\n"+margin+step...), v.Children[0], int(at)), ","
		}
		return append(out, "\n"+margin+brackets[1:]...)
	}
}

func validUTF8(out []byte, from int) []byte {
	if utf8.Valid(out[from:]) {
		return out
	}
	return append(out[:from], bytes.ToValidUTF8(out[from:], []byte("\uFFFD"))...)
}

// document is the JSON and JSONCompact families: one object, which must be valid UTF-8.
func (j jsonFormat) document(compact bool) Encoder {
	data := j.indented(",\n", "", "\t\t", "\t", true)
	if compact {
		data = j.array(",\n\t\t", "")
	}
	newAppender := func() AppendBlock {
		appendRows := data.NewAppender()
		return func(out []byte, a *vector.Arena, block vector.Block) ([]byte, error) {
			grown, err := appendRows(out, a, block)
			return validUTF8(grown, len(out)), err
		}
	}
	return &Chunks{
		Head: validUTF8([]byte(j.documentHead()+"\t[\n"), 0), NewAppender: newAppender, Separator: len(",\n"),
		Tail: func(s Summary) []byte { return append([]byte("\n\t],\n\n"), j.documentTail(s, compact)...) },
	}
}

// documentHead is all that precedes the value of "data".
func (j jsonFormat) documentHead() string {
	metas := make([]string, len(j.Columns))
	for i, column := range j.Columns {
		metas[i] = fmt.Sprintf("\t\t{\n\t\t\t\"name\": %s,\n\t\t\t\"type\": %s\n\t\t}", j.quote(column.Name), j.quote(column.Type.String()))
	}
	return "{\n\t\"meta\":\n\t[\n" + strings.Join(metas, ",\n") + "\n\t],\n\n\t\"data\":\n"
}

// documentTail is the members that follow "data".
func (j jsonFormat) documentTail(s Summary, compact bool) (out []byte) {
	member := func(margin, name string) Row { return j.indented(margin+`"`+name+"\":\n", "", margin, "\t", false) }
	if compact {
		member = func(margin, name string) Row { return j.array(margin+`"`+name+`": `, "") }
	}
	if s.Totals.Rows > 0 {
		out = append(member("\t", "totals").Append(out, s.Totals, 0), ",\n\n"...)
	}
	if s.Extremes.Rows > 0 {
		out = member("\t\t", "min").Append(append(out, "\t\"extremes\":\n\t{\n"...), s.Extremes, 0)
		out = append(member("\t\t", "max").Append(append(out, ",\n"...), s.Extremes, 1), "\n\t},\n\n"...)
	}
	out = fmt.Appendf(out, "\t\"rows\": %d", s.Rows)
	if s.Limited {
		out = fmt.Appendf(out, ",\n\n\t\"rows_before_limit_at_least\": %d", s.RowsBeforeLimit)
	}
	if j.Settings.WriteStatistics {
		out = fmt.Appendf(out, ",\n\n\t\"statistics\":\n\t{\n\t\t\"elapsed\": %s,\n\t\t\"rows_read\": %d,\n\t\t\"bytes_read\": %d\n\t}",
			text.AppendFloat(nil, s.Elapsed.Seconds(), 64), s.ReadRows, s.ReadBytes)
	}
	return validUTF8(append(out, "\n}\n"...), 0)
}

// events is JSONEachRowWithProgress: each line is an object whose one key says what it holds.
func (j jsonFormat) events() Encoder {
	metas := make([]string, len(j.Columns))
	for i, column := range j.Columns {
		metas[i] = `{"name":` + j.quote(column.Name) + `,"type":` + j.quote(column.Type.String()) + "}"
	}
	event := func(name string) Row { return j.object(`{"`+name+`":`, "}\n") }
	head := `{"meta":[` + strings.Join(metas, ",") + "]}\n"
	return &Chunks{Head: []byte(head), NewAppender: event("row").NewAppender, Tail: func(s Summary) (out []byte) {
		if s.Totals.Rows > 0 {
			out = event("totals").Append(out, s.Totals, 0)
		}
		if s.Extremes.Rows > 0 {
			out = event("max").Append(event("min").Append(out, s.Extremes, 0), s.Extremes, 1)
		}
		out = fmt.Appendf(out, `{"progress":{"read_rows":"%d","read_bytes":"%d","elapsed_ns":"%d"}}`+"\n", s.ReadRows, s.ReadBytes, s.Elapsed)
		if s.Limited {
			out = fmt.Appendf(out, `{"rows_before_limit_at_least":%d}`+"\n", s.RowsBeforeLimit)
		}
		return out
	}}
}
