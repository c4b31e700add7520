//go:build services

package services

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"floegate/tests/harness"
)

var keysTable = flag.String("keys", "", "the `folder` of the table that tests/bench/make_keys.py writes")

const keyRoutes = `
app:
  cache-update-interval: 10m
  hadoop-props: {fs.s3a.access.key: floe, fs.s3a.secret.key: floesecret, fs.s3a.endpoint: "%s"}
  resources: [{path: "/users/{id}", delta-path: "s3a://lake/users", filter-variables: [{column: id, path-variable: id}]}]`

// BenchmarkRoutes looks up random keys in S3, with 20 ms added to each request. Run it with -benchtime 1x.
func BenchmarkRoutes(b *testing.B) {
	if *keysTable == "" {
		b.Skip("needs -keys")
	}
	const rows = 24_500_000
	weed := harness.StartSeaweedFS(b)
	harness.Check(b, fs.WalkDir(os.DirFS(*keysTable), ".", func(name string, entry fs.DirEntry, err error) error {
		if content, notAFile := os.ReadFile(*keysTable + "/" + name); notAFile == nil {
			weed.Put(b, "users", map[string][]byte{name: content})
		}
		return err
	}))
	target, err := url.Parse(weed.Endpoint)
	harness.Check(b, err)
	var waiting, rounds atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Director: func(r *http.Request) {
		if r.URL.Scheme, r.URL.Host = target.Scheme, target.Host; waiting.Add(1) == 1 {
			rounds.Add(1)
		}
		time.Sleep(20 * time.Millisecond)
		waiting.Add(-1)
	}})
	defer proxy.Close()
	node := harness.StartProcesses(b, 1, fmt.Sprintf(keyRoutes, proxy.URL))[0]
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	get := func(path string) time.Duration {
		start := time.Now()
		response, err := client.Get("http://" + node.HTTP + path)
		harness.Check(b, err)
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
			b.Error(path, response.Status, err)
		}
		return time.Since(start)
	}
	user := func(n int) string { return fmt.Sprintf("/users/user-%09d", n) }
	lookUp, ping := func() string { return user(rand.IntN(rows)) }, func() string { return "/ping" }
	median := func(count int, path func() string) float64 {
		times := make([]time.Duration, count)
		for i := range times {
			times[i] = get(path())
		}
		slices.Sort(times)
		return float64(times[count/2].Microseconds())
	}
	throughput := func(count int, path func() string) float64 {
		var clients sync.WaitGroup
		start := time.Now()
		for range 64 {
			clients.Go(func() { median(count, path) })
		}
		clients.Wait()
		return float64(64*count) / time.Since(start).Seconds()
	}
	get(lookUp())
	time.Sleep(time.Second) // for the footers
	rounds.Store(0)
	b.ReportMetric(median(30, lookUp), "µs/uncached")
	b.ReportMetric(float64(rounds.Load())/30, "rounds/uncached")
	throughput(200, lookUp)
	b.ReportMetric(median(5000, lookUp), "µs/cached")
	b.ReportMetric(median(5000, ping), "µs/ping")
	b.ReportMetric(throughput(500, lookUp), "cached/s")
	b.ReportMetric(throughput(500, ping), "pings/s")
	clickHouse := exec.Command("node", "clients/look_up.mjs", embeddedClickHouse(b), proxy.URL+"/lake/users/", fmt.Sprint(rows))
	theirs, err := strconv.ParseFloat(harness.Run(b, clickHouse), 64)
	harness.Check(b, err)
	b.ReportMetric(theirs, "µs/ClickHouse")
}
