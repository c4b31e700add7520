package jsons

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// deepest is ClickHouse's limit on nesting, and bounds the recursion here.
const deepest = 1024

// invalid is the position that each step of a locator returns for text that is not JSON.
const invalid = math.MaxInt

// locator checks a document and finds the value at a path of keys, in one pass.
type locator struct {
	text, found string
}

// locate returns the text of the value, or "" if there is none or the document is not JSON.
func locate(document string, path []string) string {
	l := locator{text: document}
	if l.skipSpace(l.value(l.skipSpace(0), 0, path, true)) != len(document) {
		return ""
	}
	return l.found
}

func (l *locator) skipSpace(at int) int {
	for at < len(l.text) && l.text[at] <= ' ' && (l.text[at] == ' ' || l.text[at] == '\n' || l.text[at] == '\t' || l.text[at] == '\r') {
		at++
	}
	return at
}

func (l *locator) is(at int, b byte) bool { return at < len(l.text) && l.text[at] == b }

// value returns where the value at a position ends. If it is on the path, that much of the path is left.
func (l *locator) value(at, depth int, path []string, onPath bool) (end int) {
	if at >= len(l.text) {
		return invalid
	}
	switch rest := l.text[at:]; rest[0] {
	case '"':
		end, _ = l.quoted(at)
	case '{', '[':
		end = l.members(at, depth+1, path, onPath && len(path) > 0)
	case 't', 'n', 'f':
		end = invalid
		for _, word := range [...]string{"true", "null", "false"} {
			if strings.HasPrefix(rest, word) {
				end = at + len(word)
			}
		}
	default:
		end = l.number(at)
	}
	if onPath && len(path) == 0 && end != invalid {
		l.found = l.text[at:end]
	}
	return end
}

func (l *locator) members(at, depth int, path []string, searching bool) int {
	isObject, closer := l.text[at] == '{', l.text[at]+2 // ] and } lie two after their openers
	if at = l.skipSpace(at + 1); depth > deepest {
		return invalid
	} else if l.is(at, closer) {
		return at + 1
	}
	for {
		wanted, rest := false, path
		if isObject {
			if !l.is(at, '"') {
				return invalid
			}
			end, escaped := l.quoted(at)
			colon := l.skipSpace(end)
			if !l.is(colon, ':') {
				return invalid
			}
			if searching && (!escaped && l.text[at+1:end-1] == path[0] || escaped && gjson.Parse(l.text[at:end]).Str == path[0]) {
				wanted, rest, searching = true, path[1:], false
			}
			at = l.skipSpace(colon + 1)
		}
		if at = l.skipSpace(l.value(at, depth, rest, wanted)); l.is(at, closer) {
			return at + 1
		} else if !l.is(at, ',') {
			return invalid
		}
		at = l.skipSpace(at + 1)
	}
}

// quoted crosses a string eight bytes at a time.
func (l *locator) quoted(at int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text := l.text
	for at++; at < len(text); {
		if at+8 <= len(text) {
			word := binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(text[at:]), 8))
			// The lowest bit marks the first quote, backslash or control character.
			stops := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
			if at += bits.TrailingZeros64(stops) / 8; stops == 0 {
				continue
			}
		}
		switch b := text[at]; {
		case b == '"':
			return at + 1, escaped
		case b < ' ':
			return invalid, false
		case b != '\\':
			at++
		case at+1 < len(text) && strings.IndexByte(`"\/bfnrt`, text[at+1]) >= 0:
			at, escaped = at+2, true
		case at+5 < len(text) && text[at+1] == 'u' && strings.Trim(text[at+2:at+6], "0123456789abcdefABCDEF") == "":
			at, escaped = at+6, true
		default:
			return invalid, false
		}
	}
	return invalid, false
}

// digits crosses at least one.
func (l *locator) digits(start int) int {
	at := start
	for at < len(l.text) && l.text[at]-'0' < 10 {
		at++
	}
	if at == start {
		return invalid
	}
	return at
}

func (l *locator) number(at int) int {
	if l.is(at, '-') {
		at++
	}
	if l.is(at, '0') {
		at++
	} else {
		at = l.digits(at)
	}
	if l.is(at, '.') {
		at = l.digits(at + 1)
	}
	if l.is(at, 'e') || l.is(at, 'E') {
		if at++; l.is(at, '+') || l.is(at, '-') {
			at++
		}
		at = l.digits(at)
	}
	return at
}
