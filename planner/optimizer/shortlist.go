package optimizer

import (
	"cmp"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/sorting"
)

// shortlist thins the input of a window or a sort of which only the first few rows of each group will be used.
func (o *optimizer) shortlist(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.LimitBy:
			if sort, sorted := n.Input.(*plan.Sort); sorted && sort.Range == (plan.Range{Count: plan.Unlimited}) {
				sort.Input = shortlisted(sort.Input, n.Keys, sort.Keys, n.End())
			}
		case *plan.Filter:
			window, overWindow := n.Input.(*plan.Window)
			if !overWindow || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return call.Name != "row_number" && call.Name != "rank" }) {
				return
			}
			var top int64
			for _, condition := range n.Conditions {
				for _, call := range window.Calls {
					top = cmp.Or(top, upperBound(condition, call.Output))
				}
			}
			window.Input = shortlisted(window.Input, window.PartitionBy, window.OrderBy, top)
		}
	})
	return root
}

func shortlisted(input plan.Node, groups []expr.Column, order []plan.SortKey, top int64) plan.Node {
	if top == 0 || top > sorting.LongestShortlist || len(groups) == 0 || len(order) == 0 {
		return input
	}
	return &plan.Shortlist{Unary: plan.Over(input), Groups: groups, Key: order[0], Top: int(top)}
}

// upperBound returns a value above which a condition fails for a column of ranks, or 0.
func upperBound(condition *expr.Expr, ranks expr.Column) int64 {
	for side, comparisons := range [][]string{{"equals", "less", "lessOrEquals"}, {"equals", "greater", "greaterOrEquals"}} {
		if slices.ContainsFunc(comparisons, condition.IsCall) && condition.Args[side].Equal(ranks.Ref()) {
			if bound := condition.Args[1-side]; bound.Kind == expr.Constant && bound.Type.IsInteger() {
				return max(bound.Value.Int(0), 0)
			}
		}
	}
	return 0
}
