package catalog

import (
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/planner/dialect"
)

// View is a source.View.
type View struct {
	source.Table
	SQL, Database string
}

// Query implements source.View.
func (v View) Query() (sql, database string) { return v.SQL, v.Database }

var filterMap = types.MustParse("Map(String, String)")

// filteredView returns a table under its additional_table_filters, or nil if it has none.
func filteredView(q *query.Context, database, name string) (source.Table, error) {
	setting := q.Settings.AdditionalTableFilters
	if setting == "{}" || setting == "" {
		return nil, nil
	}
	filters, err := text.Parse(filterMap, setting, text.Quoted, text.Options{})
	if err != nil {
		return nil, fault.BadArguments.Errorf("additional_table_filters must map tables to conditions: %w", err)
	}
	var conditions, others []string
	entries := filters.Children[0]
	for i := range entries.Len {
		key, condition := entries.Children[0].Text(i), entries.Children[1].Text(i)
		bare := strings.NewReplacer(`"`, "", "`", "").Replace(key)
		if bare != database+"."+name && bare != name {
			others = append(others, types.Quote(key)+":"+types.Quote(condition))
			continue
		}
		if _, err := dialect.ParseExpression(condition); err != nil {
			return nil, fault.CodeOf(err).Errorf("additional_table_filters for %s: %w", key, err)
		}
		conditions = append(conditions, "("+condition+"\n)")
	}
	if conditions == nil {
		return nil, nil
	}
	return View{Database: q.Database, SQL: "SELECT * FROM " + types.QuoteName(database) + "." + types.QuoteName(name) +
		" WHERE " + strings.Join(conditions, " AND ") +
		" SETTINGS additional_table_filters = " + types.Quote("{"+strings.Join(others, ",")+"}")}, nil
}
