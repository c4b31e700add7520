package scan

import (
	"testing"

	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/parquet"
)

func TestWhichQueryCachesAChunkOfWhichFewRowsAreWanted(t *testing.T) {
	for name, c := range map[string]struct {
		lead              int32
		remote, hasFilled bool
		want              int
	}{
		"in a column that is not cached":    {lead: -1, want: 2},
		"in one that mostly is":             {lead: 3, want: stragglerPatience + 1},
		"in a scan that is filling already": {lead: 3, hasFilled: true, want: 1},
		"across a network":                  {lead: 3, remote: true, want: 2},
	} {
		data, queries := cache.New(1<<20), 0
		for admitted := false; !admitted && queries < 100; queries++ {
			s := &scanner{caches: cache.Caches{Data: data}, chunks: make([]chunkCounts, 1)}
			s.chunks[0].lead.Store(c.lead)
			s.hasFilled.Store(c.hasFilled)
			g := &group{task: &task{scanner: s, file: &parquetFile{footer: new(footer)}}, source: fetcher{remote: c.remote}}
			column := &groupColumn{group: g, projection: new(parquet.Projection)}
			admitted = data.Admits(column.key(), 1000, column.patience(true, true))
		}
		if queries != c.want {
			t.Errorf("%s: query %d did, not %d", name, queries, c.want)
		}
	}
}
