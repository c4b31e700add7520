package lake

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func TestNestedIdentityPartitionsFillWhatFilesLack(t *testing.T) {
	type part struct {
		A int32 `parquet:"a,id(3)"`
	}
	type partial struct {
		ID int64 `parquet:"id,id(1)"`
		N  part  `parquet:"n,id(2)"`
	}
	type bare struct {
		ID int64 `parquet:"id,id(1)"`
	}
	type inner struct {
		K int32 `parquet:"k,id(5)"`
	}
	type outer struct {
		M inner `parquet:"m,id(4)"`
	}
	type key struct {
		N outer `parquet:"n,id(2)"`
	}
	s := start(t, "")
	table := laketest.NewIceberg(t, s.path("t"), "1 id long", `2 n {"type":"struct","fields":[{"id":3,"name":"a","type":"int"},`+
		`{"id":4,"name":"m","type":{"type":"struct","fields":[{"id":5,"name":"k","type":"int"}]}}]}`)
	table.SetSpec("identity", 5)
	table.Commit(partitioned(fileOf(t, "a", partial{1, part{10}}), 7), partitioned(fileOf(t, "b", bare{2}), 8))
	s.expect("icebergLocal('t')",
		"SELECT * FROM TABLE ORDER BY id", "1 (10,(7))|2 (NULL,(8))",
		"SELECT id FROM TABLE WHERE n.m.k = 8", "2")
	s.expect("icebergLocal('t', 'auto', 'n Tuple(a Int32, m Tuple(k Int32))')", "SELECT n.m.k FROM TABLE ORDER BY 1", "7|8")

	deletes := partitioned(fileOf(t, "d", key{outer{inner{7}}}), 7)
	deletes.Kind, deletes.EqualityIDs = laketest.EqualityDeletes, []int32{5}
	table.Commit(deletes)
	s.expect("icebergLocal('t')", "SELECT id FROM TABLE", "2")
}

func TestAStructurePicksALakeTablesColumns(t *testing.T) {
	s := start(t, "")
	table := laketest.NewIceberg(t, s.path("t"), "1 id long", "2 s string", "3 p int")
	table.SetSpec("identity", 3)
	table.Commit(partitioned(fileOf(t, "a", row{1, "x"}), 7), partitioned(fileOf(t, "b", row{2, "y"}), 8))
	s.Query(t, "CREATE TABLE declared (p Int32, s LowCardinality(String)) ENGINE = IcebergLocal('t')")
	for _, picked := range []string{"icebergLocal('t', 'auto', 'p Nullable(Int32), s String')", "declared"} {
		s.expect(picked,
			"SELECT * FROM TABLE ORDER BY p", "7 x|8 y",
			"SELECT s, _file FROM TABLE WHERE p = 8", "y b",
			"SELECT p FROM TABLE WHERE _file = 'a'", "7",
			"SELECT min(p), max(p), count() FROM TABLE", "7 8 2")
		s.expectPlan("SELECT s FROM "+picked+" WHERE p = 8", "1 of 2 files")
	}
	s.Query(t, "CREATE TABLE converted (id String, p UInt8) ENGINE = IcebergLocal('t')")
	s.expect("converted", "SELECT id || '!', toTypeName(p), _file FROM TABLE WHERE p = 8", "2! Nullable(UInt8) b")
	table.Commit(partitioned(fileOf(t, "c", row{3, "z"}), 300))
	s.Refuses(t, "SELECT sum(p) FROM converted", fault.CannotConvertType, "UInt8")
	s.Refuses(t, "CREATE TABLE wrong (nope Int64) ENGINE = IcebergLocal('t')", fault.BadArguments, "no column nope")
}

