package iceberg

import (
	"encoding/binary"
	"math"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/avro"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
)

// appendBound adds a value in the specification's binary form, unless it is malformed. Its length tells whether it
// was written before the column was promoted.
func appendBound(b *vector.Builder, stored []byte) {
	switch t, size := b.Type(), len(stored); {
	case t.Kind == types.Decimal && size > 0:
		schema.AppendUnscaled(b, schema.BigEndian(stored))
	case t.Kind == types.UUID && size == 16:
		swapped := schema.SwapUUID(stored)
		b.AppendBytes(swapped[:])
	case t.IsString() && (t.Size == 0 || t.Size == size):
		b.AppendBytes(stored)
	case t.Kind == types.Bool && size == 1:
		b.AppendInt(int64(min(stored[0], 1)))
	case t.IsFloat() && size == 4:
		schema.AppendFloat(b, float64(math.Float32frombits(binary.LittleEndian.Uint32(stored))))
	case t.Kind == types.DateTime64 && size == 4: // once a date
		b.AppendInt(int64(int32(binary.LittleEndian.Uint32(stored))) * 24 * 60 * 60 * types.Pow10[t.Scale])
	case size == 4 && (t.Layout() == types.I32 || t.Layout() == types.I64):
		b.AppendInt(int64(int32(binary.LittleEndian.Uint32(stored))))
	case size == 8 && t.Layout().Width() == 8:
		b.AppendInt(int64(binary.LittleEndian.Uint64(stored))) // which copies a double's bits too
	}
}

// decodeBound returns nil for a bound that is absent or malformed.
func decodeBound(t *types.Type, stored *[]byte) *vector.Vector {
	b := vector.NewBuilder(t, nil)
	if stored != nil {
		appendBound(b, *stored)
	}
	if b.Len() == 0 {
		return nil
	}
	return b.Vector()
}

func decodeValue(t *types.Type, value avro.Value) (*vector.Vector, error) {
	b := vector.NewBuilder(t, nil)
	err := avro.AppendScalar(b, value)
	return b.Vector(), err
}

func hasBounds(f *schema.Field) bool { return !f.Type.IsContainer() && f.Unsupported == "" }

// listZones judges manifests by the summaries of their partition values, each under its own spec.
type listZones struct {
	table *Table
	list  *manifestList
}

func (z *listZones) Len() int { return len(z.list.files) }

// summaries visits a manifest's partition fields that derive from a column, until visit returns false.
func (z *listZones) summaries(zone int, column int32, visit func(transform, *fieldSummary) bool) {
	file := &z.list.files[zone]
	if spec := z.table.spec(file.SpecID); spec != nil && len(spec.Fields) == len(file.Partitions) {
		for i, field := range spec.Fields {
			if field.SourceID == column && !visit(field.Transform, &file.Partitions[i]) {
				return
			}
		}
	}
}

func (z *listZones) Bounds(column int) *prune.Bounds {
	f := z.table.schema.columns[column]
	if !hasBounds(f) {
		return nil
	}
	return z.list.get(f.ID, f.Type.String(), func() *prune.Bounds {
		b := prune.NewBuilder(f.Type)
		for zone := range z.list.files {
			var facts prune.Facts
			z.summaries(zone, f.ID, func(t transform, summary *fieldSummary) bool {
				result := t.resultType(f.Type)
				if result == nil {
					return true
				}
				low, high := decodeBound(result, summary.Lower), decodeBound(result, summary.Upper)
				if low == nil || high == nil || vector.Compare(low, 0, high, 0) > 0 {
					return true // such a summary proves nothing, whatever it says of NULLs
				}
				t.appendSourceRange(b.Min, b.Max, low, high)
				facts = prune.Bounded | prune.NoNulls.If(isFalse(summary.ContainsNull)) | prune.NoNaNs.If(isFalse(summary.ContainsNaN))
				return false
			})
			b.End(facts)
		}
		return b.Bounds()
	})
}

func isFalse(flag *bool) bool { return flag != nil && !*flag }

