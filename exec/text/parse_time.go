package text

import (
	"math"
	"time"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The first and last day of Date32.
const (
	firstDate32 = -25567
	lastDate32  = 120529
)

// cursor is text that is being consumed.
type cursor []byte

func isDigit(c byte) bool { return c-'0' <= 9 }

func (c *cursor) accept(want byte) bool {
	if len(*c) == 0 || (*c)[0] != want {
		return false
	}
	*c = (*c)[1:]
	return true
}

// digits reads a number of at most that many digits, and returns how many it had.
func (c *cursor) digits(most int) (n int64, count int) {
	for _, digit := range (*c)[:min(most, len(*c))] {
		if !isDigit(digit) {
			break
		}
		n, count = n*10+int64(digit-'0'), count+1
	}
	*c = (*c)[count:]
	return n, count
}

// fraction reads an optional point and digits as ticks of 10^-scale.
func (c *cursor) fraction(scale int) int64 {
	if !c.accept('.') {
		return 0
	}
	ticks, count := c.digits(scale)
	c.digits(math.MaxInt)
	return ticks * types.Pow10[scale-count]
}

func (c *cursor) dateSeparator() bool { return c.accept('-') || c.accept('/') || c.accept('.') }

// date reads YYYY-M-D or YYYYMMDD. An impossible month or day gives 1970-01-01, and February 31 runs on into March.
func (c *cursor) date(strict bool) (days int64, ok bool) {
	year, month, day, ok := c.dateFields()
	if !ok {
		return 0, false
	}
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, !strict
	}
	return calendar.Days(year, month, day), !strict || day <= 28 || day <= calendar.DaysInMonth(year, month)
}

func (c *cursor) dateFields() (year, month, day int64, ok bool) {
	if s := *c; len(s) >= len(time.DateOnly) && isDigit(s[0]) && isDigit(s[1]) {
		if year, month, day, ok = threePairs(s[2:], '-'); ok {
			*c = s[len(time.DateOnly):]
			return year + 100*int64(10*(s[0]-'0')+s[1]-'0'), month, day, true
		}
	}
	year, yearDigits := c.digits(4)
	separated := c.dateSeparator()
	month, monthDigits := c.digits(2)
	if yearDigits != 4 || monthDigits == 0 || c.dateSeparator() != separated {
		return 0, 0, 0, false
	}
	day, dayDigits := c.digits(2)
	return year, month, day, dayDigits == 2 || separated && dayDigits > 0
}

// clock reads h:mm[:ss] as seconds.
func (c *cursor) clock(mostHours int64) (seconds int64, ok bool) {
	hour, minute, seconds, ok := threePairs(*c, ':')
	if ok {
		*c = (*c)[len(time.TimeOnly):]
	} else {
		var digits int
		if hour, digits = c.digits(3); digits == 0 || !c.accept(':') {
			return 0, false
		}
		if minute, digits = c.digits(2); digits > 0 && c.accept(':') {
			seconds, digits = c.digits(2)
		} else {
			seconds = 0
		}
		ok = digits > 0
	}
	return hour*3600 + minute*60 + seconds, ok && hour <= mostHours && minute < 60 && seconds <= 60
}

// offset reads Z, UTC or ±hh[[:]mm] as seconds east of Greenwich.
func (c *cursor) offset() (seconds int64, ok bool) {
	c.accept(' ')
	if string(*c) == "Z" || string(*c) == "UTC" {
		*c = nil
		return 0, true
	}
	sign := int64(1)
	if c.accept('-') {
		sign = -1
	} else if !c.accept('+') {
		return 0, false
	}
	hours, digits := c.digits(2)
	c.accept(':')
	minutes, _ := c.digits(2)
	return sign * (hours*3600 + minutes*60), digits > 0 && len(*c) == 0
}

// FromLocal returns the moment at which a zone's clocks showed local, in seconds since 1970: the first if there were two.
func FromLocal(local int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return local
	}
	before := offsetAt(zone, local-secondsPerDay)
	if offsetAt(zone, local-before) == before {
		return local - before
	}
	return local - offsetAt(zone, local+secondsPerDay)
}

// ParseDateTime reads a date with an optional time and offset, or a Unix time, as seconds and ticks of 10^-scale.
func ParseDateTime(s []byte, scale int, zone *time.Location, strict bool) (seconds, fraction int64, ok bool) {
	c := cursor(s)
	if len(s) > 4 && isDigit(s[4]) {
		seconds, _ = c.digits(types.MaxShortDecimal)
		if len(c) == 0 && scale > 0 && seconds >= (lastDate32+1)*secondsPerDay { // too late for seconds, so ticks
			return seconds / types.Pow10[scale], seconds % types.Pow10[scale], true
		}
		fraction = c.fraction(scale)
		return seconds, fraction, len(c) == 0
	}
	days, ok := c.date(strict)
	if ok && (c.accept(' ') || c.accept('T')) {
		seconds, ok = c.clock(24)
		fraction = c.fraction(scale)
	}
	if seconds += days * secondsPerDay; !ok || len(c) == 0 {
		return FromLocal(seconds, zone), fraction, ok
	}
	offset, ok := c.offset()
	return seconds - offset, fraction, ok
}

func dateParser(t *types.Type, options Options) Parser {
	first, last, strict := int64(0), int64(math.MaxUint16), options.Strict
	if t.Kind == types.Date32 {
		first, last = firstDate32, lastDate32
	}
	if t.Kind == types.Date32 && (strict || options.AnyYear) {
		first, last = math.MinInt32, math.MaxInt32
	}
	return func(b *vector.Builder, s []byte) error {
		c := cursor(s)
		days, ok := c.date(strict)
		if ok && (c.accept(' ') || c.accept('T')) && !strict {
			_, _, ok = ParseDateTime(s, 0, time.UTC, false)
			c = nil
		}
		if !ok || len(c) > 0 || strict && (days < first || days > last || !isDigit(s[len(s)-1])) {
			return cannotParse(fault.CannotParseDate, s, t)
		}
		b.AppendInt(min(max(days, first), last))
		return nil
	}
}

func dateTimeParser(t *types.Type, options Options) Parser {
	zone, unit := t.Location(options.zone()), types.Pow10[t.Scale]
	return func(b *vector.Builder, s []byte) error {
		seconds, fraction, ok := ParseDateTime(s, t.Scale, zone, options.Strict)
		switch {
		case !ok || options.Strict && t.Kind == types.DateTime && seconds != int64(uint32(seconds)):
			return cannotParse(fault.CannotParseDateTime, s, t)
		case t.Kind == types.DateTime:
			seconds = min(max(seconds, 0), math.MaxUint32)
		case seconds > (math.MaxInt64-fraction)/unit || seconds < math.MinInt64/unit:
			return cannotParse(fault.DecimalOverflow, s, t)
		}
		b.AppendInt(seconds*unit + fraction)
		return nil
	}
}

func durationParser(t *types.Type) Parser {
	return func(b *vector.Builder, s []byte) error {
		c, sign := cursor(s), int64(1)
		if c.accept('-') {
			sign = -1
		}
		seconds, ok := c.clock(999)
		ticks := seconds*types.Pow10[t.Scale] + c.fraction(t.Scale)
		if !ok || len(c) > 0 {
			return cannotParse(fault.CannotParseDateTime, s, t)
		}
		b.AppendInt(sign * ticks)
		return nil
	}
}
