package optimizer

import (
	"slices"

	"floegate/exec/expr"
)

// impliedByOr returns conditions that follow from an OR over both sides of a join, and that can go further than it:
// what all its branches have in common, and for each side the OR of what the branches ask of that side alone.
func (o *optimizer) impliedByOr(conditions []*expr.Expr, left, right []expr.Column) (implied []*expr.Expr) {
	for _, condition := range conditions {
		if !condition.IsCall("or") || !condition.IsPure() || condition.ReadsOnly(left) || condition.ReadsOnly(right) {
			continue
		}
		var branches [][]*expr.Expr
		for _, branch := range expr.Disjuncts(condition) {
			branches = append(branches, expr.Conjuncts(branch))
		}
		common, _ := partition(branches[0], func(c *expr.Expr) bool {
			return !slices.ContainsFunc(branches, func(branch []*expr.Expr) bool { return !slices.ContainsFunc(branch, c.Equal) })
		})
		implied = append(implied, common...)
		for _, side := range [][]expr.Column{left, right} {
			var parts []*expr.Expr
			for _, branch := range branches {
				own, _ := partition(branch, func(c *expr.Expr) bool {
					return isPlainTest(c) && c.ReadsOnly(side) && !slices.ContainsFunc(common, c.Equal)
				})
				parts = append(parts, o.connect("and", own))
			}
			if either := o.connect("or", parts); either != nil {
				implied = append(implied, either)
			}
		}
	}
	return implied
}

// connect returns nil if there are no operands, or one of them is nil.
func (o *optimizer) connect(operator string, operands []*expr.Expr) *expr.Expr {
	if len(operands) == 0 || slices.Contains(operands, nil) {
		return nil
	} else if len(operands) == 1 {
		return operands[0]
	}
	connected, _ := expr.NewCall(o.q, operator, operands...)
	return connected
}

var comparisons = []string{"equals", "notEquals", "less", "lessOrEquals", "greater", "greaterOrEquals", "like"}

// isPlainTest reports whether a condition compares columns and constants, and so needs no other to guard it from failing.
func isPlainTest(condition *expr.Expr) bool {
	return (condition.Kind == expr.In || slices.ContainsFunc(comparisons, condition.IsCall)) &&
		!slices.ContainsFunc(condition.Args, func(arg *expr.Expr) bool { return arg.Kind != expr.Ref && arg.Kind != expr.Constant })
}

// carry returns the plain tests of one side of a join key, as tests of the other.
func (o *optimizer) carry(conditions []*expr.Expr, from, to *expr.Expr) (carried []*expr.Expr) {
	if from.Kind != expr.Ref || to.Kind != expr.Ref || !from.Type.NotNull().Equal(to.Type.NotNull()) {
		return nil
	}
	for _, condition := range conditions {
		if !isPlainTest(condition) || !condition.ReadsOnly(expr.Columns(from)) {
			continue
		}
		moved, err := condition.Rewrite(o.q, func(e *expr.Expr) *expr.Expr {
			if e.Kind == expr.Ref {
				return to
			}
			return nil
		})
		if err == nil {
			carried = append(carried, moved)
		}
	}
	return carried
}

func appendNew(conditions, more []*expr.Expr) []*expr.Expr {
	for _, condition := range more {
		if !slices.ContainsFunc(conditions, condition.Equal) {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}
