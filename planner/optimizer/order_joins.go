package optimizer

import (
	"cmp"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
)

// Joins of fewer rows than this stay as written, which keeps the order of their rows as people expect.
const worthReordering = 10_000

// orderJoins streams the largest input of each join, and builds tables of the others.
func (o *optimizer) orderJoins(node plan.Node) plan.Node {
	join, isJoin := node.(*plan.Join)
	if isJoin && join.IsInner() && join.Asof == nil && !plan.IsOrdered(join) {
		return o.orderInnerJoins(join)
	}
	for _, input := range node.Inputs() {
		*input = o.orderJoins(*input)
	}
	// ANY joins are not mirrored, since they would choose other rows.
	choosesRows := isJoin && (join.Asof != nil || join.OncePerLeft || join.OncePerRight)
	if isJoin && !choosesRows && !plan.IsOrdered(join) && plan.EstimateRows(join.Right) > max(worthReordering, 2*plan.EstimateRows(join.Left)) {
		join.Left, join.Right, join.Rule = join.Right, join.Left, join.Mirror()
		for i, key := range join.Keys {
			join.Keys[i].Left, join.Keys[i].Right = key.Right, key.Left
		}
	}
	return node
}

// joinGraph is a run of inner joins, taken apart.
type joinGraph struct {
	inputs   []plan.Node
	keys     []plan.JoinKey
	residual []*expr.Expr
}

func (o *optimizer) gather(g *joinGraph, node *plan.Node) {
	join, isJoin := (*node).(*plan.Join)
	if !isJoin || !join.IsInner() || join.Asof != nil {
		*node = o.orderJoins(*node)
		g.inputs = append(g.inputs, *node)
		return
	}
	o.gather(g, &join.Left)
	o.gather(g, &join.Right)
	g.keys, g.residual = append(g.keys, join.Keys...), append(g.residual, join.Residual...)
}

// orient returns a key with its left side on the left input, and reports whether it connects the two.
func orient(key plan.JoinKey, left, right []expr.Column) (plan.JoinKey, bool) {
	if key.Left.ReadsOnly(right) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, key.Left.ReadsOnly(left) && key.Right.ReadsOnly(right)
}

// orderInnerJoins starts from the largest input, and keeps adding the smallest that a key connects to what it has.
func (o *optimizer) orderInnerJoins(written plan.Node) plan.Node {
	var g joinGraph
	o.gather(&g, &written)
	slices.SortStableFunc(g.inputs, func(a, b plan.Node) int { return cmp.Compare(plan.EstimateRows(b), plan.EstimateRows(a)) })
	joined, rest := g.inputs[0], g.inputs[1:]
	if plan.EstimateRows(joined) < worthReordering {
		return written
	}
	slices.Reverse(rest)
	for len(rest) > 0 {
		left := joined.Columns()
		next := max(0, slices.IndexFunc(rest, func(input plan.Node) bool {
			return slices.ContainsFunc(g.keys, func(key plan.JoinKey) bool { _, connects := orient(key, left, input.Columns()); return connects })
		}))
		join := &plan.Join{Left: joined, Right: rest[next]}
		g.keys = slices.DeleteFunc(g.keys, func(key plan.JoinKey) bool {
			key, connects := orient(key, left, join.Right.Columns())
			if connects {
				join.Keys = append(join.Keys, key)
			}
			return connects
		})
		join.Residual, g.residual = partition(g.residual, func(c *expr.Expr) bool { return c.ReadsOnly(join.Columns()) })
		joined, rest = join, slices.Delete(rest, next, next+1)
	}
	if len(g.keys) > 0 { // a key that spans several inputs fits only the written order
		return written
	}
	return joined
}
