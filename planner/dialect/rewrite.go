package dialect

import (
	"slices"
	"strconv"
	"strings"

	"floegate/planner/ast"
)

// A rewriter spells one expression for Vitess. Every number in its text is an index into nodes:
//
//	7          the finished node 7: a name, a literal, a subquery
//	f(7,a,b)   node 7, which still lacks the operands a and b
//	a + 7 + b  the same for a binary operator, between MySQL operators that bind as tightly
//
// Only NOT, BETWEEN and CASE appear as themselves, so no name or literal meets MySQL's lexer.
type rewriter struct {
	*parser
	text  []byte
	nodes []ast.Expr
}

// level is the MySQL operator that stands for one level of ClickHouse's precedence.
type level string

// The levels, loosest first. MySQL's NOT binds just above andLevel and its BETWEEN just above isLevel, as in
// ClickHouse.
const (
	orLevel         level = " or "
	andLevel        level = " and "
	isLevel         level = "="
	comparisonLevel level = "|"
	concatLevel     level = "&"
	sumLevel        level = "+"
	productLevel    level = "*"
)

type operator struct {
	spelling []string
	function string
	level    level
}

// operators holds the binary operators by their first token.
var operators = func() map[string][]operator {
	byFirst := map[string][]operator{}
	for level, functions := range map[level]map[string]string{
		orLevel:  {"OR": "or"},
		andLevel: {"AND": "and"},
		isLevel:  {"IS DISTINCT FROM": "isDistinctFrom", "IS NOT DISTINCT FROM": "isNotDistinctFrom", "<=>": "isNotDistinctFrom"},
		comparisonLevel: {
			"=": "equals", "==": "equals", "!=": "notEquals", "<>": "notEquals",
			"<": "less", "<=": "lessOrEquals", ">": "greater", ">=": "greaterOrEquals",
			"LIKE": "like", "NOT LIKE": "notLike", "ILIKE": "ilike", "NOT ILIKE": "notILike",
			"REGEXP": "match", "NOT REGEXP": notMatch,
			"IN": "in", "NOT IN": "notIn", "GLOBAL IN": "globalIn", "GLOBAL NOT IN": "globalNotIn",
		},
		concatLevel:  {"||": "concat"},
		sumLevel:     {"+": "plus", "-": "minus"},
		productLevel: {"*": "multiply", "/": "divide", "%": "modulo", "MOD": "modulo", "DIV": "intDiv"},
	} {
		for phrase, function := range functions {
			spelling := strings.Fields(phrase)
			byFirst[spelling[0]] = append(byFirst[spelling[0]], operator{spelling, function, level})
		}
	}
	return byFirst
}()

// notMatch stands for not(match(a, b)), which has no function of its own.
const notMatch = "not match"

// expression parses an expression that may end in `AS name`.
func (p *parser) expression() ast.Expr { return p.rewrite((*rewriter).aliased) }

// plainExpression leaves a following AS to the caller.
func (p *parser) plainExpression() ast.Expr { return p.rewrite((*rewriter).lambda) }

// expressionBeforeIn stops at IN, for position(needle IN haystack).
func (p *parser) expressionBeforeIn() ast.Expr {
	return p.rewrite(func(r *rewriter) { r.operatorChain(true) })
}

func (p *parser) rewrite(rule func(*rewriter)) ast.Expr {
	pos := p.peek().pos
	r := rewriter{parser: p}
	rule(&r)
	switch {
	case p.err != nil:
		return nullLiteral(pos)
	case string(r.text) == "0":
		return r.nodes[0]
	}
	expr, err := parseRewritten(r.text, r.nodes, pos, p.depth)
	if err != nil {
		p.fail(err)
		return nullLiteral(pos)
	}
	return expr
}

func (r *rewriter) write(text string) { r.text = append(r.text, text...) }

func (r *rewriter) leaf(node ast.Expr) {
	r.text = strconv.AppendInt(r.text, int64(len(r.nodes)), 10)
	r.nodes = append(r.nodes, node)
}

// open starts a node. The caller writes a comma before each operand, and then ")". A nil node is a pair
// of parentheses.
func (r *rewriter) open(node ast.Expr) {
	r.write("f(")
	r.leaf(node)
}

// openAt starts a node whose first operand is all the text from start on.
func (r *rewriter) openAt(start int, node ast.Expr) {
	r.text = slices.Insert(r.text, start, []byte("f("+strconv.Itoa(len(r.nodes))+",")...)
	r.nodes = append(r.nodes, node)
}

// wrap applies a function to the text from start on, and to further finished arguments.
func (r *rewriter) wrap(start int, pos ast.Position, function string, rest ...ast.Expr) {
	r.openAt(start, call(pos, function))
	for _, arg := range rest {
		r.write(",")
		r.leaf(arg)
	}
	r.write(")")
}

func (r *rewriter) aliased() {
	start, pos := len(r.text), r.peek().pos
	r.lambda()
	if r.accept("AS") {
		r.openAt(start, &ast.Aliased{Position: pos, Name: r.name()})
		r.write(")")
	}
}

func (r *rewriter) lambda() {
	r.descend()
	defer r.ascend()
	lambda := ast.Lambda{Position: r.peek().pos}
	switch {
	case r.peek().isName() && r.ahead(1).is("->"):
		lambda.Params = []string{r.name()}
	case r.at("(") && r.afterBrackets(r.index).is("->"):
		lambda.Params = parenthesized(r.parser, r.name)
	default:
		r.conditional()
		return
	}
	r.lambdaBody(new(lambda))
}

