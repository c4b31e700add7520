//go:build services

// Package services tests floegate against real servers and clients, which it installs and runs on loopback.
package services

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"floegate/tests/harness"
)

// The password is "wonderland".
const aliceConfig = `
users:
  alice: {password_sha256_hex: a71a7c7011f53a1bab3642ec2ce12593f05230ace8de1e3e7645f69efac1443d}
definitions:
  - CREATE TABLE events ENGINE = IcebergLocal('events')
`

// runScript runs a client's test in the folder clients. It gets its facts as JSON in the variable FACTS, and must end by
// printing "passed".
func runScript(t *testing.T, script string, program ...string) {
	node := harness.Start(t, 1, aliceConfig)[0]
	_, tcp, _ := strings.Cut(node.TCP, ":")
	_, http, _ := strings.Cut(node.HTTP, ":")
	facts, err := json.Marshal(struct {
		TCP, HTTP                     json.Number
		Values                        []harness.TypedValue
		Select, Check, NothingChanged string
	}{
		json.Number(tcp), json.Number(http), harness.EveryType,
		harness.SelectValues(harness.EveryType), harness.SelectChanged(harness.EveryType, ""), harness.NothingChanged,
	})
	harness.Check(t, err)
	path, err := filepath.Abs(filepath.Join("clients", script))
	harness.Check(t, err)
	command := exec.Command(program[0], append([]string{path}, program[1:]...)...)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "FACTS="+string(facts), "TZ=UTC")
	if output := harness.Run(t, command); !strings.HasSuffix(output, "passed") {
		t.Fatal(output)
	}
}

func python(t *testing.T) string {
	return filepath.Join(harness.Conda(t, "python", "python=3.13", "clickhouse-connect=0.15", "pyarrow", "sqlalchemy<2"), "bin", "python")
}

func embeddedClickHouse(t testing.TB) string { return harness.NPM(t, "chdb", "chdb@3.4.0") }

func TestClickHouseDriver(t *testing.T) {
	harness.Debian(t, "python3-clickhouse-driver")
	runScript(t, "driver.py", "/usr/bin/python3")
}

func TestClickHouseConnect(t *testing.T) { runScript(t, "connect.py", python(t)) }

func TestJavaScriptClient(t *testing.T) {
	runScript(t, "client.mjs", "node", harness.NPM(t, "clickhouse-js", "@clickhouse/client@1.25.0"))
}

func TestRemoteFromClickHouse(t *testing.T) {
	runScript(t, "remote.mjs", "node", embeddedClickHouse(t))
}

func TestFormatsMatchClickHouse(t *testing.T) {
	runScript(t, "formats.mjs", "node", embeddedClickHouse(t))
}
