package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/twmb/avro/ocf"

	"floegate/exec/fault"
	"floegate/tablefuncs/avro"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/storage"
)

// These records hold what a reader needs of manifest lists and manifests. Real writers stray from the specification's
// required fields, so all are optional here.

type manifestFile struct {
	Path          string `avro:"manifest_path"`
	Length        int64  `avro:"manifest_length"`
	SpecID        int    `avro:"partition_spec_id"`
	Content       int    `avro:"content"`
	Sequence      int64  `avro:"sequence_number"`
	AddedFiles    int    `avro:"added_files_count"`
	ExistingFiles int    `avro:"existing_files_count"`
	// Older writers spell those two like this.
	AddedDataFiles    int            `avro:"added_data_files_count"`
	ExistingDataFiles int            `avro:"existing_data_files_count"`
	AddedRows         int64          `avro:"added_rows_count"`
	ExistingRows      int64          `avro:"existing_rows_count"`
	Partitions        []fieldSummary `avro:"partitions"`
	KeyMetadata       []byte         `avro:"key_metadata"`
	// unlisted is set if the snapshot names the manifest without a list, so that only the manifest knows its spec.
	unlisted bool
}

func (m *manifestFile) rows() int64 { return m.AddedRows + m.ExistingRows }

// checkWhole notices a manifest that was cut between two blocks. Some writers get its length wrong, and some its counts.
func (m *manifestFile) checkWhole(length int64, files int) error {
	if listed := m.AddedFiles + m.ExistingFiles + m.AddedDataFiles + m.ExistingDataFiles; length < m.Length && files < listed {
		return fault.IncorrectData.Errorf("it is cut short, with %d of its %d files", files, listed)
	}
	return nil
}

type fieldSummary struct {
	ContainsNull *bool   `avro:"contains_null"`
	ContainsNaN  *bool   `avro:"contains_nan"`
	Lower        *[]byte `avro:"lower_bound"`
	Upper        *[]byte `avro:"upper_bound"`
}

type manifestEntry struct {
	Status   int      `avro:"status"`
	Sequence *int64   `avro:"sequence_number"`
	File     dataFile `avro:"data_file"`
}

type dataFile struct {
	Content     int                   `avro:"content"`
	Path        string                `avro:"file_path"`
	Format      string                `avro:"file_format"`
	Partition   map[string]avro.Value `avro:"partition"`
	Rows        int64                 `avro:"record_count"`
	Size        int64                 `avro:"file_size_in_bytes"`
	NullCounts  []metric[int64]       `avro:"null_value_counts"`
	NaNCounts   []metric[int64]       `avro:"nan_value_counts"`
	Lower       []metric[[]byte]      `avro:"lower_bounds"`
	Upper       []metric[[]byte]      `avro:"upper_bounds"`
	KeyMetadata []byte                `avro:"key_metadata"`
	EqualityIDs []int32               `avro:"equality_ids"`
	Referenced  string                `avro:"referenced_data_file"`
	Offset      int64                 `avro:"content_offset"`
	Length      int64                 `avro:"content_size_in_bytes"`

	sequence int64
	// partition holds Partition in the order of the spec.
	partition []avro.Value
}

type metric[T any] struct {
	ID    int32 `avro:"key"`
	Value T     `avro:"value"`
}

func lookUp[T any](metrics []metric[T], id int32) (value T, found bool) {
	for _, m := range metrics {
		if m.ID == id {
			return m.Value, true
		}
	}
	return value, false
}

// The values of content.
const (
	dataContent = iota
	positionContent
	equalityContent
)

const deletedStatus = 2

// knownBounds remembers the bounds that queries have asked a list or a manifest for.
type knownBounds struct{ byColumn prune.Memo[metric[string]] }

// get keys by type too, since a column can be promoted.
func (k *knownBounds) get(id int32, typeName string, build func() *prune.Bounds) *prune.Bounds {
	return k.byColumn.Get(metric[string]{id, typeName}, build)
}

