// Package dialect turns ClickHouse SQL into planner/ast.
//
// It lexes the text and parses statements and clauses itself. Each expression is rewritten into a form
// that has only one meaning in MySQL's grammar (rewrite.go), parsed by Vitess, and converted back at once
// (vitess.go). Errors give a line and a column, and never quote a string literal, which may be a secret.
package dialect

import (
	"floegate/exec/fault"
	"floegate/planner/ast"
)

// The limits on one statement.
const (
	MaxQuerySize = 16 << 20
	MaxTokens    = 2_000_000
	MaxDepth     = 1000
)

// Parse parses one statement, which may end in semicolons.
func Parse(sql string) (ast.Statement, error) {
	return ParseWithParameters(sql, nil)
}

// ParseWithParameters is Parse with values for {name:Identifier}. Other parameters stay in the tree.
func ParseWithParameters(sql string, parameters map[string]string) (ast.Statement, error) {
	return parse(sql, parameters, (*parser).wholeStatement)
}

// ParseExpression parses one expression.
func ParseExpression(sql string) (ast.Expr, error) {
	return parse(sql, nil, (*parser).expression)
}

func parse[Node any](sql string, parameters map[string]string, rule func(*parser) Node) (Node, error) {
	var none Node
	if len(sql) > MaxQuerySize {
		return none, fault.SyntaxError.Errorf("the query has %d bytes, and the limit is %d", len(sql), MaxQuerySize)
	}
	tokens, err := tokenize(sql)
	if err != nil {
		return none, err
	}
	p := &parser{source: sql, tokens: tokens, parameters: parameters}
	node := rule(p)
	if p.peek().kind != endToken {
		p.expected("the end of the query")
	}
	if p.err != nil {
		return none, p.err
	}
	return node, nil
}

// Split cuts a script at its semicolons and drops empty statements. From a lexical error on, the rest
// is one statement, so that the ones before it can run and parsing it reports the error.
func Split(script string) []string {
	var statements []string
	lex := newLexer(script)
	start, end := -1, 0
	for {
		next, err := lex.next()
		if start < 0 && (err != nil || next.kind != endToken && !next.isSymbol(";")) {
			start = next.start
		}
		switch {
		case err != nil:
			return append(statements, script[start:])
		case next.kind != endToken && !next.isSymbol(";"):
			end = next.end
			continue
		case start >= 0:
			statements = append(statements, script[start:end])
			start = -1
		}
		if next.kind == endToken {
			return statements
		}
	}
}
