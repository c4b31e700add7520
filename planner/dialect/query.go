package dialect

import "floegate/planner/ast"

// queryAt says whether a query starts at index and runs to the end of the brackets around it.
func (p *parser) queryAt(index int) bool {
	first, second := p.tokenAt(index), p.tokenAt(index+1)
	switch {
	case first.is("("):
		after := p.afterBrackets(index)
		return (after.kind == endToken || after.isAny(")", "UNION", "INTERSECT", "EXCEPT")) && p.queryAt(index+1)
	case first.is("FROM"):
		return second.is("(") || second.isName() && !reserved[second.keyword()]
	}
	return first.isAny("SELECT", "WITH") && !second.isAny(",", ")")
}

func (p *parser) subquery() *ast.Subquery {
	subquery := &ast.Subquery{Position: p.peek().pos}
	p.expect("(")
	subquery.Query = p.query()
	p.expect(")")
	return subquery
}

func (p *parser) query() ast.Query {
	p.descend()
	defer p.ascend()
	return p.setOperations(func() ast.Query { return p.setOperations(p.queryTerm, "INTERSECT") }, "UNION", "EXCEPT")
}

var setOperators = map[string]ast.SetOperator{"UNION": ast.Union, "INTERSECT": ast.Intersect, "EXCEPT": ast.ExceptRows}

func (p *parser) setOperations(term func() ast.Query, keywords ...string) ast.Query {
	query := term()
	for p.peek().isAny(keywords...) {
		keyword := p.advance()
		operation := &ast.SetOperation{Position: keyword.pos, Operator: setOperators[keyword.keyword()], Left: query}
		if p.accept("ALL") {
			operation.Quantifier = ast.All
		} else if p.accept("DISTINCT") {
			operation.Quantifier = ast.Distinct
		}
		operation.Right = term()
		query = operation
	}
	return query
}

func (p *parser) queryTerm() ast.Query {
	if p.at("(") {
		return p.subquery().Query
	}
	s := &ast.Select{Position: p.peek().pos}
	if p.accept("WITH") {
		s.Recursive = !p.ahead(1).is("AS") && p.accept("RECURSIVE")
		for more := true; more; more = p.accept(",") && !p.at("SELECT") {
			s.With = append(s.With, p.withItem())
		}
	}
	if p.accept("FROM") {
		s.From = p.tables()
	}
	p.selectList(s)
	if s.From == nil && p.accept("FROM") {
		s.From = p.tables()
	} else if s.From == nil && p.atArrayJoin() {
		s.From = p.joins(nil)
	}
	s.Prewhere = p.clause("PREWHERE")
	s.Where = p.clause("WHERE")
	p.groupBy(s)
	s.Having = p.clause("HAVING")
	if p.accept("WINDOW") {
		s.Windows = commaSeparated(p, p.namedWindow)
	}
	s.Qualify = p.clause("QUALIFY")
	p.orderBy(s)
	p.limits(s)
	if p.accept("SETTINGS") {
		s.Settings = p.settings()
	}
	return s
}

// clause parses the expression after a keyword, or returns nil without that keyword.
func (p *parser) clause(keywords ...string) ast.Expr {
	if !p.accept(keywords...) {
		return nil
	}
	return p.expression()
}

func (p *parser) withItem() ast.WithItem {
	item := ast.WithItem{Position: p.peek().pos}
	as := p.index + 1
	if p.ahead(1).is("(") {
		as = int(p.ahead(1).closer) + 1
	}
	if !p.peek().isName() || !p.tokenAt(as).is("AS") || !p.tokenAt(as+1).is("(") && !p.tokenAt(as+1).is("MATERIALIZED") {
		item.Expr = p.plainExpression()
		item.Name = p.alias()
		return item
	}
	if item.Name = p.name(); p.at("(") {
		item.Columns = parenthesized(p, p.name)
	}
	p.expect("AS")
	p.accept("MATERIALIZED")
	item.Query = p.subquery().Query
	return item
}

func (p *parser) selectList(s *ast.Select) {
	p.expect("SELECT")
	switch pos := p.peek().pos; {
	case p.accept("DISTINCT", "ON"):
		s.LimitBy = &ast.LimitBy{Limit: uintLiteral(pos, 1), Keys: parenthesized(p, p.expression)}
	case p.peek().isAny("DISTINCT", "ALL") && (!p.endsExpression(1) || p.ahead(1).is("*")):
		s.Distinct = p.advance().is("DISTINCT")
	}
	if p.at("TOP") && (p.ahead(1).kind == numberToken || p.ahead(1).is("(") && p.ahead(3).is(")")) {
		p.advance()
		s.Limit = oneOrParenthesized(p, p.literal)[0]
		s.WithTies = p.accept("WITH", "TIES")
	}
	if p.atFromClause() {
		p.expected("an expression")
	}
	for more := true; more; more = p.accept(",") && !p.atFromClause() && !p.peek().isAny(")", ";") && p.peek().kind != endToken {
		s.Columns = append(s.Columns, p.column())
	}
}

// atFromClause tells the keyword from a column called `from`.
func (p *parser) atFromClause() bool {
	return p.at("FROM") && !p.endsExpression(1) && !p.ahead(1).isAny("-", "+", "[", "IN", "IS", "LIKE")
}

