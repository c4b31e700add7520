// Package fragments decides which parts of a plan run on a cluster.
//
// A fragment starts at a scan that names a cluster, and grows upward through every operator that works on each row
// alone. An aggregation or a top-N is split into a half that ends the fragment and a half on the initiator. Where rows are
// many, the nodes sort them, and an Exchange lets them finish an aggregation, a join or a window themselves. A Gather node
// marks where each fragment ends.
package fragments

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/types"
)

// Cut returns the plan with its Gather, Broadcast and Exchange nodes. The old one must not be used again.
func Cut(q *query.Context, ids *plan.IDs, root plan.Node) plan.Node {
	return cutter{ids, float64(q.Settings.ExchangeMinRows)}.grow(root).close()
}

// A node sorts for a limit only if that is of fewRows, or of no more than one row in plan.WorthwhileShare.
const fewRows = 100_000

type cutter struct {
	ids *plan.IDs
	// large is the number of rows that is too many for the initiator alone, or to send to every node.
	large float64
}

// part is a plan that runs on every node of cluster, or on the initiator if that is empty.
type part struct {
	node    plan.Node
	cluster string
}

func (p part) close() plan.Node {
	if p.cluster == "" {
		return p.node
	}
	return &plan.Gather{Unary: plan.Over(p.node), Cluster: p.cluster}
}

func exchange(input plan.Node, keys []expr.Column) *plan.Exchange {
	return &plan.Exchange{Unary: plan.Over(input), Keys: expr.Refs(keys), Anywhere: true}
}

func (c cutter) grow(node plan.Node) part {
	if scan, isScan := node.(*plan.Scan); isScan {
		return part{scan, scan.Traits.Cluster}
	}
	inputs := node.Inputs()
	parts, large := make([]part, len(inputs)), make([]bool, len(inputs))
	for i, input := range inputs {
		large[i] = plan.EstimateRows(*input) >= c.large
		parts[i] = c.grow(*input)
		*input = parts[i].close()
	}
	if len(parts) == 0 || parts[0].cluster == "" {
		return part{node: node}
	}
	first := parts[0]
	continued := func(input plan.Node) part {
		*inputs[0] = input
		return part{node, first.cluster}
	}
	switch n := node.(type) {
	case *plan.Filter, *plan.Project, *plan.ArrayJoin, *plan.Shortlist:
		return continued(first.node)
	case *plan.Write:
		return part{node: continued(first.node).close()}
	case *plan.Join:
		left, right := n.SideKeys()
		if keys := len(n.Keys); keys > 0 && parts[1].cluster == first.cluster && (large[1] || large[0] && !n.PerLeftRow()) {
			n.Right = &plan.Exchange{Unary: plan.Over(parts[1].node), Keys: right[:keys]}
			return continued(&plan.Exchange{Unary: plan.Over(first.node), Keys: left[:keys]})
		}
		if n.PerLeftRow() && (!large[1] || len(n.Keys) == 0) {
			n.Right = &plan.Broadcast{Unary: plan.Over(n.Right)}
			return continued(first.node)
		}
	case *plan.Window:
		if large[0] && len(n.PartitionBy) > 0 {
			return continued(exchange(first.node, n.PartitionBy))
		}
	case *plan.Aggregate:
		partial := &plan.Aggregate{Unary: plan.Over(first.node), Keys: n.Keys, Calls: slices.Clone(n.Calls)}
		for i, call := range n.Calls {
			partial.Calls[i], n.Calls[i] = call.Halves(c.ids.Next())
		}
		if large[0] && len(n.Keys) > 0 {
			states := exchange(partial, n.Keys)
			states.Halves = true
			return continued(states)
		}
		n.Input = part{partial, first.cluster}.close()
	case *plan.Sort:
		if n.End() <= mostLeaders && n.Keys[0].Descending && !n.Keys[0].NullsFirst {
			markLeaders(first.node, n.Keys[0].Column, int(n.End()))
		}
		if page := n.DeepPage(); page != nil {
			n.Input = &plan.Exchange{Unary: plan.Over(first.node), Anywhere: true, Page: page}
			return part{node: &plan.Gather{Unary: plan.Over(n), Cluster: first.cluster, Order: n.Keys}}
		}
		best := &plan.Sort{Unary: plan.Over(first.node), Keys: n.Keys, Range: plan.Range{Count: n.End()}}
		if end := float64(n.End()); end < max(fewRows, min(c.large, plan.EstimateRows(first.node)/plan.WorthwhileShare)) {
			n.Input = part{best, first.cluster}.close()
		} else if large[0] && end >= c.large {
			merged := &plan.Gather{Unary: plan.Over(best), Cluster: first.cluster, Order: n.Keys}
			return part{node: &plan.Limit{Unary: plan.Over(merged), Range: n.Range}}
		}
	}
	return part{node: node}
}

// mostLeaders is the largest limit for which the nodes try to agree on the groups that can meet it.
const mostLeaders = 2000

// markLeaders tells the exchange of an aggregation that only the groups with the largest values in a column are wanted,
// if those are counts or sums.
func markLeaders(node plan.Node, column expr.Column, count int) {
	switch n := node.(type) {
	case *plan.Project:
		if e := n.Definitions()[column.ID]; e.Kind == expr.Ref {
			markLeaders(n.Input, expr.Columns(e)[0], count)
		}
	case *plan.Aggregate:
		call := slices.IndexFunc(n.Calls, func(call plan.AggregateCall) bool {
			return call.Output.ID == column.ID && slices.Contains([]string{"count", "countIf", "sum", "sumIf"}, call.Name)
		})
		if exchange, exchanged := n.Input.(*plan.Exchange); exchanged && call >= 0 && count > 0 && column.Type.Kind != types.Nothing {
			exchange.Leaders = &plan.Leaders{Call: call, Count: count}
		}
	}
}
