package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"floegate/exec/fault"
	"floegate/server/ch2es"
	"floegate/tablefuncs/export/bulk"
	"floegate/tests/harness"
)

// unreliableIndex is a bulk endpoint that does, now and then, all that a real one may do. It rejects any document that
// holds "poison".
type unreliableIndex struct {
	*httptest.Server
	mu        sync.Mutex
	documents map[string]string
	requests  int
	// onRequest, if set, is called with the lock held, and returns a status to answer with or else 0.
	onRequest func() int
}

func newUnreliableIndex(t *testing.T) *unreliableIndex {
	x := &unreliableIndex{documents: map[string]string{}}
	x.Server = httptest.NewServer(x)
	t.Cleanup(x.Close)
	return x
}

func (x *unreliableIndex) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.requests++
	lines, status := strings.Split(string(body), "\n"), 0
	if x.onRequest != nil {
		status = x.onRequest()
	}
	switch {
	case err != nil || status != 0:
		w.WriteHeader(max(status, http.StatusBadRequest))
		return
	case len(lines) > 2*200:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	case x.requests%11 == 1:
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	var items []string
	for i := 0; i+1 < len(lines); i += 2 {
		var action struct {
			Index struct {
				ID string `json:"_id"`
			}
		}
		item := `{"index":{"status":201}}`
		switch {
		case json.Unmarshal([]byte(lines[i]), &action) != nil || !json.Valid([]byte(lines[i+1])) || strings.Contains(lines[i+1], "poison"):
			item = `{"index":{"status":400,"error":{"type":"mapper_parsing_exception","reason":"failed to parse"}}}`
		case x.requests%11 == 3 && i%4 == 0:
			item = `{"index":{"status":429,"error":{"type":"es_rejected_execution_exception"}}}`
		default:
			x.documents[action.Index.ID] = lines[i+1]
		}
		items = append(items, item)
	}
	if x.requests%11 == 5 {
		panic(http.ErrAbortHandler) // the documents are stored, but the answer is lost
	}
	_, _ = fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
}

// take empties the index, and returns what it held.
func (x *unreliableIndex) take() map[string]string {
	x.mu.Lock()
	defer x.mu.Unlock()
	held := x.documents
	x.documents, x.onRequest = map[string]string{}, nil
	return held
}

func (x *unreliableIndex) expect(t *testing.T, node harness.Node, query string) {
	t.Helper()
	want := slices.Sorted(strings.SplitSeq(node.Query(t, query+" FORMAT JSONEachRow"), "\n"))
	if got := slices.Sorted(maps.Values(x.take())); !slices.Equal(got, want) {
		t.Errorf("%s: the index has %d documents, the source %d, and they differ", query, len(got), len(want))
	}
}

// Many of these rows are the same, and each must still arrive once.
const repetitive = "SELECT country, status FROM icebergLocal('events')"

func TestExportToIndex(t *testing.T) {
	node, index := startSwarm(t), newUnreliableIndex(t)
	to := "url = '" + index.URL + "', index = 'i', bulk_size = 300"
	for _, query := range []string{repetitive, "SELECT country, count() AS n FROM icebergLocal('events') GROUP BY country"} {
		node.Query(t, export(query, to))
		index.expect(t, node, query)
	}

	node.Expect(t, export("SELECT 9007199254740993 AS `o.id`, ['a', 'b'] AS `l.sku`, [2] AS `l.qty`",
		to+", id_field = 'o_id', converter = 'nested', nested_field = 'items', nested_nulls = 1, dot_replacer = '_'"), "1")
	want := `{"o_id":9007199254740993,"items":[{"l_sku":"a","l_qty":2},{"l_sku":"b","l_qty":null}]}`
	if got := index.take(); got["9007199254740993"] != want {
		t.Errorf("got %v", got)
	}

	const poisoned = "SELECT number AS id, if(id = 2, 'poison', 'fine') AS s FROM numbers(4)"
	node.Refuses(t, export(poisoned, to+", id_field = 'id'"), fault.IncorrectData, `id "2" (status 400): {"type":"mapper_parsing_exception"`)
	node.Refuses(t, export("SELECT NULL AS id", to+", id_field = 'id'"), fault.IncorrectData, "NULL")
	node.Expect(t, "SELECT path LIKE 'http%', rows FROM exportdata(("+poisoned+"), "+to+", dead_letter = 'dead/letters')", "1\t3\n0\t1")
	if letters := filesIn(node, "dead")["letters"]; !strings.HasSuffix(letters, `"document":{"id":2,"s":"poison"}}`+"\n") {
		t.Errorf("the dead letters are %s", letters)
	}
	index.onRequest = func() int { return http.StatusUnauthorized }
	node.Refuses(t, export(repetitive, to), fault.ReceivedErrorFromRemoteIOServer, "401")
}

