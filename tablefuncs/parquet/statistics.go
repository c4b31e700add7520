package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
)

// Bounds returns those of the column, or of its field at a path through tuples, in each row group. They may be nil.
func (p *Projection) Bounds(path ...int) *prune.Bounds {
	at := p.root
	for ; len(path) > 0 && at.node != nil; path = path[1:] {
		at = at.children[path[0]]
	}
	if at.node == nil || at.field.Type.IsContainer() {
		return nil
	}
	l, groups := p.leaves[at.leaf], p.file.Groups
	return l.boundsOf(len(groups), func(i int) (*statistics, int64) { return &groups[i].chunks[l.leaf].Meta.Statistics, groups[i].Rows })
}

// signedBounds are bounds under one projection.
type signedBounds struct {
	signature string
	*prune.Bounds
}

// PageBounds returns the bounds in each page, or nil, and each page's first row followed by the number of rows.
func (c *Column) PageBounds() (_ *prune.Bounds, rows []int, err error) {
	defer recoverCorrupt(&err)
	if c.scalar() == nil {
		return nil, nil, nil
	}
	chunk := c.chunks[0]
	t, err := chunk.table(true)
	if err != nil {
		return nil, nil, err
	}
	if known := t.bounds.Load(); known != nil && known.signature == c.Signature {
		return known.Bounds, t.rows, nil
	}
	stats := t.statistics
	if t.fromIndex {
		if stats, err = chunk.readColumnIndex(t); err != nil {
			return nil, nil, err
		}
	}
	known := &signedBounds{signature: c.Signature}
	if stats != nil {
		known.Bounds = chunk.boundsOf(len(stats), func(i int) (*statistics, int64) { return &stats[i], int64(t.rows[i+1] - t.rows[i]) })
	}
	t.bounds.Store(known)
	return known.Bounds, t.rows, nil
}

// readColumnIndex returns nil for an index that does not match the pages.
func (c *leafColumn) readColumnIndex(t *pageTable) ([]statistics, error) {
	data, err := c.column.source.Bytes(nil, c.columnIndexExtent())
	if err != nil {
		return nil, err
	}
	var index columnIndex
	pages := len(t.extents)
	if _, err := decodeThrift(data, &index); err != nil || len(index.NullPages) != pages || len(index.Min) != pages || len(index.Max) != pages {
		return nil, nil //nolint:nilerr // the pages can be read without it
	}
	stats := make([]statistics, pages)
	for i := range stats {
		if len(index.NullCounts) == pages {
			stats[i].NullCount.V, stats[i].NullCount.Valid = index.NullCounts[i], index.NullCounts[i] >= 0
		}
		stats[i].Min = optionalText{V: index.Min[i], Valid: !index.NullPages[i]}
		stats[i].Max = optionalText{V: index.Max[i], Valid: !index.NullPages[i]}
	}
	return stats, nil
}

func (l *leaf) boundsOf(zones int, zone func(int) (stats *statistics, rows int64)) *prune.Bounds {
	physical, ordered := l.physicalType(), l.keepsOrder()
	sides := [2]*vector.Builder{vector.NewBuilder(physical, nil), vector.NewBuilder(physical, nil)}
	facts := make([]prune.Facts, zones)
	var bounded []uint32
	for i := range facts {
		s, rows := zone(i)
		noNulls := l.levels.definition == 0 || s.NullCount.Valid && s.NullCount.V == 0
		facts[i] = prune.NoNulls.If(noNulls) | prune.NoNaNs.If(s.NaNCount.Valid && s.NaNCount.V == 0 && ordered)
		low, high := s.Min, s.Max
		if !low.Valid || !high.Valid || !l.trust.current {
			low, high = s.LegacyMin, s.LegacyMax
			low.Valid = low.Valid && l.trust.legacy
		}
		switch {
		case s.NullCount.V == rows && !low.Valid:
			facts[i] |= prune.AllNull
		case !ordered || !l.isValue(low) || !l.isValue(high):
		case noNulls || l.target.Nullable: // otherwise NULL is read as a default, which the bounds leave out
			exact := l.size > 0 && !l.target.IsString() && !l.target.IsFloat() &&
				(s.MinExact.V || !s.MinExact.Valid) && (s.MaxExact.V || !s.MaxExact.Valid)
			facts[i] |= prune.Bounded | prune.Exact.If(exact)
			appendPhysical(sides[0], low.V)
			appendPhysical(sides[1], high.V)
			bounded = append(bounded, uint32(i))
		}
	}
	var bounds [2]*vector.Vector
	for i, side := range sides {
		converted, err := l.apply(nil, side.Vector())
		if err != nil {
			return nil
		}
		if bounds[i] = converted; len(bounded) < zones {
			bounds[i] = converted.Scatter(nil, bounded, zones)
		}
	}
	return prune.NewBounds(bounds[0], bounds[1], facts)
}

