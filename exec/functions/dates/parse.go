package dates

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// momentParser reads the whole of a text.
type momentParser func(s []byte) (seconds, nanoseconds int64, ok bool)

func init() {
	const guessed, laidOut = "Parses a moment in almost any form", "Parses a moment in a format"
	addParsers("parseDateTimeBestEffort", "string, const string?", guessed, bestEffort(false, false))
	addParsers("parseDateTime32BestEffort", "string, const string?", guessed, bestEffort(false, false))
	addParsers("parseDateTimeBestEffortUS", "string, const string?", guessed+", month first", bestEffort(false, true))
	addParsers("parseDateTime64BestEffort", "string, const integer?, const string?", guessed, bestEffort(true, false))
	addParsers("parseDateTime64BestEffortUS", "string, const integer?, const string?", guessed+", month first", bestEffort(true, true))
	const withFormat = "string, const string?, const string?"
	addParsers("parseDateTime", withFormat, laidOut+" of percent codes", byLayout(percentLayout, "%F %T", false))
	addParsers("parseDateTime64", withFormat, laidOut+" of percent codes", byLayout(percentLayout, "%F %T.%f", true))
	addParsers("parseDateTimeInJodaSyntax", withFormat, laidOut+" of Joda's", byLayout(jodaLayout, "yyyy-MM-dd HH:mm:ss", false))
	addParsers("parseDateTime64InJodaSyntax", withFormat, laidOut+" of Joda's", byLayout(jodaLayout, "yyyy-MM-dd HH:mm:ss", true))
	family.Add("str_to_date", withFormat, "Is parseDateTimeOrNull.", scalar.SameAs("parseDateTimeOrNull"), scalar.AnyCase)
}

func addParsers(name, signature, doc string, prepare func(*scalar.Call) (*types.Type, momentParser)) {
	for suffix, ending := range map[string]string{"": ".", "OrNull": ", or gives NULL.", "OrZero": ", or gives the start of 1970."} {
		family.Add(name+suffix, signature, doc+ending, func(c *scalar.Call) scalar.Bound {
			t, parse := prepare(c)
			return c.Build(t.WithNullable(suffix == "OrNull"), func(b *vector.Builder, args scalar.Args, row int) {
				seconds, nanoseconds, ok := parse(args[0].Bytes(row))
				if ok && scalar.AppendMoment(b, seconds, nanoseconds) == nil {
					return
				}
				if b.AppendDefault(); suffix == "" {
					c.Fail(fault.CannotParseDateTime, "cannot parse %.100s as %s", text.AppendQuoted(nil, args[0].Bytes(row)), t)
				}
			})
		})
	}
}

func bestEffort(scaled, monthFirst bool) func(*scalar.Call) (*types.Type, momentParser) {
	return func(c *scalar.Call) (t *types.Type, _ momentParser) {
		if scaled {
			t = types.DateTime64Of(c.Scale(1, 3, 9), c.ZoneName(2))
		} else {
			t = types.DateTimeIn(c.ZoneName(1))
		}
		return t, calendar.Guesser{Zone: c.Zone(t.Zone), Now: c.Query.Start.Unix(), MonthFirst: monthFirst}.Parse
	}
}

func byLayout(parse func(*scalar.Call, string) layout, usual string, scaled bool) func(*scalar.Call) (*types.Type, momentParser) {
	return func(c *scalar.Call) (*types.Type, momentParser) {
		l, zone := parse(c, c.Text(1, usual)), c.Zone(c.ZoneName(2))
		t := types.DateTimeIn(zone.Name())
		if scaled {
			t = types.DateTime64Of(6, zone.Name())
		}
		if scaled && l.lenient {
			at := slices.IndexFunc(l.elements, func(e element) bool { return e.field == fraction })
			if t.Scale = 0; at >= 0 {
				t.Scale = min(l.elements[at].width, 9)
			}
		}
		return t, func(s []byte) (int64, int64, bool) {
			r := reader{rest: s, zone: zone}
			for i, e := range l.elements {
				crowded := i+1 < len(l.elements) && l.elements[i+1].field != literalText
				if !r.read(e, l.lenient && !crowded) {
					return 0, 0, false
				}
			}
			seconds, ok := r.moment()
			return seconds, r.values[fraction], ok && (scaled || 0 <= seconds && seconds <= math.MaxUint32)
		}
	}
}

