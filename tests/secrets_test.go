package tests

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/ClickHouse/ch-go"

	"floegate/server/demo"
	"floegate/tests/harness"
)

// marker stands for every secret. It is valid base64, as Azure's keys must be.
const marker = "hunter22"

const secretsConfig = `
users: {default: {password_sha256_hex: DIGEST, grants: {databases: ["*"], table_functions: ["*"], named_collections: ["*"],
  local_files: true, exports: true, definitions: true, commands: true, all_queries: true}}}
named_collections: {lake: {url: "GOOD/lake/", access_key_id: k, secret_access_key: hunter22}}
definitions: ["CREATE TABLE configured ENGINE = IcebergS3('GOOD/lake/events', 'k', 'hunter22')"]
app:
  hadoop-props: {fs.s3a.access.key: k, fs.s3a.secret.key: hunter22, fs.s3a.endpoint: "http://BAD"}
  security: {basic: {enabled: true, username: app, password: hunter22}}
  resources:
    - {path: /table, delta-path: "s3a://lake/t"}
    - {path: /sql, sql: "SELECT * FROM s3('http://BAD/lake/a.csv', 'k', 'hunter22')"}`

// secretTables are the ways to name a table with a secret. GOOD serves a table, and BAD refuses all.
var secretTables = []string{
	"icebergS3('GOOD/lake/events', 'k', 'hunter22', 'hunter22')", "icebergS3Cluster(swarm, 'GOOD/lake/events', 'k', 'hunter22')",
	"icebergS3(lake, filename = 'events')", "icebergS3(lake, filename = 'events', secret_access_key = 'hunter22')", "configured",
	"icebergS4('GOOD/lake/events', 'k', 'hunter22')", "icebergS3('GOOD/lake/events', 'k', concat('hunter22', ''))",
	"icebergS3('GOOD/lake/events', 'k', {secret:String})", "icebergS3('GOOD/lake/events', 'k', \"hunter22\")",
	"icebergS3('GOOD/lake/events', 'k', $$hunter22$$)", "icebergS3('GOOD/lake/events', 'k', 'hunter22' + 1)",
	"deltaLake('http://BAD/lake/t', 'k', 'hunter22')", "s3('http://k:hunter22@BAD/lake/a.csv')", "s3('http://BAD/lake/a.csv?X-Amz-Signature=hunter22')",
	"url('http://me:hunter22@BAD/a.csv')", "url('http://BAD/a.csv?token=hunter22', CSV)", "url('http://me:hunter22@BAD:port/a.csv')",
	"url('http://BAD/a.csv', CSV, headers('Authorization' = 'hunter22'))",
	"icebergAzure('http://BAD/me', 'lake', 't', 'me', 'hunter22')", "azureBlobStorage('http://BAD/me?sig=hunter22', 'lake', 'a.csv')",
	"azureBlobStorage('AccountName=me;AccountKey=hunter22;BlobEndpoint=http://BAD/me', 'lake', 'a.csv')",
	"checkFilter('icebergS3(''http://BAD/lake/t'', ''k'', ''hunter22'')', '')", "compareTables('configured', 'icebergS3(''GOOD/lake/events'', ''k'', ''hunter22'')')",
	"exportdata((SELECT 1), path = 'ftp://me:hunter22@localhost:port/a')", "exportdata((SELECT 1), path = 'http://BAD/lake/a', access_key_id = 'k', secret_access_key = 'hunter22')",
	"exportdata((SELECT 1), url = 'http://me:hunter22@BAD', index = 'i')", "exportdata((SELECT 1), url = 'http://BAD', index = 'i', api_key = 'hunter22')",
	"exportdata('SELECT no FROM icebergS3(''GOOD/lake/events'', ''k'', ''hunter22'')')", "exportdata((SELECT 1), cmd = 'cat; exit 3; curl -u me:hunter22')",
	"exportdata((SELECT 1), cmd = 'cat # hunter22')",
}

var secretStatements = []string{
	"SELECT max(bytes) FROM TABLE", "SELECT count() FROM TABLE", "EXPLAIN SELECT * FROM TABLE", "EXPLAIN ANALYZE SELECT count() FROM TABLE", "DESCRIBE TABLE", "SELECT * FROM TABLE WHERE",
	"SELECT plus((SELECT count() FROM TABLE), [])", "EXPLAIN SELECT number + (SELECT count() FROM TABLE), count() FROM numbers(2) GROUP BY 1",
	"SELECT (SELECT count() FROM TABLE) + number, count() FROM numbers(1)", "CREATE VIEW vNUMBER AS SELECT * FROM TABLE", "SHOW CREATE vNUMBER",
	"CREATE TABLE tNUMBER AS TABLE", "SHOW CREATE tNUMBER",
}

