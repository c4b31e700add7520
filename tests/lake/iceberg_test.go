package lake

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

type file = laketest.File

func fileOf[Row any](t testing.TB, name string, rows ...Row) file {
	return file{Name: name, Content: laketest.Parquet(t, rows), Rows: len(rows)}
}

func (s swarm) oneFile(name, typeName string, f file, bounds ...[]byte) string {
	if len(bounds) > 0 {
		f.Bounds = map[int][2][]byte{1: {bounds[0], bounds[1]}}
	}
	laketest.NewIceberg(s.t, s.path(name), "1 x "+typeName).Commit(f)
	return fmt.Sprintf("icebergLocal('%s')", name)
}

func TestBoundsNeverLoseRows(t *testing.T) {
	s := start(t, "")
	one := laketest.Long(int64(math.Float64bits(1)))
	s.expect(s.oneFile("nan", "double", fileOf(t, "a", values(1, math.NaN())...), one, one),
		"SELECT x FROM TABLE WHERE x != 1", "nan",
		"SELECT x FROM TABLE WHERE NOT (x < 5)", "nan",
		"SELECT count() FROM TABLE WHERE x = 1", "1")

	a, b := uuid.MustParse("00000000-0000-0001-0000-000000000009"), uuid.MustParse("00000000-0000-0009-0000-000000000001")
	s.expect(s.oneFile("uuid", "uuid", fileOf(t, "a", values(a, b)...), a[:], b[:]),
		fmt.Sprintf("SELECT x FROM TABLE WHERE x = '%s'", a), a.String(),
		fmt.Sprintf("SELECT x FROM TABLE WHERE x = '%s'", b), b.String(),
		fmt.Sprintf("SELECT x FROM TABLE WHERE x < toUUID('%s')", a), b.String())

	s.expect(s.oneFile("counts", "long", fileOf(t, "a", value[int64]{new(int64(1))}, value[int64]{}), laketest.Long(1), laketest.Long(1)),
		"SELECT count() FROM TABLE WHERE x IS NULL", "1",
		"SELECT count() FROM TABLE WHERE x IS NOT NULL", "1",
		"SELECT count() FROM TABLE WHERE x = 1", "1")

	s.expect(s.oneFile("reversed", "long", fileOf(t, "a", values[int64](1, 9)...), laketest.Long(9), laketest.Long(1)),
		"SELECT x FROM TABLE WHERE x < 5", "1",
		"SELECT min(x), max(x) FROM TABLE", "1 9")

	s.expect(s.oneFile("promoted", "long", fileOf(t, "a", values[int32](-1, 9)...), laketest.Int(-1), laketest.Int(9)),
		"SELECT x FROM TABLE WHERE x < 0", "-1")

	const long = "abcdefghijklmnopqrst"
	s.expect(s.oneFile("cut", "string", fileOf(t, "a", values(long)...), []byte(long[:16]), []byte(long[:15]+"q")),
		"SELECT count() FROM TABLE WHERE x = '"+long+"'", "1",
		"SELECT min(x), max(x) FROM TABLE", long+" "+long)
}

func partitioned(f file, partition int32) file {
	f.Partition = &partition
	return f
}

