package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/fault"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet/kernels"
)

// run is some consecutive entries of a leaf.
type run struct {
	// values has a row for each entry that has a slot, NULL or not.
	values *vector.Vector
	// The levels are nil unless the leaf keeps them.
	definitions, repetitions []uint8
}

// page is a decoded data page, in memory of its own.
type page struct {
	run
	index int
	arena vector.Arena
}

// pageData is a page after decompression.
type pageData struct {
	entries                          int
	encoding                         format.Encoding
	definitions, repetitions, values []byte
}

// largePage is the size from which a page's claims are checked against the query's memory.
const largePage = 16 << 20

func (c *leafColumn) readPage(a *vector.Arena, extent Extent) (p pageData, err error) {
	data, err := c.column.source.Bytes(a, extent)
	if err != nil {
		return p, err
	}
	var header pageHeader
	length, err := decodeThrift(data, &header)
	if err != nil || header.CompressedSize < 0 || int(header.CompressedSize) > len(data)-length {
		return p, corrupt("there is no page header at offset %d", extent.Offset)
	}
	data = data[length:][:header.CompressedSize]
	if header.CRC.Valid && crc32.ChecksumIEEE(data) != uint32(header.CRC.V) {
		return p, fault.ChecksumDoesntMatch.Errorf("the page at offset %d fails its checksum", extent.Offset)
	}
	p.entries = int(max(header.V1.NumValues, header.V2.NumValues, header.Dictionary.NumValues))
	size, codec := int(header.UncompressedSize), c.Meta.Codec
	if need := size + 8*p.entries; need > largePage {
		if err := c.column.account.CheckRoom(int64(need)); err != nil {
			return p, err
		}
	}
	switch header.Type {
	case format.DataPageV2:
		v2 := &header.V2
		p.encoding, p.repetitions = v2.Encoding, data[:v2.RepetitionLength]
		p.definitions = data[v2.RepetitionLength:][:v2.DefinitionLength]
		levelBytes := len(p.repetitions) + len(p.definitions)
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
		p.values, err = decompress(a, codec, data[levelBytes:], size-levelBytes)
	case format.DataPage:
		p.encoding = header.V1.Encoding
		if p.values, err = decompress(a, codec, data, size); err == nil {
			p.repetitions = p.cutLevels(header.V1.RepetitionEncoding, c.levels.repetition)
			p.definitions = p.cutLevels(header.V1.DefinitionEncoding, c.levels.definition)
		}
	default:
		p.values, err = decompress(a, codec, data, size)
	}
	return p, err
}

// cutLevels takes one stream of levels from the front of a version 1 page, in the hybrid encoding.
func (p *pageData) cutLevels(encoding format.Encoding, highest uint8) (stream []byte) {
	data := slices.Clip(p.values)
	switch {
	case highest == 0:
	case encoding != format.BitPacked:
		stream = data[4:][:binary.LittleEndian.Uint32(data)]
		p.values = p.values[4+len(stream):]
	default: // the deprecated encoding, whose bits run the other way; each level becomes a run of one
		width := bits.Len8(highest)
		for entry := range p.entries {
			level := uint8(0)
			for bit := entry * width; bit < (entry+1)*width; bit++ {
				level = level<<1 | data[bit/8]>>(7-bit%8)&1
			}
			stream = append(stream, 1<<1, level)
		}
		p.values = p.values[(p.entries*width+7)/8:]
	}
	return stream
}

func decodeLevels(a *vector.Arena, data []byte, count int, highest uint8) ([]uint8, error) {
	out := vector.Alloc[uint8](a, count+kernels.Slack)[:count]
	if highest == 0 {
		clear(out)
	} else if !kernels.DecodeLevels(out, data, uint(bits.Len8(highest))) {
		return nil, errShortPage
	}
	return out, nil
}

// atLeast returns the mask of the levels that reach a given one.
func atLeast(a *vector.Arena, levels []uint8, level uint8) []uint8 {
	mask := vector.Alloc[uint8](a, len(levels))
	simd.InRange(mask, levels, level, 255)
	return mask
}

// decodePage fills p from the page at an extent.
func (c *leafColumn) decodePage(p *page, extent Extent) error {
	a := &p.arena
	data, err := c.readPage(a, extent)
	if err != nil {
		return err
	}
	p.run = run{}
	slots, nulls, err := c.decodeNesting(a, &p.run, &data)
	if err != nil {
		return err
	}
	present := slots - simd.Count(nulls)
	if present == slots {
		nulls = nil
	} else if c.refusesNull {
		return fault.CannotInsertNullInOrdinaryColumn.Errorf("it has NULLs here, but cannot in the first file; give the structure")
	}
	if isDictionary(data.encoding) {
		p.values, err = c.decodeCodes(a, data.values, present, nulls)
	} else if p.values, err = c.decode(a, data.encoding, data.values, present); err == nil && nulls != nil {
		p.values = spread(a, p.values, nulls)
	}
	return err
}

