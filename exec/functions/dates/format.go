package dates

import (
	"math/bits"
	"slices"
	"strings"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	const formatted = "date|datetime, const string, const string?"
	family.Add("formatDateTime DATE_FORMAT", formatted, "Writes a moment in a format of percent codes.", formatWith(percentLayout), scalar.AnyCase)
	family.Add("formatDateTimeInJodaSyntax", formatted, "Writes a moment in a Joda format.", formatWith(jodaLayout))
	for names, formatter := range map[string]string{"fromUnixTimestamp FROM_UNIXTIME": "formatDateTime", "fromUnixTimestampInJodaSyntax": "formatDateTimeInJodaSyntax"} {
		family.Add(names, "integer|date|datetime, const string?, const string?", "Gives the moment of a Unix time, as text if there is a format.", func(c *scalar.Call) scalar.Bound {
			terms := c.Terms(0)
			if c.Type(0).IsInteger() {
				terms[0] = c.Cast(terms[0], types.DateTimeIn(""))
			}
			if !c.Has(1) {
				return c.Return(terms[0])
			}
			return c.Return(c.Apply(formatter, terms...))
		}, scalar.AnyCase)
	}
	family.Add("monthName", "date|datetime", "Gives the English name of the month.", scalar.SameAs("formatDateTime", scalar.TextLiteral("%M")))
	family.Add("dateName", "const string, date|datetime, const string?", "Gives the named part of a moment as text.", func(c *scalar.Call) scalar.Bound {
		part, known := namedFields[strings.ToLower(c.Text(0, ""))]
		if !known {
			return c.Fail(fault.BadArguments, "unknown part of a date")
		}
		return c.Shifted(1, func(c *scalar.Call) scalar.Bound { return layout{elements: []element{{field: part}}}.bindFormat(c, 1) })
	}, scalar.AnyCase)
}

var namedFields = map[string]field{
	"year": year, "quarter": quarter, "month": monthName, "week": week, "dayofyear": dayInYear, "day": dayInMonth,
	"weekday": weekdayName, "hour": hour, "minute": minute, "second": second,
}

func formatWith(parse func(*scalar.Call, string) layout) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound { return parse(c, c.Text(1, "")).bindFormat(c, 2) }
}

// localTime is a moment as a zone shows it.
type localTime struct {
	civil
	day, nanoseconds, offset int64
	zone                     *calendar.Zone
}

func (l layout) bindFormat(c *scalar.Call, zoneArg int) scalar.Bound {
	zone := c.Zone(c.ZoneName(zoneArg))
	if !slices.ContainsFunc(l.elements, element.needsMoment) {
		return l.formatByDay(c, zone)
	}
	t := localTime{civil: civilOf(0), zone: zone}
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		seconds, nanoseconds := momentAt(args[0], row, zone)
		local := zone.Local(seconds)
		if day := calendar.FloorDiv(local, secondsPerDay); day != t.day {
			t.civil, t.day = civilOf(local), day
		}
		t.civil[3], t.civil[4], t.civil[5], t.nanoseconds, t.offset = hourOf(local), minuteOf(local), secondOf(local), nanoseconds, local-seconds
		for _, e := range l.elements {
			out = t.append(out, e)
		}
		return out
	})
}

// needsMoment reports whether an element is neither the same all day nor two digits of the clock.
func (e element) needsMoment() bool {
	if e.field == hour || e.field == minute || e.field == second {
		return e.width != 2
	}
	return hour <= e.field && e.field <= utcOffset
}

// dayText is a layout written out for midnight of one day.
type dayText struct {
	day  int64
	text []byte
	// clock says where each of the hour, minute and second goes.
	clock []clockDigits
}

type clockDigits struct {
	at    int
	field field
}

func (l layout) writeDay(d *dayText, day int64, zone *calendar.Zone) {
	t := localTime{civil: civilOf(day * secondsPerDay), day: day, zone: zone}
	*d = dayText{day, slices.Grow(d.text[:0], simd.Slack), d.clock[:0]}
	for _, e := range l.elements {
		if e.field == hour || e.field == minute || e.field == second {
			d.clock = append(d.clock, clockDigits{len(d.text), e.field})
		}
		d.text = t.append(d.text, e)
	}
}

