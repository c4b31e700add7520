package dates

import (
	"math"
	"strconv"
	"strings"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The length of each unit in the smallest unit of its kind.
var (
	scaleOfUnit   = [types.Year + 1]int{types.Nanosecond: 9, types.Microsecond: 6, types.Millisecond: 3}
	secondsInUnit = [types.Year + 1]int64{types.Second: 1, types.Minute: 60, types.Hour: 3600, types.Day: secondsPerDay, types.Week: 7 * secondsPerDay}
	monthsInUnit  = [types.Year + 1]int64{types.Month: 1, types.Quarter: 3, types.Year: 12}
)

// period is a length of time to round down to.
type period struct {
	count int64
	unit  types.Unit
}

func init() {
	family.Add("tumbleStart", "datetime, const interval, const string?", "Is toStartOfInterval.", scalar.SameAs("toStartOfInterval"))
	family.Add("tumbleEnd", "datetime, const interval, const string?", "Gives the start of the next interval.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("plus", c.Apply("tumbleStart", c.Terms(0)...), c.Arg(1)))
	})
	for names, p := range map[string]period{
		"toStartOfYear": {1, types.Year}, "toStartOfQuarter": {1, types.Quarter}, "toStartOfMonth": {1, types.Month},
		"toMonday": {1, types.Week}, "toStartOfDay": {1, types.Day}, "toStartOfHour": {1, types.Hour}, "timeSlot": {30, types.Minute},
		"toStartOfFifteenMinutes": {15, types.Minute}, "toStartOfTenMinutes": {10, types.Minute},
		"toStartOfFiveMinutes toStartOfFiveMinute": {5, types.Minute}, "toStartOfMinute": {1, types.Minute},
	} {
		length := strings.ToLower(p.unit.String())
		if p.count > 1 {
			length = strconv.FormatInt(p.count, 10) + " " + length + "s"
		}
		family.Add(names, ofDate, "Rounds down to the "+length+".", func(c *scalar.Call) scalar.Bound { return p.bind(c, p.resultType(c.ZoneName(1))) })
	}
	for unit := range types.Second + 1 {
		family.Add("toStartOf"+unit.String(), ofMoment, "Rounds a DateTime64 down to that unit.", func(c *scalar.Call) scalar.Bound {
			return period{1, unit}.bindTicks(c, types.DateTime64Of(max(c.Type(0).Scale, scaleOfUnit[unit]), c.ZoneName(1)))
		})
	}
	family.Add("toStartOfISOYear", ofDate, "Rounds down to the Monday of ISO week 1.", func(c *scalar.Call) scalar.Bound {
		return ofDay(c, scalar.Date, c.ZoneName(1), func(days int64) int64 { return clampDate(weekMode(3).firstWeek(isoYearOf(days))) })
	})
	family.Add("toLastDayOfMonth LAST_DAY", ofDate, "Rounds up to the last day of the month.", func(c *scalar.Call) scalar.Bound {
		return ofDay(c, scalar.Date, c.ZoneName(1), func(days int64) int64 { return clampDate(calendar.Days(yearOf(days), monthOf(days)+1, 0)) })
	}, scalar.AnyCase)
	family.Add("toStartOfInterval time_bucket", "date|datetime, const interval, const date|datetime|string?, const string?",
		"Rounds down to a multiple of an interval, counted from an optional origin.", toStartOfInterval)
	family.Add("timeSlots", "datetime, Int64, Int64?", "Gives the starts of the slots, of 1,800 seconds or that many, that a duration touches.", timeSlots)
	family.Add("dateTrunc DATE_TRUNC", "const string, date|datetime, const string?", "Rounds down to the named unit.", dateTrunc, scalar.AnyCase)
}

// resultType carries the zone even for a Date, which bind then drops.
func (p period) resultType(zone string) *types.Type {
	switch {
	case p.unit > types.Day:
		return &types.Type{Kind: types.Date, Zone: zone}
	case p.unit < types.Second:
		return types.DateTime64Of(scaleOfUnit[p.unit], zone)
	}
	return types.DateTimeIn(zone)
}

// bind rounds the first argument down, in the zone of t.
func (p period) bind(c *scalar.Call, t *types.Type) scalar.Bound {
	zoneName, zone := t.Zone, c.Zone(t.Zone)
	switch {
	case p.unit > types.Day && t.Kind == types.Date:
		return ofDay(c, scalar.Date, zoneName, func(days int64) int64 { return clampDate(p.firstDay(days)) })
	case p.unit > types.Day:
		return ofDay(c, scalar.Date32, zoneName, p.firstDay)
	case p.unit == types.Day && t.Kind == types.DateTime:
		return ofDay(c, t, zoneName, func(days int64) int64 { return min(max(zone.StartOfDay(p.firstDay(max(days, 0))), 0), math.MaxUint32) })
	case p.unit == types.Day:
		return ofDay(c, t, zoneName, func(days int64) int64 { return zone.StartOfDay(p.firstDay(days)) })
	case c.Type(0).IsDate():
		return c.Illegal(0)
	case p.unit < types.Second:
		return p.bindTicks(c, t)
	}
	bound := c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		out := vector.Alloc[int64](a, rows)
		p.floorSeconds(out, scalar.Seconds(a, args[0]), zone)
		for i := 0; i < rows && t.Kind == types.DateTime && !zone.IsUTC(); i++ {
			out[i] = max(out[i], 0) // the hour of the default DateTime may have begun in 1969
		}
		return scalar.Store(a, t, out)
	})
	if p.unit != types.Hour || p.count == 1 {
		bound.Monotonic = scalar.WithinEpoch(zone)
	}
	if p.unit == types.Hour {
		return c.Stepwise(bound, zone, 3600)
	}
	return c.Stepwise(bound, zone, p.count*secondsInUnit[p.unit])
}

