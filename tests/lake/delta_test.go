package lake

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

type object = laketest.Object

// addFile stores a data file, and returns the action that adds it.
func addFile[Row any](s swarm, table, path string, more object, rows ...Row) object {
	content := laketest.Parquet(s.t, rows)
	harness.WriteFile(s.t, s.path(table+"/"+path), content)
	more["path"], more["size"] = (&url.URL{Path: path}).EscapedPath(), len(content)
	return object{"add": more}
}

func TestDeltaPartitionValues(t *testing.T) {
	s := start(t, "")
	actions := laketest.DeltaStart(t, []string{"p", "n"},
		laketest.DeltaField("key", "long", "id"), laketest.DeltaField("p", "string", "col-p"), laketest.DeltaField("n", "integer", "col-n"))
	for i, p := range []string{"a b%", "a+b", "a/b", "a:b", "日本", ""} {
		partition := object{"partitionValues": object{"col-p": p, "col-n": fmt.Sprint(i)}}
		actions = append(actions, addFile(s, "t", "p="+url.PathEscape(p)+"/f", partition, row{ID: int64(i)}))
	}
	laketest.DeltaCommit(t, s.path("t"), 0, actions...)
	s.expect("deltaLakeLocal('t')",
		"SELECT * FROM TABLE ORDER BY key", `0 a b% 0|1 a+b 1|2 a/b 2|3 a:b 3|4 日本 4|5 \N 5`,
		"SELECT key, toTypeName(n) FROM TABLE WHERE n = 2", "2 Nullable(Int32)")
	s.expectPlan("SELECT key FROM deltaLakeLocal('t') WHERE p LIKE '%+%'", "1 of 6 files")
}

func TestDeltaStatisticsAreLoose(t *testing.T) {
	s := start(t, "")
	const moment = 1704103200_000700
	stats := object{"stats": `{"numRecords":1,"minValues":{"x":"2024-01-01T10:00:00.000Z"},"maxValues":{"x":"2024-01-01T10:00:00.000Z"},"nullCount":{"x":0}}`}
	laketest.DeltaCommit(t, s.path("t"), 0, append(laketest.DeltaStart(t, nil, laketest.DeltaField("x", "timestamp", "x")), addFile(s, "t", "f", stats, values[int64](moment)...))...)
	s.expect("deltaLakeLocal('t')",
		"SELECT count() FROM TABLE WHERE x > '2024-01-01 10:00:00.000500'", "1",
		"SELECT max(x) FROM TABLE", "2024-01-01 10:00:00.000700")
	s.expectPlan("SELECT x FROM deltaLakeLocal('t') WHERE x > '2024-01-01 10:00:01'", "0 of 1 files")
}

type checkpointRow struct {
	Add      *checkpointAdd      `parquet:"add,optional"`
	Metadata *checkpointMetadata `parquet:"metaData,optional"`
	Protocol *checkpointProtocol `parquet:"protocol,optional"`
}

type checkpointAdd struct {
	Path string `parquet:"path"`
	Size int64  `parquet:"size"`
}

type checkpointMetadata struct {
	ID     string `parquet:"id"`
	Schema string `parquet:"schemaString"`
}

type checkpointProtocol struct {
	Version int32 `parquet:"minReaderVersion"`
}

func checkpointStart(first []object) []checkpointRow {
	return []checkpointRow{{Metadata: &checkpointMetadata{"table", first[1]["metaData"].(object)["schemaString"].(string)}}, {Protocol: &checkpointProtocol{1}}}
}

func checkpointed(action object) checkpointRow {
	add := action["add"].(object)
	return checkpointRow{Add: &checkpointAdd{add["path"].(string), int64(add["size"].(int))}}
}

func TestLongDeltaLogsAreListedFromTheirCheckpoint(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	sql := "SELECT sum(id) FROM deltaLake('" + bucket.URL + "/t')"
	s.checkpointedDelta("t", 30)
	s.Expect(t, sql, "465")
	if listing := bucket.Requests("")[1]; !strings.HasSuffix(listing.URL.Query().Get("start-after"), "029") {
		t.Errorf("the log was listed by %s", listing.URL)
	}
	if s.Expect(t, sql, "465"); len(bucket.Requests("")) > 2 {
		t.Error("the second query listed the whole log")
	}
	s.Expect(t, sql+" SETTINGS delta_lake_snapshot_version = 4", "10")
	harness.Check(t, os.RemoveAll(s.path("t/_delta_log")))
	s.checkpointedDelta("t", 3)
	s.Expect(t, sql, "6")
}

