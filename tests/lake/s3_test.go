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
	s.Refuses(t, "SELECT * FROM iceberg(lake, url = 'http://127.0.0.1:1/other')", fault.BadArguments, "cannot be overridden")
	s.Refuses(t, "SELECT * FROM iceberg(lake, format = 'Parquet')", fault.BadArguments, "cannot be overridden")
	s.Refuses(t, "SELECT * FROM iceberg(lake, filename = '../x')", fault.BadArguments, "filename")
	s.Refuses(t, "SELECT * FROM iceberg(lake, file_name = 'x')", fault.BadArguments, "filename")
	s.Refuses(t, "SELECT * FROM iceberg(pond)", fault.NamedCollectionDoesntExist, "pond")
	s.Refuses(t, "SELECT * FROM icebergLocal()", fault.NumberOfArgumentsDoesntMatch, "path")
	s.Refuses(t, "SELECT * FROM icebergLocalCluster('herd', 'events')", fault.ClusterDoesntExist, "herd")
}

func TestSecretsAppearNowhere(t *testing.T) {
	s := start(t, "")
	url := "'" + laketest.NewBucket(t, s.Root).URL + "/events'"
	for _, function := range []string{"icebergS3(", "icebergS3Cluster('swarm', ", "deltaLake(", "s3(", "s3Cluster(swarm, "} {
		for _, arguments := range []string{
			"'wrong', 'MARKER', 'MARKER'", "'k', 'MARKER'", "'MARKER'", "'k', 's', 't', 'MARKER'", "'CSV', 'MARKER MARKER'",
			"access_key_id = 'wrong', secret_access_key = 'MARKER', session_token = 'MARKER'",
		} {
			for _, statement := range []string{"SELECT count() FROM ", "EXPLAIN SELECT * FROM "} {
				output, err := s.Try(statement + function + url + ", " + arguments + ")")
				if said := fmt.Sprint(output, err); strings.Contains(said, "MARKER") {
					t.Errorf("%s%s: %s", function, arguments, said)
				}
			}
		}
	}
	s.Refuses(t, "SELECT * FROM icebergS3("+url+", 'wrong', 'MARKER')", fault.S3Error, "access denied")
	if log := s.Query(t, "SELECT * FROM system.query_log"); strings.Contains(log, "MARKER") || !strings.Contains(log, "icebergS3") {
		t.Errorf("the query log is empty or has a secret: %s", log[max(strings.Index(log, "MARKER")-200, 0):][:400])
	}
}

func TestCachesDoNotCrossCredentials(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	sum := func(key string) string {
		return "SELECT sum(status) FROM icebergS3('" + bucket.URL + "/events', '" + key + "', 's')"
	}
	want := s.Query(t, sum("k"))
	bucket.Requests("")
	if s.Expect(t, sum("k"), want); len(bucket.Requests("/events/")) > 0 {
		t.Error("a repeated query read more than the listing")
	}
	bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if strings.HasSuffix(r.URL.Path, ".parquet") && strings.Contains(r.Header.Get("Authorization"), "=lister/") {
			laketest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
		} else {
			serve(w, r)
		}
	})
	s.Refuses(t, sum("lister"), fault.S3Error, "access denied")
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

func TestTheNodesOwnCredentialsAreOptIn(t *testing.T) {
	const reply = `<R><%sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
		<SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></R>`
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, reply, r.FormValue("Action")) }))
	defer sts.Close()
	home := t.TempDir()
	harness.WriteFile(t, home+"/file", []byte("[work]\naws_access_key_id = profile\naws_secret_access_key = s\n"))
	keys := []string{"AWS_ACCESS_KEY_ID", "environment", "AWS_SECRET_ACCESS_KEY", "s"}
	for _, c := range []struct {
		allowed          bool
		environment      []string
		argument, signer string
	}{
		{false, keys, "", ""},
		{true, keys, "", "environment"},
		{true, keys, ", NOSIGN", ""},
		{true, keys, ", role_arn = 'arn:aws:iam::1:role/reader'", "AssumeRole"},
		{true, []string{"AWS_PROFILE", "work"}, "", "profile"},
		{true, []string{"AWS_WEB_IDENTITY_TOKEN_FILE", home + "/file", "AWS_ROLE_ARN", "arn:aws:iam::1:role/reader"}, "", "AssumeRoleWithWebIdentity"},
	} {
		t.Run(c.signer, func(t *testing.T) {
			environment := append([]string{
				// The SDK's client for web identities heeds only the service's own endpoint.
				"AWS_ENDPOINT_URL", sts.URL, "AWS_ENDPOINT_URL_STS", sts.URL,
				"AWS_SHARED_CREDENTIALS_FILE", home + "/file", "AWS_CONFIG_FILE", home + "/none",
				"AWS_ACCESS_KEY_ID", "", "AWS_SECRET_ACCESS_KEY", "", "AWS_PROFILE", "",
			}, c.environment...)
			for i := 0; i < len(environment); i += 2 {
				t.Setenv(environment[i], environment[i+1])
			}
			s := start(t, fmt.Sprint("ambient_credentials: ", c.allowed))
			bucket := laketest.NewBucket(t, s.Root)
			bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				if signature := r.Header.Get("Authorization"); signature != "" && !strings.Contains(signature, "/eu-north-1/") {
					w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
					laketest.Refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
				} else {
					serve(w, r)
				}
			})
			s.Expect(t, "SELECT count() FROM icebergS3('"+bucket.URL+"/events'"+c.argument+")", "3000")
			signature := bucket.Requests("")[0].Header.Get("Authorization")
			if (signature == "") != (c.signer == "") || !strings.Contains(signature+"=/", "="+c.signer+"/") {
				t.Errorf("signed as %q", signature)
			}
		})
	}
}
