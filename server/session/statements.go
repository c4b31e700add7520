package session

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/server/auth"
	"floegate/server/catalog"
	"floegate/server/engine"
)

func (s *Service) engine(scope *catalog.Scope) *engine.Engine {
	return &engine.Engine{Catalog: scope, Cluster: s.Cluster}
}

// Describe returns the columns of a table or a view.
func (s *Service) Describe(ctx context.Context, q *query.Context, scope *catalog.Scope, database, table string) ([]types.Field, error) {
	return s.engine(scope).Describe(ctx, q, &ast.Table{TableName: ast.TableName{Database: database, Name: table}}, nil)
}

func (r *Result) dispatch(statement ast.Statement) error {
	switch statement := statement.(type) {
	case *ast.QueryStatement:
		return r.selectRows(statement.Query)
	case *ast.Insert:
		return r.insert(statement)
	case *ast.Explain:
		return r.explain(statement)
	case *ast.Describe:
		return r.describe(statement.Table)
	case *ast.Show:
		return r.show(statement)
	case *ast.ShowCreate:
		return r.showCreate(statement.Object)
	case *ast.Exists:
		return r.exists(statement.Object)
	case *ast.KillQuery:
		return r.kill(statement)
	case *ast.Use:
		return r.session.Use(r.ctx, statement.Database)
	case *ast.Set:
		return r.set(statement.Changes)
	case *ast.SwarmMode:
		return r.swarmMode(statement.Start)
	case *ast.Create:
		return r.define(&statement.Object, func(d catalog.Definitions) error { return d.Create(r.ctx, r.Query, r.scope, statement) })
	case *ast.Drop:
		return r.define(&statement.Object, func(d catalog.Definitions) error { return d.Drop(r.ctx, r.Query, statement) })
	}
	return fault.NotImplemented.Errorf("statements of the kind %T are not supported", statement)
}

func (r *Result) prepare(statement ast.Statement) (err error) {
	e := r.session.engine(r.scope)
	switch statement := statement.(type) {
	case *ast.QueryStatement:
		r.prepared, err = e.Prepare(r.ctx, r.Query, statement.Query, r.request.Parameters)
	case *ast.Insert:
		r.prepared, err = e.PrepareInsert(r.ctx, r.Query, statement, r.request.Parameters)
	default:
		err = fault.NotImplemented.Errorf("only SELECT and INSERT can be explained")
	}
	return err
}

func (r *Result) selectRows(q ast.Query) error {
	if err := r.prepare(&ast.QueryStatement{Query: q}); err != nil {
		return err
	}
	if outermost, ok := q.(*ast.Select); ok && outermost.Limit != nil {
		r.limited = outermost
	}
	r.Columns, r.produce = r.prepared.Columns, func(out engine.Output) error { return r.prepared.Run(r.ctx, out) }
	return nil
}

func discard(vector.Block) error { return nil }

func (r *Result) insert(statement *ast.Insert) error {
	if err := r.prepare(statement); err != nil {
		return err
	}
	r.produce = func(engine.Output) error { return r.prepared.Run(r.ctx, engine.Output{Rows: discard}) }
	return nil
}

var stringType = types.Of(types.String)

// answer makes the result a table of text with a row for each of rows. Missing cells are empty.
func (r *Result) answer(names []string, rows ...[]string) error {
	r.Columns = stringColumns(names...)
	r.produce = func(out engine.Output) error { return out.Rows(stringBlock(len(names), rows)) }
	return nil
}

func stringColumns(names ...string) (columns []types.Field) {
	for _, name := range names {
		columns = append(columns, types.Field{Name: name, Type: stringType})
	}
	return columns
}

func stringBlock(width int, rows [][]string) vector.Block {
	block := vector.Block{Rows: len(rows)}
	for i := range width {
		cells := make([]string, len(rows))
		for j, row := range rows {
			if i < len(row) {
				cells[j] = row[i]
			}
		}
		block.Columns = append(block.Columns, vector.OfStrings(stringType, cells...))
	}
	return block
}

func (r *Result) explain(statement *ast.Explain) error {
	switch statement.Kind {
	case "", "PLAN", "PIPELINE", "ANALYZE":
	default:
		return fault.NotImplemented.Errorf("EXPLAIN %s is not supported", statement.Kind)
	}
	if err := r.prepare(statement.Statement); err != nil {
		return err
	}
	r.Columns, r.produce = stringColumns("explain"), func(out engine.Output) error {
		lines, err := r.prepared.Explain(r.ctx, statement.Kind == "ANALYZE")
		if err != nil {
			return err
		}
		return out.Rows(vector.Block{Columns: []*vector.Vector{vector.OfStrings(stringType, lines...)}, Rows: len(lines)})
	}
	return nil
}

func (r *Result) describe(table ast.TableExpr) error {
	fields, err := r.session.engine(r.scope).Describe(r.ctx, r.Query, table, r.request.Parameters)
	if err != nil {
		return err
	}
	rows := make([][]string, len(fields))
	for i, field := range fields {
		rows[i] = []string{field.Name, field.Type.String()}
	}
	names := []string{"name", "type", "default_type", "default_expression", "comment", "codec_expression", "ttl_expression"}
	return r.answer(names, rows...)
}

func (r *Result) set(changes []ast.Setting) error {
	changed, parameters := r.session.Settings, map[string]string{}
	maps.Copy(parameters, r.session.parameters)
	var others []ast.Setting
	for _, change := range changes {
		name, isParameter := strings.CutPrefix(change.Name, "param_")
		if !isParameter {
			others = append(others, change)
			continue
		}
		value, err := change.Text(r.request.Parameters)
		if err != nil {
			return err
		}
		parameters[name] = value
	}
	if err := r.change(&changed, nil, others); err != nil {
		return err
	}
	r.session.Settings, r.session.parameters = changed, parameters
	return nil
}

func (r *Result) swarmMode(start bool) error {
	if err := r.scope.RequireWrite(r.session.User.Grants.System, "system"); err != nil {
		return err
	}
	if r.session.Cluster == nil {
		return fault.ClusterDoesntExist.Errorf("this node is in no cluster")
	}
	r.session.Cluster.SetDraining(!start)
	return nil
}

// define checks that the user may change an object, and then has it changed.
func (r *Result) define(object *ast.Object, change func(catalog.Definitions) error) error {
	user := r.session.User
	if err := r.scope.RequireWrite(user.Grants.Definitions, "definitions"); err != nil {
		return err
	}
	granted, grant, name := user.Grants.Databases, "databases", object.Name
	switch object.Kind {
	case ast.NamedCollectionObject:
		granted, grant = user.Grants.NamedCollections, "named_collections"
	case ast.TableObject, ast.ViewObject:
		object.Database = cmp.Or(object.Database, r.Query.Database)
		name = object.Database
	}
	if err := user.Require(auth.Covers(granted, name), grant+": "+name); err != nil {
		return err
	}
	if grant == "databases" && r.scope.IsBuiltin(name) {
		return fault.AccessDenied.Errorf("database %s is built in and cannot be changed", name)
	}
	if r.scope.Definitions == nil {
		return fault.NotImplemented.Errorf("this node stores no definitions")
	}
	return change(r.scope.Definitions)
}
