// Package files makes tables of plain files: those that a glob matches, or those in the folders of a Hive table.
package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
	"floegate/tablefuncs/textfile"
)

// Options say how to read the files. What is left empty is inferred from the first.
type Options struct {
	Format, Compression string
	Fields              []types.Field
	// Delimiter replaces the format's own.
	Delimiter byte
	// Input is read in place of any file.
	Input io.Reader
	// Spool copies an Input that cannot be read in one pass to a local file, and returns its path.
	Spool func(io.Reader) (string, error)
}

var formatOfExtension = map[string]string{
	"parquet": "Parquet", "parq": "Parquet", "pq": "Parquet", "csv": "CSV", "tsv": "TSV", "tab": "TSV",
	"jsonl": "JSONEachRow", "ndjson": "JSONEachRow", "json": "JSONEachRow", "orc": "ORC", "avro": "Avro",
}

// builder works out a table's format and columns.
type builder struct {
	scan.Table
	options Options
	q       *query.Context
	objects []storage.Object
	// text is nil for Parquet.
	text *textfile.Format
}

// Open returns the table of the files that a location's path matches.
func Open(ctx context.Context, q *query.Context, location storage.Location, options Options) (_ *scan.Table, err error) {
	b := &builder{options: options, q: q, objects: []storage.Object{{Path: location.Path, Size: -1}}}
	b.Location, b.Input = location, options.Input
	if options.Input == nil {
		if b.objects, err = glob(ctx, location); err != nil {
			return nil, err
		}
	}
	if err := b.chooseFormat(ctx); err != nil {
		return nil, err
	}
	if err := b.findFields(ctx); err != nil {
		return nil, err
	}
	list := &fileList{objects: b.objects, streamed: b.text != nil}
	if q.Settings.HivePartitioning {
		if list.values, err = b.addFolderColumns(); err != nil {
			return nil, err
		}
	}
	manifest := scan.Manifest{Load: func(context.Context) (scan.Files, error) { return list, nil }}
	b.Manifests = func(context.Context, func(prune.Zones) []bool) ([]scan.Manifest, error) {
		return []scan.Manifest{manifest}, nil
	}
	return &b.Table, nil
}

// peek gives inspect the start of a file. What it takes of a stream is kept for the scan.
func (b *builder) peek(ctx context.Context, object storage.Object, inspect func(io.Reader) error) (err error) {
	if input := b.Input; input != nil {
		var taken bytes.Buffer
		b.Input = io.MultiReader(&taken, input)
		err = inspect(io.TeeReader(input, &taken))
	} else {
		content, openError := storage.Stream(ctx, b.Location, object)
		if openError != nil {
			return openError
		}
		defer content.Close()
		err = inspect(content)
	}
	if err != nil {
		return fmt.Errorf("while reading %s: %w", b.Location.At(object.Path), err)
	}
	return nil
}

