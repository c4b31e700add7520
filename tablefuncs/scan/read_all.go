package scan

import (
	"context"
	"errors"
	"fmt"
	"io"

	"floegate/exec/query"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// ReadAll emits some fields of every row of a file, in order. It is for delete files and checkpoints.
func (r *Reader) ReadAll(ctx context.Context, q *query.Context, file File, fields []*schema.Field, emit vector.Emit) error {
	read := r.readAllGroups
	if file.Streamed {
		read = r.readAllParts
	}
	if err := read(ctx, q, file, fields, emit); err != nil {
		return fmt.Errorf("while reading %s: %w", r.locate(file.Place), err)
	}
	return nil
}

func (r *Reader) readAllParts(ctx context.Context, q *query.Context, file File, fields []*schema.Field, emit vector.Emit) error {
	content, err := storage.Stream(ctx, r.locate(file.Place), file.Object)
	if err != nil {
		return err
	}
	defer content.Close()
	parts, err := r.Format.Open(q, file.Path, content, fields)
	if err != nil {
		return err
	}
	defer parts.Close()
	for {
		part, err := nextPart(parts, file.Rows)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = part.Decode(emit)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) readAllGroups(ctx context.Context, q *query.Context, listed File, fields []*schema.Field, emit vector.Emit) error {
	file, err := r.openParquet(ctx, listed.Place)
	if err != nil {
		return err
	}
	defer file.close()
	for group := range file.Groups {
		if err := r.readGroup(q, file, group, fields, emit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readGroup(q *query.Context, file *parquetFile, group int, fields []*schema.Field, emit vector.Emit) (err error) {
	source := &fetcher{file: file, account: q.Memory, remote: r.Location.Kind != storage.Local}
	defer source.close()
	readers := make([]*parquet.Reader, len(fields))
	var extents []parquet.Extent
	for i, field := range fields {
		projection, err := file.Project(q, field)
		if err != nil {
			return err
		}
		if projection != nil {
			column := projection.Open(group, source, q.Memory)
			extents, readers[i] = append(extents, column.Extents(func(int, int) bool { return true })...), column.NewReader()
			defer readers[i].Close()
		}
	}
	if err := source.fetch(extents); err != nil {
		return err
	}
	var arena vector.Arena
	defer arena.Release()
	for from, rows := 0, int(file.Groups[group].Rows); from < rows; from += blockRows {
		arena.Reset()
		block := vector.Block{Columns: make([]*vector.Vector, len(fields)), Rows: min(blockRows, rows-from)}
		for i, reader := range readers {
			if reader == nil {
				block.Columns[i] = vector.NewConstant(&arena, fields[i].Missing(), block.Rows)
			} else if block.Columns[i], err = reader.Read(&arena, from, from+block.Rows, nil); err != nil {
				return err
			}
		}
		if err := errors.Join(file.ctx.Err(), emit(block)); err != nil {
			return err
		}
	}
	return nil
}
