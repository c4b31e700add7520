package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"floegate/tests/harness"
)

var (
	faultQueries = flag.Int("fault-queries", 24, "how many queries run while workers fail")
	faultSeed    = flag.Uint64("fault-seed", 1, "the seed of the faults")
)

// faultLoad has each shape of fragment: partial aggregates, an exchange, both kinds of join, top-N, a sort, leading
// groups, a deep page, the first rows of groups and streamed rows.
var faultLoad = []string{
	"SELECT number % 7 AS k, count(), sum(number) FROM numbers_mt(40000000) GROUP BY k SETTINGS distributed_exchange_min_rows = 1000000000",
	"SELECT count(), sum(c * k) FROM (SELECT number % 300007 AS k, count() AS c FROM numbers_mt(8000000) GROUP BY k)",
	"SELECT count(), sum(b.number) FROM numbers_mt(30000000) AS a JOIN numbers(1000) AS b ON a.number % 2000 = b.number",
	"SELECT count(), sum(a.number) FROM numbers_mt(6000000) AS a JOIN numbers_mt(5000000) AS b ON a.number = b.number * 2",
	"SELECT number FROM numbers_mt(30000000) ORDER BY number * 7919 % 1000003 DESC, number LIMIT 5",
	"SELECT cityHash64(groupArray(number)) FROM (SELECT number FROM numbers_mt(30000000) WHERE number % 97 = 0 ORDER BY intHash64(number)) SETTINGS distributed_exchange_min_rows = 1",
	"SELECT intDiv(30000000, number + 1) + number % 2 * (number % 100003) AS k, count() AS c FROM numbers_mt(20000000) GROUP BY k ORDER BY c DESC, k LIMIT 5",
	"SELECT number FROM numbers_mt(8000000) ORDER BY intHash64(number) LIMIT 3 OFFSET 5000000",
	"SELECT number FROM numbers_mt(20000000) ORDER BY intHash64(number) LIMIT 2 BY number % 5",
	"SELECT number FROM numbers_mt(30000000) WHERE number % 997 = 0",
	"SELECT a.number, b.number FROM numbers_mt(20000000) AS a LEFT JOIN numbers(40) AS b ON a.number % 30 = b.number % 20 WHERE a.number % 1999 = 0",
	"SELECT country, count(), sum(bytes) FROM icebergLocal('events') GROUP BY country",
}

const faultExport = "SELECT number FROM numbers_mt(30000000) WHERE number % 997 = 0"

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

// TestFaults kills, freezes, drains and restarts workers in the middle of queries, whose answers must not change.
func TestFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the real program")
	}
	nodes := harness.StartProcesses(t, 5, "")
	alone, swarm := nodes[0], nodes[0].With("object_storage_cluster=swarm")
	r, answers := rand.New(rand.NewPCG(*faultSeed, 0)), map[string][]string{}
	for _, sql := range faultLoad {
		answers[sql] = sortedLines(alone.Query(t, sql) + "\n")
	}
	for i := range *faultQueries {
		sql, folder := faultExport, ""
		if turn := i % (len(faultLoad) + 1); turn < len(faultLoad) {
			sql = faultLoad[turn]
		} else {
			folder = fmt.Sprint("export", i)
		}
		var output string
		finished := make(chan error, 1)
		go func() {
			statement := sql
			if folder != "" {
				statement = fmt.Sprintf("SELECT * FROM exportdata((%s), path = '%s/part.${nodeName}')", sql, folder)
			}
			var err error
			output, err = swarm.Try(statement)
			finished <- err
		}()
		time.Sleep(time.Duration(r.IntN(80)) * time.Millisecond)
		victim := &nodes[1+r.IntN(len(nodes)-1)]
		fault, repair := strike(t, r, victim)
		var err error
		select {
		case err = <-finished:
		case <-time.After(time.Minute):
			t.Fatalf("query %d hangs after %s: %s", i, fault, sql)
		}
		repair()
		if folder != "" {
			if err != nil && strings.Contains(err.Error(), "while it published") {
				continue // the one moment at which an export cannot survive
			}
			output = readFolder(t, filepath.Join(alone.Root, folder))
		}
		if got := sortedLines(output); err != nil || !slices.Equal(got, answers[sql]) {
			t.Fatalf("query %d, after %s: %s\ngave %d rows for %d, or other ones; error: %v", i, fault, sql, len(got), len(answers[sql]), err)
		}
	}
}

