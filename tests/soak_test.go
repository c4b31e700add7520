package tests

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/fault"
	"floegate/server/demo"
	"floegate/tests/harness"
)

var (
	soakTime  = flag.Duration("soak.time", 3*time.Second, "how long the soak's clients run")
	soakPause = flag.Duration("soak.pause", 100*time.Millisecond, "the mean pause between a client's visits")
)

const soakConfig = `
settings: {object_storage_cluster: swarm, distributed_exchange_min_rows: 1}
definitions: ["CREATE TABLE remote ENGINE = IcebergS3('%s/lake/events', 'key', 'secret')", "CREATE TABLE events ENGINE = IcebergLocal('events')"]
app: {resources: [{path: "/events/{id}", iceberg-path: events, filter-variables: [{column: event_id, path-variable: id}]}]}`

// A visit is what one client does at a time. It returns an error if the node's answer is wrong.
type visit func(ctx context.Context, node harness.Node, random *rand.Rand) error

func asks(sql, want string, parameters ...string) visit {
	return func(_ context.Context, node harness.Node, _ *rand.Rand) error {
		got, err := node.With(parameters...).Try(sql)
		if err == nil && got == want || err != nil && fault.CodeOf(err).String() == want {
			return nil
		}
		return fmt.Errorf("%s gave %.200q, %w", sql, got, err)
	}
}

// moment ends at some point early in a query.
func moment(ctx context.Context, random *rand.Rand) (context.Context, func()) {
	return context.WithTimeout(ctx, time.Duration(random.Int64N(int64(30*time.Millisecond))))
}

func leavesHTTP(sql string, parameters ...string) visit {
	return func(ctx context.Context, node harness.Node, random *rand.Rand) error {
		ctx, leave := moment(ctx, random)
		defer leave()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, node.With(parameters...).URL(), strings.NewReader(sql))
		if response, gone := http.DefaultClient.Do(request); gone == nil {
			<-ctx.Done()
			return response.Body.Close()
		}
		return err
	}
}

// overTCP runs a query to its end if want is set, and otherwise cancels it.
func overTCP(sql, want string) visit {
	return func(ctx context.Context, node harness.Node, random *rand.Rand) error {
		client, err := ch.Dial(ctx, ch.Options{Address: node.TCP, Compression: ch.CompressionLZ4, ReadTimeout: time.Minute, DialTimeout: time.Minute})
		if err != nil {
			return err
		}
		defer client.Close()
		var column proto.ColStr
		q := ch.Query{Body: sql, Result: proto.ResultColumn{Data: &column}, OnResult: func(context.Context, proto.Block) error { return nil }}
		if want == "" {
			ctx, cancel := moment(ctx, random)
			defer cancel()
			_ = client.Do(ctx, q)
		} else if err = client.Do(ctx, q); err == nil && column.First() != want {
			err = fmt.Errorf("%s gave %s", sql, column.First())
		}
		return err
	}
}

// hangsUp resets its connection within a request, or just after it.
func hangsUp(address func(harness.Node) string, request string) visit {
	return func(_ context.Context, node harness.Node, random *rand.Rand) error {
		socket, err := net.Dial("tcp", address(node))
		if err != nil {
			return err
		}
		defer socket.Close()
		_, _ = io.WriteString(socket, request[:min(random.IntN(2*len(request)), len(request))])
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
		return socket.(*net.TCPConn).SetLinger(0)
	}
}

