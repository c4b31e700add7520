package dates

import (
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
)

// field is a part of a moment that a layout can name.
type field uint8

const (
	literalText field = iota
	year
	yearOfCentury
	century
	weekYear
	weekYearOfCentury
	quarter
	month
	monthName
	week
	dayInMonth
	dayInYear
	weekdayFromMonday // 1 to 7
	weekdayFromSunday // 0 to 6
	weekdayName
	hour
	hourFrom1
	halfDayHour
	halfDayHourFrom1
	meridiem
	minute
	second
	fraction
	utcOffset
	zoneName
	era
	fieldCount
)

// element is one piece of a layout. Its width is the digits of a number, or the letters of an abbreviated name.
type element struct {
	field field
	width int
	text  string
}

// layout is a parsed format string. In a lenient one, numbers may be shorter than their width when read.
type layout struct {
	elements []element
	lenient  bool
}

var percentElements = map[byte]element{
	'a': {field: weekdayName, width: 3}, 'W': {field: weekdayName}, 'b': {field: monthName, width: 3}, 'M': {field: monthName},
	'c': {field: month, width: 2}, 'm': {field: month, width: 2}, 'C': {field: century, width: 2},
	'd': {field: dayInMonth, width: 2}, 'e': {field: dayInMonth, width: 1}, 'j': {field: dayInYear, width: 3},
	'f': {field: fraction, width: 6}, 'g': {field: weekYearOfCentury, width: 2}, 'G': {field: weekYear, width: 4},
	'h': {field: halfDayHourFrom1, width: 2}, 'I': {field: halfDayHourFrom1, width: 2}, 'l': {field: halfDayHourFrom1, width: 2},
	'H': {field: hour, width: 2}, 'k': {field: hour, width: 2}, 'i': {field: minute, width: 2}, 'p': {field: meridiem},
	's': {field: second, width: 2}, 'S': {field: second, width: 2}, 'Q': {field: quarter, width: 1},
	'u': {field: weekdayFromMonday, width: 1}, 'w': {field: weekdayFromSunday, width: 1}, 'V': {field: week, width: 2},
	'y': {field: yearOfCentury, width: 2}, 'Y': {field: year, width: 4}, 'z': {field: utcOffset},
	'n': {text: "\n"}, 't': {text: "\t"}, '%': {text: "%"},
}

var percentShorthands = map[byte]string{'D': "%m/%d/%y", 'F': "%Y-%m-%d", 'r': "%h:%i %p", 'R': "%H:%i", 'T': "%H:%i:%S"}

// percentLayout parses MySQL's style, such as %Y-%m-%d.
func percentLayout(c *scalar.Call, format string) (l layout) {
	for format != "" {
		text, rest, found := strings.Cut(format, "%")
		if text != "" {
			l.elements = append(l.elements, element{text: text})
		}
		if !found {
			break
		}
		if rest == "" {
			c.Fail(fault.BadArguments, "the format ends in a lone %%")
			break
		}
		if format = percentShorthands[rest[0]] + rest[1:]; len(format) < len(rest) {
			e, known := percentElements[rest[0]]
			if l.elements = append(l.elements, e); !known {
				c.Fail(fault.BadArguments, "the format has the unknown code %%%c", rest[0])
			}
		}
	}
	return l
}

var jodaFields = map[byte]field{
	'G': era, 'C': century, 'Y': year, 'y': year, 'x': weekYear, 'w': week, 'e': weekdayFromMonday, 'E': weekdayName,
	'D': dayInYear, 'M': month, 'd': dayInMonth, 'a': meridiem, 'K': halfDayHour, 'h': halfDayHourFrom1, 'H': hour,
	'k': hourFrom1, 'm': minute, 's': second, 'S': fraction, 'z': zoneName, 'Z': utcOffset,
}

// jodaLayout parses Joda's style, such as yyyy-MM-dd.
func jodaLayout(c *scalar.Call, format string) layout {
	l := layout{lenient: true}
	for format != "" {
		e, size := element{text: format[:1]}, 1
		switch letter := format[0]; {
		case strings.HasPrefix(format, "''"):
			size = 2
		case letter == '\'':
			text, _, closed := strings.Cut(format[1:], "'")
			if e.text, size = text, min(len(text)+2, len(format)); !closed {
				c.Fail(fault.BadArguments, "the format has a quote that is never closed")
			}
		case 'a' <= letter|0x20 && letter|0x20 <= 'z':
			size = len(format) - len(strings.TrimLeft(format, format[:1]))
			if e = jodaElement(jodaFields[letter], size); e.field == literalText || e.width > 18 {
				c.Fail(fault.NotImplemented, "not supported: %s in a format", format[:size])
			}
		}
		l.elements, format = append(l.elements, e), format[size:]
	}
	return l
}

func jodaElement(f field, letters int) element {
	switch {
	case f == year && letters == 2:
		f = yearOfCentury
	case f == month && letters >= 3, f == weekdayName:
		if f == month {
			f = monthName
		}
		if letters > 3 {
			return element{field: f}
		}
		letters = 3
	}
	return element{field: f, width: letters}
}
