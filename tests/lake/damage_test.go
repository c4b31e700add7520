package lake

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

var damageRounds = flag.Int("damage.rounds", 24, "how many ways each file is damaged")

// damaged returns a file cut short, or with some bytes replaced.
func damaged(r *rand.Rand, whole []byte, cut bool) []byte {
	at := r.IntN(len(whole) - 1)
	if cut {
		return whole[:at]
	}
	changed := slices.Clone(whole)
	copy(changed[at:], [][]byte{{byte(r.Uint32())}, {whole[at] ^ 1<<r.IntN(8)}, {0xff, 0xff, 0xff, 0xff, 0x0f}, {0xfe, 0xff, 0xff, 0x7f}, make([]byte, 40)}[r.IntN(5)])
	return changed
}

// TestDamageIsReportedWithItsFile cannot demand an error for every change, since few of these formats have checksums.
func TestDamageIsReportedWithItsFile(t *testing.T) {
	s := swarm{harness.Start(t, 1, "{metadata_cache: 0, data_cache: 0}")[0].With("max_memory_usage=200000000", "max_execution_time=20"), t}
	iceberg := s.threeRows("iceberg")
	iceberg.Summary = map[string]string{"added-data-files": "2"}
	iceberg.Commit(fileOf(t, "b.parquet", row{4, "d"}, row{5, "e"}), avroFile(t, "c.avro", row{6, "f"}))
	iceberg.Commit(positionDeletes(t, "positions", iceberg.Path("a"), 1), keyDeletes(t, "keys", 3), vectorDeletes(t, "vector", "b.parquet", 0))
	harness.Check(t, os.Remove(s.path("iceberg/metadata/v1.metadata.json")))
	harness.Check(t, os.Remove(s.path("iceberg/metadata/v2.metadata.json")))
	s.checkpointedDelta("delta", 2)
	s.write("text/rows.csv.gz", gzipped(t, strings.Repeat("1,\"a\"\n", 100)))

	for folder, table := range map[string]string{"iceberg": "icebergLocal('iceberg')", "delta": "deltaLakeLocal('delta')", "text": "file('text/*', 'CSV', 'id Int8, s String')"} {
		r := rand.New(rand.NewPCG(11, 12))
		sql := "SELECT * FROM " + table + " WHERE ignore(*) = 0 ORDER BY ALL"
		want := s.Query(t, sql) + "\n"
		harness.Check(t, filepath.WalkDir(s.path(folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			whole, err := os.ReadFile(path)
			for round := range *damageRounds {
				isCut := round%3 == 0
				changed := damaged(r, whole, isCut)
				harness.WriteFile(t, path, changed)
				switch got, err := s.Try(sql); {
				case err == nil && isCut && got != want && len(changed) > 0:
					t.Errorf("%s cut to %d of %d bytes gave %q", entry.Name(), len(changed), len(whole), got)
				case err == nil:
				case slices.Contains([]fault.Code{fault.StdException, fault.LogicalError, fault.TimeoutExceeded}, fault.CodeOf(err)),
					isCut && !strings.Contains(err.Error(), entry.Name()),
					!isCut && strings.Contains(path, "/data/") && !strings.Contains(err.Error(), entry.Name()):
					t.Errorf("%s, round %d: %.300v", entry.Name(), round, err)
				}
			}
			harness.WriteFile(t, path, whole)
			return err
		}))
	}
}

// checkpointedDelta writes a table of one row for each version after the first, with a checkpoint before the last.
func (s swarm) checkpointedDelta(name string, versions int) {
	first := laketest.DeltaStart(s.t, nil, laketest.DeltaField("id", "long", "id"))
	laketest.DeltaCommit(s.t, s.path(name), 0, first...)
	state := checkpointStart(first)
	for version := 1; version <= versions; version++ {
		if version == versions {
			harness.WriteFile(s.t, laketest.DeltaLogFile(s.path(name), version-1, "checkpoint.parquet"), laketest.Parquet(s.t, state))
			s.write(name+"/_delta_log/_last_checkpoint", fmt.Sprintf(`{"version":%d}`, version-1))
		}
		added := addFile(s, name, fmt.Sprint("data/f", version), object{"stats": `{"numRecords":1}`}, row{ID: int64(version)})
		laketest.DeltaCommit(s.t, s.path(name), version, added)
		state = append(state, checkpointed(added))
	}
}

func TestAvroFilesCutBetweenBlocksAreNoticed(t *testing.T) {
	s := swarm{harness.Start(t, 1, "metadata_cache: 0")[0], t}
	table := laketest.NewIceberg(t, s.path("t"), "1 id long")
	table.Summary = map[string]string{"added-data-files": "1"}
	table.Commit(avroFile(t, "a.avro", row{ID: 1}))
	for _, name := range []string{"t/data/a.avro", "t/metadata/m0-0.avro", "t/metadata/snap-1.avro"} {
		const markerSize = 16 // which ends the header and each block
		whole, err := os.ReadFile(s.path(name))
		harness.Check(t, err)
		s.write(name, string(whole[:bytes.Index(whole, whole[len(whole)-markerSize:])+markerSize]))
		s.Refuses(t, "SELECT id FROM icebergLocal('t')", fault.IncorrectData, name)
	}
}

func TestRowsBeyondTheRecordedCountAreNoticed(t *testing.T) {
	s, understated := start(t, ""), avroFile(t, "a.avro", row{ID: 1}, row{ID: 2})
	understated.Rows = 0
	table := laketest.NewIceberg(t, s.path("t"), "1 id long")
	table.Commit(understated)
	table.Commit(positionDeletes(t, "d", table.Path("a.avro"), 1))
	s.Refuses(t, "SELECT id FROM icebergLocal('t')", fault.IncorrectData, "more rows")
}
