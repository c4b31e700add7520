package dialect

import "floegate/planner/ast"

// operand rewrites a primary with its signs, subscripts and casts.
func (r *rewriter) operand() {
	r.descend()
	defer r.ascend()
	if sign := r.peek(); sign.isAny("-", "+") && r.literalSize(r.index) == 0 {
		start := len(r.text)
		r.advance()
		if r.operand(); sign.is("-") {
			r.wrap(start, sign.pos, "negate")
		}
		return
	}
	start := len(r.text)
	r.primary()
	for count := 0; r.postfix(start); count++ {
		if count > MaxDepth {
			r.fail(tooDeep(r.peek().pos))
		}
	}
}

func (r *rewriter) postfix(start int) bool {
	switch pos := r.peek().pos; {
	case r.accept("["):
		r.openAt(start, call(pos, "arrayElement"))
		r.write(",")
		r.aliased()
		r.expect("]")
		r.write(")")
	case r.accept("::"):
		r.wrap(start, pos, "CAST", stringLiteral(pos, r.typeName()))
	case r.accept("."):
		if r.peek().isName() {
			r.wrap(start, pos, "tupleElement", stringLiteral(pos, r.name()))
		} else if r.at("*") {
			r.unsupported(".* after an expression")
		} else {
			r.wrap(start, pos, "tupleElement", r.literal())
		}
	case r.accept("AT", "TIME", "ZONE"):
		r.wrap(start, pos, "toTimeZone", r.literal())
	default:
		return false
	}
	return true
}

func (r *rewriter) primary() {
	if text := r.textCastOperand(); text != nil {
		r.leaf(text)
		return
	}
	switch first := r.peek(); {
	case r.literalSize(r.index) > 0:
		r.leaf(r.literal())
	case first.is("(") && r.queryAt(r.index+1):
		r.leaf(r.subquery())
	case first.is("("):
		r.list("tuple", ")")
	case first.is("["):
		r.list("array", "]")
	case first.is("CASE") && !r.endsExpression(1):
		r.caseExpression()
	case r.atMatcher():
		r.leaf(r.matcher())
	case r.atName():
		r.named()
	case first.is("{"):
		r.leaf(r.parameter())
	case first.is("@@"):
		r.unsupported("@@ variables")
	default:
		r.expected("an expression")
	}
}

// endsExpression says whether the token n ahead cannot start an operand, so the word before it is a name.
func (p *parser) endsExpression(n int) bool {
	next := p.ahead(n)
	return next.kind == endToken || next.isAny("AS", "FROM") || next.kind == symbolToken && !next.isAny("(", "[", "{", "-", "+")
}

func (r *rewriter) named() {
	if special := r.specialForm(); special != nil {
		r.leaf(special)
	} else if r.ahead(1).is("(") {
		r.call()
	} else {
		r.leaf(r.identifier())
	}
}

// list rewrites an array, a tuple, or one expression in parentheses.
func (r *rewriter) list(function, closer string) {
	node := &ast.Call{Position: r.peek().pos, Name: function, Bracketed: true}
	if items, ok := r.literalList(); ok {
		node.Args = items
		r.leaf(node)
		return
	}
	r.advance()
	index := len(r.nodes)
	r.open(node)
	for count := 1; !r.at(closer); count++ {
		r.write(",")
		r.aliased()
		if !r.accept(",") {
			if count == 1 && closer == ")" {
				r.nodes[index] = nil
			}
			break
		}
	}
	r.expect(closer)
	r.write(")")
}

func (r *rewriter) caseExpression() {
	r.open(call(r.advance().pos, caseMarker))
	r.write(",case ")
	if !r.at("WHEN") {
		r.aliased()
	}
	for more := true; more; more = r.at("WHEN") {
		r.expect("WHEN")
		r.write(" when ")
		r.aliased()
		r.expect("THEN")
		r.write(" then ")
		r.aliased()
	}
	if r.accept("ELSE") {
		r.write(" else ")
		r.aliased()
	}
	r.expect("END")
	r.write(" end)")
}

func (r *rewriter) call() {
	node := call(r.peek().pos, r.name())
	if r.afterBrackets(r.index).is("(") {
		node.Params = parenthesized(r.parser, r.expression)
	}
	r.open(node)
	r.arguments(node)
	r.write(")")
	for r.callSuffix(node) {
	}
}

