// Package dates holds the functions of dates and times.
//
// A moment is first brought to local seconds or a local day for the whole block. A function of the day is then looked
// up in a small table, since a block has few distinct days.
package dates

import (
	"math"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	family scalar.Family = "Dates and times"

	ofDate   = "date|datetime, const string?"
	ofMoment = "datetime, const string?"

	secondsPerDay = calendar.SecondsPerDay
	// daysBefore1970 counts from the first day of the year 0.
	daysBefore1970 = 719528
)

func yearOf(days int64) int64 {
	year, _, _ := calendar.Civil(days)
	return year
}

func monthOf(days int64) int64 {
	_, month, _ := calendar.Civil(days)
	return month
}

func dayOf(days int64) int64 {
	_, _, day := calendar.Civil(days)
	return day
}

func quarterOf(days int64) int64 { return (monthOf(days) + 2) / 3 }
func dayOfYear(days int64) int64 { return days - calendar.Days(yearOf(days), 1, 1) + 1 }
func weeksOf(days int64) int64   { return calendar.FloorDiv(days+3, 7) }
func yyyymmdd(days int64) int64  { return yearOf(days)*10000 + monthOf(days)*100 + dayOf(days) }

func monthsOf(days int64) int64 {
	year, month, _ := calendar.Civil(days)
	return 12*year + month - 1
}

func isoYearOf(days int64) int64 {
	year, _ := calendar.ISOWeek(days)
	return year
}

func isoWeekOf(days int64) int64 {
	_, week := calendar.ISOWeek(days)
	return week
}

func init() {
	const cycles, rises = false, true
	for _, part := range []struct {
		names, doc string
		t          *types.Type
		rises      bool
		of         func(days int64) int64
	}{
		{"toYear YEAR", "the year", scalar.UInt16, rises, yearOf},
		{"toQuarter QUARTER", "the quarter, 1 to 4", scalar.UInt8, cycles, quarterOf},
		{"toMonth MONTH", "the month, 1 to 12", scalar.UInt8, cycles, monthOf},
		{"toDayOfMonth DAY DAYOFMONTH", "the day of the month", scalar.UInt8, cycles, dayOf},
		{"toDayOfYear DAYOFYEAR", "the day of the year", scalar.UInt16, cycles, dayOfYear},
		{"toDaysInMonth", "the length of the month", scalar.UInt8, cycles, func(days int64) int64 { return calendar.DaysInMonth(yearOf(days), monthOf(days)) }},
		{"toISOYear", "the year of the ISO week", scalar.UInt16, rises, isoYearOf},
		{"toISOWeek", "the ISO week", scalar.UInt8, cycles, isoWeekOf},
		{"toYYYYMM", "the year and month as one number", scalar.UInt32, rises, func(days int64) int64 { return yyyymmdd(days) / 100 }},
		{"toYYYYMMDD", "the date as one number", scalar.UInt32, rises, yyyymmdd},
		{"toDaysSinceYearZero TO_DAYS", "the days since the year 0 began", scalar.UInt32, rises, func(days int64) int64 { return days + daysBefore1970 }},
		{"toYearNumSinceEpoch", "the years since 1970", scalar.UInt16, rises, func(days int64) int64 { return yearOf(days) - 1970 }},
		{"toMonthNumSinceEpoch", "the months since 1970", scalar.UInt32, rises, func(days int64) int64 { return monthsOf(days) - 1970*12 }},
		{"toRelativeYearNum", "a running count of years", scalar.UInt16, rises, yearOf},
		{"toRelativeQuarterNum", "a running count of quarters", scalar.UInt32, rises, func(days int64) int64 { return monthsOf(days) / 3 }},
		{"toRelativeMonthNum", "a running count of months", scalar.UInt32, rises, func(days int64) int64 { return monthsOf(days) + 1 }},
		{"toRelativeWeekNum", "a running count of weeks", scalar.UInt32, rises, weeksOf},
		{"toRelativeDayNum", "a running count of days", scalar.UInt32, rises, func(days int64) int64 { return days }},
	} {
		family.Add(part.names, ofDate, "Gives "+part.doc+".", func(c *scalar.Call) scalar.Bound {
			bound := ofDay(c, part.t, c.ZoneName(1), part.of)
			if !part.rises {
				bound.Monotonic = nil
			}
			return bound
		}, scalar.AnyCase)
	}
	addWeeks()
	addClockParts()
}

