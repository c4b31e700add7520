package formats

import (
	"strconv"

	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/vector"
)

// MaxColumnarJSONBytes bounds the formats that can write nothing before they have the last row.
const MaxColumnarJSONBytes = 256 << 20

func init() {
	for name, create := range map[string]func(jsonFormat) Encoder{
		"JSONColumns":             jsonFormat.columnsObject,
		"JSONCompactColumns":      jsonFormat.columnsArray,
		"JSONColumnsWithMetadata": jsonFormat.columnsDocument,
		"JSONObjectEachRow":       jsonFormat.numberedRows,
	} {
		register(Format{Name: name, ContentType: jsonText, New: func(h Header) (Encoder, error) {
			return create(jsonFormat{h, h.TextOptions(), false}), nil
		}})
	}
}

func (j jsonFormat) columnsObject() Encoder {
	return j.columns("{\n", "\t", true, func(Summary) string { return "\n}\n" })
}

func (j jsonFormat) columnsArray() Encoder {
	return j.columns("[\n", "\t", false, func(Summary) string { return "\n]\n" })
}

func (j jsonFormat) columnsDocument() Encoder {
	return j.columns(j.documentHead()+"\t{\n", "\t\t", true, func(s Summary) string { return "\n\t},\n\n" + string(j.documentTail(s, false)) })
}

// columns writes a line for each column, with all its values in an array.
func (j jsonFormat) columns(head, margin string, keyed bool, tail func(Summary) string) Encoder {
	const comma = ", "
	lines, size := make([][]byte, len(j.Columns)), 0
	gather := func(out []byte, _ *vector.Arena, block vector.Block) ([]byte, error) {
		for i, column := range block.Columns {
			value, before := text.NewAppender(column.Type, text.JSON, j.options), len(lines[i])
			for row := range block.Rows {
				lines[i] = append(value(lines[i], column, row), comma...)
			}
			if size += len(lines[i]) - before; size > MaxColumnarJSONBytes {
				return out, fault.TooManyRowsOrBytes.Errorf("a result in columns of JSON may have at most %d bytes", MaxColumnarJSONBytes)
			}
		}
		return out, nil
	}
	return &Chunks{Sequential: true, NewAppender: func() AppendBlock { return gather }, Tail: func(s Summary) []byte {
		out, before := []byte(head), margin
		for i, line := range lines {
			if out, before = append(out, before...), ",\n"+margin; keyed {
				out = append(out, j.quote(j.Columns[i].Name)+": "...)
			}
			out = append(append(append(out, '['), line[:max(len(line)-len(comma), 0)]...), ']')
		}
		return validUTF8(append(out, tail(s)...), 0)
	}}
}

// numberedRows is one object, with a member for each row.
func (j jsonFormat) numberedRows() Encoder {
	object, count := j.object(`": `, ""), int64(0)
	appendRows := func(out []byte, _ *vector.Arena, block vector.Block) ([]byte, error) {
		for row := range block.Rows {
			count++
			out = object.Append(strconv.AppendInt(append(out, ",\n\t\"row_"...), count, 10), block, row)
		}
		return out, nil
	}
	return &Chunks{
		Head: []byte("{\n"), Separator: len(",\n"), Sequential: true, NewAppender: func() AppendBlock { return appendRows },
		Tail: func(Summary) []byte { return []byte("\n}\n") },
	}
}
