package binder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/dialect"
)

func (s *scope) bindFrom(from ast.TableExpr) (relation, error) {
	switch from := from.(type) {
	case *ast.Table:
		return s.bindTable(from)
	case *ast.TableFunction:
		node, virtual, err := s.bindTableFunction(from)
		return s.relationOf(node, virtual, from.Alias), err
	case *ast.TableSubquery:
		result, err := s.bindQuery(from.Query)
		if err != nil {
			return relation{}, err
		}
		node, err := s.rename(result.Plan, from.Columns)
		return s.relationOf(node, nil, from.Alias), err
	case *ast.Join:
		return s.bindJoin(from)
	case *ast.ArrayJoin:
		return s.bindArrayJoin(from)
	}
	dummy := s.IDs.Column("dummy", types.Of(types.UInt8))
	oneRow := vector.Block{Columns: []*vector.Vector{vector.Of(dummy.Type, uint8(0))}, Rows: 1}
	return s.relationOf(&plan.Values{Outputs: []expr.Column{dummy}, Rows: oneRow}, nil), nil
}

// relationOf makes a node's columns visible. virtual marks some of them by position.
func (s *scope) relationOf(node plan.Node, virtual []bool, qualifiers ...string) relation {
	if node == nil {
		return relation{}
	}
	r, table := relation{node: node}, s.IDs.Next()
	qualifiers = slices.DeleteFunc(qualifiers, func(name string) bool { return name == "" })
	for i, column := range node.Columns() {
		hidden := i < len(virtual) && virtual[i]
		r.columns = append(r.columns, visibleColumn{Column: column, qualifiers: qualifiers, table: table, unlisted: hidden, virtual: hidden})
	}
	return r
}

func (s *scope) bindTable(from *ast.Table) (relation, error) {
	database := from.Database
	if database == "" {
		if node, err := s.bindNamedQuery(from.Name); node != nil || err != nil {
			return s.relationOf(node, nil, from.Alias, from.Name), err
		}
		database = s.q.Database
	}
	table, err := s.Catalog.Table(s.ctx, s.q, database, from.Name)
	if err != nil {
		return relation{}, err
	}
	node, virtual, err := s.read(table)
	if err != nil {
		return relation{}, err
	}
	return s.relationOf(node, virtual, from.Alias, from.Name, database+"."+from.Name), nil
}

// read returns the scan of a table with all its columns, or the plan of a view.
func (s *scope) read(table source.Table) (_ plan.Node, virtual []bool, _ error) {
	if view, isView := table.(source.View); isView {
		node, err := s.bindView(view)
		return node, nil, err
	}
	scan := &plan.Scan{Table: table, Traits: table.Traits()}
	if scan.Traits.Cluster == "" && scan.Traits.Distributable {
		scan.Traits.Cluster = s.q.Settings.ObjectStorageCluster
	}
	columns := table.Columns()
	for i, column := range columns {
		read := s.IDs.Column(column.Name, cmp.Or(column.Stored, column.Type))
		scan.Request.Columns, virtual = append(scan.Request.Columns, source.RequestedColumn{Column: read, Index: i}), append(virtual, column.Virtual)
	}
	scan.Outputs = len(virtual)
	node, err := s.castDeclared(scan, columns)
	return node, virtual, err
}

// castDeclared gives a scan's columns the types that were declared for them. An integer must fit its new type.
func (s *scope) castDeclared(scan *plan.Scan, columns []source.Column) (_ plan.Node, err error) {
	if !slices.ContainsFunc(columns, func(column source.Column) bool { return column.Stored != nil }) {
		return scan, nil
	}
	casts := plan.Keep(scan, scan.Columns())
	for i, column := range columns {
		if column.Stored == nil {
			continue
		}
		cast := "_CAST"
		if column.Stored.IsInteger() && column.Type.IsInteger() {
			cast = "accurateCast"
		}
		if casts.Exprs[i], err = expr.NewCall(s.q, cast, casts.Exprs[i], expr.Text(column.Type.String())); err != nil {
			return nil, fmt.Errorf("declared column %s: %w", column.Name, err)
		}
		casts.Outputs[i] = s.IDs.Column(column.Name, casts.Exprs[i].Type)
	}
	return casts, nil
}

// bindView binds a view's query where none of this query's names are visible.
func (s *scope) bindView(view source.View) (plan.Node, error) {
	sql, database := view.Query()
	q := *s.q
	q.Database = database
	return s.bindText(&scope{Binder: s.Binder, ctx: s.ctx, q: &q, depth: s.depth}, sql)
}

func (s *scope) bindText(in *scope, sql string) (plan.Node, error) {
	statement, err := dialect.Parse(sql)
	if err != nil {
		return nil, fmt.Errorf("in a query given as text: %w", err)
	}
	query, isQuery := statement.(*ast.QueryStatement)
	if !isQuery {
		return nil, fault.BadArguments.Errorf("the text is not a SELECT")
	}
	result, err := in.bindQuery(query.Query)
	return result.Plan, err
}

// within runs bind as if FROM were only r, for the expressions of a join. It returns r with any operators added.
func (s *scope) within(r relation, bind func() error) (relation, error) {
	s.from, s.node = r, r.node
	err := bind()
	r.node, s.from = s.node, relation{}
	for _, a := range s.aliases {
		a.bound = term{} // later joins may change what its names mean
	}
	return r, err
}

func (s *scope) bindArrayJoin(clause *ast.ArrayJoin) (relation, error) {
	r, err := s.bindFrom(clause.Input)
	if err != nil {
		return r, err
	}
	node, arrays := &plan.ArrayJoin{KeepEmpty: clause.Left}, make([]term, len(clause.Items))
	r, err = s.within(r, func() (err error) {
		for i, item := range clause.Items {
			if aliased, named := item.(*ast.Aliased); named {
				item = aliased.Expr
			}
			if arrays[i], err = s.bind(item); err != nil {
				return err
			}
			if arrays[i].Type.Layout() != types.List {
				return fault.TypeMismatch.Errorf("ARRAY JOIN needs an array or a map, and %s is %s", arrays[i].name, arrays[i].Type)
			}
		}
		if err = s.forbidAggregates("in ARRAY JOIN", exprsOf(arrays)...); err == nil {
			node.Arrays, err = s.materialize(arrays...)
		}
		return err
	})
	if err != nil {
		return r, err
	}
	node.Input, r.node, r.columns = r.node, node, slices.Clone(r.columns)
	for i, item := range clause.Items {
		element := visibleColumn{Column: s.IDs.Column(arrays[i].name, arrays[i].Type.Elem()), unlisted: true}
		at := slices.IndexFunc(r.columns, func(c visibleColumn) bool { return arrays[i].Kind == expr.Ref && c.ID == arrays[i].ID })
		switch item := item.(type) {
		case *ast.Aliased:
			element.Name, at = item.Name, -1
		case *ast.Identifier:
			delete(s.aliases, strings.Join(item.Parts, ".")) // the name now means the element
		}
		if node.Elements = append(node.Elements, element.Column); at >= 0 {
			r.columns[at].ID, r.columns[at].Type = element.ID, element.Type
			continue
		}
		for j := range r.columns {
			r.columns[j].shadowed = r.columns[j].shadowed || r.columns[j].Name == element.Name
		}
		r.columns = append(r.columns, element)
	}
	return r, nil
}