// formatByDay writes each day once, and for a row only copies that and sets the clock.
func (l layout) formatByDay(c *scalar.Call, zone *calendar.Zone) scalar.Bound {
	var days []dayText
	var locals []int64
	write := c.Write(func(out []byte, _ scalar.Args, row int) []byte {
		day := calendar.FloorDiv(locals[row], secondsPerDay)
		d, start := &days[int(day)&(len(days)-1)], len(out)
		if d.day != day || d.text == nil {
			l.writeDay(d, day, zone)
		}
		out = simd.Append(out, d.text[:cap(d.text)], 0, uint32(len(d.text)))
		seconds := uint32(locals[row] - day*secondsPerDay)
		clock := [...]uint32{hour: seconds / 3600, minute: seconds / 60 % 60, second: seconds % 60}
		for _, digits := range d.clock {
			n := clock[digits.field]
			out[start+digits.at], out[start+digits.at+1] = '0'+byte(n/10), '0'+byte(n%10)
		}
		return out
	})
	return c.Block(scalar.String, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		if size := 1 << min(bits.Len(uint(rows)), 12); size > len(days) {
			days = make([]dayText, size)
		}
		locals = scalar.LocalSeconds(a, args[0], zone)
		result, err := write.Run(a, args, rows)
		c.Check(err)
		return result
	})
}

func abbreviated(name string, width int) string {
	if width > 0 {
		return name[:width]
	}
	return name
}

func (t *localTime) append(out []byte, e element) []byte {
	switch e.field {
	case literalText:
		if len(e.text) == 1 {
			return append(out, e.text[0])
		}
		return append(out, e.text...)
	case monthName:
		return append(out, abbreviated(calendar.MonthNames[t.civil[1]-1], e.width)...)
	case weekdayName:
		return append(out, abbreviated(calendar.WeekdayNames[calendar.Weekday(t.day)], e.width)...)
	case meridiem:
		return append(out, "AP"[t.civil[3]/12], 'M')
	case era:
		return append(out, "AD"...)
	case zoneName:
		return append(out, t.zone.Name()...)
	case fraction:
		out = text.AppendPadded(out, uint64(t.nanoseconds/types.Pow10[max(9-e.width, 0)]), min(e.width, 9))
		return append(out, "000000000"[:max(e.width-9, 0)]...)
	case utcOffset:
		minutes := max(t.offset, -t.offset) / 60
		return text.AppendPadded(append(out, "+-"[t.offset>>63&1]), uint64(minutes/60*100+minutes%60), 4)
	}
	switch n := uint64(max(t.number(e.field), 0)); {
	case e.width == 2 && n < 100:
		return append(out, '0'+byte(n/10), '0'+byte(n%10))
	case e.width > 0 && n < uint64(types.Pow10[e.width]):
		return text.AppendPadded(out, n, e.width)
	default:
		return text.AppendUint(out, n)
	}
}

func (t *localTime) number(f field) int64 {
	switch f {
	case year:
		return t.civil[0]
	case yearOfCentury:
		return t.civil[0] % 100
	case century:
		return t.civil[0] / 100
	case weekYear:
		return isoYearOf(t.day)
	case weekYearOfCentury:
		return isoYearOf(t.day) % 100
	case quarter:
		return quarterOf(t.day)
	case month:
		return t.civil[1]
	case week:
		return isoWeekOf(t.day)
	case dayInMonth:
		return t.civil[2]
	case dayInYear:
		return dayOfYear(t.day)
	case weekdayFromMonday:
		return calendar.Weekday(t.day) + 1
	case weekdayFromSunday:
		return calendar.Weekday(t.day + 1)
	case hour:
		return t.civil[3]
	case hourFrom1:
		return (t.civil[3]+23)%24 + 1
	case halfDayHour:
		return t.civil[3] % 12
	case halfDayHourFrom1:
		return (t.civil[3]+11)%12 + 1
	case minute:
		return t.civil[4]
	}
	return t.civil[5]
}
