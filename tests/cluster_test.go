package tests

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"floegate/exec/fault"
	"floegate/server/demo"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func TestLargeSortsAreMerged(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("object_storage_cluster=swarm")
	if plan := node.Query(t, "EXPLAIN SELECT number FROM numbers_mt(10000000) ORDER BY -number"); !strings.Contains(plan, "Gather and merge") {
		t.Error(plan)
	}
}

func TestClausesAboveAMergedSort(t *testing.T) {
	alone := harness.Start(t, 3, "")[0]
	swarm := alone.With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1")
	const rows = "(SELECT number AS n, nullIf(intHash32(n) % 5000 * 2, 8) AS k, if(n % 9 = 0, nan, n % 11) AS f, ['a', 'B', 'é', 'Z'][n % 4 + 1] AS s FROM numbers_mt(3000000) WHERE n % 19 = 0)"
	for _, sql := range []string{
		"SELECT n FROM %s ORDER BY k DESC NULLS FIRST, f, n",
		"SELECT n FROM %s ORDER BY f DESC, n LIMIT 7 OFFSET 120000",
		"SELECT n FROM %s ORDER BY k, n OFFSET 150000",
		"SELECT k FROM %s ORDER BY k LIMIT 110000 WITH TIES",
		"SELECT n FROM %s ORDER BY s DESC COLLATE 'en', n",
		"SELECT k FROM %s WHERE k > 0 ORDER BY k WITH FILL",
		"SELECT n FROM %s ORDER BY f, n DESC LIMIT 1, 2 BY k",
	} {
		sql = fmt.Sprintf(sql, rows)
		if plan := swarm.Query(t, "EXPLAIN "+sql); !strings.Contains(plan, "Gather and merge") {
			t.Errorf("%s\n%s", sql, plan)
		}
		swarm.Expect(t, sql, alone.Query(t, sql))
	}
}

func TestSmallScansGoOnlyToTheirOwners(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("object_storage_cluster=swarm")
	node.With("query_id=small").Expect(t, "SELECT count() FROM icebergLocal('events') WHERE event_date = '2026-03-01'", "500")
	node.Expect(t, "SELECT length(fragments) FROM system.query_log WHERE query_id = 'small'", "1")
}

func TestPeersMayUseCertificates(t *testing.T) {
	file, _ := harness.Certificate(t)
	node := harness.Start(t, 2, fmt.Sprintf("peer_tls: {cert_file: %s, key_file: %[1]s, ca_file: %[1]s}", file))[0]
	node.With("object_storage_cluster=swarm").Expect(t, "SELECT count() FROM icebergLocal('events')", "3000")
	node.Expect(t, "SELECT count() FROM system.clusters WHERE state = 'up'", "2")
}

// nodesOf lists the nodes that ran a query's fragments.
func nodesOf(t *testing.T, node harness.Node, sql, want string) string {
	id := fmt.Sprint(time.Now().UnixNano())
	node.With("query_id="+id).Expect(t, sql, want)
	return node.Query(t, "SELECT f.2 FROM system.query_log ARRAY JOIN fragments AS f WHERE query_id = '"+id+"' ORDER BY 1")
}

func TestOnlyNodesThatAreUpGetWork(t *testing.T) {
	nodes := harness.Start(t, 3, "")
	swarm := nodes[0].With("object_storage_cluster=swarm")
	used := func(node harness.Node) []string {
		return strings.Fields(nodesOf(t, node, "SELECT sum(number) FROM numbers_mt(10000000)", "49999995000000"))
	}
	expect := func(want ...string) {
		t.Helper()
		if got := slices.Compact(used(swarm)); !slices.Equal(got, want) {
			t.Errorf("ran on %v, want %v", got, want)
		}
	}
	await := func(states string) {
		harness.Eventually(t, states, func() bool {
			return swarm.Query(t, "SELECT arrayStringConcat(arraySort(groupArray(toString(state))), ' ') FROM system.clusters") == states
		})
	}
	await("up up up")
	if got := used(swarm.With("object_storage_max_nodes=2")); len(got) != 2 {
		t.Errorf("ran on %v, want two nodes", got)
	}
	nodes[2].Stop()
	await("down up up")
	expect("node1", "node2")
	nodes[1].Query(t, "SYSTEM STOP SWARM MODE")
	await("down draining up")
	expect("node1")
	nodes[1].Query(t, "SYSTEM START SWARM MODE")
	expect("node1", "node2")
}

// No health check has yet told the initiator that its last worker drains.
func TestTheInitiatorServesWhenTheLastWorkerDrains(t *testing.T) {
	nodes := harness.Start(t, 2, "")
	swarm := nodes[0].With("object_storage_cluster=swarm")
	swarm.Query(t, "SYSTEM STOP SWARM MODE")
	for _, mode := range []string{"START", "STOP", "START", "STOP"} {
		nodes[1].Query(t, "SYSTEM "+mode+" SWARM MODE")
		swarm.Expect(t, "SELECT sum(number) FROM numbers_mt(1000)", "499500")
	}
}

