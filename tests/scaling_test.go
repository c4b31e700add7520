package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"floegate/server/demo"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

// Run these benchmarks with -benchtime 1x, on an idle machine with two cores.

const scalingSplits = 480

func writeSplits(b *testing.B, rowsEach int) (root string) {
	root = b.TempDir()
	files, err := demo.Sample{Days: scalingSplits, RowsPerDay: rowsEach, RowsPerGroup: rowsEach}.Files()
	harness.Check(b, err)
	for name, content := range files {
		harness.WriteFile(b, filepath.Join(root, "splits", name), content)
	}
	return root
}

func medianTime(b *testing.B, node harness.Node, sql string, runs int) time.Duration {
	node.Query(b, sql)
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		node.Query(b, sql)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2]
}

func uncachedSwarm(nodes []harness.Node) harness.Node {
	return nodes[0].With("object_storage_cluster=swarm", "use_data_cache=0")
}

// BenchmarkScalingByStorage gives each node a proxy of its own, which caps its bandwidth.
func BenchmarkScalingByStorage(b *testing.B) {
	const bytesPerSecond = 1 << 20
	bucket, err := url.Parse(laketest.NewBucket(b, writeSplits(b, 3000)).URL)
	harness.Check(b, err)
	capped := func(int) []string {
		var link sync.Mutex
		var free time.Time
		proxy := httptest.NewServer(&httputil.ReverseProxy{
			Director: func(r *http.Request) { r.URL.Host = bucket.Host },
			ModifyResponse: func(r *http.Response) error {
				if filepath.Ext(r.Request.URL.Path) == ".parquet" {
					link.Lock()
					free = time.Now().Add(max(time.Until(free), 0) + time.Duration(r.ContentLength)*time.Second/bytesPerSecond)
					arrival := free
					link.Unlock()
					time.Sleep(time.Until(arrival))
				}
				return nil
			},
		})
		b.Cleanup(proxy.Close)
		return []string{"env", "HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}
	}
	const sql = "SELECT country, sum(bytes), uniq(url) FROM icebergS3('http://bucket.test/lake/splits', 'key', 'secret') GROUP BY country"
	one := medianTime(b, uncachedSwarm(harness.StartThrough(b, 1, "", capped)), sql, 1)
	eight := medianTime(b, uncachedSwarm(harness.StartThrough(b, 8, "", capped)), sql, 3)
	b.ReportMetric(one.Seconds(), "s/one")
	b.ReportMetric(one.Seconds()/eight.Seconds(), "speed-up")
}

func BenchmarkScalingByCores(b *testing.B) {
	const sql = "SELECT country, sum(cityHash64(SHA256(concat(url, toString(event_id))))) FROM icebergLocal('splits') GROUP BY country"
	yaml, ownCore := "files_root: "+writeSplits(b, 10000), func(node int) []string { return []string{"taskset", "-c", fmt.Sprint(node)} }
	one := medianTime(b, uncachedSwarm(harness.StartThrough(b, 1, yaml, ownCore)), sql, 5)
	two := medianTime(b, uncachedSwarm(harness.StartThrough(b, 2, yaml, ownCore)), sql, 5)
	b.ReportMetric(one.Seconds(), "s/one")
	b.ReportMetric(one.Seconds()/two.Seconds(), "speed-up")
}

// BenchmarkInitiator measures the processor time of an initiator that reads nothing itself.
func BenchmarkInitiator(b *testing.B) {
	const many, few = "SELECT sum(bytes) FROM icebergLocal('splits')", "SELECT sum(bytes) FROM icebergLocal('splits') WHERE event_date < '2026-03-17'"
	yaml := "files_root: " + writeSplits(b, 10)
	cost := func(workers int, sql string) float64 {
		const runs = 200
		nodes := harness.StartProcesses(b, 1+workers, yaml)
		nodes[0].Query(b, "SYSTEM STOP SWARM MODE")
		before := nodes[0].CPU(b)
		medianTime(b, uncachedSwarm(nodes), sql, runs)
		return float64((nodes[0].CPU(b) - before).Microseconds()) / runs
	}
	base := cost(2, few)
	b.ReportMetric((cost(2, many)-base)/(scalingSplits-16), "µs/split")
	b.ReportMetric((cost(8, few)-base)/6, "µs/node")
	nodes := harness.StartProcesses(b, 3, yaml)
	alone, shared := medianTime(b, nodes[0], few, 200), medianTime(b, nodes[0].With("object_storage_cluster=swarm"), few, 200)
	b.ReportMetric(float64((shared - alone).Microseconds()), "µs/added-by-three")
}

func BenchmarkSpilling(b *testing.B) {
	for name, c := range map[string][2]string{
		"group": {"SELECT count(), sum(c) FROM (SELECT intHash64(number) AS k, count() AS c FROM numbers_mt(100000000) GROUP BY k)", "100000000\t100000000"},
		"sort":  {"SELECT count(), anyLast(number) FROM (SELECT number FROM numbers_mt(200000000) ORDER BY number * 7 % 200000000 DESC, number)", "200000000\t0"},
		"join": {
			"SELECT count(), sum(a.number - b.number) FROM numbers_mt(100000000) AS a JOIN numbers_mt(100000000) AS b ON intHash64(a.number) = intHash64(b.number)",
			"100000000\t0",
		},
	} {
		b.Run(name, func(b *testing.B) {
			node := harness.StartProcesses(b, 1, "max_memory: 2GB")[0]
			b.ResetTimer()
			node.Expect(b, c[0], c[1])
			b.ReportMetric(float64(node.Memory(b, "VmHWM"))/1e6, "MB/peak")
		})
	}
}

// BenchmarkClients measures dashboard queries from few and many clients, and a look-up beside a long scan.
func BenchmarkClients(b *testing.B) {
	const dashboard, lookUp = "SELECT country, count(), avg(bytes) FROM icebergLocal('splits') GROUP BY country", "SELECT url FROM icebergLocal('events') WHERE event_id = 7"
	root := writeSplits(b, 5000)
	harness.Check(b, os.Rename(filepath.Join(harness.NewRoot(b), "events"), filepath.Join(root, "events")))
	node := harness.StartProcesses(b, 1, "files_root: "+root)[0]
	medianTime(b, node, dashboard, 3)
	for _, clients := range []int{2, 16} {
		var all sync.WaitGroup
		start := time.Now()
		for range clients {
			all.Go(func() { medianTime(b, node, dashboard, 192/clients-1) })
		}
		all.Wait()
		b.ReportMetric(192/time.Since(start).Seconds(), fmt.Sprint("queries/s/", clients))
	}
	b.ReportMetric(float64(medianTime(b, node, lookUp, 200).Microseconds()), "µs/look-up")
	go func() {
		_, _ = node.With("max_execution_time=3").Try("SELECT sum(intHash64(number)) FROM numbers_mt(1e12)")
	}()
	time.Sleep(100 * time.Millisecond)
	b.ReportMetric(float64(medianTime(b, node, lookUp, 100).Microseconds()), "µs/look-up-beside-scan")
}
