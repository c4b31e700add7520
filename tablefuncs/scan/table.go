// Package scan reads tables that are sets of files, whichever format lists them.
//
// A format supplies a Table: its fields, and manifests that list files with their statistics. Planning prunes those
// into splits. On each node a scanner opens the splits, prunes their row groups and pages, fetches ahead on object
// stores, and filters rows, taking each column from the data cache, the file or its statistics.
package scan

import (
	"context"
	"encoding/gob"
	"io"
	"time"

	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// Table is one snapshot of a table. It implements source.Table.
type Table struct {
	Reader
	// Rows is an estimate, or 0.
	Rows         int64
	Partitioning []PartitionKey
	Properties   map[string]string
	// Manifests lists the groups of files that may hold wanted rows. It may ask keep which of some zones do.
	Manifests func(ctx context.Context, keep func(prune.Zones) []bool) ([]Manifest, error)
	// History, if the format has one, is the table of its snapshots.
	History *source.Generated
}

// PartitionKey is a column by which files are divided. Transform is empty if that is by its very values.
type PartitionKey struct{ Column, Transform string }

// Reader is the part of a table that travels to other nodes.
type Reader struct {
	Location storage.Location
	Fields   []*schema.Field
	// Generation, if set, is an id within which a path always names the same bytes, such as a table's UUID.
	// Otherwise files are told apart by their versions.
	Generation string
	// Version is a Delta version or an Iceberg snapshot id.
	Version int64
	// Format reads the files that are not Parquet.
	Format RowFormat
	// Cluster is the one that a Cluster function names.
	Cluster string
	// Input, if set, is read in place of any file. Such a table stays on its node.
	Input io.Reader
}

// Manifest is a group of files that is listed as a whole.
type Manifest struct {
	// Rows is an estimate, or 0.
	Rows int64
	Load func(ctx context.Context) (Files, error)
}

// Files is a list of data files, with the bounds of their columns.
type Files interface {
	prune.Zones
	// Place returns where a file is. Its Version and Modified may be unset.
	Place(file int) (Place, error)
	// Describe returns the rest of what is needed to read a file, for the given columns.
	Describe(ctx context.Context, file int, columns []int) (File, error)
}

// File is a data file.
type File struct {
	Place
	// Rows counts deleted rows too. It is negative if not known.
	Rows int64
	// Streamed files are read by the table's Format.
	Streamed bool
	// Constants are the one-row values of the columns that need not be read, such as partition columns.
	Constants map[int]*vector.Vector
	// Fields replace some of the table's columns, with other defaults for the parts that the file lacks.
	Fields  map[int]*schema.Field
	Deletes Deletes
}

// Place is an object in the table's store.
type Place struct {
	storage.Object
	// Bucket is set if it differs from the table's.
	Bucket string
}

// RowFormat decodes files that can only be read from start to end. It is plain data, registered with gob.
type RowFormat interface {
	// Open starts on a file, of which the given fields are wanted.
	Open(q *query.Context, path string, content io.Reader, fields []*schema.Field) (Parts, error)
}

// Parts cuts a file into pieces. One goroutine at a time uses it.
type Parts interface {
	// Next returns io.EOF after the last part, with the FirstRow that another would have.
	Next() (Part, error)
	Close()
}

// Part is some rows of a file, which any goroutine may decode.
type Part struct {
	// FirstRow is how many rows come before it, or -1 if that is not known.
	FirstRow int64
	Decode   func(emit vector.Emit) error
}

// Work is the split of a file, a range of a large one, or the answer that statistics give for some.
type Work struct {
	File
	// The split has the row groups that start from offset From and, unless To is 0, before To.
	From, To int64
	// Proven marks the conditions of the filter that all rows meet.
	Proven []bool
	// Ordering bounds the column of Request.Order in the file.
	Ordering *prune.Bounds
	// Answer, if set, stands for the rows.
	Answer *vector.Block
}

func (w *Work) String() string { return w.Path }

func init() {
	gob.Register(&Reader{})
	gob.Register(&Work{})
}

// The virtual columns, which follow a table's own.
const (
	pathColumn = iota
	fileColumn
	sizeColumn
	timeColumn
	etagColumn
	rowNumberColumn
	versionColumn
)

var virtualColumns = []source.Column{
	pathColumn:      {Name: "_path", Type: types.Of(types.String).WithLowCardinality(true), Virtual: true},
	fileColumn:      {Name: "_file", Type: types.Of(types.String).WithLowCardinality(true), Virtual: true},
	sizeColumn:      {Name: "_size", Type: types.Of(types.UInt64).OrNull(), Virtual: true},
	timeColumn:      {Name: "_time", Type: types.Of(types.DateTime).OrNull(), Virtual: true},
	etagColumn:      {Name: "_etag", Type: types.Of(types.String).WithLowCardinality(true), Virtual: true},
	rowNumberColumn: {Name: "_row_number", Type: types.Of(types.Int64).OrNull(), Virtual: true},
	versionColumn:   {Name: "_data_lake_snapshot_version", Type: types.Of(types.UInt64).OrNull(), Virtual: true},
}

// Columns implements source.Table.
func (t *Table) Columns() []source.Column {
	columns := make([]source.Column, 0, len(t.Fields)+len(virtualColumns))
	for _, field := range t.Fields {
		column := source.Column{Name: field.Name, Type: field.Type}
		if field.Shown != nil {
			column.Type, column.Stored = field.Shown, field.Type
		}
		columns = append(columns, column)
	}
	return append(columns, virtualColumns...)
}

// Traits implements source.Table.
func (t *Table) Traits() source.Traits {
	return source.Traits{
		Name: t.Location.String(), Rows: t.Rows, AppliesFilter: true,
		Distributable: t.Input == nil, Ordered: t.Input != nil, Cluster: t.Cluster,
	}
}

// In returns the full location of an object of the table that lies there.
func (p Place) In(table storage.Location) storage.Location {
	if table.Path = p.Path; p.Bucket != "" {
		table.Bucket = p.Bucket
	}
	return table
}

func (r *Reader) locate(p Place) storage.Location { return p.In(r.Location) }

// appendVirtual adds a file's value of a virtual column.
func (r *Reader) appendVirtual(b *vector.Builder, virtual int, p Place) {
	switch {
	case virtual == pathColumn:
		b.AppendString(storage.Join(r.locate(p).Bucket, p.Path))
	case virtual == fileColumn:
		b.AppendString(storage.Base(p.Path))
	case virtual == sizeColumn && p.Size >= 0:
		b.AppendInt(p.Size)
	case virtual == timeColumn && p.Modified.After(time.Unix(0, 0)):
		b.AppendInt(p.Modified.Unix())
	case virtual == etagColumn && r.Location.Kind != storage.Local:
		b.AppendString(p.Version)
	case virtual == versionColumn && r.Generation != "":
		b.AppendInt(r.Version)
	default:
		b.AppendDefault()
	}
}
