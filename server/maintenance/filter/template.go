// Package filter reads Circus Train's partition filters: Hive's filter grammar, with #{...} date expressions in it.
package filter

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/types"
)

// Limits on a filter, far above real use.
const (
	maxLength  = 1 << 20
	maxNesting = 200
	// maxValue bounds a string, and what an expression makes of strings.
	maxValue = 4096
)

var tooLong = fmt.Sprintf("a value may have at most %d bytes", maxValue)

// scanner walks a text. It keeps its first error and then sees no more input, so that callers need not check each step.
type scanner struct {
	text      string
	at, depth int
	err       error
}

// failAt records an error that shows the text with a mark under the place.
func (s *scanner) failAt(at int, code fault.Code, problem string) {
	if s.err == nil {
		start := max(strings.LastIndexByte(s.text[:at], '\n')+1, at-100)
		line, _, _ := strings.Cut(s.text[start:], "\n")
		s.err = code.Errorf("%s:\n  %.200s\n  %s^", problem, line, strings.Repeat(" ", utf8.RuneCountInString(s.text[start:at])))
	}
	s.at = len(s.text)
}

func (s *scanner) fail(problem string) { s.failAt(s.skipSpace(), fault.SyntaxError, problem) }

func (s *scanner) skipSpace() int {
	s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], " \t\r\n"))
	return s.at
}

func (s *scanner) accept(token string) bool {
	found := strings.HasPrefix(s.text[s.skipSpace():], token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.fail("expected " + token)
	}
}

// nest returns the function that ends a level.
func (s *scanner) nest() func() {
	if s.depth++; s.depth > maxNesting {
		s.fail("too much nesting")
	}
	return func() { s.depth-- }
}

const (
	digits      = "0123456789"
	wordLetters = digits + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// run takes as many of these characters as follow.
func (s *scanner) run(characters string) string {
	start := s.skipSpace()
	s.at = len(s.text) - len(strings.TrimLeft(s.text[start:], characters))
	return s.text[start:s.at]
}

// quoted takes a string in either kind of quotes, in which a doubled quote stands for one.
func (s *scanner) quoted() (text string, found bool) {
	start := s.skipSpace()
	if !s.accept(`'`) && !s.accept(`"`) {
		return "", false
	}
	quote := s.text[start:s.at]
	for {
		part, rest, closed := strings.Cut(s.text[s.at:], quote)
		if !closed {
			s.failAt(start, fault.SyntaxError, "this string has no end")
			return "", true
		}
		if len(text)+len(part) > maxValue {
			s.failAt(start, fault.BadArguments, tooLong)
			return "", true
		}
		if text, s.at = text+part, len(s.text)-len(rest); !strings.HasPrefix(rest, quote) {
			return text, true
		}
		text, s.at = text+quote, s.at+1
	}
}

// value is a date, an integer or a string.
type value struct {
	date   *dateTime
	number *int
	text   string
}

func integer(n int) value { return value{number: &n, text: strconv.Itoa(n)} }

// template evaluates the subset of Spring's expression language that filters use.
type template struct {
	scanner
	now time.Time
}

// Expand replaces each #{...} by its value at the given time.
func Expand(text string, now time.Time) (string, error) {
	t := template{scanner{text: text}, now}
	var expanded strings.Builder
	for {
		if expanded.Len()+len(text)-t.at > maxLength {
			return "", fault.BadArguments.Errorf("a filter may have at most %d bytes", maxLength)
		}
		before, _, found := strings.Cut(text[t.at:], "#{")
		if expanded.WriteString(before); !found {
			return expanded.String(), t.err
		}
		t.at += len(before) + len("#{")
		expanded.WriteString(t.sum().text)
		t.expect("}")
	}
}

func (t *template) sum() value {
	defer t.nest()()
	for total := t.chain(); ; {
		at, adds := t.skipSpace(), t.accept("+")
		if !adds && !t.accept("-") {
			return total
		}
		switch term := t.chain(); {
		case total.number != nil && term.number != nil && adds:
			total = integer(*total.number + *term.number)
		case total.number != nil && term.number != nil:
			total = integer(*total.number - *term.number)
		case len(total.text)+len(term.text) > maxValue:
			t.failAt(at, fault.BadArguments, tooLong)
		case adds:
			total = value{text: total.text + term.text}
		default:
			t.failAt(at, fault.BadArguments, "only numbers can be subtracted")
		}
	}
}

// chain reads a value and the methods called on it.
func (t *template) chain() value {
	v := t.operand()
	for t.accept(".") {
		at, name := t.skipSpace(), t.run(wordLetters)
		var args []value
		if t.accept("(") {
			args = t.arguments()
		} else if name != "" {
			name = "get" + strings.ToUpper(name[:1]) + name[1:] // a property
		}
		var err error
		if v, err = v.call(name, args); err != nil {
			t.failAt(at, fault.BadArguments, err.Error())
		} else if len(v.text) > maxValue {
			t.failAt(at, fault.BadArguments, tooLong)
		}
	}
	return v
}

func (t *template) arguments() (args []value) {
	if t.accept(")") {
		return nil
	}
	for more := true; more; more = t.accept(",") {
		args = append(args, t.sum())
	}
	t.expect(")")
	return args
}

func (t *template) operand() value {
	if text, found := t.quoted(); found {
		return value{text: text}
	}
	if t.accept("(") {
		defer t.expect(")")
		return t.sum()
	}
	if at := t.skipSpace(); t.accept("#") {
		name := t.run(wordLetters)
		t.expect("(")
		v, err := t.function(name, t.arguments())
		if err != nil {
			t.failAt(at, fault.BadArguments, err.Error())
		}
		return v
	}
	sign := ""
	if t.accept("-") {
		sign = "-"
	}
	n, err := strconv.ParseInt(sign+t.run(digits), 10, 32)
	if err != nil {
		t.fail("expected a function such as #nowUtc(), a string or a number")
	}
	return integer(int(n))
}

var zoneFunctions = map[string]string{"nowUtc": "UTC", "nowEuropeLondon": "Europe/London", "nowAmericaLosAngeles": "America/Los_Angeles"}

func (t *template) function(name string, args []value) (value, error) {
	zoneName := zoneFunctions[name]
	switch {
	case name == "zeroPadLeft" && len(args) == 2 && args[1].number != nil && *args[1].number <= maxValue:
		return value{text: strings.Repeat("0", max(*args[1].number-len(args[0].text), 0)) + args[0].text}, nil
	case name == "nowInZone" && len(args) == 1:
		zoneName = args[0].text
	case zoneName == "" || len(args) > 0:
		return value{}, fmt.Errorf("there is no function #%s with these arguments", name)
	}
	zone, err := types.LoadZone(zoneName)
	if err != nil {
		return value{}, err
	}
	return dateTime{Time: t.now.In(zone)}.value(), nil
}
