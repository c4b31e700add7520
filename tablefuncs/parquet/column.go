package parquet

import (
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/memory"
	"floegate/exec/vector"
)

// Column is a projection in one row group. It is safe for concurrent use.
type Column struct {
	*Projection
	source  Source
	account *memory.Account
	rows    int
	chunks  []*leafColumn
}

// Open prepares to read the column in a row group. The account's limits bound the size of a page.
func (p *Projection) Open(group int, source Source, account *memory.Account) *Column {
	g := &p.file.Groups[group]
	c := &Column{Projection: p, source: source, account: account, rows: int(g.Rows)}
	for _, l := range p.leaves {
		chunk := &leafColumn{leaf: l, chunk: &g.chunks[l.leaf], column: c}
		chunk.dictionary = sync.OnceValues(chunk.readDictionary)
		c.chunks = append(c.chunks, chunk)
	}
	return c
}

// IndexExtents returns what Locate and PageBounds would read. It is not ok if they would have to read the column itself.
func (c *Column) IndexExtents() (extents []Extent, ok bool) {
	for _, chunk := range c.chunks {
		t := chunk.pages.Load()
		if t == nil {
			if !chunk.hasOffsetIndex() {
				return nil, false
			}
			extents = append(extents, chunk.offsetIndexExtent())
		}
		unread := t == nil || t.fromIndex && t.bounds.Load() == nil
		if unread && chunk.ColumnIndexOffset > 0 && c.file.holds(chunk.columnIndexExtent()) {
			extents = append(extents, chunk.columnIndexExtent())
		}
	}
	return extents, true
}

// Locate finds the column's pages, by the offset index if there is one.
func (c *Column) Locate() (err error) {
	defer recoverCorrupt(&err)
	for _, chunk := range c.chunks {
		if _, err := chunk.table(true); err != nil {
			return err
		}
	}
	return nil
}

// Extents returns the bytes needed to read the ranges of rows that are wanted. Unless its pages are located, that is
// the whole column.
func (c *Column) Extents(wanted func(from, to int) bool) (extents []Extent) {
	for _, chunk := range c.chunks {
		t := chunk.pages.Load()
		if t == nil || t.rows == nil {
			extents = append(extents, chunk.extent)
			continue
		}
		if t.dictionary.Size > 0 {
			extents = append(extents, t.dictionary)
		}
		for i, extent := range t.extents {
			if wanted(t.rows[i], t.rows[i+1]) {
				extents = append(extents, extent)
			}
		}
	}
	return extents
}

// Dictionary returns a vector that holds every value of the column, if all its pages are known to be
// dictionary-encoded and there is a small one. Otherwise it returns nil.
func (c *Column) Dictionary() (*vector.Vector, error) {
	if c.scalar() == nil {
		return nil, nil
	}
	const smallShare = 8
	chunk := c.chunks[0]
	isPlain := func(pages encodingStats) bool {
		return pages.PageType != format.DictionaryPage && !isDictionary(pages.Encoding)
	}
	size := chunk.Meta.DataPageOffset - chunk.extent.Offset
	if stats := chunk.Meta.EncodingStats; len(stats) == 0 || slices.ContainsFunc(stats, isPlain) || size <= 0 || size > chunk.extent.Size/smallShare {
		return nil, nil
	}
	d, err := chunk.dictionary()
	if err != nil {
		return nil, err
	}
	return chunk.usualBase(d), nil
}

// Located reports whether the column's pages are known.
func (c *Column) Located() bool {
	return !slices.ContainsFunc(c.chunks, func(chunk *leafColumn) bool { return chunk.pages.Load() == nil })
}
