package binder

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/planner/ast"
)

// clauses holds the bound expressions of a SELECT.
type clauses struct {
	*ast.Select
	selected                         []term
	prewhere, where, having, qualify *expr.Expr
	order                            []orderKey
	limitBy                          []term
	limitByRange, limit              plan.Range
}

func selectAll(from ast.TableExpr) *ast.Select {
	return &ast.Select{Columns: []ast.Expr{&ast.Matcher{}}, From: from}
}

// bindSelect binds a SELECT in a scope of its own. With a correlation it may read this scope's row.
func (s *scope) bindSelect(syntax *ast.Select, outer *correlation) (_ Result, err error) {
	if s, err = s.child(); err != nil {
		return Result{}, err
	}
	syntax = s.rewriteExport(syntax)
	for _, step := range []func(*ast.Select) error{s.applySettings, s.declareWith, s.declareAliases} {
		if err := step(syntax); err != nil {
			return Result{}, err
		}
	}
	if s.from, err = s.bindFrom(syntax.From); err != nil {
		return Result{}, err
	}
	s.node, s.outer, s.windows = s.from.node, outer, syntax.Windows
	c, err := s.bindClauses(syntax)
	if err != nil {
		return Result{}, err
	}
	if len(s.domain()) > 0 {
		s.node = &plan.Join{Left: s.node, Right: outer.domain}
	}
	return s.stack(c)
}

func (s *scope) applySettings(syntax *ast.Select) (err error) {
	if len(syntax.Settings) == 0 {
		return nil
	}
	changed := s.q.Settings
	if err := ast.ApplySettings(&changed, &s.q.Settings, syntax.Settings, s.Parameters); err != nil {
		return err
	}
	s.q, err = s.q.With(changed)
	return err
}

func (s *scope) declareAliases(syntax *ast.Select) error {
	exprs := slices.Concat(syntax.Columns, []ast.Expr{syntax.Prewhere, syntax.Where, syntax.Having, syntax.Qualify})
	if syntax.GroupBy != nil {
		exprs = slices.Concat(exprs, syntax.GroupBy.Keys, slices.Concat(syntax.GroupBy.Sets...))
	}
	for _, item := range syntax.OrderBy {
		exprs = append(exprs, item.Expr)
	}
	return s.collectAliases(exprs...)
}

func (s *scope) bindClauses(syntax *ast.Select) (c clauses, err error) {
	c.Select = syntax
	steps := []func(){
		func() { c.selected, err = s.bindList(syntax.Columns) },
		func() { c.prewhere, err = s.bindCondition(syntax.Prewhere, "PREWHERE") },
		func() { c.where, err = s.bindCondition(syntax.Where, "WHERE") },
		func() { err = s.forbidAggregates("in WHERE", c.prewhere, c.where) },
		func() { c.having, err = s.bindCondition(syntax.Having, "HAVING") },
		func() { err = s.forbidWindows("in HAVING", c.having) },
		func() { c.qualify, err = s.bindCondition(syntax.Qualify, "QUALIFY") },
		func() { c.order, err = s.bindOrder(syntax.OrderBy, c.selected) },
		func() { c.limit, err = s.bindRange(syntax.Limit, syntax.Offset) },
	}
	if by := syntax.LimitBy; by != nil {
		steps = append(steps,
			func() { c.limitBy, err = s.bindLimitBy(by.Keys, c.selected) },
			func() { c.limitByRange, err = s.bindRange(by.Limit, by.Offset) })
	}
	if syntax.GroupBy != nil {
		steps = append(steps, func() { err = s.bindGroupBy(syntax.GroupBy, c.selected) })
	}
	for _, step := range steps {
		if step(); err != nil {
			return c, err
		}
	}
	if len(c.selected) == 0 {
		err = fault.EmptyListOfColumnsQueried.Errorf("the select list at %s has no columns", syntax.Position.Where())
	}
	return c, err
}

