package dialect

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"floegate/planner/ast"
)

// symbols lists longer spellings before their prefixes.
var symbols = []string{
	",", "(", ")", "<=>", "<=", ">=", "<>", "!=", "==", "->", "::", "||", "@@",
	"[", "]", "{", "}", "+", "-", "*", "/", "%", "=", "<", ">", ".", ";", ":", "?", "@", "^", "|",
}

type lexer struct {
	source   string
	offset   int
	previous token
	// pos is the position of the byte at located.
	pos     ast.Position
	located int
}

func newLexer(source string) *lexer {
	return &lexer{source: source, pos: ast.Position{Line: 1, Column: 1}}
}

// next returns the following token. With an error, the token still says where it starts.
func (l *lexer) next() (token, error) {
	closed := l.skipBlanks()
	next := token{start: l.offset, pos: l.locate()}
	if !closed {
		return next, syntaxError(next.pos, "the comment is never closed")
	}
	kind, text, size, problem := l.scan(l.source[l.offset:])
	if problem != "" {
		return next, syntaxError(next.pos, problem)
	}
	l.offset += size
	next.kind, next.text, next.end = kind, text, l.offset
	l.previous = next
	return next, nil
}

func (l *lexer) locate() ast.Position {
	for ; l.located < l.offset; l.located++ {
		if c := l.source[l.located]; c == '\n' {
			l.pos = ast.Position{Line: l.pos.Line + 1, Column: 1}
		} else if utf8.RuneStart(c) {
			l.pos.Column++
		}
	}
	return l.pos
}

// skipBlanks passes spaces and comments. It stops at a comment that is never closed, and returns false.
func (l *lexer) skipBlanks() bool {
	for l.offset < len(l.source) {
		rest := l.source[l.offset:]
		first, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(first) || first == '\ufeff' || first == '\u200b':
		case first != '-' && first != '/' && first != '#':
			return true
		case strings.HasPrefix(rest, "/*"):
			if size = blockCommentSize(rest); size < 0 {
				return false
			}
		case len(rest) > 1 && (rest[:2] == "--" || rest[:2] == "//" || rest[:2] == "# " || rest[:2] == "#!"):
			line, _, _ := strings.Cut(rest, "\n")
			size = len(line)
		default:
			return true
		}
		l.offset += size
	}
	return true
}

// blockCommentSize measures a comment, which may hold others.
func blockCommentSize(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return -1
}

func (l *lexer) scan(rest string) (kind tokenKind, text string, size int, problem string) {
	if rest == "" {
		return endToken, "", 0, ""
	}
	switch c := rest[0]; {
	case c == '\'':
		text, size, problem = unquote(rest)
		return stringToken, text, size, problem
	case c == '"' || c == '`':
		if text, size, problem = unquote(rest); size == 2 {
			problem = "a name cannot be empty"
		}
		return quotedToken, text, size, problem
	case isDigit(c) && l.previous.isSymbol("."):
		size = span(rest, 0, isDigit) // t.1.2 has no fraction
		return numberOrWord(rest, size)
	case isDigit(c), c == '.' && len(rest) > 1 && isDigit(rest[1]) && !l.afterOperand():
		return numberOrWord(rest, numberSize(rest))
	case len(rest) > 1 && rest[1] == '\'' && (c|0x20 == 'x' || c|0x20 == 'b'):
		text, size, problem = binaryString(rest)
		return stringToken, text, size, problem
	case isWordByte(c):
		if text, size, found := heredoc(rest); found {
			return stringToken, text, size, ""
		}
		size = span(rest, 0, isWordByte)
		return wordToken, rest[:size], size, ""
	case c >= utf8.RuneSelf:
		return scanTypographic(rest)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return symbolToken, symbol, len(symbol), ""
		}
	}
	return endToken, "", 0, "unexpected character " + strconv.QuoteRune(rune(rest[0]))
}

// afterOperand says whether a dot here selects an element, rather than starting a number.
func (l *lexer) afterOperand() bool {
	last := &l.previous
	return last.end == l.offset && (last.isName() || last.kind == numberToken) || last.isAny(")", "]")
}

// scanTypographic reads the quotes and the minus that word processors substitute.
func scanTypographic(rest string) (kind tokenKind, text string, size int, problem string) {
	first, size := utf8.DecodeRuneInString(rest)
	closer := "”"
	switch first {
	case '−':
		return symbolToken, "-", size, ""
	case '‘':
		kind, closer = stringToken, "’"
	case '“':
		kind = quotedToken
	default:
		return endToken, "", 0, "unexpected character " + strconv.QuoteRune(first) + "; put such a name in backticks"
	}
	text, _, closed := strings.Cut(rest[size:], closer)
	if !closed {
		problem = "the quote is never closed"
	}
	return kind, text, size + len(text) + len(closer), problem
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$'
}

