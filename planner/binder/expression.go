package binder

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/windows"
	"floegate/planner/ast"
)

func (s *scope) bind(e ast.Expr) (term, error) {
	switch e := e.(type) {
	case term:
		return e, nil
	case *ast.Literal:
		return bindLiteral(e), nil
	case *ast.Parameter:
		return s.bindParameter(e)
	case *ast.Identifier:
		return s.bindIdentifier(e)
	case *ast.Aliased:
		if a := s.aliases[e.Name]; a != nil && !a.binding && s.lambda == nil {
			return s.bindAlias(e.Name, a)
		}
		t, err := s.bind(e.Expr)
		if t.name = e.Name; s.lambda != nil {
			s.lambda.values[e.Name] = t
		}
		return t, err
	case *ast.Call:
		t, err := s.bindCall(e)
		if t.size > maxExpressionSize {
			return t, fault.TooBigAST.Errorf("an expression may expand to %d elements", maxExpressionSize)
		}
		return t, err
	case *ast.Subquery:
		return s.bindScalarSubquery(e)
	case *ast.Matcher:
		if terms, err := s.expand(e); err != nil || len(terms) == 1 {
			return slices.Concat(terms, []term{{}})[0], err
		}
		return term{}, fault.UnsupportedMethod.Errorf("several columns cannot stand at %s", e.Where())
	}
	return term{}, fault.BadArguments.Errorf("a lambda cannot stand at %s", e.Pos().Where())
}

// bindList binds expressions, some of which may stand for several columns.
func (s *scope) bindList(exprs []ast.Expr) ([]term, error) {
	terms := make([]term, 0, len(exprs))
	for _, e := range exprs {
		several, err := s.expand(e)
		if several == nil && err == nil {
			var t term
			t, err = s.bind(e)
			terms = append(terms, t)
		}
		if terms = append(terms, several...); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// bindCondition returns nil for an absent clause.
func (s *scope) bindCondition(e ast.Expr, clause string) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	t, err := s.bind(e)
	if err == nil && !t.Type.IsInteger() && !t.Type.IsFloat() && t.Type.Kind != types.Nothing {
		err = fault.IllegalTypeOfColumnForFilter.Errorf("invalid type for filter in %s: %s", clause, t.Type)
	}
	return t.Expr, err
}

func namesOf(terms []term) string {
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = t.name
	}
	return strings.Join(names, ", ")
}

// callTerm names the result of a function.
func callTerm(e *expr.Expr, function string, args ...term) term {
	t := term{Expr: e, size: len(args)}
	for _, arg := range args {
		t.size += arg.size
	}
	switch function {
	case "array":
		t.name = "[" + namesOf(args) + "]"
	case "tuple":
		t.name = "(" + namesOf(args) + ")"
	default:
		t.name = function + "(" + namesOf(args) + ")"
	}
	return t
}

func (s *scope) bindCall(call *ast.Call) (term, error) {
	if lambda, a := s.lambdaNamed(call.Name); lambda != nil && !a.binding {
		return s.inline(call, lambda, a)
	}
	f := functions.Lookup(call.Name)
	switch _, isIn := inOperators[call.Name]; {
	case call.Over != nil:
		return s.bindWindowCall(call)
	case isIn && len(call.Args) == 2:
		return s.bindIn(call)
	case call.Name == "exists" && len(call.Args) == 1:
		return s.bindExists(call.Args[0])
	case call.Name == "arrayJoin" || call.Name == "unnest":
		return s.bindArrayJoinCall(call)
	case call.Name == "rowNumberInAllBlocks" && len(call.Args) == 0:
		return s.bindRowNumber(call)
	case strings.EqualFold(call.Name, "grouping"):
		return s.bindGroupingCall(call)
	case f == nil && aggregates.Lookup(call.Name) != nil:
		return s.bindAggregate(call)
	case f == nil && windows.Lookup(call.Name) != nil:
		return term{}, fault.BadArguments.Errorf("function %s needs an OVER clause", call.Name)
	case f == nil:
		known := slices.Concat(functions.Names(), aggregates.Names())
		return term{}, fault.UnknownFunction.Errorf("function %s at %s does not exist%s",
			call.Name, call.Where(), fault.Suggest(call.Name, slices.Values(known)))
	case call.Params != nil || call.Distinct || call.Filter != nil:
		return term{}, fault.FunctionCannotHaveParameters.Errorf("function %s is not an aggregate", call.Name)
	}
	args, err := s.bindArgs(f, call.Args)
	if err != nil {
		return term{}, err
	}
	e, err := expr.NewCall(s.q, call.Name, exprsOf(args)...)
	if err != nil && s.node != nil { // the function may need a constant that a subquery has turned into a column
		known := exprsOf(args)
		for i, arg := range known {
			known[i] = constantIn(s.node, arg)
		}
		e, err = expr.NewCall(s.q, call.Name, known...)
	}
	if err != nil {
		return term{}, fmt.Errorf("%w, at %s", err, call.Where())
	}
	t := callTerm(e, call.Name, args...)
	if e.Kind == expr.Constant && isLiteralList(call, call.Name) {
		t.name = literalName(e.Value, 0)
	}
	return t, nil
}

// constantIn returns the constant that e reads from every row of node, or else e.
func constantIn(node plan.Node, e *expr.Expr) *expr.Expr {
	source := e
	for source != nil && source.Kind == expr.Ref {
		switch n := node.(type) {
		case *plan.Project:
			source = n.Definitions()[source.ID]
		case *plan.Filter, *plan.Sort, *plan.Limit, *plan.ArrayJoin:
		default:
			return e
		}
		node = *node.Inputs()[0]
	}
	if source != nil && source.Kind == expr.Constant {
		return source
	}
	return e
}

type arrayJoinCall struct{ array, element term }

func (s *scope) bindArrayJoinCall(call *ast.Call) (term, error) {
	args, err := s.bindList(call.Args)
	switch {
	case err != nil:
		return term{}, err
	case len(args) != 1:
		return term{}, fault.NumberOfArgumentsDoesntMatch.Errorf("function arrayJoin takes one argument")
	case args[0].Type.Layout() != types.List:
		return term{}, fault.IllegalTypeOfArgument.Errorf("the argument of arrayJoin must be an array or a map, not %s", args[0].Type)
	}
	name := callTerm(nil, call.Name, args...).name
	for _, earlier := range s.arrayJoins {
		if earlier.array.Equal(args[0].Expr) {
			return term{Expr: earlier.element.Expr, name: name}, nil
		}
	}
	element := s.IDs.Column(name, args[0].Type.Elem())
	t := s.postpone(element, func() error {
		arrays, err := s.materialize(args...)
		s.node = &plan.ArrayJoin{Unary: plan.Over(s.node), Arrays: arrays, Elements: []expr.Column{element}}
		return err
	})
	s.arrayJoins = append(s.arrayJoins, arrayJoinCall{args[0], t})
	return t, nil
}
