// Package laketest writes small Iceberg and Delta tables for tests, with any metadata, right or wrong, and serves
// files as an S3 bucket that can be made to fail. It shares no code with the readers.
package laketest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"floegate/tests/harness"
)

// Object is a JSON object or an Avro record.
type Object = map[string]any

// Parquet returns a file of rows, whose struct tags give the names and the field ids.
func Parquet[Row any](t testing.TB, rows []Row, options ...parquet.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	harness.Check(t, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

// Long returns a bound in Iceberg's binary form.
func Long(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }

// Int is Long for 32 bits.
func Int(n int32) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

// DeletionVector returns the stored form of a set of positions.
func DeletionVector(t testing.TB, positions ...uint64) []byte {
	t.Helper()
	bitmap, err := roaring64.BitmapOf(positions...).ToBytes()
	harness.Check(t, err)
	body := append([]byte{0xd1, 0xd3, 0x39, 0x64}, bitmap...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...), crc32.ChecksumIEEE(body))
}

// The kinds of File.
const (
	Data = iota
	PositionDeletes
	EqualityDeletes
)

// File is a manifest's entry with its content.
type File struct {
	Name    string
	Content []byte
	// Recorded replaces the path that the manifest gives.
	Recorded string
	Kind     int
	Rows     int
	// Partition is the value of the spec's one field, and Bounds are the lower and upper ones by field id.
	Partition   *int32
	Bounds      map[int][2][]byte
	NullCounts  map[int]int64
	EqualityIDs []int32
	// Referenced makes the file a deletion vector for the data file of that name.
	Referenced string
}

// PositionDelete is a row of a position delete file.
type PositionDelete struct {
	Path string `parquet:"file_path,id(2147483546)"`
	Pos  int64  `parquet:"pos,id(2147483545)"`
}

// Iceberg is a table being written.
type Iceberg struct {
	// Location is what the metadata records, and Summary what the next snapshots claim.
	Location string
	Summary  map[string]string
	// NoSummaries leaves the bounds out of the next manifests' partition summaries.
	NoSummaries bool
	// Updated is the time of the last commit, in milliseconds. Each commit adds 1000.
	Updated int64

	t                                  testing.TB
	folder, uuid                       string
	schemas, specs, snapshots, listing []Object
}

// NewIceberg starts a table in a folder. See SetSchema for the columns.
func NewIceberg(t testing.TB, folder string, columns ...string) *Iceberg {
	table := &Iceberg{t: t, folder: folder, Location: folder, uuid: rand.Text(), specs: []Object{{"spec-id": 0, "fields": []Object{}}}}
	table.SetSchema(columns...)
	return table
}

// SetSchema takes optional columns, each as "id name type [default]". A nested type is JSON without spaces.
func (x *Iceberg) SetSchema(columns ...string) {
	var fields []Object
	for _, column := range columns {
		words := strings.Fields(column)
		field := Object{"id": json.Number(words[0]), "name": words[1], "type": words[2], "required": false}
		if strings.HasPrefix(words[2], "{") {
			field["type"] = json.RawMessage(words[2])
		}
		if len(words) > 3 {
			field["initial-default"] = json.RawMessage(words[3])
		}
		fields = append(fields, field)
	}
	x.schemas = append(x.schemas, Object{"schema-id": len(x.schemas), "type": "struct", "fields": fields})
}

// SetSpec partitions the next commits by a transform, whose result must be an int.
func (x *Iceberg) SetSpec(transform string, source int) {
	field := Object{"source-id": source, "field-id": 999 + len(x.specs), "name": "p", "transform": transform}
	x.specs = append(x.specs, Object{"spec-id": len(x.specs), "fields": []Object{field}})
}

// Path returns how the metadata names a data file.
func (x *Iceberg) Path(name string) string { return x.Location + "/data/" + name }

const (
	metricsOf = `{"type":"array","items":{"type":"record","name":"%s","fields":[{"name":"key","type":"int"},{"name":"value","type":"%s"}]}}`
	entry     = `{"type":"record","name":"manifest_entry","fields":[{"name":"status","type":"int"},{"name":"data_file","type":{"type":"record","name":"r2","fields":[
		{"name":"content","type":"int"},{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
		{"name":"partition","type":{"type":"record","name":"r102","fields":[{"name":"p","type":["null","int"]}]}},
		{"name":"record_count","type":"long"},{"name":"file_size_in_bytes","type":"long"},
		{"name":"null_value_counts","type":%s},{"name":"lower_bounds","type":%s},{"name":"upper_bounds","type":%s},
		{"name":"equality_ids","type":{"type":"array","items":"int"}},{"name":"referenced_data_file","type":["null","string"]},
		{"name":"content_offset","type":"long"},{"name":"content_size_in_bytes","type":"long"}]}}]}`
	listed = `{"type":"record","name":"manifest_file","fields":[{"name":"manifest_path","type":"string"},{"name":"partition_spec_id","type":"int"},
		{"name":"manifest_length","type":"long"},{"name":"added_files_count","type":"int"},
{"name":"content","type":"int"},{"name":"sequence_number","type":"long"},{"name":"partitions","type":{"type":"array","items":{"type":"record","name":"r508",
		"fields":[{"name":"contains_null","type":"boolean"},{"name":"lower_bound","type":["null","bytes"]},{"name":"upper_bound","type":["null","bytes"]}]}}}]}`
)

var (
	entrySchema = avro.MustParse(fmt.Sprintf(entry, fmt.Sprintf(metricsOf, "n", "long"), fmt.Sprintf(metricsOf, "l", "bytes"), fmt.Sprintf(metricsOf, "u", "bytes")))
	listSchema  = avro.MustParse(listed)
)

// writeAvro returns the new file's recorded path and its size.
func (x *Iceberg) writeAvro(name string, schema *avro.Schema, records []Object) (path string, size int) {
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, schema)
	harness.Check(x.t, err)
	for _, record := range records {
		harness.Check(x.t, writer.Encode(record))
	}
	harness.Check(x.t, writer.Close())
	harness.WriteFile(x.t, filepath.Join(x.folder, "metadata", name), file.Bytes())
	return x.Location + "/metadata/" + name, file.Len()
}

