package dialect

import (
	"strings"

	"floegate/planner/ast"
)

// timeUnit names a unit in intervals, and the function that EXTRACT uses for it.
type timeUnit struct{ name, extractor string }

var timeUnits = func() map[string]timeUnit {
	units := map[string]timeUnit{}
	for unit, abbreviations := range map[timeUnit]string{
		{"Nanosecond", "toNanosecond"}: "NS", {"Microsecond", "toMicrosecond"}: "MCS", {"Millisecond", "toMillisecond"}: "MS",
		{"Second", "toSecond"}: "SS S", {"Minute", "toMinute"}: "MI N", {"Hour", "toHour"}: "HH H",
		{"Day", "toDayOfMonth"}: "DD D", {"Week", "toISOWeek"}: "WK WW", {"Month", "toMonth"}: "MM M",
		{"Quarter", "toQuarter"}: "QQ Q", {"Year", "toYear"}: "YYYY YY",
	} {
		name := strings.ToUpper(unit.name)
		for _, spelling := range append(strings.Fields(abbreviations), name, name+"S", "SQL_TSI_"+name) {
			units[spelling] = unit
		}
	}
	return units
}()

// extractors holds the parts of EXTRACT that are not units.
var extractors = map[string]string{
	"EPOCH": "toUnixTimestamp", "DOY": "toDayOfYear", "ISODOW": "toDayOfWeek", "ISOYEAR": "toISOYear",
}

// specialForm parses syntax that starts with a word but is neither a name nor a plain call, or returns nil.
func (p *parser) specialForm() ast.Expr {
	first, second := p.peek(), p.ahead(1)
	switch {
	case first.is("INTERVAL"):
		return p.interval()
	case second.kind == stringToken && first.is("DATE"):
		return call(p.advance().pos, "toDate", p.literal())
	case second.kind == stringToken && first.is("TIMESTAMP"):
		return call(p.advance().pos, "toDateTime", p.literal())
	case !second.is("("):
		return nil
	case first.is("EXISTS") && p.queryAt(p.index+2):
		return call(p.advance().pos, "exists", p.subquery())
	}
	arguments := p.specialArguments(first.keyword())
	if arguments == nil {
		return nil
	}
	p.index += 2
	node := arguments(first.pos)
	p.expect(")")
	return node
}

// specialArguments picks the rule for the parentheses after a keyword, or nil for a plain call.
func (p *parser) specialArguments(keyword string) func(ast.Position) *ast.Call {
	_, unitFirst := timeUnits[p.ahead(2).keyword()]
	switch keyword {
	case "CAST":
		return p.cast
	case "EXTRACT":
		if p.ahead(3).is("FROM") {
			return p.extract
		}
	case "DATE_PART", "DATEPART":
		return p.extract
	case "SUBSTRING":
		return p.substring
	case "POSITION":
		return p.position
	case "TRIM":
		return p.trim("trimBoth")
	case "LTRIM":
		return p.trim("trimLeft")
	case "RTRIM":
		return p.trim("trimRight")
	case "DATEADD", "DATE_ADD", "TIMESTAMPADD", "TIMESTAMP_ADD":
		return p.dateShift("plus")
	case "DATESUB", "DATE_SUB", "TIMESTAMPSUB", "TIMESTAMP_SUB":
		return p.dateShift("minus")
	case "DATEDIFF", "DATE_DIFF", "TIMESTAMPDIFF", "TIMESTAMP_DIFF":
		if unitFirst && p.ahead(3).is(",") {
			return p.dateDiff
		}
	}
	return nil
}

func (p *parser) cast(pos ast.Position) *ast.Call {
	value := p.plainExpression()
	if p.at("AS") && p.ahead(2).isAny("AS", ",") {
		p.advance()
		value = &ast.Aliased{Position: value.Pos(), Expr: value, Name: p.name()}
	}
	if p.accept(",") {
		return call(pos, "CAST", value, p.expression())
	}
	p.expect("AS")
	return call(pos, "CAST", value, stringLiteral(p.peek().pos, p.typeName()))
}

func (p *parser) extract(pos ast.Position) *ast.Call {
	part := strings.ToUpper(p.peek().text)
	function := extractors[part]
	if unit, known := timeUnits[part]; known {
		function = unit.extractor
	} else if function == "" && part != "DOW" {
		p.expected("a part of a date")
	}
	if p.advance(); !p.accept(",") {
		p.expect("FROM")
	}
	if part == "DOW" {
		return call(pos, "toDayOfWeek", p.expression(), uintLiteral(pos, 2))
	}
	return call(pos, function, p.expression())
}

