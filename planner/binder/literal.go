package binder

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

func integerConstant(t *types.Type, n int64) *expr.Expr {
	value := vector.Of(t, n) // little-endian, so any narrower integer is a prefix
	value.Data = value.Data[:t.Layout().Width()]
	return expr.NewConstant(value)
}

// narrowest returns the smallest integer type with that many bits.
func narrowest(size int, signed bool) *types.Type {
	width := 1
	for 8*width < size {
		width *= 2
	}
	return types.IntegerOf(width, signed)
}

func bindLiteral(l *ast.Literal) term {
	switch l.Kind {
	case ast.Bool:
		return term{Expr: integerConstant(types.Of(types.Bool), int64(l.Uint)), name: strconv.FormatBool(l.Uint != 0)}
	case ast.Uint:
		return term{Expr: integerConstant(narrowest(bits.Len64(l.Uint), false), int64(l.Uint)), name: strconv.FormatUint(l.Uint, 10)}
	case ast.Int:
		return term{Expr: integerConstant(narrowest(bits.Len64(uint64(^l.Int))+1, true), l.Int), name: strconv.FormatInt(l.Int, 10)}
	case ast.Float:
		value := vector.Of(types.Of(types.Float64), l.Float)
		name := text.Format(value, 0, text.Raw, text.Options{})
		if !strings.ContainsAny(name, ".e") && !math.IsInf(l.Float, 0) && !math.IsNaN(l.Float) {
			name += "."
		}
		return term{Expr: expr.NewConstant(value), name: name}
	case ast.String:
		return term{Expr: expr.Text(l.Text), name: types.Quote(l.Text)}
	}
	return term{Expr: expr.NewConstant(vector.Default(types.Null)), name: "NULL"}
}

func (s *scope) bindParameter(p *ast.Parameter) (term, error) {
	written, given := s.Parameters[p.Name]
	if !given {
		return term{}, fault.UnknownQueryParameter.Errorf("substitution %s is not set", types.QuoteName(p.Name))
	}
	t, err := types.Parse(p.Type)
	if err != nil {
		return term{}, err
	}
	options := text.Options{Zone: s.q.Zone}
	value, err := text.Parse(t, written, text.Escaped, options)
	if err != nil {
		return term{}, fault.BadQueryParameter.Errorf("the value of query parameter %s is not a valid %s", p.Name, t)
	}
	name := text.Format(value, 0, text.Quoted, options)
	if t.Kind != types.String || t.Nullable {
		name = "_CAST(" + name + ", " + types.Quote(t.String()) + ")"
	}
	return term{Expr: expr.NewConstant(value), name: name}, nil
}

// constant binds an expression whose value must be known now.
func (s *scope) constant(e ast.Expr, code fault.Code, role string) (*vector.Vector, error) {
	t, err := s.bind(e)
	if err != nil {
		return nil, err
	}
	if len(expr.Columns(t.Expr)) > 0 {
		return nil, code.Errorf("%s must be constant, at %s", role, e.Pos().Where())
	}
	return expr.Value(s.q, t.Expr)
}