// span returns the end of the run of accepted bytes that starts at from.
func span(text string, from int, accept func(byte) bool) int {
	for from < len(text) && accept(text[from]) {
		from++
	}
	return from
}

func numberSize(text string) int {
	digit, exponent, size := isDigit, byte('e'), 0
	if len(text) > 2 && text[0] == '0' && (text[1]|0x20 == 'x' || text[1]|0x20 == 'b') && isHexDigit(text[2]) {
		digit, exponent, size = isHexDigit, 'p', 2
	}
	digits := func() {
		size = span(text, size, digit)
		for size+1 < len(text) && text[size] == '_' && digit(text[size+1]) {
			size = span(text, size+1, digit)
		}
	}
	digits()
	if size < len(text) && text[size] == '.' {
		size++
		digits()
	}
	if size+1 < len(text) && text[size]|0x20 == exponent {
		power := size + 1
		if text[power] == '+' || text[power] == '-' {
			power++
		}
		if end := span(text, power, isDigit); end > power {
			size = end
		}
	}
	return size
}

// numberOrWord allows a name to start with digits, as in 1st_visit.
func numberOrWord(rest string, size int) (tokenKind, string, int, string) {
	end := span(rest, size, isWordByte)
	switch {
	case end == size:
		return numberToken, rest[:size], size, ""
	case span(rest, 0, isWordByte) == end:
		return wordToken, rest[:end], end, ""
	}
	return endToken, "", 0, "malformed number"
}

// heredoc reads $tag$text$tag$.
func heredoc(rest string) (text string, size int, found bool) {
	if rest[0] != '$' {
		return "", 0, false
	}
	end := span(rest, 1, func(c byte) bool { return c != '$' && isWordByte(c) })
	if end == len(rest) || rest[end] != '$' {
		return "", 0, false
	}
	tag := rest[:end+1]
	text, _, found = strings.Cut(rest[len(tag):], tag)
	return text, len(text) + 2*len(tag), found
}

// binaryString reads x'4142' and b'01000001'.
func binaryString(rest string) (text string, size int, problem string) {
	const malformed = "malformed binary string"
	digits, _, closed := strings.Cut(rest[2:], "'")
	if !closed {
		return "", 0, "the quote is never closed"
	}
	size = len(digits) + 3
	if rest[0]|0x20 == 'x' {
		decoded, err := hex.DecodeString(digits)
		if err != nil {
			return "", 0, malformed
		}
		return string(decoded), size, ""
	}
	var decoded []byte
	for digits = strings.Repeat("0", -len(digits)&7) + digits; digits != ""; digits = digits[8:] {
		value, err := strconv.ParseUint(digits[:8], 2, 8)
		if err != nil {
			return "", 0, malformed
		}
		decoded = append(decoded, byte(value))
	}
	return string(decoded), size, ""
}

// unquote decodes the quoted text at the start of rest.
func unquote(rest string) (text string, size int, problem string) {
	const letters, controls = "abefnrtv0", "\a\b\x1b\f\n\r\t\v\x00"
	quote := rest[0]
	var decoded []byte
	copied := 1
	for i := 1; i < len(rest); i++ {
		c := rest[i]
		if c != quote && c != '\\' {
			continue
		}
		if c == quote && (i+1 == len(rest) || rest[i+1] != quote) {
			if copied == 1 {
				return rest[1:i], i + 1, ""
			}
			return string(append(decoded, rest[copied:i]...)), i + 1, ""
		}
		decoded = append(decoded, rest[copied:i]...)
		if i++; i == len(rest) {
			break
		}
		switch escaped := rest[i]; {
		case strings.IndexByte("\\'\"`/=", escaped) >= 0 || escaped < ' ':
			decoded = append(decoded, escaped)
		case strings.IndexByte(letters, escaped) >= 0:
			decoded = append(decoded, controls[strings.IndexByte(letters, escaped)])
		case escaped == 'x':
			value, err := hex.DecodeString(rest[i+1 : min(i+3, len(rest))])
			if err != nil || len(value) == 0 {
				return "", 0, `\x needs two hexadecimal digits`
			}
			decoded = append(decoded, value[0])
			i += 2
		case escaped != 'N':
			// An unknown escape keeps its backslash, for LIKE and regular expressions.
			decoded = append(decoded, '\\', escaped)
		}
		copied = i + 1
	}
	return "", 0, "the quote is never closed"
}
