package maintenance

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/tablefuncs"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/storage"
)

// partition is the files that share some values of a table's keys. A table without keys has one.
type partition struct {
	values     []string
	properties map[string]string
	// folder is set for a Hive partition, whose files must be listed.
	folder *storage.Location
	files  map[string]dataFile // by name
}

type dataFile struct {
	storage.Object
	location storage.Location
}

func partitionName(keys, values []string) string {
	pairs := make([]string, len(keys))
	for i, key := range keys {
		pairs[i] = key + "=" + values[i]
	}
	return strings.Join(pairs, "/")
}

func (tools Tools) columns(ctx context.Context, t *Table) ([]types.Field, error) {
	if t.rows == nil {
		return tablefuncs.HiveFields(slices.Concat(t.entry.StorageDescriptor.Columns, t.entry.PartitionKeys))
	}
	empty, err := tools.query(ctx, map[string]source.Table{"t": t.rows}, "SELECT * FROM "+overlayDatabase+".t LIMIT 0")
	return empty.fields, err
}

// keys returns the columns by whose very values the table is partitioned, and a description of all its partitioning.
func (t *Table) keys() (identities, described []string) {
	if t.isHive() {
		for _, key := range t.entry.PartitionKeys {
			identities = append(identities, key.Name)
		}
		return identities, identities
	}
	for _, key := range t.files().Partitioning {
		if key.Transform != "" {
			described = append(described, key.Transform+"("+key.Column+")")
		} else {
			identities, described = append(identities, key.Column), append(described, key.Column)
		}
	}
	return identities, described
}

// volatileParameters differ between any table and its copy.
var volatileParameters = []string{
	"transient_lastDdlTime", "comment", "EXTERNAL", "numFiles", "totalSize", "COLUMN_STATS_ACCURATE", "DO_NOT_UPDATE_STATS",
	"STATS_GENERATED", "STATS_GENERATED_VIA_STATS_TASK",
}

func hiveProperties(parameters map[string]string, s catalogs.Storage) map[string]string {
	properties := map[string]string{
		"input format": s.InputFormat, "output format": s.OutputFormat, "SerDe": s.SerdeInfo.SerializationLibrary,
		"stored columns": fmt.Sprint(s.Columns), "buckets": fmt.Sprint(max(s.NumberOfBuckets, 0), s.BucketColumns),
		"sort columns": fmt.Sprint(s.SortColumns), "skewed columns": fmt.Sprint(s.SkewedInfo.SkewedColumnNames),
	}
	for prefix, group := range map[string]map[string]string{"": parameters, "SerDe ": s.SerdeInfo.Parameters, "storage ": s.Parameters} {
		for name, value := range group {
			if !slices.Contains(volatileParameters, name) && !strings.HasPrefix(name, "com.hotels.bdp.circustrain.") {
				properties[prefix+name] = value
			}
		}
	}
	return properties
}

func (t *Table) properties() map[string]string {
	if !t.isHive() {
		return t.files().Properties
	}
	properties := hiveProperties(t.entry.Parameters, t.entry.StorageDescriptor)
	properties["retention"] = fmt.Sprint(t.entry.Retention)
	return properties
}

// partitions returns the table's partitions by name. It reads no data.
func (t *Table) partitions(ctx context.Context) (map[string]*partition, error) {
	if t.isHive() {
		return t.hivePartitions(ctx)
	}
	table, all := t.files(), map[string]*partition{}
	if table.Manifests == nil {
		return all, nil
	}
	keys, _ := t.keys()
	positions := make([]int, len(keys))
	for i, key := range keys {
		positions[i] = slices.IndexFunc(table.Columns(), func(c source.Column) bool { return c.Name == key })
	}
	manifests, err := table.Manifests(ctx, func(zones prune.Zones) []bool { return slices.Repeat([]bool{true}, zones.Len()) })
	if err != nil {
		return nil, err
	}
	for _, manifest := range manifests {
		files, err := manifest.Load(ctx)
		if err != nil {
			return nil, err
		}
		for i := range files.Len() {
			file, err := files.Describe(ctx, i, positions)
			if err != nil {
				return nil, err
			}
			values := slices.Repeat([]string{"(several)"}, len(keys)) // in a file from before the key was added
			for k, position := range positions {
				if value := file.Constants[position]; value != nil {
					values[k] = text.Format(value, 0, text.Raw, text.Options{Zone: time.UTC, Null: new("NULL")})
				}
			}
			name := partitionName(keys, values)
			if all[name] == nil {
				all[name] = &partition{values: values, files: map[string]dataFile{}}
			}
			all[name].files[strings.TrimPrefix(file.Path, storage.Join(table.Location.Path, ""))] = dataFile{file.Object, file.In(table.Location)}
		}
	}
	return all, nil
}

func (t *Table) hivePartitions(ctx context.Context) (_ map[string]*partition, err error) {
	keys, _ := t.keys()
	listed, all := []catalogs.Partition{{StorageDescriptor: t.entry.StorageDescriptor}}, map[string]*partition{}
	if len(keys) > 0 {
		if listed, err = t.catalog.Partitions(ctx, t.entry); err != nil {
			return nil, err
		}
	}
	for _, p := range listed {
		folder, err := t.catalog.Locate(p.StorageDescriptor.Location, catalogs.Access{})
		if err != nil {
			return nil, err
		}
		if len(p.Values) != len(keys) {
			return nil, fmt.Errorf("partition %s has %d values for %d keys", folder, len(p.Values), len(keys))
		}
		found := &partition{values: p.Values, folder: &folder}
		if all[partitionName(keys, p.Values)] = found; len(keys) > 0 {
			found.properties = hiveProperties(p.Parameters, p.StorageDescriptor)
		}
	}
	return all, nil
}

func (p *partition) listFiles(ctx context.Context) error {
	if p.files != nil {
		return nil
	}
	store, err := storage.Open(ctx, *p.folder)
	if err != nil {
		return err
	}
	objects, err := store.List(ctx, p.folder.Path, storage.Listing{Deep: true})
	p.files = map[string]dataFile{}
	for _, object := range objects {
		if name := strings.TrimPrefix(object.Path, storage.Join(p.folder.Path, "")); !strings.ContainsAny(storage.Base(name)[:1], "._") {
			p.files[name] = dataFile{object, p.folder.At(object.Path)}
		}
	}
	return err
}

func (f dataFile) checksum(ctx context.Context) (string, error) {
	content, err := storage.Stream(ctx, f.location, f.Object)
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, content)
	return fmt.Sprintf("checksum %016x", hash.Sum64()), err
}

// union returns the keys of two maps, in order.
func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
