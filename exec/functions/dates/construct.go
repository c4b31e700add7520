package dates

import (
	"math"
	"strings"

	"floegate/exec/calendar"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	addClock()
	addUnixTime()
	addMakers()
	family.Add("toTimezone toTimeZone", "datetime, const string", "Shows the same moment in another time zone.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rising(c.Retype(&types.Type{Kind: c.Type(0).Kind, Scale: c.Type(0).Scale, Zone: c.ZoneName(1)}))
	})
	family.Add("timezoneOf timeZoneOf", "datetime", "Gives the name of a value's time zone.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantText(c.Zone(c.Type(0).Zone).Name())
	})
	family.Add("timezoneOffset timeZoneOffset", "datetime", "Gives the seconds east of UTC at a moment.", ofSeconds(scalar.Int32, (*calendar.Zone).Offset))
	family.Add("toTimeWithFixedDate", ofMoment, "Moves a time of day to 1970-01-02.", func(c *scalar.Call) scalar.Bound {
		return ofSeconds(types.DateTimeIn(c.ZoneName(1)), func(zone *calendar.Zone, seconds int64) int64 {
			return zone.Moment(secondsPerDay + calendar.FloorMod(zone.Local(seconds), secondsPerDay))
		})(c)
	})
	family.Add("toUTCTimestamp to_utc_timestamp", "datetime, const string", "Subtracts a zone's offset.", applyOffset(-1), scalar.AnyCase)
	family.Add("fromUTCTimestamp from_utc_timestamp", "datetime, const string", "Adds a zone's offset.", applyOffset(1), scalar.AnyCase)
	family.Add("timestamp", "string, string?", "Parses a DateTime64(6), and adds an optional time of day.", func(c *scalar.Call) scalar.Bound {
		moment := c.Cast(c.Arg(0), types.DateTime64Of(6, ""))
		if c.Has(1) {
			microseconds := c.Apply("reinterpretAsInt64", c.Cast(c.Arg(1), &types.Type{Kind: types.Time64, Scale: 6}))
			moment = c.Apply("addMicroseconds", moment, microseconds)
		}
		return c.Return(moment)
	}, scalar.AnyCase)
	const julianDayOf1970 = 40587
	family.Add("toModifiedJulianDay", "string", "Gives the modified Julian day of a date's text.", func(c *scalar.Call) scalar.Bound {
		days := c.Apply("dateDiff", scalar.TextLiteral("day"), scalar.IntLiteral(scalar.Date, 0), c.Cast(c.Arg(0), types.DateTime64Of(0, "UTC")))
		return c.Return(c.Cast(c.Apply("plus", days, scalar.IntLiteral(scalar.Int32, julianDayOf1970)), scalar.Int32))
	})
	family.Add("fromModifiedJulianDay", "integer", "Gives the text of a modified Julian day.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Cast(c.Apply("addDays", scalar.IntLiteral(scalar.Date32, -julianDayOf1970), c.Arg(0)), scalar.String))
	})
}

func ofSeconds(t *types.Type, of func(zone *calendar.Zone, seconds int64) int64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		zone := c.Zone(c.ZoneName(1))
		return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
			seconds, _ := momentAt(args[0], row, zone)
			return of(zone, seconds)
		})
	}
}

func applyOffset(sign int64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		zone, unit := c.Zone(c.ZoneName(1)), types.Pow10[c.Type(0).Scale]
		return scalar.RowsOf(c, c.Type(0), func(args scalar.Args, row int) int64 {
			return args[0].Int(row) + sign*unit*zone.Offset(calendar.FloorDiv(args[0].Int(row), unit))
		})
	}
}

// addClock registers the functions of the query's start, which is the same on every node.
func addClock() {
	family.Add("now current_timestamp localtimestamp", "const string?", "Gives the moment at which the query began.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantInt(types.DateTimeIn(c.ZoneName(0)), c.Query.Start.Unix())
	}, scalar.AnyCase)
	family.Add("UTCTimestamp UTC_timestamp", "", "Is now, in UTC.", scalar.SameAs("now", scalar.TextLiteral("UTC")), scalar.AnyCase)
	family.Add("now64", "const integer?, const string?", "Is now, with a fraction of a second.", func(c *scalar.Call) scalar.Bound {
		scale := c.Scale(0, 3, 9)
		return scalar.ConstantInt(types.DateTime64Of(scale, c.ZoneName(1)), c.Query.Start.UnixNano()/types.Pow10[9-scale])
	}, scalar.AnyCase)
	for names, ago := range map[string]int64{"today curdate current_date": 0, "yesterday": 1} {
		family.Add(names, "", "Gives that date, as of the query's start.", func(c *scalar.Call) scalar.Bound {
			return scalar.ConstantInt(scalar.Date, c.Zone("").Local(c.Query.Start.Unix())/secondsPerDay-ago)
		}, scalar.AnyCase)
	}
}

func addUnixTime() {
	family.Add("toUnixTimestamp", "date|datetime|string|number, const string?", "Gives the seconds since 1970.", func(c *scalar.Call) scalar.Bound {
		if bound, needed := c.Convert(types.DateTimeIn(c.ZoneName(1))); needed {
			return bound
		}
		return scalar.Rising(c.Retype(scalar.UInt32))
	})
	for name, scale := range map[string]int{"Second": 0, "Milli": 3, "Micro": 6, "Nano": 9} {
		family.Add("toUnixTimestamp64"+name, "datetime", "Gives the time since 1970 in that unit.", func(c *scalar.Call) scalar.Bound {
			if bound, needed := c.Convert(types.DateTime64Of(scale, c.Type(0).Zone)); needed {
				return bound
			}
			return scalar.Rising(c.Retype(scalar.Int64))
		})
		family.Add("fromUnixTimestamp64"+name, "Int64, const string?", "Gives the moment that many units after 1970.", func(c *scalar.Call) scalar.Bound {
			return scalar.Rising(c.Retype(types.DateTime64Of(scale, c.ZoneName(1))))
		})
	}
}

