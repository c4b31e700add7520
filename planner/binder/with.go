package binder

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

const maxRecursionSteps = 1000

// namedQuery is `name AS (query)`. It is bound anew for each use, as in ClickHouse.
type namedQuery struct {
	ast.WithItem
	scope     *scope
	recursive bool
	// Inside its own definition, the name means a table, or with RECURSIVE the rows of the last step.
	binding  bool
	lastStep *plan.Values
	reread   bool
}

func (s *scope) declareWith(syntax *ast.Select) error {
	for _, item := range syntax.With {
		if item.Query != nil {
			if s.tables == nil {
				s.tables = map[string]*namedQuery{}
			}
			s.tables[item.Name] = &namedQuery{WithItem: item, scope: s, recursive: syntax.Recursive}
			continue
		}
		if err := s.define(item.Name, item.Expr, true); err != nil && item.Name != "" {
			return err
		}
		if err := s.collectAliases(item.Expr); err != nil {
			return err
		}
	}
	return nil
}

// bindNamedQuery returns nil if WITH has no query of that name.
func (s *scope) bindNamedQuery(name string) (plan.Node, error) {
	for ; s != nil; s = s.parent {
		named := s.tables[name]
		switch {
		case named == nil || named.binding && named.lastStep == nil:
			continue
		case named.binding:
			named.reread = true
			return s.project(plan.Clone(named.lastStep), termsOf(named.lastStep.Outputs)), nil
		}
		named.binding = true
		defer func() { named.binding, named.lastStep = false, nil }()
		if union, ok := named.Query.(*ast.SetOperation); ok && named.recursive && union.Quantifier == ast.All {
			return s.recurse(named, union)
		}
		result, err := s.bindQuery(named.Query)
		if err != nil {
			return nil, err
		}
		return s.rename(result.Plan, named.Columns)
	}
	return nil, nil
}

func (s *scope) rename(node plan.Node, names []string) (plan.Node, error) {
	terms := termsOf(node.Columns())
	if names == nil {
		return node, nil
	}
	if len(names) != len(terms) {
		return nil, fault.BadArguments.Errorf("%d names are given for %d columns", len(names), len(terms))
	}
	for i, name := range names {
		terms[i].name = name
	}
	return s.project(node, terms), nil
}

// recurse runs `first UNION ALL step` until a step gives no rows. Integers are widened, since steps usually add to them.
func (s *scope) recurse(named *namedQuery, union *ast.SetOperation) (plan.Node, error) {
	first, err := s.bindQuery(union.Left)
	if err != nil {
		return nil, err
	}
	node, err := s.rename(first.Plan, named.Columns)
	if err != nil {
		return nil, err
	}
	outputs := slices.Clone(node.Columns())
	for i, column := range outputs {
		if t := column.Type; t.IsInteger() && t.Kind != types.Bool {
			outputs[i].Type = types.IntegerOf(8, t.IsSigned()).WithNullable(t.Nullable)
		}
	}
	all := vector.NewBlockBuilder(expr.Types(outputs), nil)
	named.reread = true
	for range maxRecursionSteps {
		if len(node.Columns()) != len(outputs) {
			return nil, fault.TypeMismatch.Errorf("the parts of recursive query %s have different numbers of columns", named.Name)
		}
		if node, err = s.convert(node, expr.Types(outputs)); err != nil {
			return nil, err
		}
		rows, err := s.evaluate(node)
		if err != nil {
			return nil, err
		}
		if all.Append(rows); rows.Rows == 0 || !named.reread {
			return s.project(&plan.Values{Outputs: outputs, Rows: all.Block()}, termsOf(outputs)), nil
		}
		named.lastStep, named.reread = &plan.Values{Outputs: outputs, Rows: rows}, false
		step, err := s.bindQuery(union.Right)
		if node = step.Plan; err != nil {
			return nil, err
		}
	}
	return nil, fault.TooDeepRecursion.Errorf("recursive query %s takes more than %d steps", named.Name, maxRecursionSteps)
}
