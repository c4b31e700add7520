package filter

import (
	"fmt"
	"strings"
	"time"
)

// dateTime has the methods of Joda's DateTime that filters use.
type dateTime struct {
	time.Time
	dateOnly bool
}

func (d dateTime) value() value {
	if d.dateOnly {
		return value{date: &d, text: d.Format(time.DateOnly)}
	}
	return value{date: &d, text: d.Format("2006-01-02T15:04:05.000Z07:00")}
}

func (d dateTime) dayOfWeek() int { return (int(d.Weekday())+6)%7 + 1 }

// addMonths keeps the day within the new month, where Go would run over into the next.
func (d dateTime) addMonths(months int) time.Time {
	lastDay := time.Date(d.Year(), d.Month()+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return d.AddDate(0, months, min(lastDay-d.Day(), 0))
}

func (d dateTime) add(unit string, n int) (time.Time, bool) {
	if months := map[string]int{"Years": 12, "Months": 1}[unit]; months > 0 {
		return d.addMonths(n * months), true
	}
	if days := map[string]int{"Weeks": 7, "Days": 1}[unit]; days > 0 {
		return d.AddDate(0, 0, n*days), true
	}
	length := map[string]time.Duration{"Hours": time.Hour, "Minutes": time.Minute, "Seconds": time.Second, "Millis": time.Millisecond}[unit]
	return d.Add(time.Duration(n) * length), length > 0
}

// field returns a field's value, and the unit in which it changes.
func (d dateTime) field(name string) (n int, unit string, known bool) {
	weekYear, week := d.ISOWeek()
	field, known := map[string]struct {
		n    int
		unit string
	}{
		"Year": {d.Year(), "Years"}, "MonthOfYear": {int(d.Month()), "Months"}, "DayOfMonth": {d.Day(), "Days"},
		"DayOfYear": {d.YearDay(), "Days"}, "DayOfWeek": {d.dayOfWeek(), "Days"}, "WeekOfWeekyear": {week, "Weeks"},
		"Weekyear": {weekYear, ""}, "HourOfDay": {d.Hour(), "Hours"}, "MinuteOfHour": {d.Minute(), "Minutes"},
		"SecondOfMinute": {d.Second(), "Seconds"}, "MillisOfSecond": {d.Nanosecond() / 1e6, "Millis"}, "Millis": {int(d.UnixMilli()), "Millis"},
	}[name]
	return field.n, field.unit, known
}

func (d dateTime) with(name string, n int) (time.Time, bool) {
	if name == "HourOfDay" { // by the clock, which may change during the day
		changed := time.Date(d.Year(), d.Month(), d.Day(), n, d.Minute(), d.Second(), d.Nanosecond(), d.Location())
		return changed, changed.Hour() == n
	}
	old, unit, _ := d.field(name)
	changed, known := d.add(unit, n-old)
	reached, _, _ := dateTime{Time: changed}.field(name)
	return changed, known && reached == n
}

func (v value) call(method string, args []value) (value, error) {
	unknown := fmt.Errorf("there is no method %s for this value and these arguments", method)
	if method == "toString" && len(args) == 0 {
		return value{text: v.text}, nil
	}
	if v.date == nil {
		return v, unknown
	}
	d, ok := *v.date, true
	rest := strings.TrimLeft(method, "abcdefghijklmnopqrstuvwxyz")
	switch verb := strings.TrimSuffix(method, rest); {
	case len(args) == 1 && method == "toString":
		text, err := d.format(args[0].text)
		return value{text: text}, err
	case len(args) == 0 && verb == "get":
		var n int
		if n, _, ok = d.field(rest); ok {
			return integer(n), nil
		}
	case len(args) == 0 && (method == "withTimeAtStartOfDay" || method == "toLocalDate"):
		d = dateTime{time.Date(d.Year(), d.Month(), d.Day(), 0, 0, 0, 0, d.Location()), method == "toLocalDate"}
	case len(args) != 1 || args[0].number == nil:
		ok = false
	case verb == "plus":
		d.Time, ok = d.add(rest, *args[0].number)
	case verb == "minus":
		d.Time, ok = d.add(rest, -*args[0].number)
	default:
		d.Time, ok = d.with(rest, *args[0].number)
		ok = ok && verb == "with"
	}
	if !ok {
		return v, unknown
	}
	return d.value(), nil
}

var patternFields = map[byte]string{
	'y': "Year", 'Y': "Year", 'x': "Weekyear", 'w': "WeekOfWeekyear", 'e': "DayOfWeek", 'D': "DayOfYear", 'M': "MonthOfYear",
	'd': "DayOfMonth", 'H': "HourOfDay", 'm': "MinuteOfHour", 's': "SecondOfMinute",
}

var patternLayouts = map[string]string{
	"MMM": "Jan", "MMMM": "January", "E": "Mon", "EE": "Mon", "EEE": "Mon", "EEEE": "Monday", "a": "PM", "h": "3", "hh": "03",
	"Z": "-0700", "ZZ": "-07:00", "z": "MST", "yy": "06", "YY": "06",
}

// format applies a pattern of Joda's DateTimeFormat.
func (d dateTime) format(pattern string) (string, error) {
	var out strings.Builder
	for quoting := false; pattern != ""; {
		c := pattern[0]
		run := pattern[:len(pattern)-len(strings.TrimLeft(pattern, pattern[:1]))]
		switch isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'; {
		case c == '\'':
			out.WriteString(run[:len(run)/2])
			quoting = quoting != (len(run)%2 == 1)
		case quoting || !isLetter:
			run = pattern[:1]
			out.WriteString(run)
		case patternLayouts[run] != "":
			out.WriteString(d.Format(patternLayouts[run]))
		case patternFields[c] != "":
			n, _, _ := d.field(patternFields[c])
			fmt.Fprintf(&out, "%0*d", len(run), n)
		case c == 'S' && len(run) <= 3:
			out.WriteString(d.Format(".000")[1:][:len(run)])
		default:
			return "", fmt.Errorf("the date pattern %s is not supported", run)
		}
		pattern = pattern[len(run):]
	}
	return out.String(), nil
}