func TestPartitionsNeverLoseRows(t *testing.T) {
	s := start(t, "")
	at := func(name, moment string, partition int32) file {
		parsed, err := time.Parse(time.DateTime, moment)
		harness.Check(t, err)
		return partitioned(fileOf(t, name, values(parsed.UnixMicro())...), partition)
	}
	create := func(name, typeName, transform string, f file) *laketest.Iceberg {
		table := laketest.NewIceberg(t, s.path(name), "1 x "+typeName)
		table.NoSummaries = name == "bucket"
		table.SetSpec(transform, 1)
		table.Commit(f)
		return table
	}
	for _, transform := range []string{"hour", "day", "month", "year"} {
		create(transform, "timestamptz", transform, at("a", "1969-12-31 23:00:00", -1))
		s.expect("icebergLocal('"+transform+"')",
			"SELECT count() FROM TABLE WHERE x = '1969-12-31 23:00:00'", "1",
			"SELECT count() FROM TABLE WHERE x > '1969-12-31 22:59:59' AND x < '1970-01-01 00:00:00'", "1")
		s.expectPlan("SELECT x FROM icebergLocal('"+transform+"') WHERE x >= '1970-01-01 00:00:00'", "0 of 0 files")
	}

	create("zone", "timestamptz", "day", at("a", "2024-01-01 23:30:00", 19723))
	s.expect("icebergLocal('zone')", "SELECT count() FROM TABLE WHERE x >= toDateTime('2024-01-02 08:00:00') SETTINGS session_timezone = 'Asia/Tokyo'", "1")

	create("truncate", "int", "truncate[10]", partitioned(fileOf(t, "a", values[int32](-3)...), -10))
	s.expect("icebergLocal('truncate')", "SELECT x FROM TABLE WHERE x = -3", "-3")

	create("bucket", "long", "bucket[16]", partitioned(fileOf(t, "a", values[int64](34)...), 3))
	s.expect("icebergLocal('bucket')", "SELECT x FROM TABLE WHERE x = 34", "34", "SELECT x FROM TABLE WHERE x IN (1, 34)", "34")
	s.expectPlan("SELECT x FROM icebergLocal('bucket') WHERE x = 35", "0 of 1 files")

	evolved := create("evolved", "timestamptz", "month", at("a", "2024-03-15 01:00:00", 650))
	evolved.SetSpec("day", 1)
	evolved.Commit(at("b", "2024-03-15 02:00:00", 19797))
	s.expect("icebergLocal('evolved')", "SELECT count() FROM TABLE WHERE toDate(x) = '2024-03-15'", "2")
	s.expect("icebergPartitions('evolved', storage_type = 'local')", "SELECT partition, record_count FROM TABLE ORDER BY spec_id", "{'p':'650'} 1|{'p':'2024-03-15'} 1")
}

func (s swarm) expectPlan(sql, mention string) {
	s.t.Helper()
	if plan := s.Query(s.t, "EXPLAIN "+sql); !strings.Contains(plan, mention) {
		s.t.Errorf("the plan of %s lacks %q:\n%s", sql, mention, plan)
	}
}

func (s swarm) threeRows(name string) *laketest.Iceberg {
	table := laketest.NewIceberg(s.t, s.path(name), "1 id long", "2 s string")
	table.Commit(fileOf(s.t, "a", row{1, "a"}, row{2, "b"}, row{3, "c"}))
	return table
}

func keyDeletes(t testing.TB, name string, ids ...int64) file {
	f := fileOf(t, name, values(ids...)...)
	f.Kind, f.EqualityIDs = laketest.EqualityDeletes, []int32{1}
	return f
}

func positionDeletes(t testing.TB, name, path string, positions ...uint64) file {
	var rows []laketest.PositionDelete
	for _, position := range positions {
		rows = append(rows, laketest.PositionDelete{Path: path, Pos: int64(position)})
	}
	f := fileOf(t, name, rows...)
	f.Kind = laketest.PositionDeletes
	return f
}

func vectorDeletes(t testing.TB, name, of string, positions ...uint64) file {
	return file{Name: name, Content: laketest.DeletionVector(t, positions...), Kind: laketest.PositionDeletes, Rows: len(positions), Referenced: of}
}

func TestDeletes(t *testing.T) {
	s := start(t, "state_dir: "+t.TempDir())
	for _, kind := range []string{"equality", "position", "vector"} {
		table := s.threeRows(kind)
		s.expect("icebergLocal('"+kind+"')", "SELECT * FROM TABLE", "1 a|2 b|3 c") // the cache now has the row that is to go
		table.Summary = map[string]string{"total-records": "3", "total-position-deletes": "0", "total-equality-deletes": "2"}
		table.Commit(map[string]file{
			"equality": keyDeletes(t, "d", 2), "position": positionDeletes(t, "d", table.Path("a"), 1), "vector": vectorDeletes(t, "d", "a", 1),
		}[kind])
		table.Commit(fileOf(t, "b", row{2, "B"}))
		s.expect("icebergLocal('"+kind+"')",
			"SELECT count() FROM TABLE", "3",
			"SELECT s FROM TABLE ORDER BY s", "B|a|c",
			"SELECT s FROM TABLE WHERE id = 3", "c",
			"SELECT count() FROM TABLE SETTINGS iceberg_snapshot_id = 2", "2",
			"SELECT max(s) FROM TABLE WHERE intDiv(1, id - 2) = -1 SETTINGS iceberg_timestamp_ms = 2500", "a",
			"SELECT s FROM TABLE WHERE id = 2 SETTINGS iceberg_ref = 'first'", "b")
		table.SetSchema("2 s string")
		table.Commit()
		harness.Check(t, os.Rename(s.path(kind), s.path(kind+"-moved")))
		s.expect("icebergLocal('"+kind+"-moved')", "SELECT * FROM TABLE ORDER BY s", "B|a|c")
	}
	s.expect("icebergFiles('vector-moved', storage_type = 'local')", "SELECT content, file_format FROM TABLE ORDER BY sequence_number", "DATA PARQUET|POSITION_DELETES PUFFIN|DATA PARQUET")
	s.expect("icebergSnapshots('vector-moved', storage_type = 'local')", "SELECT snapshot_id, parent_id, is_current_ancestor, refs FROM TABLE LIMIT 2", "1 0 1 ['first']|2 1 1 []")
	s.Query(t, "CREATE TABLE named ENGINE = IcebergLocal('vector-moved')")
	s.expect("system.iceberg_history", "SELECT made_current_at, summary['total-records'] FROM TABLE WHERE table = 'named' AND parent_id = 1", "1970-01-01 00:00:02.000 3")
	s.Refuses(t, "SELECT * FROM icebergLocal('vector-moved') SETTINGS iceberg_snapshot_id = 9", fault.IcebergSpecificationViolation, "no snapshot")
	s.Refuses(t, "SELECT * FROM icebergLocal('vector-moved') SETTINGS iceberg_timestamp_ms = 9", fault.BadArguments, "no snapshot")
}

