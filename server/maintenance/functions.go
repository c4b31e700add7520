package maintenance

import (
	"context"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server/catalog"
	"floegate/server/cluster"
	"floegate/server/maintenance/filter"
)

// DefaultMaxRows is how many differing rows a comparison lists unless told otherwise.
const DefaultMaxRows = 100

// tableFunction is a read-only tool in SQL. Its arguments are text, and the first tables of them name tables.
type tableFunction struct {
	name, doc, structure string
	parameters           []string
	tables               int
	// fill appends the values of each row to the builders.
	fill func(ctx context.Context, tools Tools, tables []*Table, args map[string]string, out []*vector.Builder) error
}

var tableFunctions = []tableFunction{
	{
		"compareTables", "Lists the differences between two tables: compareTables(source, replica [, key] [, metadata_only] [, filter]).",
		"kind String, subject String, source String, replica String, decides Bool", []string{"source", "replica", "key", "metadata_only", "filter"}, 2,
		func(ctx context.Context, tools Tools, tables []*Table, args map[string]string, out []*vector.Builder) error {
			expanded, err := filter.Expand(args["filter"], tools.Query.Start)
			if err != nil {
				return err
			}
			differences, err := tools.Compare(ctx, Comparison{
				Source: tables[0], Replica: tables[1], Key: strings.FieldsFunc(args["key"], func(c rune) bool { return c == ',' || c == ' ' }),
				MaxRows: DefaultMaxRows, Filter: expanded, MetadataOnly: slices.Contains([]string{"1", "true"}, args["metadata_only"]),
			})
			for _, d := range differences {
				for i, value := range []string{d.Kind, d.Subject, d.Source, d.Replica} {
					out[i].AppendString(value)
				}
				vector.Append(out[4], simd.Bit(d.Decides))
			}
			return err
		},
	},
	{
		"checkFilter", "Lists the partitions that a Hive filter selects: checkFilter(table, filter).",
		"partition Array(String), files Int64, rows Int64, bytes Int64", []string{"table", "filter"}, 1,
		func(ctx context.Context, tools Tools, tables []*Table, args map[string]string, out []*vector.Builder) error {
			expanded, err := filter.Expand(args["filter"], tools.Query.Start)
			if err != nil {
				return err
			}
			matches, err := tools.Matches(ctx, tables[0], expanded, 0)
			for _, m := range matches {
				for _, value := range m.Values {
					out[0].Child(0).AppendString(value)
				}
				out[0].EndNested()
				for i, n := range []int64{m.Files, m.Rows, m.Bytes} {
					out[1+i].AppendInt(n)
				}
			}
			return err
		},
	},
	{
		"orphanFiles", "Lists the files under a table that nothing refers to, of any age: orphanFiles(table).",
		"path String, bytes Int64, modified DateTime", []string{"table"}, 1,
		func(ctx context.Context, tools Tools, tables []*Table, _ map[string]string, out []*vector.Builder) error {
			orphans, err := tools.Orphans(ctx, tables[0])
			for _, file := range orphans.Files {
				out[0].AppendString(orphans.Root.At(file.Path).String())
				out[1].AppendInt(file.Size)
				out[2].AppendInt(file.Modified.Unix())
			}
			return err
		},
	},
}

// Functions returns the read-only tools as table functions. node returns the cluster that their queries may use.
func Functions(node func() *cluster.Node) (all []*source.Function) {
	for _, f := range tableFunctions {
		all = append(all, &source.Function{Name: f.name, Doc: f.doc, Open: func(ctx context.Context, q *query.Context, call source.Call) (source.Table, error) {
			scope, called := catalog.ScopeOf(ctx)
			if !called {
				return nil, fault.BadArguments.Errorf("%s cannot define a table; a view can use it", f.name)
			}
			return f.open(ctx, Tools{q, scope, node()}, call)
		}})
	}
	return all
}

func (f tableFunction) open(ctx context.Context, tools Tools, call source.Call) (source.Table, error) {
	args := map[string]string{}
	for i, arg := range call.Args {
		if arg.Name == "" && i < len(f.parameters) {
			arg.Name = f.parameters[i]
		}
		if args[arg.Name] = arg.Identifier; !slices.Contains(f.parameters, arg.Name) {
			return nil, fault.BadArguments.Errorf("the arguments of %s are %v", f.name, f.parameters)
		}
		if arg.Value != nil {
			args[arg.Name] = text.Format(arg.Value, 0, text.Raw, text.Options{Zone: tools.Query.Zone})
		}
	}
	tables := make([]*Table, f.tables)
	for i := range tables {
		var err error
		if args[f.parameters[i]] == "" {
			return nil, fault.NumberOfArgumentsDoesntMatch.Errorf("%s needs its argument %s", f.name, f.parameters[i])
		}
		if tables[i], err = tools.Open(ctx, args[f.parameters[i]]); err != nil {
			return nil, err
		}
	}
	fields, err := types.ParseStructure(f.structure)
	return &source.Generated{Name: f.name, Fields: fields, Generate: func(ctx context.Context, _ *query.Context, emit vector.Emit) error {
		rows := new(vector.BlockBuilder)
		for _, field := range fields {
			rows.Columns = append(rows.Columns, vector.NewBuilder(field.Type, nil))
		}
		if err := f.fill(ctx, tools, tables, args, rows.Columns); err != nil {
			return err
		}
		rows.Rows = rows.Columns[0].Len()
		return emit(rows.Block())
	}}, err
}
