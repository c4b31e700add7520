// Package tests holds the end-to-end tests that need nothing but Go.
//
// The files in sql hold cases, separated by blank lines: a statement, a line ----, and its output in TabSeparated or
// else "error: CODE_NAME". An empty line of output is written (empty). Rows are sorted unless the statement has ORDER BY
// or FORMAT. A file's statements share a session, and can read icebergLocal('events') (see harness.SampleFiles).
//
// `go test ./tests -run SQL/name -rewrite` fills in the outputs, which must then be checked against ClickHouse.
package tests

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected outputs by the actual ones")

// variants must all give the same output. A case with the comment "-- plain only" is run under the first alone.
var variants = [][]string{
	{},
	{"object_storage_cluster=swarm"},
	{"object_storage_cluster=swarm", "distributed_exchange_min_rows=1"},
	{"max_block_size=3"},
	{"query_plan_enable_optimizations=0"},
	{"use_pruning=0", "use_data_cache=0"},
}

const divider = "\n----"

func TestSQL(t *testing.T) {
	paths, err := filepath.Glob("sql/*.txt")
	harness.Check(t, err)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { runFile(t, path) })
	}
}

func runFile(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	harness.Check(t, err)
	cases := strings.Split(strings.TrimSpace(string(content)), "\n\n")
	for i, variant := range variants {
		node := harness.Start(t, 3, "")[0].With(variant...).With("session_id=1")
		for j, text := range cases {
			sql, want, _ := strings.Cut(text, divider)
			if i > 0 && strings.Contains(sql, "-- plain only") {
				continue
			}
			got, failure := outputOf(node, sql)
			if *rewrite && i == 0 {
				cases[j] = sql + divider + got
			} else if got != want {
				t.Errorf("%s under %v:\n%s\ngot:%s %v\nwant:%s", path, variant, sql, got, failure, want)
			}
		}
	}
	if *rewrite {
		harness.WriteFile(t, path, []byte(strings.Join(cases, "\n\n")+"\n"))
	}
}

// outputOf puts a line feed before each line.
func outputOf(node harness.Node, sql string) (string, error) {
	output, err := node.Try(sql)
	if err != nil {
		return "\nerror: " + fault.CodeOf(err).String(), err
	}
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSuffix(line, "\n"); line == "" {
			line = "(empty)"
		}
		lines = append(lines, "\n"+line)
	}
	if !strings.Contains(sql, "ORDER BY") && !strings.Contains(sql, "FORMAT ") {
		slices.Sort(lines)
	}
	return strings.Join(lines, ""), nil
}
