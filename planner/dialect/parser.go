package dialect

import (
	"strings"

	"floegate/exec/fault"
	"floegate/planner/ast"
)

// parser is a cursor over tokens. The first error moves it to the end, where every rule stops, so rules
// return no error and what they build afterwards is thrown away.
type parser struct {
	// placeholders are the {name:Type} met so far.
	placeholders []*ast.Parameter
	source       string
	tokens       []token
	index        int
	depth        int
	parameters   map[string]string
	err          error
}

func (p *parser) tokenAt(index int) *token { return &p.tokens[min(index, len(p.tokens)-1)] }
func (p *parser) ahead(n int) *token       { return p.tokenAt(p.index + n) }
func (p *parser) peek() *token             { return p.ahead(0) }

func (p *parser) advance() *token {
	current := p.peek()
	p.index = min(p.index+1, len(p.tokens)-1)
	return current
}

// afterBrackets returns the token that follows the brackets which open at index.
func (p *parser) afterBrackets(index int) *token { return p.tokenAt(int(p.tokenAt(index).closer) + 1) }

// textSince returns the source from a token to the last one consumed.
func (p *parser) textSince(first *token) string {
	if p.err != nil {
		return ""
	}
	return p.source[first.start:p.tokens[p.index-1].end]
}

// at says whether these keywords or symbols come next.
func (p *parser) at(spellings ...string) bool {
	for i, spelling := range spellings {
		if !p.ahead(i).is(spelling) {
			return false
		}
	}
	return true
}

func (p *parser) accept(spellings ...string) bool {
	if !p.at(spellings...) {
		return false
	}
	p.index += len(spellings)
	return true
}

func (p *parser) acceptAny(spellings ...string) bool {
	if !p.peek().isAny(spellings...) {
		return false
	}
	p.index++
	return true
}

func (p *parser) expect(spellings ...string) {
	for _, spelling := range spellings {
		if !p.accept(spelling) {
			p.expected("'" + spelling + "'")
		}
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.index = len(p.tokens) - 1
}

func (p *parser) expected(what string) {
	if p.err == nil {
		p.fail(syntaxError(p.peek().pos, "expected "+what+", found "+p.peek().describe()))
	}
}

func (p *parser) unsupported(construct string) {
	p.fail(fault.NotImplemented.Errorf("not supported: %s (%s)", construct, p.peek().pos.Where()))
}

// refuse fails if these keywords, which ClickHouse knows, come next.
func (p *parser) refuse(keywords ...string) {
	if p.at(keywords...) {
		p.unsupported(strings.Join(keywords, " "))
	}
}

// descend and ascend bracket every rule that can reach itself.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxDepth {
		p.fail(tooDeep(p.peek().pos))
	}
}

func (p *parser) ascend() { p.depth-- }

// commaSeparated parses one or more items.
func commaSeparated[Item any](p *parser, item func() Item) []Item {
	items := []Item{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenthesized parses zero or more items in parentheses.
func parenthesized[Item any](p *parser, item func() Item) []Item {
	p.expect("(")
	if p.accept(")") {
		return nil
	}
	items := commaSeparated(p, item)
	p.expect(")")
	return items
}

func (p *parser) atNameParameter() bool {
	return p.at("{") && p.ahead(2).is(":") && p.ahead(3).is("Identifier") && p.ahead(4).is("}")
}

func (p *parser) atName() bool { return p.peek().isName() || p.atNameParameter() }

func (p *parser) name() string {
	if p.atNameParameter() {
		parameter := p.ahead(1).text
		p.index += 5
		value, given := p.parameters[parameter]
		if !given {
			p.fail(fault.UnknownQueryParameter.Errorf("substitution `%s` is not set", parameter))
		} else if value == "" {
			p.fail(fault.BadQueryParameter.Errorf("substitution `%s` is an empty name", parameter))
		}
		return value
	}
	if !p.peek().isName() {
		p.expected("a name")
	}
	return p.advance().text
}

func (p *parser) dottedName() []string {
	parts := []string{p.name()}
	for p.at(".") && (p.ahead(1).isName() || p.ahead(1).is("{")) {
		p.advance()
		parts = append(parts, p.name())
	}
	return parts
}

func (p *parser) identifier() *ast.Identifier {
	return &ast.Identifier{Position: p.peek().pos, Parts: p.dottedName()}
}

func (p *parser) stringValue() string {
	if p.peek().kind != stringToken {
		p.expected("a string")
	}
	return p.advance().text
}

func (p *parser) nameOrString() string {
	if p.peek().kind == stringToken {
		return p.advance().text
	}
	return p.name()
}

// reserved words cannot be an alias without AS.
var reserved = wordSet(`ALL AND ANTI ANY ARRAY AS ASOF BETWEEN CROSS ELSE EXCEPT FETCH FINAL FORMAT FROM FULL GLOBAL
	GROUP HAVING ILIKE IN INNER INTERSECT INTO JOIN LEFT LIKE LIMIT NATURAL NOT OFFSET ON ONLY OR ORDER PASTE
	PREWHERE QUALIFY RIGHT SAMPLE SELECT SEMI SETTINGS UNION USING WHERE WINDOW WITH`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// alias reads `AS name` or a bare name, and returns "" if there is neither.
func (p *parser) alias() string {
	if p.accept("AS") || p.atName() && !reserved[p.peek().keyword()] {
		return p.name()
	}
	return ""
}
