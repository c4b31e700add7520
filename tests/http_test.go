package tests

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go/compress"

	"floegate/exec/fault"
	"floegate/protocol/native"
	"floegate/tests/harness"
)

type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

// call makes a request. Headers are written "Name: value".
func call(t *testing.T, method, url, body string, headers ...string) reply {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	harness.Check(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content), err}
}

func (r reply) expect(t *testing.T, status int, mention string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, mention) || r.err != nil {
		t.Errorf("got %d %.300q, %v; want %d with %q", r.status, r.body, r.err, status, mention)
	}
}

func TestHTTPRequests(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	base := "http://" + node.HTTP
	call(t, "GET", base+"/ping", "").expect(t, 200, "Ok.\n")
	call(t, "GET", base+"/ready", "").expect(t, 200, "Ok.\n")
	call(t, "GET", base+"/?query=SELECT+1+AS+a;&default_format=JSONEachRow", "").expect(t, 200, `{"a":1}`)
	call(t, "POST", base+"/?query=SELECT", "'a' FORMAT CSV", "X-ClickHouse-Format: JSON").expect(t, 200, "\"a\"\n")
	call(t, "POST", base+"/?database=system&param_n=[1,2]", "SELECT {n:Array(UInt8)}, currentDatabase()").expect(t, 200, "[1,2]\tsystem")
	call(t, "POST", base, "SELEC 1").expect(t, 400, "Code: 62. DB::Exception: ")
	call(t, "POST", base, "").expect(t, 400, "SYNTAX_ERROR")
	call(t, "POST", base, "SELECT 1 FORMAT Jason").expect(t, 404, "Maybe you meant: JSON")
	call(t, "POST", base+"/?database=none", "SELECT 1").expect(t, 404, "UNKNOWN_DATABASE")
	call(t, "POST", base+"/?query=%zz", "").expect(t, 400, "percent-encoded")
	call(t, "GET", base+"/metrics", "").expect(t, 200, "# TYPE floegate_queries_total counter\nfloegate_queries_total 7\n")

	header := call(t, "POST", base+"/?query_id=mine", "SELECT number FROM numbers(7) WHERE number > 4").header
	if summary := header.Get("X-ClickHouse-Summary"); header.Get("X-ClickHouse-Query-Id") != "mine" ||
		!strings.Contains(summary, `"read_rows":"7"`) || !strings.Contains(summary, `"result_rows":"2"`) {
		t.Errorf("headers: %v", header)
	}
}

func TestErrorAfterTheFirstByte(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	const sql = "SELECT number, throwIf(number = 3000000) FROM system.numbers"
	r := call(t, "POST", node.URL(), sql)
	if tag := r.header.Get("X-ClickHouse-Exception-Tag"); !errors.Is(r.err, io.ErrUnexpectedEOF) ||
		!strings.Contains(r.body, "__exception__\r\n"+tag+"\r\nCode: 395") {
		t.Errorf("the transfer ended with %v after %q", r.err, r.body[len(r.body)-300:])
	}
	node.With("wait_end_of_query=1").Refuses(t, sql, fault.FunctionThrowIfValueIsNonZero, "")
	const large = "SELECT number FROM numbers(3000000)"
	if node.With("wait_end_of_query=1").Query(t, large) != node.With("max_threads=1").Query(t, large) {
		t.Error("a result that was held back differs from a streamed one")
	}
}

func TestProgressHeadersComeWhileTheQueryRuns(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	reporting := node.With("send_progress_in_http_headers=1", "http_headers_progress_interval_ms=1")
	socket, err := net.Dial("tcp", node.HTTP)
	harness.Check(t, err)
	_, err = fmt.Fprintf(socket, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", reporting.With("query="+endless).URL())
	harness.Check(t, err)
	for lines, reports := bufio.NewScanner(socket), 0; reports < 3; reports += strings.Count(lines.Text(), "X-ClickHouse-Progress") {
		if !lines.Scan() {
			t.Fatal("the response ended")
		}
	}
	harness.Check(t, socket.Close())
	harness.Eventually(t, "the query to end", func() bool { return node.Query(t, "SELECT count() FROM system.processes") == "1" })

	call(t, "POST", reporting.URL(), "SELECT sum(number) FROM numbers(100000000)").expect(t, 200, "4999999950000000\n")
	r := call(t, "POST", reporting.URL(), endless+" SETTINGS max_execution_time = 0.2")
	if r.header.Get("X-ClickHouse-Exception-Code") != "159" || !strings.Contains(r.body, "TIMEOUT") || r.status == http.StatusOK && r.err == nil {
		t.Errorf("a failure after the first report gave %+v", r)
	}
}

func TestHTTPCompression(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, "SELECT 42")
	harness.Check(t, errors.Join(err, w.Close()))
	r := call(t, "POST", node.With("enable_http_compression=1").URL(), zipped.String(), "Content-Encoding: gzip", "Accept-Encoding: zstd;q=0, gzip")
	unzipped, err := gzip.NewReader(strings.NewReader(r.body))
	harness.Check(t, err)
	if body, err := io.ReadAll(unzipped); string(body) != "42\n" || err != nil {
		t.Errorf("got %q, %v", body, err)
	}
	call(t, "POST", node.URL(), zipped.String()[:20], "Content-Encoding: gzip").expect(t, 500, "CANNOT_READ_ALL_DATA")

	framed, err := native.Codecs["LZ4"].AppendFrames(nil, []byte("SELECT 42"))
	harness.Check(t, err)
	r = call(t, "POST", node.With("compress=1", "decompress=1").URL(), string(framed))
	if body, _ := io.ReadAll(compress.NewReader(strings.NewReader(r.body))); string(body) != "42\n" {
		t.Errorf("got %q", body)
	}
}

