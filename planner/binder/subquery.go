package binder

import (
	"fmt"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

// correlation ties a subquery to the columns of its parent's row that it reads.
//
// The subquery is computed once, for all distinct values of those columns: that domain is joined to its FROM, is added
// to its keys, and comes out beside its result, which the parent then joins on.
type correlation struct {
	outer []expr.Column
	// domain has a column for each outer one. Its branch is set when the parent's plan is known.
	domain *plan.Union
	// keys are the domain's columns among the subquery's outputs.
	keys []expr.Column
}

func (s *scope) correlate(t term) (term, error) {
	c, inner := s.outer, map[expr.ID]*expr.Expr{}
	for _, column := range expr.Columns(t.Expr) {
		at := expr.Position(c.outer, column.ID)
		if at < 0 {
			at, c.outer = len(c.outer), append(c.outer, column)
			c.domain.Outputs = append(c.domain.Outputs, s.IDs.Column(column.Name, column.Type))
		}
		inner[column.ID] = c.domain.Outputs[at].Ref()
	}
	t.Expr = t.Substitute(inner)
	return t, nil
}

// domain returns the columns that a correlated subquery must carry through every step.
func (s *scope) domain() []expr.Column {
	if s.outer == nil {
		return nil
	}
	return s.outer.domain.Outputs
}

func (s *scope) nextSubqueryName() string {
	s.subqueries++
	return fmt.Sprint("_subquery_", s.subqueries)
}

// bindSubquery returns a query's own result columns, and its correlation if it has one.
func (s *scope) bindSubquery(query ast.Query) (plan.Node, []expr.Column, *correlation, error) {
	c := &correlation{domain: new(plan.Union)}
	var result Result
	var err error
	if selection, isSelect := query.(*ast.Select); isSelect {
		result, err = s.bindSelect(selection, c)
	} else {
		result, err = s.bindQuery(query)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	columns := result.Plan.Columns()
	own := len(columns) - len(c.outer)
	if c.keys = columns[own:]; len(c.outer) == 0 {
		c = nil
	}
	return result.Plan, columns[:own], c, nil
}

func (s *scope) evaluate(node plan.Node) (_ vector.Block, err error) {
	plan.Walk(node, func(n plan.Node) {
		if _, writes := n.(*plan.Write); writes {
			err = notSupported("an export inside an expression")
		}
	})
	if err != nil {
		return vector.Block{}, err
	}
	return s.Evaluate(s.ctx, s.q, node)
}

func firstRows(node plan.Node, count int64) plan.Node {
	return &plan.Limit{Unary: plan.Over(node), Range: plan.Range{Count: count}}
}

// scalarType is the type of a subquery used as a value, which is NULL if there is no row.
func scalarType(columns []expr.Column) *types.Type {
	if len(columns) == 1 {
		return columns[0].Type.OrNull()
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		if names[i] = column.Name; slices.Contains(names[:i], column.Name) {
			return types.TupleOf(expr.Types(columns)...)
		}
	}
	return types.NamedTuple(names, expr.Types(columns))
}

func (s *scope) bindScalarSubquery(subquery *ast.Subquery) (term, error) {
	if t, known := s.scalars[subquery]; known {
		return t, nil
	}
	node, columns, c, err := s.bindSubquery(subquery.Query)
	if err != nil {
		return term{}, err
	}
	if c != nil {
		return s.bindCorrelatedScalar(node, columns, c)
	}
	rows, err := s.evaluate(firstRows(node, 2))
	if err != nil {
		return term{}, err
	}
	t := scalarType(columns)
	value := vector.Default(t)
	switch {
	case rows.Rows > 1:
		return term{}, fault.IncorrectResultOfScalarSubquery.Errorf("the scalar subquery at %s returned more than one row", subquery.Where())
	case rows.Rows == 0 && t.Kind == types.Tuple:
		value = vector.Default(types.Null)
	case rows.Rows == 1 && len(columns) == 1:
		value = rows.Columns[0].As(nil, t)
	case rows.Rows == 1:
		value = vector.NewStruct(nil, t, 1, rows.Columns...)
	}
	if s.scalars == nil {
		s.scalars = map[*ast.Subquery]term{}
	}
	s.scalars[subquery] = term{Expr: expr.NewConstant(value), name: s.nextSubqueryName()}
	return s.scalars[subquery], nil
}

func (s *scope) bindCorrelatedScalar(node plan.Node, columns []expr.Column, c *correlation) (term, error) {
	if len(columns) != 1 {
		return term{}, notSupported("a correlated subquery of several columns")
	}
	value, err := s.newAggregateCall("any_respect_nulls", nil, columns)
	if err != nil {
		return term{}, err
	}
	count, err := s.newAggregateCall("count", nil, nil)
	if err != nil {
		return term{}, err
	}
	node = &plan.Aggregate{Unary: plan.Over(node), Keys: c.keys, Calls: []plan.AggregateCall{value, count}}
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Name: name, Args: args} }
	tooMany := call("greater", term{Expr: count.Output.Ref()}, &ast.Literal{Kind: ast.Uint, Uint: 1})
	check, err := s.bind(call("not", call("throwIf", tooMany, term{Expr: expr.Text("a scalar subquery returned more than one row")})))
	if err != nil {
		return term{}, err
	}
	result, err := expr.Cast(s.q, value.Output.Ref(), scalarType(columns))
	if err != nil {
		return term{}, err
	}
	return s.joinSubquery(&plan.Filter{Unary: plan.Over(node), Conditions: []*expr.Expr{check.Expr}}, c, result), nil
}

