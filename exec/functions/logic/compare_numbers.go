package logic

import (
	"cmp"
	"math"
	"math/big"

	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// maskKernel fills a mask from two flat vectors.
type maskKernel func(a *vector.Arena, mask []uint8, x, y *vector.Vector)

// compareNumbers compares any two fixed-width types by their exact values, except that a decimal beside a float
// becomes a float.
func compareNumbers(c *scalar.Call, r relation) scalar.Bound {
	left, right := 0, 1
	if c.Args[0].Const != nil {
		left, right, r = 1, 0, r.mirrored()
	}
	fill := constantKernel(r, c.Type(left), c.Args[right].Const)
	encoded := fill != nil // so that the constant is not spelt out for each row
	if !encoded {
		fill = numberKernel(r, c.Type(left), c.Type(right), c.Args[right].Const)
	}
	bound := c.Block(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, mask := vector.Make[uint8](a, scalar.UInt8, rows)
		fill(a, mask, args[left].Unwrap(a), args[right])
		return result
	})
	bound.Encoded = encoded
	return bound
}

// constantKernel returns one that ignores its right side, or nil.
func constantKernel(r relation, x *types.Type, y *vector.Vector) maskKernel {
	switch {
	case y == nil:
	case x.Layout().IsInteger() && (!y.Type.IsFloat() || x.Scale == 0 && math.Abs(y.Float(0)) < math.MaxFloat64):
		return rangeKernel(r, x, y)
	case x.Kind == types.Float64 && (y.Type.IsFloat() && !math.IsNaN(y.Float(0)) || math.Abs(y.Float(0)) < 1<<53):
		return floatRangeKernel(r, y.Float(0))
	}
	return nil
}

func numberKernel(r relation, x, y *types.Type, constant *vector.Vector) maskKernel {
	floats := x.IsFloat() || y.IsFloat()
	exactAsFloat := func(t *types.Type) bool { return !t.IsInteger() || t.Layout().Width() < 8 }
	switch {
	case floats && exactAsFloat(x) && (exactAsFloat(y) || constant != nil && math.Abs(constant.Float(0)) < 1<<53):
		return func(a *vector.Arena, mask []uint8, x, y *vector.Vector) {
			compareSlices(r, mask, scalar.Floats(a, x), scalar.Floats(a, y))
		}
	case x.IsFloat():
		mirrored := numberKernel(r.mirrored(), y, x, nil)
		return func(a *vector.Arena, mask []uint8, x, y *vector.Vector) { mirrored(a, mask, y, x) }
	case floats:
		return func(a *vector.Arena, mask []uint8, x, y *vector.Vector) {
			right := scalar.Floats(a, y)
			for i, n := range scalar.Wide(a, x) {
				mask[i] = r.holds(compareWithFloat(n, right[i]))
			}
		}
	case x.Scale != y.Scale || x.Layout() == types.I128 || y.Layout() == types.I128:
	case x.Layout() == types.I32 && y.Layout() == types.I32:
		return sliceKernel[int32](r)
	case x.Kind != types.UInt64 && y.Kind != types.UInt64:
		return sliceKernel[int64](r)
	case !x.Layout().IsSigned() && !y.Layout().IsSigned():
		return sliceKernel[uint64](r)
	}
	return wideKernel(r, x, y)
}

func sliceKernel[T types.Integer](r relation) maskKernel {
	return func(a *vector.Arena, mask []uint8, x, y *vector.Vector) {
		compareSlices(r, mask, scalar.Numbers[T](a, x), scalar.Numbers[T](a, y))
	}
}

func compareSlices[T types.Number](r relation, mask []uint8, x, y []T) {
	x, y = x[:len(mask)], y[:len(mask)]
	switch r {
	case equal:
		for i := range mask {
			mask[i] = simd.Bit(x[i] == y[i])
		}
	case notEqual:
		for i := range mask {
			mask[i] = simd.Bit(x[i] != y[i])
		}
	case less:
		for i := range mask {
			mask[i] = simd.Bit(x[i] < y[i])
		}
	case less | equal:
		for i := range mask {
			mask[i] = simd.Bit(x[i] <= y[i])
		}
	default:
		compareSlices(r.mirrored(), mask, y, x)
	}
}

func compareWithFloat(n types.Int128, f float64) relation {
	rounded := n.Float64()
	switch {
	case math.IsNaN(f):
		return unordered
	case rounded != f || math.Abs(f) < 1<<53:
		return ordering(cmp.Compare(rounded, f))
	}
	return ordering(new(big.Float).SetInt(n.Big()).Cmp(big.NewFloat(f)))
}

