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

func (g *joinGraph) connects(a, b plan.Node) bool {
	left, right := a.Columns(), b.Columns()
	return slices.ContainsFunc(g.keys, func(key plan.JoinKey) bool { _, connects := orient(key, left, right); return connects })
}

// join takes from the graph the conditions that the two inputs can test.
func (g *joinGraph) join(left, right plan.Node) plan.Node {
	join := &plan.Join{Left: left, Right: right}
	g.keys = slices.DeleteFunc(g.keys, func(key plan.JoinKey) bool {
		key, connects := orient(key, left.Columns(), right.Columns())
		if connects {
			join.Keys = append(join.Keys, key)
		}
		return connects
	})
	join.Residual, g.residual = partition(g.residual, func(c *expr.Expr) bool { return c.ReadsOnly(join.Columns()) })
	return join
}

func (g *joinGraph) sortBySize() {
	slices.SortStableFunc(g.inputs, func(a, b plan.Node) int { return cmp.Compare(plan.EstimateRows(b), plan.EstimateRows(a)) })
}

// foldFilters joins each filtered input to its only neighbour, if that is larger but not the largest. The neighbour's
// table shrinks, as for the orders of one region's customers.
func (g *joinGraph) foldFilters() {
	for leaf := len(g.inputs) - 1; leaf > 1; leaf-- {
		input := g.inputs[leaf]
		neighbours, _ := partition(g.inputs, func(other plan.Node) bool { return other != input && g.connects(other, input) })
		if len(neighbours) != 1 || plan.Survival(input) == 1 {
			continue
		}
		if at := slices.Index(g.inputs, neighbours[0]); 0 < at && at < leaf {
			g.inputs[at] = g.join(g.inputs[at], input)
			g.inputs = slices.Delete(g.inputs, leaf, leaf+1)
		}
	}
}

// orderInnerJoins starts from the largest input, and keeps adding, of those that a key connects to what it has, the
// one that drops most rows, or else the smallest.
func (o *optimizer) orderInnerJoins(written plan.Node) plan.Node {
	var g joinGraph
	o.gather(&g, &written)
	if g.sortBySize(); plan.EstimateRows(g.inputs[0]) < worthReordering {
		return written
	}
	g.foldFilters()
	joined, rest := g.inputs[0], g.inputs[1:]
	slices.Reverse(rest)
	slices.SortStableFunc(rest, func(a, b plan.Node) int { return cmp.Compare(plan.Survival(a), plan.Survival(b)) })
	for len(rest) > 0 {
		next := max(0, slices.IndexFunc(rest, func(input plan.Node) bool { return g.connects(joined, input) }))
		joined = g.join(joined, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	if len(g.keys) > 0 { // a key that spans several inputs fits only the written order
		return written
	}
	return joined
}