func TestOthersReadTheSplitsOfASlowNode(t *testing.T) {
	const splits = 200
	swarm, link := harness.StartLinked(t, "")
	files, err := demo.Sample{Days: splits, RowsPerDay: 2, RowsPerGroup: 2}.Files()
	harness.Check(t, err)
	for name, content := range files {
		harness.WriteFile(t, filepath.Join(swarm.Root, "splits", name), content)
	}
	link.Delay(200 * time.Millisecond)
	swarm.With("query_id=slow").Expect(t, "SELECT count(), uniqExact(event_id) FROM (SELECT event_id FROM icebergLocal('splits') LIMIT 1000)", "400\t400")
	// The slow node owns about half of the splits, and is never lost, which would add a round.
	swarm.Expect(t, "SELECT f.2, f.3 < 100 FROM system.query_log ARRAY JOIN fragments AS f WHERE query_id = 'slow' ORDER BY 1", "node1\t0\nnode2\t1")
}

// The initiator drains, so the worker has all the splits until its link is cut in the middle of its output.
func TestAWorkerIsCutOff(t *testing.T) {
	const counted = "SELECT count(), uniqExact(n), sum(n) FROM (%s LIMIT 100000000)"
	for name, c := range map[string][2]string{
		"rows":        {fmt.Sprintf(counted, "SELECT number AS n FROM numbers_mt(300000)"), "300000\t300000\t44999850000"},
		"join":        {fmt.Sprintf(counted, "SELECT a.number * 2 + b.number % 2 AS n FROM numbers_mt(150000) AS a JOIN numbers(20) AS b ON a.number % 10 = intDiv(b.number, 2)"), "300000\t300000\t44999850000"},
		"aggregation": {"SELECT count(), sum(c) FROM (SELECT intHash64(number % 100000) AS k, count() AS c FROM numbers_mt(300000) GROUP BY k)", "100000\t300000"},
		"exchange":    {fmt.Sprintf(counted, "SELECT DISTINCT intDiv(number, 2) AS n FROM numbers_mt(600000)") + " SETTINGS distributed_exchange_min_rows = 1", "300000\t300000\t44999850000"},
		"sort":        {"SELECT argMin(n, intHash64(n)) = any(n), count() FROM (SELECT number AS n FROM numbers_mt(300000) ORDER BY intHash64(n) LIMIT 200000) SETTINGS distributed_exchange_min_rows = 1", "1\t200000"},
		"page":        {fmt.Sprintf(counted, "SELECT n FROM (SELECT number AS n, intHash64(n) FROM numbers_mt(3000000) ORDER BY -n, 2 LIMIT 300000 OFFSET 2700000)"), "300000\t300000\t44999850000"},
		// Each number gives 64 rows or none, so a resumption that counted on other draws would show.
		"random rows": {"SELECT countIf(c != 64) FROM (SELECT count() AS c FROM (SELECT n FROM (SELECT number AS n, rand() AS r FROM numbers_mt(20000)) ARRAY JOIN range(r % 2 * 64) AS i LIMIT 100000000) GROUP BY n)", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			swarm, link := harness.StartLinked(t, "")
			swarm.Query(t, "SYSTEM STOP SWARM MODE")
			link.CutAfter(400_000)
			if got := nodesOf(t, swarm, c[0], c[1]); got != "node1\nnode2" {
				t.Errorf("ran on %q", got)
			}
		})
	}
}

func TestACommandIsNotRunAgain(t *testing.T) {
	swarm, link := harness.StartLinked(t, strings.Replace(commandsConfig, "commands:", "system: true, commands:", 1))
	swarm.Query(t, "SYSTEM STOP SWARM MODE")
	runs := filepath.Join(t.TempDir(), "runs")
	var client sync.WaitGroup
	client.Go(func() {
		sql := export("SELECT number FROM numbers_mt(1000000000000) WHERE number % 1000 = 0", "cmd = 'echo ${nodeName} >>"+runs+"; cat >/dev/null'")
		swarm.With("max_execution_time=60").Refuses(t, sql, fault.NetworkError, "cannot be repeated")
	})
	ran := func() string {
		content, _ := os.ReadFile(runs)
		return string(content)
	}
	harness.Eventually(t, "the command to start", func() bool { return ran() != "" })
	link.CutAfter(0)
	if client.Wait(); ran() != "node2\n" {
		t.Errorf("it ran on %q", ran())
	}
}