// ofDay returns a function of the local day that never falls.
func ofDay(c *scalar.Call, t *types.Type, zoneName string, of func(days int64) int64) scalar.Bound {
	const slots = 4096
	type entry struct{ day, value int64 }
	var table *[slots]entry // a day's slot is its remainder, so zeroed entries are wrong only in slot 0
	zone := c.Zone(zoneName)
	bound := c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		days := scalar.LocalDays(a, args[0], zone)
		if rows < 16 {
			for i, day := range days {
				days[i] = of(day)
			}
			return scalar.Store(a, t, days)
		}
		if table == nil {
			table = &[slots]entry{{0, of(0)}}
		}
		for i, day := range days {
			slot := &table[day&(slots-1)]
			if slot.day != day {
				*slot = entry{day, of(day)}
			}
			days[i] = slot.value
		}
		return scalar.Store(a, t, days)
	})
	bound.Monotonic = scalar.WithinEpoch(zone)
	return c.Stepwise(bound, zone, secondsPerDay)
}

// ofLocal returns a function that fill computes from local seconds.
func ofLocal(c *scalar.Call, t *types.Type, fill func(out, local []int64)) scalar.Bound {
	zone := c.Zone(c.ZoneName(1))
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		out := vector.Alloc[int64](a, rows)
		fill(out, scalar.LocalSeconds(a, args[0], zone))
		return scalar.Store(a, t, out)
	})
}

func hourOf(local int64) int64   { return calendar.FloorMod(local, secondsPerDay) / 3600 }
func minuteOf(local int64) int64 { return calendar.FloorMod(local, 3600) / 60 }
func secondOf(local int64) int64 { return calendar.FloorMod(local, 60) }

func eachOf(of func(int64) int64) func(out, values []int64) {
	return func(out, values []int64) {
		for i, value := range values {
			out[i] = of(value)
		}
	}
}

func addClockParts() {
	add := func(names, signature, doc string, t *types.Type, fill func(out, local []int64)) {
		family.Add(names, signature, doc, func(c *scalar.Call) scalar.Bound { return ofLocal(c, t, fill) }, scalar.AnyCase)
	}
	family.Add("toHour HOUR", ofMoment, "Gives the hour, 0 to 23.", func(c *scalar.Call) scalar.Bound {
		return c.Stepwise(ofLocal(c, scalar.UInt8, eachOf(hourOf)), c.Zone(c.ZoneName(1)), 3600)
	}, scalar.AnyCase)
	add("toMinute MINUTE", ofMoment, "Gives the minute of the hour.", scalar.UInt8, eachOf(minuteOf))
	add("toSecond SECOND", ofMoment, "Gives the second of the minute.", scalar.UInt8, eachOf(secondOf))
	add("toYYYYMMDDhhmmss", ofDate, "Gives the date and time as one number.", scalar.UInt64, eachOf(func(local int64) int64 {
		return yyyymmdd(calendar.FloorDiv(local, secondsPerDay))*1e6 + hourOf(local)*1e4 + minuteOf(local)*100 + secondOf(local)
	}))
	for names, scale := range map[string]int{"toMillisecond MILLISECOND": 3, "toMicrosecond": 6, "toNanosecond": 9} {
		family.Add(names, ofMoment, "Gives the fraction of the second in that unit.", func(c *scalar.Call) scalar.Bound {
			t := scalar.UInt32
			if scale == 3 {
				t = scalar.UInt16
			}
			return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
				_, nanoseconds := momentAt(args[0], row, nil)
				return nanoseconds / types.Pow10[9-scale]
			})
		}, scalar.AnyCase)
	}
	for name, unit := range map[string]types.Unit{"Hour": types.Hour, "Minute": types.Minute, "Second": types.Second} {
		family.Add("toRelative"+name+"Num", ofDate, "Gives a running count of that unit.", func(c *scalar.Call) scalar.Bound {
			zone := c.Zone(c.ZoneName(1))
			return scalar.RowsOf(c, scalar.UInt32, func(args scalar.Args, row int) int64 {
				seconds, _ := momentAt(args[0], row, zone)
				if unit == types.Hour && zone.Offset(0)%3600 != 0 { // ClickHouse counts from another start in such zones
					return (seconds + secondsPerDay - zone.Offset(0)) / 3600
				}
				return unitsSinceEpoch(unit, seconds, 0, zone)
			})
		})
	}
}