func (s *scope) bindExists(arg ast.Expr) (term, error) {
	subquery, isQuery := arg.(*ast.Subquery)
	if !isQuery {
		return term{}, fault.BadArguments.Errorf("EXISTS needs a subquery")
	}
	node, _, c, err := s.bindSubquery(subquery.Query)
	if err != nil {
		return term{}, err
	}
	if c != nil {
		return s.joinSubquery(&plan.Aggregate{Unary: plan.Over(node), Keys: c.keys}, c, integerConstant(types.Of(types.UInt8), 1)), nil
	}
	rows, err := s.evaluate(firstRows(plan.Keep(node, nil), 1))
	return term{Expr: integerConstant(types.Of(types.UInt8), int64(rows.Rows)), name: fmt.Sprint(rows.Rows)}, err
}

// joinSubquery returns the value of a correlated subquery that has at most one row for each value of its domain.
func (s *scope) joinSubquery(node plan.Node, c *correlation, value *expr.Expr) term {
	column := s.IDs.Column(s.nextSubqueryName(), value.Type)
	right := plan.Keep(node, c.keys)
	right.Add(column, value)
	return s.postpone(column, func() error {
		outer, err := s.materialize(termsOf(c.outer)...)
		if err != nil {
			return err
		}
		c.domain.Branches = []plan.Node{&plan.Aggregate{Unary: plan.Over(plan.Clone(s.node)), Keys: outer}}
		join := &plan.Join{Left: s.node, Right: right, Rule: plan.Rule{KeepLeft: true, OncePerLeft: true}}
		for i, key := range c.keys {
			join.Keys = append(join.Keys, plan.JoinKey{Left: outer[i].Ref(), Right: key.Ref(), NullSafe: true})
		}
		s.node = join
		return nil
	})
}

func (s *scope) inSubquery(left *expr.Expr, query ast.Query) (*expr.Expr, error) {
	node, columns, c, err := s.bindSubquery(query)
	if err != nil {
		return nil, err
	}
	if len(columns) > 1 && (left.Type.Kind != types.Tuple || len(left.Type.Elems) != len(columns)) {
		return nil, fault.NumberOfColumnsDoesntMatch.Errorf("the subquery of IN has %d columns, and the left side is %s", len(columns), left.Type)
	}
	if t := columns[0].Type; left.Type.IsDate() && t.IsDateTime() || left.Type.IsDateTime() && t.IsDate() {
		// ClickHouse converts the left side here, though it converts the members of a list.
		if left, err = expr.Cast(s.q, left, t.WithNullable(left.Type.Nullable)); err != nil {
			return nil, err
		}
	}
	if c != nil {
		return s.inCorrelated(left, node, columns, c)
	}
	rows, err := s.evaluate(&plan.Aggregate{Unary: plan.Over(node), Keys: columns})
	if err != nil {
		return nil, err
	}
	if len(columns) == 1 {
		return s.inSet(left, rows.Columns[0])
	}
	return s.inSet(left, vector.NewStruct(nil, types.TupleOf(rows.Types()...), rows.Rows, rows.Columns...))
}

// inCorrelated gathers the subquery's values for each outer row into an array.
func (s *scope) inCorrelated(left *expr.Expr, node plan.Node, columns []expr.Column, c *correlation) (*expr.Expr, error) {
	if len(columns) != 1 || s.seesNull(left) {
		return nil, notSupported("IN over a correlated subquery of several columns, or with transform_null_in")
	}
	values, err := s.newAggregateCall("groupArrayDistinct", nil, columns)
	if err != nil {
		return nil, err
	}
	node = &plan.Aggregate{Unary: plan.Over(node), Keys: c.keys, Calls: []plan.AggregateCall{values}}
	found, err := expr.NewCall(s.q, "has", s.joinSubquery(node, c, values.Output.Ref()).Expr, left)
	if err != nil || !left.Type.Nullable {
		return found, err
	}
	isNull, err := expr.NewCall(s.q, "isNull", left)
	if err != nil {
		return nil, err
	}
	return expr.NewCall(s.q, "if", isNull, expr.NewConstant(vector.Default(types.Null)), found)
}
