package binder

import (
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/planner/ast"
)

func (s *scope) bindQuery(query ast.Query) (_ Result, err error) {
	operation, isOperation := query.(*ast.SetOperation)
	if !isOperation {
		return s.bindSelect(query.(*ast.Select), nil)
	}
	if s, err = s.child(); err != nil {
		return Result{}, err
	}
	first, last := query, query
	for operation, ok := first.(*ast.SetOperation); ok; operation, ok = first.(*ast.SetOperation) {
		first = operation.Left
	}
	for operation, ok := last.(*ast.SetOperation); ok; operation, ok = last.(*ast.SetOperation) {
		last = operation.Right
	}
	if err := s.applySettings(last.(*ast.Select)); err != nil {
		return Result{}, err
	}
	if err := s.declareWith(first.(*ast.Select)); err != nil {
		return Result{}, err
	}
	node, err := s.bindSetOperation(operation)
	return Result{Plan: node}, err
}

func (s *scope) isDistinct(operation *ast.SetOperation) (bool, error) {
	if operation.Quantifier != ast.Unstated || operation.Operator != ast.Union {
		return operation.Quantifier == ast.Distinct, nil
	}
	if s.q.Settings.UnionDefaultMode == "" {
		return false, fault.ExpectedAllOrDistinct.Errorf("UNION needs ALL or DISTINCT, or the setting union_default_mode")
	}
	return strings.EqualFold(s.q.Settings.UnionDefaultMode, "DISTINCT"), nil
}

func (s *scope) bindSetOperation(operation *ast.SetOperation) (plan.Node, error) {
	distinct, err := s.isDistinct(operation)
	if err != nil {
		return nil, err
	}
	// A chain of unions is one operation, whose types are chosen from all its branches.
	queries := []ast.Query{operation.Right, operation.Left}
	for operation.Operator == ast.Union {
		inner, ok := queries[len(queries)-1].(*ast.SetOperation)
		if !ok || inner.Operator != ast.Union || inner.Quantifier != operation.Quantifier {
			break
		}
		queries = append(queries[:len(queries)-1], inner.Right, inner.Left)
	}
	var branches []plan.Node
	for _, query := range slices.Backward(queries) {
		result, err := s.bindQuery(query)
		if err != nil {
			return nil, err
		}
		branches = append(branches, result.Plan)
	}
	outputs, err := s.unify(branches)
	if err != nil {
		return nil, err
	}
	var node plan.Node = &plan.Union{Branches: branches, Outputs: outputs}
	if operation.Operator != ast.Union {
		node = s.intersect(branches[0], branches[1], operation.Operator == ast.ExceptRows, distinct)
	}
	if distinct {
		node = &plan.Aggregate{Unary: plan.Over(node), Keys: node.Columns()}
	}
	return node, nil
}

// unify converts the branches to common types, and returns new columns of those types.
func (s *scope) unify(branches []plan.Node) ([]expr.Column, error) {
	outputs := slices.Clone(branches[0].Columns())
	byColumn := make([][]*types.Type, len(outputs))
	for _, branch := range branches {
		columns := branch.Columns()
		if len(columns) != len(outputs) {
			return nil, fault.UnionAllResultStructuresMismatch.Errorf("the parts of a set operation have %d and %d columns", len(outputs), len(columns))
		}
		for i, column := range columns {
			byColumn[i] = append(byColumn[i], column.Type)
		}
	}
	for i, all := range byColumn {
		common, err := types.Common(all...)
		if t := types.Compromise(all...); t != nil {
			common, err = t, nil
		}
		if outputs[i] = s.IDs.Column(outputs[i].Name, common); err != nil {
			return nil, err
		}
	}
	for i, branch := range branches {
		var err error
		if branches[i], err = s.convert(branch, expr.Types(outputs)); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func (s *scope) convert(node plan.Node, to []*types.Type) (_ plan.Node, err error) {
	terms := termsOf(node.Columns())
	for i, t := range terms {
		if t.Type.IsInteger() && types.Compromise(t.Type, to[i]) != nil {
			terms[i].Expr, err = expr.NewCall(s.q, "accurateCast", t.Expr, expr.Text(to[i].String()))
		} else {
			terms[i].Expr, err = expr.Cast(s.q, t.Expr, to[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return s.project(node, terms), nil
}

// intersect keeps the left rows that the right has, or with except lacks. Unless distinct, equal rows are numbered so
// that each on the right cancels one on the left.
func (s *scope) intersect(left, right plan.Node, except, distinct bool) plan.Node {
	outputs := left.Columns()
	join := &plan.Join{Left: left, Right: right, Rule: plan.Rule{OncePerLeft: !except, KeepLeft: except, Anti: except}}
	if !distinct {
		for _, side := range join.Inputs() {
			number := plan.AggregateCall{Name: "row_number", Output: s.IDs.Column("occurrence", types.Of(types.UInt64))}
			*side = &plan.Window{Unary: plan.Over(*side), PartitionBy: (*side).Columns(), Calls: []plan.WindowCall{{AggregateCall: number}}}
		}
	}
	rightColumns := join.Right.Columns()
	for i, column := range join.Left.Columns() {
		join.Keys = append(join.Keys, plan.JoinKey{Left: column.Ref(), Right: rightColumns[i].Ref(), NullSafe: true})
	}
	return plan.Keep(join, outputs)
}