func TestDeletesAcrossBlocksAndCommits(t *testing.T) {
	const rows = 40_000
	s := start(t, "")
	table := laketest.NewIceberg(t, s.path("t"), "1 n long", "2 word string", "3 text string")
	table.Commit(fileOf(t, "a", wideRows(rows)...))
	remaining := "SELECT * FROM " + fmt.Sprintf(wideSQL, rows) + " WHERE 1"
	for i, gone := range [][3]uint64{{0, 0, 1}, {5, rows, 13}, {8000, 17_000, 1}, {rows - 100, rows, 1}} {
		var positions []uint64
		for position := gone[0]; position < gone[1]; position += gone[2] {
			positions = append(positions, position)
		}
		if positions != nil {
			table.Commit(positionDeletes(t, fmt.Sprint(i), table.Path("a"), positions...))
		}
		remaining += fmt.Sprintf(" AND NOT (n >= %d AND n < %d AND (n - %[1]d) %% %[3]d = 0)", gone[0], gone[1], gone[2])
		for _, filter := range []string{"1", "word = 'w3' AND text LIKE '%7'", "n = 17003"} {
			sql := "SELECT count(), sum(cityHash64(%s, text)), count(word) FROM %s WHERE " + strings.ReplaceAll(filter, "%", "%%")
			want := strings.ReplaceAll(s.Query(t, fmt.Sprintf(sql, "n", "("+remaining+")")), "\t", " ")
			s.expect("", fmt.Sprintf(sql, "_row_number", "icebergLocal('t')"), want)
		}
	}
}

// avroFile stores an empty string as NULL.
func avroFile(t *testing.T, name string, rows ...row) file {
	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, avro.MustParse(`{"type":"record","name":"r","fields":[
		{"name":"old","type":["null","string"],"field-id":2},{"name":"id","type":"int","field-id":1}]}`))
	harness.Check(t, err)
	for _, r := range rows {
		record := laketest.Object{"id": r.ID, "old": nil}
		if r.S != "" {
			record["old"] = r.S
		}
		harness.Check(t, writer.Encode(record))
	}
	harness.Check(t, writer.Close())
	return file{Name: name, Content: content.Bytes(), Rows: len(rows)}
}

func TestAvroDataFiles(t *testing.T) {
	s := start(t, "")
	table := laketest.NewIceberg(t, s.path("t"), "1 id long", "2 s string", "3 added date")
	table.Commit(avroFile(t, "a.avro", row{0, "a"}, row{1, "b"}, row{2, ""}))
	table.Commit(keyDeletes(t, "d", 1))
	s.expect("icebergLocal('t')", "SELECT *, _row_number FROM TABLE ORDER BY id", `0 a \N 0|2 \N \N 2`)
	table.Commit(file{Name: "b.orc", Content: []byte("ORC"), Rows: 1})
	s.Refuses(t, "SELECT * FROM icebergLocal('t')", fault.NotImplemented, "ORC")
}