func (b *builder) chooseFormat(ctx context.Context) error {
	name := cmp.Or(b.options.Format, formatOfExtension[textfile.Extension(b.Location.Path)])
	if name == "" && len(b.objects) == 0 {
		name = "Parquet"
	}
	if name == "" {
		first := b.objects[0]
		if name = formatOfExtension[textfile.Extension(first.Path)]; name == "" {
			err := b.peek(ctx, first, func(content io.Reader) (err error) {
				name, err = textfile.Guess(first.Path, b.options.Compression, content)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	switch b.text = textfile.Find(b.q, name); {
	case b.text != nil:
		b.text.Compression, b.text.Delimiter, b.Format = b.options.Compression, cmp.Or(b.options.Delimiter, b.text.Delimiter), b.text
	case !strings.EqualFold(name, "Parquet"):
		return fault.NotImplemented.Errorf("files in %s format cannot be read; Parquet, CSV, TSV and JSONEachRow can", name)
	case b.options.Compression != "" && b.options.Compression != "none":
		return fault.NotImplemented.Errorf("a Parquet file has its own compression, and cannot be read inside another")
	case b.Input != nil:
		return b.spool(ctx)
	}
	return nil
}

// spool turns the input into a file, since Parquet's footer comes last.
func (b *builder) spool(ctx context.Context) (err error) {
	if b.Location.Path, err = b.options.Spool(b.Input); err != nil {
		return fault.CannotOpenFile.Errorf("cannot copy standard input to a temporary file: %w", err)
	}
	b.Input = nil
	b.objects, err = glob(ctx, b.Location)
	return err
}

func (b *builder) findFields(ctx context.Context) error {
	fields := b.options.Fields
	for i := 0; len(fields) == 0 && i < len(b.objects); i++ {
		object := b.objects[i]
		if b.text == nil {
			return b.inferParquet(ctx, object)
		}
		found, err := b.inferText(ctx, object)
		if err != nil {
			return err
		}
		fields, *b.text = found.fields, found.format
	}
	if len(fields) == 0 {
		return fault.CannotExtractTableStructure.Errorf("no file with rows matches %s, so its columns are unknown; give the structure", b.Location)
	}
	for _, field := range fields {
		if b.Fields = append(b.Fields, schema.Named(field.Name, field.Type)); b.text != nil {
			b.text.Columns = append(b.text.Columns, field.Name)
		}
	}
	return nil
}

// inferred is a text file's columns, and its format with what was learnt of its header.
type inferred struct {
	fields []types.Field
	format textfile.Format
}

func (i inferred) Size() int { return 200 * len(i.fields) }

func (b *builder) inferText(ctx context.Context, object storage.Object) (inferred, error) {
	infer := func() (found inferred, err error) {
		found.format = *b.text
		err = b.peek(ctx, object, func(content io.Reader) (err error) {
			found.fields, err = found.format.Infer(b.q, object.Path, content)
			return err
		})
		return found, err
	}
	if object.Version == "" {
		return infer()
	}
	name := fmt.Sprintf("%q %q %d %#v", object.Path, object.Version, b.q.Settings.InferenceRows, *b.text)
	return cache.Load(ctx, cache.Of(ctx).Metadata, cache.Key{Scope: b.Location.Identity(), Kind: "inferred columns", Name: name}, infer)
}

func (b *builder) inferParquet(ctx context.Context, first storage.Object) error {
	footer, err := b.OpenFooter(ctx, scan.Place{Object: first})
	if err != nil {
		return err
	}
	b.Fields = footer.Fields()
	named := map[string]bool{}
	for _, field := range b.Fields {
		if named[field.Name] {
			return fault.DuplicateColumn.Errorf("%s has two columns named %s", b.Location.At(first.Path), field.Name)
		}
		named[field.Name] = true
	}
	for _, object := range b.objects {
		b.Rows += int64(float64(footer.Rows()) * float64(object.Size) / float64(first.Size))
	}
	return nil
}

// fileList implements scan.Files.
type fileList struct {
	objects  []storage.Object
	bucket   string
	streamed bool
	// values holds a row for each file, for the columns that come from folders.
	values map[int]*vector.Vector
}

func (l *fileList) Len() int { return len(l.objects) }

func (l *fileList) Bounds(column int) *prune.Bounds {
	if values := l.values[column]; values != nil {
		return prune.Singles(values)
	}
	return nil
}

func (l *fileList) Place(file int) (scan.Place, error) {
	return scan.Place{Object: l.objects[file], Bucket: l.bucket}, nil
}

func (l *fileList) Describe(_ context.Context, i int, columns []int) (file scan.File, err error) {
	file = scan.File{Rows: -1, Streamed: l.streamed, Constants: map[int]*vector.Vector{}}
	for _, column := range columns {
		if values := l.values[column]; values != nil {
			file.Constants[column] = values.Slice(nil, i, i+1)
		}
	}
	file.Place, err = l.Place(i)
	return file, err
}
