package binder

import (
	"cmp"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/planner/ast"
)

func joinRule(join *ast.Join) (plan.Rule, error) {
	left, right := join.Kind == ast.LeftJoin, join.Kind == ast.RightJoin
	full := join.Kind == ast.FullJoin
	rule := plan.Rule{KeepLeft: left || full, KeepRight: right || full}
	switch strictness := join.Strictness; {
	case strictness != ast.AllMatches && full, strictness == ast.Asof && right:
		return rule, notSupported("this strictness for a FULL or RIGHT join")
	case strictness == ast.AnyMatch:
		rule.OncePerLeft, rule.OncePerRight = !right, !left
	case strictness == ast.Semi:
		rule = plan.Rule{OncePerLeft: left, OncePerRight: right}
	case strictness == ast.Anti:
		rule.Anti = true
	}
	return rule, nil
}

func (s *scope) bindJoin(join *ast.Join) (relation, error) {
	rule, err := joinRule(join)
	if err != nil {
		return relation{}, err
	}
	var sides [2]relation
	for i, side := range []ast.TableExpr{join.Left, join.Right} {
		if sides[i], err = s.bindFrom(side); err != nil {
			return relation{}, err
		}
		if canBeMissing := [...]bool{rule.KeepRight, rule.KeepLeft}[i]; canBeMissing && s.q.Settings.JoinUseNulls {
			if err := s.retype(&sides[i], func(c visibleColumn) *types.Type { return c.Type.OrNull() }); err != nil {
				return relation{}, err
			}
		}
	}
	node := &plan.Join{Rule: rule}
	if join.Natural {
		natural := *join
		natural.Using, join = sharedNames(sides), &natural
	}
	if join.Using != nil {
		return s.bindUsing(node, join, sides)
	}
	r, err := s.within(combine(node, sides), func() error {
		if err := s.collectAliases(join.On); err != nil {
			return err
		}
		condition, err := s.bindCondition(join.On, "ON")
		if condition == nil || err != nil {
			return err
		}
		if !condition.ReadsOnly(node.Columns()) {
			return fault.InvalidJoinOnExpression.Errorf("the ON at %s may read only the columns of its tables", join.Where())
		}
		for _, conjunct := range expr.Conjuncts(condition) {
			node.AddCondition(s.q, conjunct)
		}
		return nil
	})
	if err == nil && join.Strictness == ast.Asof {
		err = s.findAsof(node)
	}
	return r, err
}

func combine(node *plan.Join, sides [2]relation) relation {
	node.Left, node.Right = sides[0].node, sides[1].node
	return relation{node, slices.Concat(sides[0].columns, sides[1].columns), sides[0].joins + sides[1].joins + 1}
}

// retype converts each visible column to the type that to returns for it.
func (s *scope) retype(r *relation, to func(visibleColumn) *types.Type) error {
	project := plan.Keep(r.node, r.node.Columns())
	r.node, r.columns = project, slices.Clone(r.columns)
	for i, c := range r.columns {
		if t := to(c); !t.Equal(c.Type) {
			converted, err := expr.Cast(s.q, c.Ref(), t)
			if err != nil {
				return err
			}
			r.columns[i].Column = s.IDs.Column(c.Name, t)
			project.Add(r.columns[i].Column, converted)
		}
	}
	return nil
}

// asofComparisons tells, for `left op right`, on which side of the left value the match lies.
var asofComparisons = map[string]plan.Asof{
	"greaterOrEquals": {Below: true, Inclusive: true}, "greater": {Below: true},
	"lessOrEquals": {Inclusive: true}, "less": {},
}

func (s *scope) findAsof(node *plan.Join) error {
	if len(node.Residual) == 1 && node.Residual[0].Kind == expr.Call {
		if asof, compares := asofComparisons[node.Residual[0].Name]; compares {
			var swapped bool
			if asof.Left, asof.Right, swapped = node.Sides(s.q, node.Residual[0]); asof.Left != nil {
				asof.Below, node.Asof, node.Residual = asof.Below != swapped, &asof, nil
				return nil
			}
		}
	}
	return fault.InvalidJoinOnExpression.Errorf("an ASOF join needs equalities and exactly one inequality between its sides")
}

// sharedNames returns the names that * gives on both sides.
func sharedNames(sides [2]relation) (names []string) {
	for _, c := range sides[0].columns {
		listed := func(other visibleColumn) bool {
			return other.Name == c.Name && !other.unlisted && !other.shadowed && !other.virtual
		}
		if listed(c) && slices.ContainsFunc(sides[1].columns, listed) && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// usingColumns finds each name of USING on both sides.
func usingColumns(names []string, sides *[2]relation) (pairs [][2]*visibleColumn, _ error) {
	pairs = make([][2]*visibleColumn, len(names))
	for i, name := range names {
		for side := range sides {
			c, err := sides[side].find("", name)
			if err == nil && c == nil {
				err = fault.UnknownIdentifier.Errorf("column %s of USING is not in both tables", name)
			}
			if pairs[i][side] = c; err != nil {
				return nil, err
			}
		}
	}
	return pairs, nil
}

func (s *scope) bindUsing(node *plan.Join, join *ast.Join, sides [2]relation) (relation, error) {
	pairs, err := usingColumns(join.Using, &sides)
	if err != nil {
		return relation{}, err
	}
	common := map[expr.ID]*types.Type{}
	for _, pair := range pairs {
		t, err := types.Common(pair[0].Type, pair[1].Type)
		if common[pair[0].ID], common[pair[1].ID] = t, t; err != nil {
			return relation{}, err
		}
	}
	for side := range sides {
		if err := s.retype(&sides[side], func(c visibleColumn) *types.Type { return cmp.Or(common[c.ID], c.Type) }); err != nil {
			return relation{}, err
		}
	}
	pairs, _ = usingColumns(join.Using, &sides) // as above, now converted
	hasLeft := s.IDs.Column("has left row", types.Of(types.UInt8))
	sides[0].node.(*plan.Project).Add(hasLeft, integerConstant(hasLeft.Type, 1))
	merged := make([]visibleColumn, len(pairs))
	merging := &plan.Project{Unary: plan.Over(node)}
	for i, pair := range pairs {
		left, right := pair[0].Ref(), pair[1].Ref()
		node.Keys = append(node.Keys, plan.JoinKey{Left: left, Right: right})
		value := left
		switch join.Kind {
		case ast.RightJoin:
			value = right
		case ast.FullJoin:
			if value, err = expr.NewCall(s.q, "if", hasLeft.Ref(), left, right); err != nil {
				return relation{}, err
			}
		}
		merged[i] = visibleColumn{Column: s.IDs.Column(pair[0].Name, value.Type), table: pair[0].table}
		merging.Add(merged[i].Column, value)
		pair[0].shadowed, pair[1].shadowed = true, true
	}
	if last := len(node.Keys) - 1; join.Strictness == ast.Asof {
		node.Asof = &plan.Asof{Left: node.Keys[last].Left, Right: node.Keys[last].Right, Below: true, Inclusive: true}
		node.Keys = node.Keys[:last]
	}
	r := combine(node, sides)
	for _, column := range node.Columns() {
		merging.Add(column, column.Ref())
	}
	r.node, r.columns = merging, slices.Concat(merged, r.columns)
	return r, nil
}
