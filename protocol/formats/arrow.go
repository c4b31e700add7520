package formats

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	register(
		Format{Name: "Arrow", ContentType: octets, Extensions: []string{".arrow", ".feather"},
			New: func(h Header) (Encoder, error) { return newArrow(h, true) }},
		Format{Name: "ArrowStream", ContentType: octets, Extensions: []string{".arrows"},
			New: func(h Header) (Encoder, error) { return newArrow(h, false) }},
	)
}

var plainArrowTypes = map[types.Kind]arrow.DataType{
	types.Nothing: arrow.Null, types.Bool: arrow.FixedWidthTypes.Boolean, types.String: arrow.BinaryTypes.String,
	types.UInt8: arrow.PrimitiveTypes.Uint8, types.UInt16: arrow.PrimitiveTypes.Uint16,
	types.UInt32: arrow.PrimitiveTypes.Uint32, types.UInt64: arrow.PrimitiveTypes.Uint64,
	types.Int8: arrow.PrimitiveTypes.Int8, types.Int16: arrow.PrimitiveTypes.Int16,
	types.Int32: arrow.PrimitiveTypes.Int32, types.Int64: arrow.PrimitiveTypes.Int64,
	types.Float32: arrow.PrimitiveTypes.Float32, types.Float64: arrow.PrimitiveTypes.Float64,
	types.Date32: arrow.PrimitiveTypes.Date32,
}

func arrowField(name string, t *types.Type, h Header) arrow.Field {
	field := arrow.Field{Name: name, Nullable: t.Nullable || t.Kind == types.Nothing}
	switch t = portableType(t); t.Kind {
	case types.Array:
		field.Type = arrow.ListOfField(arrowField("item", t.Elem(), h))
	case types.Map:
		field.Type = arrow.MapOfFields(arrowField("key", t.Elem().Elems[0], h), arrowField("value", t.Elem().Elems[1], h))
	case types.Tuple:
		fields := make([]arrow.Field, len(t.Elems))
		for i, elem := range t.Elems {
			fields[i] = arrowField(elementName(t, i), elem, h)
		}
		field.Type = arrow.StructOf(fields...)
	case types.UUID:
		field.Metadata = arrow.NewMetadata([]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}, []string{"arrow.uuid", ""})
		fallthrough
	case types.FixedString:
		field.Type = &arrow.FixedSizeBinaryType{ByteWidth: t.Size}
	case types.Decimal:
		field.Type = &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.DateTime64:
		field.Type = &arrow.TimestampType{Unit: arrow.TimeUnit(t.Scale / 3), TimeZone: t.Location(h.Zone).String()}
	case types.Time64:
		field.Type = &arrow.Time64Type{Unit: arrow.TimeUnit(t.Scale / 3)}
	default:
		field.Type = plainArrowTypes[t.Kind]
	}
	return field
}