func (x *Iceberg) entry(f File) Object {
	harness.WriteFile(x.t, filepath.Join(x.folder, "data", f.Name), f.Content)
	nulls, lower, upper := []Object{}, []Object{}, []Object{}
	for id, count := range f.NullCounts {
		nulls = append(nulls, Object{"key": id, "value": count})
	}
	for id, bounds := range f.Bounds {
		lower, upper = append(lower, Object{"key": id, "value": bounds[0]}), append(upper, Object{"key": id, "value": bounds[1]})
	}
	file := Object{
		"content": f.Kind, "file_path": cmp.Or(f.Recorded, x.Path(f.Name)), "file_format": strings.ToUpper(cmp.Or(strings.TrimPrefix(filepath.Ext(f.Name), "."), "parquet")),
		"partition": Object{"p": f.Partition}, "record_count": f.Rows, "file_size_in_bytes": len(f.Content),
		"null_value_counts": nulls, "lower_bounds": lower, "upper_bounds": upper, "equality_ids": append([]int32{}, f.EqualityIDs...),
		"referenced_data_file": nil, "content_offset": 0, "content_size_in_bytes": len(f.Content),
	}
	if f.Referenced != "" {
		file["referenced_data_file"], file["file_format"] = x.Path(f.Referenced), "PUFFIN"
	}
	return Object{"status": 1, "data_file": file}
}

// AddManifest adds files, all of data or all of deletes, to the next snapshot.
func (x *Iceberg) AddManifest(files ...File) {
	var entries []Object
	summaries := []Object{}
	for _, f := range files {
		entries = append(entries, x.entry(f))
	}
	if len(x.specs) > 1 {
		summaries = []Object{{"contains_null": false, "lower_bound": Int(*files[0].Partition), "upper_bound": Int(*files[len(files)-1].Partition)}}
		if x.NoSummaries {
			summaries[0]["lower_bound"], summaries[0]["upper_bound"] = nil, nil
		}
	}
	path, size := x.writeAvro(fmt.Sprintf("m%d-%d.avro", len(x.snapshots), len(x.listing)), entrySchema, entries)
	x.listing = append(x.listing, Object{
		"manifest_path": path, "manifest_length": size, "added_files_count": len(files), "partition_spec_id": len(x.specs) - 1,
		"content": min(files[0].Kind, 1), "sequence_number": len(x.snapshots) + 1, "partitions": summaries,
	})
}

// DropFiles leaves all the files so far out of the next snapshot.
func (x *Iceberg) DropFiles() { x.listing = nil }

// Commit makes a snapshot, whose id is its number from 1, with these files too. Snapshot 1 has the tag first.
func (x *Iceberg) Commit(files ...File) {
	if len(files) > 0 {
		x.AddManifest(files...)
	}
	id := len(x.snapshots) + 1
	x.Updated += 1000
	list, _ := x.writeAvro(fmt.Sprintf("snap-%d.avro", id), listSchema, x.listing)
	x.snapshots = append(x.snapshots, Object{
		"snapshot-id": id, "parent-snapshot-id": id - 1, "timestamp-ms": x.Updated, "schema-id": len(x.schemas) - 1, "summary": x.Summary,
		"manifest-list": list,
	})
	metadata, err := json.Marshal(Object{
		"format-version": 2, "table-uuid": x.uuid, "location": x.Location, "last-updated-ms": x.Updated,
		"schemas": x.schemas, "current-schema-id": len(x.schemas) - 1, "partition-specs": x.specs,
		"current-snapshot-id": id, "snapshots": x.snapshots, "snapshot-log": x.snapshots, "refs": Object{"first": Object{"snapshot-id": 1, "type": "tag"}},
	})
	harness.Check(x.t, err)
	harness.WriteFile(x.t, filepath.Join(x.folder, "metadata", fmt.Sprintf("v%d.metadata.json", id)), metadata)
}