var otherSecretStatements = []string{
	"EXPLAIN SELECT * FROM exportdata((SELECT 1), path = 'ftp://me:hunter22@BAD/a')",
	"EXPLAIN SELECT exportdata(1 USING PARAMETERS path = 'ftp://BAD/a', user = 'me', password = 'hunter22') OVER (PARTITION AUTO)",
	"INSERT INTO FUNCTION s3('http://BAD/lake/a.csv', 'k', 'hunter22') SELECT 1", "SET param_secret = 'hunter22'",
	"WITH 'hunter22' AS secret SELECT count() FROM icebergS3('GOOD/lake/events', 'k', secret)",
	"CREATE NAMED COLLECTION c AS secret_access_key = 'hunter22'", "SHOW NAMED COLLECTIONS", "SHOW CREATE NAMED COLLECTION c",
	"CREATE DATABASE d ENGINE = DataLakeCatalog('http://BAD/v1', 'k', 'hunter22') SETTINGS catalog_type = 'rest', catalog_credential = 'me:hunter22'",
	"SHOW TABLES FROM d", "SHOW CREATE DATABASE d", "SELECT * FROM system.databases", "DROP DATABASE d", "SHOW CREATE configured",
	"SELECT query FROM system.processes, (SELECT count() FROM icebergS3('GOOD/lake/events', 'k', 'hunter22'))",
	"CREATE USER u IDENTIFIED BY 'hunter22'", "ALTER NAMED COLLECTION c SET password = 'hunter22'", "SELECT * FROM remote('BAD', db.t, 'me', 'hunter22')",
}

type sharedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(data)
}

// TestSecretsStayHidden uses secrets in every way, and then looks in each answer, each system table and the logs.
func TestSecretsStayHidden(t *testing.T) {
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	good, err := demo.StartS3(files)
	harness.Check(t, err)
	defer good.Close()
	bad := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer bad.Close()
	fill := strings.NewReplacer("GOOD", good.URL, "BAD", bad.Listener.Addr().String(), "DIGEST", fmt.Sprintf("%x", sha256.Sum256([]byte(marker)))).Replace
	var log sharedBuffer
	c := harness.Configuration(t, fill(secretsConfig))
	servers, err := demo.StartCluster(c, 2, slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	harness.Check(t, err)
	defer demo.Stop(servers)
	node := harness.Node{HTTP: servers[0].HTTPAddress}.With("password="+marker, "param_secret="+marker, "object_storage_cluster=swarm")

	search := func(place, text string) {
		for line := range strings.Lines(text) {
			if at := strings.Index(line, marker); at >= 0 {
				t.Errorf("%s shows %.400s", place, line[max(at-200, 0):])
			}
		}
	}
	try := func(sql string) {
		output, err := node.Try(fill(sql))
		search(sql, fmt.Sprint(output, err))
	}
	for i, table := range secretTables {
		for _, statement := range secretStatements {
			try(strings.NewReplacer("CREATE TABLE", "CREATE TABLE", "TABLE", table, "NUMBER", fmt.Sprint(i)).Replace(statement))
		}
	}
	for _, sql := range otherSecretStatements {
		try(sql)
	}
	_, err = node.With("password=not" + marker).Try("SELECT 1")
	search("a refused login", err.Error())
	_, err = ch.Dial(t.Context(), ch.Options{Address: servers[0].TCPAddress, Password: "not" + marker})
	search("a refused native login", err.Error())
	for _, path := range []string{"/table", "/sql", "/openapi.json", "/metrics"} {
		search(path, call(t, "GET", "http://app:"+marker+"@"+node.HTTP+path, "").body)
	}
	for table := range strings.FieldsSeq(node.Query(t, "SELECT database || '.' || name FROM system.tables WHERE database IN ('system', 'information_schema')")) {
		search(table, node.Query(t, "SELECT * FROM "+table+" LIMIT 10000"))
	}
	node.Expect(t, "SELECT countIf(query LIKE '%[HIDDEN]%' AND exception = '') > 50, countIf(exception LIKE '%denied%') > 5 FROM system.query_log", "1\t1")
	if !testing.Short() {
		for _, command := range [][]string{{"compare-tables", fill(secretTables[0]), fill(secretTables[0])}, {"check-filters", fill(secretTables[0])},
			{"vacuum", "--dry-run", "--json", fill(secretTables[0])}, {"vacuum", "--dry-run", fill(secretTables[0])}} {
			search(command[0], harness.ExpectCommand(t, "", command, 0))
		}
	}
	demo.Stop(servers)
	if search("the log", log.String()); !strings.Contains(log.String(), "route failed") || strings.Contains(log.String(), "LOGICAL_ERROR") {
		t.Error("the log lacks the routes' failures, or tells of a bug")
	}
}