func TestHTTPSessions(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	session := node.With("session_id=a")
	session.With("session_check=1").Refuses(t, "SELECT 1", fault.SessionNotFound, "")
	session.Query(t, "SET limit = 1")
	session.Expect(t, "SELECT * FROM numbers(2)", "0")
	node.Expect(t, "SELECT * FROM numbers(2)", "0\n1")
	ended := runForever(t, session.With("query_id=long"), node)
	session.Refuses(t, "SELECT 1", fault.SessionIsLocked, "")
	node.With("query_id=long").Refuses(t, "SELECT 1", fault.QueryWithSameIDIsAlreadyRunning, "")
	node.Expect(t, "KILL QUERY WHERE query_id = 'long' SYNC", "finished\tlong\tdefault\t"+endless)
	if err := <-ended; fault.CodeOf(err) != fault.QueryWasCancelled {
		t.Errorf("the killed query ended with %v", err)
	}
	session.With("close_session=1").Expect(t, "SELECT * FROM numbers(2)", "0")
	session.Expect(t, "SELECT * FROM numbers(2)", "0\n1")
}

const endless = "SELECT sum(number) FROM system.numbers"

// runForever starts a query that never ends, and returns once the observer sees it.
func runForever(t *testing.T, node, observer harness.Node) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := node.Try(endless)
		ended <- err
	}()
	harness.Eventually(t, "the query to start", func() bool { return strings.Contains(observer.Query(t, "SHOW PROCESSLIST"), endless) })
	return ended
}

func TestExternalTablesOverHTTP(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	post := func(format, content string) reply {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, err := form.CreateFormFile("sent", "sent.txt")
		harness.Check(t, err)
		_, err = io.WriteString(file, content)
		harness.Check(t, errors.Join(err, form.WriteField("sent_structure", "n UInt8, s String"), form.WriteField("sent_format", format), form.Close()))
		return call(t, "POST", node.With("query=SELECT sum(n), max(s) FROM sent").URL(), body.String(), "Content-Type: "+form.FormDataContentType())
	}
	post("TSV", "1\ta\n2\tb\n").expect(t, 200, "3\tb\n")
	post("CSVWithNames", "\ufeffn,s\r\n1,a\r\n2,\"b\"\r\n").expect(t, 200, "3\tb\n")
	post("CSV", "1,a\n300,b\n").expect(t, 400, "row 2, column n")
	post("TSV", strings.Repeat("\n", 1<<20)).expect(t, 400, "row 1 has 1 fields")
	post("Native", node.Query(t, "SELECT toUInt8(number) AS n, 'b' AS s FROM numbers(3) FORMAT Native")).expect(t, 200, "3\tb\n")
}

func TestOtherOriginsAreRefused(t *testing.T) {
	node := harness.Start(t, 1, "allowed_origins: [https://dashboards.example]")[0]
	url := node.With("query=SELECT 1").URL()
	for _, header := range []string{
		"Origin: https://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
		"Referer: http://other.example/page", "Host: rebound.example",
	} {
		call(t, "GET", url, "", header).expect(t, 403, "ACCESS_DENIED")
	}
	call(t, "POST", url, "", "Origin: http://"+node.HTTP).expect(t, 200, "1\n")
	r := call(t, "POST", url, "", "Origin: https://dashboards.example", "Sec-Fetch-Site: cross-site")
	if r.expect(t, 200, "1\n"); r.header.Get("Access-Control-Allow-Origin") != "https://dashboards.example" {
		t.Errorf("headers: %v", r.header)
	}
}

func TestRowsBeforeLimit(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("default_format=JSON", "object_storage_cluster=swarm")
	for sql, want := range map[string][2]int{
		"SELECT event_id AS id FROM icebergLocal('events') WHERE id < 700 ORDER BY url LIMIT 2 OFFSET 3": {5, 700},
		"SELECT device, count() FROM icebergLocal('events') GROUP BY device WITH TOTALS LIMIT 1":         {1, 4},
		"SELECT 1, 1 FROM numbers(3) LIMIT 10, 1":                                                        {0, 3},
	} {
		for exact, rows := range want {
			call(t, "POST", node.With(fmt.Sprint("exact_rows_before_limit=", exact)).URL(), sql).expect(t, 200, fmt.Sprintf(`"rows_before_limit_at_least": %d,`, rows))
		}
	}
}
