package formats

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/fault"
	"floegate/exec/types"
)

type parquetSchema struct {
	elements []format.SchemaElement
	leaves   []parquetLeaf
	// lastID is negative if fields have no ids.
	lastID int32
}

type parquetLeaf struct {
	// portable is the type of the values, which are never NULL.
	portable *types.Type
	physical format.Type
	path     []string
	lists    uint8
	optional bool
}

func newParquetSchema(columns []types.Field, fieldIDs bool) (parquetSchema, error) {
	s := parquetSchema{elements: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}}}
	if !fieldIDs {
		s.lastID = -1
	}
	err := s.addFields(columns, nil, 0)
	return s, err
}

// addFields numbers all the fields of a group before any of their own.
func (s *parquetSchema) addFields(fields []types.Field, parent []string, lists uint8) error {
	if len(fields) == 0 {
		return fault.NotImplemented.Errorf("an empty tuple cannot be written as Parquet")
	}
	first := s.lastID
	if first >= 0 {
		s.lastID += int32(len(fields))
	}
	for i, field := range fields {
		if slices.ContainsFunc(fields[:i], func(earlier types.Field) bool { return earlier.Name == field.Name }) {
			return fault.DuplicateColumn.Errorf("column %s appears twice, which Parquet does not allow", field.Name)
		}
		element := format.SchemaElement{Name: field.Name, RepetitionType: thrift.New(format.Required)}
		if first >= 0 {
			element.FieldID = first + int32(i) + 1
		}
		if err := s.add(element, field.Type, append(slices.Clip(parent), field.Name), lists); err != nil {
			return err
		}
	}
	return nil
}

func (s *parquetSchema) add(element format.SchemaElement, t *types.Type, path []string, lists uint8) error {
	var fields []types.Field
	repeated := format.SchemaElement{RepetitionType: thrift.New(format.Repeated)}
	switch t.Kind {
	case types.Tuple:
		for i, elem := range t.Elems {
			fields = append(fields, types.Field{Name: elementName(t, i), Type: elem})
		}
		element.NumChildren = thrift.New(int32(len(fields)))
		s.elements = append(s.elements, element)
		return s.addFields(fields, path, lists)
	case types.Array:
		annotate(&element, new(format.ListType), deprecated.List)
		repeated.Name, fields = "list", []types.Field{{Name: "element", Type: t.Elem()}}
	case types.Map:
		annotate(&element, new(format.MapType), deprecated.Map)
		repeated.Name, fields = "key_value", []types.Field{{Name: "key", Type: t.Elem().Elems[0]}, {Name: "value", Type: t.Elem().Elems[1]}}
	default:
		leaf := parquetLeaf{portable: portableType(t).NotNull(), path: path, lists: lists, optional: t.Nullable || t.Kind == types.Nothing}
		if leaf.physical = describeScalar(&element, leaf.portable); leaf.optional {
			element.RepetitionType = thrift.New(format.Optional)
		}
		element.Type = thrift.New(leaf.physical)
		s.elements, s.leaves = append(s.elements, element), append(s.leaves, leaf)
		return nil
	}
	element.NumChildren, repeated.NumChildren = thrift.New(int32(1)), thrift.New(int32(len(fields)))
	s.elements = append(s.elements, element, repeated)
	return s.addFields(fields, append(path, repeated.Name), lists+1)
}

func annotate(element *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	element.LogicalType.Value, element.ConvertedType = logical, thrift.New(converted)
}

var timeUnits = map[int]format.TimeUnitValue{3: new(format.MilliSeconds), 6: new(format.MicroSeconds), 9: new(format.NanoSeconds)}

// describeScalar annotates an element for a portable type, and returns its physical type.
func describeScalar(element *format.SchemaElement, t *types.Type) format.Type {
	unit := format.TimeUnit{Value: timeUnits[t.Scale]}
	switch t.Kind {
	case types.Bool:
		return format.Boolean
	case types.Float32:
		return format.Float
	case types.Float64:
		return format.Double
	case types.String:
		annotate(element, new(format.StringType), deprecated.UTF8)
		return format.ByteArray
	case types.Nothing:
		element.LogicalType.Value = new(format.NullType)
	case types.UUID:
		element.LogicalType.Value = new(format.UUIDType)
	case types.Date32:
		annotate(element, new(format.DateType), deprecated.Date)
	case types.Time64:
		element.LogicalType.Value = &format.TimeType{Unit: unit}
	case types.DateTime64:
		if element.LogicalType.Value = (&format.TimestampType{IsAdjustedToUTC: true, Unit: unit}); t.Scale < 9 {
			element.ConvertedType = thrift.New(deprecated.TimestampMillis + deprecated.ConvertedType(t.Scale/6))
		}
	case types.Decimal:
		annotate(element, &format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}, deprecated.Decimal)
		element.Scale, element.Precision = thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
	case types.UInt8, types.UInt16, types.UInt32, types.UInt64, types.Int8, types.Int16:
		// Both lists run from the narrowest unsigned type to the widest signed one.
		converted := deprecated.Uint8 + deprecated.ConvertedType(t.Kind-types.UInt8)
		annotate(element, &format.IntType{BitWidth: int8(8 * wireWidth(t)), IsSigned: t.IsSigned()}, converted)
	}
	switch width := wireWidth(t); {
	case t.Size > 0 || width == 16:
		element.TypeLength = thrift.New(int32(width))
		return format.FixedLenByteArray
	case width == 8:
		return format.Int64
	}
	return format.Int32
}