// bindLimitBy takes no keys for ALL, which means every selected expression that has no aggregate.
func (s *scope) bindLimitBy(keys []ast.Expr, selected []term) ([]term, error) {
	if keys != nil {
		return s.bindPositional(keys, selected)
	}
	plain := slices.DeleteFunc(slices.Clone(selected), func(t term) bool { return s.forbidAggregates("", t.Expr) != nil })
	if len(plain) == 0 {
		return nil, fault.SyntaxError.Errorf("LIMIT BY ALL needs a selected expression that is not an aggregate")
	}
	return plain, nil
}

// stack adds the operators of the clauses, in the order in which they apply.
func (s *scope) stack(c clauses) (result Result, err error) {
	for _, condition := range []*expr.Expr{c.prewhere, c.where} {
		if err := s.filter(condition); err != nil {
			return result, err
		}
	}
	if g := &s.grouping; len(g.keys)+len(g.calls)+len(g.sets)+len(g.indicators) > 0 {
		grouped, err := s.aggregate()
		if err == nil && c.Totals {
			result.Totals, err = s.totals(grouped, c.having, c.selected)
		}
		if err != nil {
			return result, err
		}
	} else if c.Totals {
		return result, notSupported("WITH TOTALS without aggregation")
	}
	if err := s.filter(c.having); err != nil {
		return result, err
	}
	if err := s.addWindows(); err != nil {
		return result, err
	}
	if err := s.filter(c.qualify); err != nil {
		return result, err
	}
	result.Plan, err = s.arrange(c)
	return result, err
}

// arrange computes the select list, and applies DISTINCT, ORDER BY and the limits.
func (s *scope) arrange(c clauses) (plan.Node, error) {
	c.selected = append(c.selected, termsOf(s.domain())...)
	columns, err := s.materialize(slices.Concat(c.selected, orderTerms(c.order), c.limitBy)...)
	if err != nil {
		return nil, err
	}
	outputs, others := columns[:len(c.selected)], columns[len(c.selected):]
	for i := range c.selected {
		c.selected[i].Expr = outputs[i].Ref()
	}
	sorted, limitBy := sortKeys(c.order, others), others[len(c.order):]
	limited := c.limit != plan.Range{Count: plan.Unlimited}
	if c.Distinct {
		s.addDistinct(outputs, others, limited && len(sorted) == 0)
	}
	if len(sorted) > 0 {
		s.node = &plan.Sort{Unary: plan.Over(s.node), Keys: sorted, Range: plan.Range{Count: plan.Unlimited}}
	}
	if len(limitBy) > 0 {
		s.node = &plan.LimitBy{Unary: plan.Over(s.node), Range: c.limitByRange, Keys: slices.Concat(s.domain(), limitBy)}
	}
	if err := s.addFills(c.order, sorted, c.selected, c.Interpolate); err != nil {
		return nil, err
	}
	switch {
	case c.WithTies && (len(sorted) == 0 || len(s.domain()) > 0):
		return nil, notSupported("WITH TIES without ORDER BY, or in a correlated subquery")
	case c.WithTies:
		s.node = &plan.Limit{Unary: plan.Over(s.node), Range: c.limit, Ties: plan.KeyColumns(sorted)}
	case limited && len(s.domain()) > 0:
		s.node = &plan.LimitBy{Unary: plan.Over(s.node), Range: c.limit, Keys: s.domain()}
	case limited:
		s.node = &plan.Limit{Unary: plan.Over(s.node), Range: c.limit}
	}
	return s.project(s.node, c.selected), nil
}

// addDistinct aggregates, which is parallel and runs on workers. It keeps the first row of each key as rows stream past
// where other columns must survive, where rows are already in order, or where a limit may end the scan early.
func (s *scope) addDistinct(outputs, others []expr.Column, stopsEarly bool) {
	var keys []expr.Column
	for _, column := range outputs {
		if expr.Position(keys, column.ID) < 0 {
			keys = append(keys, column)
		}
	}
	if stopsEarly || plan.IsOrdered(s.node) || slices.Contains(plan.Positions(keys, others), -1) {
		s.node = &plan.LimitBy{Unary: plan.Over(s.node), Range: plan.Range{Count: 1}, Keys: keys}
	} else {
		s.node = &plan.Aggregate{Unary: plan.Over(s.node), Keys: keys}
	}
}
