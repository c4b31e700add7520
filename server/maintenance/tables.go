// Package maintenance compares tables, checks partition filters and vacuums, for the commands and table functions of
// those names. Whatever reads rows is a query on the one engine, so it runs on a cluster like any other.
package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/auth"
	"floegate/server/catalog"
	"floegate/server/cluster"
	"floegate/server/engine"
	"floegate/server/maintenance/circustrain"
	"floegate/tablefuncs"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// Tools work within one query, and one user's grants.
type Tools struct {
	Query   *query.Context
	Scope   *catalog.Scope
	Cluster *cluster.Node
}

// Table is one snapshot of a table.
type Table struct {
	Name string
	// rows is nil, and unreadable says why, for a Hive table whose files are in a format that cannot be read.
	rows       source.Table
	unreadable error
	// These are set for a table of an outside catalog.
	catalog *tablefuncs.Catalog
	entry   *catalogs.Table
}

func (t *Table) isHive() bool {
	return t.entry != nil && t.entry.MetadataFile() == "" && !t.entry.IsDelta()
}

// files returns the table as a set of files, or an empty one if it is something else, such as a view.
func (t *Table) files() *scan.Table {
	if files, ok := t.rows.(*scan.Table); ok {
		return files
	}
	return new(scan.Table)
}

// Open takes a table function, a name, or the path or URL of a table's folder or of files.
func (tools Tools) Open(ctx context.Context, spec string) (*Table, error) {
	var from ast.TableExpr
	if parsed, err := dialect.Parse("SELECT * FROM " + spec); err == nil {
		if selection, ok := parsed.(*ast.QueryStatement).Query.(*ast.Select); ok {
			from = selection.From
		}
	}
	switch from := from.(type) {
	case *ast.TableFunction:
		call, err := tools.engine(nil).BindCall(ctx, tools.Query, from, nil)
		if err != nil {
			return nil, err
		}
		return tools.call(ctx, from.Name, call)
	case *ast.Table:
		table, err := tools.openNamed(ctx, cmp.Or(from.Database, tools.Query.Database), from.Name)
		if code := fault.CodeOf(err); err == nil || code != fault.UnknownTable && code != fault.UnknownDatabase {
			return table, err
		}
		if table, notAPath := tools.openAddress(ctx, spec); notAPath == nil {
			return table, nil
		}
		return nil, fmt.Errorf("%w, and there are no files at that path", err)
	}
	return tools.openAddress(ctx, spec)
}

func (tools Tools) call(ctx context.Context, function string, call source.Call) (*Table, error) {
	f, err := tools.Scope.Function(tools.Query, function)
	if err != nil {
		return nil, err
	}
	if f.Open == nil {
		return nil, fault.BadArguments.Errorf("%s cannot be read", function)
	}
	rows, err := f.Open(ctx, tools.Query, call)
	if err != nil {
		return nil, err
	}
	return &Table{Name: rows.Traits().Name, rows: rows}, nil
}

func (tools Tools) openNamed(ctx context.Context, database, name string) (*Table, error) {
	holder, err := tools.Scope.Database(ctx, database)
	if err != nil {
		return nil, err
	}
	if shows, ok := holder.(interface {
		Outside(context.Context, *query.Context) (*tablefuncs.Catalog, error)
	}); ok {
		outside, err := shows.Outside(ctx, tools.Query)
		if err != nil {
			return nil, err
		}
		return tools.openEntry(ctx, outside, name)
	}
	rows, err := holder.Table(ctx, tools.Query, name)
	return &Table{Name: database + "." + name, rows: rows}, err
}

func (tools Tools) openEntry(ctx context.Context, outside *tablefuncs.Catalog, name string) (*Table, error) {
	entry, err := outside.Entry(ctx, name)
	if err != nil {
		return nil, err
	}
	table := &Table{Name: name, catalog: outside, entry: entry}
	rows, err := outside.Open(ctx, tools.Query, name)
	if table.unreadable = err; err == nil {
		table.rows = rows
	} else if !table.isHive() || fault.CodeOf(err) != fault.NotImplemented {
		return nil, err
	}
	return table, nil
}

