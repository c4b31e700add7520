// Package lake tests table functions end to end, on tables written for each case.
package lake

import (
	"path/filepath"
	"strings"
	"testing"

	"floegate/tests/harness"
)

// swarm is three nodes on one files root.
type swarm struct {
	harness.Node
	t *testing.T
}

func start(t *testing.T, yaml string) swarm {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return swarm{harness.Start(t, 3, yaml)[0], t}
}

func (s swarm) path(name string) string { return filepath.Join(s.Root, name) }

func (s swarm) write(name, content string) { harness.WriteFile(s.t, s.path(name), []byte(content)) }

// variants must all give one answer. The default is there thrice, since a look-up is cached on its second run.
var variants = [][]string{
	nil, nil, nil, {"use_pruning=0"}, {"use_data_cache=0"}, {"max_block_size=777"}, {"object_storage_cluster=swarm"},
}

// expect checks pairs of a query and its output, with spaces for tabs and bars for line ends. TABLE stands for table.
func (s swarm) expect(table string, pairs ...string) {
	s.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		sql := strings.ReplaceAll(pairs[i], "TABLE", table)
		for _, variant := range variants {
			output, err := s.With(variant...).Try(sql)
			if got := strings.NewReplacer("\t", " ", "\n", "|").Replace(strings.TrimSuffix(output, "\n")); err != nil || got != pairs[i+1] {
				s.t.Errorf("%s %v\n got %.300s %v\nwant %.300s", sql, variant, got, err, pairs[i+1])
				break
			}
		}
	}
}

type row struct {
	ID int64  `parquet:"id,id(1)"`
	S  string `parquet:"s,id(2)"`
}

// value is a row of one optional column.
type value[T any] struct {
	X *T `parquet:"x,id(1),optional"`
}

func values[T any](all ...T) (rows []value[T]) {
	for _, x := range all {
		rows = append(rows, value[T]{&x})
	}
	return rows
}
