package dialect

import "floegate/planner/ast"

// atMatcher looks past a qualifier for `*` or COLUMNS(.
func (p *parser) atMatcher() bool {
	n := 0
	for p.ahead(n).isName() && p.ahead(n+1).is(".") {
		n += 2
	}
	return p.ahead(n).is("*") || p.ahead(n).is("COLUMNS") && p.ahead(n+1).is("(")
}

func (p *parser) matcher() *ast.Matcher {
	matcher := &ast.Matcher{Position: p.peek().pos}
	for p.peek().isName() && p.ahead(1).is(".") {
		matcher.Qualifier = append(matcher.Qualifier, p.name())
		p.advance()
	}
	if p.advance().is("COLUMNS") {
		if matcher.Pattern = p.pattern(); matcher.Pattern == nil {
			p.expect("(")
			matcher.Columns = commaSeparated(p, p.identifier)
			p.expect(")")
		}
	}
	for transformer := p.transformer(); transformer != nil; transformer = p.transformer() {
		matcher.Transformers = append(matcher.Transformers, transformer)
	}
	return matcher
}

// pattern reads a string with or without parentheses, if one comes next.
func (p *parser) pattern() *string {
	switch {
	case p.peek().kind == stringToken:
		return &p.advance().text
	case p.at("(") && p.ahead(1).kind == stringToken:
		p.advance()
		defer p.expect(")")
		return &p.advance().text
	}
	return nil
}

func (p *parser) transformer() ast.Transformer {
	switch {
	case p.at("EXCEPT") && !p.queryAt(p.index+1) && !p.ahead(1).isAny("ALL", "DISTINCT"):
		p.advance()
		except := &ast.Except{Strict: p.accept("STRICT"), Pattern: p.pattern()}
		if except.Pattern == nil {
			except.Names = oneOrParenthesized(p, p.name)
		}
		return except
	case p.accept("REPLACE"):
		return &ast.Replace{Strict: p.accept("STRICT"), Items: oneOrParenthesized(p, p.namedExpression)}
	case p.accept("APPLY"):
		if p.at("(") && !p.afterBrackets(p.index).is("->") {
			p.advance()
			defer p.expect(")")
		}
		return p.apply()
	}
	return nil
}

func oneOrParenthesized[Item any](p *parser, item func() Item) []Item {
	if p.at("(") {
		return parenthesized(p, item)
	}
	return []Item{item()}
}

func (p *parser) namedExpression() *ast.Aliased {
	named := &ast.Aliased{Position: p.peek().pos, Expr: p.plainExpression()}
	p.expect("AS")
	named.Name = p.name()
	return named
}

func (p *parser) apply() *ast.Apply {
	if p.at("(") || p.ahead(1).is("->") {
		lambda, ok := p.plainExpression().(*ast.Lambda)
		if !ok || len(lambda.Params) != 1 {
			p.expected("a lambda of one argument before this")
		}
		return &ast.Apply{Lambda: lambda}
	}
	apply := &ast.Apply{Function: p.name()}
	if p.at("(") {
		apply.Params = parenthesized(p, p.expression)
	}
	return apply
}
