package dates

import (
	"cmp"
	"strings"

	"floegate/exec/calendar"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	for unit := range types.Year + 1 {
		const signature = "date|datetime|string, number|interval, const string?"
		plural := strings.ToLower(unit.String()) + "s"
		family.Add("add"+unit.String()+"s", signature, "Adds "+plural+".", shift(unit, 1))
		family.Add("subtract"+unit.String()+"s", signature, "Subtracts "+plural+".", shift(unit, -1))
	}
	family.Add("addDate addInterval addTupleOfIntervals", "any, interval|tuple", "Is `date + interval`.", scalar.SameAs("plus"))
	family.Add("subDate subtractInterval subtractTupleOfIntervals", "any, interval|tuple", "Is `date - interval`.", scalar.SameAs("minus"))
	const between = "const string, date|datetime, date|datetime, const string?"
	family.Add("dateDiff date_diff timestampDiff timestamp_diff", between, "Counts the boundaries of a unit between two moments.", difference(false), scalar.AnyCase)
	family.Add("age", between, "Counts the whole units between two moments.", difference(true), scalar.AnyCase)
	family.Add("timeDiff", "date|datetime, date|datetime", "Counts the seconds between two moments.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("dateDiff", scalar.TextLiteral("second"), c.Arg(0), c.Arg(1)))
	})
}

// shiftedType is the type that can hold a value of t moved by a unit.
func shiftedType(t *types.Type, unit types.Unit, zone string) *types.Type {
	switch {
	case t.IsDate() && unit >= types.Day:
		return t
	case t.IsString() || t.Kind == types.Date32:
		return types.DateTime64Of(max(3, scaleOfUnit[unit]), zone)
	case t.Kind == types.DateTime64 || unit < types.Second:
		return types.DateTime64Of(max(t.Scale, scaleOfUnit[unit]), zone)
	}
	return types.DateTimeIn(zone)
}

func shift(unit types.Unit, sign int64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if c.Type(0).IsDate() && unit < types.Second {
			return c.Illegal(0)
		}
		t := shiftedType(c.Type(0), unit, c.ZoneName(2))
		if bound, needed := c.Convert(t, scalar.Int64); needed {
			return bound
		}
		move, zone := mover(t, unit, c.Zone(t.Zone)), c.Zone(t.Zone)
		bound := c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			out, amounts := vector.Alloc[int64](a, rows), vector.Values[int64](args[1])
			for i, value := range scalar.Numbers[int64](a, args[0]) {
				out[i] = move(value, sign*amounts[i])
			}
			return scalar.Store(a, t, out)
		})
		// A year at most cannot wrap what WithinEpoch allows, and only local time can put two moments out of order.
		if amount := c.Args[1].Const; amount != nil && unit <= types.Day && max(amount.Int(0), -amount.Int(0)) <= 366 && (zone.IsUTC() || t.IsDate()) {
			bound.Monotonic = scalar.WithinEpoch(zone)
		}
		return bound
	}
}

// mover returns the function that moves a stored value of t. Days and longer units keep the local time of day.
func mover(t *types.Type, unit types.Unit, zone *calendar.Zone) func(value, amount int64) int64 {
	ticks, months, days := types.Pow10[t.Scale], monthsInUnit[unit], secondsInUnit[unit]/secondsPerDay
	moveDay := func(day, amount int64) int64 { return day + amount*days }
	if months > 0 {
		var lastDay, lastAmount, lastMoved int64 // neighbouring rows often share their day
		moveDay = func(day, amount int64) int64 {
			if day != lastDay || amount != lastAmount {
				lastDay, lastAmount, lastMoved = day, amount, calendar.AddMonths(day, amount*months)
			}
			return lastMoved
		}
	}
	switch {
	case t.Kind == types.Date && months > 0:
		return func(day, amount int64) int64 { return max(moveDay(day, amount), 0) }
	case t.IsDate():
		return moveDay
	case unit < types.Day || months == 0 && zone.IsUTC():
		step := types.Pow10[t.Scale-scaleOfUnit[unit]] * max(secondsInUnit[unit], 1)
		return func(value, amount int64) int64 { return value + amount*step }
	}
	return func(value, amount int64) int64 {
		seconds := calendar.FloorDiv(value, ticks)
		local := zone.Local(seconds)
		moved := moveDay(calendar.FloorDiv(local, secondsPerDay), amount)*secondsPerDay + calendar.FloorMod(local, secondsPerDay)
		if t.Kind == types.DateTime && months > 0 {
			return max(zone.Moment(moved), 0)
		}
		return value + (zone.Moment(moved)-seconds)*ticks
	}
}

