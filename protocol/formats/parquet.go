package formats

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Parquet is written from parquet-go's encodings and codecs, and not through a library's writer, so that each lane
// can make whole row groups by itself and dictionaries need not be expanded.

const parquetMagic = "PAR1"

func init() {
	register(Format{Name: "Parquet", ContentType: octets, Extensions: []string{".parquet"}, New: func(h Header) (Encoder, error) {
		return NewParquet(h, false)
	}})
}

var parquetCodecs = map[string]compress.Codec{
	"none": new(uncompressed.Codec), "snappy": new(fastSnappy), "zstd": &zstd.Codec{Level: zstd.SpeedFastest},
	"lz4": &lz4.Codec{Level: lz4.Fastest}, "gzip": &gzip.Codec{Level: gzip.BestSpeed},
}

// fastSnappy gives up some of the library codec's compression for speed.
type fastSnappy struct{ snappy.Codec }

func (*fastSnappy) Encode(out, data []byte) ([]byte, error) {
	return s2.EncodeSnappy(out[:cap(out)], data), nil
}

type parquetEncoder struct {
	parquetSchema
	codec     compress.Codec
	groupRows int
	groups    []format.RowGroup
	written   int64
}

// NewParquet returns the Parquet format's encoder. With fieldIDs, fields are numbered as in a new Iceberg table.
func NewParquet(h Header, fieldIDs bool) (Encoder, error) {
	schema, err := newParquetSchema(h.Columns, fieldIDs)
	return &parquetEncoder{
		parquetSchema: schema, codec: parquetCodecs[h.Settings.ParquetCompression],
		groupRows: max(h.Settings.ParquetRowGroupRows, 1), written: int64(len(parquetMagic)),
	}, err
}

func (*parquetEncoder) Begin(w io.Writer) error { return writeSome(w, []byte(parquetMagic)) }
func (e *parquetEncoder) PieceRows() int        { return e.groupRows }

func (e *parquetEncoder) Lane() Lane {
	l := &parquetLane{owner: e, pages: pageWriter{codec: e.codec}}
	for _, leaf := range e.leaves {
		l.chunks = append(l.chunks, &columnChunk{parquetLeaf: leaf, writer: &l.pages})
	}
	return l
}

func (e *parquetEncoder) End(w io.Writer, _ Summary) error {
	file := format.FileMetaData{
		Version: 2, Schema: e.elements, RowGroups: e.groups, CreatedBy: "floegate version 0.1.0",
		ColumnOrders: slices.Repeat([]format.ColumnOrder{{Value: new(format.TypeDefinedOrder)}}, len(e.leaves)),
	}
	if file.RowGroups == nil {
		file.RowGroups = []format.RowGroup{}
	}
	for _, group := range e.groups {
		file.NumRows += group.NumRows
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &file)
	if err != nil {
		return err
	}
	return writeSome(w, append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...))
}

// parquetLane makes one row group at a time.
type parquetLane struct {
	owner  *parquetEncoder
	chunks []*columnChunk
	pages  pageWriter
	arena  vector.Arena
	rows   int
}

func (l *parquetLane) Add(block vector.Block) (err error) {
	l.rows += block.Rows
	chunks := l.chunks
	for i := 0; i < len(block.Columns) && err == nil; i++ {
		l.arena.Reset()
		chunks, err = l.shred(chunks, block.Columns[i], levels{count: block.Rows})
	}
	return err
}

// levels place the rows of a nested vector in the top one. Without lists there is an entry a row, and no slices.
type levels struct {
	count                  int
	repetition, definition []uint8
	// depth counts the lists above. An entry with a lower definition stands for an empty one, and has no row.
	depth uint8
}

// shred gives a vector's leaves to the first chunks, and returns the rest.
func (l *parquetLane) shred(chunks []*columnChunk, v *vector.Vector, at levels) (_ []*columnChunk, err error) {
	if !v.Type.IsContainer() {
		return chunks[1:], chunks[0].add(&l.arena, v, at)
	}
	if v = v.Unwrap(&l.arena); v.Type.Layout() == types.List {
		at = at.descend(&l.arena, v.Offsets[:v.Len+1])
	}
	for i := 0; i < len(v.Children) && err == nil; i++ {
		chunks, err = l.shred(chunks, v.Children[i], at)
	}
	return chunks, err
}

func (outer levels) descend(a *vector.Arena, offsets []uint32) levels {
	if outer.depth == 0 {
		outer.repetition = vector.Zeros[uint8](a, outer.count)
		outer.definition = outer.repetition
	}
	most, depth := outer.count+int(offsets[len(offsets)-1]), outer.depth+1
	repetition, definition := vector.Alloc[uint8](a, most)[:0], vector.Alloc[uint8](a, most)[:0]
	for i, defined := range outer.definition {
		size := 0
		if defined == outer.depth {
			size, offsets = int(offsets[1]-offsets[0]), offsets[1:]
		}
		repetition, definition = append(repetition, outer.repetition[i]), append(definition, defined+uint8(min(size, 1)))
		for ; size > 1; size-- {
			repetition, definition = append(repetition, depth), append(definition, depth)
		}
	}
	return levels{len(definition), repetition, definition, depth}
}

func (l *parquetLane) Size() (size int) {
	for _, chunk := range l.chunks {
		size += len(chunk.pages) + len(chunk.plain) + 2*len(chunk.ids) + len(chunk.definition)/4 + chunk.dictionaryBytes
	}
	return size
}

func (l *parquetLane) Seal() error {
	for _, chunk := range l.chunks {
		l.arena.Reset()
		if err := chunk.seal(&l.arena); err != nil {
			return err
		}
	}
	return nil
}

func (l *parquetLane) Flush(w io.Writer) error {
	if l.rows == 0 {
		return nil
	}
	e := l.owner
	group := format.RowGroup{NumRows: int64(l.rows), FileOffset: e.written, Ordinal: int16(len(e.groups))}
	for _, chunk := range l.chunks {
		described := chunk.describe(e.written)
		for _, pages := range [][]byte{chunk.dictionaryPage, chunk.pages} {
			if err := writeSome(w, pages); err != nil {
				return err
			}
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: described})
		group.TotalByteSize += described.TotalUncompressedSize
		group.TotalCompressedSize += described.TotalCompressedSize
		e.written += described.TotalCompressedSize
		chunk.reset()
	}
	e.groups, l.rows = append(e.groups, group), 0
	return nil
}

// pageWriter holds one lane's scratch buffers.
type pageWriter struct {
	codec                     compress.Codec
	body, encoded, compressed []byte
}

// append appends body as a page, and returns how long the page would be without compression.
func (p *pageWriter) append(out []byte, header format.PageHeader, body []byte) (_ []byte, fullSize int, err error) {
	if p.compressed, err = p.codec.Encode(p.compressed[:0], body); err != nil {
		return out, 0, err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(p.compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	return append(append(out, head...), p.compressed...), len(head) + len(body), err
}
