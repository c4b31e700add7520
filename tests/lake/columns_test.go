package lake

import (
	"testing"

	"floegate/exec/fault"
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
	s.Refuses(t, "SELECT * FROM icebergLocal('t', 'auto', 'id String')", fault.TypeMismatch, "is Nullable(Int64) in the table")
	s.Refuses(t, "CREATE TABLE wrong (nope Int64) ENGINE = IcebergLocal('t')", fault.BadArguments, "no column nope")
}
