package formats

import (
	"encoding/binary"
	"slices"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	registerWithHeadings(Format{Name: "RowBinary", ContentType: octets, Appendable: true}, func(h Header, lines headings) Encoder {
		var head []byte
		if lines > 0 {
			head = lines.append(binary.AppendUvarint(nil, uint64(len(h.Columns))), h.Columns, "", "", "", appendSized)
		}
		return &Chunks{Head: head, NewAppender: NewRow(h.Columns, "", "", "", "\x01", binaryWriter).NewAppender}
	})
}

func appendSized(out, s []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s))), s...)
}

// wireWidth is the size of a value in ClickHouse's binary formats, or 0 if it varies.
func wireWidth(t *types.Type) int {
	const decimal32Digits = 9
	if t.Kind == types.Decimal && t.Precision <= decimal32Digits {
		return 4
	}
	return t.Layout().Width() + t.Size
}

func binaryWriter(t *types.Type) text.Writer { return text.Writer{Value: binaryAppender(t)} }

// binaryAppender writes a value in any encoding.
func binaryAppender(t *types.Type) text.Appender {
	value := binaryValueAppender(t)
	return func(out []byte, v *vector.Vector, row int) []byte {
		v, row = v.At(row)
		if !t.Nullable {
			return value(out, v, row)
		}
		if v.IsNull(row) {
			return append(out, 1)
		}
		return value(append(out, 0), v, row)
	}
}

func binaryValueAppender(t *types.Type) text.Appender {
	switch layout := t.Layout(); {
	case t.Kind == types.String:
		return func(out []byte, v *vector.Vector, row int) []byte { return appendSized(out, v.Bytes(row)) }
	case t.Kind == types.UUID:
		return appendWireUUID
	case layout == types.Bytes:
		return func(out []byte, v *vector.Vector, row int) []byte { return append(out, v.Bytes(row)...) }
	case layout == types.List:
		element := binaryAppender(t.Elem())
		return func(out []byte, v *vector.Vector, row int) []byte {
			out = binary.AppendUvarint(out, uint64(v.Offsets[row+1]-v.Offsets[row]))
			for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
				out = element(out, v.Children[0], int(at))
			}
			return out
		}
	case layout == types.Struct:
		var fields Row
		for _, elem := range t.Elems {
			fields.Cells = append(fields.Cells, Cell{Null: "\x01", Writer: binaryWriter(elem)})
		}
		return func(out []byte, v *vector.Vector, row int) []byte {
			return fields.Append(out, vector.Block{Columns: v.Children}, row)
		}
	}
	stride, size := t.Layout().Width(), wireWidth(t)
	return func(out []byte, v *vector.Vector, row int) []byte { return append(out, v.Data[row*stride:][:size]...) }
}

// appendWireUUID writes two little-endian halves, which are the stored bytes in reverse.
func appendWireUUID(out []byte, v *vector.Vector, row int) []byte {
	out = append(out, v.Bytes(row)...)
	slices.Reverse(out[len(out)-len(v.Bytes(row)):])
	return out
}
