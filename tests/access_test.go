package tests

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go"

	"floegate/exec/fault"
	"floegate/server"
	"floegate/server/auth"
	"floegate/tests/harness"
)

// The digest is that of "wonderland".
const usersConfig = `
named_collections:
  lake: {path: events}
definitions:
  - CREATE TABLE events ENGINE = IcebergLocal('events')
users:
  usual: {password_sha256_hex: &hash a71a7c7011f53a1bab3642ec2ce12593f05230ace8de1e3e7645f69efac1443d}
  reader: {password_sha256_hex: *hash, read_only: true}
  nobody: {password_sha256_hex: *hash, grants: {}}
  remote: {password_sha256_hex: *hash, grants: {table_functions: ["iceberg*"], exports: true}}
  admin: {password_sha256_hex: *hash, grants: {all_queries: true}}
  limited:
    password_sha256_hex: *hash
    limits: {max_concurrent_queries: 1, max_memory_usage: 10MB}
  hurried: {password_sha256_hex: *hash, limits: {max_execution_time: 0.02}}
`

func as(node harness.Node, user string) harness.Node {
	return node.With("user="+user, "password=wonderland")
}

func TestLogin(t *testing.T) {
	hash, err := auth.HashPassword("wonderland")
	harness.Check(t, err)
	node := harness.Start(t, 1, "users: {alice: {password_bcrypt: '"+hash+"'}}")[0]
	const sql = "SELECT currentUser()"
	as(node, "alice").Expect(t, sql, "alice")
	call(t, "POST", node.URL(), sql, "X-ClickHouse-User: alice", "X-ClickHouse-Key: wonderland").expect(t, 200, "alice")
	call(t, "POST", "http://alice:wonderland@"+node.HTTP, sql).expect(t, 200, "alice")
	call(t, "POST", "http://alice:wrong@"+node.HTTP, sql).expect(t, 403, "AUTHENTICATION_FAILED")
	call(t, "POST", "http://alice:wonderland@"+node.HTTP+"/?user=alice", sql).expect(t, 403, "only one")
	call(t, "POST", node.URL(), sql).expect(t, 401, "REQUIRED_PASSWORD")
	_, err = ch.Dial(t.Context(), ch.Options{Address: node.TCP, User: "alice", Password: "wrong"})
	if !ch.IsErr(err, 516) {
		t.Errorf("a wrong password gave %v", err)
	}
}

func TestUnsafeConfigurationsAreRefused(t *testing.T) {
	for yaml, want := range map[string]string{
		"listen: 0.0.0.0":                          "user default has no password",
		"listen: ''":                               "user default has no password",
		"users: {alice: {read_only: true}}":        "set exactly one of",
		"users: {alice: {password_bcrypt: plain}}": "not a bcrypt hash",
		"clusters: {a: []}\ncluster_secret: tiny":  "16",
	} {
		c := harness.Configuration(t, yaml+"\ntcp_port: 0\nhttp_port: 0\npeer_port: 0")
		if s, err := server.Start(&c, slog.New(slog.DiscardHandler)); err == nil {
			s.Stop()
			t.Errorf("%s was accepted", yaml)
		} else if !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", yaml, err, want)
		}
	}
}

