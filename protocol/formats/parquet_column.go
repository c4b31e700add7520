package formats

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	pageEntries = 64 << 10
	pageBytes   = 256 << 10
	// Beyond these, a dictionary no longer stays in the processor's cache, and the column goes on without it.
	maxDictionaryValues = 16 << 10
	maxDictionaryBytes  = 1 << 20
	maxStatisticBytes   = 256
)

// columnChunk is one leaf's part of the row group that a lane is making.
type columnChunk struct {
	parquetLeaf
	writer *pageWriter
	// tooVaried stays set for later row groups.
	tooVaried bool

	// The page in hand has either ids or plain values.
	entries                int
	repetition, definition []uint8
	ids                    []uint32
	plain                  []byte

	dictionary                 *hashing.Table
	dictionaryBytes            int
	dictionaryPage, pages      []byte
	total, nulls, uncompressed int
	least, greatest            *vector.Vector
	sawNaN, hasCoded           bool
}

func (c *columnChunk) reset() {
	*c = columnChunk{
		parquetLeaf: c.parquetLeaf, writer: c.writer, tooVaried: c.tooVaried, repetition: c.repetition, definition: c.definition,
		ids: c.ids, plain: c.plain, dictionaryPage: c.dictionaryPage[:0], pages: c.pages[:0],
	}
}

func (c *columnChunk) add(a *vector.Arena, v *vector.Vector, at levels) (err error) {
	nulls := v.NullMask(a)
	if c.portable.Kind == types.Nothing {
		nulls = slices.Repeat([]uint8{1}, v.Len)
	}
	if c.addLevels(at, nulls); nulls != nil {
		v = v.Take(a, vector.SelectZeros(a, nulls[:v.Len]))
	}
	c.entries, c.total, c.nulls = c.entries+at.count, c.total+at.count, c.nulls+at.count-v.Len
	switch {
	case v.Len == 0:
	case c.tooVaried || c.physical == format.Boolean:
		c.plain, err = c.appendPlain(c.plain, a, v)
	default:
		err = c.addCoded(a, v)
	}
	if err == nil && (c.entries >= pageEntries || len(c.plain) >= pageBytes || c.tooVaried && len(c.ids) > 0) {
		return c.endPage()
	}
	return err
}

func (c *columnChunk) addLevels(at levels, nulls []uint8) {
	start := len(c.definition)
	c.repetition, c.definition = append(c.repetition, at.repetition...), append(c.definition, at.definition...)
	switch {
	case !c.optional:
	case at.depth == 0:
		c.definition = slices.Grow(c.definition, at.count)[:start+at.count]
		if nulls == nil {
			simd.Fill(c.definition[start:], 1)
		} else {
			simd.Not(c.definition[start:], nulls)
		}
	default:
		row := 0
		for i, defined := range at.definition {
			if defined == at.depth {
				c.definition[start+i] += simd.Bit(nulls == nil || nulls[row] == 0)
				row++
			}
		}
	}
}

func (c *columnChunk) addCoded(a *vector.Arena, v *vector.Vector) error {
	if c.dictionary == nil {
		c.dictionary = hashing.New([]*types.Type{v.Type}, nil)
	}
	known := c.dictionary.Len()
	c.ids = append(c.ids, c.dictionary.Insert(a, []*vector.Vector{v})...)
	c.dictionaryBytes += c.dictionary.Keys(a, vector.Sequence(a, known, c.dictionary.Len()))[0].Size()
	c.tooVaried = c.dictionary.Len() > maxDictionaryValues || c.dictionaryBytes > maxDictionaryBytes
	if c.tooVaried && !c.hasCoded { // no page refers to the dictionary yet, so the chunk can do without one
		var err error
		c.plain, err = c.appendPlain(c.plain, a, c.dictionary.Keys(a, c.ids)[0])
		c.ids, c.dictionary, c.dictionaryBytes = c.ids[:0], nil, 0
		return err
	}
	return nil
}

// appendPlain also takes note of the extremes. Booleans stay a byte each until their page ends.
func (c *columnChunk) appendPlain(out []byte, a *vector.Arena, v *vector.Vector) ([]byte, error) {
	v, err := toPortable(a, v, c.portable)
	if err != nil {
		return out, err
	}
	c.noteExtremes(v)
	return appendParquetValues(out, v, c.physical), nil
}

func appendParquetValues(out []byte, v *vector.Vector, physical format.Type) []byte {
	switch layout := v.Type.Layout(); {
	case physical == format.ByteArray:
		for row, start := range v.Starts[:v.Len] {
			out = simd.Append(binary.LittleEndian.AppendUint32(out, v.Ends[row]-start), v.Data, start, v.Ends[row])
		}
	case layout == types.Bytes:
		for row := range v.Len {
			out = append(out, v.Bytes(row)...)
		}
	case layout == types.I128:
		for _, n := range vector.Values[types.Int128](v) {
			out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out, uint64(n.Hi)), n.Lo)
		}
	case physical == format.Int32 && layout.Width() != 4:
		for row := range v.Len {
			out = binary.LittleEndian.AppendUint32(out, uint32(v.Int(row)))
		}
	default:
		out = append(out, v.Data[:v.Len*layout.Width()]...)
	}
	return out
}

func integerExtremes[T types.Integer](v *vector.Vector) (*vector.Vector, int, int) {
	low, high := simd.MinMax(vector.Values[T](v))
	return vector.Of(v.Type, low, high), 0, 1
}

