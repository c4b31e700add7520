package scan

import (
	"slices"

	"floegate/exec/vector"
	"floegate/tablefuncs/parquet"
)

// deferredSize is how large the columns outside the filter must be to wait for its outcome, which costs a round trip.
const deferredSize = 4 << 20

// fetch brings a remote group's live pages into memory. If the filter's columns are much the smaller, it fetches them
// first and tries the filter, so that the others are fetched only for the blocks that have a wanted row.
func (g *group) fetch(active []*condition) error {
	if !g.source.remote {
		return nil
	}
	var early, late []*groupColumn
	var earlySize, lateSize int64
	for position, c := range g.columns {
		if c.pages == nil || c.cached != nil {
			continue
		}
		size, _ := c.pages.Sizes(g.index)
		if slices.ContainsFunc(active, func(by *condition) bool { return slices.Contains(by.inputs, position) }) {
			early, earlySize = append(early, c), earlySize+size
		} else {
			late, lateSize = append(late, c), lateSize+size
		}
	}
	if len(active) == 0 || lateSize < max(deferredSize, 2*earlySize) || g.isSparse() {
		return g.fetchColumns(append(early, late...))
	}
	if err := g.fetchColumns(early); err != nil {
		return err
	}
	if err := g.tryFilter(); err != nil || g.live == nil {
		return err
	}
	return g.fetchColumns(late)
}

// smallGroup is a size of row group that arrives in less time than another round trip takes.
const smallGroup = 2 << 20

// fetchIndexes spares a look-up a round trip, by fetching its outputs' page indexes with those of its keys, and another
// if the group is small, by fetching its pages too.
func (g *group) fetchIndexes(active []*condition) error {
	if !g.source.remote || g.blocks() < 2 || !slices.ContainsFunc(active, func(c *condition) bool { return c.IsCall("equals") }) {
		return nil
	}
	var extents []parquet.Extent
	small := g.storedSize() <= smallGroup && g.task.Deletes.empty() // with deletes, the cache has yet to be asked
	for _, c := range g.columns {
		if c.pages == nil || c.cached != nil {
			continue
		}
		indexes, _ := c.pages.IndexExtents()
		if extents = append(extents, indexes...); small {
			extents = append(extents, c.pages.Extents(func(int, int) bool { return true })...)
		}
	}
	return g.source.fetch(extents)
}

// isSparse reports whether few of the group's blocks are live.
func (g *group) isSparse() bool { return 4*count(g.live) <= len(g.live) }

func (g *group) fetchColumns(columns []*groupColumn) error {
	sparse := g.isSparse()
	if sparse {
		if err := g.locatePages(columns); err != nil {
			return err
		}
	}
	var extents []parquet.Extent
	for _, c := range columns {
		whole := c.fillsCache(sparse)
		extents = append(extents, c.pages.Extents(func(from, to int) bool {
			return whole || slices.Contains(g.live[min(from/blockRows, len(g.live)):min((to+blockRows-1)/blockRows, len(g.live))], true)
		})...)
	}
	return g.source.fetch(extents)
}

// locatePages reads the offset indexes that the columns have.
func (g *group) locatePages(columns []*groupColumn) error {
	var indexed []*groupColumn
	var indexes []parquet.Extent
	for _, c := range columns {
		if extents, ok := c.pages.IndexExtents(); ok && !c.pages.Located() {
			indexed, indexes = append(indexed, c), append(indexes, extents...)
		}
	}
	err := g.source.fetch(indexes)
	for _, c := range indexed {
		if err == nil {
			err = c.pages.Locate()
		}
	}
	return err
}

// tryFilter unmarks the blocks without a wanted row. It gives up once most blocks have had one.
func (g *group) tryFilter() error {
	const fairSample = 12
	var arena vector.Arena
	defer arena.Release()
	f, rows := newFilter(g.task.scanner), g.newCursor()
	defer rows.close()
	tried, kept := 0, 0
	for block, live := range g.live {
		if tried >= fairSample && kept > tried*3/4 {
			return nil
		}
		if !live {
			continue
		}
		arena.Reset()
		rows.moveTo(block*blockRows, min((block+1)*blockRows, g.rows))
		passed, err := f.selectRows(&arena, rows, g.conditions, rows.rows, nil)
		if err != nil {
			return g.task.scanner.ctx.Err() // the real read will meet any other error
		}
		if tried++; passed > 0 {
			kept++
		}
		g.live[block] = passed > 0
	}
	if kept == 0 {
		g.live = nil
	}
	return nil
}
