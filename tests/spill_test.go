package tests

import (
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

// TestSpilling gives each operator that keeps rows several times the memory that it may use.
func TestSpilling(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("max_threads=2")
	tight := node.With("max_memory_usage=24000000")
	const rows = "numbers_mt(1500000)"
	for _, sql := range []string{
		"SELECT count(), sum(c * k), max(m) FROM (SELECT number * 7919 % 900001 AS k, count() AS c, max(toString(number)) AS m FROM " + rows + " GROUP BY k)",
		"SELECT number % 3 AS k, count(DISTINCT toString(number % 800011)), sum(number) FROM " + rows + " GROUP BY k ORDER BY k",
		"SELECT number FROM " + rows + " ORDER BY toString(number * 7919 % 100003) DESC, number LIMIT 3 OFFSET 1200000",
		"SELECT groupArrayIf(number, number % 100000 = 0) FROM (SELECT number FROM " + rows + " ORDER BY toString(number * 7919 % 100003) DESC, number)",
		"SELECT count(), sum(a.number + b.number) FROM " + rows + " AS a FULL JOIN " + rows + " AS b ON toString(a.number * 3) = toString(b.number * 2)",
		"SELECT sum(n * number) FROM (SELECT number, row_number() OVER (PARTITION BY toString(number % 50021) ORDER BY number DESC) AS n FROM " + rows + ")",
	} {
		want := node.Query(t, sql)
		tight.Expect(t, sql, want)
		tight.With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1").Expect(t, sql, want)
	}
	tight.Refuses(t, "SELECT length(groupArray(number)) FROM numbers(20000000)", fault.MemoryLimitExceeded, "memory limit")
	node.Expect(t, "SELECT value < 1000000 FROM system.metrics WHERE metric = 'MemoryTracking'", "1")
}

func TestWideRowsAreSortedWithinTheLimit(t *testing.T) {
	node := harness.Start(t, 1, "")[0].With("max_memory_usage=60000000", "max_threads=2", "max_block_size=1000")
	const sorted = "SELECT number * 7919 % 150000 AS n, concat(toString(999999 - n), repeat('x', 2000)) AS s FROM numbers_mt(150000) ORDER BY s"
	node.Expect(t, "SELECT count(), min(n), max(n), sum(length(s)) FROM ("+sorted+" LIMIT 100000 OFFSET 20000)", "100000\t30000\t129999\t200600000")
	node.Expect(t, "SELECT n FROM ("+sorted+" LIMIT 2 OFFSET 140000)", "9999\n9998")
}

func TestAggregatesOfLimitedSizeKeepLittle(t *testing.T) {
	tight := harness.Start(t, 1, "")[0].With("max_memory_usage=16000000", "max_threads=1")
	for call, want := range map[string]string{
		"groupArrayLast(2)(n)":                "[4999996,4999998]",
		"groupArrayLast(7)(n)":                "[4999988,4999990,4999992,4999994,4999996,4999998,4999986]",
		"groupArrayLast(1)(toString(n))":      "['4999998']",
		"groupArraySorted(2)(-n)":             "[-4999998,-4999996]",
		"arraySum(groupArraySorted(3000)(n))": "8997000",
		"groupUniqArray(2)(n)":                "[0,2]",
		"uniqUpTo(3)(n)":                      "4",
		"singleValueOrNull(n)":                `\N`,
		"groupConcat('-', 3)(n)":              "0-2-4",
	} {
		tight.Expect(t, "SELECT "+call+" FROM (SELECT number AS n FROM numbers(5000000)) GROUP BY n % 2 ORDER BY n % 2 LIMIT 1", want)
	}
}

func TestLargeValuesOfOneBlockCountAsMemory(t *testing.T) {
	tight := harness.Start(t, 1, "")[0].With("max_memory_usage=120000000", "max_threads=1")
	const rows = " FROM numbers(8192)"
	tight.Expect(t, "SELECT sum(length(if(number = 0, repeat(toString(number), 30000), '')))"+rows, "30000")
	tight.Expect(t, "SELECT countIf(number % 2 = 0 AND if(number % 1000 = 0, repeat(toString(number), 30000), '') != '')"+rows, "9")
	tight.Expect(t, "SELECT sum(arraySum(x -> length(toString(x + number)) > 3, range(500)))"+rows, "3720750")
	tight.Expect(t, "SELECT sum(length(arrayMap(x -> arrayMap(y -> concat(toString(y), toString(x)), [x, number]), range(number % 50))[-1][1]))"+rows, "28832")
	for _, sum := range []string{"length(repeat(toString(number), 9000))", "length(arrayMap(x -> repeat(toString(x + number), 90), range(200))[number % 200])", "arraySum(arrayMap(x -> x * number, range(9000)))"} {
		tight.Refuses(t, "SELECT sum("+sum+")"+rows, fault.MemoryLimitExceeded, "memory limit")
	}
}
