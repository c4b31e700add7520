package tests

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

const commandsConfig = `users: {default: {no_password: true, grants: {table_functions: ["*"], local_files: true, exports: true, commands: true}}}`

func startSwarm(t *testing.T) harness.Node {
	return harness.Start(t, 3, commandsConfig)[0].With("object_storage_cluster=swarm")
}

func export(query, parameters string) string {
	return "SELECT sum(rows) FROM exportdata((" + query + "), " + parameters + ")"
}

// filesIn returns every file below a folder of the files root, hidden ones too.
func filesIn(node harness.Node, folder string) map[string]string {
	files, disk := map[string]string{}, os.DirFS(filepath.Join(node.Root, folder))
	_ = fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := fs.ReadFile(disk, name)
			files[name] = string(content)
		}
		return nil
	})
	return files
}

func joined(files map[string]string) string {
	return strings.Join(slices.Collect(maps.Values(files)), "")
}

func TestExportSpellings(t *testing.T) {
	node := startSwarm(t)
	for i, spelling := range []string{
		"SELECT * FROM exportdata((" + harness.Awkward + "), path = '%d/${nodeName}.txt')",
		"SELECT * FROM exportdata($$" + harness.Awkward + "$$, path = '%d/${nodeName}.txt')",
		"SELECT exportdata(*, path = '%d/${nodeName}.txt') FROM (" + harness.Awkward + ")",
		"SELECT exportdata(* USING PARAMETERS path = '%d/$' || '{nodeName}.txt', buffersize = 1024) OVER (PARTITION AUTO) FROM (" + harness.Awkward + ")",
	} {
		report := node.Query(t, strings.Replace(spelling, "%d", fmt.Sprint(i), 1))
		files := filesIn(node, fmt.Sprint(i))
		node.ExpectAwkward(t, joined(files), "|")
		for n := 1; n <= 3; n++ {
			content := files[fmt.Sprintf("node%d.txt", n)]
			if row := fmt.Sprintf("node%d\t%d/node%[1]d.txt\t%[3]d\t%d", n, i, len(harness.ReadDelimited(content, "|")), len(content)); !strings.Contains(report, row) {
				t.Errorf("%s is missing from\n%s", row, report)
			}
		}
	}
}

func TestExportReadsBackExactly(t *testing.T) {
	node := startSwarm(t)
	for i, separator := range []string{",", "\t", "||", "1", "本", "/|/"} {
		node.With("max_block_size=7").Expect(t, export(harness.Awkward, fmt.Sprintf("path = '%d/${hostName}', separator = '%s'", i, separator)), "3000")
		if files := filesIn(node, fmt.Sprint(i)); len(files) != 1 {
			t.Error("nodes of one host wrote a file each")
		} else {
			node.ExpectAwkward(t, joined(files), separator)
		}
	}

	node.Expect(t, export(harness.Awkward, "path = 'gb/${nodeName}.txt.gz', tocharset = 'gb18030'"), "3000")
	unzipped, err := gzip.NewReader(strings.NewReader(joined(filesIn(node, "gb"))))
	harness.Check(t, err)
	decoded, err := io.ReadAll(simplifiedchinese.GB18030.NewDecoder().Reader(unzipped))
	harness.Check(t, err)
	node.ExpectAwkward(t, string(decoded), "|")

	node.Expect(t, export(harness.Awkward, "cmd = 'mkdir -p piped; cat > piped/${nodeName}; ! env | grep -v -e PATH -e PWD -e SHLVL -e ^_'"), "3000")
	node.ExpectAwkward(t, joined(filesIn(node, "piped")), "|")

	node.Expect(t, export(`SELECT '\xe9'`, "path = 'from/a', fromcharset = 'latin1', tocharset = 'utf8'"), "1")
	if got := filesIn(node, "from")["a"]; got != "é\n" {
		t.Errorf("Latin-1 became %q", got)
	}
}