// column parses an expression whose alias needs no AS.
func (p *parser) column() ast.Expr {
	pos := p.peek().pos
	expr := p.plainExpression()
	if name := p.alias(); name != "" {
		return &ast.Aliased{Position: pos, Expr: expr, Name: name}
	}
	return expr
}

func (p *parser) groupBy(s *ast.Select) {
	if p.accept("GROUP", "BY") {
		s.GroupBy = p.groupingKeys()
	}
	for p.at("WITH") && p.ahead(1).isAny("ROLLUP", "CUBE", "TOTALS") {
		p.advance()
		switch {
		case p.accept("TOTALS"):
			s.Totals = true
		case s.GroupBy == nil || s.GroupBy.Kind != ast.GroupPlain:
			p.fail(syntaxError(p.peek().pos, p.peek().keyword()+" needs a plain GROUP BY before it"))
		case p.advance().is("ROLLUP"):
			s.GroupBy.Kind = ast.GroupRollup
		default:
			s.GroupBy.Kind = ast.GroupCube
		}
	}
}

func (p *parser) groupingKeys() *ast.GroupBy {
	switch {
	case p.at("ROLLUP", "("):
		p.advance()
		return &ast.GroupBy{Kind: ast.GroupRollup, Keys: parenthesized(p, p.expression)}
	case p.at("CUBE", "("):
		p.advance()
		return &ast.GroupBy{Kind: ast.GroupCube, Keys: parenthesized(p, p.expression)}
	case p.accept("GROUPING", "SETS"):
		return &ast.GroupBy{Kind: ast.GroupSets, Sets: parenthesized(p, func() []ast.Expr { return oneOrParenthesized(p, p.expression) })}
	case p.acceptLoneAll():
		return &ast.GroupBy{All: true}
	}
	return &ast.GroupBy{Keys: commaSeparated(p, p.expression)}
}

// acceptLoneAll reads the keyword ALL, but not a column of that name inside a list or an expression.
func (p *parser) acceptLoneAll() bool {
	next := p.ahead(1)
	return (next.kind != symbolToken || next.isAny(")", ";")) && p.accept("ALL")
}

func (p *parser) namedWindow() ast.NamedWindow {
	name := p.name()
	p.expect("AS")
	return ast.NamedWindow{Name: name, Window: p.window()}
}

func (p *parser) orderBy(s *ast.Select) {
	if !p.accept("ORDER", "BY") {
		return
	}
	if p.acceptLoneAll() {
		s.OrderBy = []ast.OrderItem{p.ordering(nil)}
	} else {
		s.OrderBy = commaSeparated(p, p.orderItem)
	}
	if p.accept("INTERPOLATE") {
		if s.Interpolate = (&ast.Interpolate{}); p.at("(") {
			s.Interpolate.Items = parenthesized(p, p.interpolateItem)
		}
	}
}

func (p *parser) orderItem() ast.OrderItem { return p.ordering(p.expression()) }

func (p *parser) ordering(key ast.Expr) ast.OrderItem {
	item := ast.OrderItem{Expr: key, Descending: p.acceptAny("DESC", "DESCENDING")}
	if !item.Descending {
		p.acceptAny("ASC", "ASCENDING")
	}
	item.NullsFirst = !p.accept("NULLS", "LAST") && p.accept("NULLS", "FIRST")
	if p.accept("COLLATE") {
		item.Collation = p.literal()
	}
	if p.accept("WITH", "FILL") {
		item.Fill = &ast.Fill{From: p.clause("FROM"), To: p.clause("TO"), Step: p.clause("STEP")}
		p.refuse("STALENESS")
	}
	return item
}

func (p *parser) interpolateItem() ast.InterpolateItem {
	column := &ast.Identifier{Position: p.peek().pos, Parts: []string{p.name()}}
	item := ast.InterpolateItem{Column: column.Parts[0], Expr: column}
	if p.accept("AS") {
		item.Expr = p.plainExpression()
	}
	return item
}

func (p *parser) limits(s *ast.Select) {
	for p.at("LIMIT") && s.Limit == nil {
		var offset ast.Expr
		limit := p.clause("LIMIT")
		if p.accept(",") {
			offset, limit = limit, p.expression()
		} else {
			offset = p.clause("OFFSET")
		}
		if s.LimitBy != nil || !p.accept("BY") {
			s.Limit, s.Offset, s.WithTies = limit, offset, p.accept("WITH", "TIES")
			return
		}
		if s.LimitBy = (&ast.LimitBy{Limit: limit, Offset: offset}); !p.acceptLoneAll() {
			s.LimitBy.Keys = commaSeparated(p, p.expression)
		}
	}
	if s.Offset = p.clause("OFFSET"); s.Offset != nil {
		p.acceptAny("ROW", "ROWS")
	}
	if s.Limit == nil && (p.accept("FETCH", "FIRST") || p.accept("FETCH", "NEXT")) {
		s.Limit = p.expression()
		p.acceptAny("ROW", "ROWS")
		if s.WithTies = p.accept("WITH", "TIES"); !s.WithTies {
			p.expect("ONLY")
		}
	}
}