func killed(_ context.Context, node harness.Node, random *rand.Rand) error {
	id, ended := fmt.Sprint(random.Uint64()), make(chan error, 1)
	go func() { ended <- asks(endless, "QUERY_WAS_CANCELLED", "query_id="+id)(context.Background(), node, nil) }()
	for len(ended) == 0 {
		if _, err := node.Try("KILL QUERY WHERE query_id = '" + id + "' SYNC"); err != nil {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
	return <-ended
}

func looksUp(_ context.Context, node harness.Node, random *rand.Rand) error {
	if id := 1 + random.IntN(2000); !harness.Answers(fmt.Sprint("http://", node.HTTP, "/events/", id)) {
		return fmt.Errorf("event %d was not found", id)
	}
	return nil
}

func soakVisits() []visit {
	const (
		join   = "SELECT toString(count()) FROM remote AS a JOIN events AS b USING (event_id)"
		spills = "SELECT number FROM numbers(400000) ORDER BY toString(number) DESC OFFSET 399999 SETTINGS max_memory_usage = 12000000"
		flood  = "SELECT toString(number) FROM system.numbers"
	)
	var native proto.Buffer
	proto.ClientHello{Name: "soak", ProtocolVersion: 54453}.Encode(&native)
	proto.Query{Body: flood, Stage: proto.StageComplete, Info: proto.ClientInfo{Query: 1, Interface: 1}}.EncodeAware(&native, 54453)
	native.PutRaw([]byte{byte(proto.ClientCodeData), 0, 0, 0, 0})
	return []visit{
		asks("SELECT count(), uniqExact(event_id) FROM remote", "3000\t3000\n", "use_data_cache=0"),
		asks("SELECT count() FROM (SELECT event_id, count() FROM events GROUP BY event_id)", "3000\n", "wait_end_of_query=1"),
		asks("SELECT sum(rows) FROM exportdata((SELECT * FROM events), path = 'out/${nodeName}.parquet', overwrite = 1)", "3000\n"),
		asks("SELECT * FROM exportdata((SELECT throwIf(event_id = 2900) FROM events), path = 'out/failed.${nodeName}')", "FUNCTION_THROW_IF_VALUE_IS_NON_ZERO"),
		asks(spills, "0\n"), asks("SELECT FROM WHERE", "SYNTAX_ERROR"), asks(endless, "TIMEOUT_EXCEEDED", "max_execution_time=0.01"),
		overTCP(join, "3000"), overTCP(join, ""), overTCP(flood, ""), overTCP(spills, ""),
		leavesHTTP(join, "use_data_cache=0"), leavesHTTP(spills), leavesHTTP(flood + " FORMAT Parquet"), leavesHTTP(flood, "wait_end_of_query=1"),
		leavesHTTP(endless, "send_progress_in_http_headers=1", "http_headers_progress_interval_ms=1", "session_id=s", "session_timeout=1"),
		leavesHTTP("SELECT * FROM exportdata((SELECT * FROM system.numbers), path = 'out/endless.gz')"),
		hangsUp(func(n harness.Node) string { return n.TCP }, string(native.Buf)),
		hangsUp(func(n harness.Node) string { return n.HTTP }, fmt.Sprintf("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(flood), flood)),
		killed, looksUp,
	}
}

// holdings is what the process holds, and with it the nodes.
type holdings struct{ goroutines, handles, temporaryFiles, heapKiB int }

func measure(t *testing.T, patterns ...string) (h holdings) {
	http.DefaultClient.CloseIdleConnections()
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	handles, err := os.ReadDir("/dev/fd")
	harness.Check(t, err)
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		h.temporaryFiles += len(found)
	}
	h.goroutines, h.handles, h.heapKiB = runtime.NumGoroutine(), len(handles), int(memory.HeapAlloc>>10)
	return h
}

func TestSoak(t *testing.T) {
	const clients = 32
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	s3, err := demo.StartS3(files)
	harness.Check(t, err)
	defer s3.Close()
	nodes, visits, temporary := harness.Start(t, 3, fmt.Sprintf(soakConfig, s3.URL)), soakVisits(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	// system.query_log grows to 5,000 queries. Around a long run it is filled with the same ones, so that it drops out.
	slackMiB, fillers := 16, 0
	if *soakTime > time.Minute {
		slackMiB, fillers = 4, 5000 // each node has yet to cache the files that others read at first
	}
	fillHistory := func() {
		for i := range fillers * len(nodes) {
			nodes[i%len(nodes)].Query(t, "SELECT 1")
		}
	}
	held := func() holdings {
		time.Sleep(100 * time.Millisecond)
		s3.CloseClientConnections()
		return measure(t, temporary+"/*", nodes[0].Root+"/out/.*")
	}
	// The links between nodes, the caches and what is made on first use are there to stay.
	for _, node := range nodes {
		for _, visit := range visits {
			harness.Check(t, visit(t.Context(), node, rand.New(rand.NewPCG(0, 0))))
		}
	}
	fillHistory()
	time.Sleep(time.Second) // for the sessions to expire
	held()
	before, end := held(), time.Now().Add(*soakTime)

	var group sync.WaitGroup
	var count atomic.Int64
	for client := range clients {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for turn := client; time.Now().Before(end) && !t.Failed(); turn++ {
				if err := visits[turn%len(visits)](t.Context(), nodes[random.IntN(len(nodes))], random); err != nil {
					t.Errorf("visit %d: %v", turn%len(visits), err)
				}
				count.Add(1)
				time.Sleep(time.Duration(random.Int64N(2 * int64(*soakPause))))
			}
		})
	}
	group.Wait()

	fillHistory()
	after := held()
	for end := time.Now().Add(30 * time.Second); after.goroutines > before.goroutines || after.handles > before.handles ||
		after.temporaryFiles > 0 || after.heapKiB > before.heapKiB+slackMiB<<10; after = held() {
		if time.Now().After(end) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Error("something was not given back")
			break
		}
	}
	t.Logf("%d visits; before %+v, after %+v", count.Load(), before, after)
	for _, node := range nodes {
		node.Expect(t, "SELECT value FROM system.metrics WHERE metric IN ('MemoryTracking', 'TCPConnection')", "0\n0")
		node.Expect(t, "SELECT count() FROM system.processes", "1")
	}
}
