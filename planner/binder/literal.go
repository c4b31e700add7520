package binder

import (
	"math/bits"
	"slices"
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
		return term{Expr: expr.NewConstant(value), name: literalName(value, 0)}
	case ast.String:
		return term{Expr: expr.Text(l.Text), name: types.Quote(l.Text)}
	}
	return term{Expr: expr.NewConstant(vector.Default(types.Null)), name: "NULL"}
}

// isLiteralList reports whether e is a literal, or nested brackets of one kind around literals. ClickHouse names
// such a list by its value.
func isLiteralList(e ast.Expr, function string) bool {
	call, isCall := e.(*ast.Call)
	if _, isLiteral := e.(*ast.Literal); isLiteral || !isCall {
		return isLiteral
	}
	return call.Bracketed && call.Name == function && (function == "array" || len(call.Args) > 1) &&
		!slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !isLiteralList(arg, function) })
}

func literalName(v *vector.Vector, row int) string {
	var parts []string
	switch v, row = v.At(row); {
	case v.IsNull(row):
	case v.Type.Kind == types.Array:
		for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
			parts = append(parts, literalName(v.Children[0], int(at)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case v.Type.Kind == types.Tuple:
		for _, field := range v.Children {
			parts = append(parts, literalName(field, row))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case v.Type.Kind == types.Bool:
		return strconv.FormatInt(v.Int(row), 10)
	}
	name := text.Format(v, row, text.Quoted, text.Options{})
	if v.Type.IsFloat() && strings.Trim(name, "-0123456789") == "" {
		name += "."
	}
	return name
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