// unitsSinceEpoch numbers the periods of a unit.
func unitsSinceEpoch(unit types.Unit, seconds, nanoseconds int64, zone *calendar.Zone) int64 {
	switch unit {
	case types.Nanosecond, types.Microsecond, types.Millisecond:
		return seconds*types.Pow10[scaleOfUnit[unit]] + nanoseconds/types.Pow10[9-scaleOfUnit[unit]]
	case types.Second, types.Minute:
		return calendar.FloorDiv(seconds, secondsInUnit[unit])
	case types.Hour:
		return calendar.FloorDiv(seconds+zone.Offset(seconds)%3600, 3600)
	}
	return periodOfDay(unit, calendar.FloorDiv(zone.Local(seconds), secondsPerDay))
}

func periodOfDay(unit types.Unit, day int64) int64 {
	switch unit {
	case types.Day:
		return day
	case types.Week:
		return weeksOf(day)
	}
	return monthsOf(day) / monthsInUnit[unit]
}

// placeInUnit orders the moments within one period of a unit, as nanoseconds or more.
func placeInUnit(unit types.Unit, seconds, nanoseconds int64, zone *calendar.Zone) int64 {
	if unit < types.Second {
		return nanoseconds % types.Pow10[9-scaleOfUnit[unit]]
	} else if unit < types.Day {
		return calendar.FloorMod(zone.Local(seconds), secondsInUnit[unit])*1e9 + nanoseconds
	}
	local := zone.Local(seconds)
	day, days := calendar.FloorDiv(local, secondsPerDay), int64(0)
	if unit == types.Week {
		days = calendar.Weekday(day)
	} else if unit > types.Week {
		days = monthsOf(day)%monthsInUnit[unit]*32 + dayOf(day)
	}
	return (days*secondsPerDay+calendar.FloorMod(local, secondsPerDay))*1e9 + nanoseconds
}

func difference(whole bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		unit, name := unitNamed(c, 0), c.ZoneName(3)
		fromZone, toZone := c.Zone(cmp.Or(name, c.Type(1).Zone)), c.Zone(cmp.Or(name, c.Type(2).Zone))
		if !whole && unit >= types.Day {
			return c.Block(scalar.Int64, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
				from, counts := scalar.LocalDays(a, args[1], fromZone), scalar.LocalDays(a, args[2], toZone)
				for i, to := range counts {
					counts[i] = periodOfDay(unit, to) - periodOfDay(unit, from[i])
				}
				return scalar.Wrap(a, scalar.Int64, counts)
			})
		}
		return scalar.Rows(c, func(args scalar.Args, row int) int64 {
			from, fromFraction := momentAt(args[1], row, fromZone)
			to, toFraction := momentAt(args[2], row, toZone)
			count := unitsSinceEpoch(unit, to, toFraction, toZone) - unitsSinceEpoch(unit, from, fromFraction, fromZone)
			if !whole {
				return count
			}
			if sign := cmp.Compare(count, 0); sign == cmp.Compare(placeInUnit(unit, from, fromFraction, fromZone), placeInUnit(unit, to, toFraction, toZone)) {
				count -= int64(sign)
			}
			return count
		})
	}
}
