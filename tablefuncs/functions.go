package tablefuncs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/protocol/formats"
	"floegate/tablefuncs/delta"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

type opener func(ctx context.Context, r *request) (*scan.Table, error)

// lakeFormats each have a function for every storage, and one that takes storage_type.
var lakeFormats = []struct {
	name, what string
	open       opener
}{
	{"iceberg", "an Iceberg table", func(ctx context.Context, r *request) (*scan.Table, error) {
		table, err := openIceberg(ctx, r)
		if err != nil {
			return nil, err
		}
		return table.Scan(), nil
	}},
	{"deltaLake", "a Delta table", func(ctx context.Context, r *request) (*scan.Table, error) {
		if err := r.checkLake(); err != nil {
			return nil, err
		}
		return delta.Open(ctx, r.q, r.Location)
	}},
}

// Functions returns the table functions that read lakes and files.
func Functions() (all []*source.Function) {
	add := func(name, doc string, s signature, open opener) {
		usage := storages[s.kind].usage
		all = append(all, s.function(name, fmt.Sprintf("%s(%s) reads %s.", name, usage, doc), open))
		s.clustered, name = true, name+"Cluster"
		all = append(all, s.function(name, fmt.Sprintf("%s(cluster, %s) reads %s, on a cluster's nodes.", name, usage, doc), open))
	}
	for _, format := range lakeFormats {
		open := withStructure(format.open)
		add(format.name, format.what+" on S3, or where storage_type says", signature{kind: storage.S3, anyStorage: true}, open)
		for _, kind := range lakeStorages {
			add(format.name+storages[kind].suffix, fmt.Sprintf("%s in %s storage", format.what, kind), signature{kind: kind}, open)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(storages)) {
		add(storages[kind].plain, fmt.Sprintf("Parquet, CSV, TSV or JSONEachRow files in %s storage", kind), signature{kind: kind}, openFiles)
	}
	add("gcs", "files in Google Cloud Storage, with HMAC keys", signature{kind: storage.S3}, openFiles)
	for _, about := range icebergMetadataTables {
		all = append(all, metadataFunction(about.name, about.rows, about.open))
	}
	return all
}

var icebergMetadataTables = []struct {
	name, rows string
	open       func(*iceberg.Table) *source.Generated
}{
	{"icebergSnapshots", "snapshots", (*iceberg.Table).SnapshotsTable},
	{"icebergFiles", "live data and delete files", (*iceberg.Table).FilesTable},
	{"icebergPartitions", "partitions", (*iceberg.Table).PartitionsTable},
}

func metadataFunction(name, rows string, open func(*iceberg.Table) *source.Generated) *source.Function {
	doc := fmt.Sprintf("%s(...) takes the arguments of iceberg, and lists the table's %s.", name, rows)
	return &source.Function{Name: name, Doc: doc, Open: func(ctx context.Context, q *query.Context, call source.Call) (source.Table, error) {
		r, err := signature{kind: storage.S3, anyStorage: true}.request(ctx, q, call)
		if err != nil {
			return nil, fmt.Errorf("table function %s: %w", name, err)
		}
		table, err := openIceberg(ctx, r)
		if err != nil {
			return nil, err
		}
		return open(table), nil
	}}
}

func (s signature) request(ctx context.Context, q *query.Context, call source.Call) (r *request, err error) {
	r = &request{q: q}
	if r.Target, err = s.target(ctx, call); err != nil {
		return nil, err
	}
	return r, r.applySettings(call.Settings)
}

func (s signature) function(name, doc string, open opener) *source.Function {
	return &source.Function{Name: name, Doc: doc, Open: func(ctx context.Context, q *query.Context, call source.Call) (source.Table, error) {
		r, err := s.request(ctx, q, call)
		if err != nil {
			return nil, fmt.Errorf("table function %s: %w", name, err)
		}
		table, err := open(ctx, r)
		if err != nil {
			return nil, err
		}
		table.Cluster = r.Cluster
		return table, nil
	}}
}

func isFormat(name string) bool {
	_, err := formats.Find(name)
	return err == nil || slices.Contains([]string{"auto", "parquet", "avro", "orc", "hivetext", "jsonl"}, strings.ToLower(name))
}
