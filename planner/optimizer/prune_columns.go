package optimizer

import (
	"maps"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/source"
)

// pruneColumns removes the columns, expressions and calls that nothing reads.
func (o *optimizer) pruneColumns(root plan.Node) plan.Node {
	return prune(root, columnSet{}.with(root.Columns()...))
}

type columnSet map[expr.ID]bool

func (s columnSet) with(columns ...expr.Column) columnSet {
	grown := maps.Clone(s)
	for _, column := range columns {
		grown[column.ID] = true
	}
	return grown
}

func (s columnSet) reading(exprs ...*expr.Expr) columnSet { return s.with(expr.Columns(exprs...)...) }

// pick returns the items that stand in the positions of the needed columns.
func pick[T any](needed columnSet, columns []expr.Column, items []T) (picked []T) {
	for i, column := range columns {
		if needed[column.ID] {
			picked = append(picked, items[i])
		}
	}
	return picked
}

// prune returns a node that produces at least the needed columns.
func prune(node plan.Node, needed columnSet) plan.Node {
	reads := needed
	var dropping *plan.Dropping
	switch n := node.(type) {
	case *plan.Scan:
		outputs, others := partition(n.Request.Columns, func(c source.RequestedColumn) bool { return needed[c.ID] })
		filtered := columnSet{}.reading(n.Filter...)
		others = slices.DeleteFunc(others, func(c source.RequestedColumn) bool { return !filtered[c.ID] })
		n.Request.Columns, n.Outputs = append(outputs, others...), len(outputs)
	case *plan.Values:
		n.Rows.Columns, n.Outputs = pick(needed, n.Outputs, n.Rows.Columns), pick(needed, n.Outputs, n.Outputs)
	case *plan.Filter:
		reads, dropping = needed.reading(n.Conditions...), &n.Dropping
	case *plan.Project:
		n.Exprs, n.Outputs = pick(needed, n.Outputs, n.Exprs), pick(needed, n.Outputs, n.Outputs)
		reads = columnSet{}.reading(n.Exprs...)
	case *plan.Expand:
		for i, variant := range n.Variants {
			n.Variants[i] = pick(needed, n.Outputs, variant)
		}
		n.Outputs, reads = pick(needed, n.Outputs, n.Outputs), columnSet{}.reading(slices.Concat(n.Variants...)...)
	case *plan.Aggregate:
		n.Calls, reads = pick(needed, n.Columns()[len(n.Keys):], n.Calls), columnSet{}.with(n.Keys...)
		for _, call := range n.Calls {
			reads = reads.with(call.Args...)
		}
	case *plan.Window:
		if n.Calls = pick(needed, n.Columns()[len(n.Input.Columns()):], n.Calls); n.Calls == nil {
			return prune(n.Input, needed)
		}
		reads = needed.with(n.PartitionBy...).with(plan.KeyColumns(n.OrderBy)...)
		for _, call := range n.Calls {
			reads = reads.with(call.Args...)
		}
	case *plan.Sort:
		reads = needed.with(plan.KeyColumns(n.Keys)...)
	case *plan.Shortlist:
		reads = needed.with(n.Groups...).with(n.Key.Column)
	case *plan.Limit:
		reads = needed.with(n.Ties...)
	case *plan.LimitBy:
		reads = needed.with(n.Keys...)
	case *plan.Fill:
		reads = needed.with(n.Prefix...).with(n.Key.Column).reading(slices.Collect(maps.Values(n.Interpolate))...)
		n.Interpolate = maps.Clone(n.Interpolate)
		maps.DeleteFunc(n.Interpolate, func(id expr.ID, _ *expr.Expr) bool { return !reads[id] })
	case *plan.ArrayJoin:
		reads, dropping = needed.with(n.Arrays...), &n.Dropping
	case *plan.Join:
		left, right := n.SideKeys()
		reads, dropping = needed.reading(slices.Concat(left, right, n.Residual)...), &n.Dropping
	case *plan.Union:
		for i, branch := range n.Branches {
			n.Branches[i] = exactly(branch, pick(needed, n.Outputs, branch.Columns()))
		}
		n.Outputs = pick(needed, n.Outputs, n.Outputs)
		return n
	case *plan.Write:
		n.Input = exactly(n.Input, n.Input.Columns())
		return n
	}
	for _, input := range node.Inputs() {
		if *input = prune(*input, reads); keepsRows(node) {
			*input = plan.Keep(*input, pick(reads, (*input).Columns(), (*input).Columns()))
		}
	}
	if dropping != nil {
		for _, column := range node.Columns() {
			if !needed[column.ID] {
				dropping.Drop = append(dropping.Drop, column.ID)
			}
		}
	}
	return node
}

// exactly prunes a node to these columns, in this order.
func exactly(node plan.Node, columns []expr.Column) plan.Node {
	return prune(plan.Keep(node, columns), columnSet{}.with(columns...))
}

// keepsRows reports whether a node copies its input, so that a column too many costs something.
func keepsRows(node plan.Node) bool {
	switch node.(type) {
	case *plan.Sort, *plan.Shortlist, *plan.Window, *plan.Join, *plan.Aggregate:
		return true
	}
	return false
}
