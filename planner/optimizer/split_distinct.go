package optimizer

import (
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/plan"
)

// splitDistinct computes count(DISTINCT x) by grouping by x as well and then counting the groups. Those spread over
// threads and spill, which one group's set of values cannot.
func (o *optimizer) splitDistinct(root plan.Node) plan.Node {
	isDistinct := func(call plan.AggregateCall) bool {
		return call.Name == "uniqExact" && len(call.Args) == 1 && !call.Merges && !call.Exports
	}
	return bottomUp(root, func(node plan.Node) plan.Node {
		outer, ok := node.(*plan.Aggregate)
		if !ok || !slices.ContainsFunc(outer.Calls, isDistinct) || !regroups(outer) {
			return node
		}
		at := slices.IndexFunc(outer.Calls, isDistinct)
		if slices.ContainsFunc(outer.Calls[at+1:], isDistinct) {
			return node // the other would need a set for each of this one's values
		}
		value := outer.Calls[at].Args[0]
		count, err := aggregates.Resolve(o.q, "count", nil, outer.Calls[at].ArgTypes)
		if err != nil || expr.Position(outer.Keys, value.ID) >= 0 {
			return node
		}
		inner := &plan.Aggregate{Unary: outer.Unary, Keys: append(slices.Clone(outer.Keys), value)}
		for i, call := range outer.Calls {
			if i == at {
				outer.Calls[i].Name, outer.Calls[i].Partial = "count", count.Partial
				continue
			}
			call, outer.Calls[i] = call.Halves(o.ids.Next())
			inner.Calls = append(inner.Calls, call)
		}
		outer.Input = inner
		return outer
	})
}

func regroups(node *plan.Aggregate) bool {
	return !slices.ContainsFunc(node.Calls, func(call plan.AggregateCall) bool { return !aggregates.Lookup(call.Name).Regroups })
}