func TestExportFormatsReadBack(t *testing.T) {
	node := startSwarm(t)
	const digest = "SELECT count(), sum(cityHash64(toString(tuple(event_id, country, url, revenue, tags)))) FROM "
	const events = "SELECT event_id, country, url, revenue, tags FROM icebergLocal('events')"
	const structure = "'event_id Int64, country String, url String, revenue Nullable(Decimal(12, 2)), tags Array(String)'"
	want := node.Query(t, digest+"("+events+")")
	for parameters, source := range map[string]string{
		"path = 'a/${nodeName}.parquet', compression = 'zstd'":                   "file('a/*.parquet')",
		"path = 'b/${nodeName}.parquet', partition_by = 'country'":               "file('b/*/*.parquet')",
		"path = 'c/${nodeName}.parquet', max_file_size = '20KB'":                 "file('c/*.parquet')",
		"path = 'd/${nodeName}.csv.zst', format = 'CSV', header = 1":             "file('d/*.zst', CSVWithNames, " + structure + ")",
		"path = 'x/${nodeName}.tsv.xz', format = 'TSV', max_file_size = '8KB'":   "file('x/*.xz', TSV, " + structure + ")",
		"path = 'e/${nodeName}.json', format = JSONEachRow, max_file_size = 2e4": "file('e/*', JSONEachRow, " + structure + ")",
	} {
		node.Expect(t, export(events, parameters), "3000")
		node.Expect(t, digest+source, want)
	}
	for _, folder := range []string{"c", "e"} {
		for name, content := range filesIn(node, folder) {
			if len(content) > 20000 {
				t.Errorf("%s has %d bytes", name, len(content))
			}
		}
	}
	node.Query(t, "INSERT INTO FUNCTION file('f/{_partition_id}.parquet') PARTITION BY event_id % 3 "+events)
	node.Expect(t, digest+"file('f/{0,1,2}.parquet')", want)
	node.Query(t, "INSERT INTO FUNCTION file('g.tsv', TSV, "+structure+") "+events)
	node.Expect(t, digest+"file('g.tsv', TSV, "+structure+")", want)
	node.Refuses(t, "INSERT INTO FUNCTION file('g.tsv') SELECT 1", fault.FileAlreadyExists, "")
	node.Query(t, "INSERT INTO FUNCTION file('g.tsv') SELECT 1 SETTINGS engine_file_truncate_on_insert = 1")
	node.Expect(t, "SELECT * FROM file('g.tsv')", "1")
}

