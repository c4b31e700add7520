package iceberg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func structure(columns string) []types.Field {
	fields, err := types.ParseStructure(columns)
	if err != nil {
		panic(err)
	}
	return fields
}

// SnapshotColumns is the structure of SnapshotsTable. It starts as ClickHouse's system.iceberg_history goes on.
const SnapshotColumns = `made_current_at Nullable(DateTime64(3)), snapshot_id UInt64, parent_id UInt64, is_current_ancestor UInt8,
	operation String, summary Map(String, String), committed_at DateTime64(3), refs Array(String)`

var (
	snapshotFields = structure(SnapshotColumns)
	fileFields     = structure(`content String, file_path String, file_format String, spec_id Int32, partition Map(String, Nullable(String)),
		record_count Int64, file_size_in_bytes Int64, sequence_number Int64`)
	partitionFields = structure(`spec_id Int32, partition Map(String, Nullable(String)), record_count Int64, file_count Int64,
		total_data_file_size_in_bytes Int64, delete_record_count Int64, delete_file_count Int64`)
)

// inspection returns a table whose rows are appended to its columns when it is read.
func (t *Table) inspection(name string, fields []types.Field, fill func(context.Context, []*vector.Builder) error) *source.Generated {
	generate := func(ctx context.Context, _ *query.Context, emit vector.Emit) error {
		var rows vector.BlockBuilder
		for _, field := range fields {
			rows.Columns = append(rows.Columns, vector.NewBuilder(field.Type, nil))
		}
		if err := fill(ctx, rows.Columns); err != nil {
			return err
		}
		rows.Rows = rows.Columns[0].Len()
		return emit(rows.Block())
	}
	return &source.Generated{Name: name + " of " + t.folder.String(), Fields: fields, Generate: generate}
}

// SnapshotsTable lists the snapshots that the metadata keeps.
func (t *Table) SnapshotsTable() *source.Generated {
	return t.inspection("snapshots", snapshotFields, func(_ context.Context, columns []*vector.Builder) error {
		madeCurrent, parents, ancestors := map[SnapshotID]int64{}, map[SnapshotID]SnapshotID{}, map[SnapshotID]bool{}
		for _, entry := range t.SnapshotLog {
			madeCurrent[entry.ID] = entry.Time
		}
		for _, s := range t.Snapshots {
			parents[s.ID] = s.Parent
		}
		for id := t.CurrentSnapshot; id != nil && !ancestors[*id]; id = new(parents[*id]) {
			ancestors[*id] = true
		}
		for _, s := range t.Snapshots {
			if time, was := madeCurrent[s.ID]; was {
				columns[0].AppendInt(time)
			} else {
				columns[0].AppendDefault()
			}
			columns[1].AppendInt(int64(s.ID))
			columns[2].AppendInt(int64(s.Parent))
			columns[3].AppendInt(int64(simd.Bit(ancestors[s.ID])))
			columns[4].AppendString(strings.ToUpper(s.Summary["operation"]))
			for _, key := range slices.Sorted(maps.Keys(s.Summary)) {
				appendEntry(columns[5], key, new(s.Summary[key]))
			}
			columns[5].EndNested()
			columns[6].AppendInt(s.Time)
			for _, name := range slices.Sorted(maps.Keys(t.Refs)) {
				if t.Refs[name].ID == s.ID {
					columns[7].Child(0).AppendString(name)
				}
			}
			columns[7].EndNested()
		}
		return nil
	})
}

func appendEntry(to *vector.Builder, key string, value *string) {
	pair := to.Child(0)
	if pair.Child(0).AppendString(key); value == nil {
		pair.Child(1).AppendDefault()
	} else {
		pair.Child(1).AppendString(*value)
	}
	pair.EndNested()
}

func (t *Table) eachFile(ctx context.Context, visit func(*partitionSpec, *dataFile)) error {
	list, err := t.loadManifestList(ctx)
	if err != nil {
		return err
	}
	files := make([]*manifestFile, len(list.files))
	for i := range files {
		files[i] = &list.files[i]
	}
	manifests, err := t.loadManifests(ctx, files)
	if err != nil {
		return err
	}
	for _, m := range manifests {
		for i := range m.files {
			visit(m.spec, &m.files[i])
		}
	}
	return nil
}

// appendPartition adds a file's partition values as text: in their column's type where the transform keeps that.
func (t *Table) appendPartition(to *vector.Builder, spec *partitionSpec, file *dataFile) {
	for i, field := range spec.Fields {
		var spelled *string
		if stored := file.partition[i]; stored != nil {
			spelled = new(fmt.Sprint(stored))
			if column := pathTo(t.schema.columns, field.SourceID); column != nil && field.Transform.shownType(column.Type) != nil {
				if value, err := decodeValue(field.Transform.shownType(column.Type), stored); err == nil {
					*spelled = text.Format(value, 0, text.Raw, text.Options{})
				}
			}
		}
		appendEntry(to, field.Name, spelled)
	}
	to.EndNested()
}

var contentNames = map[int]string{dataContent: "DATA", positionContent: "POSITION_DELETES", equalityContent: "EQUALITY_DELETES"}

// FilesTable lists the live files of the snapshot.
func (t *Table) FilesTable() *source.Generated {
	return t.inspection("files", fileFields, func(ctx context.Context, columns []*vector.Builder) error {
		return t.eachFile(ctx, func(spec *partitionSpec, file *dataFile) {
			columns[0].AppendString(contentNames[file.Content])
			columns[1].AppendString(file.Path)
			columns[2].AppendString(strings.ToUpper(file.Format))
			columns[3].AppendInt(int64(spec.ID))
			t.appendPartition(columns[4], spec, file)
			columns[5].AppendInt(file.Rows)
			columns[6].AppendInt(file.Size)
			columns[7].AppendInt(file.sequence)
		})
	})
}

// PartitionsTable totals the live files of each partition.
func (t *Table) PartitionsTable() *source.Generated {
	return t.inspection("partitions", partitionFields, func(ctx context.Context, columns []*vector.Builder) error {
		type total struct{ rows, files, bytes, deleteRows, deleteFiles int64 }
		var totals []*total
		byKey := map[string]*total{}
		err := t.eachFile(ctx, func(spec *partitionSpec, file *dataFile) {
			key := partitionKey(spec, file)
			sum := byKey[key]
			if sum == nil {
				sum = new(total)
				byKey[key], totals = sum, append(totals, sum)
				columns[0].AppendInt(int64(spec.ID))
				t.appendPartition(columns[1], spec, file)
			}
			if file.Content == dataContent {
				sum.rows, sum.files, sum.bytes = sum.rows+file.Rows, sum.files+1, sum.bytes+file.Size
			} else {
				sum.deleteRows, sum.deleteFiles = sum.deleteRows+file.Rows, sum.deleteFiles+1
			}
		})
		for _, sum := range totals {
			for i, figure := range []int64{sum.rows, sum.files, sum.bytes, sum.deleteRows, sum.deleteFiles} {
				columns[2+i].AppendInt(figure)
			}
		}
		return err
	})
}
