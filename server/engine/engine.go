// Package engine is the one query path: it binds, optimises, cuts and runs a query, on this node or on a cluster.
package engine

import (
	"context"
	"fmt"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/binder"
	"floegate/planner/fragments"
	"floegate/planner/optimizer"
	"floegate/server/cluster"
)

// Engine runs queries on a catalog's tables.
type Engine struct {
	Catalog source.Catalog
	// Cluster is nil on a node that is in none.
	Cluster *cluster.Node
}

// Prepared is a query that is ready to run, once.
type Prepared struct {
	Columns []types.Field

	engine       *Engine
	q            *query.Context
	rows, totals plan.Node
}

// Output receives a result.
type Output struct {
	Rows vector.Emit
	// Totals may be nil.
	Totals vector.Emit
	// Concurrent lets calls of Rows overlap, which they do only where the rows have no order.
	Concurrent bool
}

func (e *Engine) newBinder(params map[string]string) *binder.Binder {
	b := &binder.Binder{Catalog: e.Catalog, Parameters: params}
	b.Evaluate = func(ctx context.Context, q *query.Context, node plan.Node) (vector.Block, error) {
		node, err := e.finish(q, &b.IDs, node)
		if err != nil {
			return vector.Block{}, err
		}
		return e.newExecutor(q).Collect(ctx, node)
	}
	return b
}

func (e *Engine) newExecutor(q *query.Context) *operators.Executor {
	x := &operators.Executor{Query: q}
	x.Gather = func(ctx context.Context, node *plan.Gather, into operators.Consumer) error {
		return e.Cluster.Gather(ctx, x, node, into)
	}
	return x
}

// finish turns a bound plan into one that can run.
func (e *Engine) finish(q *query.Context, ids *plan.IDs, node plan.Node) (_ plan.Node, err error) {
	plan.Walk(node, func(n plan.Node) {
		if scan, isScan := n.(*plan.Scan); isScan && scan.Traits.Cluster != "" && err == nil {
			if err = e.Cluster.Check(scan.Traits.Cluster); err != nil && q.Settings.FallBackToLocal && scan.Table.Traits().Cluster == "" {
				scan.Traits.Cluster, err = "", nil
			}
		}
	})
	if err == nil {
		node, err = optimizer.Optimize(q, ids, node)
	}
	if err != nil {
		return nil, err
	}
	return fragments.Cut(q, ids, node), nil
}

func (e *Engine) prepare(q *query.Context, b *binder.Binder, bound binder.Result) (p *Prepared, err error) {
	p = &Prepared{Columns: bound.Fields(), engine: e, q: q}
	if p.rows, err = e.finish(q, &b.IDs, bound.Plan); err == nil && bound.Totals != nil {
		p.totals, err = e.finish(q, &b.IDs, bound.Totals)
	}
	if err == nil && p.totals != nil && p.Writes() {
		err = fault.NotImplemented.Errorf("not supported: WITH TOTALS over an export")
	}
	return p, err
}

// Prepare plans a query. It runs the subqueries that the plan depends on, but writes nothing.
func (e *Engine) Prepare(ctx context.Context, q *query.Context, syntax ast.Query, params map[string]string) (*Prepared, error) {
	b := e.newBinder(params)
	bound, err := b.Bind(ctx, q, syntax)
	if err != nil {
		return nil, err
	}
	return e.prepare(q, b, bound)
}

// PrepareInsert plans INSERT INTO FUNCTION. Its result is the sink's report.
func (e *Engine) PrepareInsert(ctx context.Context, q *query.Context, insert *ast.Insert, params map[string]string) (*Prepared, error) {
	b := e.newBinder(params)
	bound, err := b.BindInsert(ctx, q, insert)
	if err != nil {
		return nil, err
	}
	return e.prepare(q, b, bound)
}

// Describe returns the columns of a table, a table function or a subquery.
func (e *Engine) Describe(ctx context.Context, q *query.Context, table ast.TableExpr, params map[string]string) ([]types.Field, error) {
	return e.newBinder(params).Describe(ctx, q, table)
}

// BindCall evaluates the arguments of a table function or an engine.
func (e *Engine) BindCall(ctx context.Context, q *query.Context, function *ast.TableFunction, params map[string]string) (source.Call, error) {
	return e.newBinder(params).BindCall(ctx, q, function)
}

// Writes reports whether running the query exports anything.
func (p *Prepared) Writes() (found bool) {
	plan.Walk(p.rows, func(node plan.Node) { found = found || isExport(node) })
	return found
}

// Run delivers the result, and then publishes anything that the query wrote.
func (p *Prepared) Run(ctx context.Context, out Output) error {
	return p.run(ctx, p.engine.newExecutor(p.q), out)
}

func (p *Prepared) run(ctx context.Context, x *operators.Executor, out Output) error {
	defer x.Abort()
	if err := runInnerExports(ctx, x, &p.rows, true); err != nil {
		return err
	}
	rows := operators.Serialized(out.Rows)
	if out.Concurrent {
		rows = func(*operators.Worker) (vector.Emit, error) { return out.Rows, nil }
	}
	if err := x.Run(ctx, p.rows, rows); err != nil {
		return err
	}
	if p.totals != nil && out.Totals != nil {
		if err := x.Run(ctx, p.totals, operators.Serialized(out.Totals)); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := x.Commit(context.WithoutCancel(ctx)) // half a commit is worse than a late cancel
	if published := p.q.Progress.TakePublished(); err != nil && published != nil {
		return fmt.Errorf("%w; these files were published before that: %s", err, strings.Join(published, ", "))
	}
	return err
}

func isExport(node plan.Node) bool {
	if gather, isGather := node.(*plan.Gather); isGather {
		node = gather.Input
	}
	_, isWrite := node.(*plan.Write)
	return isWrite
}

// runInnerExports replaces each export by its report, unless only projections stand above it. A limit or a join could
// otherwise stop it early or never start it.
func runInnerExports(ctx context.Context, x *operators.Executor, node *plan.Node, runsToEnd bool) (err error) {
	if isExport(*node) {
		if !runsToEnd {
			report := &plan.Values{Outputs: (*node).Columns()}
			report.Rows, err = x.Collect(ctx, *node)
			*node = report
		}
		return err
	}
	_, projects := (*node).(*plan.Project)
	for _, input := range (*node).Inputs() {
		if err := runInnerExports(ctx, x, input, runsToEnd && projects); err != nil {
			return err
		}
	}
	return nil
}
