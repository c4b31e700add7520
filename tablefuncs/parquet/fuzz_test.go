package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/vector"
)

type inMemory []byte

func (m inMemory) Bytes(_ *vector.Arena, e Extent) ([]byte, error) {
	if e.Offset < 0 || e.Size < 0 || e.End() > int64(len(m)) {
		return nil, io.ErrUnexpectedEOF
	}
	return slices.Clone(m[e.Offset:e.End()]), nil
}

// readEverything touches each value and bound, and returns the first error.
func readEverything(data inMemory) (failure error) {
	const mostRows = 1 << 12
	file, err := Open(data, int64(len(data)))
	if err != nil {
		return err
	}
	for _, field := range file.Fields() {
		projection, err := file.Project(query.Standalone(), field)
		if err != nil || projection == nil || field.Unsupported != "" {
			continue
		}
		projection.Bounds()
		for group := range file.Groups[:min(len(file.Groups), 4)] {
			if offset := projection.BloomOffset(group); offset > 0 {
				filter, _ := file.ReadBloom(data, offset)
				projection.MayContain(filter, vector.Default(field.Type))
			}
			column := projection.Open(group, data, memory.NewAccount("test", nil, 32<<20))
			_, _, _ = column.PageBounds()
			_, _ = column.Dictionary()
			if err := readColumn(column, int(min(file.Groups[group].Rows, mostRows))); failure == nil {
				failure = err
			}
		}
	}
	return failure
}

func readColumn(column *Column, rows int) error {
	reader, spell := column.NewReader(), text.NewAppender(column.root.field.Type, text.Escaped, text.Options{})
	defer reader.Close()
	for _, selection := range [][]uint32{nil, {uint32(rows - 1)}} {
		v, err := reader.Read(nil, 0, rows, selection)
		if err != nil {
			return err
		}
		v = v.Clone()
		for row := range v.Len {
			spell(nil, v, row)
		}
	}
	return nil
}

// withoutChecksums changes the Thrift type of each page's checksum, which hides it, so that damage reaches the decoders.
func withoutChecksums(f *testing.F, data []byte) []byte {
	file, err := Open(inMemory(data), int64(len(data)))
	if err != nil {
		f.Fatal(err)
	}
	for i := range file.Groups[0].chunks {
		extent := file.Groups[0].chunks[i].extent
		for page := data[extent.Offset:extent.End()]; len(page) > 0; {
			var header pageHeader
			length, _ := decodeThrift(page, &header)
			field := page
			for range 3 {
				_, size := binary.Uvarint(field[1:])
				field = field[1+size:]
			}
			if header.CRC.Valid {
				field[0]++
			}
			page = page[length+int(header.CompressedSize):]
		}
	}
	return data
}

func addSeeds[Row any](f *testing.F, row func(n int) Row, options ...library.WriterOption) {
	var rows []Row
	for n := range 70 {
		rows = append(rows, row(n))
	}
	for version := 1; version <= 2; version++ {
		var file bytes.Buffer
		if err := library.Write(&file, rows, append(options, library.DataPageVersion(version), library.PageBufferSize(256))...); err != nil {
			f.Fatal(err)
		}
		seed := withoutChecksums(f, file.Bytes())
		if err := readEverything(seed); err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
}

func FuzzFile(f *testing.F) {
	type numbers struct {
		Delta int64   `parquet:"a,delta"`
		Coded int32   `parquet:"b,dict,optional"`
		Split float64 `parquet:"c,split"`
		Flag  bool    `parquet:"d,optional"`
	}
	type texts struct {
		Plain  string `parquet:"a,plain,optional"`
		Coded  string `parquet:"b,dict,optional"`
		Prefix string `parquet:"c,delta"`
		Length string `parquet:"d"`
	}
	type annotated struct {
		ID    [16]byte  `parquet:"a,uuid"`
		Price [9]byte   `parquet:"b,decimal(2:20)"`
		At    time.Time `parquet:"c,timestamp(microsecond)"`
	}
	type nested struct {
		Lists [][]int32        `parquet:"a,list"`
		Map   map[int32]string `parquet:"b"`
		Inner *struct{ X, Y int32 }
	}
	word := func(n int) string { return "abcdef"[:n%7] }
	number := func(n int) numbers { return numbers{int64(n * n), int32(n % 5), float64(n), n%3 == 0} }
	addSeeds(f, number, library.BloomFilters(library.SplitBlockFilter(4, "a")))
	addSeeds(f, number, library.Compression(&library.Snappy))
	addSeeds(f, func(n int) texts { return texts{word(n), word(n), word(n), word(n)} })
	addSeeds(f, func(n int) annotated {
		return annotated{[16]byte{byte(n)}, [9]byte{8: byte(n)}, time.Unix(int64(n), 0)}
	})
	addSeeds(f, func(n int) (row nested) {
		if n%3 > 0 {
			row = nested{[][]int32{{1, 2}, {}}[:n%3], map[int32]string{1: word(n)}, new(struct{ X, Y int32 })}
		}
		return row
	})
	f.Fuzz(func(_ *testing.T, data []byte) { _ = readEverything(data) })
}
