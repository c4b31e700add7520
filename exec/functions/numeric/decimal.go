package numeric

import (
	"math/big"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

var wideDecimal = types.DecimalOf(types.MaxDecimal, 0)

func init() {
	arithmetic.Add("multiplyDecimal", "decimal, decimal, const integer?", "Multiplies decimals exactly, to the given scale.", multiply.bindToScale)
	arithmetic.Add("divideDecimal", "decimal, decimal, const integer?", "Divides decimals exactly, to the given scale.", divide.bindToScale)
}

// decimalPlan is an operation on unscaled integers, each of which is first raised by a power of ten.
type decimalPlan struct {
	op                    operator
	result                *types.Type
	leftShift, rightShift int
}

// storagePrecision rounds a precision up to that of Decimal32, Decimal64 or Decimal128.
func storagePrecision(precision int) int {
	for _, size := range []int{9, types.MaxShortDecimal} {
		if precision <= size {
			return size
		}
	}
	return types.MaxDecimal
}

func (op operator) planDecimals(c *scalar.Call) decimalPlan {
	x, y := c.Type(0), c.Type(1)
	precision, scale := max(x.Precision, y.Precision), max(x.Scale, y.Scale)
	if x.Kind == y.Kind {
		precision = storagePrecision(precision)
	}
	plan := decimalPlan{op: op, leftShift: scale - x.Scale, rightShift: scale - y.Scale}
	switch op {
	case multiply:
		scale, plan.leftShift, plan.rightShift = x.Scale+y.Scale, 0, 0
	case divide:
		plan.leftShift, plan.rightShift = scale-x.Scale+y.Scale, 0
		if x.Kind == y.Kind && y.Scale > x.Scale {
			c.Fail(fault.ArgumentOutOfBound, "the divisor's scale is above the dividend's")
		}
	}
	if scale > precision {
		c.Fail(fault.ArgumentOutOfBound, "scale %d is above the precision of %d", scale, precision)
	} else if plan.leftShift > storagePrecision(precision) {
		c.Fail(fault.DecimalOverflow, "overflow in decimal division")
	}
	plan.result = types.DecimalOf(precision, scale)
	return plan
}

func (op operator) bindDecimals(c *scalar.Call) scalar.Bound {
	plan := op.planDecimals(c)
	t := plan.result
	if op == intDiv {
		t = quotientType(c.Type(0), c.Type(1))
	}
	short := op != intDiv && op != modulo
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		if short {
			if result := plan.computeShort(a, args[0], args[1]); result != nil {
				return scalar.Convert(a, t, result)
			}
		}
		result, out := vector.Make[types.Int128](a, wideDecimal, rows)
		plan.computeWide(c, out, scalar.Wide(a, args[0]), scalar.Wide(a, args[1]))
		return scalar.Convert(a, t, result)
	})
}

// computeShort uses plain loops if the sizes in this block rule overflow out, and otherwise returns nil.
func (p decimalPlan) computeShort(a *vector.Arena, left, right *vector.Vector) *vector.Vector {
	x, xBits := scalar.Raised(a, left, p.leftShift)
	y, yBits := scalar.Raised(a, right, p.rightShift)
	needed := max(xBits, yBits) + 1
	if p.op == multiply {
		needed = xBits + yBits + 1
	}
	if needed >= min(8*width(p.result), 64) || p.op == divide && slices.Contains(y, 0) {
		return nil
	}
	result, out := vector.Make[int64](a, scalar.Int64, len(x))
	simd.Combine(loops[p.op], out, x, y)
	return result
}

func (p decimalPlan) computeWide(c *scalar.Call, out, x, y []types.Int128) {
	low, high := scalar.Range(p.result)
	inRange := func(n types.Int128, fits bool) types.Int128 {
		if !fits || n.Cmp(low) < 0 || n.Cmp(high) > 0 {
			c.Fail(fault.DecimalOverflow, "decimal math overflow")
		}
		return n
	}
	for i := 0; i < len(out) && !c.Failed(); i++ {
		if p.op == multiply && p.result.Layout() == types.I128 && x[i].IsInt64() && y[i].IsInt64() {
			out[i] = x[i].Mul(y[i])
			continue
		}
		left := inRange(scalar.Multiply(x[i], types.WidePow10[p.leftShift]))
		right := inRange(scalar.Multiply(y[i], types.WidePow10[p.rightShift]))
		switch {
		case p.op == minus:
			right = right.Neg()
			fallthrough
		case p.op == plus:
			sum := left.Add(right)
			out[i] = inRange(sum, (left.Hi^sum.Hi)&(right.Hi^sum.Hi) >= 0)
		case p.op == multiply:
			out[i] = inRange(scalar.Multiply(left, right))
		case right == types.Int128{}:
			c.Fail(fault.IllegalDivision, "division by zero")
		case p.op == modulo:
			_, out[i] = left.DivMod(right)
		default:
			out[i], _ = left.DivMod(right)
		}
	}
}

func (op operator) bindToScale(c *scalar.Call) scalar.Bound {
	scale := c.Scale(2, max(c.Type(0).Scale, c.Type(1).Scale), types.MaxDecimal)
	exact := func(v *vector.Vector, row int) *big.Rat {
		return new(big.Rat).SetFrac(v.Int128(row).Big(), types.WidePow10[v.Type.Scale].Big())
	}
	return c.Build(types.DecimalOf(types.MaxDecimal, scale), func(b *vector.Builder, args scalar.Args, row int) {
		x, y := exact(args[0], row), exact(args[1], row)
		if op == divide && y.Sign() == 0 {
			c.Fail(fault.IllegalDivision, "division by zero")
		} else if op == divide {
			y.Inv(y)
		}
		x.Mul(x, y)
		unscaled := new(big.Int).Mul(x.Num(), types.WidePow10[scale].Big())
		if unscaled.Quo(unscaled, x.Denom()).BitLen() > 127 {
			c.Fail(fault.DecimalOverflow, "decimal math overflow")
		}
		vector.Append(b, types.Int128FromBig(unscaled))
	})
}
