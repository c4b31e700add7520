package system

import (
	"context"
	"strings"

	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/server/catalog"
)

// standardView is a view of information_schema. Each line of columns is a name and then its expression.
type standardView struct{ name, from, columns string }

var standardViews = []standardView{
	{"columns", "system.columns", `
		table_catalog database
		table_schema database
		table_name table
		column_name name
		ordinal_position position
		column_default default_expression
		is_nullable toString(type LIKE 'Nullable(%' OR type LIKE 'LowCardinality(Nullable(%')
		data_type type
		character_maximum_length character_octet_length
		character_octet_length character_octet_length
		numeric_precision numeric_precision
		numeric_precision_radix numeric_precision_radix
		numeric_scale numeric_scale
		datetime_precision datetime_precision
		column_comment comment
		column_type type`},
	{"key_column_usage", "system.columns WHERE 0", `
		constraint_catalog database
		constraint_schema database
		constraint_name name
		table_catalog database
		table_schema database
		table_name table
		column_name name
		ordinal_position position`},
	{"referential_constraints", "system.tables WHERE 0", `
		constraint_catalog database
		constraint_schema database
		constraint_name name
		table_name name
		referenced_table_name name`},
	{"schemata", "system.databases", `
		catalog_name name
		schema_name name
		schema_owner 'default'`},
	{"statistics", "system.columns WHERE 0", `
		table_catalog database
		table_schema database
		table_name table
		index_name name
		seq_in_index position
		column_name name`},
	{"tables", "system.tables", `
		table_catalog database
		table_schema database
		table_name name
		table_type multiIf(engine = 'View', 'VIEW', engine = 'System', 'SYSTEM VIEW', 'BASE TABLE')
		table_rows total_rows
		data_length total_bytes
		table_comment comment`},
	{"views", "system.tables WHERE engine = 'View'", `
		table_catalog database
		table_schema database
		table_name name
		view_definition create_table_query
		check_option 'NONE'
		is_updatable 'NO'`},
}

// sql gives each column in lower and in upper case, as ClickHouse does.
func (v standardView) sql() string {
	var lower, upper []string
	for line := range strings.Lines(strings.TrimSpace(v.columns)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		lower, upper = append(lower, value+" AS "+name), append(upper, name+" AS "+strings.ToUpper(name))
	}
	return "SELECT " + strings.Join(append(lower, upper...), ", ") + " FROM " + v.from
}

type informationSchema string

func (name informationSchema) Info() catalog.Info {
	return catalog.Info{Name: string(name), Engine: "Memory", Create: "CREATE DATABASE " + string(name)}
}

func (name informationSchema) Tables(context.Context, *query.Context) (all []catalog.Info, _ error) {
	for _, view := range standardViews {
		all = append(all, catalog.Info{Name: view.name, Engine: "View", Create: "CREATE VIEW " + string(name) + "." + view.name + " AS " + view.sql()})
	}
	return all, nil
}

func (name informationSchema) Table(ctx context.Context, q *query.Context, table string) (source.Table, error) {
	for _, view := range standardViews {
		if strings.EqualFold(view.name, table) {
			return catalog.View{SQL: view.sql(), Database: "system"}, nil
		}
	}
	all, _ := name.Tables(ctx, q)
	return nil, catalog.UnknownTable(string(name), table, all)
}