// addressFunctions holds, for each store, the suffix of its lake functions and its function for plain files.
var addressFunctions = map[storage.Kind][2]string{storage.Local: {"Local", "file"}, storage.S3: {"S3", "s3"}, storage.HDFS: {"HDFS", "hdfs"}}

func (tools Tools) openAddress(ctx context.Context, address string) (*Table, error) {
	kind := storage.KindOf(address)
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		kind = storage.S3
	}
	functions, known := addressFunctions[kind]
	if !known {
		return nil, fault.BadArguments.Errorf("a table must be a path, an S3 or HDFS address, a name or a table function")
	}
	if err := tools.Scope.User.Require(auth.Covers(tools.Scope.User.Grants.TableFunctions, functions[1]), "table_functions: "+functions[1]); err != nil {
		return nil, err
	}
	root, err := storage.Parse(kind, address)
	if err != nil {
		return nil, err
	}
	function := functions[1]
	switch isIceberg, isDelta, err := tablefuncs.DetectLake(ctx, root); {
	case err != nil:
		return nil, err
	case isDelta:
		function = "deltaLake" + functions[0]
	case isIceberg:
		function = "iceberg" + functions[0]
	case !strings.ContainsAny(storage.Base(address), ".*"):
		address = storage.Join(address, "**/*.parquet")
	}
	return tools.call(ctx, function, source.Call{Args: []source.Arg{{Value: vector.OfStrings(types.Of(types.String), address)}}})
}

// OpenInMetastore opens a table that a Circus Train file names. batch is how many partitions to fetch at a time.
func (tools Tools) OpenInMetastore(ctx context.Context, c circustrain.Catalog, name circustrain.TableName, batch int) (*Table, error) {
	hive, err := catalogs.NewHive(c.URIs)
	if err != nil {
		return nil, err
	}
	hive.Batch = batch
	return tools.openEntry(ctx, &tablefuncs.Catalog{Catalog: hive, Options: catalogs.HadoopOptions(c.Properties)}, name.String())
}

// overlay lets SQL name opened tables, so that every query sees the same snapshots.
type overlay struct {
	source.Catalog
	tables map[string]source.Table
}

// overlayDatabase is a name that no real database is likely to have.
const overlayDatabase = "_maintained"

func (o overlay) Table(ctx context.Context, q *query.Context, database, name string) (source.Table, error) {
	if table := o.tables[name]; table != nil && database == overlayDatabase {
		return table, nil
	}
	return o.Catalog.Table(ctx, q, database, name)
}

func (tools Tools) engine(tables map[string]source.Table) *engine.Engine {
	return &engine.Engine{Catalog: overlay{tools.Scope, tables}, Cluster: tools.Cluster}
}

// result is a query's rows.
type result struct {
	vector.Block
	fields []types.Field
}

func (tools Tools) query(ctx context.Context, tables map[string]source.Table, sql string) (r result, _ error) {
	parsed, err := dialect.Parse(sql)
	if err != nil {
		return r, err
	}
	prepared, err := tools.engine(tables).Prepare(ctx, tools.Query, parsed.(*ast.QueryStatement).Query, nil)
	if err != nil {
		return r, err
	}
	columns := make([]*types.Type, len(prepared.Columns))
	for i, field := range prepared.Columns {
		columns[i] = field.Type
	}
	rows := vector.NewBlockBuilder(columns, nil)
	err = prepared.Run(ctx, engine.Output{Rows: func(block vector.Block) error { rows.Append(block); return nil }})
	return result{rows.Block(), prepared.Columns}, err
}

// texts returns some columns of a row as text.
func (r result) texts(row, from, to int, style text.Style) (values []string) {
	for _, column := range r.Columns[from:to] {
		values = append(values, text.Format(column, row, style, text.Options{Zone: time.UTC, Null: new("NULL")}))
	}
	return values
}

// list joins parts of SQL with commas.
func list(parts ...[]string) string { return strings.Join(slices.Concat(parts...), ", ") }
