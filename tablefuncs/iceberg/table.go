package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"floegate/exec/fault"
	"floegate/tablefuncs/avro"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// Table is one snapshot of an Iceberg table.
type Table struct {
	*Metadata
	folder   folder
	snapshot *Snapshot
	schema   *tableSchema
	// generation is an id within which a path always names the same bytes.
	generation string
	// moved is set if the table lies elsewhere than its metadata says.
	moved bool
}

// Open finds the table in a folder.
func Open(ctx context.Context, location storage.Location, choice Choice, travel Travel) (*Table, error) {
	f, err := openFolder(ctx, location)
	if err != nil {
		return nil, err
	}
	m, object, err := f.findMetadata(ctx, choice)
	if err != nil {
		return nil, err
	}
	return newTable(ctx, f, m, object.Version, travel)
}

// FromMetadata returns the table that a catalog describes, which lies at the given location.
func FromMetadata(ctx context.Context, location storage.Location, m *Metadata, travel Travel) (*Table, error) {
	f, err := openFolder(ctx, location)
	if err != nil {
		return nil, err
	}
	return newTable(ctx, f, m, strconv.FormatInt(m.LastUpdated, 10), travel)
}

// LoadMetadata reads the metadata file that a catalog names.
func LoadMetadata(ctx context.Context, file storage.Location) (*Metadata, error) {
	f, err := openFolder(ctx, file)
	if err != nil {
		return nil, err
	}
	m, _, err := f.loadMetadata(ctx, storage.Object{Path: file.Path})
	return m, err
}

func newTable(ctx context.Context, f folder, m *Metadata, version string, travel Travel) (t *Table, err error) {
	t = &Table{Metadata: m, folder: f, generation: cmp.Or(m.UUID, version)}
	bucket, path := storage.SplitURI(m.Location)
	t.moved = bucket != f.Bucket || strings.TrimSuffix(path, "/") != storage.Absolute(ctx, f.Location)
	t.snapshot, t.schema, err = m.choose(travel)
	return t, err
}

// resolve returns where a path in the metadata leads. In a moved table it never leads outside the new location.
func (t *Table) resolve(recorded string) (scan.Place, error) {
	var place scan.Place
	bucket, path := storage.SplitURI(recorded)
	homeBucket, home := storage.SplitURI(t.Location)
	relative, inside := strings.CutPrefix(path, storage.Join(home, ""))
	switch {
	case inside && bucket == homeBucket:
	case !t.moved && t.folder.Reaches(recorded):
		if place.Path = path; bucket != t.folder.Bucket {
			place.Bucket = bucket
		}
		return place, nil
	default:
		if relative, inside = afterTableName(path, storage.Base(strings.TrimSuffix(home, "/"))); !inside {
			return place, fault.PathAccessDenied.Errorf("file %s lies outside the table at %s", path, t.folder.Location)
		}
	}
	if slices.Contains(strings.Split(relative, "/"), "..") {
		return place, fault.PathAccessDenied.Errorf("file %s lies outside the table at %s", path, t.folder.Location)
	}
	place.Path = storage.Join(t.folder.Path, strings.TrimLeft(relative, "/"))
	return place, nil
}

// afterTableName finds the part of a path inside the table, for one written while the table lay somewhere else again.
func afterTableName(path, name string) (relative string, found bool) {
	path = "/" + path
	for _, marker := range []string{"/" + name + "/", "/metadata/", "/data/"} {
		if at := strings.LastIndex(path, marker); at >= 0 && marker == "/"+name+"/" {
			return path[at+len(marker):], true
		} else if at >= 0 {
			return path[at+1:], true
		}
	}
	return "", false
}

// Scan returns the table's rows.
func (t *Table) Scan() *scan.Table {
	table := &scan.Table{Manifests: t.manifests, History: t.SnapshotsTable()}
	table.Reader = scan.Reader{Location: t.folder.Location, Fields: t.schema.columns, Generation: t.generation, Format: avro.Format{}}
	table.Properties = t.Properties
	if spec := t.spec(t.DefaultSpecID); spec != nil {
		for _, field := range spec.Fields {
			at := slices.IndexFunc(t.schema.columns, func(column *schema.Field) bool { return column.ID == field.SourceID })
			if at >= 0 && field.Transform.Transform != nil && field.Transform.String() != "void" {
				key := scan.PartitionKey{Column: t.schema.columns[at].Name, Transform: strings.TrimPrefix(field.Transform.String(), "identity")}
				table.Partitioning = append(table.Partitioning, key)
			}
		}
	}
	if t.snapshot != nil {
		table.Version = int64(t.snapshot.ID)
		table.Rows, _ = strconv.ParseInt(t.snapshot.Summary["total-records"], 10, 64)
	}
	return table
}

func (t *Table) manifests(ctx context.Context, keep func(prune.Zones) []bool) ([]scan.Manifest, error) {
	list, err := t.loadManifestList(ctx)
	if err != nil {
		return nil, err
	}
	kept := keep(&listZones{t, list})
	// A delete applies only within its partition, so one whose partition is ruled out is not needed either.
	var deleteManifests []*manifestFile
	var manifests []scan.Manifest
	deletes := sync.OnceValues(func() (*deleteIndex, error) { return t.indexDeletes(ctx, deleteManifests) })
	for i := range list.files {
		switch file := &list.files[i]; {
		case !kept[i]:
		case file.Content != dataContent:
			deleteManifests = append(deleteManifests, file)
		default:
			manifests = append(manifests, scan.Manifest{Rows: file.rows(), Load: func(ctx context.Context) (scan.Files, error) {
				m, err := t.loadManifest(ctx, file)
				return &dataFiles{t, m, deletes}, err
			}})
		}
	}
	return manifests, nil
}
