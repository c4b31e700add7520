// Package expr holds typed scalar expressions and evaluates them over blocks.
//
// An Expr is immutable plain data, so plans can share it and send it to other nodes. A Program is one goroutine's
// compiled form of some expressions.
package expr

import (
	"slices"
	"sync/atomic"

	"floegate/exec/functions"
	_ "floegate/exec/functions/builtin" // whoever computes expressions needs the functions
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// ID identifies a column within one query's plan.
type ID int

// Column is a value that an operator produces. Its name is only for display.
type Column struct {
	ID   ID
	Name string
	Type *types.Type
}

// Kind says which fields of an Expr are in use.
type Kind uint8

// The kinds.
const (
	Ref      Kind = iota // ID, Name
	Constant             // Value
	Call                 // Name (the function's own, not an alias), Args
	Lambda               // Params, Args[0]; Type is that of the body
	In                   // Args[0] IN Set, NULL if Args[0] is; NOT IN is a call of not
)

// Expr is a typed expression.
type Expr struct {
	Kind   Kind
	Type   *types.Type
	ID     ID
	Name   string
	Value  *vector.Vector // one flat row
	Args   []*Expr
	Params []Column
	Set    *Set
	// Volatility is the highest of any function in the tree.
	Volatility functions.Volatility

	// latest is the last computation over a large dictionary, which other workers may join.
	latest atomic.Pointer[entriesJob]
}

// Ref returns an expression that reads the column.
func (c Column) Ref() *Expr { return &Expr{Kind: Ref, Type: c.Type, ID: c.ID, Name: c.Name} }

// NewConstant returns the one row of value as an expression.
func NewConstant(value *vector.Vector) *Expr {
	return &Expr{Kind: Constant, Type: value.Type, Value: value}
}

// Text returns a String constant.
func Text(text string) *Expr { return NewConstant(vector.OfStrings(types.Of(types.String), text)) }

// NewLambda returns a function of params, for use as the first argument of a call.
func NewLambda(params []Column, body *Expr) *Expr {
	return &Expr{Kind: Lambda, Type: body.Type, Params: params, Args: []*Expr{body}, Volatility: body.Volatility}
}

// NewIn returns the test of a value against a set of the same type, Nullable aside.
func NewIn(q *query.Context, value *Expr, set *Set) *Expr {
	t := types.Of(types.UInt8).WithNullable(value.Type.Nullable)
	return fold(q, &Expr{Kind: In, Type: t, Args: []*Expr{value}, Set: set, Volatility: value.Volatility})
}

// NewCall type-checks a call, adds the conversions that the function asks for, and computes it now if it can.
func NewCall(q *query.Context, name string, args ...*Expr) (*Expr, error) {
	f, err := functions.Find(name)
	if err != nil {
		return nil, err
	}
	bound, err := f.Resolve(q, describe(args))
	if err != nil {
		return nil, err
	}
	if bound.Constant != nil {
		return NewConstant(bound.Constant), nil
	}
	if bound.Convert != nil {
		args = slices.Clone(args)
		for i, to := range bound.Convert {
			if to != nil {
				if args[i], err = Cast(q, args[i], to); err != nil {
					return nil, err
				}
			}
		}
		return NewCall(q, name, args...)
	}
	call := &Expr{Kind: Call, Type: bound.Type, Name: f.Name, Args: args, Volatility: f.Volatility}
	for _, arg := range args {
		call.Volatility = max(call.Volatility, arg.Volatility)
	}
	return fold(q, call), nil
}

// Cast returns e converted as by CAST.
func Cast(q *query.Context, e *Expr, to *types.Type) (*Expr, error) {
	switch {
	case e.Type.Equal(to):
		return e, nil
	case e.Kind == Lambda:
		body, err := Cast(q, e.Args[0], to.Elem())
		if err != nil {
			return nil, err
		}
		return NewLambda(e.Params, body), nil
	}
	return NewCall(q, "_CAST", e, Text(to.String()))
}

// Bind resolves the function of a call.
func (e *Expr) Bind(q *query.Context) (functions.Bound, error) {
	f, err := functions.Find(e.Name)
	if err != nil {
		return functions.Bound{}, err
	}
	return f.Resolve(q, describe(e.Args))
}

func describe(args []*Expr) []functions.Arg {
	described := make([]functions.Arg, len(args))
	for i, arg := range args {
		described[i] = functions.Arg{Type: arg.Type, Const: arg.Value}
		if arg.Kind == Lambda {
			described[i] = functions.Arg{Type: types.ArrayOf(arg.Type), Lambda: true}
		}
	}
	return described
}

// fold computes an expression of constants. One that fails stays as it is, since its branch may never be taken.
func fold(q *query.Context, e *Expr) *Expr {
	varies := func(arg *Expr) bool { return arg.Kind != Constant && (arg.Kind != Lambda || len(Columns(arg)) > 0) }
	if e.Volatility != functions.Pure || slices.ContainsFunc(e.Args, varies) {
		return e
	}
	value, err := Value(q, e)
	if err != nil {
		return e
	}
	return NewConstant(value)
}

// Value computes an expression that reads no column.
func Value(q *query.Context, e *Expr) (*vector.Vector, error) {
	if e.Kind == Constant {
		return e.Value, nil
	}
	program, err := Compile(q, nil, e)
	if err != nil {
		return nil, err
	}
	result, err := program.Run(nil, vector.Block{Rows: 1})
	if err != nil {
		return nil, err
	}
	return result.Columns[0].As(nil, e.Type).Clone(), nil
}
