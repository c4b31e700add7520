package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"floegate/tests/harness"
)

func TestLeadersOfASumOfNothing(t *testing.T) {
	swarm := harness.Start(t, 2, "")[0].With("object_storage_cluster=swarm", "distributed_exchange_min_rows=1")
	for _, call := range []string{"sum(NULL)", "sumIf(NULL, number > 3)"} {
		swarm.Expect(t, "SELECT number % 50 AS k, "+call+" AS s FROM numbers_mt(100000) GROUP BY k ORDER BY s DESC, k LIMIT 2", "0\t\\N\n1\t\\N")
	}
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