func floorTo(n, step int64) int64 { return n - calendar.FloorMod(n, step) }

func (p period) firstDay(days int64) int64 {
	const firstMonday = 4
	switch p.unit {
	case types.Day:
		return floorTo(days, p.count)
	case types.Week:
		return firstMonday + floorTo(days-firstMonday, 7*p.count)
	case types.Year:
		return calendar.Days(floorTo(yearOf(days), p.count), 1, 1)
	}
	return calendar.Days(1900, 1+floorTo(monthsOf(days)-1900*12, p.count*monthsInUnit[p.unit]), 1)
}

// floorSeconds counts hours from local midnight, and shorter units from 1970.
func (p period) floorSeconds(out, seconds []int64, zone *calendar.Zone) {
	out = out[:len(seconds)]
	switch step := p.count * secondsInUnit[p.unit]; {
	case p.unit != types.Hour:
		for i, n := range seconds {
			out[i] = floorTo(n, step)
		}
	case p.count == 1:
		for i, n := range seconds {
			out[i] = n - calendar.FloorMod(zone.Local(n), 3600)
		}
	default:
		for i, n := range seconds {
			local := zone.Local(n)
			out[i] = zone.Reached(local - calendar.FloorMod(local, secondsPerDay)%step)
		}
	}
}

// bindTicks rounds a DateTime64 to a period of at most seconds.
func (p period) bindTicks(c *scalar.Call, t *types.Type) scalar.Bound {
	if c.Type(0).Kind != types.DateTime64 {
		return c.Illegal(0)
	}
	scale := c.Type(0).Scale
	up, down := types.Pow10[max(t.Scale-scale, 0)], types.Pow10[max(scale-t.Scale, 0)]
	step := p.count * types.Pow10[t.Scale-scaleOfUnit[p.unit]]
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, out := vector.Make[int64](a, t, rows)
		for i, ticks := range vector.Values[int64](args[0]) {
			out[i] = floorTo(calendar.FloorDiv(ticks, down)*up, step)
		}
		return result
	})
}

func toStartOfInterval(c *scalar.Call) scalar.Bound {
	p := period{c.Const(1).Int(0), c.Type(1).Unit}
	if p.count <= 0 || p.count > math.MaxInt32 && p.unit >= types.Second {
		return c.Fail(fault.ArgumentOutOfBound, "the interval must be positive, and of a size that dates can span")
	}
	if !c.Has(2) || c.Type(2).IsString() {
		return p.bind(c, p.resultType(c.ZoneName(2)))
	}
	if c.Type(2).Kind != c.Type(0).Kind {
		return c.Fail(fault.BadArguments, "the origin must have the type of the value")
	}
	unit, count := scalar.TextLiteral(p.unit.String()), scalar.IntLiteral(scalar.Int64, p.count)
	elapsed := c.Apply("age", unit, c.Arg(2), c.Arg(0), scalar.TextLiteral(c.ZoneName(3)))
	whole := c.Apply("minus", elapsed, c.Apply("positiveModulo", elapsed, count))
	return c.Return(c.Apply("add"+p.unit.String()+"s", c.Arg(2), whole, scalar.TextLiteral(c.ZoneName(3))))
}

func timeSlots(c *scalar.Call) scalar.Bound {
	if c.Type(0).Kind != types.DateTime {
		return c.Illegal(0)
	}
	return c.BuildArray(c.Type(0), func(b *vector.Builder, args scalar.Args, row int) {
		start, duration, size := args[0].Int(row), args[1].Int(row), scalar.IntOr(args, 2, row, 1800)
		if size <= 0 || duration < 0 {
			c.Fail(fault.IllegalColumn, "the duration cannot be negative, and the size of a slot must be positive")
		} else if c.RoomForElements(b.Len(), uint64(duration/size)) {
			for slot := start / size; slot <= (start+duration)/size; slot++ {
				b.AppendInt(slot * size)
			}
		}
	})
}

func dateTrunc(c *scalar.Call) scalar.Bound {
	p := period{1, unitNamed(c, 0)}
	return c.Shifted(1, func(c *scalar.Call) scalar.Bound {
		t := p.resultType(c.ZoneName(1))
		if kind := c.Type(0).Kind; kind == types.Date32 || kind == types.DateTime64 {
			if t.IsDate() {
				t.Kind = types.Date32
			} else {
				t.Kind = types.DateTime64
			}
		}
		return p.bind(c, t)
	})
}

var unitNames = func() map[string]types.Unit {
	abbreviations := [...]string{"ns", "us u", "ms", "ss s", "mi n", "hh h", "dd d", "wk ww", "mm m", "qq q", "yyyy yy"}
	units := map[string]types.Unit{}
	for unit := range types.Year + 1 {
		name := strings.ToLower(unit.String())
		for _, spelling := range append(strings.Fields(abbreviations[unit]), name, name+"s") {
			units[spelling] = unit
		}
	}
	return units
}()

func unitNamed(c *scalar.Call, arg int) types.Unit {
	unit, known := unitNames[strings.ToLower(c.Text(arg, ""))]
	if !known {
		c.Fail(fault.BadArguments, "%s is not a unit of time", types.Quote(c.Text(arg, "")))
	}
	return unit
}
