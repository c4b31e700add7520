//go:build services

package services

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"floegate/tablefuncs/storage"
	"floegate/tests/harness"
)

func TestMaintenanceOnStores(t *testing.T) {
	weed := harness.StartSeaweedFS(t)
	onS3, err := storage.Parse(storage.S3, weed.Endpoint+"/lake/events")
	harness.Check(t, err)
	onS3.Credentials = storage.Credentials{Key: harness.S3Key, Secret: harness.S3Secret}
	address := harness.StartHDFS(t) + "/events"
	onHDFS, err := storage.Parse(storage.HDFS, address)
	harness.Check(t, err)
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	root := harness.NewRoot(t)
	for table, location := range map[string]storage.Location{"icebergS3(" + weed.Arguments("events") + ")": onS3, address: onHDFS} {
		store, err := storage.Open(t.Context(), location)
		harness.Check(t, err)
		put := func(name string, content []byte) {
			harness.Check(t, storage.WriteAll(t.Context(), store, location.Path+name, storage.WriteMode{}, content))
		}
		for name, content := range files {
			put("/"+name, content)
		}
		put("/data/an orphan+%20", []byte("x"))
		put("2/neighbour", []byte("x"))
		harness.ExpectCommand(t, root, []string{"vacuum", table, "--older-than=0"}, 0, "0 deleted, 1 scheduled")
		harness.ExpectCommand(t, root, []string{"vacuum", table, "--older-than=0", "--grace=1ms"}, 0, "1 deleted, 0 scheduled")
		if _, _, err := storage.ReadAll(t.Context(), store, location.Path+"/data/an orphan+%20"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the orphan: %v", err)
		}
		_, _, err = storage.ReadAll(t.Context(), store, location.Path+"2/neighbour")
		harness.Check(t, err)
		harness.ExpectCommand(t, root, []string{"compare-tables", "events", table}, 0, "The tables are equal")
		harness.ExpectCommand(t, root, []string{"check-filters", table}, 0, "3000")
	}
}

const replication = `
source-catalog: {name: source, hive-metastore-uris: "%[1]s"}
replica-catalog: {name: replica, hive-metastore-uris: "%[1]s"}
housekeeping.expired-path-duration: PT1H
table-replications:
  - source-table:
      database-name: default
      table-name: source
      partition-filter: day >= '#{#nowEuropeLondon().minusDays(1).toString("yyyy-MM-dd")}'
    replica-table: {table-name: replica}
`

func TestCircusTrainFile(t *testing.T) {
	hive, node := harness.StartHive(t), harness.Start(t, 1, "")[0]
	const abandoned, live, borrowed = "replica/ctp-20200101t000000.000z-aaaaaaaa", "replica/ctp-20200102t000000.000z-bbbbbbbb", "replica/ctp-20200103t000000.000z-cccccccc"
	define := func(name, folder string, rows int) {
		table := harness.HiveTable{Name: name, Location: "file:" + filepath.Join(node.Root, name), Columns: []string{"id bigint"}, Keys: []string{"day string"}, Partitions: map[string]string{}}
		for day, count := range map[string]int{"2026-03-01": rows, "2026-03-02": 5} {
			node.Query(t, fmt.Sprintf("INSERT INTO FUNCTION file('%s/day=%s/0', 'Parquet') SELECT toInt64(number) AS id FROM numbers(%d)", folder, day, count))
			table.Partitions[day] = "file:" + filepath.Join(node.Root, folder, "day="+day)
		}
		hive.Define(t, table)
	}
	define("source", "source", 3)
	define("replica", live, 4)
	define("borrower", borrowed, 1)
	harness.WriteFile(t, filepath.Join(node.Root, abandoned, "day=2026-03-01/0"), []byte("old"))
	harness.WriteFile(t, filepath.Join(node.Root, "source/stray"), nil)
	harness.WriteFile(t, filepath.Join(node.Root, "train.yml"), fmt.Appendf(nil, replication, hive.URI))
	run := func(command string, status int, mentions ...string) {
		t.Helper()
		harness.ExpectCommand(t, node.Root, strings.Fields(command+" --config=train.yml"), status, mentions...)
	}
	run("check-filters --now 2026-03-03", 0, "day >= '2026-03-02'", "[[2026-03-02]]")
	run("compare-tables --now 2026-03-03", 0, "The tables are equal")
	run("compare-tables --now 2026-03-02 --key id", 1, "extra row")
	run("vacuum --older-than 0 --partition-batch-size=1 --expected-path-count=10", 0, "0 deleted, 1 scheduled")
	run("vacuum --older-than 0", 0, "1 waiting")
	run("vacuum --older-than 0 --grace 0", 0, "1 deleted", abandoned)
	node.Expect(t, "SELECT count() FROM file('replica/*/*/0', 'Parquet')", "15")
}
