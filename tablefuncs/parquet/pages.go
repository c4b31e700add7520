package parquet

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/vector"
)

// pageTable locates a chunk's pages. It comes from the offset index or, without one, from a walk over the headers.
type pageTable struct {
	// dictionary has a size of 0 if there is none.
	dictionary Extent
	extents    []Extent
	// rows holds each page's first row and then the chunk's count. It is nil where pages may start within a row.
	rows []int
	// statistics is nil if the pages have none.
	statistics []statistics
	// fromIndex is set if statistics is yet to be read from the column index.
	fromIndex bool
	bounds    atomic.Pointer[signedBounds]
}

// pageOf returns the page that holds a row.
func (t *pageTable) pageOf(row int) int { return sort.SearchInts(t.rows, row+1) - 1 }

// leafColumn is one leaf in one row group of one query. It is safe for concurrent use.
type leafColumn struct {
	*leaf
	*chunk
	column *Column

	finding    sync.Mutex
	dictionary func() (*dictionary, error)
}

func (c *leafColumn) hasOffsetIndex() bool {
	return c.OffsetIndexOffset > 0 && c.column.file.holds(c.offsetIndexExtent())
}

func (c *chunk) offsetIndexExtent() Extent {
	return Extent{c.OffsetIndexOffset, int64(c.OffsetIndexLength)}
}

func (c *chunk) columnIndexExtent() Extent {
	return Extent{c.ColumnIndexOffset, int64(c.ColumnIndexLength)}
}

// table finds the chunk's pages, if no query has yet. Where the chunk's bytes are at hand, the index is not worth a read.
func (c *leafColumn) table(preferIndex bool) (t *pageTable, err error) {
	if t = c.pages.Load(); t != nil {
		return t, nil
	}
	c.finding.Lock()
	defer c.finding.Unlock()
	if t = c.pages.Load(); t != nil {
		return t, nil
	}
	if c.hasOffsetIndex() && preferIndex {
		t, err = c.readOffsetIndex()
	} else {
		t, err = c.walkHeaders()
	}
	if err == nil {
		t.fromIndex = c.ColumnIndexOffset > 0 && t.statistics == nil && c.column.file.holds(c.columnIndexExtent())
		c.pages.Store(t)
	}
	return t, err
}

func (c *leafColumn) readOffsetIndex() (*pageTable, error) {
	data, err := c.column.source.Bytes(nil, c.offsetIndexExtent())
	if err != nil {
		return nil, err
	}
	var index offsetIndex
	if _, err := decodeThrift(data, &index); err != nil || len(index.Pages) == 0 {
		return c.walkHeaders()
	}
	t := &pageTable{dictionary: Extent{c.extent.Offset, index.Pages[0].Offset - c.extent.Offset}}
	for _, page := range index.Pages {
		extent := Extent{page.Offset, int64(page.CompressedPageSize)}
		if extent.Offset < c.extent.Offset || !c.column.file.holds(extent) {
			return c.walkHeaders()
		}
		t.extents, t.rows = append(t.extents, extent), append(t.rows, int(page.FirstRowIndex))
	}
	if t.rows = append(t.rows, c.column.rows); t.rows[0] != 0 || !slices.IsSorted(t.rows) {
		return c.walkHeaders()
	}
	return t, nil
}

func (c *leafColumn) walkHeaders() (*pageTable, error) {
	var arena vector.Arena
	defer arena.Release()
	t := &pageTable{rows: []int{0}}
	described := false
	for at, entries := c.extent.Offset, 0; int64(entries) < c.Meta.NumValues; {
		arena.Reset()
		header, extent, err := c.readHeader(&arena, at)
		if err != nil {
			return nil, err
		}
		at = extent.End()
		count, stats := header.V1.NumValues, header.V1.Statistics
		if header.Type == format.DataPageV2 {
			count, stats = header.V2.NumValues, header.V2.Statistics
		}
		switch {
		case header.Type == format.DictionaryPage:
			t.dictionary = extent
		case count > 0:
			entries += int(count)
			described = described || stats.Min.Valid || stats.LegacyMin.Valid
			t.extents, t.rows, t.statistics = append(t.extents, extent), append(t.rows, entries), append(t.statistics, stats.kept())
		}
	}
	if !described || c.levels.repetition > 0 {
		t.statistics = nil
	}
	if c.levels.repetition > 0 {
		t.rows = nil
	} else if t.rows[len(t.rows)-1] < c.column.rows {
		return nil, corrupt("the column has fewer rows than its row group")
	}
	return t, nil
}

// longestKeptBound keeps the statistics of pages from filling the metadata cache.
const longestKeptBound = 128

// kept returns statistics that no longer share the header's bytes.
func (s statistics) kept() statistics {
	for _, bound := range []*optionalText{&s.Min, &s.Max, &s.LegacyMin, &s.LegacyMax} {
		if len(bound.V) > longestKeptBound {
			*bound = optionalText{}
		}
		bound.V = strings.Clone(bound.V)
	}
	return s
}

const (
	headerGuess   = 512
	longestHeader = 16 << 20
)

// readHeader returns the header at an offset, and the extent of its whole page.
func (c *leafColumn) readHeader(a *vector.Arena, at int64) (*pageHeader, Extent, error) {
	// Old writers left the dictionary's header out of the chunk's size, so only the file's end is a firm limit.
	rest := c.column.file.size - at
	size := int64(headerGuess)
	if inChunk := c.extent.End() - at; inChunk > 0 {
		size = min(size, inChunk)
	}
	for ; ; size *= 16 {
		data, err := c.column.source.Bytes(a, Extent{at, min(size, rest)})
		if err != nil {
			return nil, Extent{}, err
		}
		header := new(pageHeader)
		length, err := decodeThrift(data, header)
		extent := Extent{at, int64(length) + int64(header.CompressedSize)}
		switch {
		case err == nil && header.CompressedSize >= 0 && extent.Size <= rest:
			return header, extent, nil
		case err == nil || size >= min(rest, longestHeader):
			return nil, Extent{}, corrupt("there is no page header at offset %d", at)
		}
	}
}
