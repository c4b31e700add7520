package delta

import (
	"strconv"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// FuzzLog takes a commit, with the schema and the statistics apart, since inside it they are quoted.
func FuzzLog(f *testing.F) {
	const commit = `{"commitInfo":{"inCommitTimestamp":5}}
{"protocol":{"minReaderVersion":3,"readerFeatures":["columnMapping","deletionVectors"]}}
{"metaData":{"id":"t","schemaString":SCHEMA,"partitionColumns":["p"],"configuration":{"delta.columnMapping.mode":"id"}}}
{"add":{"path":"p=1/a%20b","size":9,"partitionValues":{"p":"1"},"stats":STATS}}
{"add":{"path":"s3://lake/t/b","partitionValues":{"P":null},"stats_parsed":{"numRecords":1},"deletionVector":{"storageType":"u","pathOrInlineDv":"ab0123456789abcdefghij","offset":1,"sizeInBytes":40,"cardinality":2}}}
{"add":{"path":"c","deletionVector":{"storageType":"i","pathOrInlineDv":"0123456789"}}}
{"remove":{"path":"d"}}
`
	for name, value := range map[string]string{
		`"long"`: "7", `"byte"`: "-1", `"double"`: "1.5e3", `"decimal(9,2)"`: "0.25", `"string"`: `"a\u00e9"`, `"boolean"`: "true", `"void"`: "null",
		`"date"`: `"2026-01-02"`, `"timestamp"`: `"2026-01-02T03:04:05.678Z"`, `{"type":"array","elementType":"binary","containsNull":true}`: "{}",
		`{"type":"map","keyType":"integer","valueType":{"type":"struct","fields":[{"name":"y","type":"variant"}]}}`: "{}",
	} {
		schema := `{"type":"struct","fields":[{"name":"p","type":T,"nullable":true},{"name":"x","type":T,"metadata":{"delta.columnMapping.id":2}}]}`
		stats := `{"numRecords":3,"minValues":{"x":V},"maxValues":{"x":V},"nullCount":{"x":0},"tightBounds":false}`
		f.Add(commit, strings.ReplaceAll(schema, ":T", ":"+name), strings.ReplaceAll(stats, ":V", ":"+value))
	}
	f.Fuzz(func(t *testing.T, commit, schema, stats string) {
		var log actions
		if log.decode([]byte(strings.NewReplacer("SCHEMA", strconv.Quote(schema), "STATS", strconv.Quote(stats)).Replace(commit))) != nil {
			return
		}
		s, err := (&table{Location: storage.Location{Kind: storage.S3, Bucket: "lake", Path: "t"}}).replay([]*actions{&log})
		for column := 0; err == nil && column < len(s.fields); column++ {
			if bounds := s.Bounds(column); bounds != nil && (bounds.Min.Len != s.Len() || bounds.Max.Len != s.Len()) {
				t.Errorf("%d files have %d and %d bounds", s.Len(), bounds.Min.Len, bounds.Max.Len)
			}
			for file := range s.Len() {
				if _, err := s.Describe(t.Context(), file, []int{column}); err != nil && fault.CodeOf(err) == fault.StdException {
					t.Errorf("an error has no code: %v", err)
				}
			}
		}
	})
}
