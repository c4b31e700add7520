package lake

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func TestS3Signatures(t *testing.T) {
	root := harness.NewRoot(t)
	bucket := laketest.NewBucket(t, root)
	s := start(t, fmt.Sprintf(`{files_root: %q, named_collections: {
		lake: {url: %q, access_key_id: k, secret_access_key: s, format: {value: auto, overridable: false}},
		disk: {storage_type: local, path: events}}}`, root, bucket.URL))
	for call, signed := range map[string]string{
		"icebergS3(URL)": "", "iceberg(URL, NOSIGN)": "", "iceberg(URL, 'nosign', 'Parquet')": "", "icebergS3(URL, 'Parquet')": "",
		"icebergS3(URL, 'k', 's')": "k", "icebergS3(URL, 'k', 's', 'Parquet', 'auto', 'gzip')": "k", "icebergS3(URL, 'k', 's', 't', 'auto', 'none')": "kt",
		"iceberg(storage_type = 's3', URL, 'k', 's', 't')": "kt", "icebergS3(url = URL, access_key_id = 'k', secret_access_key = 's')": "k",
		"icebergS3(lake, filename = 'events')": "k", "icebergS3Cluster('swarm', lake, filename = 'events', session_token = 't')": "kt",
		"icebergCluster(storage_type = 's3', swarm, URL, 'k', 's')": "k", "icebergCluster(lake, filename = 'events')": "k",
	} {
		s.Expect(t, "SELECT count() FROM "+strings.Replace(call, "URL", "'"+bucket.URL+"/events/'", 1)+" WHERE NOT ignore(url)", "3000")
		header := bucket.Requests("")[0].Header
		_, key, _ := strings.Cut(header.Get("Authorization"), "Credential=")
		if key, _, _ = strings.Cut(key, "/"); key+header.Get("X-Amz-Security-Token") != signed {
			t.Errorf("%s was signed with %q, want %q", call, key+header.Get("X-Amz-Security-Token"), signed)
		}
	}
	for _, call := range []string{"iceberg(disk)", "icebergCluster('swarm', 'events', storage_type = 'local')", "icebergLocal('events', 'Parquet')", "fileCluster(swarm, 'events/data/**.parquet')"} {
		s.Expect(t, "SELECT count() FROM "+call, "3000")
	}
	s.Refuses(t, "SELECT * FROM iceberg(lake, url = '"+bucket.URL+"/other')", fault.BadArguments, "cannot be overridden")
	s.Refuses(t, "SELECT * FROM iceberg(lake, format = 'Parquet')", fault.BadArguments, "cannot be overridden")
	s.Refuses(t, "SELECT * FROM iceberg(lake, filename = '../x')", fault.BadArguments, "filename")
	s.Refuses(t, "SELECT * FROM iceberg(lake, file_name = 'x')", fault.BadArguments, "filename")
	s.Refuses(t, "SELECT * FROM iceberg(pond)", fault.NamedCollectionDoesntExist, "pond")
	s.Refuses(t, "SELECT * FROM icebergLocal()", fault.NumberOfArgumentsDoesntMatch, "path")
	s.Refuses(t, "SELECT * FROM icebergLocalCluster('herd', 'events')", fault.ClusterDoesntExist, "herd")
}

// halfBody breaks the connection in the middle of a reply.
func halfBody(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	reply := httptest.NewRecorder()
	serve(reply, r)
	for name, value := range reply.Header() {
		w.Header()[name] = value
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestStorageFaults(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	s.write("x.csv", strings.Repeat("1\n", 5000))
	s.write("x.parquet", string(laketest.Parquet(t, values[int64](4999, 1))))
	faults := map[string]laketest.Fault{
		"throttled": func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
			laketest.Refuse(w, r, 503, "SlowDown")
		},
		"reset": func(http.ResponseWriter, *http.Request, http.HandlerFunc) { panic(http.ErrAbortHandler) },
		"cut":   halfBody,
	}
	for _, function := range []string{"s3", "url"} {
		for name, fail := range faults {
			var requests atomic.Int64
			bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				if r.Method == http.MethodGet && requests.Add(1)%3 != 0 {
					fail(w, r, serve)
				} else {
					serve(w, r)
				}
			})
			for _, file := range []string{"x.csv', 'CSV', 'x Int64", "x.parquet"} {
				if got, err := s.With("use_data_cache=0").Try(fmt.Sprintf("SELECT sum(x) FROM %s('%s/%s')", function, bucket.URL, file)); got != "5000\n" {
					t.Errorf("%s of %s, %s: got %q, %v", function, file, name, got, err)
				}
			}
		}
	}

	bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodGet && r.Header.Get("Range") == "" {
			defer s.write("x.csv", strings.Repeat("2\n", 5000))
			halfBody(w, r, serve)
		}
		serve(w, r)
	})
	s.Refuses(t, "SELECT sum(x) FROM s3('"+bucket.URL+"/x.csv', 'CSV', 'x Int64')", fault.CannotReadAllData, "changed")
}

func TestCancelStopsAHangingRead(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	ctx, cancel := context.WithCancel(t.Context())
	var hanging atomic.Int64
	bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if !strings.HasSuffix(r.URL.Path, ".parquet") {
			serve(w, r)
			return
		}
		hanging.Add(1)
		defer hanging.Add(-1)
		cancel()
		<-r.Context().Done()
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL(), strings.NewReader("SELECT * FROM icebergS3('"+bucket.URL+"/events')"))
	harness.Check(t, err)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
		t.Fatal("the query was answered")
	}
	harness.Eventually(t, "the query and its requests end", func() bool {
		return hanging.Load() == 0 && s.Query(t, "SELECT count() FROM system.processes") == "1"
	})
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	many := laketest.NewIceberg(t, s.path("many"), "1 id long", "2 s string")
	for id := range int64(300) {
		many.AddManifest(fileOf(t, fmt.Sprint(id), row{ID: id}))
	}
	many.Commit()
	s.Expect(t, "SELECT s FROM icebergS3('"+bucket.URL+"/many') LIMIT 1", "")
	if read := len(bucket.Requests(".avro")); read > 10 {
		t.Errorf("LIMIT 1 read %d manifests", read)
	}

	rows, random := make([]row, 100_000), rand.New(rand.NewPCG(5, 6))
	for i := range rows {
		rows[i] = row{int64(i * 7919 % len(rows)), fmt.Sprint(random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())}
	}
	wide := laketest.NewIceberg(t, s.path("wide"), "1 id long", "2 s string")
	data := fileOf(t, "a.parquet", rows...)
	wide.Commit(data)
	wide.SetSchema("3 added string", "1 id long", "2 s string")
	wide.Commit()
	for sql, want := range map[string]string{"SELECT sum(id) FROM %s": "4999950000", "SELECT s FROM %s WHERE id = 7919": rows[1].S} {
		s.With("use_data_cache=0").Expect(t, fmt.Sprintf(sql, "icebergS3('"+bucket.URL+"/wide')"), want)
		fetched := 0
		for _, request := range bucket.Requests("a.parquet") {
			var from, to int
			_, err := fmt.Sscanf(request.Header.Get("Range"), "bytes=%d-%d", &from, &to)
			harness.Check(t, err)
			fetched += to - from
		}
		if fetched > len(data.Content)/3 {
			t.Errorf("%s fetched %d of %d bytes", sql, fetched, len(data.Content))
		}
	}
}