// decodeNesting reads a page's levels. It returns the number of slots and, unless none is NULL, their mask.
func (c *leafColumn) decodeNesting(a *vector.Arena, r *run, data *pageData) (slots int, nulls []uint8, err error) {
	highest := c.levels
	if !c.keepsLevels && (highest.definition == 0 || kernels.IsOneRun(data.definitions, data.entries, highest.definition)) {
		return data.entries, nil, nil
	}
	definitions, err := decodeLevels(a, data.definitions, data.entries, highest.definition)
	if err == nil && c.keepsLevels {
		r.definitions = definitions
		r.repetitions, err = decodeLevels(a, data.repetitions, data.entries, highest.repetition)
	}
	if err != nil || highest.definition == 0 {
		return data.entries, nil, err
	}
	nulls = vector.Alloc[uint8](a, data.entries)
	if highest.slot == 0 {
		simd.InRange(nulls, definitions, 0, highest.definition-1)
		return data.entries, nulls, nil
	}
	hasSlot := atLeast(a, definitions, highest.slot)
	if highest.slot < highest.definition {
		if simd.InRange(nulls, definitions, highest.slot, highest.definition-1); simd.Any(nulls) {
			nulls = kernels.Compact(vector.Alloc[uint8](a, data.entries+1), nulls, hasSlot)
			return len(nulls), nulls, nil
		}
	}
	return simd.Count(hasSlot), nil, nil
}

func (c *leafColumn) decodeCodes(a *vector.Arena, data []byte, count int, nulls []uint8) (*vector.Vector, error) {
	d, err := c.dictionary()
	if err != nil {
		return nil, err
	}
	codes := vector.Alloc[uint32](a, count+kernels.Slack)[:count]
	if count > 0 && (len(data) == 0 || !kernels.DecodeCodes(codes, data[1:], uint(data[0]), uint32(d.entries.Len))) {
		return nil, corrupt("a page's dictionary codes are cut short or out of range")
	}
	if nulls == nil {
		return vector.NewDictionary(a, c.usualBase(d), codes), nil
	}
	return vector.NewDictionary(a, d.withNull(), spreadValues(a, codes, nulls, uint32(d.entries.Len))), nil
}

// dictionary is a decoded dictionary page, on the heap.
type dictionary struct {
	entries *vector.Vector
	// withNull returns the entries followed by the value of a missing row.
	withNull func() *vector.Vector
}

// usualBase keeps NULL out of the dictionary of a chunk that is said to have none.
func (c *leafColumn) usualBase(d *dictionary) *vector.Vector {
	count := c.Meta.Statistics.NullCount
	if c.levels.definition == c.levels.slot || count.Valid && count.V == 0 || c.levels.repetition > 0 {
		return d.entries
	}
	return d.withNull()
}

func (c *leafColumn) readDictionary() (_ *dictionary, err error) {
	defer recoverCorrupt(&err)
	t, err := c.table(false)
	if err != nil {
		return nil, err
	}
	entries := vector.NewBuilder(c.target, nil).Vector()
	if t.dictionary.Size > 0 {
		var arena vector.Arena
		defer arena.Release()
		data, err := c.readPage(&arena, t.dictionary)
		if err != nil {
			return nil, err
		}
		if entries, err = c.decode(nil, format.Plain, slices.Clone(data.values), data.entries); err != nil {
			return nil, err
		}
	}
	return &dictionary{entries, sync.OnceValue(func() *vector.Vector {
		nulls := make([]uint8, entries.Len+1)
		nulls[entries.Len] = 1
		return spread(nil, entries, nulls)
	})}, nil
}

// spread moves flat values apart, and gives the rows between them the type's default.
func spread(a *vector.Arena, v *vector.Vector, nulls []uint8) *vector.Vector {
	t := v.Type
	if t.Size > 0 || t.IsEnum() { // whose defaults are not zero or empty
		return v.Scatter(a, vector.SelectZeros(a, nulls), len(nulls))
	}
	out := a.Header(vector.Vector{Type: t, Len: len(nulls), Data: v.Data})
	if t.Nullable {
		out.Nulls = nulls
	}
	switch t.Layout().Width() {
	case 0:
		out.Starts, out.Ends = spreadValues(a, v.Starts, nulls, 0), spreadValues(a, v.Ends, nulls, 0)
	case 1:
		out.Data = spreadData[uint8](a, v, nulls)
	case 2:
		out.Data = spreadData[uint16](a, v, nulls)
	case 4:
		out.Data = spreadData[uint32](a, v, nulls)
	case 8:
		out.Data = spreadData[uint64](a, v, nulls)
	default:
		out.Data = spreadData[types.Int128](a, v, nulls)
	}
	return out
}

func spreadValues[T types.Fixed](a *vector.Arena, values []T, nulls []uint8, fill T) []T {
	out := vector.Alloc[T](a, len(nulls))
	kernels.Spread(out, values, nulls, fill)
	return out
}

func spreadData[T types.Fixed](a *vector.Arena, v *vector.Vector, nulls []uint8) []byte {
	data, _ := asBytes(spreadValues(a, vector.Values[T](v), nulls, *new(T)), nil)
	return data
}