func TestGrants(t *testing.T) {
	node := harness.Start(t, 3, usersConfig)[0].With("object_storage_cluster=swarm")
	usual, reader, nobody, remote := as(node, "usual"), as(node, "reader"), as(node, "nobody"), as(node, "remote")
	const export = "SELECT rows FROM exportdata((SELECT 1), path = 'out.txt')"

	reader.Expect(t, "SELECT count() FROM icebergLocal(lake)", "3000")
	for _, sql := range []string{
		export, "SELECT * FROM (" + export + " SETTINGS readonly = 0)", "INSERT INTO FUNCTION file('out.csv') SELECT 1",
		"DROP TABLE events", "CREATE VIEW v AS SELECT 1", "SYSTEM STOP SWARM MODE",
	} {
		reader.Refuses(t, sql, fault.Readonly, "")
	}
	call(t, "GET", usual.With("query="+export).URL(), "").expect(t, 500, "READONLY")
	usual.Refuses(t, "SELECT * FROM exportdata((SELECT 1), cmd = 'cat')", fault.AccessDenied, "commands")
	usual.Refuses(t, "SELECT * FROM exportdata((SELECT 1), path = '../out.txt')", fault.PathAccessDenied, "")

	nobody.Expect(t, "SELECT count() FROM numbers(2)", "2")
	nobody.Expect(t, "SELECT count() FROM system.columns WHERE database = 'default'", "0")
	nobody.Refuses(t, "SELECT * FROM events", fault.AccessDenied, "databases: default")
	nobody.Refuses(t, "SELECT * FROM icebergLocal('events')", fault.AccessDenied, "table_functions: icebergLocal")
	nobody.Refuses(t, "CREATE VIEW v AS SELECT 1", fault.AccessDenied, "definitions")
	remote.Refuses(t, "SELECT * FROM icebergLocal(lake)", fault.AccessDenied, "named_collections: lake")
	remote.Refuses(t, "SELECT * FROM icebergLocal('events')", fault.PathAccessDenied, "")
	remote.Refuses(t, export, fault.PathAccessDenied, "")

	if _, err := os.Stat(filepath.Join(node.Root, "out.txt")); err == nil {
		t.Error("a refused export wrote its file")
	}
	usual.Expect(t, export, "1")
}

func TestUsersSeeOnlyTheirOwnQueries(t *testing.T) {
	node := harness.Start(t, 1, usersConfig)[0]
	limited, usual, admin := as(node, "limited"), as(node, "usual"), as(node, "admin")
	ended := runForever(t, limited, admin)
	limited.Refuses(t, "SELECT 1", fault.TooManySimultaneousQueries, "limited")
	usual.Expect(t, "SELECT DISTINCT user FROM system.processes", "usual")
	usual.Expect(t, "SELECT count() FROM system.query_log WHERE user != 'usual'", "0")
	usual.Expect(t, "KILL QUERY WHERE user = 'limited'", "")
	admin.Query(t, "KILL QUERY WHERE user = 'limited' SYNC")
	if err := <-ended; fault.CodeOf(err) != fault.QueryWasCancelled {
		t.Errorf("the killed query ended with %v", err)
	}
	limited.Refuses(t, "SELECT length(groupArray(number)) FROM numbers(20000000) SETTINGS max_memory_usage = 0", fault.MemoryLimitExceeded, "")
	as(node, "hurried").Refuses(t, endless+" SETTINGS max_execution_time = 1000", fault.TimeoutExceeded, "")
}

func TestQueriesBeyondTheLimitWait(t *testing.T) {
	node := harness.Start(t, 1, "max_concurrent_queries: 1")[0]
	ended := runForever(t, node, node)
	node.Refuses(t, "SELECT 1 SETTINGS max_execution_time = 0.02", fault.TimeoutExceeded, "")
	node.Query(t, "KILL QUERY WHERE 1")
	node.Expect(t, "SELECT 1", "1")
	<-ended
}

func TestTLSOnBothPorts(t *testing.T) {
	file, trusted := harness.Certificate(t)
	node := harness.Start(t, 1, fmt.Sprintf("tls: {cert_file: %s, key_file: %[1]s}", file))[0]

	browser := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}
	response, err := browser.Get("https://" + node.HTTP + "/?query=SELECT+1")
	if harness.Check(t, err); response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Error(response.Status)
	}
	call(t, "GET", node.URL(), "").expect(t, 400, "HTTPS")
	client, err := ch.Dial(t.Context(), ch.Options{Address: node.TCP, TLS: &tls.Config{RootCAs: trusted}})
	harness.Check(t, err)
	defer client.Close()
	harness.Check(t, client.Ping(t.Context()))
}
