package delta

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
)

// count returns -1 for anything but a whole number.
func count(logged gjson.Result) int64 {
	n, err := strconv.ParseInt(logged.Raw, 10, 64)
	if err != nil {
		return -1
	}
	return n
}

func (s *snapshot) countRows() {
	s.fileRows = make([]int64, len(s.files))
	for i, file := range s.files {
		s.fileRows[i] = count(gjson.Get(file.Stats, "numRecords"))
		s.rows += max(s.fileRows[i], 0)
	}
}

// Bounds implements prune.Zones.
func (s *snapshot) Bounds(column int) *prune.Bounds {
	field := s.fields[column]
	if field.Type.IsContainer() || field.Unsupported != "" {
		return nil
	}
	key := gjson.Escape(field.Stored[0])
	return s.bounds.Get(field, func() *prune.Bounds {
		b, logged := prune.NewBuilder(field.Type), s.newLoggedBounds(key, field)
		for i, file := range s.files {
			switch {
			case !s.isPartition[column]:
				b.End(logged.append(b, file.Stats, s.fileRows[i]))
			case s.appendPartition(b.Min, file, column) == nil && s.appendPartition(b.Max, file, column) == nil:
				b.End(prune.Single)
			default:
				b.End(0)
			}
		}
		return b.Bounds()
	})
}

// FieldBounds implements prune.Nested.
func (s *snapshot) FieldBounds(column int, path []int) *prune.Bounds {
	field, key := s.fields[column], gjson.Escape(s.fields[column].Stored[0])
	for _, position := range path {
		field = field.Fields[position]
		key += "." + gjson.Escape(field.Stored[0])
	}
	return s.bounds.Get(field, func() *prune.Bounds {
		b, logged := prune.NewBuilder(field.Type), s.newLoggedBounds(key, field)
		for i, file := range s.files {
			b.End(logged.append(b, file.Stats, s.fileRows[i]) & prune.Bounded)
		}
		return b.Bounds()
	})
}

// loggedBounds reads one column's part of the files' statistics.
type loggedBounds struct {
	// isBinary is set where the log's bounds may follow another order than the column's.
	isBinary                    bool
	minPath, maxPath, nullsPath string
	parse                       text.Parser
	parsed                      *vector.Builder
}

func (s *snapshot) newLoggedBounds(key string, f *schema.Field) *loggedBounds {
	parse := text.NewParser(f.Type, text.Raw, text.Options{Zone: inUTC.Zone, Strict: true})
	return &loggedBounds{s.isBinary[f], "minValues." + key, "maxValues." + key, "nullCount." + key, parse, vector.NewBuilder(f.Type, nil)}
}

func (l *loggedBounds) append(b *prune.Builder, stats string, rows int64) prune.Facts {
	nulls := count(gjson.Get(stats, l.nullsPath))
	facts := prune.NoNulls.If(nulls == 0)
	if nulls > 0 && nulls == rows {
		return prune.AllNull
	}
	if l.isBinary {
		return facts
	}
	l.appendBound(b.Min, gjson.Get(stats, l.minPath), -1)
	l.appendBound(b.Max, gjson.Get(stats, l.maxPath), +1)
	t := b.Min.Type()
	return facts | prune.Bounded | prune.Exact.If((t.IsInteger() || t.IsDate()) && gjson.Get(stats, "tightBounds").Type != gjson.False)
}

// exactDigits is how many digits of a decimal survive the writers that log it as a double.
const exactDigits = 15

// appendBound adds a logged bound, moved outward by as much as writers may have cut from it.
func (l *loggedBounds) appendBound(b *vector.Builder, logged gjson.Result, outward int64) {
	spelled, t := logged.Raw, b.Type()
	if logged.Type == gjson.String {
		spelled = logged.Str
	}
	if l.parsed.Reset(); logged.Type == gjson.Null || logged.Type == gjson.JSON || t.Precision > exactDigits || l.parse(l.parsed, []byte(spelled)) != nil {
		return
	}
	switch value := l.parsed.Vector(); {
	case t.IsString() && strings.ContainsRune(spelled, utf8.RuneError): // cut within a character, so of no known order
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
