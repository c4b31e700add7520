package dialect

import (
	"strings"

	"floegate/planner/ast"
)

var (
	joinKinds = map[string]ast.JoinKind{
		"INNER": ast.InnerJoin, "LEFT": ast.LeftJoin, "RIGHT": ast.RightJoin, "FULL": ast.FullJoin, "CROSS": ast.CrossJoin,
	}
	strictnesses = map[string]ast.Strictness{
		"ALL": ast.AllMatches, "ANY": ast.AnyMatch, "SEMI": ast.Semi, "ANTI": ast.Anti, "ONLY": ast.Anti, "ASOF": ast.Asof,
	}
)

func (p *parser) tables() ast.TableExpr { return p.joins(p.table()) }

func (p *parser) atArrayJoin() bool {
	return p.at("ARRAY", "JOIN") || p.at("LEFT", "ARRAY", "JOIN") || p.at("INNER", "ARRAY", "JOIN")
}

func (p *parser) joins(left ast.TableExpr) ast.TableExpr {
	for {
		p.refuse("PASTE", "JOIN")
		switch pos := p.peek().pos; {
		case p.atArrayJoin():
			join := &ast.ArrayJoin{Position: pos, Input: left, Left: p.at("LEFT")}
			p.acceptAny("LEFT", "INNER")
			p.expect("ARRAY", "JOIN")
			join.Items = commaSeparated(p, p.column)
			left = join
		case left != nil && p.accept(","):
			left = &ast.Join{Position: pos, Left: left, Kind: ast.CrossJoin, Right: p.table()}
		case left != nil && p.peek().isAny("JOIN", "GLOBAL", "NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ALL", "ANY", "SEMI", "ANTI", "ASOF"):
			left = p.join(left)
		default:
			return left
		}
	}
}

func (p *parser) join(left ast.TableExpr) *ast.Join {
	join := &ast.Join{Position: p.peek().pos, Left: left, Global: p.accept("GLOBAL"), Natural: p.accept("NATURAL")}
	p.joinType(join)
	join.Right = p.table()
	switch {
	case join.Kind == ast.CrossJoin || join.Natural:
	case p.accept("ON"):
		join.On = p.expression()
	case !p.accept("USING"):
		p.expected("ON or USING")
	case p.accept("("):
		join.Using = commaSeparated(p, p.name)
		p.expect(")")
	default:
		join.Using = commaSeparated(p, p.name)
	}
	return join
}

// joinType reads the words up to JOIN. The strictness may come before or after the kind.
func (p *parser) joinType(join *ast.Join) {
	strictness, hasStrictness := acceptOneOf(p, strictnesses)
	kind, hasKind := acceptOneOf(p, joinKinds)
	p.accept("OUTER")
	if !hasStrictness {
		strictness, hasStrictness = acceptOneOf(p, strictnesses)
		p.accept("OUTER")
	}
	p.expect("JOIN")
	oneSided := strictness == ast.Semi || strictness == ast.Anti
	if oneSided && !hasKind {
		kind = ast.LeftJoin
	}
	if oneSided && kind != ast.LeftJoin && kind != ast.RightJoin {
		p.fail(syntaxError(join.Position, "a SEMI or ANTI join is LEFT or RIGHT"))
	} else if hasStrictness && kind == ast.CrossJoin {
		p.fail(syntaxError(join.Position, "a CROSS join has no strictness"))
	}
	join.Kind, join.Strictness = kind, strictness
}

func acceptOneOf[Meaning any](p *parser, keywords map[string]Meaning) (Meaning, bool) {
	meaning, found := keywords[p.peek().keyword()]
	if found {
		p.advance()
	}
	return meaning, found
}

func (p *parser) table() ast.TableExpr {
	defer p.refuse("SAMPLE")
	defer p.refuse("FINAL")
	pos := p.peek().pos
	switch {
	case p.at("("):
		table := &ast.TableSubquery{Position: pos, Query: p.derivedTable(), Alias: p.alias()}
		if table.Alias != "" && p.at("(") {
			table.Columns = parenthesized(p, p.name)
		}
		return table
	case p.peek().isName() && p.ahead(1).is("("):
		function := p.tableFunction()
		function.Alias = p.alias()
		return function
	case p.peek().kind == stringToken:
		return &ast.Table{Position: pos, TableName: ast.TableName{Name: p.advance().text}, Alias: p.alias()}
	}
	return &ast.Table{Position: pos, TableName: p.tableName(), Alias: p.alias()}
}

// derivedTable parses a query or `VALUES row, ...` in parentheses.
func (p *parser) derivedTable() ast.Query {
	pos := p.peek().pos
	if !p.accept("(", "VALUES") {
		return p.subquery().Query
	}
	rows := &ast.TableFunction{Position: pos, Name: "values", Args: commaSeparated(p, p.expression)}
	p.expect(")")
	return &ast.Select{Position: pos, Columns: []ast.Expr{&ast.Matcher{Position: pos}}, From: rows}
}

// tableName keeps further dots in the name, as a catalog's namespace.table needs.
func (p *parser) tableName() ast.TableName {
	parts := p.dottedName()
	if len(parts) == 1 {
		return ast.TableName{Name: parts[0]}
	}
	return ast.TableName{Database: parts[0], Name: strings.Join(parts[1:], ".")}
}

// tableFunction parses a name and, if they follow, its arguments.
func (p *parser) tableFunction() *ast.TableFunction {
	node := call(p.peek().pos, p.name())
	if p.at("(") {
		p.rewrite(func(r *rewriter) {
			r.open(node)
			r.arguments(node)
			r.write(")")
		})
	}
	return &ast.TableFunction{Position: node.Position, Name: node.Name, Args: node.Args, Settings: node.Settings}
}