// reader collects the fields of a text.
type reader struct {
	rest   []byte
	values [fieldCount]int64
	seen   [fieldCount]bool
	zone   *calendar.Zone
}

func (r *reader) digits(least, most int) (n int64, count int, ok bool) {
	for ; count < min(most, len(r.rest)) && r.rest[count]-'0' <= 9; count++ {
		n = n*10 + int64(r.rest[count]-'0')
	}
	r.rest = r.rest[count:]
	return n, count, count >= least
}

func (r *reader) oneOf(names []string, width int) (index int64, ok bool) {
	for i, name := range names {
		if name = abbreviated(name, width); len(r.rest) >= len(name) && bytes.EqualFold(r.rest[:len(name)], []byte(name)) {
			r.rest = r.rest[len(name):]
			return int64(i), true
		}
	}
	return 0, false
}

// read consumes one element. A flexible number may have more or fewer digits than its width.
func (r *reader) read(e element, flexible bool) (ok bool) {
	value := &r.values[e.field]
	switch r.seen[e.field] = true; e.field {
	case literalText:
		r.rest, ok = bytes.CutPrefix(r.rest, []byte(e.text))
	case monthName:
		*value, ok = r.oneOf(calendar.MonthNames, e.width)
		r.values[month], r.seen[month] = *value+1, true
	case weekdayName:
		*value, ok = r.oneOf(calendar.WeekdayNames, e.width)
	case meridiem:
		*value, ok = r.oneOf([]string{"AM", "PM"}, 0)
	case era:
		_, ok = r.oneOf([]string{"AD"}, 0)
	case zoneName:
		location, err := types.LoadZone(string(r.rest))
		if ok = err == nil; ok {
			r.zone, r.rest = calendar.ZoneOf(location), nil
		}
	case utcOffset:
		negative, signed := r.oneOf([]string{"+", "-"}, 0)
		hours, _, hasHours := r.digits(2, 2)
		r.oneOf([]string{":"}, 0)
		minutes, _, hasMinutes := r.digits(2, 2)
		*value, ok = (1-2*negative)*(hours*3600+minutes*60), signed && hasHours && hasMinutes
	case fraction:
		n, count, found := r.digits(1, min(e.width, 9))
		*value, ok = n*types.Pow10[9-count], found
	default:
		least, most := e.width, e.width
		if flexible || e.field == dayInMonth && e.width == 1 {
			least, most = 1, max(e.width, 4)
		}
		*value, _, ok = r.digits(least, most)
	}
	return ok
}

func (r *reader) valueOr(f field, absent int64) int64 {
	if r.seen[f] {
		return r.values[f]
	}
	return absent
}

func (r *reader) moment() (seconds int64, ok bool) {
	v := r.values
	y, m, d := r.valueOr(year, 1970), r.valueOr(month, 1), r.valueOr(dayInMonth, 1)
	if r.seen[yearOfCentury] {
		y = 1970 + (v[yearOfCentury]+30)%100
	}
	days := calendar.Days(y, m, d) + r.valueOr(dayInYear, 1) - 1
	if r.seen[weekYear] {
		days = weekMode(3).firstWeek(v[weekYear]) + 7*(r.valueOr(week, 1)-1) + r.valueOr(weekdayFromMonday, v[weekdayName]+1) - 1
	}
	hours := cmp.Or(v[hour], v[hourFrom1]%24)
	if !r.seen[hour] && !r.seen[hourFrom1] {
		hours = cmp.Or(v[halfDayHour], v[halfDayHourFrom1])%12 + 12*v[meridiem]
	}
	ok = len(r.rest) == 0 && m >= 1 && m <= 12 && d >= 1 && d <= calendar.DaysInMonth(y, m) && v[dayInYear] <= 366 &&
		hours < 24 && v[halfDayHourFrom1] <= 12 && v[minute] < 60 && v[second] < 60
	local := days*secondsPerDay + hours*3600 + v[minute]*60 + v[second]
	if r.seen[utcOffset] {
		return local - v[utcOffset], ok
	}
	return r.zone.Moment(local), ok
}
