package calendar

import (
	"slices"
	"strings"
)

// MonthNames and WeekdayNames are in English. The week starts on Monday.
var (
	MonthNames   = strings.Fields("January February March April May June July August September October November December")
	WeekdayNames = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
)

// Guesser reads moments in most of the ways that people and programs write them.
type Guesser struct {
	Zone *Zone
	// Now supplies the year where the text has none.
	Now int64
	// MonthFirst reads 01/02/2020 as a day in January.
	MonthFirst bool
}

// reading is a text in the course of being read. Parts of the date are 0 until they are seen.
type reading struct {
	rest                       []byte
	year, month, day           int64
	hour, minute, second, nano int64
	offset                     int64
	hasTime, hasOffset, bad    bool
	meridiem                   string
}

// Parse returns the moment that text spells.
func (g Guesser) Parse(text []byte) (seconds, nanoseconds int64, ok bool) {
	r := reading{rest: text}
	if n, digits := r.number(); digits == 13 && len(r.rest) == 0 {
		return n / 1000, n % 1000 * 1e6, true
	} else if digits == 9 || digits == 10 {
		r.fraction()
		return n, r.nano, len(r.rest) == 0
	}
	r.rest = text
	for r.usualStart(); len(r.rest) > 0 && !r.bad; {
		switch c := r.rest[0]; {
		case isDigit(c):
			r.numeric(g.MonthFirst)
		case isLetter(c):
			r.word()
		case (c == '+' || c == '-') && r.hasTime:
			r.zoneOffset()
		case !r.accept(" ,-/.()"):
			r.bad = true
		}
	}
	return g.resolve(&r)
}

// usualStart reads YYYY-MM-DD hh:mm:ss at once, if the text starts so.
func (r *reading) usualStart() {
	const form = "dddd-dd-dd dd:dd:dd"
	s := r.rest
	if len(s) < len(form) || s[4] != '-' || s[7] != '-' || s[10] != ' ' && s[10] != 'T' || s[13] != ':' || s[16] != ':' || len(s) > len(form) && isDigit(s[len(form)]) {
		return
	}
	var pairs [7]int64
	for i, at := range [...]int{0, 2, 5, 8, 11, 14, 17} {
		if !isDigit(s[at]) || !isDigit(s[at+1]) {
			return
		}
		pairs[i] = int64(s[at]-'0')*10 + int64(s[at+1]-'0')
	}
	r.rest = s[len(form):]
	r.set(&r.year, 100*pairs[0]+pairs[1])
	r.set(&r.month, pairs[2])
	r.set(&r.day, pairs[3])
	r.setClock(pairs[4], pairs[5], pairs[6])
}

