package dialect

import "strings"

const hidden = "'[HIDDEN]'"

// Redact returns a statement without the text that may be a secret: the quoted arguments of table functions, engines
// and named collections, plain addresses aside. It needs no valid syntax, and cuts the text at a lexical error.
// isTableFunction finds those calls that their place does not give away.
func Redact(sql string, isTableFunction func(name string) bool) string {
	var out strings.Builder
	var beforeName, previous token
	copied, depth, secretDepth := 0, 0, 0 // secretDepth is that of the call being hidden, or 0
	defining := false
	for lex := newLexer(sql); ; {
		next, err := lex.next()
		switch {
		case err != nil:
			return out.String() + sql[copied:next.start] + hidden
		case next.kind == endToken:
			return out.String() + sql[copied:]
		case next.isAny("ENGINE", "COLLECTION") && strings.EqualFold(firstWord(sql), "CREATE"):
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
		case (defining || secretDepth > 0) && (next.kind == stringToken || next.kind == quotedToken):
			isAddress := previous.isSymbol("(") && depth == max(secretDepth, 1) || strings.Contains(next.text, "://")
			if !isAddress || strings.ContainsAny(next.text, "?@=;( ") {
				out.WriteString(sql[copied:next.start] + hidden)
				copied = next.end
			}
		}
		beforeName, previous = previous, next
	}
}

func firstWord(sql string) string {
	first, _ := newLexer(sql).next()
	return first.text
}
