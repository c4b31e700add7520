package files

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// nullPartition is how Hive spells NULL in a folder's name.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// folderValues returns the keys of all the files' key=value folders, in order, and each key's value for each file.
func folderValues(objects []storage.Object) (keys []string, values map[string][]string) {
	values = map[string][]string{}
	for i, object := range objects {
		folders := strings.Split(object.Path, "/")
		for _, folder := range folders[:len(folders)-1] {
			key, value, isPair := strings.Cut(folder, "=")
			if !isPair || key == "" {
				continue
			}
			if values[key] == nil {
				keys, values[key] = append(keys, key), slices.Repeat([]string{nullPartition}, len(objects))
			}
			if decoded, err := url.PathUnescape(value); err == nil {
				value = decoded
			}
			values[key][i] = value
		}
	}
	return keys, values
}

func inferFolderType(values []string) *types.Type {
	all := func(test func(string) bool) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return value != nullPartition && !test(value) })
	}
	t := types.Of(types.String).WithLowCardinality(true)
	switch {
	case all(func(value string) bool { _, err := strconv.ParseInt(value, 10, 64); return err == nil }):
		t = types.Of(types.Int64)
	case all(func(value string) bool {
		day, err := time.Parse(time.DateOnly, value)
		return err == nil && 1970 <= day.Year() && day.Year() < 2149
	}):
		t = types.Of(types.Date)
	}
	return t.WithNullable(slices.Contains(values, nullPartition))
}

func parseValues(q *query.Context, key string, t *types.Type, values []string) (*vector.Vector, error) {
	b, parse := vector.NewBuilder(t, nil), text.NewParser(t, text.Raw, text.Options{Zone: q.Zone, Strict: true})
	for _, value := range values {
		if value == nullPartition {
			b.AppendDefault()
		} else if err := parse(b, []byte(value)); err != nil {
			return nil, fmt.Errorf("partition %s=%s: %w", key, value, err)
		}
	}
	return b.Vector(), nil
}

// addFolderColumns turns key=value folders into columns. One that the files are seen to hold is read from them.
func (b *builder) addFolderColumns() (columns map[int]*vector.Vector, err error) {
	columns = map[int]*vector.Vector{}
	keys, values := folderValues(b.objects)
	for _, key := range keys {
		at := slices.IndexFunc(b.Fields, func(field *schema.Field) bool { return field.Name == key })
		switch {
		case at < 0:
			at, b.Fields = len(b.Fields), append(b.Fields, schema.Named(key, inferFolderType(values[key])))
		case len(b.options.Fields) == 0:
			continue
		case b.text != nil:
			b.text.Omittable = append(b.text.Omittable, key)
		}
		if columns[at], err = parseValues(b.q, key, b.Fields[at].Type, values[key]); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// Partition is a folder of a Hive table, with the text of its value for each key.
type Partition struct {
	Place  scan.Place
	Values []string
}

// OpenPartitions returns the table of the files in some folders, which are listed only if a query needs them. The
// options must give the format and the fields. The keys follow those as columns.
func OpenPartitions(ctx context.Context, q *query.Context, root storage.Location, options Options, keys []types.Field, partitions []Partition) (_ *scan.Table, err error) {
	b := &builder{options: options, q: q}
	b.Location = root
	if err := b.chooseFormat(ctx); err != nil {
		return nil, err
	}
	if err := b.findFields(ctx); err != nil {
		return nil, err
	}
	for _, field := range b.Fields {
		declare(field)
	}
	folders := &fileList{objects: make([]storage.Object, len(partitions)), values: map[int]*vector.Vector{}}
	for i, key := range keys {
		values := make([]string, len(partitions))
		for row, partition := range partitions {
			if len(partition.Values) != len(keys) {
				return nil, fault.IncorrectData.Errorf("partition %s has %d values for %d keys", partition.Place.Path, len(partition.Values), len(keys))
			}
			values[row] = partition.Values[i]
		}
		if folders.values[len(b.Fields)], err = parseValues(q, key.Name, key.Type, values); err != nil {
			return nil, err
		}
		b.Fields = append(b.Fields, schema.Named(key.Name, key.Type))
	}
	b.Manifests = func(_ context.Context, keep func(prune.Zones) []bool) (manifests []scan.Manifest, _ error) {
		for row, kept := range keep(struct{ prune.Zones }{folders}) {
			if kept {
				manifests = append(manifests, scan.Manifest{Load: func(ctx context.Context) (scan.Files, error) {
					return b.listPartition(ctx, partitions[row].Place, folders, row)
				}})
			}
		}
		return manifests, nil
	}
	return &b.Table, nil
}

func declare(field *schema.Field) {
	field.Declared = true
	for _, part := range field.Fields {
		declare(part)
	}
}

func (b *builder) listPartition(ctx context.Context, place scan.Place, folders *fileList, row int) (*fileList, error) {
	store, err := storage.Open(ctx, place.In(b.Location))
	if err != nil {
		return nil, err
	}
	objects, err := store.List(ctx, place.Path, storage.Listing{Deep: true})
	objects = slices.DeleteFunc(objects, func(object storage.Object) bool {
		name := "/" + strings.TrimPrefix(object.Path, place.Path)
		return object.Size == 0 || strings.Contains(name, "/_") || strings.Contains(name, "/.") // which Hive hides
	})
	list := &fileList{objects: objects, bucket: place.Bucket, streamed: b.text != nil, values: map[int]*vector.Vector{}}
	for column, values := range folders.values {
		list.values[column] = values.Take(nil, slices.Repeat([]uint32{uint32(row)}, len(objects)))
	}
	return list, err
}
