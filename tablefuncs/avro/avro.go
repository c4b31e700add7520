// Package avro reads Avro container files: Iceberg's data files into vectors, and the values in its manifests.
package avro

import (
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
)

// Format reads data files. It implements scan.RowFormat.
type Format struct{}

func init() { gob.Register(Format{}) }

// Value is what the library decodes when no Go type is given.
type Value = any

// NewReader opens a container. Iceberg's writers do not always keep to Avro's rules for names.
func NewReader(content io.Reader) (*ocf.Reader, error) {
	reader, err := ocf.NewReader(content, ocf.WithSchemaOpts(avro.WithLaxNames(nil)), ocf.WithDecodeOpts(avro.SkipUnknown()))
	return reader, Damaged(err)
}

// Damaged gives a decoder's error a code, unless it has one.
func Damaged(err error) error {
	if err == nil || fault.CodeOf(err) != fault.StdException {
		return err
	}
	return fault.IncorrectData.Errorf("damaged Avro data: %v", err)
}

// Open implements scan.RowFormat.
func (Format) Open(_ *query.Context, _ string, content io.Reader, fields []*schema.Field) (scan.Parts, error) {
	reader, err := NewReader(content)
	if err != nil {
		return nil, err
	}
	row := new(schema.Field)
	row.Nest(types.Tuple, fields...)
	return &parts{reader: reader, row: row, add: newAppender(row, reader.Schema().Root().ExpandReferences())}, nil
}

type parts struct {
	reader *ocf.Reader
	row    *schema.Field
	add    appender
	rows   int64
}

func (p *parts) Next() (scan.Part, error) {
	b := vector.NewBuilder(p.row.Type, nil)
	for b.Len() < vector.BlockRows {
		var record Value
		if err := p.reader.Decode(&record); errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return scan.Part{}, Damaged(err)
		}
		if err := p.add(b, record); err != nil {
			return scan.Part{}, err
		}
	}
	if b.Len() == 0 {
		return scan.Part{FirstRow: p.rows}, io.EOF
	}
	block := vector.Block{Columns: b.Vector().Children, Rows: b.Len()}
	p.rows += int64(block.Rows)
	return scan.Part{FirstRow: p.rows - int64(block.Rows), Decode: func(emit vector.Emit) error { return emit(block) }}, nil
}

func (p *parts) Close() { _ = p.reader.Close() }

type appender func(b *vector.Builder, value Value) error

// Present returns the branch of an optional type that is not null.
func Present(node *avro.SchemaNode) *avro.SchemaNode {
	for i := range node.Branches {
		if node.Branches[i].Type != "null" {
			return &node.Branches[i]
		}
	}
	return node
}

// Labels returns the names and Iceberg ids of a record's fields.
func Labels(record *avro.SchemaNode) []schema.Label {
	labels := make([]schema.Label, len(record.Fields))
	for i, field := range record.Fields {
		id, hasID := field.Props["field-id"].(int64)
		labels[i] = schema.Label{Name: field.Name, ID: int32(id), HasID: hasID}
	}
	return labels
}

func newAppender(field *schema.Field, node *avro.SchemaNode) appender {
	node = Present(node)
	var add appender
	switch kind := field.Type.Kind; {
	case kind == types.Tuple && node.Type == "record":
		add = recordAppender(field.Fields, node)
	case kind == types.Array && node.Type == "array":
		add = arrayAppender(newAppender(field.Fields[0], node.Items))
	case kind == types.Map && node.Type == "array": // of records, as Iceberg writes maps whose keys are not strings
		add = arrayAppender(recordAppender(field.Fields, node.Items))
	case kind == types.Map && node.Type == "map":
		add = mapAppender(newAppender(field.Fields[1], node.Values))
	default:
		return AppendScalar
	}
	return func(b *vector.Builder, value Value) error {
		if value == nil {
			b.AppendDefault()
			return nil
		}
		return add(b, value)
	}
}

