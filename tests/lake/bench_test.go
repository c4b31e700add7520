package lake

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floegate/tests/harness"
	"floegate/tests/laketest"
)

// BenchmarkDeletes scans 4 million rows, with none of them deleted and with 5% deleted.
func BenchmarkDeletes(b *testing.B) {
	type event struct {
		ID      int64  `parquet:"id,id(1)"`
		Country string `parquet:"country,dict,id(2)"`
		Bytes   int64  `parquet:"bytes,id(3)"`
	}
	const files, rowsInFile = 4, 1_000_000
	node, r := harness.Start(b, 1, "")[0], rand.New(rand.NewPCG(1, 2))
	table := laketest.NewIceberg(b, node.Root+"/t", "1 id long", "2 country string", "3 bytes long")
	var data []file
	deletes := map[string][]file{}
	for i := range files {
		name, rows := fmt.Sprint(i), make([]event, rowsInFile)
		var positions []uint64
		var ids []int64
		for at := range rows {
			if rows[at] = (event{int64(i*rowsInFile + at), fmt.Sprint("c", r.IntN(200)), r.Int64N(100_000)}); r.IntN(20) == 0 {
				positions, ids = append(positions, uint64(at)), append(ids, rows[at].ID)
			}
		}
		data = append(data, file{Name: name, Content: laketest.Parquet(b, rows, parquet.Compression(&parquet.Zstd)), Rows: rowsInFile})
		deletes["position"] = append(deletes["position"], positionDeletes(b, "p"+name, table.Path(name), positions...))
		deletes["vector"] = append(deletes["vector"], vectorDeletes(b, "v"+name, name, positions...))
		deletes["equality"] = append(deletes["equality"], keyDeletes(b, "e"+name, ids...))
	}
	undeleted := map[string]float64{}
	for _, kind := range []string{"none", "position", "vector", "equality"} {
		table = laketest.NewIceberg(b, node.Root+"/"+kind, "1 id long", "2 country string", "3 bytes long")
		table.Location = node.Root + "/t"
		table.Commit(data...)
		table.Commit(deletes[kind]...)
		for _, setting := range []string{"use_data_cache=0", "use_data_cache=1"} {
			b.Run(kind+"/"+setting, func(b *testing.B) {
				repeat(b, node.With(setting), "SELECT country, sum(bytes) FROM icebergLocal('"+kind+"') GROUP BY country")
				elapsed := b.Elapsed().Seconds() / float64(b.N)
				if kind == "none" {
					undeleted[setting] = elapsed
				}
				b.ReportMetric(elapsed/undeleted[setting], "x-undeleted")
			})
		}
	}
}

func repeat(b *testing.B, node harness.Node, sql string) {
	node.Query(b, sql)
	start := processorTime(b)
	for b.Loop() {
		node.Query(b, sql)
	}
	b.ReportMetric((processorTime(b)-start)/float64(b.N), "cpu-ms/op")
}

func processorTime(b *testing.B) (milliseconds float64) {
	var usage syscall.Rusage
	harness.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// BenchmarkManyFiles looks up a row among 10,000 files in 100 manifests, with and without the metadata cache.
func BenchmarkManyFiles(b *testing.B) {
	root := b.TempDir()
	table := laketest.NewIceberg(b, root+"/t", "1 id long", "2 s string")
	for manifest := range int64(100) {
		var files []file
		for id := 100 * manifest; id < 100*manifest+100; id++ {
			f := fileOf(b, fmt.Sprint(id), row{id, "found"})
			f.Bounds = map[int][2][]byte{1: {laketest.Long(id), laketest.Long(id)}, 2: {[]byte("found"), []byte("found")}}
			files = append(files, f)
		}
		table.AddManifest(files...)
	}
	table.Commit()
	for name, size := range map[string]int{"cold": 0, "warm": 1 << 30} {
		node := harness.Start(b, 1, fmt.Sprintf("{files_root: %q, metadata_cache: %d}", root, size))[0]
		b.Run(name, func(b *testing.B) { repeat(b, node, "SELECT s FROM icebergLocal('t') WHERE id = 4321") })
	}
}