func floatExtremes[T types.Float](v *vector.Vector) (*vector.Vector, int, int) {
	values := vector.Values[T](v)
	low, high := slices.Min(values), slices.Max(values) // NaN if any value is
	if low == 0 {
		low = T(math.Copysign(0, -1)) // the format wants zeros to cover both signs
	}
	if high == 0 {
		high = 0
	}
	return vector.Of(v.Type, low, high), 0, 1
}

// extremesOf returns the rows of the least and the greatest value, which may be in another vector.
func extremesOf(v *vector.Vector) (_ *vector.Vector, least, greatest int) {
	switch v.Type.Layout() {
	case types.U8:
		return integerExtremes[uint8](v)
	case types.I32:
		return integerExtremes[int32](v)
	case types.I64:
		return integerExtremes[int64](v)
	case types.U64:
		return integerExtremes[uint64](v)
	case types.F32:
		return floatExtremes[float32](v)
	case types.F64:
		return floatExtremes[float64](v)
	case types.Bytes:
		low, high := v.Bytes(0), v.Bytes(0)
		for row := range v.Len {
			if value := v.Bytes(row); bytes.Compare(value, low) < 0 {
				low, least = value, row
			} else if bytes.Compare(value, high) > 0 {
				high, greatest = value, row
			}
		}
		return v, least, greatest
	}
	for row := range v.Len {
		if vector.Compare(v, row, v, least) < 0 {
			least = row
		} else if vector.Compare(v, row, v, greatest) > 0 {
			greatest = row
		}
	}
	return v, least, greatest
}

func (c *columnChunk) noteExtremes(v *vector.Vector) {
	v, least, greatest := extremesOf(v)
	c.sawNaN = c.sawNaN || v.Type.IsFloat() && math.IsNaN(v.Float(least))
	if c.least == nil || vector.Compare(v, least, c.least, 0) < 0 {
		c.least = v.Slice(nil, least, least+1).Clone()
	}
	if c.greatest == nil || vector.Compare(v, greatest, c.greatest, 0) > 0 {
		c.greatest = v.Slice(nil, greatest, greatest+1).Clone()
	}
}

func (p *pageWriter) appendLevels(levels []uint8, highest uint8) (err error) {
	if highest > 0 {
		p.encoded, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(p.encoded, levels)
		p.body = append(binary.LittleEndian.AppendUint32(p.body, uint32(len(p.encoded))), p.encoded...)
	}
	return err
}

func (c *columnChunk) endPage() (err error) {
	w := c.writer
	w.body = w.body[:0]
	if err := w.appendLevels(c.repetition, c.lists); err != nil {
		return err
	}
	if err := w.appendLevels(c.definition, c.lists+simd.Bit(c.optional)); err != nil {
		return err
	}
	page := format.DataPageHeader{
		NumValues: int32(c.entries), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(c.pageNulls())},
	}
	switch {
	case len(c.ids) > 0:
		if w.encoded, err = new(rle.DictionaryEncoding).EncodeInt32(w.encoded, memory.Cast[int32](c.ids)); err != nil {
			return err
		}
		w.body, page.Encoding, c.hasCoded = append(w.body, w.encoded...), format.RLEDictionary, true
	case c.physical == format.Boolean:
		w.body = appendBits(w.body, c.plain)
	case len(w.body) == 0:
		w.body, c.plain = c.plain, w.body
	default:
		w.body = append(w.body, c.plain...)
	}
	var size int
	c.pages, size, err = w.append(c.pages, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(page)}, w.body)
	c.uncompressed += size
	c.entries, c.repetition, c.definition, c.ids, c.plain = 0, c.repetition[:0], c.definition[:0], c.ids[:0], c.plain[:0]
	return err
}

func (c *columnChunk) pageNulls() int {
	return len(c.definition) - bytes.Count(c.definition, []byte{c.lists + simd.Bit(c.optional)})
}

func (c *columnChunk) seal(a *vector.Arena) (err error) {
	if c.entries > 0 {
		err = c.endPage()
	}
	if err != nil || c.dictionary == nil {
		return err
	}
	w, count := c.writer, c.dictionary.Len()
	if w.body, err = c.appendPlain(w.body[:0], a, c.dictionary.Keys(a, vector.Sequence(a, 0, count))[0]); err != nil {
		return err
	}
	page := format.DictionaryPageHeader{NumValues: int32(count), Encoding: format.Plain}
	var size int
	c.dictionaryPage, size, err = w.append(c.dictionaryPage, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(page)}, w.body)
	c.uncompressed, c.dictionary = c.uncompressed+size, nil
	return err
}

// describe returns the metadata of a sealed chunk that starts at an offset.
func (c *columnChunk) describe(offset int64) format.ColumnMetaData {
	m := format.ColumnMetaData{
		Type: c.physical, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: c.path,
		Codec: c.writer.codec.CompressionCodec(), NumValues: int64(c.total), TotalUncompressedSize: int64(c.uncompressed),
		TotalCompressedSize: int64(len(c.dictionaryPage) + len(c.pages)), DataPageOffset: offset + int64(len(c.dictionaryPage)),
		Statistics: format.Statistics{NullCount: int64(c.nulls)},
	}
	if c.hasCoded {
		m.DictionaryPageOffset, m.Encoding = offset, append(m.Encoding, format.RLEDictionary)
	}
	if c.least != nil && !c.sawNaN && c.least.Size()+c.greatest.Size() <= 2*maxStatisticBytes {
		bare := c.physical
		if bare == format.ByteArray {
			bare = format.FixedLenByteArray // which has no length before it
		}
		m.Statistics.MinValue, m.Statistics.MaxValue = appendParquetValues([]byte{}, c.least, bare), appendParquetValues([]byte{}, c.greatest, bare)
	}
	return m
}