func (r *rewriter) arguments(node *ast.Call) {
	r.expect("(")
	if r.peek().isAny("DISTINCT", "ALL") && (!r.endsExpression(1) || r.ahead(1).is("*")) {
		node.Distinct = r.advance().is("DISTINCT")
	}
	bareLambda := r.atBareParameters()
	for more := true; more && !r.at(")"); bareLambda = false {
		r.accept("USING", "PARAMETERS")
		switch pos := r.peek().pos; {
		case bareLambda:
			r.write(",")
			r.lambdaBody(&ast.Lambda{Position: pos, Params: commaSeparated(r.parser, r.name)})
		case r.at("SETTINGS") && r.ahead(2).is("="):
			r.advance()
			node.Settings = r.settings()
		case r.queryAt(r.index) && (!r.at("(") || !r.afterBrackets(r.index).is(")")):
			r.write(",")
			r.leaf(&ast.Subquery{Position: pos, Query: r.query()})
		default:
			r.write(",")
			r.aliased()
		}
		// ELSE separates the arguments of viewIfPermitted.
		more = r.acceptAny(",", "ELSE") || r.at("USING", "PARAMETERS") || r.at("SETTINGS") && r.ahead(2).is("=")
	}
	if r.at("ORDER", "BY") {
		r.unsupported("ORDER BY among a function's arguments")
	}
	r.expect(")")
}

// atBareParameters finds `x, y ->`, which needs no parentheses as a first argument.
func (p *parser) atBareParameters() bool {
	n := 0
	for p.ahead(n).isName() && p.ahead(n+1).is(",") {
		n += 2
	}
	return n > 0 && p.ahead(n).isName() && p.ahead(n+1).is("->")
}

func (p *parser) callSuffix(node *ast.Call) bool {
	switch {
	case p.accept("FILTER", "(", "WHERE"):
		node.Filter = p.expression()
		p.expect(")")
	case p.accept("RESPECT", "NULLS"):
		node.Nulls = ast.RespectNulls
	case p.accept("IGNORE", "NULLS"):
		node.Nulls = ast.IgnoreNulls
	case p.accept("OVER", "(", "PARTITION", "AUTO", ")"), p.accept("OVER", "(", "PARTITION", "BEST", ")"),
		p.accept("OVER", "(", "PARTITION", "NODES", ")"):
		// Vertica's way to ask that each node handle its own rows, which is the only way here.
	case p.at("OVER", "("):
		p.advance()
		node.Over = p.window()
	case p.at("OVER") && !p.endsExpression(1):
		p.advance()
		node.Over = &ast.Window{Base: p.name()}
	default:
		return false
	}
	return true
}

func (p *parser) window() *ast.Window {
	window := &ast.Window{}
	p.expect("(")
	if p.atName() && !p.peek().isAny("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS") {
		window.Base = p.name()
	}
	if p.accept("PARTITION", "BY") {
		window.PartitionBy = commaSeparated(p, p.expression)
	}
	if p.accept("ORDER", "BY") {
		window.OrderBy = commaSeparated(p, p.orderItem)
	}
	p.refuse("GROUPS")
	if p.peek().isAny("ROWS", "RANGE") {
		window.Frame = &ast.Frame{Rows: p.advance().is("ROWS"), End: ast.FrameBound{Kind: ast.CurrentRow}}
		between := p.accept("BETWEEN")
		if window.Frame.Start = p.frameBound(); between {
			p.expect("AND")
			window.Frame.End = p.frameBound()
		}
	}
	p.expect(")")
	return window
}

func (p *parser) frameBound() ast.FrameBound {
	switch {
	case p.accept("CURRENT", "ROW"):
		return ast.FrameBound{Kind: ast.CurrentRow}
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.FrameBound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.FrameBound{Kind: ast.UnboundedFollowing}
	}
	bound := ast.FrameBound{Kind: ast.Preceding, Offset: p.plainExpression()}
	if p.accept("FOLLOWING") {
		bound.Kind = ast.Following
	} else if !p.accept("PRECEDING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return bound
}
