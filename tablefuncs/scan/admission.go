package scan

import (
	"sync"
	"sync/atomic"

	"floegate/exec/types"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/packed"
)

// This file decides which chunks a scan brings into the data cache.

// chunkCounts is what a scan has met of one column.
type chunkCounts struct {
	// lead is how many more chunks were in the cache than were not, and credit how many it may take on first sight.
	lead, credit atomic.Int32
}

// A query that has passed on dumpRows is copying a table out. It would only push out of the cache what others need.
const dumpRows = 200_000

// isDearToPack reports whether the column, of that size decompressed, may have many distinct values to number. Where no
// network is involved, that takes several times as long as reading it.
func (c *groupColumn) isDearToPack(size int64) bool {
	const large, wideValue = 1 << 20, 6
	return !c.group.source.remote && (c.typ.Layout() == types.Bytes || c.typ.IsInteger()) && size >= max(large, wideValue*int64(c.group.rows))
}

// fillsCache decides, once, whether to decode the whole column for the cache. A query that this would slow much does so
// only if another has wanted the column lately.
func (c *groupColumn) fillsCache(sparse bool) bool {
	c.deciding.Do(func() {
		s := c.group.task.scanner
		_, size := c.projection.Sizes(c.group.index)
		stopsSoon := 0 < s.Limit && s.Limit < int64(c.group.rows) && s.Order == nil
		doubtful := sparse || stopsSoon || c.isDearToPack(size)
		size += 2 * int64(c.group.rows)
		dumps := s.q.Progress.PassedRows.Load() > dumpRows
		c.fills = c.usesCache() && !dumps && size <= largestCached && s.caches.Data.Admits(c.key(), size, c.patience(sparse, doubtful))
		if c.fills {
			s.hasFilled.Store(true)
		}
		c.fill = sync.OnceValues(func() (*packed.Chunk, error) { return cache.Load(s.ctx, s.caches.Data, c.key(), c.pack) })
	})
	return c.fills
}

// stragglerPatience is about how many times as long filling takes as reading a few rows does.
const stragglerPatience = 16

// patience returns how many queries must have wanted the chunk before this one.
func (c *groupColumn) patience(sparse, doubtful bool) int {
	s := c.group.task.scanner
	counts := &s.chunks[c.position]
	// The odd chunk of a cached column, of which a few rows are wanted, would make a quick query many times as slow.
	straggles := sparse && !c.group.source.remote && counts.lead.Load() > 0
	switch {
	case !doubtful, straggles && s.hasFilled.Load():
		return 0
	case straggles:
		return stragglerPatience
	case s.caches.Data.Refused(c.key()):
		counts.credit.Add(1)
	case counts.credit.Load() > 0:
		// So the few chunks that are new to a node, in a query that is not, do not slow two more of its runs.
		counts.credit.Add(-1)
		return 0
	}
	return 1
}
