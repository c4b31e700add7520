package export

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
	"floegate/tablefuncs"
	"floegate/tablefuncs/storage"
)

// insertFunctions are the targets of INSERT INTO FUNCTION. The catalog joins each with the function that reads.
func insertFunctions() []*source.Function {
	target := func(name string, kind storage.Kind, overwrites func(*settings.Settings) bool) *source.Function {
		sink := func(ctx context.Context, q *query.Context, call source.Call, columns []types.Field) (source.Sink, error) {
			return newInsertSink(ctx, q, kind, call, columns, overwrites(&q.Settings))
		}
		return &source.Function{Name: name, Sink: sink}
	}
	return []*source.Function{
		target("file", storage.Local, func(s *settings.Settings) bool { return s.OverwriteFile }),
		target("s3", storage.S3, func(s *settings.Settings) bool { return s.OverwriteS3 }),
		target("azureBlobStorage", storage.Azure, func(s *settings.Settings) bool { return s.OverwriteAzure }),
		target("hdfs", storage.HDFS, func(s *settings.Settings) bool { return s.OverwriteHDFS }),
	}
}

func newInsertSink(ctx context.Context, q *query.Context, kind storage.Kind, call source.Call, columns []types.Field, overwrite bool) (*fileSink, error) {
	target, err := tablefuncs.Locate(ctx, kind, call)
	if err != nil {
		return nil, err
	}
	name := target.Location.Path
	if bare := strings.ReplaceAll(expand(name, query.Node{}), partitionPlaceholder, ""); strings.ContainsAny(bare, "*?{") {
		return nil, fault.BadArguments.Errorf("%s is a glob, which cannot be written to", target.Location)
	}
	s := &fileSink{Location: target.Location, Mode: storage.WriteMode{Overwrite: overwrite}}
	if s.Partitioner, columns, err = newPartitioner(target.PartitionBy, name, columns); err != nil {
		return nil, err
	}
	if target.Structure != "" {
		if columns, err = declaredColumns(q, target.Structure, columns); err != nil {
			return nil, err
		}
	}
	bare, compression := splitCompression(name)
	s.Encoding = encoding{Columns: columns, Format: target.Format, Compression: cmp.Or(target.Compression, compression)}
	if implied := formats.ForExtension(path.Ext(bare)); target.Format == "" && implied != nil {
		s.Encoding.Format = implied.Name
	}
	if s.Encoding.Format == "" {
		return nil, fault.BadArguments.Errorf("the name %s implies no format, so the call must give one", target.Location)
	}
	if err := s.Encoding.check(q); err != nil {
		return nil, err
	}
	return s, s.check(ctx)
}

// declaredColumns returns those of a structure, to which the query's are converted by position.
func declaredColumns(q *query.Context, structure string, given []types.Field) ([]types.Field, error) {
	declared, err := types.ParseStructure(structure)
	if err == nil && len(declared) != len(given) {
		err = fault.IncorrectNumberOfColumns.Errorf("the structure has %d columns, and the query %d", len(declared), len(given))
	}
	for i := 0; err == nil && i < len(given); i++ {
		_, err = functions.Caster(q, given[i].Type, declared[i].Type)
	}
	return declared, err
}

// conform converts the columns whose types are not the given ones.
func conform(q *query.Context, block vector.Block, columns []types.Field) (_ vector.Block, err error) {
	block.Columns = slices.Clone(block.Columns)
	for i := 0; err == nil && i < len(columns); i++ {
		if !block.Columns[i].Type.Equal(columns[i].Type) {
			block.Columns[i], err = functions.Cast(q, block.Columns[i], columns[i].Type)
		}
	}
	return block, err
}
