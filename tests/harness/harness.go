// Package harness starts nodes for tests, inside the test's process or as the real program, and queries them.
package harness

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"floegate/exec/fault"
	"floegate/server/config"
	"floegate/server/demo"
)

func init() { _ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true") }

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ProjectRoot is the folder that holds go.mod.
func ProjectRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// SampleFiles is the table events of NewRoot: 6 days of 500 rows, in row groups of 200.
var SampleFiles = sync.OnceValues(demo.Sample{Days: 6, RowsPerDay: 500, RowsPerGroup: 200}.Files)

// NewRoot returns a files root that holds the Iceberg table events.
func NewRoot(t testing.TB) string {
	files, err := SampleFiles()
	Check(t, err)
	root := t.TempDir()
	for name, content := range files {
		WriteFile(t, filepath.Join(root, "events", name), content)
	}
	return root
}

// WriteFile also makes the folders above the file.
func WriteFile(t testing.TB, path string, content []byte) {
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, content, 0o644))
}

// FreePorts returns loopback ports that nothing listens on.
func FreePorts(t testing.TB, count int) []int {
	ports, err := demo.FreePorts(count)
	Check(t, err)
	return ports
}

// Node is a running node, and how to query it.
type Node struct {
	// TCP and HTTP are addresses, and Root is the files root.
	TCP, HTTP, Root string
	// Parameters go with every query.
	Parameters url.Values
	// Stop stops the node gracefully.
	Stop func()
	// Process is set for a node that is a process of its own, and Log is then its log file.
	Process *os.Process
	Log     string
	// Restart kills such a node, and starts another in its place.
	Restart func() Node
}

// Configuration reads YAML as a node would, and gives it a NewRoot and a state directory unless it names others.
func Configuration(t testing.TB, yaml string) config.Config {
	path := filepath.Join(t.TempDir(), "config.yaml")
	WriteFile(t, path, []byte(yaml))
	c, err := config.Load(path)
	if Check(t, err); c.FilesRoot == "" {
		c.FilesRoot = NewRoot(t)
	}
	c.StateDir = cmp.Or(c.StateDir, t.TempDir())
	return c
}

// Start starts node1, node2 and so on inside this process, as the cluster swarm, with a YAML configuration.
func Start(t testing.TB, size int, yaml string) []Node {
	c := Configuration(t, yaml)
	servers, err := demo.StartCluster(c, size, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	Check(t, err)
	t.Cleanup(func() { demo.Stop(servers) })
	nodes := make([]Node, size)
	for i, s := range servers {
		nodes[i] = Node{TCP: s.TCPAddress, HTTP: s.HTTPAddress, Root: c.FilesRoot, Stop: s.Stop}
	}
	return nodes
}

// With returns the node with more parameters, each written name=value.
func (n Node) With(parameters ...string) Node {
	n.Parameters, _ = url.ParseQuery(n.Parameters.Encode())
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		n.Parameters.Set(name, value)
	}
	return n
}

// URL is where queries go.
func (n Node) URL() string { return "http://" + n.HTTP + "/?" + n.Parameters.Encode() }

// Try returns a query's output, or its error with its code.
func (n Node) Try(sql string) (string, error) {
	response, err := http.Post(n.URL(), "text/plain", strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", fmt.Errorf("%w after %s", err, body[max(len(body)-500, 0):])
	}
	var code fault.Code
	if _, err := fmt.Sscan(response.Header.Get("X-ClickHouse-Exception-Code"), &code); err == nil {
		return "", code.Errorf("%s", body)
	}
	return string(body), nil
}

// Query returns a query's output without its last line feed. An error ends the test.
func (n Node) Query(t testing.TB, sql string) string {
	t.Helper()
	output, err := n.Try(sql)
	if err != nil {
		t.Fatalf("%s\n%v", sql, err)
	}
	return strings.TrimSuffix(output, "\n")
}

// Expect checks a query's output.
func (n Node) Expect(t testing.TB, sql, want string) {
	t.Helper()
	if got := n.Query(t, sql); got != want {
		t.Errorf("%s\ngot:\n%.2000s\nwant:\n%.2000s", sql, got, want)
	}
}

// Refuses checks that a query fails with a code and a message that mentions some text, and returns the message.
func (n Node) Refuses(t testing.TB, sql string, code fault.Code, mention string) string {
	t.Helper()
	output, err := n.Try(sql)
	if err == nil {
		t.Errorf("%s\ngave %.200q, not %s", sql, output, code)
		return ""
	}
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), mention) {
		t.Errorf("%s\ngot %v\nwant %s that mentions %q", sql, err, code, mention)
	}
	return err.Error()
}
