package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"floegate/exec/settings"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// Sample describes the table events: web requests from 2026-03-01 on, in a file for each day. The same sizes always
// give the same rows.
type Sample struct {
	Days, RowsPerDay, RowsPerGroup int
}

const (
	sampleLocation = "s3://lake/events"
	sampleColumns  = "event_date Date32, ts DateTime64(6, 'UTC'), event_id Int64, user_id Int64, country String, device String, " +
		"status Int32, url String, bytes Int64, revenue Nullable(Decimal(12, 2)), tags Array(String)"
	snapshotID    = 1
	partitionID   = 1000
	firstDay      = 20513
	microsPerDay  = 86_400_000_000
	formatVersion = 2
)

func sampleSchema(columns []types.Field) *iceberg.Schema {
	plain := iceberg.PrimitiveTypes
	kinds := map[types.Kind]iceberg.Type{
		types.Date32: plain.Date, types.DateTime64: plain.TimestampTz, types.Int64: plain.Int64, types.Int32: plain.Int32,
		types.String: plain.String, types.Decimal: iceberg.DecimalTypeOf(12, 2),
		types.Array: &iceberg.ListType{ElementID: len(columns) + 1, Element: plain.String, ElementRequired: true},
	}
	fields := make([]iceberg.NestedField, len(columns))
	for i, column := range columns {
		fields[i] = iceberg.NestedField{ID: i + 1, Name: column.Name, Type: kinds[column.Type.Kind], Required: !column.Type.Nullable}
	}
	return iceberg.NewSchema(0, fields...)
}

// Files returns the table's files, by their paths within it.
func (s Sample) Files() (map[string][]byte, error) {
	columns, err := types.ParseStructure(sampleColumns)
	if err != nil {
		return nil, err
	}
	spec := iceberg.NewPartitionSpec(iceberg.PartitionField{
		SourceIDs: []int{1}, FieldID: partitionID, Name: "event_date", Transform: iceberg.IdentityTransform{},
	})
	files, entries := map[string][]byte{}, []iceberg.ManifestEntry(nil)
	for day := range s.Days {
		name := fmt.Sprintf("data/event_date=%s/events.parquet", time.Unix(int64(firstDay+day)*86400, 0).UTC().Format(time.DateOnly))
		if files[name], err = s.parquet(columns, day); err != nil {
			return nil, err
		}
		file, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, sampleLocation+"/"+name, iceberg.ParquetFile,
			map[int]any{partitionID: iceberg.Date(firstDay + day)}, nil, nil, int64(s.RowsPerDay), int64(len(files[name])))
		if err != nil {
			return nil, err
		}
		entries = append(entries, iceberg.NewManifestEntry(iceberg.EntryStatusADDED, new(int64(snapshotID)), nil, nil, file.Build()))
	}
	return files, addMetadata(files, sampleSchema(columns), spec, entries)
}

func addMetadata(files map[string][]byte, schema *iceberg.Schema, spec iceberg.PartitionSpec, entries []iceberg.ManifestEntry) error {
	const manifestName, listName = "metadata/manifest.avro", "metadata/snapshot.avro"
	var manifest, list bytes.Buffer
	listed, err := iceberg.WriteManifest(sampleLocation+"/"+manifestName, &manifest, formatVersion, spec, schema, snapshotID, entries)
	if err != nil {
		return err
	}
	if err := iceberg.WriteManifestList(formatVersion, &list, snapshotID, nil, new(int64(1)), 0, []iceberg.ManifestFile{listed}); err != nil {
		return err
	}
	schemaJSON, err := json.Marshal(schema)
	if err != nil {
		return err
	}
	specJSON, err := json.Marshal(spec)
	files[manifestName], files[listName] = manifest.Bytes(), list.Bytes()
	files["metadata/v1.metadata.json"] = fmt.Appendf(nil, `{
		"format-version": 2, "table-uuid": %q, "location": %q, "last-sequence-number": 1, "last-updated-ms": %[3]d,
		"last-column-id": %d, "current-schema-id": 0, "schemas": [%s], "default-spec-id": 0, "partition-specs": [%s],
		"last-partition-id": 1000, "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}],
		"current-snapshot-id": 1, "snapshot-log": [{"snapshot-id": 1, "timestamp-ms": %[3]d}],
		"snapshots": [{"snapshot-id": 1, "sequence-number": 1, "timestamp-ms": %[3]d, "schema-id": 0,
			"summary": {"operation": "append"}, "manifest-list": %[7]q}]
	}`, uuid.NewString(), sampleLocation, time.Now().UnixMilli(), schema.HighestFieldID(), schemaJSON, specJSON, sampleLocation+"/"+listName)
	return err
}

func (s Sample) parquet(columns []types.Field, day int) ([]byte, error) {
	chosen := settings.Default()
	chosen.ParquetRowGroupRows = s.RowsPerGroup
	encoder, err := formats.NewParquet(formats.Header{Columns: columns, Settings: &chosen}, true)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	stream, err := formats.NewStream(&file, encoder, 1)
	if err == nil {
		err = s.rows(columns, day).Split(min(s.RowsPerGroup, vector.BlockRows), stream.Write)
	}
	if err == nil {
		err = stream.Finish(formats.Summary{})
	}
	return file.Bytes(), err
}

var (
	countries = []string{"US", "DE", "IN", "BR", "JP", "GB", "FR", "CA", "MX", "KR", "NG", "AU"}
	devices   = []string{"phone", "desktop", "tablet", "tv"}
	statuses  = []int32{200, 200, 200, 301, 404, 500}
	sections  = []string{"news", "shop", "video", "docs", "search", "account"}
	tags      = []string{"sale", "new", "promo", "beta", "検索"}
)

func (s Sample) rows(columns []types.Field, day int) vector.Block {
	random := rand.New(rand.NewPCG(uint64(day), 0))
	skewed := func(n int) int { return random.IntN(random.IntN(n) + 1) }
	b := vector.NewBlockBuilder(formats.TypesOf(columns), nil)
	for c := b.Columns; b.Rows < s.RowsPerDay; b.Rows++ {
		c[0].AppendInt(int64(firstDay + day))
		c[1].AppendInt(int64(firstDay+day)*microsPerDay + int64(b.Rows)*(microsPerDay/int64(s.RowsPerDay)))
		c[2].AppendInt(int64(day*s.RowsPerDay + b.Rows))
		c[3].AppendInt(int64(1 + skewed(s.RowsPerDay)))
		c[4].AppendString(countries[skewed(len(countries))])
		c[5].AppendString(devices[skewed(len(devices))])
		vector.Append(c[6], statuses[skewed(len(statuses))])
		c[7].AppendString(fmt.Sprintf("https://example.com/%s/%d", sections[skewed(len(sections))], skewed(1000)))
		c[8].AppendInt(int64(200 + skewed(100_000)))
		if random.IntN(10) == 0 {
			c[9].AppendInt(int64(99 + skewed(50_000)))
		} else {
			c[9].AppendDefault()
		}
		for range random.IntN(3) {
			c[10].Child(0).AppendString(tags[skewed(len(tags))])
		}
		c[10].EndNested()
	}
	return b.Block()
}