func TestDeltaLog(t *testing.T) {
	s := start(t, "")
	folder, first := s.path("t"), laketest.DeltaStart(t, nil, laketest.DeltaField("id", "long", "id"))
	laketest.DeltaCommit(t, folder, 0, first...)
	state := checkpointStart(first)
	checkpoint := func(version int, suffix string, rows []checkpointRow) {
		harness.WriteFile(t, laketest.DeltaLogFile(folder, version, "checkpoint."+suffix), laketest.Parquet(t, rows))
	}
	for version := 1; version <= 2; version++ {
		added := addFile(s, "t", fmt.Sprint("f", version), object{}, row{ID: int64(version)}, row{ID: 10})
		laketest.DeltaCommit(t, folder, version, added)
		state = append(state, checkpointed(added))
		checkpoint(version, "parquet", state)
	}
	checkpoint(2, "0000000001.0000000002.parquet", state[:3])
	checkpoint(2, "0000000002.0000000002.parquet", state[3:])
	checkpoint(2, "0000000001.0000000003.parquet", state[:1]) // never finished
	s.write("t/_delta_log/_last_checkpoint", `{"version":1}`)
	harness.Check(t, os.Remove(laketest.DeltaLogFile(folder, 0, "json")))
	s.expect("deltaLakeLocal('t')",
		"SELECT id FROM TABLE ORDER BY id", "1|2|10|10",
		"SELECT DISTINCT _data_lake_snapshot_version FROM TABLE", "2",
		"SELECT sum(id) FROM TABLE SETTINGS delta_lake_snapshot_version = 1", "11")

	vector := laketest.DeletionVector(t, 1)
	s.write("t/vector.bin", "\x01"+string(vector))
	descriptor := object{"storageType": "p", "pathOrInlineDv": "file://" + folder + "/vector.bin", "offset": 1, "sizeInBytes": len(vector) - 8, "cardinality": 1}
	laketest.DeltaCommit(t, folder, 3, object{"commitInfo": object{"inCommitTimestamp": 4e12}},
		addFile(s, "t", "f1", object{"deletionVector": descriptor}, row{ID: 1}, row{ID: 10}), object{"remove": object{"path": "f1"}})
	s.expect("deltaLakeLocal('t')",
		"SELECT count(), sum(id) FROM TABLE", "3 13",
		"SELECT count() FROM TABLE SETTINGS delta_lake_timestamp_ms = 3999999999999", "4")

	s.Refuses(t, "SELECT * FROM deltaLakeLocal('t') SETTINGS delta_lake_snapshot_version = 0", fault.DeltaKernelError, "missing")
	laketest.DeltaCommit(t, folder, 4, object{"protocol": object{"minReaderVersion": 3, "readerFeatures": []string{"teleportation"}}})
	s.Refuses(t, "SELECT * FROM deltaLakeLocal('t')", fault.NotImplemented, "teleportation")
	s.Refuses(t, "SELECT * FROM deltaLakeLocal('events')", fault.DeltaKernelError, "no Delta table")
}

func TestValuesAtTheEdgesOfTheirTypes(t *testing.T) {
	s := start(t, "")
	actions := laketest.DeltaStart(t, []string{"day", "raw"},
		laketest.DeltaField("until", "date", "x"), laketest.DeltaField("day", "date", "day"), laketest.DeltaField("raw", "binary", "raw"))
	const firstDay, lastDay = -719162, 2932896
	laketest.DeltaCommit(t, s.path("t"), 0, append(actions,
		addFile(s, "t", "a", object{"partitionValues": object{"day": "9999-12-31", "raw": `\u0061\u00FF`}}, values[int32](firstDay)...),
		addFile(s, "t", "b", object{"partitionValues": object{"day": "0001-01-01", "raw": "b"}}, values[int32](lastDay)...))...)
	s.expect("deltaLakeLocal('t')",
		"SELECT until, day, hex(raw) FROM TABLE ORDER BY day", "9999-12-31 0001-01-01 62|0001-01-01 9999-12-31 61FF",
		"SELECT day FROM TABLE WHERE until = '9999-12-31'", "0001-01-01",
		"SELECT count() FROM TABLE WHERE until IN ('9999-12-31', '0001-01-01')", "2",
		"SELECT until FROM TABLE WHERE day < '9999-12-31'", "9999-12-31")
}