func TestPartitionFoldersAreEscaped(t *testing.T) {
	node := startSwarm(t)
	node.Expect(t, export("SELECT arrayJoin(['../x', '', NULL, '__HIVE_DEFAULT_PARTITION__', 'é%']) AS `a/b`, 1", "path = 'p/f', partition_by = 'a/b'"), "5")
	want := []string{"a%2Fb=%2E.%2Fx/f", "a%2Fb=%5F_HIVE_DEFAULT_PARTITION__/f", "a%2Fb=%C3%A9%25/f", "a%2Fb=/f", "a%2Fb=__HIVE_DEFAULT_PARTITION__/f"}
	if got := slices.Sorted(maps.Keys(filesIn(node, "p"))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestExportHarmsNoExistingFile(t *testing.T) {
	node := startSwarm(t)
	expect := func(want map[string]string) {
		t.Helper()
		harness.Eventually(t, "staged files to go", func() bool { return len(filesIn(node, "out")) <= len(want) })
		if got := filesIn(node, "out"); !maps.Equal(got, want) {
			t.Errorf("got %.50q, want %q", got, want)
		}
	}
	harness.WriteFile(t, filepath.Join(node.Root, "out/node2"), []byte("old"))
	const all, failing = "SELECT event_id FROM icebergLocal('events')", "SELECT throwIf(event_id = 2999) FROM icebergLocal('events')"
	node.Refuses(t, export(all, "path = 'out/${nodeName}'"), fault.FileAlreadyExists, "out/node2")
	node.Refuses(t, export(failing, "path = 'out/${nodeName}', overwrite = 1"), fault.FunctionThrowIfValueIsNonZero, "")
	node.Refuses(t, export(failing, "path = 'out/${nodeName}', append = 1"), fault.FunctionThrowIfValueIsNonZero, "")
	node.Refuses(t, export(harness.Awkward, "path = 'out/x${nodeName}', tocharset = 'gbk'"), fault.CannotConvertCharset, "olumn text")
	node.Refuses(t, export("SELECT * FROM system.numbers", "path = 'out/x'")+" SETTINGS max_execution_time = 0.02", fault.TimeoutExceeded, "")
	node.Query(t, "EXPLAIN "+export(all, "path = 'out/x'"))
	node.Query(t, "DESCRIBE ("+export(all, "path = 'out/x'")+")")
	expect(map[string]string{"node2": "old"})

	for range 2 {
		node.Query(t, export("SELECT 1 AS a", "path = 'out/node2', append = 1"))
		node.Query(t, export("SELECT 1 AS a", "path = 'out/new', append = 1, header = 1"))
	}
	expect(map[string]string{"node2": "old\n1\n1\n", "new": "a\n1\n1\n"})
	node.Query(t, export("SELECT 1 WHERE 0", "path = 'out/node2', overwrite = 1"))
	expect(map[string]string{"node2": "", "new": "a\n1\n1\n"})
}

func TestExportRemovesWhatAKilledProcessLeft(t *testing.T) {
	node := startSwarm(t)
	for name, days := range map[string]int{".floegate-old.tmp": 4, ".floegate-running.tmp": 2, ".floegate-notes": 4, "old.tmp": 4} {
		path, then := filepath.Join(node.Root, "out", name), time.Now().AddDate(0, 0, -days)
		harness.WriteFile(t, path, nil)
		harness.Check(t, os.Chtimes(path, then, then))
	}
	node.Query(t, export("SELECT 1", "path = 'out/new'"))
	if got := slices.Sorted(maps.Keys(filesIn(node, "out"))); !slices.Equal(got, []string{".floegate-notes", ".floegate-running.tmp", "new", "old.tmp"}) {
		t.Errorf("got %q", got)
	}
}

func TestFailedCommitListsWhatWasPublished(t *testing.T) {
	node := startSwarm(t)
	// The second file's name is taken by a link that leads nowhere, which looks free until the commit.
	harness.WriteFile(t, filepath.Join(node.Root, "out/other"), nil)
	harness.Check(t, os.Symlink("nowhere", filepath.Join(node.Root, "out/node3")))
	node.Refuses(t, export(harness.Awkward, "path = 'out/${nodeName}'"), fault.FileAlreadyExists, "published before that: out/node")
}

func TestFailingCommands(t *testing.T) {
	node := startSwarm(t)
	const many = "SELECT * FROM numbers(1000000)"
	node.Refuses(t, export(harness.Awkward, "cmd = 'cat >/dev/null; echo ${nodeName} gives up >&2; exit 3'"), fault.ChildWasNotExitedNormally, "(exit status 3): node")
	node.Refuses(t, export(many, "cmd = 'head -1'"), fault.ChildWasNotExitedNormally, "before it had read all")
	node.Refuses(t, export(many, "cmd = 'kill -9 $$'"), fault.ChildWasNotExitedNormally, "killed")
	node.Refuses(t, export(many, "cmd = 'sleep 1000 | cat'")+" SETTINGS max_execution_time = 0.05", fault.TimeoutExceeded, "")
}

func TestParquetKeepsLargeAndVariedColumns(t *testing.T) {
	node := startSwarm(t)
	// The second column outgrows its dictionary after whole pages have used it.
	const rows = `SELECT number AS n, toString(if(number < 70000, number % 7, number)) AS s, if(number % 3 = 0, NULL, number / 7) AS f,
		arrayMap(x -> if(x = 1, NULL, x), range(number % 4)) AS a, map('k', [[number], []]) AS m, number % 5 = 0 AS b FROM numbers(100000)`
	node.Expect(t, export(rows, "path = 'big.parquet'"), "100000")
	if got, want := node.Query(t, "SELECT * FROM file('big.parquet') ORDER BY n"), node.Query(t, rows); got != want {
		t.Error("the file does not hold the rows")
	}
}
