package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

func TestDefinitions(t *testing.T) {
	root := harness.NewRoot(t)
	yaml := fmt.Sprintf("files_root: %s\nstate_dir: %[1]s/state\ndefinitions: [\"CREATE VIEW fixed AS SELECT 7\"]", root)
	nodes := harness.Start(t, 2, yaml)
	a, b := nodes[0], nodes[1]
	a.Expect(t, "SHOW TABLES", "fixed")
	if _, err := os.Stat(root + "/state"); err == nil {
		t.Error("the state directory was made before anything was stored")
	}
	a.Query(t, "CREATE NAMED COLLECTION lake AS path = 'events' NOT OVERRIDABLE")
	b.Query(t, "CREATE DATABASE web")
	a.Query(t, "CREATE TABLE web.events ENGINE = IcebergLocal(lake) SETTINGS object_storage_cluster = 'swarm'")
	b.Query(t, "CREATE VIEW web.total (n) AS SELECT count() FROM web.events")
	a.Query(t, "CREATE TABLE IF NOT EXISTS web.events ENGINE = IcebergLocal('missing')")
	a.Refuses(t, "CREATE TABLE web.events ENGINE = IcebergLocal('events')", fault.TableAlreadyExists, "web.events")
	a.Refuses(t, "CREATE TABLE web.other ENGINE = IcebergLocal('missing')", fault.FileDoesntExist, "missing")
	a.Refuses(t, "CREATE TABLE web.other (a Int8) ENGINE = Memory", fault.UnknownStorage, "Memory")
	a.Refuses(t, "CREATE VIEW nowhere.v AS SELECT 1", fault.UnknownDatabase, "nowhere")
	a.Refuses(t, "CREATE VIEW v AS SELECT nope", fault.UnknownIdentifier, "nope")
	a.Refuses(t, "DROP VIEW fixed", fault.AccessDenied, "configuration")
	if plan := b.Query(t, "EXPLAIN SELECT * FROM web.total"); !strings.Contains(plan, "cluster swarm") {
		t.Errorf("the table's cluster is not used:\n%s", plan)
	}
	stored, _ := filepath.Glob(root + "/state/*")
	for _, path := range stored {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private", path)
		}
		a.Refuses(t, "SELECT * FROM file('"+path+"', 'JSONEachRow')", fault.PathAccessDenied, "outside")
	}
	restarted := harness.Start(t, 1, yaml)[0]
	restarted.Expect(t, "SELECT n, (SELECT * FROM fixed) FROM web.total", "3000\t7")
	restarted.Query(t, "DROP DATABASE web")
	b.Refuses(t, "SELECT * FROM web.total", fault.UnknownDatabase, "web")
	b.Expect(t, "SELECT count() FROM icebergLocal(lake)", "3000")
}

func TestStoredFormat(t *testing.T) {
	state := t.TempDir()
	harness.WriteFile(t, state+"/a.definition.json", []byte(`{"version":1,"database":"default","statement":"CREATE VIEW v AS SELECT 1"}`))
	harness.Start(t, 1, "state_dir: "+state)[0].Expect(t, "SELECT * FROM v", "1")
	harness.WriteFile(t, state+"/b.definition.json", []byte(`{"version":2}`))
	harness.Start(t, 1, "state_dir: "+state)[0].Refuses(t, "SELECT * FROM v", fault.NotImplemented, "format version 2")
}

// sampleInS3 serves the sample table from a bucket that checks only the access key, and returns its metadata file.
func sampleInS3(t *testing.T, key string) (endpoint, metadataFile string) {
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	for name := range files {
		if strings.HasSuffix(name, ".metadata.json") {
			metadataFile = "s3://lake/events/" + name
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/") {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(files[strings.TrimPrefix(r.URL.Path, "/lake/events/")]))
	}))
	t.Cleanup(server.Close)
	return server.URL, metadataFile
}