func TestReplacedTablesAreNotServedFromCaches(t *testing.T) {
	s := start(t, "")
	s.threeRows("t")
	s.expect("icebergLocal('t')", "SELECT sum(id) FROM TABLE", "6")

	harness.Check(t, os.RemoveAll(s.path("t")))
	old := laketest.NewIceberg(t, s.path("t"), "1 n long", "2 s string")
	old.Commit(fileOf(t, "a", row{4, "a"}, row{5, "b"}, row{6, "c"}))
	s.expect("icebergLocal('t')", "SELECT sum(n) FROM TABLE", "15")

	old.Commit()
	old.Commit()
	recreated := laketest.NewIceberg(t, s.path("t"), "1 m long")
	recreated.Updated = old.Updated
	recreated.Commit(fileOf(t, "z", row{7, ""}))
	s.expect("icebergLocal('t')", "SELECT m FROM TABLE", "7")
	s.expect("icebergLocal('t', SETTINGS iceberg_metadata_file_path = 'metadata/v3.metadata.json')", "SELECT n FROM TABLE LIMIT 0", "")
	s.write("t/metadata/version-hint.text", "2\n")
	s.expect("icebergLocal('t', SETTINGS iceberg_use_version_hint = 1)", "SELECT n FROM TABLE LIMIT 0", "")
	s.Refuses(t, "SELECT * FROM icebergLocal('t', SETTINGS iceberg_metadata_table_uuid = 'other')", fault.FileDoesntExist, "table-uuid")
}

func TestFilesBesideATableThatWasNotMoved(t *testing.T) {
	s := start(t, "")
	data := fileOf(t, "a", row{ID: 1})
	s.write("elsewhere/a", string(data.Content))
	data.Recorded = "file://" + s.path("elsewhere/a")
	laketest.NewIceberg(t, s.path("t"), "1 id long").Commit(data)
	s.expect("icebergLocal('t')", "SELECT id, _path FROM TABLE", "1 "+s.path("elsewhere/a"))
	harness.Check(t, os.Rename(s.path("t"), s.path("moved")))
	s.Refuses(t, "SELECT id FROM icebergLocal('moved')", fault.PathAccessDenied, "outside the table")
}

func TestPathsStayInsideTheRoot(t *testing.T) {
	s, outside := start(t, ""), t.TempDir()
	harness.WriteFile(t, outside+"/x.csv", []byte("1\n"))
	harness.Check(t, os.Symlink(outside, s.path("link")))
	laketest.NewIceberg(t, s.path("t"), "1 id long").Commit(fileOf(t, "../../up", row{}))
	for _, from := range []string{"file('" + outside + "/x.csv')", "file('../x.csv')", "file('link/x.csv')", "file('link/*')", "icebergLocal('..')", "icebergLocal('t')"} {
		s.Refuses(t, "SELECT * FROM "+from, fault.PathAccessDenied, "outside")
	}
}

func TestClusterFunctionsCountEachRowOnce(t *testing.T) {
	s := start(t, "")
	table := laketest.NewIceberg(t, s.path("t"), "1 id long", "2 s string")
	for id := range int64(6) {
		table.Commit(fileOf(t, fmt.Sprint(id), row{id, "same"}))
	}
	checks := []string{
		"SELECT count() FROM TABLE", "6",
		"SELECT count() FROM TABLE AS a JOIN TABLE AS b ON a.id = b.id", "6",
		"SELECT count() FROM TABLE WHERE id IN (SELECT id FROM TABLE)", "6",
		"SELECT count() FROM TABLE AS a JOIN (SELECT toInt64(number) AS id FROM numbers(4)) AS b ON a.id = b.id", "4",
		"SELECT count() FROM TABLE AS a INNER ANY JOIN (SELECT 'same' AS s) AS b ON a.s = b.s", "1",
	}
	s.expect("icebergLocalCluster('swarm', 't')", checks...)
	table.AddManifest(positionDeletes(t, "d", table.Path("3"), 0))
	table.Commit(fileOf(t, "updated", row{3, "same"}))
	s.expect("icebergLocalCluster('swarm', 't')", checks...)

	repeated := s.oneFile("night", "timestamptz", fileOf(t, "a", values[int64](1730611800e6, 1730615400e6)...))
	s.expect(repeated, "SELECT toUnixTimestamp(x) FROM TABLE WHERE x = toDateTime(1730615400) SETTINGS session_timezone = 'America/New_York'", "1730615400")
}
