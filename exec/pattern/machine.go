package pattern

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"unicode/utf8"

	"floegate/exec/simd"
)

const (
	// longestText bounds the machine's recursion.
	longestText = 1 << 16
	// The budget for one search is counted in steps and bytes crossed.
	baseBudget, budgetPerByte = 1000, 32
)

type machine struct {
	text   []byte
	groups []int
	// openers marks the bytes at which a match can start.
	openers [256]bool
	// budget is negative once the machine has given up.
	budget int
}

func (m *machine) search(start *step, anchored bool, text []byte, at int) bool {
	m.text, m.budget = text, baseBudget+budgetPerByte*(len(text)-at)
	for i := range m.groups {
		m.groups[i] = -1
	}
	if anchored {
		m.groups[0] = at
		return m.match(start, at)
	}
	for first := start.first(); m.budget >= 0; {
		if first.op == literal {
			skipped := simd.Index(text[at:], first.text)
			if at += skipped; skipped < 0 {
				return false
			}
		}
		for at < len(text) && text[at] < utf8.RuneSelf && !m.openers[text[at]] {
			at++
		}
		if m.groups[0] = at; m.match(start, at) {
			return true
		} else if at == len(text) {
			return false
		}
		size := 1
		if text[at] >= utf8.RuneSelf {
			_, size = utf8.DecodeRune(text[at:])
		}
		at += size
	}
	return false
}

func (m *machine) match(s *step, at int) bool {
	if m.budget--; m.budget < 0 { // every loop in a pattern passes through here
		return false
	}
	for text := m.text; ; s = s.next {
		switch rest := text[at:]; s.op {
		case accept:
			m.groups[1] = at
			return true
		case literal:
			if size := len(s.text); size > 8 || len(rest) < 8 {
				if m.budget -= size / 4; !bytes.HasPrefix(rest, s.text) {
					return false
				}
			} else if (binary.LittleEndian.Uint64(rest)^s.word)<<(8*(8-uint(size))) != 0 {
				return false
			}
			at += len(s.text)
		case one:
			if s.class.startsASCII(rest) {
				at++
			} else if size := s.class.match(rest); size > 0 {
				at += size
			} else {
				return false
			}
		case run:
			return m.matchRun(s, at)
		case sweep:
			size := len(rest)
			if s.class.excluded == nil || len(s.class.excluded) > 0 {
				size = s.class.span(rest)
			}
			at, m.budget = at+size, m.budget-size/4
		case maybe:
			if s.class.startsASCII(rest) {
				at++
			} else if len(rest) > 0 && rest[0] >= utf8.RuneSelf {
				at += s.class.match(rest)
			}
		case keep:
			m.groups[s.slot] = at
		case fork:
			return m.match(s.next, at) || m.match(s.other, at)
		case mark:
			before := m.groups[s.slot]
			if m.groups[s.slot] = at; m.match(s.next, at) {
				return true
			}
			m.groups[s.slot] = before
			return false
		case assert:
			if s.condition == syntax.EmptyBeginText && at > 0 || s.condition == syntax.EmptyEndText && len(rest) > 0 ||
				s.condition&(syntax.EmptyBeginText|syntax.EmptyEndText) == 0 && !m.holds(s.condition, at) {
				return false
			}
		}
	}
}

func (m *machine) matchRun(s *step, from int) bool {
	end := from + s.class.span(m.text[from:])
	m.budget -= (end - from) / 4
	for !m.match(s.next, end) {
		if end == from || m.budget < 0 {
			return false
		}
		if m.text[end-1] < utf8.RuneSelf {
			end--
		} else {
			_, size := utf8.DecodeLastRune(m.text[from:end])
			end -= size
		}
		// Only a place where the literal that follows could start is worth a try.
		for next := s.next.first(); next.op == literal && end > from && m.text[end] != next.text[0] && m.text[end-1] < utf8.RuneSelf; {
			end--
		}
	}
	return true
}

func (m *machine) holds(condition syntax.EmptyOp, at int) bool {
	before, after := rune(-1), rune(-1) // only ASCII matters to lines and words
	if at > 0 {
		before = rune(m.text[at-1])
	}
	if at < len(m.text) {
		after = rune(m.text[at])
	}
	return syntax.EmptyOpContext(before, after)&condition != 0
}

// startsASCII is the common case of match, small enough to be inlined.
func (c *class) startsASCII(text []byte) bool {
	return len(text) > 0 && text[0] < utf8.RuneSelf && c.ascii[text[0]]
}

// match returns the size of the first character if that is in the class, or 0.
func (c *class) match(text []byte) int {
	if len(text) > 0 && text[0] < utf8.RuneSelf {
		return int(simd.Bit(c.ascii[text[0]]))
	}
	r, size := utf8.DecodeRune(text)
	for i := 0; i < len(c.ranges); i += 2 {
		if c.ranges[i] <= r && r <= c.ranges[i+1] {
			return size
		}
	}
	return 0
}

// span returns the size of the longest prefix in the class.
func (c *class) span(text []byte) (size int) {
	if c.excluded != nil && len(c.excluded) <= 1 {
		for _, stop := range c.excluded {
			if at := bytes.IndexByte(text, stop); at >= 0 {
				return at
			}
		}
		return len(text)
	}
	for {
		for size < len(text) && text[size] < utf8.RuneSelf && c.ascii[text[size]] {
			size++
		}
		if size == len(text) || text[size] < utf8.RuneSelf {
			return size
		}
		next := c.match(text[size:])
		if size += next; next == 0 {
			return size
		}
	}
}