// isValue reports whether a bound is present and of the right length.
func (l *leaf) isValue(bound optionalText) bool {
	if l.physical == format.Boolean {
		return bound.Valid && (bound.V == "\x00" || bound.V == "\x01")
	}
	return bound.Valid && (l.size == 0 || len(bound.V) == l.size)
}

func appendPhysical(b *vector.Builder, value string) {
	if b.Type().Layout() == types.Bytes {
		b.AppendString(value)
		return
	}
	var word [8]byte
	copy(word[:], value)
	b.AppendInt(int64(binary.LittleEndian.Uint64(word[:]))) // which copies a float's bits too
}

// Bloom is a column's bloom filter in one row group. An empty one rules out nothing.
type Bloom []byte

// Size returns the filter's bytes.
func (b Bloom) Size() int { return len(b) }

// BloomOffset returns where the column's filter in a row group starts, or 0 if there is none that can be used.
func (p *Projection) BloomOffset(group int) int64 {
	l := p.scalar()
	if l == nil || !l.hashable() {
		return 0
	}
	return max(p.file.Groups[group].chunks[l.leaf].Meta.BloomFilterOffset, 0)
}

// hashable reports whether each value of the table's type comes from one stored value that can be worked out.
func (l *leaf) hashable() bool {
	switch {
	case !l.target.Nullable && l.levels.definition > 0:
		return false
	case l.physical == format.Int32 || l.physical == format.Int64:
		return l.target.Layout().IsInteger() && (l.q == nil || l.target.IsInteger() && l.keepsOrder())
	}
	return l.q == nil && l.target.Layout() == types.Bytes
}

// ReadBloom reads the filter at an offset.
func (f *File) ReadBloom(source Source, offset int64) (Bloom, error) {
	const firstRead = 32 << 10
	if offset >= f.size {
		return nil, nil
	}
	data, err := source.Bytes(nil, Extent{offset, min(firstRead, f.size-offset)})
	if err != nil {
		return nil, err
	}
	var header bloomHeader
	length, err := decodeThrift(data, &header)
	bits := Extent{offset + int64(length), int64(header.NumBytes)}
	switch {
	case err != nil || !f.holds(bits) || bits.Size%bloom.BlockSize != 0,
		header.Algorithm != splitBlocks || header.Hash != xxHash || header.Compression != uncompressedBits:
		return nil, nil //nolint:nilerr // the rows can be read without it
	case int(bits.Size) <= len(data)-length:
		return append(Bloom(nil), data[length:][:bits.Size]...), nil
	}
	return source.Bytes(nil, bits)
}

// MayContain reports whether a filter of this column may hold any of the values.
func (p *Projection) MayContain(filter Bloom, values *vector.Vector) bool {
	if len(filter) == 0 {
		return true
	}
	blocks, l := bloom.MakeSplitBlockFilter(filter), p.scalar()
	var hasher bloom.XXH64
	for row := range values.Len {
		var hash uint64
		switch {
		case l.physical == format.Int32:
			hash = hasher.Sum64Uint32(uint32(values.Int(row)))
		case l.physical == format.Int64:
			hash = hasher.Sum64Uint64(uint64(values.Int(row)))
		case l.target.Kind == types.UUID:
			hash = hasher.Sum64Uint128(schema.SwapUUID(values.Bytes(row)))
		default:
			hash = hasher.Sum64(values.Bytes(row))
		}
		if blocks.Check(hash) {
			return true
		}
	}
	return false
}
