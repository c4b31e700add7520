package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/vector"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
)

// deleteIndex finds the delete files that apply to a data file, by the rules of the specification's scan planning.
type deleteIndex struct {
	table *Table
	// byPath holds the deletes that name one data file, and byPartition the rest, but for those that apply everywhere.
	byPath, byPartition map[string][]*dataFile
	global              []*dataFile
}

const (
	manifestsAtOnce = 32
	// filePathID is that of a position delete file's column of paths.
	filePathID = 2147483546
)

func (t *Table) loadManifests(ctx context.Context, files []*manifestFile) ([]*manifest, error) {
	manifests := make([]*manifest, len(files))
	var loaders errgroup.Group
	loaders.SetLimit(manifestsAtOnce)
	for i, file := range files {
		loaders.Go(func() (err error) {
			defer fault.Recover(&err)
			manifests[i], err = t.loadManifest(ctx, file)
			return err
		})
	}
	return manifests, loaders.Wait()
}

func (t *Table) indexDeletes(ctx context.Context, files []*manifestFile) (*deleteIndex, error) {
	manifests, err := t.loadManifests(ctx, files)
	if err != nil {
		return nil, err
	}
	index := &deleteIndex{table: t, byPath: map[string][]*dataFile{}, byPartition: map[string][]*dataFile{}}
	for _, m := range manifests {
		for i := range m.files {
			switch file := &m.files[i]; {
			case file.Content != positionContent && file.Content != equalityContent:
				return nil, violation("a manifest of deletes lists %s, whose content is %d", file.Path, file.Content)
			case file.onlyTarget() != "":
				index.byPath[file.onlyTarget()] = append(index.byPath[file.onlyTarget()], file)
			case m.spec.isUnpartitioned():
				index.global = append(index.global, file)
			default:
				key := partitionKey(m.spec, file)
				index.byPartition[key] = append(index.byPartition[key], file)
			}
		}
	}
	return index, nil
}

// onlyTarget returns the one data file that a position delete file refers to, if that is known.
func (f *dataFile) onlyTarget() string {
	if f.Content != positionContent {
		return ""
	}
	return f.Referenced
}

// partitionKey is the same for the same partition, even if a source column was promoted between two writes.
func partitionKey(spec *partitionSpec, file *dataFile) string {
	key := fmt.Append(nil, spec.ID)
	for _, value := range file.partition {
		switch v := value.(type) {
		case float32:
			value = float64(v)
		case time.Time: // a day may be stored as a date or as a plain number
			if value = v.UnixMicro(); v.Unix()%secondsInDay == 0 {
				value = v.Unix() / secondsInDay
			}
		}
		key = fmt.Appendf(key, " %t%q", value == nil, fmt.Sprint(value))
	}
	return string(key)
}

const secondsInDay = 24 * 60 * 60

func (x *deleteIndex) deletesOf(spec *partitionSpec, data *dataFile) (deletes scan.Deletes, err error) {
	candidates := slices.Concat(x.byPath[data.Path], x.global)
	if len(x.byPartition) > 0 {
		candidates = append(candidates, x.byPartition[partitionKey(spec, data)]...)
	}
	var keyIDs [][]int32
	for _, f := range candidates {
		switch {
		case f.sequence < data.sequence, f.Content == equalityContent && f.sequence == data.sequence:
		case strings.EqualFold(f.Format, "puffin"):
			if deletes.Vector != nil || f.Referenced != data.Path {
				return deletes, violation("data file %s has more than one deletion vector, or one that names no file", data.Path)
			}
			deletes.Vector = &scan.DeletionVector{Offset: f.Offset, Length: f.Length, Cardinality: f.Rows}
			deletes.Vector.Place, err = x.table.resolve(f.Path)
		case f.Content == positionContent && f.mayName(data.Path):
			var file scan.File
			file, err = x.table.describe(f)
			deletes.Positions, deletes.RecordedPath = append(deletes.Positions, file), data.Path
		case f.Content == equalityContent:
			at := slices.IndexFunc(keyIDs, func(ids []int32) bool { return slices.Equal(ids, f.EqualityIDs) })
			if at < 0 {
				at, keyIDs = len(keyIDs), append(keyIDs, f.EqualityIDs)
				deletes.Equalities = append(deletes.Equalities, scan.EqualityDeletes{})
				if err := x.findKeys(&deletes.Equalities[at], f.EqualityIDs, spec, data); err != nil {
					return deletes, err
				}
			}
			if equality := &deletes.Equalities[at]; mayShareKeys(equality.Keys, f, data) {
				var file scan.File
				file, err = x.table.describe(f)
				equality.Files = append(equality.Files, file)
			}
		}
		if err != nil {
			return deletes, err
		}
	}
	deletes.Equalities = slices.DeleteFunc(deletes.Equalities, func(e scan.EqualityDeletes) bool { return len(e.Files) == 0 })
	return deletes, nil
}

// mayName reports whether a position delete file's bounds leave room for a path.
func (f *dataFile) mayName(path string) bool {
	lower, hasLower := lookUp(f.Lower, filePathID)
	upper, hasUpper := lookUp(f.Upper, filePathID)
	return !hasLower || !hasUpper || bytes.Compare(lower, upper) > 0 || string(lower) <= path && path <= string(upper)
}

// mayShareKeys reports whether the bounds of every key column overlap in two files, or NULLs might match.
func mayShareKeys(keys []*schema.Field, deletes, data *dataFile) bool {
	return !slices.ContainsFunc(keys, func(key *schema.Field) bool {
		if nulls, known := lookUp(deletes.NullCounts, key.ID); !known || nulls > 0 || !key.Type.Layout().IsInteger() && !key.Type.IsString() {
			return false
		}
		var bounds []*vector.Vector
		for _, metrics := range [][]metric[[]byte]{deletes.Lower, deletes.Upper, data.Lower, data.Upper} {
			stored, found := lookUp(metrics, key.ID)
			if bounds = append(bounds, decodeBound(key.Type, &stored)); !found || bounds[len(bounds)-1] == nil {
				return false
			}
		}
		below := func(i, j int) bool { return vector.Compare(bounds[i], 0, bounds[j], 0) < 0 }
		return !below(1, 0) && !below(3, 2) && (below(1, 2) || below(3, 0))
	})
}

// findKeys looks for the key columns in the newest schema that has them, since they may have been dropped since.
func (x *deleteIndex) findKeys(equality *scan.EqualityDeletes, ids []int32, spec *partitionSpec, data *dataFile) error {
	if len(ids) == 0 {
		return violation("an equality delete file names no columns")
	}
	for _, id := range ids {
		key := pathTo(x.table.schema.columns, id)
		for _, s := range slices.Backward(x.table.Schemas) {
			if key == nil {
				key = pathTo(s.columns, id)
			}
		}
		if key == nil || key.Unsupported != "" {
			return violation("an equality delete file names field %d, which no schema has in a type that can be read", id)
		}
		nullable := *key
		nullable.Type = key.Type.OrNull()
		inData, err := spec.withValues(&nullable, data)
		if err != nil {
			return err
		}
		equality.Keys, equality.DataKeys = append(equality.Keys, &nullable), append(equality.DataKeys, inData)
	}
	return nil
}
