// Package fragments decides which parts of a plan run on a cluster.
//
// A fragment starts at a scan that names a cluster, and grows upward through every operator that works on each row
// alone. An aggregation or a top-N is split into a half that ends the fragment and a half on the initiator. A Gather
// node marks where each fragment ends.
package fragments

import (
	"slices"

	"floegate/exec/plan"
)

// maxBroadcastRows is the largest estimated side of a join that is sent to every worker.
const maxBroadcastRows = 5_000_000

// Cut returns the plan with its Gather and Broadcast nodes. The old one must not be used again.
func Cut(ids *plan.IDs, root plan.Node) plan.Node { return grow(ids, root).close() }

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

func grow(ids *plan.IDs, node plan.Node) part {
	if scan, isScan := node.(*plan.Scan); isScan {
		return part{scan, scan.Traits.Cluster}
	}
	inputs := node.Inputs()
	if len(inputs) == 0 {
		return part{node: node}
	}
	first := grow(ids, *inputs[0])
	for _, input := range inputs[1:] {
		*input = Cut(ids, *input)
	}
	if *inputs[0] = first.node; first.cluster == "" {
		return part{node: node}
	}
	switch n := node.(type) {
	case *plan.Filter, *plan.Project, *plan.ArrayJoin:
		return part{node, first.cluster}
	case *plan.Join:
		if n.PerLeftRow() && plan.EstimateRows(n.Right) <= maxBroadcastRows {
			n.Right = &plan.Broadcast{Unary: plan.Over(n.Right)}
			return part{node, first.cluster}
		}
	case *plan.Write:
		return part{node: part{node, first.cluster}.close()}
	case *plan.Aggregate:
		partial := &plan.Aggregate{Unary: n.Unary, Keys: n.Keys, Calls: slices.Clone(n.Calls)}
		for i, call := range n.Calls {
			partial.Calls[i], n.Calls[i] = call.Halves(ids.Next())
		}
		first.node = partial
	case *plan.Sort:
		if n.End() < plan.Unlimited {
			first.node = &plan.Sort{Unary: n.Unary, Keys: n.Keys, Range: plan.Range{Count: n.End()}}
		}
	}
	*inputs[0] = first.close()
	return part{node: node}
}
