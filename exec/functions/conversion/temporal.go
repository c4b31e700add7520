package conversion

import (
	"cmp"
	"math"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The first and last second of the years 0 to 9999.
const (
	firstSecond = -62167219200
	lastSecond  = 253402300799
)

func (c caster) sourceZone(from *types.Type) *calendar.Zone { return c.Zone(cmp.Or(c.zone, from.Zone)) }

func (c caster) toTemporal(from, to *types.Type) converter {
	zone := c.sourceZone(from)
	switch temporal := from.IsDate() || from.IsDateTime(); {
	case to.Kind == types.Time || to.Kind == types.Time64:
		return c.toTime(from, to)
	case temporal && to.IsDate():
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			days := scalar.LocalDays(a, v, zone)
			for i := 0; i < len(days) && from.Kind == types.DateTime && to.Kind == types.Date; i++ {
				days[i] = max(days[i], 0) // west of Greenwich, the default DateTime lies in 1969
			}
			return scalar.Store(a, to, days)
		}
	case from.IsDate():
		zone, unit := c.Zone(to.Zone), types.Pow10[to.Scale]
		return mapIntegers(to, func(days int64) int64 { return zone.StartOfDay(days) * unit })
	case from.IsDateTime() && to.Kind == types.DateTime:
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			return scalar.Store(a, to, scalar.Seconds(a, v))
		}
	case to.Kind == types.DateTime64 && (temporal || isScaled(from)):
		return c.rescale(from, to)
	case isScaled(from):
		c.Fail(fault.IllegalColumn, "cannot convert %s to %s", from, to)
		return nil
	case to.Kind == types.DateTime64 && from.IsFloat():
		return c.clamped(firstSecond, lastSecond, c.floatToScaled(to))
	}
	return c.clamped(firstSecond, lastSecond, c.fromNumber(to, zone))
}

// fromNumber reads a number as days if it could be a date of that type, and otherwise as Unix time.
func (c caster) fromNumber(to *types.Type, zone *calendar.Zone) converter {
	dayOf := func(seconds int64) int64 {
		return calendar.FloorDiv(zone.Local(min(seconds, math.MaxUint32)), calendar.SecondsPerDay)
	}
	switch to.Kind {
	case types.Date:
		return mapIntegers(to, func(n int64) int64 {
			if n > math.MaxUint16 {
				return dayOf(n)
			}
			return max(n, 0)
		})
	case types.Date32:
		return mapIntegers(to, func(n int64) int64 {
			if n > calendar.LastDate32 {
				return dayOf(n)
			}
			return max(n, calendar.FirstDate32)
		})
	case types.DateTime:
		return mapIntegers(to, func(n int64) int64 { return min(max(n, 0), math.MaxUint32) })
	}
	scale := c.rescale(scalar.Int64, to)
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		return scale(a, scalar.Convert(a, scalar.Int64, v))
	}
}

// clamped passes numbers on as floats within bounds, which floats hold exactly.
func (c caster) clamped(low, high float64, next converter) converter {
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		result, out := vector.Make[float64](a, scalar.Float64, v.Len)
		for i, f := range scalar.Numbers[float64](a, v) {
			if out[i] = min(max(f, low), high); math.IsNaN(f) {
				c.Fail(fault.CannotConvertType, "cannot convert nan to a date")
				return nil
			}
		}
		return next(a, result)
	}
}

func mapIntegers(to *types.Type, f func(int64) int64) converter {
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out := vector.Alloc[int64](a, v.Len)
		for i, n := range scalar.Numbers[int64](a, v) {
			out[i] = f(n)
		}
		return scalar.Store(a, to, out)
	}
}

func (c caster) toTime(from, to *types.Type) converter {
	if !from.IsDateTime() {
		return c.toNumber(from, to)
	}
	zone, unit := c.sourceZone(from), types.Pow10[from.Scale]
	return mapIntegers(to, func(ticks int64) int64 {
		seconds := calendar.FloorMod(zone.Local(calendar.FloorDiv(ticks, unit)), calendar.SecondsPerDay)
		return seconds*types.Pow10[to.Scale] + calendar.FloorMod(ticks, unit)*types.Pow10[to.Scale]/unit
	})
}
