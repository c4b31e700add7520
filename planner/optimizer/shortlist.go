package optimizer

import (
	"cmp"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
)

// shortlist tells a window or a sort when only the first few rows of each group will be used.
func (o *optimizer) shortlist(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.LimitBy:
			if sort, sorted := n.Input.(*plan.Sort); sorted && sort.Range == (plan.Range{Count: plan.Unlimited}) {
				sort.Top, sort.TopBy = n.End(), n.Keys
			}
		case *plan.Filter:
			window, overWindow := n.Input.(*plan.Window)
			if !overWindow || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return call.Name != "row_number" && call.Name != "rank" }) {
				return
			}
			for _, condition := range n.Conditions {
				for _, call := range window.Calls {
					window.Top = cmp.Or(window.Top, upperBound(condition, call.Output))
				}
			}
		}
	})
	return root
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