func TestOnlyTheWantedFieldsOfTuplesAreRead(t *testing.T) {
	type item struct {
		N    int64  `parquet:"n"`
		Text string `parquet:"text"`
	}
	type visit struct {
		Inner *item `parquet:"inner,optional"`
		K     int64 `parquet:"k"`
	}
	type nested struct {
		Visit visit  `parquet:"visit"`
		Items []item `parquet:"items,list"`
	}
	s := start(t, "")
	content := string(laketest.Parquet(t, []nested{{visit{&item{1, "unread"}, 10}, []item{{2, "unread"}, {3, "unread"}}}, {visit{nil, 20}, nil}}))
	s.write("whole.parquet", content)
	s.write("damaged.parquet", strings.ReplaceAll(content, "unread", "broken")) // so that those pages fail their checksums
	s.write("rows.jsonl", `{"visit":{"inner":{"n":1},"k":10},"items":[{"n":2},{"n":3}]}{"visit":{"k":20}}`)
	for _, table := range []string{"file('rows.jsonl')", "file('whole.parquet')", "file('damaged.parquet')"} {
		s.expect(table,
			"SELECT visit.inner.n, visit.2 FROM TABLE ORDER BY 2", `1 10|\N 20`,
			"SELECT visit.inner.n FROM TABLE WHERE visit.k < 15", "1",
			"SELECT v.k FROM (SELECT visit AS v, items FROM TABLE) WHERE items[2].n = 3", "10",
			"SELECT items.n, length(items) FROM TABLE ORDER BY visit.k", "[2,3] 2|[] 0",
			"SELECT sum(i.n) FROM TABLE ARRAY JOIN items AS i", "5",
			"SELECT t.visit.inner.n FROM numbers(11) AS u JOIN TABLE AS t ON t.visit.k = u.number", "1")
	}
	s.Refuses(t, "SELECT visit.inner.text FROM file('damaged.parquet')", fault.ChecksumDoesntMatch, "damaged.parquet")
	s.expect("file('whole.parquet')",
		"SELECT visit.k, visit.inner FROM TABLE WHERE visit.k = 10", "10 (1,'unread')",
		"SELECT arrayMap(i -> i.text, items), items[1].n FROM TABLE WHERE visit.inner.text != ''", "['unread','unread'] 2",
		"SELECT visit.k FROM TABLE ORDER BY 1 LIMIT 1 BY visit", "10|20")
}

func TestAViewOfAClusterFunctionOnEveryNode(t *testing.T) {
	nodes := harness.Start(t, 3, `definitions: ["CREATE VIEW v AS SELECT * FROM icebergLocalCluster('swarm', 'events')",
		"CREATE TABLE t AS icebergLocalCluster('swarm', 'events')"]`)
	for _, node := range nodes {
		for _, setting := range []string{"object_storage_cluster=", "object_storage_cluster=swarm"} {
			node.With(setting).Expect(t, "SELECT count(), uniqExact(event_id) FROM v JOIN t USING event_id", "3000\t3000")
		}
	}
}

func TestFieldsOfTuplesPrune(t *testing.T) {
	type inner struct {
		A int64 `parquet:"a,id(2)"`
		B int64 `parquet:"b,id(3)"`
	}
	type outer struct {
		N *inner `parquet:"n,id(1),optional"`
	}
	s := start(t, "")
	iceberg := laketest.NewIceberg(t, s.path("iceberg"), `1 n {"type":"struct","fields":[{"id":2,"name":"a","type":"long"},{"id":3,"name":"b","type":"long","required":true}]}`)
	tuple := laketest.DeltaField("n", "", "n")
	tuple["type"] = object{"type": "struct", "fields": []object{laketest.DeltaField("a", "long", "a"), {"name": "b", "type": "long"}}}
	actions := laketest.DeltaStart(t, nil, tuple)
	for n := int64(1); n <= 2; n++ {
		rows := []outer{{&inner{n, n}}, {}}
		f, bounds := fileOf(t, fmt.Sprint(n), rows...), [2][]byte{laketest.Long(n), laketest.Long(n)}
		f.Bounds, f.NullCounts = map[int][2][]byte{2: bounds, 3: bounds}, map[int]int64{2: 0, 3: 0}
		iceberg.Commit(f)
		stats := fmt.Sprintf(`{"numRecords":2,"minValues":%s,"maxValues":%[1]s,"nullCount":{"n":{"a":0}}}`, fmt.Sprintf(`{"n":{"a":%d,"b":%[1]d}}`, n))
		actions = append(actions, addFile(s, "delta", f.Name, object{"stats": stats}, rows...))
	}
	laketest.DeltaCommit(t, s.path("delta"), 0, actions...)
	for _, table := range []string{"icebergLocal('iceberg')", "deltaLakeLocal('delta')"} {
		s.expect(table,
			"SELECT n FROM TABLE WHERE n.a = 2", "(2,2)",
			"SELECT count() FROM TABLE WHERE n.a < 3", "2",
			"SELECT count() FROM TABLE WHERE n.a IS NULL", "2",
			"SELECT count() FROM TABLE WHERE n.b = 0", "2")
		s.expectPlan("SELECT n FROM "+table+" WHERE n.a = 2", "1 of 2 files")
	}
	s.write("groups.parquet", string(laketest.Parquet(t, []outer{{&inner{1, 1}}, {&inner{2, 2}}}, parquet.MaxRowsPerRowGroup(1))))
	s.With("query_id=groups").Expect(t, "SELECT n FROM file('groups.parquet') WHERE n.a = 2", "(2,2)")
	s.Expect(t, "SELECT max(read_rows) FROM system.query_log WHERE query_id = 'groups'", "1")
}