type arrowEncoder struct {
	schema *arrow.Schema
	// to is pointed at the writer of each call in turn.
	to     struct{ io.Writer }
	writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

func newArrow(h Header, isFile bool) (_ Encoder, err error) {
	fields := make([]arrow.Field, len(h.Columns))
	for i, column := range h.Columns {
		fields[i] = arrowField(column.Name, column.Type, h)
	}
	e := &arrowEncoder{schema: arrow.NewSchema(fields, nil)}
	options := []ipc.Option{ipc.WithSchema(e.schema)}
	switch h.Settings.ArrowCompression {
	case "lz4_frame":
		options = append(options, ipc.WithLZ4())
	case "zstd":
		options = append(options, ipc.WithZstd())
	}
	if isFile {
		e.writer, err = ipc.NewFileWriter(&e.to, options...)
	} else {
		e.writer = ipc.NewWriter(&e.to, options...)
	}
	return e, err
}

func (*arrowEncoder) Begin(io.Writer) error { return nil }
func (e *arrowEncoder) Lane() Lane          { return &arrowLane{owner: e} }
func (*arrowEncoder) PieceRows() int        { return 1 }

func (e *arrowEncoder) End(w io.Writer, _ Summary) error {
	e.to.Writer = w
	return e.writer.Close()
}

// arrowLane keeps batches whose buffers are in its arena.
type arrowLane struct {
	owner   *arrowEncoder
	arena   vector.Arena
	batches []arrow.RecordBatch
	size    int
}

func (l *arrowLane) Size() int { return l.size }
func (*arrowLane) Seal() error { return nil }

func (l *arrowLane) Add(block vector.Block) error {
	columns := make([]arrow.Array, len(block.Columns))
	for i, column := range block.Columns {
		data, err := l.data(l.owner.schema.Field(i).Type, column)
		if err != nil {
			return err
		}
		columns[i] = array.MakeFromData(data)
	}
	l.batches = append(l.batches, array.NewRecordBatch(l.owner.schema, columns, int64(block.Rows)))
	return nil
}

func (l *arrowLane) Flush(w io.Writer) error {
	l.owner.to.Writer = w
	for _, batch := range l.batches {
		if err := l.owner.writer.Write(batch); err != nil {
			return err
		}
	}
	l.batches, l.size = l.batches[:0], 0
	l.arena.Reset()
	return nil
}

// room returns an empty buffer of that capacity.
func (l *arrowLane) room(size int) []byte {
	l.size += size
	return vector.Alloc[byte](&l.arena, size)[:0]
}

func (l *arrowLane) data(t arrow.DataType, v *vector.Vector) (_ arrow.ArrayData, err error) {
	var children []arrow.ArrayData
	var validity *arrowmemory.Buffer
	var buffers [][]byte
	nulls := 0
	switch v = v.Unwrap(&l.arena); {
	case v.Type.Kind == types.Nothing:
		nulls = v.Len
	case v.Type.IsContainer():
		if v.Offsets != nil {
			buffers = [][]byte{append(l.room(4*v.Len+4), memory.Cast[byte](v.Offsets[:v.Len+1])...)}
		}
		children = make([]arrow.ArrayData, len(v.Children))
		for i := 0; i < len(children) && err == nil; i++ {
			children[i], err = l.data(t.(arrow.NestedType).Fields()[i].Type, v.Children[i])
		}
	default:
		if v, err = toPortable(&l.arena, v, portableType(v.Type)); err != nil {
			return nil, err
		}
		if buffers = l.values(v); v.Nulls != nil {
			valid := vector.Alloc[uint8](&l.arena, v.Len)
			simd.Not(valid, v.Nulls)
			validity, nulls = arrowmemory.NewBufferBytes(appendBits(l.room(v.Len/8+1), valid)), simd.Count(v.Nulls[:v.Len])
		}
	}
	if err != nil {
		return nil, err
	}
	wrapped := []*arrowmemory.Buffer{validity}
	for _, buffer := range buffers {
		wrapped = append(wrapped, arrowmemory.NewBufferBytes(buffer))
	}
	return array.NewData(t, v.Len, wrapped, children, nulls, 0), nil
}

// values copies the buffers of a flat vector, with nothing but zeros under its NULLs.
func (l *arrowLane) values(v *vector.Vector) [][]byte {
	var data []byte
	switch t := v.Type; {
	case t.Kind == types.String:
		return l.strings(v)
	case t.Kind == types.Bool:
		return [][]byte{appendBits(l.room(v.Len/8+1), v.Truth(&l.arena))}
	case t.Size > 0:
		data = l.room(v.Len * t.Size)[:v.Len*t.Size]
		for row := range v.Len {
			copy(data[row*t.Size:][:t.Size], v.Bytes(row))
		}
	case t.Kind == types.Decimal && t.Layout() == types.I64:
		data = l.room(16 * v.Len)[:16*v.Len]
		wide := memory.Cast[types.Int128](data)
		for row, n := range vector.Values[int64](v) {
			wide[row] = types.Int128Of(n)
		}
	default:
		size := v.Len * t.Layout().Width()
		data = append(l.room(size), v.Data[:size]...)
	}
	if v.Nulls != nil && v.Len > 0 {
		width := len(data) / v.Len
		for _, row := range vector.Select(&l.arena, v.Nulls[:v.Len]) {
			clear(data[int(row)*width:][:width])
		}
	}
	return [][]byte{data}
}

func (l *arrowLane) strings(v *vector.Vector) [][]byte {
	ends, offsets := visibleEnds(&l.arena, v), vector.Alloc[uint32](&l.arena, v.Len+1)
	data := l.room(int(simd.Span(v.Starts, ends)) + simd.Slack)
	offsets[0] = 0
	for row, start := range v.Starts[:v.Len] {
		data = simd.Append(data, v.Data, start, ends[row])
		offsets[row+1] = uint32(len(data))
	}
	return [][]byte{memory.Cast[byte](offsets), data}
}