func TestRESTCatalog(t *testing.T) {
	endpoint, metadataFile := sampleInS3(t, "vended")
	var tokens atomic.Int32
	replies := map[string]string{
		"/v1/config?warehouse=w":                     `{"overrides": {"prefix": "p"}}`,
		"/v1/p/namespaces?":                          `{"namespaces": [["a"]]}`,
		"/v1/p/namespaces?parent=a":                  `{"namespaces": [["a", "b"]]}`,
		"/v1/p/namespaces/a\x1fb/tables?":            `{"identifiers": [{"name": "events"}], "next-page-token": "2"}`,
		"/v1/p/namespaces/a\x1fb/tables?pageToken=2": `{"identifiers": [{"name": "users"}]}`,
		"/v1/p/namespaces/a/tables?":                 `{}`,
		"/v1/p/namespaces/a\x1fb/tables/events?": fmt.Sprintf(`{"metadata-location": %q, "config": {"s3.endpoint": %q},
			"storage-credentials": [{"prefix": "s3://lake/", "config": {"s3.access-key-id": "vended", "s3.secret-access-key": "s"}}]}`, metadataFile, endpoint),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch reply, known := replies[r.URL.Path+"?"+r.URL.RawQuery]; {
		case r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_secret") == "hush":
			fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": 3600}`, tokens.Add(1))
		case slices.Contains([]string{"", "Bearer t1"}, r.Header.Get("Authorization")): // the first token has been revoked
			http.Error(w, `{"message": "`+r.FormValue("client_secret")+`"}`, http.StatusUnauthorized)
		case known:
			fmt.Fprint(w, reply)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	node := harness.Start(t, 1, "state_dir: "+t.TempDir())[0]
	create := "CREATE DATABASE lake ENGINE = DataLakeCatalog('" + server.URL + "/v1') SETTINGS catalog_type = 'rest', warehouse = 'w', catalog_credential = "
	shown := node.Refuses(t, create+"'id:hushed'", fault.DatalakeDatabaseError, "401")
	node.Query(t, create+"'id:hush'")
	node.Expect(t, "SHOW TABLES FROM lake", "a.b.events\na.b.users")
	node.Expect(t, "SELECT count(), uniqExact(event_id) FROM lake.`a.b.events`", "3000\t3000")
	if shown += node.Query(t, "SHOW CREATE DATABASE lake") + node.Query(t, "SELECT * FROM system.query_log, system.databases"); strings.Contains(shown, "hush") {
		t.Errorf("the secret shows:\n%s", shown)
	}
}

// TestGlueCatalog runs against a fake, since Glue has no server that runs locally.
func TestGlueCatalog(t *testing.T) {
	endpoint, metadataFile := sampleInS3(t, "key")
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Name, NextToken string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		reply := map[string]string{
			"AWSGlue.GetDatabases":   `{"DatabaseList": [{"Name": "db"}]}`,
			"AWSGlue.GetTables":      `{"TableList": [{"Name": "events"}], "NextToken": "2"}`,
			"AWSGlue.GetTables2":     `{"TableList": [{"Name": "users"}]}`,
			"AWSGlue.GetTableevents": fmt.Sprintf(`{"Table": {"Name": "events", "Parameters": {"metadata_location": %q}}}`, metadataFile),
		}[r.Header.Get("X-Amz-Target")+request.Name+request.NextToken]
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/glue/aws4_request"):
			http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusBadRequest)
		case calls.Add(1) == 1:
			http.Error(w, `{"__type": "ThrottlingException"}`, http.StatusBadRequest)
		case reply == "":
			http.Error(w, `{"__type": "EntityNotFoundException"}`, http.StatusBadRequest)
		default:
			fmt.Fprint(w, reply)
		}
	}))
	defer server.Close()
	node := harness.Start(t, 1, "state_dir: "+t.TempDir())[0]
	node.Query(t, "CREATE DATABASE lake ENGINE = DataLakeCatalog('"+server.URL+"') SETTINGS catalog_type = 'glue', region = 'eu-west-1', "+
		"aws_access_key_id = 'key', aws_secret_access_key = 'secret', storage_endpoint = '"+endpoint+"'")
	node.Expect(t, "SHOW TABLES FROM lake", "db.events\ndb.users")
	node.Expect(t, "SELECT uniqExact(event_id) FROM lake.`db.events`", "3000")
	node.Refuses(t, "SELECT * FROM lake.`db.event`", fault.UnknownTable, "db.events")
}
