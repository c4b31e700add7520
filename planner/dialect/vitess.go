package dialect

import (
	"slices"
	"strconv"
	"sync"

	"vitess.io/vitess/go/vt/sqlparser"

	"floegate/exec/fault"
	"floegate/planner/ast"
)

var grammar = sync.OnceValues(func() (*sqlparser.Parser, error) { return sqlparser.New(sqlparser.Options{}) })

// caseMarker names the node that gives a CASE its position. No function can have an empty name.
const caseMarker = ""

// parseRewritten has Vitess parse a rewriter's text, and completes the rewriter's nodes from its tree.
func parseRewritten(text []byte, nodes []ast.Expr, pos ast.Position, depth int) (ast.Expr, error) {
	vitess, err := grammar()
	if err != nil {
		return nil, err
	}
	statement, err := vitess.ParseStrictDDL("select " + string(text))
	if err != nil {
		return nil, syntaxError(pos, "the operators of this expression do not fit together")
	}
	c := converter{nodes: nodes, pos: pos, depth: depth}
	expr := c.convert(statement.(*sqlparser.Select).SelectExprs.Exprs[0].(*sqlparser.AliasedExpr).Expr)
	return expr, c.err
}

type converter struct {
	nodes []ast.Expr
	pos   ast.Position
	depth int
	err   error
}

func (c *converter) node(index sqlparser.Expr) ast.Expr {
	literal, ok := index.(*sqlparser.Literal)
	if !ok {
		return c.fail(syntaxError(c.pos, "the operators of this expression do not fit together"))
	}
	i, _ := strconv.Atoi(literal.Val) // the rewriter wrote it
	return c.nodes[i]
}

func (c *converter) fail(err error) *ast.Call {
	if c.err == nil {
		c.err = err
	}
	return call(c.pos, "")
}

func (c *converter) convert(expr sqlparser.Expr) ast.Expr {
	if c.depth >= MaxDepth {
		return c.fail(fault.TooDeepAST.Errorf("the expression at %s is more than %d levels deep", c.pos.Where(), MaxDepth))
	}
	c.depth++
	defer func() { c.depth-- }()
	switch expr := expr.(type) {
	case *sqlparser.Literal:
		return c.node(expr)
	case *sqlparser.FuncExpr:
		return c.complete(c.node(expr.Exprs[0]), expr.Exprs[1:])
	case *sqlparser.NotExpr:
		operand := c.convert(expr.Expr)
		return call(operand.Pos(), "not", operand)
	case *sqlparser.BetweenExpr:
		return between(c.convert(expr.Left), c.convert(expr.From), c.convert(expr.To), expr.IsBetween)
	}
	return c.binary(expr)
}

func (c *converter) complete(node ast.Expr, operands []sqlparser.Expr) ast.Expr {
	switch node := node.(type) {
	case nil:
		return c.convert(operands[0])
	case *ast.Aliased:
		node.Expr = c.convert(operands[0])
	case *ast.Lambda:
		node.Body = c.convert(operands[0])
	case *ast.Call:
		if node.Name == caseMarker && len(operands) == 1 {
			if branches, ok := operands[0].(*sqlparser.CaseExpr); ok {
				return c.caseExpression(node, branches)
			}
		}
		node.Args = make([]ast.Expr, len(operands))
		for i, operand := range operands {
			node.Args[i] = c.convert(operand)
		}
	}
	return node
}

func (c *converter) caseExpression(node *ast.Call, expr *sqlparser.CaseExpr) ast.Expr {
	node.Name = "multiIf"
	if expr.Expr != nil {
		node.Name, node.Args = "caseWithExpression", []ast.Expr{c.convert(expr.Expr)}
	}
	for _, when := range expr.Whens {
		node.Args = append(node.Args, c.convert(when.Cond), c.convert(when.Val))
	}
	if expr.Else == nil {
		node.Args = append(node.Args, nullLiteral(node.Position))
	} else {
		node.Args = append(node.Args, c.convert(expr.Else))
	}
	return node
}

func between(value, low, high ast.Expr, inside bool) ast.Expr {
	pos := value.Pos()
	if inside {
		return call(pos, "and", call(pos, "greaterOrEquals", value, low), call(pos, "lessOrEquals", value, high))
	}
	return call(pos, "or", call(pos, "less", value, low), call(pos, "greater", value, high))
}

// binary converts ((left, operator), right). A run of AND, OR or || becomes one call.
func (c *converter) binary(expr sqlparser.Expr) ast.Expr {
	node, left, right := c.split(expr)
	if node == nil {
		return c.fail(syntaxError(c.pos, "the operators of this expression do not fit together"))
	}
	node.Args = append(node.Args, c.convert(right))
	for node.Name == "and" || node.Name == "or" || node.Name == "concat" {
		inner, innerLeft, innerRight := c.split(left)
		if inner == nil || inner.Name != node.Name {
			break
		}
		node.Args, left = append(node.Args, c.convert(innerRight)), innerLeft
	}
	node.Args = append(node.Args, c.convert(left))
	slices.Reverse(node.Args)
	if node.Name == notMatch {
		node.Name = "match"
		return call(node.Position, "not", node)
	}
	return node
}

// split returns a nil operator if expr is not a binary operation.
func (c *converter) split(expr sqlparser.Expr) (operator *ast.Call, left, right sqlparser.Expr) {
	marked, right := sides(expr)
	left, marker := sides(marked)
	if marker != nil {
		operator, _ = c.node(marker).(*ast.Call)
	}
	return operator, left, right
}

func sides(expr sqlparser.Expr) (left, right sqlparser.Expr) {
	switch expr := expr.(type) {
	case *sqlparser.OrExpr:
		return expr.Left, expr.Right
	case *sqlparser.AndExpr:
		return expr.Left, expr.Right
	case *sqlparser.ComparisonExpr:
		return expr.Left, expr.Right
	case *sqlparser.BinaryExpr:
		return expr.Left, expr.Right
	}
	return nil, nil
}
