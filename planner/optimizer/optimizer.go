// Package optimizer rewrites a plan into a faster one with the same result columns and rows.
package optimizer

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/query"
)

// optimizer is what passes share.
type optimizer struct {
	q   *query.Context
	ids *plan.IDs
}

// passes run in this order. Each takes the root and returns the new root, and may change the nodes in place.
var passes = []struct {
	name    string
	rewrite func(*optimizer, plan.Node) plan.Node
	// always marks a pass that runs even with optimisations off.
	always bool
}{
	{name: "push filters", rewrite: (*optimizer).pushFilters},
	{name: "order joins", rewrite: (*optimizer).orderJoins},
	{name: "push limits", rewrite: (*optimizer).pushLimits},
	{name: "shortlist", rewrite: (*optimizer).shortlist},
	{name: "prune columns", rewrite: (*optimizer).pruneColumns, always: true}, // or every scan would read every column
	{name: "split distinct", rewrite: (*optimizer).splitDistinct},
	{name: "merge projections", rewrite: (*optimizer).mergeProjections},
	{name: "narrow tuples", rewrite: (*optimizer).narrowTuples},
	{name: "hint scans", rewrite: (*optimizer).hintScans},
}

// Optimize returns the rewritten plan. The old one must not be used again.
func Optimize(q *query.Context, ids *plan.IDs, root plan.Node) (_ plan.Node, err error) {
	defer fault.Recover(&err)
	o, columns := &optimizer{q, ids}, slices.Clone(root.Columns())
	root = plan.Keep(root, columns) // so that passes may reorder the columns below
	for _, pass := range passes {
		if pass.always || q.Settings.Optimize {
			if root = pass.rewrite(o, root); !sameColumns(root.Columns(), columns) {
				return nil, fault.LogicalError.Errorf("the pass %q changed the result columns", pass.name)
			}
		}
	}
	return root, nil
}

func sameColumns(a, b []expr.Column) bool {
	return slices.EqualFunc(a, b, func(x, y expr.Column) bool { return x.ID == y.ID })
}

// bottomUp replaces each node, after its inputs.
func bottomUp(node plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	for _, input := range node.Inputs() {
		*input = bottomUp(*input, rewrite)
	}
	return rewrite(node)
}

func filtered(node plan.Node, conditions []*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return node
	}
	return &plan.Filter{Unary: plan.Over(node), Conditions: conditions}
}

// partition splits items into those that pass a test and the rest.
func partition[T any](items []T, test func(T) bool) (passed, rest []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			rest = append(rest, item)
		}
	}
	return passed, rest
}
