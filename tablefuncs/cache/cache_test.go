package cache

import (
	"testing"

	"floegate/exec/memory"
)

type block struct{}

func (block) Size() int { return 1000 - entryOverhead }

// scan reads some keys as a scan would, and returns how many were cached.
func scan(c *Cache, name string, keys int64) (hits int64) {
	for part := range keys {
		key := Key{Kind: name, Part: [2]int64{part}}
		if c.Get(key) != nil {
			hits++
		} else if c.Admits(key, 1000, 0) {
			c.Put(key, block{})
		}
	}
	return hits
}

func TestLongScansDisplaceNothing(t *testing.T) {
	c := New(10_000)
	for i, step := range []struct {
		name       string
		keys, hits int64
	}{
		{"hot", 5, 0}, {"long", 100, 0}, {"hot", 5, 5}, {"long", 100, 5}, {"hot", 5, 5},
		{"new", 10, 0}, {"new", 10, 0}, {"new", 10, 10},
	} {
		if hits := scan(c, step.name, step.keys); hits != step.hits || c.Stats().Bytes > 10_000 {
			t.Fatalf("step %d: %d hits in %d bytes, want %d", i, hits, c.Stats().Bytes, step.hits)
		}
	}
}

func TestQueriesTakeTheCachesRoomAndGiveItBack(t *testing.T) {
	c, server := New(10_000), memory.NewAccount("server", nil, 30_000)
	c.YieldTo(server)
	scan(c, "hot", 10)
	query := server.Child()
	query.Charge(26_000)
	if err := query.Check(); err != nil || c.Stats().Bytes != 4000 {
		t.Fatalf("%d bytes beside the query, %v", c.Stats().Bytes, err)
	}
	query.Release()
	if scan(c, "hot", 10); scan(c, "hot", 10) != 10 {
		t.Errorf("%d bytes after the query", c.Stats().Bytes)
	}
}
