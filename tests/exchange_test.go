package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

// spreadRows has a few rows in each of many splits, so that every node gets some of each group.
const spreadRows = "(SELECT intDiv(number, 211) AS n, intHash64(n) AS h FROM numbers_mt(30000000) WHERE number % 211 = 0)"

// startExchanging returns a node, and the same set to exchange rows with two others however few they are.
func startExchanging(t *testing.T) (alone, swarm harness.Node) {
	alone = harness.Start(t, 3, "")[0]
	return alone, alone.With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1")
}

func expectPlanned(t *testing.T, node harness.Node, sql, step string) {
	t.Helper()
	if plan := node.Query(t, "EXPLAIN "+sql); !strings.Contains(plan, step) {
		t.Errorf("%s\ndoes not plan %q:\n%s", sql, step, plan)
	}
}

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func TestLeadingGroupsAreExact(t *testing.T) {
	alone, swarm := startExchanging(t)
	const skewed = "intDiv(1000000, h % 1000000 + 1) + h % 3 * (h % 50021)"
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		key := oneOf(r, skewed, "h % 30011", "n", "intDiv(n, 40)", "toString("+skewed+")", "nullIf(concat(toString("+skewed+"), ' and one ending'), '1 and one ending')", "(h % 3, [n % 5000])")
		total := oneOf(r, "count()", "countIf(h % 7 = 0)", "countIf(n = 5)", "sum(h % 1000)", "sum(h)", "sum(toInt64(h % 1000) - 500)", "sum(if(n = 77, -1e6, h % 64 / 4))",
			"sum(nullIf(h % 2, 0))", "sumIf(toDecimal64(h % 999, 2), n % 2 = 0)", "sum(if(n % 9973 = 0, nan, 1))", "count(DISTINCT h % 100)")
		sql := fmt.Sprintf("SELECT %s AS k, %s AS j, %s AS total, min(n) AS first FROM %s GROUP BY k, j ORDER BY total DESC, first LIMIT %d OFFSET %d",
			key, oneOf(r, "n % 2", "toString(n % 2)", "materialize(0)"), total, spreadRows, 1+r.IntN(30), r.IntN(2)*r.IntN(300))
		expectPlanned(t, swarm, sql, "may be among the first")
		swarm.Expect(t, sql, alone.Query(t, sql))
	}
}

// The link is cut after more bytes than the leaders take, and far fewer than all groups would.
func TestOnlyLeadingGroupsTravel(t *testing.T) {
	swarm, link := harness.StartLinked(t, "")
	link.CutAfter(200_000)
	const sql = "SELECT intHash64(if(number % 10 = 0, 0, number)) = intHash64(0), count() AS c FROM numbers_mt(8000000) GROUP BY intHash64(if(number % 10 = 0, 0, number)) ORDER BY c DESC LIMIT 1"
	if got := nodesOf(t, swarm.With("distributed_exchange_min_rows=1"), sql, "1\t800000"); got != "node1\nnode2" {
		t.Errorf("the link was cut, and it ran on %q", got)
	}
}

func TestDeepPagesAreExact(t *testing.T) {
	alone, swarm := startExchanging(t)
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		key := oneOf(r, "h", "n", "h % 3", "h % 1000", "nullIf(h % 5, 1)", "if(h % 4 = 0, NULL, h)", "if(h % 3 = 0, nan, h % 999 - 0.5)", "toString(h)", "toDecimal128(h, 3)", "[h % 9, h]", "reinterpretAsUUID(MD5(toString(n)))")
		sorted := fmt.Sprintf("SELECT n FROM %s ORDER BY %s %s %s, n", spreadRows, key, oneOf(r, "ASC", "DESC"), oneOf(r, "NULLS FIRST", "NULLS LAST"))
		offset, count := 100_000+r.IntN(45_000), 1+r.IntN(50)
		want := alone.Query(t, fmt.Sprintf("SELECT arrayJoin(arraySlice(groupArray(n), %d, %d)) FROM (%s)", offset+1, count, sorted))
		// A second condition brings the estimate nearer to the true number of rows.
		sql := strings.Replace(fmt.Sprintf("%s LIMIT %d OFFSET %d", sorted, count, offset), "211 = 0", "211 = 0 AND number % 211 < 1", 1)
		expectPlanned(t, swarm, sql, "may be on the page")
		for _, node := range []harness.Node{alone, swarm, swarm.With("max_memory_usage=30000000"), swarm.With("object_storage_max_nodes=1")} {
			node.Expect(t, sql, want)
		}
	}
}

