package optimizer

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
)

// mergeProjections joins stacked projections into one, and drops those that change nothing.
func (o *optimizer) mergeProjections(root plan.Node) plan.Node {
	return bottomUp(root, func(node plan.Node) plan.Node {
		project, ok := node.(*plan.Project)
		if !ok {
			return node
		}
		computes := func(e *expr.Expr) bool { return e.Kind != expr.Ref }
		// Two that both compute stay apart: substituting could multiply the size of the expressions at every level.
		if below, ok := project.Input.(*plan.Project); ok && (!slices.ContainsFunc(project.Exprs, computes) || !slices.ContainsFunc(below.Exprs, computes)) {
			definitions := below.Definitions()
			for i, e := range project.Exprs {
				project.Exprs[i] = e.Substitute(definitions)
			}
			project.Input = below.Input
		}
		if sameColumns(project.Outputs, project.Input.Columns()) {
			return project.Input
		}
		return project
	})
}
