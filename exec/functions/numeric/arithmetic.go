// Package numeric holds arithmetic, rounding, mathematical and bit functions.
package numeric

import (
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const arithmetic scalar.Family = "Arithmetic"

// operator is a binary operator, by the name of its function.
type operator string

const (
	plus     operator = "plus"
	minus    operator = "minus"
	multiply operator = "multiply"
	divide   operator = "divide"
	intDiv   operator = "intDiv"
	modulo   operator = "modulo"
)

func init() {
	arithmetic.Add("plus", "any, any", "Is `a + b`, also for dates, intervals, tuples and arrays.", plus.bind)
	arithmetic.Add("minus", "any, any", "Is `a - b`, also for dates, intervals, tuples and arrays.", minus.bind)
	arithmetic.Add("multiply", "any, any", "Is `a * b`.", multiply.bind)
	arithmetic.Add("divide", "any, any", "Is `a / b`, a float unless a side is a decimal.", divide.bind)
	arithmetic.Add("intDiv", "any, any", "Divides, rounding toward zero.", intDiv.bind)
	arithmetic.Add("modulo mod", "any, any", "Is `a % b`, with the sign of a.", modulo.bind, scalar.AnyCase)
	arithmetic.Add("negate", "number|interval|tuple", "Is `-a`.", negate)
	arithmetic.Add("abs", "number", "Gives a number without its sign.", abs, scalar.AnyCase)
}

func (op operator) bind(c *scalar.Call) scalar.Bound {
	x, y := c.Type(0), c.Type(1)
	switch {
	case !x.IsNumber() || !y.IsNumber():
		return op.bindOthers(c)
	case (x.Kind == types.Decimal || y.Kind == types.Decimal) && !x.IsFloat() && !y.IsFloat():
		return op.bindDecimals(c)
	case op == intDiv || op == modulo:
		return op.bindDivision(c)
	case op == divide || x.IsFloat() || y.IsFloat():
		return binary(c, op, scalar.Float64, scalar.Floats)
	}
	width := min(8, 2*max(x.Layout().Width(), y.Layout().Width()))
	return op.bindWrapping(c, types.IntegerOf(width, op == minus || x.IsSigned() || y.IsSigned()))
}

// bindWrapping computes in the integers of t, whose signedness makes no difference to the bits.
func (op operator) bindWrapping(c *scalar.Call, t *types.Type) scalar.Bound {
	switch t.Layout().Width() {
	case 2:
		return binary(c, op, t, scalar.Numbers[uint16])
	case 4:
		return binary(c, op, t, scalar.Numbers[uint32])
	}
	return binary(c, op, t, scalar.Numbers[uint64])
}

var loops = map[operator]simd.Operator{plus: simd.Add, minus: simd.Subtract, multiply: simd.Multiply, divide: simd.Divide}

func binary[T types.Number](c *scalar.Call, op operator, t *types.Type, read func(*vector.Arena, *vector.Vector) []T) scalar.Bound {
	var constants [2][]T
	if right := c.Args[1].Const; right != nil {
		constants[1] = read(nil, right)
	} else if left := c.Args[0].Const; left != nil {
		constants[0] = read(nil, left)
	}
	loop := loops[op]
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		sides := constants
		for i, side := range sides {
			if side == nil {
				sides[i] = read(a, args[i])
			}
		}
		result, out := vector.Make[T](a, t, rows)
		simd.Combine(loop, out, sides[0], sides[1])
		return result
	})
}

// mapValues returns a function of one argument that is read as T.
func mapValues[T types.Number](c *scalar.Call, t *types.Type, f func(T) T) scalar.Bound {
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		out := vector.Alloc[T](a, rows)
		for i, value := range scalar.Numbers[T](a, args[0]) {
			out[i] = f(value)
		}
		return scalar.Store(a, t, out)
	})
}

// mapWide is mapValues for decimals of any width.
func mapWide(c *scalar.Call, f func(types.Int128) types.Int128) scalar.Bound {
	return c.Block(c.Type(0), func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, out := vector.Make[types.Int128](a, wideDecimal, rows)
		for i, value := range scalar.Wide(a, args[0]) {
			out[i] = f(value)
		}
		return scalar.Convert(a, c.Type(0), result)
	})
}

func negate(c *scalar.Call) scalar.Bound {
	t := c.Type(0)
	switch {
	case t.Kind == types.Tuple:
		return c.Return(fieldwise(c, "negate", c.Arg(0)))
	case t.IsFloat():
		return mapValues(c, t, func(f float64) float64 { return -f })
	case t.Layout() == types.I128:
		return mapWide(c, types.Int128.Neg)
	case t.IsUnsigned():
		t = types.IntegerOf(min(8, 2*t.Layout().Width()), true)
	}
	return mapValues(c, t, func(n int64) int64 { return -n })
}

func abs(c *scalar.Call) scalar.Bound {
	t := c.Type(0)
	switch {
	case t.IsFloat():
		return mapValues(c, t, func(f float64) float64 { return max(f, -f) })
	case t.Kind == types.Decimal:
		return mapWide(c, types.Int128.Abs)
	case t.IsUnsigned():
		return c.Retype(types.IntegerOf(t.Layout().Width(), false))
	}
	return mapValues(c, types.IntegerOf(t.Layout().Width(), false), func(n int64) int64 { return max(n, -n) })
}
