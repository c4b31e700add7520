package lake

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"floegate/server"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

const routes = `
app:
  cache-update-interval: 10m
  resources:
    - path: /api/data/{table}/{identifier}
      schema-path: /api/schemas/{table}/{identifier}
      delta-path: "{table}/"
      filter-variables: [{column: id, path-variable: identifier}]
    - path: /api/by/{column}/{value}
      delta-path: t
      response-type: LIST
      max-results: 2
      columns: [s, p]
      filter-variables: [{path-column: column, path-variable: value}]
    - path: /api/events/{id}
      iceberg-path: events
      columns: [event_id]
      filter-variables: [{column: event_id, path-variable: id}]
    - path: /api/events/{id}
      sql: SELECT {id:String} AS id, {n:UInt8} AS n /* {m:Int8} */ WHERE '{table:Identifier}' != ''
`

// get returns the status, a space and the body.
func (s swarm) get(path string, header ...string) (string, http.Header) {
	request, err := http.NewRequest(http.MethodGet, "http://"+s.HTTP+path, nil)
	harness.Check(s.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	harness.Check(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Check(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body)), response.Header
}

// expectReply checks the status and, after a space, a part of the body.
func (s swarm) expectReply(path, want string, header ...string) {
	s.t.Helper()
	if got, _ := s.get(path, header...); got[:3] != want[:3] || !strings.Contains(got, strings.TrimSpace(want[3:])) {
		s.t.Errorf("%s\n got %s\nwant %s", path, got, want)
	}
}

func inPartition(p string) object { return object{"partitionValues": object{"p": p}} }

func startRoutes(t *testing.T, yaml string) (s swarm, firstFile object) {
	s = swarm{harness.Start(t, 1, yaml)[0], t}
	firstFile = addFile(s, "t", "a", inPartition("2026-03-01"), row{1, "a/b"}, row{2, "x' OR '1"}, row{3, "c"})
	laketest.DeltaCommit(t, s.path("t"), 0, append(laketest.DeltaStart(t, []string{"p"}, laketest.DeltaField("id", "long", "id"),
		laketest.DeltaField("s", "string", "s"), laketest.DeltaField("p", "date", "p"), laketest.DeltaField("absent", "double", "absent")), firstFile)...)
	return s, firstFile
}

func TestRoutes(t *testing.T) {
	s, first := startRoutes(t, routes)
	for path, want := range map[string]string{
		"/api/data/t/1": `200 {"version":0,"data":{"id":1,"s":"a/b","p":20513}}`, "/api/data/t/9": "404", "/api/data/u/1": "404", "/api/nothing": "404",
		"/api/data/t/1?columns=s": `200 "data":{"s":"a/b"}}`, "/api/data/t/one": "400 identifier is not a valid long", "/api/data/t/99999999999999999999": "400",
		"/api/data/%2E%2E/1": "400 table", "/api/data/t%2F..%2Ft/1": "400 table",
		"/api/schemas/t/1": `200 {"version":0,"data":{"fields":[{"name":"id","type":"long","nullable":true},`,
		"/api/by/s/a%2Fb":  `200 "data":[{"s":"a/b","p":20513}]}`, "/api/by/s/x'%20OR%20'1": `200 [{"s":"x' OR '1","p":20513}]`, "/api/by/s/'%20OR%20''='": "404",
		"/api/by/id/1": "400 names no column", "/api/by/s/c?columns=id": "400 no column", "/api/by/p/2026-02-31": "400",
		"/api/by/p/2026-03-01?limit=1": `200 [{"s":"a/b","p":20513}]`, "/api/by/p/2026-03-01?limit=50": `200 '1","p":20513}]`,
		"/api/events/7": `200 "data":{"event_id":7}}`, "/api/events/-1?n=3": `200 {"data":{"id":"-1","n":3}}`,
		"/api/events/a%5CN'?n=3": `200 "id":"a\\N'"`, "/api/events/x?n=300": "400 n must be",
		"/api/events/%FF?n=3": "200 \"id\":\"\uFFFD\"",
		"/openapi.json":       `200 "/api/by/{column}/{value}":{"get"`,
	} {
		s.expectReply(path, want)
	}
	_, header := s.get("/api/by/p/2026-03-01")
	next := strings.TrimSuffix(header.Get("Link"), `>; rel="next"`)[1:]
	s.expectReply(next, `200 "data":[{"s":"c","p":20513}]`)
	s.expectReply("/api/by/p/2026-03-01", "304", "If-None-Match", header.Get("ETag"))

	laketest.DeltaCommit(t, s.path("t"), 1, object{"remove": first["add"]}, addFile(s, "t", "b", inPartition(""), row{1, "new"}))
	s.expectReply("/api/data/t/1", `200 "version":0`)
	s.expectReply("/api/data/t/1?exact=true", `200 {"version":1,"data":{"id":1,"s":"new"}}`)
	s.expectReply("/api/data/t/2", "404")
	s.expectReply(next+"&exact=true", "409")

	laketest.DeltaCommit(t, s.path("t"), 2, addFile(s, "t", "c", inPartition(""), row{5, "lost"}))
	s.write("t/c", "damaged")
	s.expectReply("/api/data/t/5?exact=true", "500")
}

// TestRoutesUnderChange rewrites and vacuums the one file with each commit. Its row says which version wrote it.
func TestRoutesUnderChange(t *testing.T) {
	s, last := startRoutes(t, "data_cache: 0\n"+routes)
	var readers sync.WaitGroup
	var done atomic.Bool
	for i := range 4 {
		readers.Go(func() {
			for !done.Load() {
				got, _ := s.get(fmt.Sprint("/api/data/t/1?exact=", i == 0))
				var reply struct {
					Version int
					Data    row
				}
				if err := json.Unmarshal([]byte(got[4:]), &reply); err != nil || got[:3] != "200" || reply.Version > 0 && reply.Data.S != fmt.Sprint(reply.Version) {
					t.Errorf("got %s", got)
					return
				}
			}
		})
	}
	for version := 1; version <= 40; version++ {
		added := addFile(s, "t", fmt.Sprint(version), inPartition(""), row{1, fmt.Sprint(version)})
		laketest.DeltaCommit(t, s.path("staged"), version, object{"remove": last["add"]}, added)
		harness.Check(t, os.Rename(laketest.DeltaLogFile(s.path("staged"), version, "json"), laketest.DeltaLogFile(s.path("t"), version, "json")))
		harness.Check(t, os.Remove(s.path("t/"+last["add"].(object)["path"].(string))))
		last = added
		s.expectReply("/api/data/t/1", "200")
	}
	done.Store(true)
	readers.Wait()
}

func TestRoutesStayFresh(t *testing.T) {
	for _, interval := range []string{"0s", "20ms"} {
		s, _ := startRoutes(t, strings.Replace(routes, "10m", interval, 1))
		s.expectReply("/api/data/t/4", "404")
		laketest.DeltaCommit(t, s.path("t"), 1, addFile(s, "t", "b", inPartition(""), row{4, ""}))
		harness.Eventually(t, "the new row", func() bool { got, _ := s.get("/api/data/t/4"); return got[:3] == "200" })
	}
}

func TestRouteSecurity(t *testing.T) {
	keyOf := func(seed string) ed25519.PrivateKey { return ed25519.NewKeyFromSeed([]byte(strings.Repeat(seed, 32))) }
	var published atomic.Value
	published.Store("a")
	jwks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		id := published.Load().(string)
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q}]}`, id, base64.RawURLEncoding.EncodeToString(keyOf(id)[32:]))
	}))
	defer jwks.Close()
	t.Setenv("ROUTE_PASSWORD", "secret")
	s, _ := startRoutes(t, routes+`
  security:
    enabled: true
    basic: {enabled: true, username: app, password: "${ROUTE_PASSWORD}"}
    oauth2: {enabled: true, allowed-scopes: ["read.{table}"], claims-validators: {issuer: us}, jwks: {url: "`+jwks.URL+`"}}`)
	bearer := func(method jwt.SigningMethod, id string, key any, claim string, value any) string {
		claims := jwt.MapClaims{"iss": "us", "exp": time.Now().Unix() + 600, "scope": []string{"read.t"}}
		if claims[claim] = value; value == nil {
			delete(claims, claim)
		}
		token := jwt.NewWithClaims(method, claims)
		token.Header["kid"] = id
		signed, err := token.SignedString(key)
		harness.Check(t, err)
		return "Bearer " + signed
	}
	with := func(claim string, value any) string {
		return bearer(jwt.SigningMethodEdDSA, "a", keyOf("a"), claim, value)
	}
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for authorization, want := range map[string]string{
		"": "401", basic("app:secret"): "200", basic("app:wrong"): "401",
		with("sub", "x"): "200", with("scope", "other read.t"): "200", with("scope", "read.u"): "403", with("scope", nil): "403",
		with("exp", 1): "401", with("exp", nil): "401", with("iss", "them"): "401",
		bearer(jwt.SigningMethodNone, "a", jwt.UnsafeAllowNoneSignatureType, "", nil): "401",
		bearer(jwt.SigningMethodEdDSA, "a", keyOf("b"), "", nil):                      "401",
		bearer(jwt.SigningMethodHS256, "a", []byte(keyOf("a")[32:]), "", nil):         "401",
	} {
		s.expectReply("/api/data/t/1", want, "Authorization", authorization)
	}
	s.expectReply("/api/events/7", "403", "Authorization", with("scope", "read."))
	s.expectReply("/?query=SELECT+1", "403", "Authorization", basic("app:secret"))
	published.Store("b")
	s.expectReply("/api/data/t/1", "200", "Authorization", bearer(jwt.SigningMethodEdDSA, "b", keyOf("b"), "", nil))
	s.expectReply("/api/data/t/1", "401", "Authorization", with("sub", "x"))
}

func TestOpenRoutesStayOnLoopback(t *testing.T) {
	c := harness.Configuration(t, routes)
	c.Listen = "0.0.0.0"
	if _, err := server.Start(&c, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "without authentication") {
		t.Errorf("got %v", err)
	}
}

// TestLookUpsInOrderedColumns covers the binary search of cached keys, within and across blocks.
func TestLookUpsInOrderedColumns(t *testing.T) {
	s := start(t, "")
	s.Query(t, `INSERT INTO FUNCTION file('k.parquet') SELECT toInt64(intDiv(number, 3) * 2) - 10 AS n, leftPad(toString(number * 2), 6, '0') AS key,
		toInt32(if(number = 30000, 5, number)) AS almost, toInt32(intDiv(number, 20000)) AS wide FROM numbers(50000) ORDER BY number`)
	s.expect("file('k.parquet')",
		"SELECT key FROM TABLE WHERE n = -10 ORDER BY 1", "000000|000002|000004", "SELECT count(), min(key) FROM TABLE WHERE n = 10912", "3 032766",
		"SELECT count() FROM TABLE WHERE n = 11", "0", "SELECT count() FROM TABLE WHERE n = 4.5", "0", "SELECT count() FROM TABLE WHERE n = 4.0", "3",
		"SELECT n FROM TABLE WHERE key = '099998'", "33322", "SELECT count() FROM TABLE WHERE key = '000003'", "0",
		"SELECT key FROM TABLE WHERE almost = 5 ORDER BY 1", "000010|060000", "SELECT count(), max(key) FROM TABLE WHERE wide = 1 AND n > 0", "20000 079998")
}

func TestMistakesInARoutesSQLStopTheStart(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM {t:Identifier}": "cannot be an Identifier", "SELECT {n:Integr}": "parameter n", "DROP TABLE t": "must be a SELECT",
	} {
		c := harness.Configuration(t, "tcp_port: 0\nhttp_port: 0\napp: {resources: [{path: /a, sql: '"+sql+"'}]}")
		if _, err := server.Start(&c, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}

func TestRoutesFetchFootersBeforeAnyLookUp(t *testing.T) {
	s, _ := startRoutes(t, "")
	s.threeRows("ice")
	bucket := laketest.NewBucket(t, s.Root)
	harness.Start(t, 1, fmt.Sprintf(`
app:
  cache-update-interval: 10m
  hadoop-props: {fs.s3a.access.key: key, fs.s3a.secret.key: secret, fs.s3a.endpoint: "%s"}
  resources: [{path: /delta, delta-path: "s3a://lake/t"}, {path: /iceberg, iceberg-path: "s3a://lake/ice"}]`, strings.TrimSuffix(bucket.URL, "/lake")))
	read := map[string]bool{}
	harness.Eventually(t, "a read of both data files", func() bool {
		for _, r := range bucket.Requests("") {
			read[r.Method+r.URL.Path] = true
		}
		return read["GET/lake/t/a"] && read["GET/lake/ice/data/a"]
	})
}
