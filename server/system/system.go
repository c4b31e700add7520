// Package system holds the databases that describe a node: system and information_schema.
//
// Their tables are ordinary tables to the engine. Each is a structure and a function that lists rows as text.
package system

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server/activity"
	"floegate/server/catalog"
	"floegate/server/cluster"
)

// Node is what the system tables describe, besides the catalog.
type Node struct {
	Activity *activity.Tracker
	Metrics  func() []activity.Metric
	Members  func() []cluster.Member
	// Describe returns the columns of a table or a view.
	Describe func(ctx context.Context, q *query.Context, scope *catalog.Scope, database, table string) ([]types.Field, error)
	// Tables are further tables of the system database.
	Tables map[string]source.Table
}

// Databases is a catalog.Catalog's Builtin.
func (n *Node) Databases(scope *catalog.Scope) []catalog.Database {
	return []catalog.Database{database{n, scope}, informationSchema("information_schema"), informationSchema("INFORMATION_SCHEMA")}
}

// definition is a registry entry.
type definition struct {
	doc, structure string
	// list calls r.add for each row. It is nil for a table that exists only because clients ask for it.
	list func(r *reading) error
}

var definitions = map[string]definition{}

func define(name, doc, structure string, list func(*reading) error) {
	definitions[name] = definition{doc, structure, list}
}

type database struct {
	*Node
	scope *catalog.Scope
}

func (database) Info() catalog.Info {
	return catalog.Info{Name: "system", Engine: "Atomic", Create: "CREATE DATABASE system"}
}

func (d database) Tables(context.Context, *query.Context) (all []catalog.Info, _ error) {
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(definitions)), maps.Keys(d.Node.Tables)))) {
		info := catalog.Info{Name: name, Engine: "System", Comment: definitions[name].doc}
		if structure := definitions[name].structure; structure != "" {
			info.Create = "CREATE TABLE system." + name + " (" + structure + ") ENGINE = System"
		}
		all = append(all, info)
	}
	return all, nil
}

func (d database) Table(ctx context.Context, q *query.Context, name string) (source.Table, error) {
	if table := d.Node.Tables[name]; table != nil {
		return table, nil
	}
	defined, known := definitions[name]
	if !known {
		all, _ := d.Tables(ctx, q)
		return nil, catalog.UnknownTable("system", name, all)
	}
	fields, err := types.ParseStructure(defined.structure)
	return &table{source.Generated{Name: "system." + name, Fields: fields}, d, defined.list}, err
}

// table takes the filter, so that a listing can skip the databases and tables that it rules out. Opening each table of
// a lake's catalog would take minutes.
type table struct {
	source.Generated
	database database
	list     func(*reading) error
}

func (t *table) Traits() source.Traits {
	return source.Traits{Name: t.Name, AppliesFilter: true, Ordered: true}
}

func (t *table) Plan(ctx context.Context, q *query.Context, request source.Request) (source.Reader, source.Splits, error) {
	planned := t.Generated
	planned.Generate = func(ctx context.Context, q *query.Context, emit vector.Emit) error {
		r := &reading{database: t.database, ctx: ctx, q: q, request: request, fields: t.Fields}
		if t.list == nil {
			return nil
		}
		if err := t.list(r); err != nil {
			return err
		}
		block, err := r.matching(r.rows, request.Filter)
		if err != nil {
			return err
		}
		return emit(block)
	}
	return planned.Plan(ctx, q, request)
}

// reading is one scan of a system table.
type reading struct {
	database
	ctx     context.Context
	q       *query.Context
	request source.Request
	fields  []types.Field
	rows    [][]string
}

// add takes a row's values as text. An empty or missing one is the column's default.
func (r *reading) add(values ...string) { r.rows = append(r.rows, values) }

// wants reports whether any row that begins with these values could meet the filter.
func (r *reading) wants(leading ...string) bool {
	var known []expr.Column
	for _, column := range r.request.Columns {
		if column.Index < len(leading) {
			known = append(known, column.Column)
		}
	}
	filter := slices.DeleteFunc(slices.Clone(r.request.Filter), func(e *expr.Expr) bool { return !e.ReadsOnly(known) || !e.IsPure() })
	block, err := r.matching([][]string{leading}, filter)
	return err != nil || block.Rows > 0
}

// matching returns the rows that meet a filter.
func (r *reading) matching(rows [][]string, filter []*expr.Expr) (vector.Block, error) {
	block := vector.Block{Rows: len(rows)}
	for i, field := range r.fields {
		b, parse := vector.NewBuilder(field.Type, nil), text.NewParser(field.Type, text.Raw, text.Options{})
		for _, row := range rows {
			if i >= len(row) || row[i] == "" {
				b.AppendDefault()
			} else if err := parse(b, []byte(row[i])); err != nil {
				return block, err
			}
		}
		block.Columns = append(block.Columns, b.Vector())
	}
	positions := make([]int, len(r.request.Columns))
	for i, column := range r.request.Columns {
		positions[i] = column.Index
	}
	for _, condition := range filter {
		program, err := expr.Compile(r.q, r.request.Layout(), condition)
		if err != nil || block.Rows == 0 {
			return block, err
		}
		mask, err := program.Mask(nil, block.Pick(positions))
		if err != nil {
			return block, err
		}
		block = block.Take(nil, vector.Select(nil, mask))
	}
	return block, nil
}

func number[T ~int | ~int32 | ~int64 | ~uint8](n T) string { return strconv.FormatInt(int64(n), 10) }

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}