func recordAppender(fields []*schema.Field, node *avro.SchemaNode) appender {
	labels := Labels(node)
	names, adders := make([]string, len(fields)), make([]appender, len(fields))
	for i, field := range fields {
		if at := field.Find(labels); at >= 0 {
			names[i], adders[i] = labels[at].Name, newAppender(field, &node.Fields[at].Type)
		}
	}
	return func(b *vector.Builder, value Value) error {
		record, _ := value.(map[string]Value)
		for i, add := range adders {
			if add == nil {
				b.Child(i).Append(fields[i].Missing())
			} else if err := add(b.Child(i), record[names[i]]); err != nil {
				return err
			}
		}
		b.EndNested()
		return nil
	}
}

func arrayAppender(addElement appender) appender {
	return func(b *vector.Builder, value Value) error {
		elements, _ := value.([]Value)
		for _, element := range elements {
			if err := addElement(b.Child(0), element); err != nil {
				return err
			}
		}
		b.EndNested()
		return nil
	}
}

func mapAppender(addValue appender) appender {
	return func(b *vector.Builder, value Value) error {
		entries, _ := value.(map[string]Value)
		pair := b.Child(0)
		for _, key := range slices.Sorted(maps.Keys(entries)) { // the library loses the file's order
			if err := errors.Join(AppendScalar(pair.Child(0), key), addValue(pair.Child(1), entries[key])); err != nil {
				return err
			}
			pair.EndNested()
		}
		b.EndNested()
		return nil
	}
}

// AppendScalar adds a decoded value to a builder of the type that Iceberg gives it.
func AppendScalar(b *vector.Builder, value Value) error {
	t := b.Type()
	switch v := value.(type) {
	case nil:
		b.AppendDefault()
		return nil
	case bool:
		return appendInteger(b, int64(simd.Bit(v)))
	case int32:
		return appendInteger(b, int64(v))
	case int64:
		return appendInteger(b, v)
	case time.Duration:
		return appendInteger(b, v.Microseconds())
	case time.Time:
		if t.Kind == types.DateTime64 {
			return appendInteger(b, v.Unix()*types.Pow10[t.Scale]+int64(v.Nanosecond())/types.Pow10[9-t.Scale])
		}
		return appendInteger(b, calendar.FloorDiv(v.Unix(), 24*60*60))
	case float32:
		return AppendScalar(b, float64(v))
	case float64:
		if t.IsFloat() {
			schema.AppendFloat(b, v)
			return nil
		}
	case *big.Rat:
		if t.Kind == types.Decimal {
			unscaled := new(big.Int).Mul(v.Num(), types.WidePow10[t.Scale].Big())
			schema.AppendUnscaled(b, types.Int128FromBig(unscaled.Quo(unscaled, v.Denom())))
			return nil
		}
	case string:
		return text.NewParser(t, text.Raw, text.Options{})(b, []byte(v))
	case [16]byte:
		return appendBytes(b, v[:])
	case []byte:
		return appendBytes(b, v)
	}
	return mismatch(b, value)
}

func mismatch(b *vector.Builder, value Value) error {
	return fault.TypeMismatch.Errorf("an Avro value of type %T cannot be read as %s", value, b.Type())
}

func appendInteger(b *vector.Builder, n int64) error {
	if !b.Type().Layout().IsInteger() {
		return mismatch(b, n)
	}
	b.AppendInt(n)
	return nil
}

func appendBytes(b *vector.Builder, value []byte) error {
	switch t := b.Type(); {
	case t.Kind == types.Decimal:
		schema.AppendUnscaled(b, schema.BigEndian(value))
	case t.Layout() != types.Bytes || t.Size > 0 && len(value) != t.Size:
		return mismatch(b, value)
	case t.Kind == types.UUID:
		stored := schema.SwapUUID(value)
		b.AppendBytes(stored[:])
	default:
		b.AppendBytes(value)
	}
	return nil
}
