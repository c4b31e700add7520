// Package export holds the sinks: exportdata, and the writing halves of file, s3, azureBlobStorage and hdfs.
//
// A call's parameters become a sink, which is plain data. Each node opens it, and encodes the rows that it scans straight
// into files, a command or an Elasticsearch index. Files are staged under hidden names until the engine commits them.
package export

import (
	"context"
	"encoding/gob"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	gob.Register(new(fileSink))
	gob.Register(new(commandSink))
	gob.Register(new(indexSink))
}

// Functions returns the table functions that write.
func Functions() []*source.Function {
	const doc = "Writes a query's rows to files, a command or Elasticsearch, from each node that reads them."
	return append(insertFunctions(),
		&source.Function{Name: "exportdata", Doc: doc, Sink: exportdata}, &source.Function{Name: "ParallelExport", Doc: doc, Sink: exportdata})
}

func exportdata(ctx context.Context, q *query.Context, call source.Call, columns []types.Field) (sink source.Sink, err error) {
	p, err := newParameters(q, call)
	if err != nil {
		return nil, err
	}
	p.number("buffersize", 0) // buffers size themselves
	switch {
	case p.has("index"):
		sink, err = newIndexSink(ctx, q, p, columns)
	case p.has("path"):
		p.text("cmd") // path wins, as in Vertica
		sink, err = newFileSink(ctx, q, p, columns)
	case p.has("cmd"):
		sink, err = newCommandSink(q, p, columns)
	case p.has("url") || p.collection != "":
		err = fault.BadArguments.Errorf("exportdata needs a path, or an index to go with its url")
	default:
		sink, err = newLineSink(q, p, columns)
	}
	if err != nil {
		return nil, err
	}
	return sink, p.finish()
}

// expand fills in the placeholders of a path or a command.
func expand(template string, node query.Node) string {
	return strings.NewReplacer("${nodeName}", node.Name, "${hostName}", node.Host).Replace(template)
}

// differs reports whether no two nodes give the same key.
func differs(nodes []query.Node, key func(query.Node) string) bool {
	seen := map[string]bool{}
	for _, node := range nodes {
		seen[key(node)] = true
	}
	return len(seen) == len(nodes)
}

// reports is embedded by the sinks that report a row for each thing written.
type reports struct{}

var reportColumns, _ = types.ParseStructure("node String, path String, rows UInt64, bytes UInt64")

// Columns implements source.Sink.
func (reports) Columns() []types.Field { return reportColumns }

func reportRow(q *query.Context, path string, rows, bytes int64) vector.Block {
	return vector.Block{Rows: 1, Columns: []*vector.Vector{
		vector.OfStrings(reportColumns[0].Type, q.Node.Name), vector.OfStrings(reportColumns[1].Type, path),
		vector.Of(reportColumns[2].Type, uint64(rows)), vector.Of(reportColumns[3].Type, uint64(bytes)),
	}}
}