func (r *rewriter) lambdaBody(lambda *ast.Lambda) {
	r.expect("->")
	r.open(lambda)
	r.write(",")
	r.lambda()
	r.write(")")
}

func (r *rewriter) conditional() {
	start := len(r.text)
	r.operatorChain(false)
	if pos := r.peek().pos; r.accept("?") {
		r.openAt(start, call(pos, "if"))
		r.write(",")
		r.lambda()
		r.expect(":")
		r.write(",")
		r.lambda()
		r.write(")")
	}
}

// chain is the state of a run of operands and binary operators.
type chain struct {
	// predicate is where the operand of a coming IS NULL starts.
	predicate int
	// negations counts the open parentheses of `a = (NOT b`, which MySQL does not allow bare.
	negations int
	// inBetween is set from BETWEEN to its AND.
	inBetween bool
	// wrapped counts postfix tests, each of which deepens the tree.
	wrapped int
	// like is the LIKE that a coming ESCAPE belongs to.
	like *ast.Call
}

func (r *rewriter) operatorChain(stopAtIn bool) {
	c := chain{predicate: len(r.text)}
	for more := true; more; more = (!stopAtIn || !r.at("IN")) && r.infix(&c) {
		for r.at("NOT") {
			if r.advance(); len(r.text) > c.predicate {
				r.write("(")
				c.negations++
			}
			r.write("not ")
			c.predicate = len(r.text)
		}
		r.operand()
		r.postfixTests(&c)
	}
	if c.inBetween {
		r.expected("the AND of BETWEEN")
	}
	r.write(strings.Repeat(")", c.negations))
}

func (r *rewriter) postfixTests(c *chain) {
	for r.at("IS") && !r.at("IS", "DISTINCT") && !r.at("IS", "NOT", "DISTINCT") {
		pos := r.advance().pos
		if c.wrapped++; c.wrapped > MaxDepth {
			r.fail(tooDeep(pos))
		}
		nullTest, valueTest := "isNull", "isNotDistinctFrom"
		if r.accept("NOT") {
			nullTest, valueTest = "isNotNull", "isDistinctFrom"
		}
		switch {
		case r.acceptAny("NULL", "UNKNOWN"):
			r.wrap(c.predicate, pos, nullTest)
		case r.peek().isAny("TRUE", "FALSE"):
			r.wrap(c.predicate, pos, valueTest, boolLiteral(pos, r.advance().is("TRUE")))
		default:
			r.expected("NULL")
		}
	}
}

// infix rewrites the operator that comes next, if any, and says whether an operand must follow.
func (r *rewriter) infix(c *chain) bool {
	pos := r.peek().pos
	switch {
	case c.inBetween && r.accept("AND"):
		r.write(" and ")
		c.inBetween = false
		return true
	case r.at("BETWEEN") || r.at("NOT", "BETWEEN"):
		if r.accept("NOT") {
			r.write(" not")
		}
		r.advance()
		r.write(" between ")
		c.inBetween = true
		return true
	case c.like != nil && r.at("ESCAPE") && r.ahead(1).kind == stringToken:
		r.advance()
		c.like.Args, c.like = []ast.Expr{r.literal()}, nil // the operands go before it
		r.postfixTests(c)
		return r.infix(c)
	}
	for _, op := range operators[r.peek().keyword()] {
		if !r.accept(op.spelling...) {
			continue
		}
		logical := op.level == andLevel || op.level == orLevel
		if logical {
			r.write(strings.Repeat(")", c.negations))
		}
		r.write(string(op.level))
		node := call(pos, op.function)
		r.leaf(node)
		r.write(string(op.level))
		if logical {
			*c = chain{predicate: len(r.text), inBetween: c.inBetween}
		}
		if strings.HasSuffix(op.spelling[len(op.spelling)-1], "LIKE") {
			c.like = node
		}
		if op.level == comparisonLevel && r.peek().isAny("ANY", "SOME", "ALL") && r.ahead(1).is("(") && r.queryAt(r.index+2) {
			r.leaf(r.quantified(node))
			return r.infix(c)
		}
		return true
	}
	return false
}

// quantified lowers the right side of `x > ALL (query)`, and may turn the comparison into IN.
func (p *parser) quantified(comparison *ast.Call) ast.Expr {
	all := p.advance().is("ALL")
	subquery := p.subquery()
	extreme := "min"
	switch name := comparison.Name; {
	case name == "equals" && !all:
		comparison.Name = "in"
		return subquery
	case name == "notEquals" && all:
		comparison.Name = "notIn"
		return subquery
	case !strings.HasPrefix(name, "less") && !strings.HasPrefix(name, "greater"):
		p.unsupported("this comparison with ANY or ALL")
	case strings.HasPrefix(name, "greater") == all:
		extreme = "max"
	}
	pos := subquery.Position
	return &ast.Subquery{Position: pos, Query: &ast.Select{
		Position: pos,
		Columns:  []ast.Expr{call(pos, extreme, &ast.Matcher{Position: pos})},
		From:     &ast.TableSubquery{Position: pos, Query: subquery.Query},
	}}
}
