package binder

import (
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

type orderKey struct {
	term
	Descending, NullsFirst bool
	fill                   *ast.Fill
}

func orderTerms(keys []orderKey) []term {
	terms := make([]term, len(keys))
	for i, key := range keys {
		terms[i] = key.term
	}
	return terms
}

func sortKeys(keys []orderKey, columns []expr.Column) []plan.SortKey {
	sorted := make([]plan.SortKey, len(keys))
	for i, key := range keys {
		sorted[i] = plan.SortKey{Column: columns[i], Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return sorted
}

func describeOrder(keys []orderKey) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = key.name + " ASC"; key.Descending {
			texts[i] = key.name + " DESC"
		}
		if key.NullsFirst {
			texts[i] += " NULLS FIRST"
		}
	}
	return strings.Join(texts, ", ")
}

// bindPositional binds keys, of which an integer stands for that column of the select list, if one is given.
func (s *scope) bindPositional(keys []ast.Expr, selected []term) ([]term, error) {
	keys = slices.Clone(keys)
	for i, key := range keys {
		literal, isLiteral := key.(*ast.Literal)
		if !isLiteral || selected == nil || !s.q.Settings.PositionalArguments || literal.Kind != ast.Uint && literal.Kind != ast.Int {
			continue
		}
		position := int64(min(literal.Uint, plan.Unlimited))
		if literal.Kind == ast.Int {
			position = int64(len(selected)) + 1 + literal.Int
		}
		if position < 1 || position > int64(len(selected)) {
			return nil, fault.BadArguments.Errorf("position %s is out of the range 1 to %d", literal.Text, len(selected))
		}
		keys[i] = selected[position-1]
	}
	return s.bindList(keys)
}

func (s *scope) bindOrder(items []ast.OrderItem, selected []term) (keys []orderKey, err error) {
	for _, item := range items {
		terms := selected // ORDER BY ALL
		if item.Expr != nil {
			if terms, err = s.bindPositional([]ast.Expr{item.Expr}, selected); err != nil {
				return nil, err
			}
		}
		for _, t := range terms {
			if item.Collation != nil {
				if t, err = s.bind(&ast.Call{Name: "collationKey", Args: []ast.Expr{t, item.Collation}}); err != nil {
					return nil, err
				}
			}
			keys = append(keys, orderKey{t, item.Descending, item.NullsFirst, item.Fill})
		}
	}
	return keys, nil
}

// bindCount binds a constant number of rows.
func (s *scope) bindCount(e ast.Expr, code fault.Code, role string) (int64, error) {
	value, err := s.constant(e, code, role)
	if err != nil {
		return 0, err
	}
	if !value.Type.IsNumber() || value.IsNull(0) {
		return 0, code.Errorf("%s must be a number, not %s", role, value.Type)
	}
	count := min(value.Float(0), plan.Unlimited)
	if count < 0 || count != float64(int64(count)) {
		return 0, code.Errorf("not supported: %s that is negative or has a fraction", role)
	}
	return int64(count), nil
}

func (s *scope) bindRange(limit, offset ast.Expr) (r plan.Range, err error) {
	if r.Count = plan.Unlimited; limit != nil {
		r.Count, err = s.bindCount(limit, fault.InvalidLimitExpression, "a LIMIT")
	}
	if offset != nil && err == nil {
		r.Offset, err = s.bindCount(offset, fault.InvalidLimitExpression, "an OFFSET")
	}
	return r, err
}

// addFills adds a Fill node for each key WITH FILL. outputs are the columns of the select list, under its names.
func (s *scope) addFills(keys []orderKey, sorted []plan.SortKey, outputs []term, interpolate *ast.Interpolate) (err error) {
	for i, output := range outputs {
		// Equal expressions share a column, but only one of them may be interpolated.
		if interpolate != nil && slices.ContainsFunc(outputs[:i], func(t term) bool { return t.ID == output.ID }) {
			project, own := plan.Keep(s.node, s.node.Columns()), s.IDs.Column(output.name, output.Type)
			project.Add(own, output.Expr)
			s.node, outputs[i].Expr = project, own.Ref()
		}
	}
	for i, key := range keys {
		if key.fill == nil {
			continue
		}
		t := sorted[i].Type
		if !t.IsNumber() && !t.IsDate() && !t.IsDateTime() {
			return fault.InvalidWithFillExpression.Errorf("WITH FILL cannot be used with type %s", t)
		}
		node := &plan.Fill{Unary: plan.Over(s.node), Prefix: plan.KeyColumns(sorted[:i]), Key: sorted[i]}
		if node.From, err = s.bindFillBound(key.fill.From, t); err != nil {
			return err
		}
		if node.To, err = s.bindFillBound(key.fill.To, t); err != nil {
			return err
		}
		if node.Next, err = s.bindFillStep(key.fill.Step, sorted[i]); err != nil {
			return err
		}
		if interpolate != nil {
			if node.Interpolate, err = s.bindInterpolate(interpolate, outputs); err != nil {
				return err
			}
		}
		s.node = node
	}
	return nil
}

func (s *scope) bindFillBound(e ast.Expr, t *types.Type) (*vector.Vector, error) {
	if e == nil {
		return nil, nil
	}
	value, err := s.constant(e, fault.InvalidWithFillExpression, "a bound of WITH FILL")
	if err != nil {
		return nil, err
	}
	converted, err := functions.Cast(s.q, value, t)
	if err == nil && value.Type.IsNumber() && t.IsInteger() && converted.Float(0) != value.Float(0) {
		err = fault.InvalidWithFillExpression.Errorf("a bound of WITH FILL does not fit %s", t)
	}
	return converted, err
}

func (s *scope) bindFillStep(e ast.Expr, key plan.SortKey) (*expr.Expr, error) {
	step := integerConstant(types.Of(types.Int8), 1)
	if key.Descending {
		step = integerConstant(types.Of(types.Int8), -1)
	}
	if e != nil {
		value, err := s.constant(e, fault.InvalidWithFillExpression, "the step of WITH FILL")
		if err != nil {
			return nil, err
		}
		if value.Type.Layout().Width() == 0 || value.Float(0) == 0 || value.Float(0) < 0 != key.Descending {
			return nil, fault.InvalidWithFillExpression.Errorf("the step of WITH FILL must advance in the direction of the order")
		}
		step = expr.NewConstant(value)
	}
	next, err := expr.NewCall(s.q, "plus", key.Ref(), step)
	if err != nil {
		return nil, err
	}
	return expr.Cast(s.q, next, key.Type)
}

func (s *scope) bindInterpolate(clause *ast.Interpolate, outputs []term) (map[expr.ID]*expr.Expr, error) {
	rules, names := map[expr.ID]*expr.Expr{}, &ast.Lambda{}
	for _, output := range outputs {
		if names.Params = append(names.Params, output.name); clause.Items == nil {
			rules[output.ID] = output.Expr
		}
	}
	for _, item := range clause.Items {
		at := slices.Index(names.Params, item.Column)
		if at < 0 {
			return nil, fault.UnknownIdentifier.Errorf("INTERPOLATE names %s, which is not in the select list", item.Column)
		}
		names.Body = item.Expr
		t, err := s.bindBody(names, outputs)
		if err == nil {
			rules[outputs[at].ID], err = expr.Cast(s.q, t.Expr, outputs[at].Type)
		}
		if err != nil {
			return nil, err
		}
	}
	return rules, nil
}
