package iceberg

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	iceberggo "github.com/apache/iceberg-go"
	"github.com/twmb/avro/ocf"

	"floegate/exec/calendar"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/avro"
	"floegate/tablefuncs/schema"
)

type partitionSpec struct {
	ID     int              `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	SourceID  int32     `json:"source-id"`
	ID        int32     `json:"field-id"`
	Name      string    `json:"name"`
	Transform transform `json:"transform"`
}

// transform is nil for one that is unknown, which the specification says a reader must ignore.
type transform struct{ iceberggo.Transform }

func (t *transform) UnmarshalText(name []byte) error {
	if parsed, err := iceberggo.ParseTransform(string(name)); err == nil {
		t.Transform = parsed
	}
	return nil
}

func (m *Metadata) spec(id int) *partitionSpec {
	if at := slices.IndexFunc(m.Specs, func(spec partitionSpec) bool { return spec.ID == id }); at >= 0 {
		return &m.Specs[at]
	}
	return nil
}

func (s *partitionSpec) isUnpartitioned() bool {
	return !slices.ContainsFunc(s.Fields, func(f partitionField) bool { return f.Transform.Transform != iceberggo.VoidTransform{} })
}

// identity returns the position of the field that holds a column's own value, or -1.
func (s *partitionSpec) identity(column int32) int {
	return slices.IndexFunc(s.Fields, func(f partitionField) bool {
		return f.SourceID == column && f.Transform.Transform == iceberggo.IdentityTransform{}
	})
}

// withValues returns a field whose defaults, at any depth, are a file's identity partition values. It returns f itself
// if there are none.
func (s *partitionSpec) withValues(f *schema.Field, file *dataFile) (_ *schema.Field, err error) {
	if at := s.identity(f.ID); at >= 0 {
		filled := *f
		filled.Default, err = decodeValue(f.Type, file.partition[at])
		return &filled, err
	}
	if f.Type.Kind != types.Tuple { // nothing inside a list or a map can be a partition's source
		return f, nil
	}
	parts := make([]*schema.Field, len(f.Fields))
	for i, part := range f.Fields {
		if parts[i], err = s.withValues(part, file); err != nil {
			return nil, err
		}
	}
	if slices.Equal(parts, f.Fields) {
		return f, nil
	}
	whole := vector.NewBuilder(f.Type, nil)
	for i, value := range f.Missing().Children {
		if parts[i] != f.Fields[i] {
			value = parts[i].Default
		}
		whole.Child(i).Append(value)
	}
	whole.EndNested()
	filled := *f
	filled.Fields, filled.Default = parts, whole.Vector()
	return &filled, nil
}

// storedNames returns what a manifest calls each of the spec's fields. Avro's rules may have changed the names.
func (s *partitionSpec) storedNames(reader *ocf.Reader) ([]string, error) {
	if len(s.Fields) == 0 {
		return nil, nil
	}
	record := reader.Schema().Root()
	for _, name := range []string{"data_file", "partition"} {
		at := slices.IndexFunc(avro.Labels(record), func(l schema.Label) bool { return l.Name == name })
		if at < 0 {
			return nil, violation("its entries have no %s", name)
		}
		record = avro.Present(&record.Fields[at].Type)
	}
	labels, names := avro.Labels(record), make([]string, len(s.Fields))
	for i, field := range s.Fields {
		at := slices.IndexFunc(labels, func(l schema.Label) bool { return l.HasID && l.ID == field.ID })
		if at < 0 && len(labels) == len(names) {
			at = i
		}
		if at < 0 {
			return nil, violation("its entries have no value for partition field %s", field.Name)
		}
		names[i] = labels[at].Name
	}
	return names, nil
}

// resultType returns the type of a transform's values, or nil if they say nothing of the order of the source's.
func (t transform) resultType(source *types.Type) *types.Type {
	switch t.Transform.(type) {
	case iceberggo.IdentityTransform:
		return source.OrNull()
	case iceberggo.TruncateTransform:
		if source.Kind == types.String || source.IsInteger() || source.Kind == types.Decimal {
			return source.OrNull()
		}
	case iceberggo.YearTransform, iceberggo.MonthTransform, iceberggo.DayTransform, iceberggo.HourTransform:
		if source.Kind == types.Date32 || source.Kind == types.DateTime64 {
			return types.Of(types.Int32).OrNull()
		}
	}
	return nil
}

// appendSourceRange adds the bounds of the values that a transform takes to those from low to high, if they exist.
func (t transform) appendSourceRange(lows, highs *vector.Builder, low, high *vector.Vector) {
	source := lows.Type()
	switch known := t.Transform.(type) {
	case iceberggo.IdentityTransform:
		lows.Append(low)
		highs.Append(high)
	case iceberggo.TruncateTransform:
		if source.Kind == types.String {
			if above := successor(high.Text(0)); above != "" {
				lows.Append(low)
				highs.AppendString(above)
			}
			return
		}
		appendRange(lows, highs, low.Int128(0), high.Int128(0).Add(types.Int128Of(int64(known.Width-1))))
	default:
		first := low.Int(0)
		if first <= 0 {
			first-- // early Java writers rounded times before 1970 up
		}
		appendRange(lows, highs, t.startOf(first, source), t.startOf(high.Int(0)+1, source).Sub(types.Int128Of(1)))
	}
}

// successor returns a string above all that start with a prefix, or "" if there is none.
func successor(prefix string) string {
	kept := []byte(prefix)
	for len(kept) > 0 && kept[len(kept)-1] == 0xff {
		kept = kept[:len(kept)-1]
	}
	if len(kept) == 0 {
		return ""
	}
	kept[len(kept)-1]++
	return string(kept)
}

// appendRange adds nothing if the range passes the limits of the type.
func appendRange(lows, highs *vector.Builder, low, high types.Int128) {
	switch lows.Type().Layout() {
	case types.I32:
		if !low.IsInt64() || !high.IsInt64() || int64(low.Lo) != int64(int32(low.Lo)) || int64(high.Lo) != int64(int32(high.Lo)) {
			return
		}
	case types.I64:
		if !low.IsInt64() || !high.IsInt64() {
			return
		}
	}
	schema.AppendUnscaled(lows, low)
	schema.AppendUnscaled(highs, high)
}

// startOf returns the first value of the source's type in the nth year, month, day or hour since 1970.
func (t transform) startOf(n int64, source *types.Type) types.Int128 {
	const secondsInHour, hoursInDay = 3600, 24
	hours := n
	switch t.Transform.(type) {
	case iceberggo.YearTransform:
		hours = hoursInDay * calendar.Days(1970+n, 1, 1)
	case iceberggo.MonthTransform:
		hours = hoursInDay * calendar.Days(1970+calendar.FloorDiv(n, 12), 1+calendar.FloorMod(n, 12), 1)
	case iceberggo.DayTransform:
		hours = hoursInDay * n
	}
	if source.Kind == types.Date32 {
		return types.Int128Of(calendar.FloorDiv(hours, hoursInDay))
	}
	return types.Int128Of(hours * secondsInHour).Mul(types.WidePow10[source.Scale])
}

func (t transform) isBucket() bool {
	_, is := t.Transform.(iceberggo.BucketTransform)
	return is
}

// mayHashInto reports whether a bucket transform takes any of the values to a bucket from low to high.
func (t transform) mayHashInto(values *vector.Vector, low, high int64) bool {
	for row := range values.Len {
		hashed, ok := t.Apply(iceberggo.Optional[iceberggo.Literal]{Valid: true, Val: literal(values, row)}).Val.(iceberggo.Int32Literal)
		if !ok || low <= int64(hashed) && int64(hashed) <= high {
			return true
		}
	}
	return false
}

// literal returns a value in a form that hashes as the specification says.
func literal(values *vector.Vector, row int) iceberggo.Literal {
	switch t := values.Type; {
	case t.Kind == types.UUID:
		network := schema.SwapUUID(values.Bytes(row))
		return iceberggo.BinaryLiteral(network[:])
	case t.IsString():
		return iceberggo.BinaryLiteral(values.Bytes(row))
	case t.Kind == types.Decimal:
		n := values.Int128(row)
		return iceberggo.DecimalLiteral{Val: decimal128.New(n.Hi, n.Lo), Scale: t.Scale}
	case t.Kind == types.DateTime64 && t.Scale == 9:
		return iceberggo.Int64Literal(calendar.FloorDiv(values.Int(row), 1000))
	}
	return iceberggo.Int64Literal(values.Int(row))
}

// shownType is resultType, except that a day is a date.
func (t transform) shownType(source *types.Type) *types.Type {
	if t.Transform == (iceberggo.DayTransform{}) {
		return types.Of(types.Date32)
	}
	return t.resultType(source)
}