func TestIndexExportSurvivesAKilledWorker(t *testing.T) {
	needsProgram(t)
	nodes, index := harness.StartProcesses(t, 3, ""), newUnreliableIndex(t)
	index.onRequest = func() int {
		if index.requests == 30 {
			_ = nodes[2].Process.Kill()
		}
		return 0
	}
	nodes[0].With("object_storage_cluster=swarm").Expect(t, export(repetitive, "url = '"+index.URL+"', index = 'i', bulk_size = 40"), "3000")
	index.expect(t, nodes[0], repetitive)
}

func endpoint(address string) ch2es.Endpoint {
	host, port, _ := strings.Cut(strings.TrimPrefix(address, "http://"), ":")
	number, _ := strconv.Atoi(port)
	return ch2es.Endpoint{Protocol: "http", Host: host, Port: number, TimeoutSeconds: 60}
}

func TestCh2esCursorsResumeExactly(t *testing.T) {
	node, index := harness.Start(t, 1, "")[0], newUnreliableIndex(t)
	lines := node.Query(t, repetitive+" ORDER BY event_id FORMAT JSONEachRow")
	file := filepath.Join(t.TempDir(), "rows.json")
	harness.WriteFile(t, file, []byte("\ufeff"+strings.ReplaceAll(lines, "\n", "\r\n")+"\r\n\r\n"))
	const day, first = 86400, 1772323200
	for query, job := range map[string]ch2es.Job{
		repetitive + " ORDER BY country, status LIMIT 100, 2400": {Order: "country", Offset: 100, MaxOffset: 2500},
		repetitive + " WHERE event_id <= 2500 AND status != 301": {
			Cursor: 1, TimeField: "ts", MinTime: first, MaxTime: first + 5*day, TimeStep: day / 3, Condition: "status = 200 OR status > 400",
		},
		repetitive + " WHERE event_id >= 9": {Cursor: 2, File: file, FileLine: 10},
		repetitive:                          {Cursor: 3},
	} {
		job.ClickHouse, job.Elasticsearch, job.Index, job.BulkSize, job.Threads = endpoint(node.HTTP), endpoint(index.URL), "i", 150, 3
		job.Database, job.Table, job.Fields = "default", "icebergLocal('events')", "country, status"
		job.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
		index.mu.Lock()
		index.onRequest = func() int { return http.StatusForbidden * min(len(index.documents)/1500, 1) }
		index.mu.Unlock()
		if _, err := job.Run(t.Context(), strings.NewReader(lines), func(int) {}); err == nil {
			t.Fatal("the refusal went unnoticed")
		}
		index.mu.Lock()
		index.onRequest = nil
		index.mu.Unlock()
		_, err := job.Run(t.Context(), strings.NewReader(lines), func(int) {})
		harness.Check(t, err)
		index.expect(t, node, query)
		if totals, err := job.Run(t.Context(), strings.NewReader(lines), func(int) {}); totals.Sent != 0 || err != nil {
			t.Errorf("a finished job sent %d more documents: %v", totals.Sent, err)
		}
		job.Index = "other"
		if _, err := job.Run(t.Context(), os.Stdin, func(int) {}); err == nil {
			t.Error("another job's checkpoint was accepted")
		}
	}
}

func TestCh2esConvertsAndRefuses(t *testing.T) {
	node, index := harness.Start(t, 1, "")[0], newUnreliableIndex(t)
	job := ch2es.Job{
		ClickHouse: endpoint(node.HTTP), Elasticsearch: endpoint(index.URL), Index: "i", Cursor: 3, IDField: "o",
		Converter: 1, Shape: bulk.Converter{NestedField: "items", DotReplacer: "_"},
	}
	run := func(input string) string {
		_, err := job.Run(t.Context(), strings.NewReader(input), func(int) {})
		return fmt.Sprint(err, index.take())
	}
	for input, want := range map[string]string{
		`{"o":1234567,"l.sku":["a","b"],"l.qty":[2]}`: `<nil> map[1234567:{"o":1234567,"items":[{"l_sku":"a","l_qty":2},{"l_sku":"b"}]}]`,
		`{"o":"x"}`:          `<nil> map[x:{"o":"x","items":[]}]`,
		`{"p":1}`:            "line 1: field o: a document's id is missing",
		"{\"o\":1}\n{\"o\":": "line 2 is not a JSON object",
	} {
		if got := run(input); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", input, got, want)
		}
	}
	job.Cursor, job.Database, job.Table = 0, "system", "numbers"
	job.Fields = "number AS o, repeat('x', 1000) AS s, throwIf(o = 9000) AS t"
	if got := run(""); !strings.Contains(got[:min(len(got), 200)], "Code: 395") {
		t.Errorf("a query that failed half way gave %.200s", got)
	}
}
