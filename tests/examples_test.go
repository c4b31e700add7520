package tests

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"floegate/planner/dialect"
	"floegate/server/auth"
	"floegate/server/config"
	"floegate/server/demo"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

var (
	fencedExample = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	helpExample   = regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n`)
	// otherTools begin the commands that cannot run here. make's targets are this suite, TestDemo and TestPackages.
	otherTools = regexp.MustCompile(`(?m)^(make|docker|kubectl) .*$`)
	anyHost    = regexp.MustCompile(`(?:https?|s3|ftps?|hdfs|thrift)://([\w.-]+)|[=, \[]([a-z][\w.-]*):\d{4}\b`)
)

// program stands for floegate in the examples. It stops a server once that is ready, and leaves the demo to TestDemo.
const program = `#!/bin/sh
case $1 in
demo) ;;
serve)
  "$REAL" "$@" --listen 127.0.0.1 --tcp-port 0 --http-port 0 2> log.$$ &
  until grep -q '"msg":"ready"' log.$$; do
    kill -0 $! || { cat log.$$ >> failures; exit 1; }
    sleep 0.05
  done
  kill $! && wait ;;
*) exec "$REAL" "$@" ;;
esac`

// stage is what the manual's examples speak of, on loopback.
type stage struct {
	harness.Node
	localise *strings.Replacer
}

func newStage(t *testing.T) stage {
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	s3, err := demo.StartS3(files)
	harness.Check(t, err)
	t.Cleanup(s3.Close)
	_, metadataFile := sampleInS3(t, "")
	others := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, cmp.Or(map[string]string{
			"/v1/oauth/tokens": `{"access_token": "t"}`, "/keys": `{"keys": []}`,
			"/v1/namespaces/orders/tables/lines": fmt.Sprintf(`{"metadata-location": %q, "config": {"s3.endpoint": %q}}`, metadataFile, s3.URL),
		}[r.URL.Path], "{}"))
	}))
	t.Cleanup(others.Close)
	index, node, peers := newUnreliableIndex(t), harness.Start(t, 3, "allowed_hosts: [127.0.0.1]")[0], harness.FreePorts(t, 3)
	hash, err := auth.HashPassword("wonderland")
	harness.Check(t, err)
	certificate, _ := harness.Certificate(t)

	harness.Check(t, os.CopyFS(node.Root+"/warehouse/events", os.DirFS(node.Root+"/events")))
	harness.WriteFile(t, node.Root+"/users.yaml", []byte("users: {default: {password_bcrypt: '"+hash+"'}}"))
	harness.WriteFile(t, node.Root+"/orders.jsonl", []byte(`{"id": 1}`))
	harness.WriteFile(t, node.Root+"/bin/floegate", []byte(program))
	harness.Check(t, os.Chmod(node.Root+"/bin/floegate", 0o755))
	for version := range 13 {
		laketest.DeltaCommit(t, node.Root+"/sales", version, laketest.DeltaStart(t, []string{}, laketest.DeltaField("id", "long", "id"))...)
	}
	node.Query(t, "CREATE TABLE events ENGINE = IcebergLocal('events')")
	node.Query(t, "CREATE VIEW orders AS SELECT number AS id FROM numbers(3)")
	node.Query(t, "INSERT INTO FUNCTION s3('"+s3.URL+"/lake/logs/day=2026-03-01/a.csv.gz', 'k', 's', CSVWithNames) SELECT 1 AS bytes")

	port := func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
	return stage{node, strings.NewReplacer(
		"https://s3.example.com/warehouse", s3.URL+"/lake", "https://s3.example.com", s3.URL, "s3://logs", s3.URL+"/lake/logs", "s3://copy", s3.URL+"/lake",
		"https://catalog.example.com", others.URL, "https://login.example.com", others.URL, "http://localhost:9200", index.URL,
		"http://localhost:8123", "http://"+node.HTTP, "floegate ch2es", "floegate ch2es --ch-port "+port(node.HTTP)+" --es-port "+port(index.URL),
		"9${n}09", "${peers[n]}", ":9109", ":${peers[1]}", ":9209", ":${peers[2]}", ":9309", ":${peers[3]}", "$PEERS", fmt.Sprint(peers[0], peers[1], peers[2]),
		"swarm=a:9009,b:9009,c:9009", "swarm=127.0.0.1:${peers[1]} --peer-port ${peers[1]}", "[a:9009, b:9009, c:9009]", "[]", "0.0.0.0", "127.0.0.1",
		"SECRET=...", "SECRET=0123456789abcdef", "$2a$10$...", hash, "server.pem", certificate, "server.key", certificate, "/srv/lake", node.Root,
		"/etc/floegate/config.yaml", harness.ProjectRoot()+"/deploy/config.yaml",
	)}
}

func (s stage) run(t *testing.T, language, example string) {
	example = s.localise.Replace(otherTools.ReplaceAllString(example, ""))
	for _, host := range anyHost.FindAllStringSubmatch(regexp.MustCompile(`# .*`).ReplaceAllString(example, ""), -1) {
		if host[1]+host[2] != "127.0.0.1" {
			t.Fatalf("newStage has no stand-in for %s", host[0])
		}
	}
	switch language {
	case "sql":
		for _, statement := range dialect.Split(example) {
			s.Query(t, statement)
			harness.Check(t, os.RemoveAll(s.Root+"/out"))
		}
	case "yaml":
		path := filepath.Join(t.TempDir(), "config.yaml")
		harness.WriteFile(t, path, []byte("allowed_hosts: [127.0.0.1]\n"+example))
		c, err := config.Load(path)
		harness.Check(t, err)
		nodes, err := demo.StartCluster(c, 1, slog.New(slog.DiscardHandler))
		harness.Check(t, err)
		demo.Stop(nodes)
	case "sh":
		prelude := s.localise.Replace("peers=(0 $PEERS); PATH=$PWD/bin:$PATH; curl() { command curl --fail-with-body \"$@\"; }\n")
		shell := exec.Command("bash", "-ec", prelude+example+"\nwait; ! cat failures")
		shell.Dir, shell.Env = s.Root, append(os.Environ(), "REAL="+harness.Binary(t))
		harness.Run(t, shell)
	default:
		t.Errorf("examples in %s cannot be run", language)
	}
}

// TestExamples runs each example of the manual and of --help.
func TestExamples(t *testing.T) {
	needsProgram(t)
	for _, tool := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("the examples use", tool)
		}
	}
	s := newStage(t)
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		content, err := os.ReadFile(page)
		harness.Check(t, err)
		for _, example := range fencedExample.FindAllStringSubmatch(string(content), -1) {
			t.Run(filepath.Base(page), func(t *testing.T) { s.run(t, example[1], example[2]) })
		}
	}
	for _, command := range []string{"", "serve", "local", "demo", "ch2es", "hash-password", "compare-tables", "check-filters", "vacuum"} {
		t.Run("help "+command, func(t *testing.T) {
			example := helpExample.FindStringSubmatch(harness.ExpectCommand(t, "", strings.Fields(command+" --help"), 0))
			if example == nil {
				t.Fatal("it has no example")
			}
			s.run(t, "sh", example[1])
		})
	}
}
