// Package parquet reads Parquet files page by page, straight into vectors.
//
// A File is a parsed footer, which queries share. A Projection ties one of a table's fields to the file's leaves. Its
// Column in one row group holds what goroutines share, such as dictionaries, and each goroutine reads rows through
// its own Reader. The package does no I/O of its own: it asks a Source for byte ranges.
package parquet

import (
	"crypto/sha256"
	"encoding/binary"
	"runtime"
	"slices"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/vector"
)

// Extent is a range of a file's bytes.
type Extent struct{ Offset, Size int64 }

// End returns the offset after the last byte.
func (e Extent) End() int64 { return e.Offset + e.Size }

// Source supplies a file's bytes.
type Source interface {
	// Bytes returns memory that lasts until the arena is reset or the source is closed, whichever is first.
	Bytes(a *vector.Arena, extent Extent) ([]byte, error)
}

// File is a footer. It is safe for concurrent use.
type File struct {
	Groups []Group
	// Digest is a hash of the footer.
	Digest [sha256.Size]byte

	root     *node
	leaves   []*node
	size     int64
	heapSize int
}

// Group is a row group.
type Group struct {
	Rows, FirstRow int64
	// Offset is where the group's data starts.
	Offset int64
	chunks []chunk
}

// chunk is one leaf's data in one row group.
type chunk struct {
	*columnChunk
	extent Extent
	// pages is set once a query has found the chunk's pages.
	pages atomic.Pointer[pageTable]
}

const (
	magic       = "PAR1"
	trailerSize = 8
	// footerGuess is how much of a file's end is read at first, so that one request usually brings the footer.
	footerGuess   = 64 << 10
	largestFooter = 1 << 30
	// largestGroup is a number of rows that only damage explains.
	largestGroup = 1 << 36
)

func corrupt(format string, args ...any) error {
	return fault.IncorrectData.Errorf("damaged Parquet data: "+format, args...)
}

// recoverCorrupt, when deferred, reports a decoder's reading out of bounds as damage to the file.
func recoverCorrupt(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = corrupt("a length or an index is out of range (%v)", cause)
	default:
		panic(cause)
	}
}

// Open reads the footer of a file of that size.
func Open(source Source, size int64) (_ *File, err error) {
	defer recoverCorrupt(&err)
	footer, err := readFooter(source, size)
	if err != nil {
		return nil, err
	}
	var meta fileMetaData
	if _, err := decodeThrift(footer, &meta); err != nil {
		return nil, corrupt("cannot decode the footer: %v", err)
	}
	if meta.Encrypted {
		return nil, errEncrypted
	}
	f := &File{Digest: sha256.Sum256(footer), size: size, heapSize: len(footer)}
	if err := f.buildTree(&meta); err != nil {
		return nil, err
	}
	return f, f.addGroups(meta.RowGroups)
}

var errEncrypted = fault.NotImplemented.Errorf("encrypted Parquet files are not supported")

func readFooter(source Source, size int64) ([]byte, error) {
	notParquet := fault.IncorrectData.Errorf("not a Parquet file, or a truncated one: it does not end with %s", magic)
	if size < int64(len(magic))+trailerSize {
		return nil, notParquet
	}
	tail, err := source.Bytes(nil, Extent{max(size-footerGuess, 0), min(size, footerGuess)})
	if err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	switch length := int64(binary.LittleEndian.Uint32(trailer)); {
	case string(trailer[4:]) == "PARE":
		return nil, errEncrypted
	case string(trailer[4:]) != magic:
		return nil, notParquet
	case length > min(size-trailerSize, largestFooter):
		return nil, corrupt("the footer claims %d bytes", length)
	case length > int64(len(tail)):
		return source.Bytes(nil, Extent{size - trailerSize - length, length})
	default:
		return slices.Clone(tail[len(tail)-int(length):]), nil
	}
}

// What a chunk's metadata and a page's entry take in memory, and how much data a page usually holds.
const (
	chunkHeapSize, pageHeapSize  = 400, 200
	usualPageRows, usualPageSize = 20_000, 1 << 20
)

func (f *File) addGroups(groups []rowGroup) error {
	var firstRow int64
	for _, stored := range groups {
		if stored.NumRows == 0 {
			continue
		}
		if stored.NumRows < 0 || stored.NumRows > largestGroup || len(stored.Columns) != len(f.leaves) {
			return corrupt("a row group does not match the schema")
		}
		group := Group{Rows: stored.NumRows, FirstRow: firstRow, chunks: make([]chunk, len(f.leaves))}
		for i := range group.chunks {
			c := &group.chunks[i]
			c.columnChunk = &stored.Columns[i]
			if c.FilePath != "" {
				return fault.NotImplemented.Errorf("Parquet files whose columns lie in other files are not supported")
			}
			c.extent = Extent{c.Meta.DataPageOffset, c.Meta.CompressedSize}
			if at := c.Meta.DictionaryPageOffset; at > 0 && (at < c.extent.Offset || c.extent.Offset == 0) {
				c.extent.Offset = at
			}
			if !f.holds(c.extent) {
				return corrupt("column %s lies outside the file", f.leaves[i].Name)
			}
			f.heapSize += chunkHeapSize + pageHeapSize*int(min(c.extent.Size, stored.NumRows/usualPageRows+c.extent.Size/usualPageSize))
		}
		if len(group.chunks) > 0 {
			group.Offset = group.chunks[0].extent.Offset
		}
		f.Groups = append(f.Groups, group)
		firstRow += group.Rows
	}
	return nil
}

func (f *File) holds(e Extent) bool { return e.Offset >= 0 && e.Size >= 0 && e.Size <= f.size-e.Offset }

// Size returns about how much memory the footer takes, with the page tables that it will gather.
func (f *File) Size() int { return f.heapSize }

// Rows returns the number of rows in the file.
func (f *File) Rows() int64 {
	if len(f.Groups) == 0 {
		return 0
	}
	last := f.Groups[len(f.Groups)-1]
	return last.FirstRow + last.Rows
}
