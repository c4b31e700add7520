package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"floegate/planner/dialect"
	"floegate/tests/harness"
)

func TestGeneratedPagesAreCurrent(t *testing.T) {
	scripts, err := filepath.Glob("../docs/*.sql")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no page is generated", err)
	}
	node := harness.Start(t, 1, "")[0].With("default_format=TSVRaw")
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		harness.Check(t, err)
		var want strings.Builder
		for _, statement := range dialect.Split(string(script)) {
			want.WriteString(node.Query(t, statement) + "\n")
		}
		page := strings.TrimSuffix(path, ".sql") + ".md"
		if got, err := os.ReadFile(page); err != nil || string(got) != want.String() {
			t.Errorf("%s is stale: run make docs", page)
		}
	}
}
