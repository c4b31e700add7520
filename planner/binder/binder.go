// Package binder turns a syntax tree into a plan: it resolves names, checks types and names the result columns, all as
// ClickHouse does.
//
// A SELECT is bound in two steps. First its expressions are typed, with a placeholder column for each aggregate, window
// call, arrayJoin and correlated subquery. Then the operators are stacked in the order of the clauses, and each
// placeholder gets its operator when it is first needed. Subqueries that do not depend on a row run while binding and
// become constants or sets, so that they prune scans and reach workers like any literal.
package binder

import (
	"context"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

// Limits on what aliases, views and WITH can expand to.
const (
	maxQueryDepth     = 100
	maxSelects        = 20_000
	maxExpressionSize = 2_000_000
)

// Binder binds one statement.
type Binder struct {
	Catalog source.Catalog
	// Parameters holds the text of each {name:Type}.
	Parameters map[string]string
	// Evaluate optimises and runs a subquery.
	Evaluate func(ctx context.Context, q *query.Context, node plan.Node) (vector.Block, error)
	IDs      plan.IDs

	selects, subqueries int
	scalars             map[*ast.Subquery]term
}

// Result is a bound query. The names of its plan's columns are those of the result.
type Result struct {
	Plan plan.Node
	// Totals, if not nil, produces the row of WITH TOTALS.
	Totals plan.Node
}

// Fields returns the names and types of the result.
func (r Result) Fields() []types.Field {
	columns := r.Plan.Columns()
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = types.Field{Name: column.Name, Type: column.Type}
	}
	return fields
}

// Bind binds a query.
func (b *Binder) Bind(ctx context.Context, q *query.Context, query ast.Query) (_ Result, err error) {
	defer fault.Recover(&err)
	return b.root(ctx, q).bindQuery(query)
}

// Describe returns the columns of a table, a table function or a subquery.
func (b *Binder) Describe(ctx context.Context, q *query.Context, table ast.TableExpr) ([]types.Field, error) {
	result, err := b.Bind(ctx, q, selectAll(table))
	if err != nil {
		return nil, err
	}
	return result.Fields(), nil
}

func (b *Binder) root(ctx context.Context, q *query.Context) *scope {
	return &scope{Binder: b, ctx: ctx, q: q}
}

// project returns a projection whose outputs are new columns, named as the terms are.
func (b *Binder) project(input plan.Node, terms []term) *plan.Project {
	project := &plan.Project{Unary: plan.Over(input)}
	for _, t := range terms {
		project.Add(b.IDs.Column(t.name, t.Type), t.Expr)
	}
	return project
}

func termsOf(columns []expr.Column) []term {
	terms := make([]term, len(columns))
	for i, column := range columns {
		terms[i] = term{Expr: column.Ref(), name: column.Name}
	}
	return terms
}

func notSupported(what string) error { return fault.NotImplemented.Errorf("not supported: %s", what) }
