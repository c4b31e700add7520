package binder

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

// aggregateCall is a call whose arguments are not yet columns.
type aggregateCall struct {
	plan.AggregateCall
	args []term
}

func (c aggregateCall) sameAs(other aggregateCall) bool {
	sameValue := func(a, b *vector.Vector) bool { return expr.NewConstant(a).Equal(expr.NewConstant(b)) }
	return c.Name == other.Name && slices.EqualFunc(c.Params, other.Params, sameValue) &&
		slices.EqualFunc(exprsOf(c.args), exprsOf(other.args), (*expr.Expr).Equal)
}

func (s *scope) newAggregateCall(name string, params []*vector.Vector, args []expr.Column) (plan.AggregateCall, error) {
	call := plan.AggregateCall{Name: name, Params: params, ArgTypes: expr.Types(args), Args: args}
	bound, err := aggregates.Resolve(s.q, name, params, call.ArgTypes)
	call.Output, call.Partial = s.IDs.Column(name+"("+expr.Join(expr.Refs(args))+")", bound.Type), bound.Partial
	return call, err
}

// spellAggregate returns the name of a call with DISTINCT and FILTER as combinators, and its arguments.
func spellAggregate(call *ast.Call) (name string, args []ast.Expr) {
	name, args = call.Name, call.Args
	if len(args) > 0 && strings.HasPrefix(strings.ToLower(name), "count") && !call.Distinct {
		if m, isMatcher := args[0].(*ast.Matcher); isMatcher && m.Qualifier == nil && m.Pattern == nil && m.Columns == nil {
			args = args[1:]
		}
	}
	if call.Distinct {
		name += "Distinct"
	}
	if call.Filter != nil {
		name, args = name+"If", append(slices.Clone(args), call.Filter)
	}
	return name, args
}

// bindAggregateCall checks a call of an aggregate, for GROUP BY or for a window.
func (s *scope) bindAggregateCall(call *ast.Call) (bound aggregateCall, err error) {
	written, args := spellAggregate(call)
	f := aggregates.Lookup(written)
	if f == nil {
		return bound, fault.UnknownAggregateFunction.Errorf("aggregate function %s at %s does not exist%s",
			written, call.Where(), fault.Suggest(written, slices.Values(aggregates.Names())))
	}
	name := f.Name
	if suffixes, counts := strings.CutPrefix(name, "countDistinct"); counts {
		name = s.q.Settings.CountDistinct + suffixes
	}
	if s.q.Settings.NullForEmpty && !f.NeverNull && call.Nulls != ast.RespectNulls && !strings.HasPrefix(name, "count") && !strings.HasSuffix(name, "OrNull") {
		name += "OrNull"
	}
	if call.Nulls == ast.RespectNulls {
		if name += "_respect_nulls"; aggregates.Lookup(name) == nil {
			return bound, notSupported("RESPECT NULLS for " + written)
		}
	}
	params := make([]*vector.Vector, len(call.Params))
	for i, param := range call.Params {
		if params[i], err = s.constant(param, fault.BadArguments, "a parameter of "+written); err != nil {
			return bound, err
		}
	}
	if call.Params != nil {
		paramTerms, _ := s.bindList(call.Params) // each was bound above
		written += "(" + namesOf(paramTerms) + ")"
	}
	if bound.args, err = s.bindList(args); err != nil {
		return bound, err
	}
	written = callTerm(nil, written, bound.args...).name
	if name == "count" && len(bound.args) == 1 && !bound.args[0].Type.Nullable && len(bound.args[0].Args) == 0 && s.deferred[bound.args[0].ID] == nil && s.forbidAggregates("", bound.args[0].Expr) == nil {
		bound.args = nil // a column or a constant that cannot be NULL need not be read
	}
	columns := make([]expr.Column, len(bound.args))
	for i, arg := range bound.args {
		columns[i].Type = arg.Type
	}
	if bound.AggregateCall, err = s.newAggregateCall(name, params, columns); err != nil {
		return bound, fmt.Errorf("%w, at %s", err, call.Where())
	}
	bound.Output.Name = written
	return bound, nil
}

func (s *scope) bindAggregate(call *ast.Call) (term, error) {
	bound, err := s.bindAggregateCall(call)
	if err == nil {
		err = s.forbidAggregates("inside another aggregate function", exprsOf(bound.args)...)
	}
	if err != nil {
		return term{}, err
	}
	at := slices.IndexFunc(s.grouping.calls, bound.sameAs)
	if at < 0 {
		at, s.grouping.calls = len(s.grouping.calls), append(s.grouping.calls, bound)
	}
	return term{Expr: s.grouping.calls[at].Output.Ref(), name: bound.Output.Name}, nil
}

func (s *scope) isAggregate(column expr.Column) bool {
	return slices.ContainsFunc(s.grouping.calls, func(c aggregateCall) bool { return c.Output.ID == column.ID }) ||
		slices.ContainsFunc(s.grouping.indicators, func(i indicator) bool { return i.output.ID == column.ID })
}

func (s *scope) isWindowed(column expr.Column) bool {
	return slices.ContainsFunc(s.windowed, func(w *windowCall) bool { return w.Output.ID == column.ID })
}

// findCall returns a placeholder that the expressions read, directly or through an arrayJoin, and that passes the test.
func (s *scope) findCall(test func(expr.Column) bool, exprs ...*expr.Expr) (expr.Column, bool) {
	for _, column := range expr.Columns(exprs...) {
		if test(column) {
			return column, true
		}
		for _, call := range s.arrayJoins {
			if call.element.ID != column.ID {
				continue
			}
			if inner, found := s.findCall(test, call.array.Expr); found {
				return inner, true
			}
		}
	}
	return expr.Column{}, false
}

func (s *scope) forbidAggregates(where string, exprs ...*expr.Expr) error {
	if column, found := s.findCall(s.isAggregate, exprs...); found {
		return fault.IllegalAggregation.Errorf("aggregate function %s is found %s", column.Name, where)
	}
	return s.forbidWindows(where, exprs...)
}

func (s *scope) forbidWindows(where string, exprs ...*expr.Expr) error {
	if column, found := s.findCall(s.isWindowed, exprs...); found {
		return fault.IllegalAggregation.Errorf("window function %s is found %s", column.Name, where)
	}
	return nil
}
