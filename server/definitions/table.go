package definitions

import (
	"context"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/binder"
	"floegate/server/catalog"
	"floegate/server/engine"
)

// Each of these engines, and each variant of Iceberg and DeltaLake, stands for the table function of its name.
var (
	fileEngines  = []string{"S3", "AzureBlobStorage", "HDFS", "URL"}
	compressions = []string{"none", "gzip", "gz", "zstd", "zst", "lz4", "bz2", "xz", "br", "snappy", "deflate"}
)

// definer resolves table functions with no check of grants: a table is read with the rights of whoever defined it.
type definer []*source.Function

func (definer) Table(context.Context, *query.Context, string, string) (source.Table, error) {
	return nil, fault.BadArguments.Errorf("the arguments of an engine must be constants")
}

func (d definer) Function(_ *query.Context, name string) (*source.Function, error) {
	at := slices.IndexFunc(d, func(f *source.Function) bool { return strings.EqualFold(f.Name, name) && f.Open != nil })
	if at < 0 {
		return nil, fault.UnknownFunction.Errorf("unknown table function %s", name)
	}
	return d[at], nil
}

func evaluate(ctx context.Context, q *query.Context, engine *ast.TableFunction) (source.Call, error) {
	b := binder.Binder{Catalog: definer{}, Evaluate: func(context.Context, *query.Context, plan.Node) (vector.Block, error) {
		return vector.Block{}, fault.BadArguments.Errorf("the arguments of an engine must be constants")
	}}
	return b.BindCall(ctx, q, engine)
}

func (d *definition) open(ctx context.Context, q *query.Context, functions source.Catalog) (source.Table, error) {
	if d.Query != nil {
		return catalog.View{SQL: d.viewQuery(), Database: d.context}, nil
	}
	if d.Engine == nil {
		return nil, fault.NotImplemented.Errorf("a table needs an ENGINE that reads outside data: floegate stores none")
	}
	name := d.Engine.Name
	if !d.AsFunction && !slices.Contains(fileEngines, name) && !strings.HasPrefix(name, "Iceberg") && !strings.HasPrefix(name, "DeltaLake") {
		return nil, fault.UnknownStorage.Errorf("table engine %s is not supported; those of Iceberg, DeltaLake and %v are", name, fileEngines)
	}
	f, err := functions.Function(q, name)
	if err != nil {
		return nil, err
	}
	if f.Open == nil {
		return nil, fault.BadArguments.Errorf("%s cannot define a table", name)
	}
	call, err := evaluate(ctx, q, d.Engine)
	if err != nil {
		return nil, err
	}
	return f.Open(ctx, q, d.asFunctionCall(call))
}

// asFunctionCall makes up for the structure, which a function takes before the compression and an engine as columns.
func (d *definition) asFunctionCall(call source.Call) source.Call {
	if last := len(call.Args) - 1; !d.AsFunction && last > 1 && call.Args[last].Name == "" {
		if v := call.Args[last].Value; v != nil && v.Type.IsString() && slices.Contains(compressions, v.Text(0)) {
			call.Args[last].Name = "compression_method"
		}
	}
	if len(d.Columns) > 0 {
		columns := make([]string, len(d.Columns))
		for i, column := range d.Columns {
			columns[i] = types.QuoteName(column.Name) + " " + column.Type
		}
		call.Args = append(call.Args, source.Arg{Name: "structure", Value: vector.OfStrings(types.Of(types.String), strings.Join(columns, ", "))})
	}
	return call
}

// viewQuery applies a view's declared columns to its query: names alone by position, and typed ones by name.
func (d *definition) viewQuery() string {
	if len(d.Columns) == 0 {
		return d.QueryText
	}
	names, casts := make([]string, len(d.Columns)), make([]string, len(d.Columns))
	for i, column := range d.Columns {
		names[i] = types.QuoteName(column.Name)
		casts[i] = "CAST(" + names[i] + ", " + types.Quote(column.Type) + ") AS " + names[i]
	}
	if d.Columns[0].Type == "" {
		return "SELECT * FROM (" + d.QueryText + "\n) AS renamed (" + strings.Join(names, ", ") + ")"
	}
	return "SELECT " + strings.Join(casts, ", ") + " FROM (" + d.QueryText + "\n)"
}

// check tries a new definition with the rights of the user who makes it.
func (r *Registry) check(ctx context.Context, q *query.Context, scope source.Catalog, all map[key]*definition, d *definition) error {
	switch d.family {
	case collections:
		return nil
	case databases:
		return d.checkDatabase(ctx, q, scope)
	}
	holder := key{family: databases, name: d.database}
	if all[holder] == nil && d.database != catalog.DefaultDatabase {
		return holder.unknown()
	}
	if all[holder] != nil && all[holder].isCatalog() {
		return fault.NotImplemented.Errorf("%s shows an outside catalog, in which nothing can be created", holder)
	}
	if _, err := d.open(ctx, q, scope); err != nil || d.Query == nil {
		return err
	}
	prepared, err := (&engine.Engine{Catalog: scope, Cluster: r.Cluster()}).Prepare(ctx, q, d.Query, nil)
	if err == nil && prepared.Writes() {
		err = fault.BadArguments.Errorf("a view cannot export")
	}
	return err
}
