package dialect

import (
	"strings"

	"floegate/exec/fault"
	"floegate/planner/ast"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a bare name
	quotedToken           // a name in backticks or double quotes
	numberToken
	stringToken
	symbolToken
)

type token struct {
	// text is decoded for a string or a quoted name.
	text       string
	start, end int
	pos        ast.Position
	// closer is the index of the token that closes this opening bracket.
	closer int32
	kind   tokenKind
}

func (t *token) isSymbol(symbol string) bool { return t.kind == symbolToken && t.text == symbol }
func (t *token) isName() bool                { return t.kind == wordToken || t.kind == quotedToken }

// is matches a symbol, or a keyword in any case.
func (t *token) is(spelling string) bool {
	if len(t.text) != len(spelling) {
		return false
	}
	return t.isSymbol(spelling) || t.kind == wordToken && strings.EqualFold(t.text, spelling)
}

func (t *token) isAny(spellings ...string) bool {
	for _, spelling := range spellings {
		if t.is(spelling) {
			return true
		}
	}
	return false
}

// keyword returns a word in upper case, a symbol as it is, and "" for anything else.
func (t *token) keyword() string {
	switch t.kind {
	case wordToken:
		return strings.ToUpper(t.text)
	case symbolToken:
		return t.text
	}
	return ""
}

// describe names the token in an error. Quoted text of any kind may be a secret.
func (t *token) describe() string {
	const longest = 40
	switch t.kind {
	case endToken:
		return "the end of the query"
	case stringToken:
		return "a string"
	case quotedToken:
		return "a quoted name"
	}
	return "'" + t.text[:min(len(t.text), longest)] + "'"
}

func syntaxError(pos ast.Position, problem string) error {
	return fault.SyntaxError.Errorf("syntax error at %s: %s", pos.Where(), problem)
}

func tooDeep(pos ast.Position) error {
	return fault.TooDeepRecursion.Errorf("the query nests more than %d levels deep at %s", MaxDepth, pos.Where())
}

// tokenize lexes a statement and pairs its brackets. The last token is an endToken.
func tokenize(sql string) ([]token, error) {
	const openers, closers = "([{", ")]}"
	tokens := make([]token, 0, min(len(sql)/4+2, MaxTokens))
	var open []int
	for lex := newLexer(sql); len(tokens) < MaxTokens; {
		next, err := lex.next()
		switch {
		case err != nil:
			return nil, err
		case next.kind == endToken && len(open) > 0:
			opener := tokens[open[len(open)-1]]
			return nil, syntaxError(opener.pos, opener.describe()+" is never closed")
		case next.kind == endToken:
			return append(tokens, next), nil
		case next.kind != symbolToken:
		case strings.IndexByte(openers, next.text[0]) >= 0:
			if open = append(open, len(tokens)); len(open) > MaxDepth {
				return nil, tooDeep(next.pos)
			}
		case strings.IndexByte(closers, next.text[0]) >= 0:
			last := len(open) - 1
			if last < 0 || strings.Index(openers, tokens[open[last]].text) != strings.Index(closers, next.text) {
				return nil, syntaxError(next.pos, "unmatched "+next.describe())
			}
			tokens[open[last]].closer = int32(len(tokens))
			open = open[:last]
		}
		tokens = append(tokens, next)
	}
	return nil, fault.TooBigAST.Errorf("the query has more than %d tokens", MaxTokens)
}
