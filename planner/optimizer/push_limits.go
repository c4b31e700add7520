package optimizer

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
)

// pushLimits turns a limited sort into a top-N, and moves limits below projections so that fewer rows are computed.
func (o *optimizer) pushLimits(root plan.Node) plan.Node { return bottomUp(root, pushLimit) }

func pushLimit(node plan.Node) plan.Node {
	limit, isLimit := node.(*plan.Limit)
	if !isLimit || len(limit.Ties) > 0 || limit.Count == 0 {
		return node
	}
	switch input := limit.Input.(type) {
	case *plan.Project:
		// Unless a function must run where the row is read, in which case the limit may end up on another node.
		if !slices.ContainsFunc(input.Exprs, func(e *expr.Expr) bool { return !e.IsPure() }) {
			limit.Input = input.Input
			input.Input = pushLimit(limit)
			return input
		}
	case *plan.Sort:
		if input.Count > limit.Offset {
			input.Range = plan.Range{Offset: input.Offset + limit.Offset, Count: min(input.Count-limit.Offset, limit.Count)}
			return input
		}
	case *plan.Scan:
		input.Limit = limit.End()
	}
	return node
}
