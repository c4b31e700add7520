package scan

import (
	"sync"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/packed"
	"floegate/tablefuncs/parquet"
)

// groupColumn is one column of a row group. With neither a constant nor a projection, it is the row number.
type groupColumn struct {
	group      *group
	position   int
	name       string
	typ        *types.Type
	constant   *vector.Vector
	projection *parquet.Projection
	// cached is set if the data cache held the column when the group was planned, and pages unless that is enough.
	pages  *parquet.Column
	cached *packed.Chunk

	deciding sync.Once
	fills    bool
	fill     func() (*packed.Chunk, error)
}

// largestCached keeps a chunk's text within 32-bit offsets.
const largestCached = 1 << 30

// isStored reports whether the column's values have to come from the file or the cache.
func (c *groupColumn) isStored() bool { return c.projection != nil && c.constant == nil }

// key includes the deleted rows, since a cached chunk leaves them out. They must be known by now.
func (c *groupColumn) key() cache.Key {
	return cache.Key{Scope: c.group.task.file.scope, Name: c.projection.Signature + c.group.deleted.digest, Part: [2]int64{int64(c.group.index)}}
}

func (c *groupColumn) findCached() {
	s := c.group.task.scanner
	if c.isStored() && c.usesCache() {
		c.cached, _ = s.caches.Data.Get(c.key()).(*packed.Chunk)
	}
	// A chunk keeps its shared dictionary alive, so it is used only while the cache holds and counts that too.
	if c.cached != nil && c.cached.Shared() != nil && s.caches.Data.Get(c.sharedKey()) != cache.Value(c.cached.Shared()) {
		s.caches.Data.Delete(c.key())
		c.cached = nil
	}
	if c.cached != nil {
		s.chunks[c.position].lead.Add(1)
	} else {
		s.chunks[c.position].lead.Add(-1)
	}
}

func (c *groupColumn) sharedKey() cache.Key {
	s := c.group.task.scanner
	return cache.Key{Scope: s.Location.Identity(), Kind: "dictionary", Name: s.Location.Path + "\x00" + s.Generation + c.name + c.typ.String()}
}

func (c *groupColumn) usesCache() bool {
	t := c.group.task
	return t.scanner.q.Settings.UseDataCache && t.scanner.Generation+t.Version != ""
}

func (c *groupColumn) pack() (*packed.Chunk, error) {
	reader := c.pages.NewReader()
	defer reader.Close()
	s := c.group.task.scanner
	shared, err := cache.Load(s.ctx, s.caches.Data, c.sharedKey(), func() (*packed.Shared, error) {
		return packed.NewShared(c.typ, int(min(s.caches.Data.Stats().Capacity/8, largestCached))), nil
	})
	if err != nil {
		return nil, err
	}
	defer s.caches.Data.Put(c.sharedKey(), shared) // at its new size
	return packed.Build(c.typ, c.group.rows, shared, func(a *vector.Arena, from, to int) (*vector.Vector, error) {
		if err := c.group.task.scanner.ctx.Err(); err != nil {
			return nil, err
		}
		v, err := reader.Read(a, from, to, nil)
		if kept := c.group.deleted.kept(a, from, to); kept != nil && err == nil {
			v = v.Take(a, vector.Select(a, kept))
		}
		return v, err
	})
}

// cursor is one goroutine's place in a row group: the rows from to to-1, within one block, less the deleted ones.
type cursor struct {
	group    *group
	from, to int
	// rows is how many remain, and packedFrom is where they start in a cached chunk.
	rows, packedFrom int
	// remaining are their distances from the first, once a column has needed that.
	remaining []uint32
	// A column that has been read has a chunk or a reader.
	chunks  []*packed.Chunk
	readers []*parquet.Reader
}

func (g *group) newCursor() *cursor {
	c := &cursor{group: g, chunks: make([]*packed.Chunk, len(g.columns)), readers: make([]*parquet.Reader, len(g.columns))}
	for position, column := range g.columns {
		c.chunks[position] = column.cached
	}
	return c
}

func (c *cursor) moveTo(from, to int) {
	deleted := c.group.deleted
	c.from, c.to, c.remaining = from, to, nil
	c.rows, c.packedFrom = to-from-deleted.count(from, to), from-deleted.count(from/blockRows*blockRows, from)
}

// stored turns a selection among the remaining rows into one among those in the file.
func (c *cursor) stored(a *vector.Arena, selection []uint32) []uint32 {
	if c.rows == c.to-c.from {
		return selection
	}
	if c.remaining == nil {
		c.remaining = vector.Select(a, c.group.deleted.kept(a, c.from, c.to))
	}
	if selection == nil {
		return c.remaining
	}
	rows := vector.Alloc[uint32](a, len(selection))
	simd.Gather(rows, c.remaining, selection)
	return rows
}

// sparseShare is how few of a block's rows must be wanted for the read to count as a look-up.
const sparseShare = 256

// start chooses how to read a column, when its first rows are wanted.
func (c *cursor) start(position int, selection []uint32) (err error) {
	g, column := c.group, c.group.columns[position]
	if column.fillsCache(g.isSparse() || selection != nil && sparseShare*len(selection) < c.to-c.from) {
		c.chunks[position], err = column.fill()
		return err
	}
	c.readers[position] = column.pages.NewReader()
	if !g.source.remote {
		return column.pages.Locate()
	}
	return nil
}

// read implements rowSource. Numbers come flat, since kernels are faster on those than on a dictionary,
// unless it is the whole table's.
func (c *cursor) read(a *vector.Arena, position int, selection []uint32) (v *vector.Vector, err error) {
	column, rows := c.group.columns[position], c.rows
	if selection != nil {
		rows = len(selection)
	}
	switch {
	case column.constant != nil:
		return vector.NewConstant(a, column.constant, rows), nil
	case column.projection == nil:
		return rowNumbers(a, c.group.task.file.Groups[c.group.index].FirstRow+int64(c.from), rows, c.stored(a, selection)), nil
	case c.chunks[position] == nil && c.readers[position] == nil:
		if err := c.start(position, selection); err != nil {
			return nil, c.group.task.describe(err)
		}
	}
	if chunk := c.chunks[position]; chunk != nil {
		v = chunk.Read(a, c.packedFrom, c.packedFrom+c.rows, selection)
	} else if v, err = c.readers[position].Read(a, c.from, c.to, c.stored(a, selection)); err != nil {
		return nil, c.group.task.describe(err)
	}
	if v.Encoding == vector.Dictionary && v.Type.Layout() != types.Bytes && !v.Base.Distinct {
		return v.Unwrap(a), nil
	}
	return v, nil
}

func rowNumbers(a *vector.Arena, first int64, rows int, selection []uint32) *vector.Vector {
	if selection == nil {
		selection = vector.Sequence(a, 0, rows)
	}
	v, numbers := vector.Make[int64](a, virtualColumns[rowNumberColumn].Type, rows)
	for i, row := range selection {
		numbers[i] = first + int64(row)
	}
	return v
}

func (c *cursor) close() {
	for _, reader := range c.readers {
		if reader != nil {
			reader.Close()
		}
	}
}
