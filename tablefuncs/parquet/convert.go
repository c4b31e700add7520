package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/schema"
)

// conversion leads from a leaf's physical values, through the type that the file gives them, to the table's type.
type conversion struct {
	physical format.Type
	// size is that of one value, or 0 for BYTE_ARRAY and BOOLEAN.
	size           int
	stored, target *types.Type
	// q is set if the last step is a CAST.
	q           *query.Context
	signature   string
	refusesNull bool
}

var physicalSizes = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

func newConversion(q *query.Context, e *schemaElement, field *schema.Field) (conversion, error) {
	c := conversion{physical: e.Type.V, size: physicalSizes[e.Type.V], stored: storedType(e, field), target: field.Type}
	if c.physical == format.FixedLenByteArray {
		if c.size = int(e.TypeLength); c.size <= 0 {
			return c, corrupt("values have a length of %d", c.size)
		}
	}
	if c.stored.Precision > types.MaxDecimal {
		return c, fault.NotImplemented.Errorf("decimals of %d digits are not supported", c.stored.Precision)
	}
	if c.refusesNull = field.Inferred && !c.target.Nullable; field.Declared {
		c.signature = "declared"
	} else if field.Inferred {
		c.signature = "inferred"
	}
	if sameValues(c.stored, c.target) && (!field.Inferred || c.stored.Precision <= c.target.Precision) {
		return c, nil
	}
	if field.Inferred && !e.Logical.Null && !holdsAll(c.target.NotNull(), c.stored) {
		return c, fault.TypeMismatch.Errorf("it is %s here but %s in the first file; give the structure", c.stored, c.target.NotNull())
	}
	if c.q = query.Standalone(); !field.Declared {
		c.q, c.signature = q, c.signature+q.Zone.String()
	}
	_, err := functions.Caster(c.q, c.stored, c.target.NotNull())
	return c, err
}

func holdsAll(wide, narrow *types.Type) bool {
	common, err := types.Common(wide, narrow)
	return err == nil && common.Equal(wide)
}

// storedType returns what a leaf's values mean.
func storedType(e *schemaElement, field *schema.Field) *types.Type {
	target, annotated, plain := field.Type.NotNull(), e.annotatedType(), e.plainType()
	switch {
	case e.Type.V == format.Int96 && target.Kind == types.DateTime64:
		return target // going through nanoseconds would lose the years outside 1677 to 2262
	case !field.Declared && annotated != nil:
		return annotated
	case !field.Declared:
		return plain
	case annotated != nil && annotated.Kind == types.DateTime64 && target.Kind == types.Int64:
		return target // Iceberg's time of day
	case annotated != nil && annotated != plain: // some writers mark every integer as such
		return annotated
	case plain.Kind == types.Int32 && target.Kind == types.Date32,
		plain.Kind == types.Int64 && target.Kind == types.DateTime64,
		plain.Size == 16 && target.Kind == types.UUID:
		return target
	}
	return plain
}

// sameValues reports whether values of one type can simply be relabelled as another.
func sameValues(from, to *types.Type) bool {
	if from.Kind == types.FixedString && to.Kind == types.String {
		return true
	}
	return from.Kind == to.Kind && from.Layout() == to.Layout() && from.Scale == to.Scale && from.Size == to.Size
}

// keepsOrder reports whether bounds are still bounds after the conversion.
func (c *conversion) keepsOrder() bool {
	from, to := c.stored, c.target
	switch {
	case c.q == nil:
		return true
	case from.IsInteger() && to.IsInteger():
		return from.Layout().Width() < to.Layout().Width() && (to.IsSigned() || from.IsUnsigned())
	case from.Kind == types.Float32:
		return to.Kind == types.Float64
	}
	return from.Kind == to.Kind && (from.Kind == types.Decimal || from.Kind == types.DateTime64 && to.Scale <= 6)
}

// physicalType returns the type of the vectors that hold undecoded meanings: numbers as such, the rest as bytes.
func (c *conversion) physicalType() *types.Type {
	if c.physical == format.Int96 || c.physical == format.FixedLenByteArray {
		return types.Of(types.String)
	}
	var element schemaElement
	element.Type.V = c.physical
	return element.plainType()
}