func (p *parser) substring(pos ast.Position) *ast.Call {
	node := call(pos, "substring", p.expression())
	for p.acceptAny(",", "FROM", "FOR") {
		node.Args = append(node.Args, p.expression())
	}
	return node
}

func (p *parser) position(pos ast.Position) *ast.Call {
	if !p.hasTopLevel("IN") || p.hasTopLevel(",") {
		return call(pos, "position", commaSeparated(p, p.expression)...)
	}
	needle := p.expressionBeforeIn()
	p.expect("IN")
	return call(pos, "position", p.expression(), needle)
}

// hasTopLevel looks for a token in the rest of the brackets that have just opened.
func (p *parser) hasTopLevel(spelling string) bool {
	for i := p.index; i < int(p.ahead(-1).closer); i = max(i, int(p.tokens[i].closer)) + 1 {
		if p.tokens[i].is(spelling) {
			return true
		}
	}
	return false
}

func (p *parser) trim(function string) func(ast.Position) *ast.Call {
	return func(pos ast.Position) *ast.Call {
		if !p.hasTopLevel("FROM") {
			return call(pos, function, commaSeparated(p, p.expression)...)
		}
		if p.accept("LEADING") {
			function = "trimLeft"
		} else if p.accept("TRAILING") {
			function = "trimRight"
		} else {
			p.accept("BOTH")
		}
		if p.accept("FROM") {
			return call(pos, function, p.expression())
		}
		characters := p.expression()
		p.expect("FROM")
		return call(pos, function, p.expression(), characters)
	}
}

// dateShift parses (unit, amount, date) and (date, interval).
func (p *parser) dateShift(function string) func(ast.Position) *ast.Call {
	return func(pos ast.Position) *ast.Call {
		unit, unitFirst := timeUnits[strings.ToUpper(p.peek().text)]
		args := commaSeparated(p, p.expression)
		if unitFirst && len(args) == 3 {
			return call(pos, function, args[2], call(pos, "toInterval"+unit.name, args[1]))
		}
		return call(pos, function, args...)
	}
}

func (p *parser) dateDiff(pos ast.Position) *ast.Call {
	unit := stringLiteral(p.peek().pos, strings.ToLower(timeUnits[p.peek().keyword()].name))
	p.index += 2
	return call(pos, "dateDiff", append([]ast.Expr{unit}, commaSeparated(p, p.expression)...)...)
}

// interval parses INTERVAL 1 DAY and INTERVAL '1 day 2 hours', or returns nil for a column of that name.
func (p *parser) interval() ast.Expr {
	pos := p.peek().pos
	if text := p.ahead(1); text.kind == stringToken && len(strings.Fields(text.text)) > 1 {
		p.advance()
		return p.intervalText(pos)
	}
	if !p.unitFollows() {
		return nil
	}
	p.advance()
	amount := p.plainExpression()
	unit, known := timeUnits[p.peek().keyword()]
	if !known {
		p.expected("a unit of time")
	}
	p.advance()
	return call(pos, "toInterval"+unit.name, amount)
}

// unitFollows looks for a unit directly after the operand that follows INTERVAL.
func (p *parser) unitFollows() bool {
	const farthest = 64
	if p.endsExpression(1) {
		return false
	}
	for i, steps := p.index+1, 0; steps < farthest; steps++ {
		current := p.tokenAt(i)
		if current.kind == endToken || current.isAny(",", ")", "]") || reserved[current.keyword()] {
			break
		}
		i = max(i, int(current.closer)) + 1
		_, isUnit := timeUnits[p.tokenAt(i).keyword()]
		if isUnit && (current.kind != symbolToken || current.closer > 0) {
			return true
		}
	}
	return false
}

func (p *parser) intervalText(pos ast.Position) ast.Expr {
	parts := call(pos, "tuple")
	for words := strings.Fields(p.peek().text); len(words) > 0; words = words[2:] {
		digits, negative := strings.CutPrefix(words[0], "-")
		amount, valid := number(digits, negative)
		if !valid || len(words) == 1 || timeUnits[strings.ToUpper(words[1])].name == "" {
			p.expected("numbers and units of time")
			return parts
		}
		amount.Position = pos
		parts.Args = append(parts.Args, call(pos, "toInterval"+timeUnits[strings.ToUpper(words[1])].name, amount))
	}
	if p.advance(); len(parts.Args) == 1 {
		return parts.Args[0]
	}
	return parts
}
