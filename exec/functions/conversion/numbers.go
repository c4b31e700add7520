package conversion

import (
	"math"
	"math/big"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func isScaled(t *types.Type) bool {
	return t.Kind == types.Decimal || t.Kind == types.DateTime64 || t.Kind == types.Time64
}

// toNumber converts between fixed-width types by their stored numbers.
func (c caster) toNumber(from, to *types.Type) converter {
	switch {
	case to.Kind == types.Bool:
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			mask := vector.Alloc[uint8](a, v.Len)
			simd.NonZero(mask, scalar.Numbers[float64](a, v))
			return scalar.Wrap(a, to, mask)
		}
	case to.IsEnum():
		return c.toEnum(from, to)
	case to.Kind == types.Interval && from.Kind == types.Interval:
		return convertInterval(from, to)
	case to.IsFloat() && from.Scale > 0:
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			return scalar.Store(a, to, scalar.Floats(a, v))
		}
	case from.IsFloat() && isScaled(to):
		return c.floatToScaled(to)
	case from.IsFloat() && !to.IsFloat():
		return c.floatToInteger(to)
	case !to.IsFloat() && (isScaled(from) || isScaled(to)):
		return c.rescale(from, to)
	}
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector { return scalar.Convert(a, to, v) }
}

// floatToInteger gives what x86 gives for a value out of range, since ClickHouse does.
func (c caster) floatToInteger(to *types.Type) converter {
	lowest, limit := int64(math.MinInt64), 0x1p63
	if layout := to.Layout(); layout.Width() < 4 || layout == types.I32 {
		lowest, limit = math.MinInt32, 0x1p31
	}
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out := vector.Alloc[int64](a, v.Len)
		for i, f := range scalar.Numbers[float64](a, v) {
			switch {
			case -limit <= f && f < limit:
				out[i] = int64(f)
			case math.IsNaN(f) || math.IsInf(f, 0):
				c.Fail(fault.CannotConvertType, "cannot convert inf or nan to %s", to)
			case to.Kind == types.UInt64 && 0 < f && f < 0x1p64:
				out[i] = int64(uint64(f))
			default:
				out[i] = lowest
			}
		}
		return scalar.Store(a, to, out)
	}
}

func (c caster) overflow(to *types.Type) {
	c.Fail(fault.DecimalOverflow, "a value does not fit %s", to)
}

func (c caster) floatToScaled(to *types.Type) converter {
	_, high := scalar.Range(to)
	unit, limit := math.Pow10(to.Scale), high.Float64()
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out, single := vector.Alloc[types.Int128](a, v.Len), v.Type.Kind == types.Float32
		for i, f := range scalar.Numbers[float64](a, v) {
			scaled := f * unit
			if single {
				scaled = float64(float32(f) * float32(unit))
			}
			switch size := math.Abs(scaled); {
			case size < min(limit, 0x1p63):
				out[i] = types.Int128Of(int64(scaled))
			case size < limit:
				whole, _ := big.NewFloat(scaled).Int(nil)
				out[i] = types.Int128FromBig(whole)
			default:
				c.overflow(to)
			}
		}
		return scalar.Convert(a, to, scalar.Wrap(a, wide, out))
	}
}

var wide = types.DecimalOf(types.MaxDecimal, 0)

// rescale converts between integers and decimals, cutting digits toward zero and refusing overflow.
func (c caster) rescale(from, to *types.Type) converter {
	low, high := scalar.Range(to)
	up, down := types.WidePow10[max(to.Scale-from.Scale, 0)], types.WidePow10[max(from.Scale-to.Scale, 0)]
	if from.Layout() != types.I128 && from.Kind != types.UInt64 && high.IsInt64() {
		factor, divisor := int64(up.Lo), int64(down.Lo)
		least, most := int64(low.Lo)/factor, int64(high.Lo)/factor
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			out := vector.Alloc[int64](a, v.Len)
			for i, n := range scalar.Numbers[int64](a, v) {
				if divisor > 1 {
					n /= divisor
				}
				if out[i] = n * factor; n < least || n > most {
					c.overflow(to)
				}
			}
			return scalar.Store(a, to, out)
		}
	}
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out := vector.Alloc[types.Int128](a, v.Len)
		for i, n := range scalar.Wide(a, v) {
			if from.Scale > to.Scale {
				n, _ = n.DivMod(down)
			}
			scaled, fits := scalar.Multiply(n, up)
			if out[i] = scaled; !fits || scaled.Cmp(low) < 0 || scaled.Cmp(high) > 0 {
				c.overflow(to)
			}
		}
		return scalar.Convert(a, to, scalar.Wrap(a, wide, out))
	}
}

// toEnum maps another enum by its names, and checks that a number is a member.
func (c caster) toEnum(from, to *types.Type) converter {
	targets := map[int64]int64{}
	for _, member := range to.Members {
		if !from.IsEnum() {
			targets[int64(member.Value)] = int64(member.Value)
		}
		for _, source := range from.Members {
			if source.Name == member.Name {
				targets[int64(source.Value)] = int64(member.Value)
			}
		}
	}
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out := vector.Alloc[int64](a, v.Len)
		for i, n := range scalar.Numbers[int64](a, v) {
			var known bool
			if out[i], known = targets[n]; !known {
				c.Fail(fault.UnknownElementOfEnum, "%s has no member for the value %d", to, n)
			}
		}
		return scalar.Store(a, to, out)
	}
}

// averageNanoseconds holds the length of each unit; a year is 365.2425 days.
var averageNanoseconds = [...]int64{1, 1e3, 1e6, 1e9, 60e9, 3600e9, 86400e9, 604800e9, 2629746e9, 7889238e9, 31556952e9}

func convertInterval(from, to *types.Type) converter {
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		result, out := vector.Make[int64](a, to, v.Len)
		for i, n := range vector.Values[int64](v) {
			count, _ := types.Int128Of(n).Mul(types.Int128Of(averageNanoseconds[from.Unit])).DivMod(types.Int128Of(averageNanoseconds[to.Unit]))
			out[i] = int64(count.Lo)
		}
		return result
	}
}

// monotonic says over which ranges a conversion keeps order.
func (c caster) monotonic(from, to *types.Type) func(low, high *vector.Vector) bool {
	switch {
	case c.orNull:
		return nil
	case from.Equal(to), from.IsNumber() && (to.IsFloat() || to.Kind == types.Decimal):
		return functions.Always
	case (from.IsInteger() || from.IsDate() || from.Kind == types.DateTime) && to.IsInteger() && to.Kind != types.Bool:
		least, most := scalar.Range(to)
		return func(low, high *vector.Vector) bool {
			return low.Int128(0).Cmp(least) >= 0 && high.Int128(0).Cmp(most) <= 0
		}
	case (from.IsDate() || from.IsDateTime()) && (to.IsDate() || to.IsDateTime()):
		return scalar.WithinEpoch(c.sourceZone(from))
	}
	return nil
}
