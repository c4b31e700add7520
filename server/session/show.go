package session

import (
	"cmp"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/catalog"
	"floegate/server/engine"
)

// listings are the queries that SHOW stands for. LIKE tests the column called subject.
var listings = map[ast.ShowKind]struct{ sql, subject string }{
	ast.ShowDatabases: {"SELECT name FROM system.databases ORDER BY name", "name"},
	ast.ShowTables:    {"SELECT name FROM system.tables ORDER BY name", "name"},
	ast.ShowColumns: {"SELECT name AS field, type, if(type LIKE '%Nullable(%' AND type NOT LIKE '%Array(%', 'YES', 'NO') AS `null`, " +
		"'' AS key, CAST(NULL, 'Nullable(String)') AS `default`, '' AS extra FROM system.columns ORDER BY field", "name"},
	ast.ShowClusters: {"SELECT DISTINCT cluster FROM system.clusters ORDER BY cluster", "cluster"},
	ast.ShowCluster: {"SELECT cluster, shard_num, replica_num, host_name, host_address, port FROM system.clusters " +
		"ORDER BY shard_num", "cluster"},
	ast.ShowProcesslist:      {"SELECT * FROM system.processes ORDER BY elapsed DESC", "query"},
	ast.ShowSettings:         {"SELECT name, type, value FROM system.settings ORDER BY name", "name"},
	ast.ShowSetting:          {"SELECT value FROM system.settings", "name"},
	ast.ShowFunctions:        {"SELECT * FROM system.functions ORDER BY name", "name"},
	ast.ShowGrants:           {"SELECT access_type AS GRANTS FROM system.grants", "access_type"},
	ast.ShowNamedCollections: {"SELECT name FROM system.named_collections ORDER BY name", "name"},
}

func mustSelect(sql string) *ast.Select {
	statement, err := dialect.Parse(sql)
	if err != nil {
		panic(err)
	}
	return statement.(*ast.QueryStatement).Query.(*ast.Select)
}

func column(name string) ast.Expr { return &ast.Identifier{Parts: []string{name}} }

// narrow adds the condition function(name, 'value').
func narrow(s *ast.Select, function, name, value string) {
	condition := &ast.Call{Name: function, Args: []ast.Expr{column(name), &ast.Literal{Kind: ast.String, Text: value}}}
	if s.Where != nil {
		condition = &ast.Call{Name: "and", Args: []ast.Expr{condition, s.Where}}
	}
	s.Where = condition
}

func (r *Result) show(show *ast.Show) (err error) {
	listing := listings[show.Kind]
	s, database := mustSelect(listing.sql), cmp.Or(show.From.Database, r.Query.Database)
	s.Where, s.Limit = show.Where, show.Limit
	if show.Like != "" {
		narrow(s, show.Like, listing.subject, show.Pattern)
	}
	switch show.Kind {
	case ast.ShowTables:
		_, err = r.scope.Database(r.ctx, database)
		if narrow(s, "equals", "database", database); show.Full {
			s.Columns = append(s.Columns, column("engine"))
		}
	case ast.ShowColumns:
		_, err = r.find(ast.Object{TableName: show.From})
		narrow(s, "equals", "database", database)
		narrow(s, "equals", "table", show.From.Name)
	case ast.ShowCluster, ast.ShowSetting:
		narrow(s, "equals", listing.subject, show.From.Name)
	case ast.ShowSettings:
		if show.Changed {
			narrow(s, "equals", "changed", "1")
		}
	}
	if err != nil {
		return err
	}
	return r.selectRows(s)
}

func (r *Result) find(object ast.Object) (catalog.Info, error) {
	name := cmp.Or(object.Database, r.Query.Database)
	switch object.Kind {
	case ast.NamedCollectionObject:
		return catalog.Info{}, fault.NotImplemented.Errorf("a named collection is secret; SHOW NAMED COLLECTIONS lists the names")
	case ast.DatabaseObject:
		name = object.Name
	}
	database, err := r.scope.Database(r.ctx, name)
	if err != nil {
		return catalog.Info{}, err
	}
	if object.Kind == ast.DatabaseObject {
		return database.Info(), nil
	}
	tables, err := database.Tables(r.ctx, r.Query)
	at := slices.IndexFunc(tables, func(t catalog.Info) bool {
		return t.Name == object.Name && (object.Kind != ast.ViewObject || t.Engine == "View")
	})
	if err != nil || at < 0 {
		return catalog.Info{}, cmp.Or(err, catalog.UnknownTable(name, object.Name, tables))
	}
	return tables[at], nil
}

func (r *Result) showCreate(object ast.Object) error {
	info, err := r.find(object)
	if err != nil {
		return err
	}
	if info.Create != "" {
		return r.answer([]string{"statement"}, []string{r.scope.Redact(info.Create)})
	}
	// A table that a lake's catalog lists has no statement of its own.
	database := cmp.Or(object.Database, r.Query.Database)
	fields, err := r.session.Describe(r.ctx, r.Query, r.scope, database, object.Name)
	if err != nil {
		return err
	}
	statement, between := "CREATE TABLE "+types.QuoteName(database)+"."+types.QuoteName(object.Name), "\n("
	for _, field := range fields {
		statement, between = statement+between+"\n    "+types.QuoteName(field.Name)+" "+field.Type.String(), ","
	}
	return r.answer([]string{"statement"}, []string{statement + "\n)\nENGINE = " + info.Engine})
}

func (r *Result) exists(object ast.Object) error {
	var found uint8
	switch _, err := r.find(object); {
	case err == nil:
		found = 1
	case fault.CodeOf(err) != fault.UnknownTable && fault.CodeOf(err) != fault.UnknownDatabase:
		return err
	}
	answer := vector.Of(types.Of(types.UInt8), found)
	r.Columns = []types.Field{{Name: "result", Type: answer.Type}}
	r.produce = func(out engine.Output) error {
		return out.Rows(vector.Block{Columns: []*vector.Vector{answer}, Rows: 1})
	}
	return nil
}

// kill finds its victims in system.processes, which shows a user only the queries that they may stop.
func (r *Result) kill(statement *ast.KillQuery) error {
	s := mustSelect("SELECT query_id, user, query FROM system.processes")
	s.Where = statement.Where
	if err := r.prepare(&ast.QueryStatement{Query: s}); err != nil {
		return err
	}
	var rows [][]string
	collect := func(b vector.Block) error {
		for row := range b.Rows {
			rows = append(rows, []string{"", b.Columns[0].Text(row), b.Columns[1].Text(row), b.Columns[2].Text(row)})
		}
		return nil
	}
	if err := r.prepared.Run(r.ctx, engine.Output{Rows: collect}); err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == r.Query.ID && row[2] == r.Query.User })
	for _, row := range rows {
		row[0] = r.stop(row[2], row[1], statement)
	}
	return r.answer([]string{"kill_status", "query_id", "user", "query"}, rows...)
}

func (r *Result) stop(user, id string, statement *ast.KillQuery) (status string) {
	victim := r.session.Activity.Find(user, id)
	switch {
	case statement.Test:
		return "unknown_status"
	case victim == nil:
		return "finished"
	}
	if victim.Kill("it was killed by " + r.Query.User); statement.Sync {
		select {
		case <-victim.Done:
			return "finished"
		case <-r.ctx.Done():
		}
	}
	return "waiting"
}
