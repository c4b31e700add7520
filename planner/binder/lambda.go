package binder

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/types"
	"floegate/planner/ast"
)

func (s *scope) bindArgs(f *functions.Function, args []ast.Expr) ([]term, error) {
	var lambda *ast.Lambda
	if f.TakesLambda {
		args = withBareParams(args)
	}
	if len(args) > 1 && f.TakesLambda {
		lambda = s.asLambda(args[0], len(args)-1)
	}
	if lambda == nil {
		return s.bindList(args)
	}
	lists, err := s.bindList(args[1:])
	if err != nil {
		return nil, err
	}
	listTypes := make([]*types.Type, len(lists))
	for i, list := range lists {
		listTypes[i] = list.Type
	}
	var start []*types.Type // of the value that a fold carries along
	if last := len(listTypes) - 1; f.Folds && last > 0 {
		listTypes, start = listTypes[:last], listTypes[last:]
	}
	paramTypes, err := expr.LambdaParams(len(lambda.Params)-len(start), listTypes)
	paramTypes = slices.Concat(start, paramTypes)
	if err != nil {
		return nil, err
	}
	params := make([]expr.Column, len(paramTypes))
	for i, t := range paramTypes {
		params[i] = s.IDs.Column(lambda.Params[i], t)
	}
	body, err := s.bindBody(lambda, termsOf(params))
	if err != nil {
		return nil, err
	}
	name := "lambda(tuple(" + strings.Join(lambda.Params, ", ") + "), " + body.name + ")"
	return append([]term{{numberParams(params, body.Expr), name, body.size}}, lists...), nil
}

// withBareParams reads f(x, y -> x + y, a, b) as f((x, y) -> x + y, a, b).
func withBareParams(args []ast.Expr) []ast.Expr {
	var names []string
	for i, arg := range args {
		if lambda, isLambda := arg.(*ast.Lambda); isLambda && len(lambda.Params) == 1 {
			whole := *lambda
			whole.Params = append(names, lambda.Params...)
			return append([]ast.Expr{&whole}, args[i+1:]...)
		}
		name, isName := arg.(*ast.Identifier)
		if !isName || len(name.Parts) > 1 {
			break
		}
		names = append(names, name.Parts[0])
	}
	return args
}

// asLambda returns the lambda that an argument is or names, or nil. A function's name stands for a call of it.
func (s *scope) asLambda(arg ast.Expr, arity int) *ast.Lambda {
	switch arg := arg.(type) {
	case *ast.Lambda:
		return arg
	case *ast.Aliased:
		return s.asLambda(arg.Expr, arity)
	case *ast.Identifier:
		name := strings.Join(arg.Parts, ".")
		if lambda, _ := s.lambdaNamed(name); lambda != nil {
			return lambda
		}
		if t, err := s.resolve(arg.Parts); t.Expr == nil && err == nil && functions.Lookup(name) != nil {
			call := &ast.Call{Position: arg.Position, Name: name}
			lambda := &ast.Lambda{Body: call}
			for i := range arity {
				lambda.Params = append(lambda.Params, fmt.Sprint("__function_ref_arg_", i))
				call.Args = append(call.Args, &ast.Identifier{Parts: lambda.Params[i:][:1]})
			}
			return lambda
		}
	}
	return nil
}

// numberParams returns the lambda with its parameters under IDs that depend only on their position and on how deeply
// lambdas nest inside it, so that a lambda written twice is one expression, as GROUP BY needs.
func numberParams(params []expr.Column, body *expr.Expr) *expr.Expr {
	id, renamed := lowestParam(body), map[expr.ID]*expr.Expr{}
	for i, param := range params {
		id--
		params[i].ID = id
		renamed[param.ID] = params[i].Ref()
	}
	return expr.NewLambda(params, body.Substitute(renamed))
}

func lowestParam(e *expr.Expr) (lowest expr.ID) {
	if len(e.Params) > 0 {
		return e.Params[len(e.Params)-1].ID
	}
	for _, arg := range e.Args {
		lowest = min(lowest, lowestParam(arg))
	}
	return lowest
}

func (s *scope) bindBody(lambda *ast.Lambda, args []term) (term, error) {
	if len(args) != len(lambda.Params) {
		return term{}, fault.BadArguments.Errorf("a lambda of %d parameters is given %d arguments", len(lambda.Params), len(args))
	}
	s.lambda = &lambdaParams{map[string]term{}, s.lambda}
	defer func() { s.lambda = s.lambda.outer }()
	for i, name := range lambda.Params {
		s.lambda.values[name] = args[i]
	}
	return s.bind(lambda.Body)
}

// inline binds a call of a lambda that WITH has named.
func (s *scope) inline(call *ast.Call, lambda *ast.Lambda, a *alias) (term, error) {
	args, err := s.bindList(call.Args)
	if err != nil {
		return term{}, err
	}
	a.binding = true
	defer func() { a.binding = false }()
	return s.bindBody(lambda, args)
}