// Only the node with the last split has too many groups to pass through the initiator.
func TestOneNodeWithManyRowsOpensTheExchange(t *testing.T) {
	_, swarm := startExchanging(t)
	swarm.Expect(t, "SELECT count(), sum(c), max(c) FROM (SELECT count() AS c FROM numbers_mt(20000000) GROUP BY intHash64(if(number < 19900000, 19900000, number)))", "100000\t20000000\t19900001")
}

func TestALargeFileIsSharedByRowGroups(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes half a gigabyte")
	}
	const rows = 70_000_000
	node := harness.Start(t, 2, "")[0].With("use_data_cache=0")
	node.Query(t, export(fmt.Sprintf("SELECT intHash64(number) AS n FROM numbers_mt(%d)", rows), "path = 'large.parquet', format = 'Parquet'"))
	const sql = "SELECT count(), sum(n), sum(_row_number) FROM file('large.parquet')"
	expectPlanned(t, node, sql, "in 3 splits")
	want := node.Query(t, fmt.Sprintf("SELECT count(), sum(intHash64(number)), sum(number) FROM numbers_mt(%d)", rows))
	node.With("object_storage_cluster=swarm").Expect(t, sql, want)
	node.With("max_threads=1").Expect(t, sql, want)
}

func TestLeadersOfASumOfNothing(t *testing.T) {
	swarm := harness.Start(t, 2, "")[0].With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1")
	for _, call := range []string{"sum(NULL)", "sumIf(NULL, number > 3)"} {
		swarm.Expect(t, "SELECT number % 50 AS k, "+call+" AS s FROM numbers_mt(100000) GROUP BY k ORDER BY s DESC, k LIMIT 2", "0\t\\N\n1\t\\N")
	}
}

// Keys are new for the first rows of every node, so those skip the first half of the aggregation.
func TestRowsWithNewKeysAreGroupedExactly(t *testing.T) {
	alone, swarm := startExchanging(t)
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		key := oneOf(r, "h", "toString(h)", "h, toString(n % 7)", "nullIf(h, 0), n % 2", "[h, 1]")
		calls := oneOf(r, "0", "count()", "sum(n), min(toString(n))", "avgIf(n, n % 3 = 0), max(nullIf(n % 5, 0))", "arraySort(groupArray(n))", "argMax(h, n), uniqExact(n % 3), uniqExact(n % 2)")
		rows := fmt.Sprintf("(SELECT number AS n, intHash64(n %% %s) AS h FROM numbers_mt(2000000))", oneOf(r, "300000", "1900000", "2000000"))
		sql := fmt.Sprintf("SELECT count(), sum(cityHash64(toString(g))) FROM (SELECT (%s, %s) AS g FROM %s GROUP BY %[1]s)", key, calls, rows)
		limited, want := swarm.With("max_threads=1", "max_memory_usage="+oneOf(r, "0", "150000000")), alone.Query(t, sql)
		limited.Expect(t, sql, want)
		limited.With("object_storage_max_nodes=1").Expect(t, sql, want)
	}
}

// The link is cut after a fraction of the bytes that every row would take.
func TestKeysThatComeToRepeatAreGroupedBeforeTheyTravel(t *testing.T) {
	swarm, link := harness.StartLinked(t, "")
	link.CutAfter(25_000_000)
	const sql = "SELECT count(), min(c), max(c) FROM (SELECT count() AS c FROM numbers_mt(30000000) GROUP BY intHash64(number % 500000))"
	if got := nodesOf(t, swarm.With("distributed_exchange_min_rows=1", "max_threads=1"), sql, "500000\t60\t60"); got != "node1\nnode2" {
		t.Errorf("the link was cut, and it ran on %q", got)
	}
}

