package dialect

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"floegate/planner/ast"
)

func stringLiteral(pos ast.Position, text string) *ast.Literal {
	return &ast.Literal{Position: pos, Kind: ast.String, Text: text}
}

func uintLiteral(pos ast.Position, value uint64) *ast.Literal {
	return &ast.Literal{Position: pos, Kind: ast.Uint, Uint: value, Text: strconv.FormatUint(value, 10)}
}

func boolLiteral(pos ast.Position, value bool) *ast.Literal {
	literal := &ast.Literal{Position: pos, Kind: ast.Bool, Text: strconv.FormatBool(value)}
	if value {
		literal.Uint = 1
	}
	return literal
}

func nullLiteral(pos ast.Position) *ast.Literal {
	return &ast.Literal{Position: pos, Kind: ast.Null, Text: "NULL"}
}

func call(pos ast.Position, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Position: pos, Name: name, Args: args}
}

func isNumber(t *token) bool {
	return t.kind == numberToken || t.kind == wordToken && t.isAny("inf", "infinity", "nan")
}

// literalSize returns how many tokens the literal at index has, or 0.
func (p *parser) literalSize(index int) int {
	switch first := p.tokenAt(index); {
	case first.kind == numberToken || first.kind == stringToken:
		return 1
	case first.kind == symbolToken:
		if first.isAny("-", "+") && isNumber(p.tokenAt(index+1)) {
			return 2
		}
	case isNumber(first) || first.isAny("NULL", "true", "false"):
		if !p.tokenAt(index + 1).is("(") {
			return 1
		}
	}
	return 0
}

func (p *parser) literal() *ast.Literal {
	first := p.peek()
	size := p.literalSize(p.index)
	if size == 0 {
		p.expected("a literal")
		return nullLiteral(first.pos)
	}
	last := p.ahead(size - 1)
	p.index += size
	switch {
	case last.kind == stringToken:
		return stringLiteral(first.pos, last.text)
	case isNumber(last):
		literal, valid := number(last.text, first.is("-"))
		if literal.Position = first.pos; !valid {
			p.fail(syntaxError(last.pos, "malformed number"))
		}
		return literal
	case last.is("NULL"):
		return nullLiteral(first.pos)
	}
	return boolLiteral(first.pos, last.is("true"))
}

func number(text string, negative bool) (literal *ast.Literal, valid bool) {
	literal = &ast.Literal{Kind: ast.Uint, Text: text}
	if negative {
		literal.Text = "-" + text
	}
	digits, base := strings.ReplaceAll(text, "_", ""), 10
	if len(digits) > 2 && digits[0] == '0' && (digits[1]|0x20 == 'x' || digits[1]|0x20 == 'b') {
		base = 0
	}
	value, err := strconv.ParseUint(digits, base, 64)
	switch {
	case err == nil && (!negative || value == 0):
		literal.Uint = value
		return literal, true
	case err == nil && value <= -math.MinInt64:
		literal.Kind, literal.Int = ast.Int, -int64(value)
		return literal, true
	case base == 0 && !strings.ContainsAny(digits, "pP"):
		digits += "p0"
	}
	literal.Kind = ast.Float
	if literal.Float, err = strconv.ParseFloat(digits, 64); negative {
		literal.Float = -literal.Float
	}
	return literal, err == nil || errors.Is(err, strconv.ErrRange)
}

// literalList reads a bracketed list that holds only literals, which spares long IN lists the grammar.
func (p *parser) literalList() (items []ast.Expr, ok bool) {
	closer, count := int(p.peek().closer), 0
	for i := p.index + 1; i < closer; i++ {
		size := p.literalSize(i)
		if i += size; size == 0 || i < closer && !p.tokens[i].isSymbol(",") {
			return nil, false
		}
		count++
	}
	if count < 2 {
		return nil, false
	}
	items = make([]ast.Expr, count)
	p.advance()
	for i := range items {
		items[i] = p.literal()
		p.accept(",")
	}
	p.advance()
	return items, true
}

// textCastOperand reads a number, or an array or tuple of numbers and strings, that `::` follows. It is
// cast from its text, so that 0.1::Decimal(38, 38) never passes through a float.
func (p *parser) textCastOperand() *ast.Literal {
	first, last := p.peek(), p.index
	switch {
	case first.is("-") && p.ahead(1).kind == numberToken:
		last++
	case first.isAny("[", "("):
		last = int(first.closer)
	case first.kind != numberToken:
		return nil
	}
	if !p.tokenAt(last + 1).is("::") {
		return nil
	}
	isList := first.is("[")
	for i := p.index; i <= last; i++ {
		switch t := &p.tokens[i]; {
		case t.is(","):
			isList = true
		case t.is("-") && p.tokens[i+1].kind == numberToken && (i == p.index || p.tokens[i-1].isAny("[", "(", ",")):
		case t.kind == numberToken && !strings.ContainsAny(t.text, "xXbB_"):
		case t.kind == stringToken && p.source[t.start] == '\'':
		case !t.isAny("[", "]", "(", ")"):
			return nil
		}
	}
	if first.is("(") && !isList {
		return nil
	}
	p.index = last + 1
	if first.is("-") {
		return stringLiteral(first.pos, "-"+p.tokens[last].text)
	}
	return stringLiteral(first.pos, p.textSince(first))
}

// typeName reads a data type and returns it with regular spacing.
func (p *parser) typeName() string {
	name := p.name()
	for p.peek().isAny("PRECISION", "VARYING", "SIGNED", "UNSIGNED") {
		name += " " + p.advance().keyword()
	}
	if !p.at("(") {
		return name
	}
	spelling := []byte(name)
	for closer := int(p.peek().closer); p.index <= closer; {
		previous, next := p.ahead(-1), p.advance()
		if previous.isAny(",", "=") || next.is("=") || previous.kind != symbolToken && next.kind != symbolToken {
			spelling = append(spelling, ' ')
		}
		spelling = append(spelling, p.source[next.start:next.end]...)
	}
	return string(spelling)
}

func (p *parser) parameter() ast.Expr {
	parameter := &ast.Parameter{Position: p.advance().pos, Name: p.name()}
	p.expect(":")
	parameter.Type = p.typeName()
	p.expect("}")
	p.placeholders = append(p.placeholders, parameter)
	return parameter
}

// settings reads `name = value, ...`. A comma that no setting follows is left for the caller.
func (p *parser) settings() []ast.Setting {
	var settings []ast.Setting
	for {
		setting := ast.Setting{Position: p.peek().pos, Name: strings.Join(p.dottedName(), ".")}
		if !p.accept("=") {
			setting.Value = boolLiteral(setting.Position, true)
		} else if !p.accept("DEFAULT") {
			setting.Value = p.settingValue()
		}
		settings = append(settings, setting)
		if !p.at(",") || !p.ahead(1).isName() {
			return settings
		}
		p.advance()
	}
}

func (p *parser) settingValue() ast.Expr {
	switch first := p.peek(); {
	case first.is("{") && p.ahead(1).isName():
		return p.parameter()
	case p.accept("{"):
		entries := call(first.pos, "map")
		for more := !p.at("}"); more; more = p.accept(",") {
			key := p.literal()
			p.expect(":")
			entries.Args = append(entries.Args, key, p.literal())
		}
		p.expect("}")
		return entries
	case first.isAny("[", "("):
		return p.plainExpression()
	case first.isName() && p.literalSize(p.index) == 0:
		return stringLiteral(first.pos, p.name())
	}
	return p.literal()
}