type manifestList struct {
	files []manifestFile
	knownBounds
}

func (l *manifestList) Size() int { return 512 * len(l.files) }

// manifest holds the live files of a manifest.
type manifest struct {
	spec  *partitionSpec
	files []dataFile
	size  int
	knownBounds
}

func (m *manifest) Size() int { return m.size }

// loadImmutable parses an Avro file that the table's metadata names.
func loadImmutable[V cache.Value](ctx context.Context, t *Table, kind, recorded string, part int64, parse func(_ *ocf.Reader, length int64) (V, error)) (V, error) {
	key := cache.Key{Scope: t.folder.identity, Kind: kind, Name: t.folder.Path + "\x00" + t.generation + recorded, Part: [2]int64{part}}
	return cache.Load(ctx, cache.Of(ctx).Metadata, key, func() (value V, err error) {
		place, err := t.resolve(recorded)
		if err != nil {
			return value, err
		}
		location := place.In(t.folder.Location)
		data, err := storage.ReadListed(ctx, location, place.Object)
		if err != nil {
			return value, err
		}
		reader, err := avro.NewReader(bytes.NewReader(data))
		if err == nil {
			defer reader.Close()
			value, err = parse(reader, int64(len(data)))
		}
		if err != nil {
			return value, fmt.Errorf("%s %s: %w", kind, location, err)
		}
		return value, nil
	})
}

func eachRecord[T any](reader *ocf.Reader, visit func(*T) error) error {
	for {
		var record T
		err := reader.Decode(&record)
		if errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return avro.Damaged(err)
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
}

func (t *Table) loadManifestList(ctx context.Context) (*manifestList, error) {
	list := new(manifestList)
	if t.snapshot == nil {
		return list, nil
	}
	if t.snapshot.ManifestList == "" {
		for _, path := range t.snapshot.Manifests {
			list.files = append(list.files, manifestFile{Path: path, unlisted: true})
		}
		return list, nil
	}
	return loadImmutable(ctx, t, "manifest list", t.snapshot.ManifestList, 0, func(reader *ocf.Reader, _ int64) (*manifestList, error) {
		err := eachRecord(reader, func(file *manifestFile) error {
			list.files = append(list.files, *file)
			return nil
		})
		if added, _ := strconv.Atoi(t.snapshot.Summary["added-data-files"]); err == nil && added > 0 && len(list.files) == 0 {
			err = fault.IncorrectData.Errorf("it is cut short, with none of the files that its snapshot added")
		}
		return list, err
	})
}

// What a file's entry and one of its metrics take in memory.
const entrySize, metricSize = 400, 56

func (t *Table) loadManifest(ctx context.Context, file *manifestFile) (*manifest, error) {
	if len(file.KeyMetadata) > 0 {
		return nil, errEncrypted
	}
	return loadImmutable(ctx, t, "manifest", file.Path, file.Sequence, func(reader *ocf.Reader, length int64) (*manifest, error) {
		specID := file.SpecID
		if file.unlisted {
			specID, _ = strconv.Atoi(string(reader.Metadata()["partition-spec-id"]))
		}
		m := &manifest{spec: t.spec(specID)}
		if m.spec == nil {
			return nil, violation("the table has no partition spec %d", specID)
		}
		names, err := m.spec.storedNames(reader)
		if err != nil {
			return nil, err
		}
		err = eachRecord(reader, func(entry *manifestEntry) error {
			f := entry.File
			if entry.Status == deletedStatus {
				return nil
			}
			if f.sequence = file.Sequence; entry.Sequence != nil {
				f.sequence = *entry.Sequence
			}
			for _, name := range names {
				f.partition = append(f.partition, f.Partition[name])
			}
			f.Partition = nil
			m.files = append(m.files, f)
			m.size += entrySize + len(f.Path) + metricSize*(len(f.NullCounts)+len(f.Lower)+len(f.Upper))
			return nil
		})
		return m, cmp.Or(err, file.checkWhole(length, len(m.files)))
	})
}
