//go:build services

package services

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"floegate/exec/text"
	"floegate/tests/harness"
)

func clickHouseClient(t *testing.T, node harness.Node, args ...string) *exec.Cmd {
	harness.Debian(t, "clickhouse-client")
	host, port, _ := strings.Cut(node.TCP, ":")
	command := exec.Command("clickhouse-client", append([]string{"--host", host, "--port", port}, args...)...)
	command.Env = append(os.Environ(), "HOME="+t.TempDir())
	return command
}

// The main job: the real client, three real processes, and an Iceberg table in a real S3 server.
func TestClientQueriesIcebergOnS3(t *testing.T) {
	s3, nodes := harness.StartSeaweedFS(t), harness.StartProcesses(t, 3, "")
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	s3.Put(t, "events", files)
	ask := func(sql string) string { return harness.Run(t, clickHouseClient(t, nodes[1], "-q", sql)) }

	const byCountry = "SELECT country, count(), sum(bytes) FROM %s WHERE event_date >= '2026-03-03' GROUP BY country ORDER BY 2 DESC, 1 LIMIT 10"
	nodes[0].Expect(t, fmt.Sprintf(byCountry, "icebergLocal('events')"), ask(fmt.Sprintf(byCountry, "icebergS3Cluster('swarm', "+s3.Arguments("events")+")")))

	perNode := ask("SELECT nodeName(), count() FROM icebergS3(" + s3.Arguments("events") + ") GROUP BY 1 SETTINGS object_storage_cluster = 'swarm'")
	nodes[0].With("param_rows="+string(text.AppendEscaped(nil, []byte(perNode)))).Expect(t,
		`SELECT arraySum(x -> toUInt64(x), extractAll({rows:String}, 'node\\d\t(\\d+)')), countSubstrings({rows:String}, 'node') > 1`, "3000\t1")

	report := ask("SELECT * FROM exportdata((SELECT event_id, url FROM icebergLocal('events')), path = 'out/part.${nodeName}.txt') " +
		"SETTINGS object_storage_cluster = 'swarm'")
	lines := 0
	for i := range nodes {
		content, err := os.ReadFile(filepath.Join(nodes[0].Root, fmt.Sprintf("out/part.node%d.txt", i+1)))
		harness.Check(t, err)
		rows := strings.Count(string(content), "|https://")
		if lines += rows; !strings.Contains(report, fmt.Sprintf("node%d\tout/part.node%[1]d.txt\t%d\t%d", i+1, rows, len(content))) {
			t.Errorf("node%d wrote %d rows, but the report is\n%s", i+1, rows, report)
		}
	}
	if lines != 3000 {
		t.Errorf("%d rows were exported", lines)
	}

	wrongKey := strings.Replace(s3.Arguments("events"), harness.S3Secret, "notthesecret", 1)
	output, err := clickHouseClient(t, nodes[0], "-q", "SELECT count() FROM icebergS3Cluster('swarm', "+wrongKey+")").CombinedOutput()
	log, _ := os.ReadFile(nodes[0].Log)
	if err == nil || !strings.Contains(string(output), "Code: 499") || strings.Contains(string(output)+string(log), "notthesecret") {
		t.Errorf("a wrong key gave %s", output)
	}
}

func TestClientInBatch(t *testing.T) {
	node := harness.Start(t, 1, aliceConfig)[0]
	client := func(input string, args ...string) *exec.Cmd {
		command := clickHouseClient(t, node, append([]string{"--user", "alice", "--password", "wonderland"}, args...)...)
		command.Stdin = strings.NewReader(input)
		return command
	}
	expect := func(command *exec.Cmd, want string) {
		t.Helper()
		if got := harness.Run(t, command); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	// The client knows neither Bool nor Map, so it gets a number and an array of pairs.
	want := node.With("user=alice", "password=wonderland").Query(t, harness.SelectValues(harness.EveryType))
	want = strings.NewReplacer("true", "1", "{'k':1}", "[('k',1)]").Replace(want)
	expect(client("", "-q", harness.SelectValues(harness.EveryType)), want)
	expect(client("1\ta\n2\tb\n", "-q", "SELECT sum(n), max(s) FROM sent", "--external", "--file=-", "--name=sent", "--structure=n UInt8, s String"), "3\tb")
	expect(client("SHOW TABLES; USE system; SET max_threads = 3, extremes = 1; SELECT toUInt8(value) FROM settings WHERE name = 'max_threads';", "-n"),
		"events\n3\n\n3\n3")
	expect(client("", "--send_logs_level=trace", "-q", "SELECT count() FROM events GROUP BY event_id % 1 WITH TOTALS"), "3000\n\n3000")

	_, err := client("", "-q", "SELECT * FROM nothing").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 60 {
		t.Errorf("an unknown table gave %v", err)
	}
}

func TestClientInteractively(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	client := clickHouseClient(t, node)
	terminal := exec.Command("script", "-qfec", "exec "+client.String(), "/dev/null")
	terminal.Env = append(client.Env, "TERM=xterm")
	keyboard, err := terminal.StdinPipe()
	harness.Check(t, err)
	screen, _ := harness.Background(t, terminal)
	press := func(keys, expected string) {
		_, err := io.WriteString(keyboard, keys)
		harness.Check(t, err)
		harness.Eventually(t, expected, func() bool {
			shown, _ := os.ReadFile(screen)
			return strings.Contains(string(shown), expected)
		})
	}
	press("", "node1 :)")
	press("SELECT sum(number) FROM numbers(1000000000000000)\n", "Progress: ")
	press("\x03", "Query was cancelled")
	press("SELECT 6 * 7 AS answer\n", " 42 ")
	node.Expect(t, "SELECT exception_code FROM system.query_log WHERE query LIKE 'SELECT sum(number)%'", "394")
	node.Expect(t, "SELECT exception_code, result_rows > 1000 FROM system.query_log WHERE query LIKE 'SELECT DISTINCT arrayJoin%'", "0\t1")
}
