package optimizer

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// pushFilters moves each condition as near to its scan as it can go, and into the scan if the table applies filters.
func (o *optimizer) pushFilters(root plan.Node) plan.Node { return o.push(root, nil) }

// push returns node under the conditions. Conditions keep their order, since an earlier one may guard a later one.
func (o *optimizer) push(node plan.Node, conditions []*expr.Expr) plan.Node {
	var below []*expr.Expr
	movable := func(columns []expr.Column) {
		below, conditions = partition(conditions, func(c *expr.Expr) bool { return c.IsPure() && c.ReadsOnly(columns) })
	}
	switch n := node.(type) {
	case *plan.Filter:
		return o.push(n.Input, slices.DeleteFunc(slices.Concat(n.Conditions, conditions), isTrue))
	case *plan.Scan:
		if n.Traits.AppliesFilter {
			movable(n.Columns())
			n.Filter = append(n.Filter, below...)
		}
	case *plan.Project:
		var pure []expr.Column
		for i, e := range n.Exprs {
			if e.IsPure() {
				pure = append(pure, n.Outputs[i])
			}
		}
		movable(pure)
		below = substitute(below, n.Definitions())
	case *plan.Union:
		movable(n.Outputs)
		for i, branch := range n.Branches {
			renaming := plan.Project{Outputs: n.Outputs, Exprs: expr.Refs(branch.Columns())}
			// The projection keeps the branch's columns in their positions, whatever later passes do below it.
			n.Branches[i] = plan.Keep(o.push(branch, substitute(below, renaming.Definitions())), branch.Columns())
		}
		return filtered(n, conditions)
	case *plan.Join:
		return o.pushIntoJoin(n, conditions)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			movable(exactKeys(n.Keys))
		}
	case *plan.Window:
		movable(exactKeys(n.PartitionBy))
	case *plan.ArrayJoin:
		movable(n.Input.Columns())
	case *plan.Sort:
		movable(n.Columns()) // limits have not been pushed into sorts yet
	}
	for _, input := range node.Inputs() {
		*input = o.push(*input, below)
	}
	return filtered(node, conditions)
}

// exactKeys leaves out floats, of which a group may hold several that a condition tells apart.
func exactKeys(keys []expr.Column) []expr.Column {
	return slices.DeleteFunc(slices.Clone(keys), func(c expr.Column) bool { return c.Type.IsFloat() })
}

func substitute(conditions []*expr.Expr, definitions map[expr.ID]*expr.Expr) (substituted []*expr.Expr) {
	for _, condition := range conditions {
		substituted = append(substituted, expr.Conjuncts(condition.Substitute(definitions))...)
	}
	return substituted
}

func isTrue(e *expr.Expr) bool { return e.Kind == expr.Constant && e.Value.Truth(nil)[0] == 1 }

func (o *optimizer) pushIntoJoin(join *plan.Join, conditions []*expr.Expr) plan.Node {
	left, right := join.Left.Columns(), join.Right.Columns()
	if !join.Anti && !join.OncePerLeft && !join.OncePerRight {
		join.KeepLeft = join.KeepLeft && !o.rejectsDefaults(conditions, right)
		join.KeepRight = join.KeepRight && !o.rejectsDefaults(conditions, left)
	}
	conditions = slices.Concat(conditions, o.impliedByOr(conditions, left, right))
	for _, condition := range o.impliedByOr(join.Residual, left, right) {
		join.AddCondition(o.q, condition)
	}
	take := func(from *[]*expr.Expr, allowed bool, columns []expr.Column) (taken []*expr.Expr) {
		taken, *from = partition(*from, func(c *expr.Expr) bool { return allowed && c.IsPure() && c.ReadsOnly(columns) })
		return taken
	}
	// A condition of ON may drop rows of a side that is not kept anyway. A condition above the join may drop rows of a
	// side if that changes nothing for the other rows.
	toLeft := slices.Concat(take(&join.Residual, !join.KeepLeft, left), take(&conditions, join.PerLeftRow(), left))
	toRight := slices.Concat(take(&join.Residual, !join.KeepRight, right),
		take(&conditions, join.Mirror().PerLeftRow() && join.Asof == nil, right))
	for _, condition := range take(&conditions, join.IsInner() && join.Asof == nil, join.Columns()) {
		join.AddCondition(o.q, condition)
	}
	for _, key := range join.Keys {
		alsoLeft, alsoRight := o.carry(toRight, key.Right, key.Left), o.carry(toLeft, key.Left, key.Right)
		if !join.KeepLeft {
			toLeft = appendNew(toLeft, alsoLeft)
		}
		if !join.KeepRight {
			toRight = appendNew(toRight, alsoRight)
		}
	}
	join.Left, join.Right = o.push(join.Left, toLeft), o.push(join.Right, toRight)
	return filtered(join, conditions)
}

// rejectsDefaults reports whether some condition fails for every row in which these columns are missing.
func (o *optimizer) rejectsDefaults(conditions []*expr.Expr, columns []expr.Column) bool {
	return slices.ContainsFunc(conditions, func(condition *expr.Expr) bool {
		folded, err := condition.Rewrite(o.q, func(e *expr.Expr) *expr.Expr {
			if e.Kind == expr.Ref && expr.Position(columns, e.ID) >= 0 {
				return expr.NewConstant(vector.Default(e.Type))
			}
			return nil
		})
		return err == nil && folded.Kind == expr.Constant && !isTrue(folded)
	})
}