func strike(t *testing.T, r *rand.Rand, victim *harness.Node) (fault string, repair func()) {
	restart := func() { *victim = victim.Restart() }
	switch r.IntN(8) {
	case 0:
		harness.Check(t, victim.Process.Signal(syscall.SIGSTOP))
		return "a freeze", func() { harness.Check(t, victim.Process.Signal(syscall.SIGCONT)) }
	case 1, 2:
		victim.Query(t, "SYSTEM STOP SWARM MODE")
		return "a drain", func() { victim.Query(t, "SYSTEM START SWARM MODE") }
	case 3:
		victim.Stop()
		return "SIGTERM", restart
	case 4:
		restart()
		return "a restart", func() {}
	}
	harness.Check(t, victim.Process.Kill())
	return "a kill", restart
}

func readFolder(t *testing.T, folder string) (all string) {
	paths, err := filepath.Glob(filepath.Join(folder, "part.*"))
	harness.Check(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		harness.Check(t, err)
		all += string(content)
	}
	return all
}

func TestWorkersStopWhenTheInitiatorDies(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the real program")
	}
	nodes := harness.StartProcesses(t, 2, "")
	held := func() string {
		return nodes[1].Query(t, "SELECT value > 1000000 FROM system.metrics WHERE metric = 'MemoryTracking'")
	}
	go func() {
		_, _ = nodes[0].With("object_storage_cluster=swarm").Try("SELECT number % 100000 AS k, count() FROM numbers_mt(1000000000000) GROUP BY k")
	}()
	harness.Eventually(t, "the worker to start", func() bool { return held() == "1" })
	harness.Check(t, nodes[0].Process.Kill())
	harness.Eventually(t, "the worker to free its memory", func() bool { return held() == "0" })
}

// The rounds of a join's exchange fail at once, so all of them would fit between two health checks.
func TestAnExchangeFollowsARestartAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the real program")
	}
	const join = "SELECT count() FROM numbers_mt(1000) AS a JOIN numbers_mt(1000) AS b USING number"
	nodes := harness.StartProcesses(t, 3, "")
	swarm := nodes[0].With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1")
	for range 8 {
		swarm.Expect(t, join, "1000")
		harness.Check(t, nodes[2].Process.Kill())
		swarm.Expect(t, join, "1000")
		nodes[2] = nodes[2].Restart()
	}
}

// The worker's command outlasts a few health checks, and cannot run again elsewhere.
func TestAStoppingWorkerFinishesItsFragment(t *testing.T) {
	nodes := harness.Start(t, 2, strings.Replace(commandsConfig, "commands:", "system: true, commands:", 1))
	swarm := nodes[0].With("object_storage_cluster=swarm")
	swarm.Query(t, "SYSTEM STOP SWARM MODE")
	read, finished := filepath.Join(t.TempDir(), "read"), make(chan string, 1)
	go func() {
		output, err := swarm.Try(export("SELECT number FROM numbers_mt(1000)", "cmd = 'cat >/dev/null; touch "+read+"; sleep 1.2; : ${nodeName}'"))
		if err != nil {
			output = err.Error()
		}
		finished <- strings.TrimSpace(output)
	}()
	harness.Eventually(t, "the command to have its rows", func() bool {
		_, err := os.Stat(read)
		return err == nil
	})
	nodes[1].Stop()
	if output := <-finished; output != "1000" {
		t.Error(output)
	}
}
