package text

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// StringWriter returns the function that appends a string in a style.
func StringWriter(style Style, options Options) func(out, s []byte) []byte {
	switch {
	case style == Escaped:
		return AppendEscaped
	case style == Quoted:
		return AppendQuoted
	case style == CSV:
		return AppendCSV
	case style == JSON && options.PlainSlashes:
		return func(out, s []byte) []byte { return appendJSON(out, s, '"') }
	case style == JSON:
		return AppendJSON
	}
	return func(out, s []byte) []byte { return append(out, s...) }
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// below is not zero if one of a word's bytes is less than limit, which is at most 128.
func below(word uint64, limit byte) uint64 { return (word - ones*uint64(limit)) &^ word & highs }

// has is not zero if one of a word's bytes is c.
func has(word uint64, c byte) uint64 { return below(word^ones*uint64(c), 1) }

// IsPlain reports whether s has no byte below 14, which covers line breaks, tabs and NUL, and is free of a and b.
func IsPlain(s []byte, a, b byte) bool {
	const limit = '\r' + 1
	if len(s) < 8 {
		return !slices.ContainsFunc(s, func(c byte) bool { return c < limit || c == a || c == b })
	}
	word := binary.LittleEndian.Uint64(s[len(s)-8:])
	found := below(word, limit) | has(word, a) | has(word, b)
	for ; len(s) > 8; s = s[8:] {
		word = binary.LittleEndian.Uint64(s)
		found |= below(word, limit) | has(word, a) | has(word, b)
	}
	return found == 0
}

var backslashed = [256]byte{0: '0', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '\\': '\\', '\'': '\''}

// AppendEscaped appends s with TabSeparated's backslash escapes.
func AppendEscaped(out, s []byte) []byte {
	if IsPlain(s, '\\', '\'') {
		return append(out, s...)
	}
	copied := 0
	for i, c := range s {
		if letter := backslashed[c]; letter != 0 {
			out, copied = append(append(out, s[copied:i]...), '\\', letter), i+1
		}
	}
	return append(out, s[copied:]...)
}

// AppendQuoted appends s as an SQL literal.
func AppendQuoted(out, s []byte) []byte { return append(AppendEscaped(append(out, '\''), s), '\'') }

// AppendCSV appends s in double quotes, with its own doubled.
func AppendCSV(out, s []byte) []byte {
	out = append(out, '"')
	for {
		i := bytes.IndexByte(s, '"')
		if i < 0 {
			return append(append(out, s...), '"')
		}
		out, s = append(append(out, s[:i+1]...), '"'), s[i+1:]
	}
}

// AppendJSON appends s as a JSON string. Bytes that are not UTF-8 pass unchanged.
func AppendJSON(out, s []byte) []byte { return appendJSON(out, s, '/') }

const lineSeparatorLead = 0xE2 // U+2028 and U+2029 end a line in JavaScript

var specialInJSON = func() (special [256]bool) {
	for c := range special {
		special[c] = c < ' ' || c == '"' || c == '\\' || c == '/' || c == lineSeparatorLead
	}
	return special
}()

// appendJSON escapes slashes only if slash is one.
func appendJSON(out, s []byte, slash byte) []byte {
	out = append(out, '"')
	copied := 0
	for i, c := range s {
		if !specialInJSON[c] {
			continue
		}
		switch {
		case c == slash || c == '"' || c == '\\':
			out, copied = append(append(out, s[copied:i]...), '\\'), i
		case c < ' ' && c != 0 && backslashed[c] != 0:
			out, copied = append(append(out, s[copied:i]...), '\\', backslashed[c]), i+1
		case c < ' ':
			out, copied = append(append(out, s[copied:i]...), '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15]), i+1
		case c == lineSeparatorLead && i+2 < len(s) && s[i+1] == 0x80 && s[i+2]&^1 == 0xA8:
			out, copied = append(append(out, s[copied:i]...), '\\', 'u', '2', '0', '2', '8'+s[i+2]&1), i+3
		}
	}
	return append(append(out, s[copied:]...), '"')
}

// Unescape decodes backslash escapes. It returns s itself if there is none.
func Unescape(s []byte) []byte {
	if bytes.IndexByte(s, '\\') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			i++
			c = s[i]
			if at := strings.IndexByte("0abefnrtv", c); at >= 0 {
				c = "\x00\a\b\x1b\f\n\r\t\v"[at]
			} else if n, err := strconv.ParseUint(string(s[i+1:min(i+3, len(s))]), 16, 8); c == 'x' && err == nil {
				c, i = byte(n), i+2
			} else if c >= ' ' && !strings.ContainsRune("\\'\"`/=", rune(c)) {
				out = append(out, '\\') // so that LIKE's \% and a pattern's \d survive
			}
		}
		out = append(out, c)
	}
	return out
}