func (z *listZones) MayContain(zone, column int, values *vector.Vector) bool {
	may, bucket := true, types.Of(types.Int32)
	z.summaries(zone, z.table.schema.columns[column].ID, func(t transform, summary *fieldSummary) bool {
		if t.isBucket() {
			low, high := decodeBound(bucket, summary.Lower), decodeBound(bucket, summary.Upper)
			may = low == nil || high == nil || low.Int(0) > high.Int(0) || t.mayHashInto(values, low.Int(0), high.Int(0))
		}
		return may
	})
	return may
}

// Bounds takes a file's metrics where it has them, and otherwise what its partition implies.
func (d *dataFiles) Bounds(column int) *prune.Bounds {
	f := d.table.schema.columns[column]
	if !hasBounds(f) {
		return nil
	}
	return d.get(f.ID, f.Type.String(), func() *prune.Bounds {
		b := prune.NewBuilder(f.Type)
		for i := range d.files {
			b.End(d.appendFileBounds(b, f, &d.files[i]))
		}
		return b.Bounds()
	})
}

// FieldBounds leaves the counts aside, since writers disagree on whether a missing tuple counts as NULL in its fields.
func (d *dataFiles) FieldBounds(column int, path []int) *prune.Bounds {
	f := d.table.schema.columns[column].At(path)
	return d.get(f.ID, f.Type.String(), func() *prune.Bounds {
		b := prune.NewBuilder(f.Type)
		for i := range d.files {
			b.End(prune.Bounded.If(d.files[i].appendMetrics(b, f.ID)))
		}
		return b.Bounds()
	})
}

// appendMetrics reports whether the file has both bounds of a field.
func (f *dataFile) appendMetrics(b *prune.Builder, id int32) bool {
	lower, hasLower := lookUp(f.Lower, id)
	upper, hasUpper := lookUp(f.Upper, id)
	if hasLower && hasUpper {
		appendBound(b.Min, lower)
		appendBound(b.Max, upper)
	}
	return hasLower && hasUpper
}

func (d *dataFiles) appendFileBounds(b *prune.Builder, f *schema.Field, file *dataFile) prune.Facts {
	if at := d.spec.identity(f.ID); at >= 0 {
		value, err := decodeValue(f.Type, file.partition[at])
		if err != nil {
			return 0
		}
		b.Min.Append(value)
		b.Max.Append(value)
		return prune.Single
	}
	nulls, nullsKnown := lookUp(file.NullCounts, f.ID)
	nans, nansKnown := lookUp(file.NaNCounts, f.ID)
	facts := prune.NoNulls.If(nullsKnown && nulls == 0) | prune.NoNaNs.If(nansKnown && nans == 0)
	if file.appendMetrics(b, f.ID) {
		exact := f.Type.Layout() != types.Bytes && !f.Type.IsFloat() && file.isParquet()
		return facts | prune.Bounded | prune.Exact.If(exact)
	}
	_, hasLower := lookUp(file.Lower, f.ID)
	_, hasUpper := lookUp(file.Upper, f.ID)
	if nullsKnown && nulls == file.Rows && !hasLower && !hasUpper {
		return prune.AllNull
	}
	for at, field := range d.spec.Fields {
		if result := field.Transform.resultType(f.Type); field.SourceID == f.ID && result != nil {
			if value, err := decodeValue(result, file.partition[at]); err == nil && !value.IsNull(0) {
				field.Transform.appendSourceRange(b.Min, b.Max, value, value)
				return prune.Bounded | prune.NoNulls
			}
		}
	}
	return facts
}

func (d *dataFiles) MayContain(zone, column int, values *vector.Vector) bool {
	for at, field := range d.spec.Fields {
		bucket, isNumber := d.files[zone].partition[at].(int32)
		if isNumber && field.SourceID == d.table.schema.columns[column].ID && field.Transform.isBucket() &&
			!field.Transform.mayHashInto(values, int64(bucket), int64(bucket)) {
			return false
		}
	}
	return true
}