// momentAt returns a row of any date or time type. A date is its first moment in the zone.
func momentAt(v *vector.Vector, row int, zone *calendar.Zone) (seconds, nanoseconds int64) {
	if v.Type.IsDate() {
		return zone.StartOfDay(v.Int(row)), 0
	}
	ticks, unit := v.Int(row), types.Pow10[v.Type.Scale]
	return calendar.FloorDiv(ticks, unit), calendar.FloorMod(ticks, unit) * (1e9 / unit)
}

// weekMode is MySQL's numbering of the ways to count weeks, with ClickHouse's 8 and 9.
type weekMode int64

// weekday counts from the first day of the week.
func (m weekMode) weekday(days int64) int64 { return calendar.Weekday(days + 1 - int64(m&1)) }

func (m weekMode) firstWeek(year int64) int64 {
	newYear := calendar.Days(year, 1, 1)
	latest := [...]int64{0, 3, 0, 3, 3, 0, 3, 0, 6, 6}[m] // weekday on which 1 January still lies in week 1
	if m.weekday(newYear) > latest {
		return newYear - m.weekday(newYear) + 7
	}
	return newYear - m.weekday(newYear)
}

// week gives 0 for the days before a year's first week, unless weeks may cross years.
func (m weekMode) week(days int64, crossYears bool) (year, week int64) {
	year = yearOf(days)
	if crossYears = crossYears || m&2 != 0 || m >= 8; crossYears && days < m.firstWeek(year) {
		year--
	} else if crossYears && days >= m.firstWeek(year+1) {
		year++
	}
	return year, calendar.FloorDiv(days-m.firstWeek(year), 7) + 1
}

func addWeeks() {
	add := func(names, doc string, t *types.Type, of func(mode weekMode, days int64) int64) {
		family.Add(names, "date|datetime|string, const integer?, const string?", doc, func(c *scalar.Call) scalar.Bound {
			mode, zone := weekMode(c.Int(1, 0)), c.ZoneName(2)
			if mode < 0 || mode > 9 {
				return c.Fail(fault.BadArguments, "the mode must be from 0 to 9")
			} else if c.Type(0).IsString() {
				bound, _ := c.Convert(types.DateTime64Of(3, zone))
				return bound
			}
			bound := ofDay(c, t, zone, func(days int64) int64 { return of(mode, days) })
			if t != scalar.Date {
				bound.Monotonic = nil
			}
			return bound
		}, scalar.AnyCase)
	}
	add("toDayOfWeek DAYOFWEEK", "Gives the weekday: from Monday as 1, or by mode Monday 0, Sunday 0 or Sunday 1.", scalar.UInt8, func(mode weekMode, days int64) int64 {
		return calendar.Weekday(days+int64(mode>>1&1)) + [...]int64{1, 0, 0, 1}[mode&3]
	})
	add("toWeek week", "Gives the week of the year, by MySQL's modes.", scalar.UInt8, func(mode weekMode, days int64) int64 {
		_, week := mode.week(days, false)
		return week
	})
	add("toYearWeek yearweek", "Gives the year and the week as one number.", scalar.UInt32, func(mode weekMode, days int64) int64 {
		year, week := mode.week(days, true)
		return year*100 + week
	})
	add("toStartOfWeek", "Rounds down to a Sunday, or with an odd mode a Monday.", scalar.Date, func(mode weekMode, days int64) int64 {
		return clampDate(days - mode.weekday(days))
	})
	add("toLastDayOfWeek", "Rounds up to a Saturday, or with an odd mode a Sunday.", scalar.Date, func(mode weekMode, days int64) int64 {
		return clampDate(days - mode.weekday(days) + 6)
	})
}

func clampDate(days int64) int64 { return min(max(days, 0), math.MaxUint16) }
