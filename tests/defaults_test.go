package tests

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server"
	"floegate/server/config"
	"floegate/tests/harness"
)

func TestANodeWithoutConfiguration(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	harness.WriteFile(t, "a.csv", []byte("1\n"))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer taken.Close()
	c := config.Default()
	c.TCPPort, c.HTTPPort, c.PeerPort = 0, 0, taken.Addr().(*net.TCPAddr).Port // which it would fail to open
	s, err := server.Start(&c, slog.New(slog.DiscardHandler))
	harness.Check(t, err)
	defer s.Stop()
	if !strings.HasPrefix(s.TCPAddress, "127.0.0.1:") || !strings.HasPrefix(s.HTTPAddress, "127.0.0.1:") {
		t.Errorf("it listens on %s and %s", s.TCPAddress, s.HTTPAddress)
	}

	node := harness.Node{HTTP: s.HTTPAddress}
	for _, table := range []string{"file('a.csv')", "file('" + folder + "/a.csv')", "exportdata((SELECT 1), path = 'b')", "orphanFiles('.')"} {
		node.Refuses(t, "SELECT * FROM "+table, fault.PathAccessDenied, "no files root")
	}
	node.Refuses(t, "SELECT * FROM exportdata((SELECT 1), cmd = 'cat > b')", fault.AccessDenied, "commands")
	node.Refuses(t, "SELECT 1 SETTINGS any_join_distinct_right_table_keys = 1", fault.NotImplemented, "any_join_distinct_right_table_keys")

	fields, _ := types.ParseStructure("x UInt8")
	s.Catalog.AddFunctions(&source.Function{Name: "faulty", Open: func(_ context.Context, _ *query.Context, call source.Call) (source.Table, error) {
		_ = call.Args[0]
		return &source.Generated{Fields: fields, Generate: func(context.Context, *query.Context, vector.Emit) error { panic("a bug") }}, nil
	}})
	node.Refuses(t, "SELECT * FROM faulty()", fault.LogicalError, "out of range")
	node.Refuses(t, "SELECT sum(x) FROM faulty(1)", fault.LogicalError, "a bug")
	node.Expect(t, "SELECT count() FROM system.processes", "1")

	if written, _ := filepath.Glob("*"); len(written) != 1 {
		t.Errorf("its folder holds %v", written)
	}
}

func TestExportsStayInsideTheRoot(t *testing.T) {
	node, outside := harness.Start(t, 1, "")[0], t.TempDir()
	harness.WriteFile(t, outside+"/old", []byte("old"))
	harness.Check(t, os.Symlink(outside, node.Root+"/link"))
	harness.Check(t, os.Symlink(outside+"/old", node.Root+"/old"))
	for _, parameters := range []string{
		"path = '" + outside + "/a'", "path = 'a/../../a'", "path = 'link/a'", "path = 'file://" + outside + "/a'", "path = 'old', append = 1",
	} {
		node.Refuses(t, export("SELECT 1", parameters), fault.PathAccessDenied, "outside")
	}
	if got := filesIn(harness.Node{Root: outside}, "."); len(got) != 1 || got["old"] != "old" {
		t.Errorf("outside the root there is %q", got)
	}
}

func TestExplainAndDescribeWriteNothing(t *testing.T) {
	node := startSwarm(t)
	for _, destination := range []string{"path = 'out/a'", "cmd = 'mkdir out; cat > out/a'"} {
		writes := export("SELECT 1", destination)
		for _, sql := range []string{writes, "SELECT (" + writes + ")", "SELECT 1 IN (" + writes + ")", "SELECT * FROM numbers((" + writes + "))"} {
			for _, statement := range []string{"EXPLAIN " + sql, "EXPLAIN ANALYZE " + sql, "DESCRIBE (" + sql + ")", "CREATE OR REPLACE VIEW v AS " + sql, "SELECT * FROM system.columns"} {
				_, _ = node.Try(statement) // to refuse is as good
				if err := os.Remove(node.Root + "/out"); !os.IsNotExist(err) {
					t.Fatalf("%s wrote something", statement)
				}
			}
		}
	}
}

func TestCredentialsAndQueriesGoOnlyWhereTheyMay(t *testing.T) {
	var reached atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer other.Close()
	own := httptest.NewServer(http.RedirectHandler(other.URL+"/lake/a.csv", http.StatusTemporaryRedirect))
	defer own.Close()
	fill := strings.NewReplacer("OWN", own.URL, "OTHER", other.URL).Replace

	node := harness.Start(t, 1, fill("named_collections: {lake: {url: 'OWN/lake/', access_key_id: k, secret_access_key: s, password: p}}"))[0]
	for _, table := range []string{
		"s3(lake, url = 'OTHER/lake/a.csv')", "icebergS3(lake, url = 'OTHER/lake/t')", "exportdata((SELECT 1), lake, path = 'OTHER/lake/a')",
		"exportdata((SELECT 1), lake, url = 'OTHER', index = 'i')",
	} {
		node.Refuses(t, fill("SELECT * FROM "+table), fault.BadArguments, "")
	}
	node = harness.Start(t, 1, "allowed_hosts: ['"+own.Listener.Addr().String()+"']")[0]
	for _, table := range []string{
		"url('OTHER/a.csv')", "url('OWN/a.csv')", "s3('OTHER/lake/a.csv', NOSIGN)", "azureBlobStorage('OTHER/me?sig=s', 'lake', 'a.csv')",
		"exportdata((SELECT 1), url = 'OTHER', index = 'i')", "exportdata((SELECT 1), path = 'ftp://" + other.Listener.Addr().String() + "/a')",
	} {
		node.Refuses(t, fill("SELECT * FROM "+table), fault.UnacceptableURL, "")
	}
	if reached.Load() > 0 {
		t.Errorf("the other server got %d requests", reached.Load())
	}
}
