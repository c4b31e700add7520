package iceberg

import (
	"context"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/vector"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
)

// dataFiles is a manifest of data files in one query. It implements scan.Files.
type dataFiles struct {
	table *Table
	*manifest
	deletes func() (*deleteIndex, error)
}

var errEncrypted = fault.NotImplemented.Errorf("encrypted Iceberg tables are not supported")

func (d *dataFiles) Len() int { return len(d.files) }

func (d *dataFiles) Place(file int) (scan.Place, error) { return d.table.place(&d.files[file]) }

func (t *Table) place(f *dataFile) (scan.Place, error) {
	place, err := t.resolve(f.Path)
	place.Size = f.Size
	return place, err
}

func (f *dataFile) isParquet() bool { return strings.EqualFold(f.Format, "parquet") }

// describe returns how to read a data file or a delete file.
func (t *Table) describe(f *dataFile) (file scan.File, err error) {
	file.Streamed = strings.EqualFold(f.Format, "avro")
	switch {
	case len(f.KeyMetadata) > 0:
		return file, errEncrypted
	case !file.Streamed && !f.isParquet():
		return file, fault.NotImplemented.Errorf("file %s is in %s format; only Parquet and Avro are supported", f.Path, f.Format)
	}
	file.Rows = f.Rows
	file.Place, err = t.place(f)
	return file, err
}

func (d *dataFiles) Describe(_ context.Context, i int, columns []int) (scan.File, error) {
	data := &d.files[i]
	if data.Content != dataContent {
		return scan.File{}, violation("a manifest of data files lists the delete file %s", data.Path)
	}
	file, err := d.table.describe(data)
	if err != nil {
		return file, err
	}
	for _, column := range columns {
		field := d.table.schema.columns[column]
		filled, err := d.spec.withValues(field, data)
		switch {
		case err != nil:
			return file, err
		case filled == field:
		case field.Type.IsContainer():
			if file.Fields == nil {
				file.Fields = map[int]*schema.Field{}
			}
			file.Fields[column] = filled
		default:
			if file.Constants == nil {
				file.Constants = map[int]*vector.Vector{}
			}
			file.Constants[column] = filled.Default
		}
	}
	index, err := d.deletes()
	if err == nil {
		file.Deletes, err = index.deletesOf(d.spec, data)
	}
	return file, err
}
