package dialect

import "strings"

const hidden = "'[HIDDEN]'"

// Redact returns a statement without the text that may be a secret: the quoted arguments of table functions, engines
// and named collections, plain addresses aside, and the strings that an alias or SET could pass to them. It needs no valid
// syntax, and cuts the text at a lexical error. isTableFunction finds those calls that their place does not give away.
func Redact(sql string, isTableFunction func(name string) bool) string {
	redacted, passesAlias := redact(sql, isTableFunction, false)
	if passesAlias || strings.HasSuffix(sql, CutShort) {
		redacted, _ = redact(sql, isTableFunction, true)
	}
	return redacted
}

// CutShort ends a statement of which only the start is kept. The rest could have passed any string to a table function.
const CutShort = "…"

func redact(sql string, isTableFunction func(string) bool, hideAll bool) (_ string, passesAlias bool) {
	var out strings.Builder
	var beforeName, previous token
	copied, depth, secretDepth := 0, 0, 0 // secretDepth is that of the call being hidden, or 0
	defining, aliases, passed := false, map[string]bool{}, map[string]bool{}
	for lex := newLexer(sql); ; {
		next, err := lex.next()
		if err == nil && next.isName() {
			aliases[next.text] = aliases[next.text] || previous.is("AS") || previous.kind == stringToken || previous.isSymbol(")")
			passed[next.text] = passed[next.text] || secretDepth > 0
			passesAlias = passesAlias || aliases[next.text] && passed[next.text]
		}
		switch {
		case err != nil:
			return out.String() + sql[copied:next.start] + hidden, passesAlias
		case next.kind == endToken:
			return out.String() + sql[copied:], passesAlias
		case next.isAny("ENGINE", "COLLECTION", "IDENTIFIED", "PASSWORD") && firstToken(sql).isAny("CREATE", "ALTER", "ATTACH"),
			strings.HasPrefix(next.text, "param_") && firstToken(sql).is("SET") && next.isName():
			defining = true
		case next.isSymbol("("):
			isTable := beforeName.isAny("FROM", "JOIN", "FUNCTION", "TABLE", "DESC", "DESCRIBE", "AS") &&
				!previous.isAny("view", "values", "numbers")
			if depth++; secretDepth == 0 && previous.isName() && (isTable || isTableFunction(previous.text)) {
				secretDepth = depth
			}
		case next.isSymbol(")"):
			if depth--; depth < secretDepth {
				secretDepth = 0
			}
		case (defining || secretDepth > 0) && next.kind == quotedToken, (defining || secretDepth > 0 || hideAll) && next.kind == stringToken:
			isAddress := previous.isSymbol("(") && depth == max(secretDepth, 1) && (secretDepth > 0 || !hideAll) || strings.Contains(next.text, "://")
			if !isAddress || strings.ContainsAny(next.text, "?@=;( ") {
				out.WriteString(sql[copied:next.start] + hidden)
				copied = next.end
			}
		}
		beforeName, previous = previous, next
	}
}

func firstToken(sql string) *token {
	first, _ := newLexer(sql).next()
	return &first
}
