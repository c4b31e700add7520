package numeric

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	arithmetic.Add("positiveModulo positive_modulo pmod", "number, number", "Gives the remainder that is not negative.", positiveModulo, scalar.AnyCase)
	for _, name := range []string{"intDiv", "modulo"} {
		arithmetic.Add(name+"OrZero", "number, number", "Is "+name+", with 0 where that would fail.", guarded(name, false))
	}
	for _, name := range []string{"divide", "intDiv", "modulo", "positiveModulo"} {
		arithmetic.Add(name+"OrNull", "number, number", "Is "+name+", with NULL for a divisor of zero.", guarded(name, true))
	}
}

func width(t *types.Type) int {
	if t.Kind == types.Decimal && t.Precision <= 9 {
		return 4
	}
	return t.Layout().Width()
}

func isSigned(t *types.Type) bool {
	return t.IsFloat() || t.Layout().IsSigned() || t.Kind == types.Decimal
}

func quotientType(x, y *types.Type) *types.Type {
	return types.IntegerOf(min(8, width(x)), isSigned(x) || isSigned(y))
}

func remainderType(x, y *types.Type) *types.Type {
	if isSigned(x) {
		return types.IntegerOf(min(8, 2*width(y)), true)
	}
	return types.IntegerOf(width(y), false)
}

// operandTypes gives the integers that ClickHouse divides, which follow C++ where signedness is mixed.
func (op operator) operandTypes(x, y *types.Type) (left, right *types.Type) {
	if op == intDiv && (isSigned(x) || isSigned(y)) {
		return types.IntegerOf(width(x), true), types.IntegerOf(max(width(x), width(y)), true)
	}
	widest := max(4, width(x), width(y))
	if !isSigned(x) && width(x) == widest || !isSigned(y) && width(y) == widest {
		return types.IntegerOf(widest, false), types.IntegerOf(widest, false)
	}
	return x, y
}

func (op operator) bindDivision(c *scalar.Call) scalar.Bound {
	x, y := c.Type(0), c.Type(1)
	if x.IsFloat() || y.IsFloat() {
		return op.bindFloatDivision(c)
	}
	t := quotientType(x, y)
	if op == modulo {
		t = remainderType(x, y)
	}
	left, right := op.operandTypes(x, y)
	lowest, _ := scalar.Range(left)
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		x, y := args[0], args[1]
		if isSigned(left) != isSigned(x.Type) {
			x = scalar.Convert(a, left, x)
		}
		if isSigned(right) != isSigned(y.Type) {
			y = scalar.Convert(a, right, y)
		}
		if left.Kind == types.UInt64 {
			return scalar.Store(a, t, divideAll(c, op, vector.Alloc[uint64](a, rows), scalar.Numbers[uint64](a, x), scalar.Numbers[uint64](a, y), 0))
		}
		return scalar.Store(a, t, divideAll(c, op, vector.Alloc[int64](a, rows), scalar.Numbers[int64](a, x), scalar.Numbers[int64](a, y), int64(lowest.Lo)))
	})
}

func divideAll[T int64 | uint64](c *scalar.Call, op operator, out, x, y []T, lowest T) []T {
	x, y = x[:len(out)], y[:len(out)]
	remainder := op == modulo
	for i, divisor := range y {
		switch {
		case divisor == 0:
			c.Fail(fault.IllegalDivision, "division by zero")
			return out
		case divisor+1 == 0 && x[i] == lowest && lowest < 0:
			c.Fail(fault.IllegalDivision, "division of the least signed number by minus one")
			return out
		case remainder:
			out[i] = x[i] % divisor
		default:
			out[i] = x[i] / divisor
		}
	}
	return out
}

func (op operator) bindFloatDivision(c *scalar.Call) scalar.Bound {
	if op == modulo {
		return scalar.Rows(c, func(args scalar.Args, row int) float64 {
			x, y := args[0].Float(row), args[1].Float(row)
			return x - float64(math.Trunc(x/y)*y)
		})
	}
	t := quotientType(c.Type(0), c.Type(1))
	_, highest := scalar.Range(t)
	return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
		quotient := args[0].Float(row) / args[1].Float(row)
		if math.IsNaN(quotient) || math.Abs(quotient) >= highest.Float64() {
			c.Fail(fault.IllegalDivision, "division by zero, or a quotient that is not an integer of type %s", t)
		}
		return int64(quotient)
	})
}

func positiveModulo(c *scalar.Call) scalar.Bound {
	remainder := c.Apply("modulo", c.Arg(0), c.Arg(1))
	t := remainder.Type
	if t.IsInteger() {
		t = types.IntegerOf(width(c.Type(1)), false)
	}
	negative := c.Apply("less", remainder, scalar.IntLiteral(scalar.UInt8, 0))
	raised := c.Apply("plus", remainder, c.Apply("abs", c.Arg(1)))
	return c.Return(c.Apply("if", negative, c.Cast(raised, t), c.Cast(remainder, t)))
}

// guarded defines a division that gives NULL or zero in the rows where it would fail.
func guarded(function string, orNull bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		x, y := c.Type(0), c.Type(1)
		fails := c.Apply("equals", c.Arg(1), scalar.IntLiteral(scalar.UInt8, 0))
		if left, right := operator(function).operandTypes(x, y); x.IsInteger() && y.IsInteger() && left.IsSigned() && function != "divide" {
			lowest, _ := scalar.Range(left)
			fails = c.Apply("or", fails, c.Apply("and", c.Apply("equals", c.Cast(c.Arg(0), left), scalar.IntLiteral(left, int64(lowest.Lo))),
				c.Apply("equals", c.Cast(c.Arg(1), right), scalar.IntLiteral(scalar.Int64, -1))))
		}
		divisor := c.Apply("if", fails, c.Cast(scalar.IntLiteral(scalar.UInt8, 1), y), c.Arg(1))
		result := c.Apply(function, c.Arg(0), divisor)
		return c.Return(c.Apply("if", fails, scalar.Literal(vector.Default(result.Type.WithNullable(orNull))), result))
	}
}