// civil is a local year, month, day, hour, minute and second.
type civil [6]int64

func civilOf(local int64) civil {
	year, month, day := calendar.Civil(calendar.FloorDiv(local, secondsPerDay))
	return civil{year, month, day, hourOf(local), minuteOf(local), secondOf(local)}
}

// stored returns the value of type t for a civil time, or that of 1970 if the date is out of range.
func (v civil) stored(t *types.Type, zone *calendar.Zone) int64 {
	days := calendar.Days(v[0], v[1], v[2])
	if v[1] < 1 || v[1] > 12 || v[2] < 1 || v[2] > 31 || days < calendar.FirstDate32 || days > calendar.LastDate32 || t.Kind == types.Date && days != clampDate(days) {
		return 0
	} else if t.IsDate() {
		return days
	}
	seconds := zone.Moment(days*secondsPerDay + v[3]*3600 + v[4]*60 + v[5])
	if t.Kind == types.DateTime {
		return min(max(seconds, 0), math.MaxUint32)
	}
	return seconds * types.Pow10[t.Scale]
}

func civilArguments(args scalar.Args, row int) (v civil) {
	for i := range min(len(args), len(v)) {
		v[i] = args[i].Int(row)
	}
	return v
}

func civilDigits(n int64) civil {
	return civil{n / 1e10, n / 1e8 % 100, n / 1e6 % 100, n / 1e4 % 100, n / 100 % 100, n % 100}
}

func addMakers() {
	for suffix, t := range map[string]*types.Type{"Date": scalar.Date, "Date32": scalar.Date32} {
		family.Add("make"+suffix, "Int64, Int64, Int64?", "Gives the date of a year, month and day, or of a year and day.", func(c *scalar.Call) scalar.Bound {
			return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
				v := civilArguments(args, row)
				if len(args) == 2 && v[1] >= 1 && v[1] <= 366 {
					v = civilOf(calendar.Days(v[0], 1, v[1]) * secondsPerDay)
				}
				return v.stored(t, nil)
			})
		}, scalar.AnyCase)
		family.Add("YYYYMMDDTo"+suffix, "Int64", "Gives the date that a number's digits spell.", func(c *scalar.Call) scalar.Bound {
			return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 { return civilDigits(args[0].Int(row)*1e6).stored(t, nil) })
		})
	}
	family.Add("fromDaysSinceYearZero FROM_DAYS", "Int64", "Is the inverse of toDaysSinceYearZero.", func(c *scalar.Call) scalar.Bound {
		return scalar.RowsOf(c, scalar.Date, func(args scalar.Args, row int) int64 { return args[0].Int(row) - daysBefore1970 })
	}, scalar.AnyCase)
	fields := strings.Repeat("Int64, ", 6)
	family.Add("makeDateTime", fields+"const string?", "Gives the moment of a year, month, day, hour, minute and second.", func(c *scalar.Call) scalar.Bound {
		t := types.DateTimeIn(c.ZoneName(6))
		zone := c.Zone(t.Zone)
		return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 { return civilArguments(args, row).stored(t, zone) })
	})
	family.Add("makeDateTime64", fields+"Int64?, const integer?, const string?", "Is makeDateTime, with a fraction and a scale.", func(c *scalar.Call) scalar.Bound {
		t := types.DateTime64Of(c.Scale(7, 3, 9), c.ZoneName(8))
		zone := c.Zone(t.Zone)
		return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
			return civilArguments(args, row).stored(t, zone) + min(max(scalar.IntOr(args, 6, row, 0), 0), types.Pow10[t.Scale]-1)
		})
	})
	family.Add("YYYYMMDDhhmmssToDateTime", "Int64, const string?", "Gives the moment that a number's digits spell.", func(c *scalar.Call) scalar.Bound {
		return fromDigits(c, types.DateTimeIn(c.ZoneName(1)))
	})
	family.Add("YYYYMMDDhhmmssToDateTime64", "Float64, const integer?, const string?", "Is the same, with a fraction.", func(c *scalar.Call) scalar.Bound {
		return fromDigits(c, types.DateTime64Of(c.Scale(1, 3, 9), c.ZoneName(2)))
	})
	for field, name := range []string{"Year", "Month", "Day", "Hour", "Minute", "Second"} {
		family.Add("change"+name, "date|datetime, Int64", "Replaces the "+strings.ToLower(name)+".", changeField(field))
	}
}

func fromDigits(c *scalar.Call, t *types.Type) scalar.Bound {
	zone := c.Zone(t.Zone)
	return scalar.RowsOf(c, t, func(args scalar.Args, row int) int64 {
		whole, fraction := math.Modf(args[0].Float(row))
		return civilDigits(int64(whole)).stored(t, zone) + int64(math.Round(fraction*math.Pow10(t.Scale)))
	})
}

func changeField(field int) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		t := c.Type(0)
		if field >= 3 {
			t = shiftedType(t, types.Hour, t.Zone)
		}
		zone := c.Zone(t.Zone)
		return c.Build(t, func(b *vector.Builder, args scalar.Args, row int) {
			seconds, nanoseconds := momentAt(args[0], row, zone)
			v := civilOf(zone.Local(seconds))
			v[field] = args[1].Int(row)
			b.AppendInt(v.stored(t, zone) + nanoseconds/types.Pow10[9-t.Scale])
		})
	}
}
