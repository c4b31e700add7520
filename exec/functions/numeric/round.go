package numeric

import (
	"math"
	"math/bits"
	"sort"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const rounding scalar.Family = "Rounding"

// rounder says when the magnitude of an exact number goes up. It also names the way to round floats.
type rounder uint8

const (
	halfAway rounder = iota
	halfEven
	down
	up
	inward
)

// away is given how the dropped part, which is not zero, compares with a half.
func (r rounder) away(half int, odd, negative bool) uint8 {
	switch r {
	case halfAway:
		return simd.Bit(half >= 0)
	case halfEven:
		return simd.Bit(half > 0) | simd.Bit(half == 0)&simd.Bit(odd)
	}
	return simd.Bit(r != inward) & simd.Bit(negative == (r == down))
}

func (r rounder) float(f float64) float64 {
	switch r {
	case down:
		return math.Floor(f)
	case up:
		return math.Ceil(f)
	case inward:
		return math.Trunc(f)
	}
	return math.RoundToEven(f)
}

func init() {
	for _, r := range []struct {
		names, doc string
		rounder
	}{
		{"round", "to the nearest; a tie goes to even for floats and away from zero otherwise", halfAway},
		{"roundBankers", "to the nearest, and a tie to even", halfEven},
		{"floor", "down", down},
		{"ceil ceiling", "up", up},
		{"trunc truncate", "toward zero", inward},
	} {
		rounding.Add(r.names, "number, Int64?", "Rounds to a number of decimal places (0): "+r.doc+".", r.bind, scalar.AnyCase)
	}
	rounding.Add("roundToExp2", "integer|float", "Rounds the magnitude down to a power of two.", func(c *scalar.Call) scalar.Bound {
		if c.Type(0).IsUnsigned() {
			return mapValues(c, c.Type(0), func(n uint64) uint64 { return 1 << bits.Len64(n>>1) & n })
		}
		return mapValues(c, c.Type(0), func(f float64) float64 { return math.Float64frombits(math.Float64bits(f) &^ (1<<52 - 1)) })
	})
	rounding.Add("roundDown", "number, const array", "Rounds down to an element of an array, or gives its least.", roundDown)
	rounding.Add("roundAge", "number", "Rounds an age down to a usual bracket.", brackets(scalar.UInt8, 0, 1, 18, 25, 35, 45, 55))
	rounding.Add("roundDuration", "number", "Rounds seconds down to a usual duration.",
		brackets(scalar.UInt16, 0, 1, 10, 30, 60, 120, 180, 240, 300, 600, 1200, 1800, 3600, 7200, 18000, 36000))
}

func (r rounder) bind(c *scalar.Call) scalar.Bound {
	t := c.Type(0)
	bound := c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		if c.Has(1) && c.Args[1].Const == nil {
			b := vector.NewBuilder(t, nil)
			for row, own := range vector.Values[int64](args[1]) {
				b.Append(r.apply(a, args[0].Slice(a, row, row+1), own))
			}
			return b.Vector()
		}
		return r.apply(a, args[0], c.Int(1, 0))
	})
	if t.IsFloat() && !c.Has(1) {
		return scalar.Rising(bound)
	}
	return bound
}

func (r rounder) apply(a *vector.Arena, v *vector.Vector, places int64) *vector.Vector {
	places = min(max(places, -100), 100)
	switch t, digits := v.Type, int64(v.Type.Scale)-places; {
	case t.Kind == types.Float32:
		return roundFloats[float32](a, r, v, places)
	case t.Kind == types.Float64:
		return roundFloats[float64](a, r, v, places)
	case digits <= 0:
		return v
	case t.Layout() != types.I128 && t.Kind != types.UInt64 && digits <= types.MaxShortDecimal:
		out, unit := vector.Alloc[int64](a, v.Len), types.Pow10[digits]
		for i, n := range scalar.Numbers[int64](a, v) {
			kept, dropped := n/unit, max(n%unit, -(n%unit))
			away := simd.Bit(dropped != 0) & r.away(int(2*dropped-unit), kept&1 == 1, n < 0)
			out[i] = (kept + int64(away)*(n>>63|1)) * unit
		}
		return scalar.Store(a, t, out)
	default:
		result, out := vector.Make[types.Int128](a, wideDecimal, v.Len)
		for i, n := range scalar.Wide(a, v) {
			out[i] = r.wide(n, digits)
		}
		return scalar.Convert(a, t, result)
	}
}

func roundFloats[T types.Float](a *vector.Arena, r rounder, v *vector.Vector, places int64) *vector.Vector {
	result, out := vector.Make[T](a, v.Type, v.Len)
	unit := T(math.Pow10(int(min(max(places, -places), 19))))
	for i, f := range vector.Values[T](v) {
		switch {
		case places == 0:
			out[i] = T(r.float(float64(f)))
		case places > 0:
			out[i] = T(r.float(float64(f*unit))) / unit
		default:
			out[i] = T(r.float(float64(f/unit))) * unit
		}
	}
	return result
}

// wide clears that many of an integer's last digits.
func (r rounder) wide(n types.Int128, digits int64) types.Int128 {
	if digits > types.MaxDecimal {
		return types.Int128{}
	}
	unit := types.WidePow10[digits]
	kept, dropped := n.Abs().DivMod(unit)
	if dropped != (types.Int128{}) && r.away(dropped.Cmp(unit.Sub(dropped)), kept.Lo&1 == 1, n.Hi < 0) != 0 {
		kept = kept.Add(types.Int128Of(1))
	}
	if n.Hi < 0 {
		kept = kept.Neg()
	}
	return kept.Mul(unit)
}

func roundDown(c *scalar.Call) scalar.Bound {
	if c.Const(1).Children[0].Len == 0 {
		return c.Fail(fault.IllegalColumn, "the array must not be empty")
	}
	steps := c.Apply("arraySort", c.Arg(1))
	t := c.Common(c.Args[0], c.Field(steps, 0).Arg)
	sorted := c.Cast(steps, types.ArrayOf(t)).Const
	return c.Return(c.Derive(t, func(a *vector.Arena, values scalar.Args) *vector.Vector {
		steps, rows := sorted.Children[0], vector.Alloc[uint32](a, values[0].Len)
		compare := vector.Comparator(steps.Flatten(a), values[0])
		for row := range rows {
			at := 0
			for size := steps.Len; size > 1; size -= size / 2 { // a binary search without branches
				at += size / 2 & -int(simd.Bit(compare(at+size/2, row) <= 0))
			}
			rows[row] = uint32(at)
		}
		return steps.Take(a, rows)
	}, c.Cast(c.Arg(0), t)))
}

func brackets(t *types.Type, starts ...float64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
			start := starts[max(sort.Search(len(starts), func(i int) bool { return starts[i] > args[0].Float(row) })-1, 0)]
			if t == scalar.UInt8 && start == 1 {
				return 17 // ClickHouse's label for all minors
			}
			return int64(start)
		})
	}
}