func TestWorkersWaitForTheClientAndStopWithoutIt(t *testing.T) {
	nodes := harness.Start(t, 2, "")
	nodes[0].Query(t, "SYSTEM STOP SWARM MODE")
	ask := func(sql string) (leave func()) {
		ctx, cancel := context.WithCancel(t.Context())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, nodes[0].With("object_storage_cluster=swarm").URL(), strings.NewReader(sql))
		harness.Check(t, err)
		go func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				<-ctx.Done()
				_ = response.Body.Close()
			}
		}()
		return cancel
	}
	holds := func() bool {
		return nodes[1].Query(t, "SELECT value > 1000000 FROM system.metrics WHERE metric = 'MemoryTracking'") == "1"
	}
	leave := ask("SELECT number % 100000 AS k, count() FROM numbers_mt(1000000000000) GROUP BY k SETTINGS distributed_exchange_min_rows = 10000000000000")
	harness.Eventually(t, "the worker to start", holds)
	leave()
	harness.Eventually(t, "the worker to free its memory", func() bool { return !holds() })

	defer ask("SELECT number FROM numbers_mt(1000000000000)")()
	last, steady := "", 0
	harness.Eventually(t, "the worker to wait for the client", func() bool {
		now := nodes[0].Query(t, "SELECT max(read_rows), max(read_rows) < 20000000 FROM system.processes WHERE query LIKE 'SELECT number FROM%'")
		if steady++; now != last || strings.HasPrefix(now, "0") {
			last, steady = now, 0
		}
		return steady == 20 || strings.HasSuffix(now, "\t0")
	})
	if !strings.HasSuffix(last, "\t1") {
		t.Errorf("the query ran ahead of its client: %s", last)
	}
}

func TestSpillFilesGoAfterAnError(t *testing.T) {
	node := harness.Start(t, 2, "")[0].With("max_threads=1", "max_memory_usage=16000000")
	folder := t.TempDir()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or the collector would close a forgotten file
	const rows = "(SELECT number AS n FROM numbers_mt(1000000) WHERE NOT throwIf(number = 999999, 'Late'))"
	for _, sql := range []string{
		"SELECT n, count() FROM " + rows + " GROUP BY n",
		"SELECT n FROM " + rows + " ORDER BY -n",
		"SELECT count() FROM numbers_mt(2000000) AS a JOIN " + rows + " AS b ON intHash64(a.number) = intHash64(b.n)",
		"SELECT n, row_number() OVER (PARTITION BY n % 1000) FROM " + rows,
	} {
		t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
		node.Refuses(t, sql, fault.CannotWriteToFileDescriptor, "spill to disk")
		t.Setenv("TMPDIR", folder)
		node.Refuses(t, sql, fault.FunctionThrowIfValueIsNonZero, "Late")
		node.With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1").Refuses(t, sql, fault.FunctionThrowIfValueIsNonZero, "Late")
	}
	if named, err := os.ReadDir(folder); err != nil || len(named) > 0 {
		t.Errorf("left %v, %v", named, err)
	}
	harness.Eventually(t, "the spill files to be closed", func() bool {
		open, _ := filepath.Glob("/proc/self/fd/*")
		return !slices.ContainsFunc(open, func(descriptor string) bool {
			target, _ := os.Readlink(descriptor)
			return strings.HasPrefix(target, folder)
		})
	})
}

func TestPrefetchingLeavesRoomForTheQuery(t *testing.T) {
	const files, rowsEach = 16, 250_000 // two megabytes
	writer := harness.Start(t, 1, "")[0]
	writer.Query(t, export(fmt.Sprintf("SELECT intHash64(number) AS n FROM numbers(%d)", rowsEach), "path = 'one/rows.parquet', format = 'Parquet'"))
	folder := t.TempDir()
	for i := range files {
		harness.Check(t, os.Link(filepath.Join(writer.Root, "one", "rows.parquet"), filepath.Join(folder, fmt.Sprint(i, ".parquet"))))
	}
	// The reader is slow, so that fetching can run far ahead.
	sql := "SELECT count() FROM s3('" + laketest.NewBucket(t, folder).URL + "/*.parquet', 'key', 'secret') WHERE n % 2 + sleepEachRow(0.0000002) < 2"
	node := harness.Start(t, 1, "max_memory: 32MB")[0].With("max_threads=1", "use_data_cache=0")
	node.With("query_id=scan").Expect(t, sql, fmt.Sprint(files*rowsEach))
	node.Expect(t, "SELECT greatest(memory_usage, 15000000) FROM system.query_log WHERE query_id = 'scan'", "15000000")
}

func TestTheQueueOfQueriesIsBounded(t *testing.T) {
	node := harness.Start(t, 1, "max_concurrent_queries: 1")[0]
	ended := runForever(t, node.With("query_id=first"), node)
	const room, extra = 10, 3
	results := make(chan error, room+extra)
	var clients sync.WaitGroup
	for range room + extra {
		clients.Go(func() {
			_, err := node.Try("SELECT 1")
			results <- err
		})
	}
	harness.Eventually(t, "those beyond the queue to be refused", func() bool { return len(results) >= extra })
	node.Query(t, "KILL QUERY WHERE query_id = 'first'")
	<-ended
	clients.Wait()
	for i := range room + extra {
		if err := <-results; i < extra && (err == nil || fault.CodeOf(err) != fault.TooManySimultaneousQueries) || i >= extra && err != nil {
			t.Errorf("answer %d: %v", i, err)
		}
	}
}
