package optimizer

import (
	"slices"

	"floegate/exec/plan"
	"floegate/exec/source"
)

// hintScans tells each scan what its consumer will do, where that lets it read less.
func (o *optimizer) hintScans(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Aggregate:
			input := n.Input
			if renaming, ok := input.(*plan.Project); ok && len(renaming.Exprs) == 0 {
				input = renaming.Input
			}
			scan, overScan := input.(*plan.Scan)
			onlyCalls := func(names ...string) bool {
				return !slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return !slices.Contains(names, call.Name) })
			}
			if overScan && len(n.Keys) == 0 {
				scan.CountOnly = scan.Outputs == 0 && onlyCalls("count")
				scan.ExtremesOnly = scan.Outputs > 0 && onlyCalls("min", "max")
			}
		case *plan.Sort:
			if scan, column := plan.Origin(n.Input, n.Keys[0].Column); scan != nil && n.End() < plan.Unlimited {
				scan.Order = &source.Order{Column: column.ID, Descending: n.Keys[0].Descending}
			}
		}
	})
	return root
}