// apply converts flat physical values, none of them NULL.
func (c *conversion) apply(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	if c.physical == format.Int96 && c.stored.Scale > 6 {
		if err := checkInt96(v, c.stored); err != nil {
			return nil, err
		}
	}
	v = c.interpret(a, v).As(a, c.stored)
	if c.q == nil {
		return v.As(a, c.target), nil
	}
	if v.Len == 0 {
		return vector.NewBuilder(c.target, nil).Vector(), nil
	}
	cast, err := functions.Caster(c.q, c.stored, c.target.NotNull()) // a kernel belongs to one goroutine
	if err == nil {
		v, err = cast(a, []*vector.Vector{v}, v.Len)
	}
	if err != nil {
		return nil, err
	}
	return v.Flatten(a).As(a, c.target), nil
}

// interpret gives physical values the layout of the stored type.
func (c *conversion) interpret(a *vector.Arena, v *vector.Vector) *vector.Vector {
	t := c.stored
	switch {
	case c.physical == format.Int32:
		return resize(a, v, vector.Values[int32](v), t)
	case c.physical == format.Int64:
		return resize(a, v, vector.Values[int64](v), t)
	case c.physical == format.Int96:
		return mapBytes(a, v, t, func(value []byte) int64 { return int96Ticks(value, t.Scale) })
	case v.Type.Layout() != types.Bytes || t.IsString():
		return v
	case t.Kind == types.Float32:
		return mapBytes(a, v, t, func(value []byte) float32 { return halfToFloat(binary.LittleEndian.Uint16(value)) })
	case t.Layout() == types.I128:
		return mapBytes(a, v, t, schema.BigEndian)
	case t.Kind == types.Decimal:
		return mapBytes(a, v, t, shortBigEndian)
	}
	swapped := vector.Alloc[byte](a, 16*v.Len)
	for row := range v.Len {
		*(*[16]byte)(swapped[16*row:]) = schema.SwapUUID(v.Bytes(row))
	}
	return fixedStrings(a, swapped, 16, v.Len)
}

func resize[From int32 | int64](a *vector.Arena, v *vector.Vector, values []From, t *types.Type) *vector.Vector {
	if t.Layout().Width() == v.Type.Layout().Width() {
		return v
	}
	out := vector.New(a, t, v.Len)
	switch t.Layout().Width() {
	case 1:
		simd.Widen(vector.Values[uint8](out), values, 0)
	case 2:
		simd.Widen(vector.Values[uint16](out), values, 0)
	case 4:
		simd.Widen(vector.Values[int32](out), values, 0)
	case 8:
		simd.Widen(vector.Values[int64](out), values, 0)
	default:
		wide := vector.Values[types.Int128](out)
		for row, value := range values {
			wide[row] = types.Int128Of(int64(value))
		}
	}
	return out
}

func mapBytes[T types.Fixed](a *vector.Arena, v *vector.Vector, t *types.Type, f func([]byte) T) *vector.Vector {
	out, values := vector.Make[T](a, t, v.Len)
	for row := range values {
		values[row] = f(v.Bytes(row))
	}
	return out
}

func shortBigEndian(value []byte) int64 {
	if size := len(value); size > 0 && size <= 8 && cap(value) >= 8 {
		return int64(binary.BigEndian.Uint64(value[:8])) >> (64 - 8*size)
	}
	return int64(schema.BigEndian(value).Lo)
}

const julian1970, secondsInDay = 2_440_588, 86_400

// int96Parts reads a Julian day and the nanoseconds within it.
func int96Parts(value []byte) (days, nanoseconds int64) {
	return int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julian1970, int64(binary.LittleEndian.Uint64(value))
}

func int96Ticks(value []byte, scale int) int64 {
	days, nanoseconds := int96Parts(value)
	return days*secondsInDay*types.Pow10[scale] + nanoseconds/types.Pow10[9-scale]
}

// checkInt96 refuses a time that would wrap in a type of that many digits, such as Spark's 9999-12-31.
func checkInt96(v *vector.Vector, t *types.Type) error {
	for row, most := 0, math.MaxInt64/types.Pow10[t.Scale]; row < v.Len; row++ {
		days, nanoseconds := int96Parts(v.Bytes(row))
		if seconds := days*secondsInDay + nanoseconds/1e9; seconds >= most || seconds <= -most {
			return fault.DecimalOverflow.Errorf("a time lies outside the years of %s; give the structure, with DateTime64(6)", t)
		}
	}
	return nil
}

func halfToFloat(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinity or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // which moves the exponent's bias from 15 to 127
}
