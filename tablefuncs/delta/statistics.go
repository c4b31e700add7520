package delta

import (
	"encoding/json"
	"math"
	"strconv"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
)

func (f *fileAction) statistics() []byte {
	if f.Stats != "" {
		return []byte(f.Stats)
	}
	return f.ParsedStats
}

func (s *snapshot) countRows() {
	s.fileRows = make([]int64, len(s.files))
	for i, file := range s.files {
		counted := struct{ NumRecords int64 }{-1}
		if json.Unmarshal(file.statistics(), &counted) != nil {
			counted.NumRecords = -1
		}
		s.fileRows[i], s.rows = counted.NumRecords, s.rows+max(counted.NumRecords, 0)
	}
}

// Bounds implements prune.Zones.
func (s *snapshot) Bounds(column int) *prune.Bounds {
	field := s.fields[column]
	if field.Type.IsContainer() || field.Unsupported != "" {
		return nil
	}
	if known, found := s.bounds.Load(column); found {
		return known.(*prune.Bounds)
	}
	b := prune.NewBuilder(field.Type)
	for i, file := range s.files {
		switch {
		case !s.columns[column].isPartition:
			b.End(s.appendBounds(b, i, s.columns[column]))
		case s.appendPartition(b.Min, file, column) == nil && s.appendPartition(b.Max, file, column) == nil:
			b.End(prune.Single)
		default:
			b.End(0)
		}
	}
	bounds := b.Bounds()
	s.bounds.Store(column, bounds)
	return bounds
}

func (s *snapshot) appendBounds(b *prune.Builder, file int, c column) prune.Facts {
	stats := struct {
		MinValues, MaxValues, NullCount map[string]json.RawMessage
		TightBounds                     bool
	}{TightBounds: true}
	if json.Unmarshal(s.files[file].statistics(), &stats) != nil {
		return 0
	}
	nulls, err := strconv.ParseInt(string(stats.NullCount[c.physical]), 10, 64)
	facts := prune.NoNulls.If(err == nil && nulls == 0)
	if err == nil && nulls > 0 && nulls == s.fileRows[file] {
		return prune.AllNull
	}
	if !c.ordered {
		return facts
	}
	appendBound(b.Min, stats.MinValues[c.physical], -1)
	appendBound(b.Max, stats.MaxValues[c.physical], +1)
	t := b.Min.Type()
	return facts | prune.Bounded | prune.Exact.If(stats.TightBounds && (t.IsInteger() || t.IsDate()))
}

// exactDigits is how many digits of a decimal survive the writers that log it as a double.
const exactDigits = 15

// appendBound adds a logged bound, moved outward by as much as writers may have cut from it.
func appendBound(b *vector.Builder, logged json.RawMessage, outward int64) {
	spelled, t := string(logged), b.Type()
	if spelled == "" || spelled == "null" || t.Precision > exactDigits || logged[0] == '"' && json.Unmarshal(logged, &spelled) != nil {
		return
	}
	value, err := text.Parse(t, spelled, text.Raw, text.Options{Zone: inUTC.Zone, Strict: true})
	switch {
	case err != nil:
	case t.Kind == types.DateTime64: // to milliseconds
		b.AppendInt(value.Int(0) + 999*outward)
	case t.Kind == types.Decimal:
		b.AppendInt(value.Int(0) + outward)
	case t.IsFloat(): // a column widened from float has that type's shortest digits
		schema.AppendFloat(b, float64(math.Nextafter32(float32(value.Float(0)), float32(math.Inf(int(outward))))))
	case t.IsString() && outward > 0: // to a prefix
		b.AppendString(spelled + "\xff")
	default:
		b.Append(value)
	}
}
