package lake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func TestHeadersAndSchemeMappers(t *testing.T) {
	root := harness.NewRoot(t)
	bucket := laketest.NewBucket(t, root)
	s := start(t, fmt.Sprintf("{files_root: %q, url_scheme_mappers: {minio: %q}}", root, strings.TrimSuffix(bucket.URL, "lake")+"{bucket}"))
	s.write("100%25.csv", "7\n")
	for _, call := range []string{"url('" + bucket.URL + "/100%2525.csv', 'CSV'", "s3Cluster('swarm', 'minio://lake/100%25.csv', NOSIGN"} {
		s.Expect(t, "SELECT * FROM "+call+", headers('X-Pass' = 'MARKER', Accept = 'text/' || 'csv'))", "7")
		for _, request := range bucket.Requests("") {
			if request.Header.Get("X-Pass") != "MARKER" || request.Header.Get("Accept") != "text/csv" {
				t.Errorf("%s sent %v", call, request.Header)
			}
		}
		s.Refuses(t, "SELECT * FROM "+call+`, headers('X-Pass' = 'MARKER\nHost: b'))`, fault.BadArguments, "HTTP does not allow")
	}
	if strings.Contains(s.Query(t, "SELECT * FROM system.query_log"), "MARKER") {
		t.Error("the query log shows a header")
	}
}

func TestVendedCredentialsAreRenewed(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	bucket.Inject(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Header.Get("X-Amz-Security-Token") == "1" {
			laketest.Refuse(w, r, http.StatusBadRequest, "ExpiredToken")
		} else {
			serve(w, r)
		}
	})
	versions, err := filepath.Glob(s.path("events/metadata/*.metadata.json"))
	harness.Check(t, err)
	var loans atomic.Int64
	catalog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/tables/events") {
			_, _ = fmt.Fprint(w, "{}")
			return
		}
		loan, end := loans.Add(1), time.Now()
		if loan > 1 {
			end = end.Add(time.Hour)
		}
		_, _ = fmt.Fprintf(w, `{"metadata-location": "s3://lake/events/metadata/%s", "config": {"s3.endpoint": %q, "s3.access-key-id": "k",
			"s3.secret-access-key": "s", "s3.session-token": "%d", "s3.session-token-expires-at-ms": "%d"}}`,
			filepath.Base(versions[len(versions)-1]), strings.TrimSuffix(bucket.URL, "/lake"), loan, end.UnixMilli())
	}))
	defer catalog.Close()
	s.Query(t, "CREATE DATABASE lake ENGINE = DataLakeCatalog('"+catalog.URL+"') SETTINGS catalog_type = 'rest'")
	const sql = "SELECT uniqExact(event_id) FROM lake.`n.events`"
	s.With("object_storage_cluster=swarm").Expect(t, sql, "3000")
	s.Expect(t, sql, "3000")
	bucket.Requests("")
	if s.Expect(t, sql, "3000"); len(bucket.Requests("/data/")) > 0 {
		t.Error("new keys for the same table missed the caches")
	}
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

func TestTheNodesOwnCredentialsAreOptIn(t *testing.T) {
	const reply = `<R><%sResult><Credentials><AccessKeyId>%[1]s%[2]s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
		<SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></R>`
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/container" {
			_, _ = fmt.Fprint(w, `{"AccessKeyId": "container", "SecretAccessKey": "s", "Token": "t", "Expiration": "2099-01-01T00:00:00Z"}`)
		} else if id := r.FormValue("ExternalId"); id == "" || id == r.FormValue("RoleSessionName") {
			_, _ = fmt.Fprintf(w, reply, r.FormValue("Action"), id)
		}
	}))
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
		{true, keys, ", extra_credentials(role_arn = 'arn:aws:iam::1:role/reader', role_session_name = 'Ours', external_id = 'Ours')", "AssumeRoleOurs"},
		{true, []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", sts.URL + "/container"}, "", "container"},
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