func TestANodeWithNoRowsToJoinStillSendsItsOwn(t *testing.T) {
	_, swarm := startExchanging(t)
	const sql = "SELECT count() FROM numbers_mt(3000000) AS a JOIN (SELECT number FROM numbers_mt(3000000) WHERE intHash64(number) = intHash64(7)) AS b ON a.number % 1000 = b.number"
	expectPlanned(t, swarm, sql, "Exchange")
	swarm.Expect(t, sql, "3000")
}

// The other nodes only see their streams end, and may say so first.
func TestAnErrorAfterAnExchangeIsReportedAsItself(t *testing.T) {
	_, swarm := startExchanging(t)
	for key := range 12 {
		sql := fmt.Sprintf("SELECT sum(throwIf(a.number + b.number = %d, 'Late')) FROM numbers_mt(2000000) AS a JOIN numbers_mt(2000000) AS b ON a.number = b.number", 2000*key)
		swarm.Refuses(t, sql, fault.FunctionThrowIfValueIsNonZero, "Late")
	}
}

// The node that fails is slow to stop, since it sleeps over the rows that it sends.
func TestAnErrorIsReportedBeforeItsNodeHasStopped(t *testing.T) {
	_, swarm := startExchanging(t)
	for _, node := range []string{"node1", "node2"} {
		sql := fmt.Sprintf(`SELECT sum(throwIf(nodeName() = '%s' AND a.k = b.number, 'Late'))
			FROM (SELECT number %% 100000 + if(nodeName() = '%[1]s' AND number %% 8192 < 2000, sleepEachRow(0.0008), 0) AS k FROM numbers_mt(300000000)) AS a
			JOIN numbers_mt(100000) AS b ON a.k = b.number`, node)
		swarm.With("max_threads=2").Refuses(t, sql, fault.FunctionThrowIfValueIsNonZero, "Late")
	}
}

// Few strings travel as a dictionary. 4,096 is the most that do, and the row of defaults is one more.
func TestBroadcastStringsJoinExactly(t *testing.T) {
	alone := harness.Start(t, 3, "")[0]
	swarm := alone.With("object_storage_cluster=swarm")
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := fmt.Sprintf(oneOf(r, "toString(number %% %s)", "nullIf(toString(number %% %s), '1')", "toFixedString(toString(number %% %s), 6)"), oneOf(r, "1", "7", "4096", "4097", "30000"))
		right := fmt.Sprintf("(SELECT number * 3 AS n, %s AS s, toString(n) AS name FROM numbers(%s))", text, oneOf(r, "0", "5", "20000", "50000"))
		on := oneOf(r, "a.n = b.n", "toString(a.n) = b.name", "a.n = b.n AND toString(a.h % 7) != b.s", "a.n = b.n AND toString(a.n % 7) = b.s")
		sql := fmt.Sprintf("SELECT count(), sum(cityHash64(toString((s, c)))) FROM (SELECT b.s AS s, count() AS c FROM %s AS a %s JOIN %s AS b ON %s GROUP BY s) SETTINGS join_use_nulls = %d",
			spreadRows, oneOf(r, "INNER", "LEFT", "LEFT ANY"), right, on, r.IntN(2))
		expectPlanned(t, swarm, sql, "Broadcast")
		swarm.Expect(t, sql, alone.Query(t, sql))
	}
}

// The link is cut after far fewer bytes than all the rows would take.
func TestOnlyTheFirstRowsOfGroupsTravel(t *testing.T) {
	const rows = "(SELECT number % 3 AS k, number * 7919 % 8000000 AS v FROM numbers_mt(8000000))"
	for _, first := range []string{
		"SELECT v FROM " + rows + " ORDER BY v LIMIT 2 BY k",
		"SELECT v FROM " + rows + " QUALIFY row_number() OVER (PARTITION BY k ORDER BY v) <= 2",
	} {
		for _, exchangeFrom := range []string{"1", "100000000"} {
			swarm, link := harness.StartLinked(t, "")
			link.CutAfter(200_000)
			sql := "SELECT count(), sum(v) FROM (" + first + ")"
			want := swarm.With("object_storage_cluster=", "query_plan_enable_optimizations=0").Query(t, sql)
			if got := nodesOf(t, swarm.With("distributed_exchange_min_rows="+exchangeFrom), sql, want); got != "node1\nnode2" {
				t.Errorf("%s: the link was cut, and it ran on %q", sql, got)
			}
		}
	}
}