func wideKernel(r relation, x, y *types.Type) maskKernel {
	scale := max(x.Scale, y.Scale)
	xFactor, yFactor := types.WidePow10[scale-x.Scale], types.WidePow10[scale-y.Scale]
	return func(a *vector.Arena, mask []uint8, x, y *vector.Vector) {
		xs, xBits := scalar.Raised(a, x, scale-x.Type.Scale)
		if ys, yBits := scalar.Raised(a, y, scale-y.Type.Scale); max(xBits, yBits) < 64 {
			compareSlices(r, mask, xs, ys)
			return
		}
		right := scalar.Wide(a, y)
		for i, left := range scalar.Wide(a, x) {
			xScaled, xFits := scalar.Multiply(left, xFactor)
			yScaled, yFits := scalar.Multiply(right[i], yFactor)
			if !xFits { // then it is the larger in size, and its sign decides
				xScaled, yScaled = left, types.Int128{}
			} else if !yFits {
				xScaled, yScaled = types.Int128{}, right[i]
			}
			mask[i] = r.holds(ordering(xScaled.Cmp(yScaled)))
		}
	}
}

// rangeKernel turns a comparison with a constant into a range of the column's own integers.
func rangeKernel(r relation, t *types.Type, constant *vector.Vector) maskKernel {
	floor, ceiling := storedNeighbours(t, constant)
	least, most := scalar.Range(types.IntegerOf(t.Layout().Width(), t.Layout().IsSigned()))
	low, high := least, most
	one := types.Int128Of(1)
	switch r {
	case equal, notEqual:
		low, high = ceiling, floor
	case less:
		high = ceiling.Sub(one)
	case less | equal:
		high = floor
	case greater:
		low = floor.Add(one)
	default:
		low = ceiling
	}
	if low.Cmp(high) > 0 || low.Cmp(most) > 0 || high.Cmp(least) < 0 {
		return func(_ *vector.Arena, mask []uint8, _, _ *vector.Vector) { simd.Fill(mask, r.holds(unordered)) }
	}
	inRange := rangeLoops[t.Layout()]
	return func(_ *vector.Arena, mask []uint8, x, _ *vector.Vector) {
		if inRange(mask, x, clamp(low, least, most).Lo, clamp(high, least, most).Lo); r == notEqual {
			simd.Not(mask, mask)
		}
	}
}

// floatRangeKernel tests the floats' bits, which within each sign are ordered by magnitude and leave NaN outside.
func floatRangeKernel(r relation, constant float64) maskKernel {
	low, high := constant, constant
	switch {
	case r == notEqual:
	case r == less && math.IsInf(constant, -1), r == greater && math.IsInf(constant, 1):
		low, high = 1, -1
	case r == less:
		low, high = math.Inf(-1), math.Nextafter(constant, math.Inf(-1))
	case r == greater:
		low, high = math.Nextafter(constant, math.Inf(1)), math.Inf(1)
	case r&less != 0:
		low = math.Inf(-1)
	case r&greater != 0:
		high = math.Inf(1)
	}
	// oneSign marks the magnitudes from least to most.
	oneSign := func(mask []uint8, bits []uint64, sign uint64, least, most float64) {
		if most < 0 {
			clear(mask)
		} else {
			simd.InRange(mask, bits, sign|math.Float64bits(max(least, 0)), sign|math.Float64bits(math.Abs(most)))
		}
	}
	return func(a *vector.Arena, mask []uint8, x, _ *vector.Vector) {
		negative := vector.Alloc[uint8](a, len(mask))
		oneSign(mask, vector.Values[uint64](x), 0, low, high)
		oneSign(negative, vector.Values[uint64](x), 1<<63, -high, -low)
		if simd.Or(mask, mask, negative); r == notEqual {
			simd.Not(mask, mask)
		}
	}
}

func clamp(n, low, high types.Int128) types.Int128 {
	if n.Cmp(low) < 0 {
		return low
	} else if n.Cmp(high) > 0 {
		return high
	}
	return n
}

var rangeLoops = [...]func(mask []uint8, v *vector.Vector, low, high uint64){
	types.U8: inRange[uint8], types.U16: inRange[uint16], types.U32: inRange[uint32], types.U64: inRange[uint64],
	types.I8: inRange[int8], types.I16: inRange[int16], types.I32: inRange[int32], types.I64: inRange[int64],
}

func inRange[T types.Integer](mask []uint8, v *vector.Vector, low, high uint64) {
	simd.InRange(mask, vector.Values[T](v), T(low), T(high))
}

// storedNeighbours returns the stored integers of t just below and above a finite constant, or both at it. Far beyond
// 64 bits they are only as exact as a comparison needs.
func storedNeighbours(t *types.Type, constant *vector.Vector) (floor, ceiling types.Int128) {
	value := new(big.Rat)
	switch {
	case constant.Type.IsFloat():
		value.SetFloat64(constant.Float(0))
	case constant.Type.Scale == t.Scale && constant.Type.Layout() != types.I128:
		return constant.Int128(0), constant.Int128(0)
	default:
		value.SetFrac(constant.Int128(0).Big(), types.WidePow10[constant.Type.Scale].Big())
	}
	value.Mul(value, big.NewRat(types.Pow10[t.Scale], 1))
	whole := new(big.Int).Div(value.Num(), value.Denom())
	if floor = types.Int128FromBig(whole); whole.BitLen() > 100 {
		floor = types.Int128{Hi: int64(whole.Sign()) << 40}
	}
	if value.IsInt() {
		return floor, floor
	}
	return floor, floor.Add(types.Int128Of(1))
}
