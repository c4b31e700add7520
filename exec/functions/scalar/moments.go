package scalar

import (
	"math"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Seconds returns a DateTime or a DateTime64 as whole seconds, rounded down. They may be the vector's own.
func Seconds(a *vector.Arena, v *vector.Vector) []int64 {
	ticks := Numbers[int64](a, v)
	if v.Type.Scale == 0 {
		return ticks
	}
	out := vector.Alloc[int64](a, len(ticks))[:len(ticks)]
	switch v.Type.Scale { // a constant divisor becomes a multiplication
	case 3:
		for i, n := range ticks {
			out[i] = calendar.FloorDiv(n, 1e3)
		}
	case 6:
		for i, n := range ticks {
			out[i] = calendar.FloorDiv(n, 1e6)
		}
	default:
		unit := types.Pow10[v.Type.Scale]
		for i, n := range ticks {
			out[i] = calendar.FloorDiv(n, unit)
		}
	}
	return out
}

// LocalSeconds returns what a zone's clocks show at each date or moment. They may be the vector's own.
func LocalSeconds(a *vector.Arena, v *vector.Vector, zone *calendar.Zone) []int64 {
	seconds := Seconds(a, v)
	if !v.Type.IsDate() && zone.IsUTC() {
		return seconds
	}
	out := vector.Alloc[int64](a, len(seconds))
	if v.Type.IsDate() {
		for i, days := range seconds {
			out[i] = days * calendar.SecondsPerDay
		}
		return out
	}
	for i, n := range seconds {
		out[i] = zone.Local(n)
	}
	return out
}

// LocalDays returns the day of each date or moment in a zone, in a slice that the caller may change.
func LocalDays(a *vector.Arena, v *vector.Vector, zone *calendar.Zone) []int64 {
	if v.Type.IsDate() {
		return Numbers[int64](a, v)
	}
	out := vector.Alloc[int64](a, v.Len)
	for i, local := range LocalSeconds(a, v, zone) {
		out[i] = calendar.FloorDiv(local, calendar.SecondsPerDay)
	}
	return out
}

// WithinEpoch is the Monotonic of a function of dates or moments that keeps their order wherever no result can wrap.
func WithinEpoch(zone *calendar.Zone) func(low, high *vector.Vector) bool {
	const margin = 400 * calendar.SecondsPerDay
	return func(low, high *vector.Vector) bool {
		from, to := low.Float(0), high.Float(0)
		if low.Type.IsDate() {
			from, to = from*calendar.SecondsPerDay, to*calendar.SecondsPerDay
		}
		return from >= margin && to <= math.MaxUint32-margin && zone.SteadyBetween(int64(from)-1, int64(to)+1)
	}
}

// AppendMoment adds a row to a builder of DateTime, which it clamps, or of DateTime64.
func AppendMoment(b *vector.Builder, seconds, nanoseconds int64) error {
	scale := b.Type().Scale
	if b.Type().Kind == types.DateTime {
		seconds = min(max(seconds, 0), math.MaxUint32)
	} else if max(seconds, -seconds) >= math.MaxInt64/types.Pow10[scale] {
		return fault.DecimalOverflow.Errorf("the moment does not fit %s", b.Type())
	}
	b.AppendInt(seconds*types.Pow10[scale] + nanoseconds/types.Pow10[9-scale])
	return nil
}

// Scale returns an optional constant argument that is a number of decimal places.
func (c *Call) Scale(i, absent, most int) int {
	scale := c.Int(i, int64(absent))
	if scale < 0 || scale > int64(most) {
		c.Fail(fault.ArgumentOutOfBound, "the scale must be from 0 to %d", most)
		return 0
	}
	return int(scale)
}