func (g Guesser) resolve(r *reading) (seconds, nanoseconds int64, ok bool) {
	if r.bad || r.year == 0 && r.month == 0 && r.day == 0 && !r.hasTime {
		return 0, 0, false
	}
	month, day := max(r.month, 1), max(r.day, 1)
	if r.year == 0 {
		today := FloorDiv(g.Zone.Local(g.Now), SecondsPerDay)
		if r.year, _, _ = Civil(today); Days(r.year, month, day) > today {
			r.year--
		}
	}
	if r.meridiem == "PM" && r.hour < 12 {
		r.hour += 12
	} else if r.meridiem == "AM" && r.hour == 12 {
		r.hour = 0
	}
	if month > 12 || day > 28 && day > DaysInMonth(r.year, month) || r.hour > 24 || r.minute > 59 || r.second > 60 {
		return 0, 0, false
	}
	local := Days(r.year, month, day)*SecondsPerDay + r.hour*3600 + r.minute*60 + r.second
	if r.hasOffset {
		return local - r.offset, r.nano, true
	}
	return g.Zone.Moment(local), r.nano, true
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (r *reading) accept(anyOf string) bool {
	for i := 0; i < len(anyOf) && len(r.rest) > 0; i++ {
		if r.rest[0] == anyOf[i] {
			r.rest = r.rest[1:]
			return true
		}
	}
	return false
}

func (r *reading) number() (n int64, digits int) {
	for ; digits < len(r.rest) && isDigit(r.rest[digits]); digits++ {
		n = n*10 + int64(r.rest[digits]-'0')
	}
	r.rest = r.rest[digits:]
	return n, digits
}

func (r *reading) fraction() {
	if !r.accept(".") {
		return
	}
	for unit := int64(1e8); len(r.rest) > 0 && isDigit(r.rest[0]); unit /= 10 {
		r.nano, r.rest = r.nano+unit*int64(r.rest[0]-'0'), r.rest[1:]
	}
}

// set fills a part of the date, which may be given only once.
func (r *reading) set(part *int64, value int64) {
	r.bad = r.bad || *part != 0 || value == 0
	*part = value
}

func (r *reading) setClock(hour, minute, second int64) {
	r.bad = r.bad || r.hasTime
	r.hour, r.minute, r.second, r.hasTime = hour, minute, second, true
	r.fraction()
}

func (r *reading) numeric(monthFirst bool) {
	n, digits := r.number()
	hasDate := r.year != 0 && r.month != 0 && r.day != 0
	switch {
	case digits == 14:
		r.setClock(n/1e4%100, n/100%100, n%100)
		n /= 1e6
		fallthrough
	case digits == 8:
		r.set(&r.day, n%100)
		n /= 100
		fallthrough
	case digits == 6 && r.year == 0:
		r.set(&r.month, n%100)
		r.set(&r.year, n/100)
	case digits == 6:
		r.setClock(n/1e4, n/100%100, n%100)
	case digits == 4 && hasDate:
		r.setClock(n/100, n%100, 0)
	case digits == 4:
		r.set(&r.year, n)
		r.afterYear()
	case digits > 2:
		r.bad = true
	case r.accept(":"):
		r.afterHour(n)
	case hasDate || r.atMeridiem():
		r.setClock(n, 0, 0)
	case r.day != 0:
		r.set(&r.year, fullYear(n))
	default:
		r.afterDay(n, monthFirst)
	}
}

func fullYear(twoDigits int64) int64 { return 1970 + (twoDigits+30)%100 }

// separatedNumber reads a separator and a number, if both come next.
func (r *reading) separatedNumber() (n int64, digits int) {
	if len(r.rest) > 1 && isDigit(r.rest[1]) && r.accept("-/.") {
		return r.number()
	}
	return 0, 0
}

func (r *reading) afterYear() {
	for _, part := range []*int64{&r.month, &r.day} {
		if n, digits := r.separatedNumber(); digits > 0 {
			r.set(part, n)
		}
	}
}

func (r *reading) afterHour(hour int64) {
	var second int64
	minute, digits := r.number()
	if digits > 0 && r.accept(":") {
		second, digits = r.number()
	}
	r.bad = r.bad || digits == 0
	r.setClock(hour, minute, second)
}

func (r *reading) afterDay(day int64, monthFirst bool) {
	if month, digits := r.separatedNumber(); digits > 0 && r.month != 0 {
		r.set(&r.year, month)
	} else if digits > 0 {
		if month > 12 || monthFirst && day <= 12 {
			day, month = month, day
		}
		r.set(&r.month, month)
	}
	r.set(&r.day, day)
}

func (r *reading) atMeridiem() bool {
	next := strings.ToUpper(strings.TrimLeft(string(r.rest[:min(len(r.rest), 3)]), " "))
	return strings.HasPrefix(next, "AM") || strings.HasPrefix(next, "PM")
}

var namedOffsets = map[string]int64{"Z": 0, "UTC": 0, "GMT": 0, "MSK": 3 * 3600, "MSD": 4 * 3600}

func (r *reading) word() {
	size := 0
	for size < len(r.rest) && isLetter(r.rest[size]) {
		size++
	}
	word := strings.ToUpper(string(r.rest[:size]))
	r.rest = r.rest[size:]
	abbreviates := func(name string) bool { return size >= 3 && size <= len(name) && strings.EqualFold(name[:size], word) }
	if offset, named := namedOffsets[word]; named {
		r.offset, r.hasOffset = offset, true
	} else if month := slices.IndexFunc(MonthNames, abbreviates); month >= 0 {
		r.set(&r.month, int64(month+1))
	} else if word == "AM" || word == "PM" {
		r.meridiem = word
	} else if !slices.Contains([]string{"T", "ST", "ND", "RD", "TH"}, word) && !slices.ContainsFunc(WeekdayNames, abbreviates) {
		r.bad = true
	}
}

func (r *reading) zoneOffset() {
	sign := int64(1)
	if !r.accept("+") && r.accept("-") {
		sign = -1
	}
	var minutes int64
	hours, digits := r.number()
	if digits > 2 {
		hours, minutes = hours/100, hours%100
	} else if r.accept(":") {
		minutes, _ = r.number()
	}
	r.offset, r.hasOffset, r.bad = sign*(hours*3600+minutes*60), true, r.bad || digits == 0 || digits > 4
}
