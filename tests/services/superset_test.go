//go:build services

package services

import (
	"flag"
	"path/filepath"
	"testing"

	"floegate/tests/harness"
)

var superset = flag.Bool("superset", false, "install Superset, which takes minutes, and run its test")

func TestSuperset(t *testing.T) {
	if !*superset {
		t.Skip("runs only with -superset")
	}
	installed := harness.Conda(t, "superset", "superset=4.1.2", "clickhouse-connect", "flask-limiter<3.13", "marshmallow<4", "setuptools<81")
	runScript(t, "superset_chart.py", filepath.Join(installed, "bin", "python"))
}
