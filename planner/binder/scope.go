package binder

import (
	"context"
	"reflect"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/planner/ast"
)

// term is a bound expression, with the name that it would have as a result column.
type term struct {
	*expr.Expr
	name string
	// size counts the nodes below, with aliases expanded.
	size int
}

// Pos lets a term stand in a syntax tree, as when APPLY wraps a column.
func (term) Pos() ast.Position { return ast.Position{} }

func exprsOf(terms []term) []*expr.Expr {
	exprs := make([]*expr.Expr, len(terms))
	for i, t := range terms {
		exprs[i] = t.Expr
	}
	return exprs
}

// scope is the state of binding one SELECT.
type scope struct {
	*Binder
	ctx    context.Context
	q      *query.Context
	parent *scope
	depth  int

	aliases map[string]*alias
	tables  map[string]*namedQuery
	windows []ast.NamedWindow
	lambda  *lambdaParams
	from    relation
	// outer is set in a subquery that may read the row of its parent.
	outer *correlation

	// node is the plan so far.
	node plan.Node
	// deferred holds, for each placeholder that is not in node yet, what adds it.
	deferred   map[expr.ID]func() error
	arrayJoins []arrayJoinCall
	grouping   grouping
	windowed   []*windowCall
}

type alias struct {
	syntax ast.Expr
	// global marks a name from WITH, which subqueries see too.
	global  bool
	bound   term
	binding bool
}

type lambdaParams struct {
	values map[string]term
	outer  *lambdaParams
}

func (s *scope) child() (*scope, error) {
	if s.selects++; s.depth >= maxQueryDepth || s.selects > maxSelects {
		return nil, fault.TooDeepSubqueries.Errorf("a query may expand to %d SELECTs, nested %d deep", maxSelects, maxQueryDepth)
	}
	return &scope{Binder: s.Binder, ctx: s.ctx, q: s.q, parent: s, depth: s.depth + 1}, nil
}

func (s *scope) define(name string, syntax ast.Expr, global bool) error {
	if earlier := s.aliases[name]; earlier != nil && (global || !earlier.global) {
		if !sameSyntax(reflect.ValueOf(earlier.syntax), reflect.ValueOf(syntax)) {
			return fault.MultipleExpressionsForAlias.Errorf("multiple expressions for alias %s", name)
		}
		return nil
	}
	if s.aliases == nil {
		s.aliases = map[string]*alias{}
	}
	s.aliases[name] = &alias{syntax: syntax, global: global}
	return nil
}

// sameSyntax compares two trees, their positions aside.
func sameSyntax(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return sameSyntax(a.Elem(), b.Elem())
	case reflect.Slice:
		same := a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = sameSyntax(a.Index(i), b.Index(i))
		}
		return same
	case reflect.Struct:
		same := true
		for i := 0; same && i < a.NumField() && a.Type() != reflect.TypeFor[ast.Position](); i++ {
			same = sameSyntax(a.Field(i), b.Field(i))
		}
		return same
	}
	return a.Equal(b)
}

// collectAliases makes every `expr AS name` visible in the whole SELECT, wherever it stands.
func (s *scope) collectAliases(exprs ...ast.Expr) error {
	for _, e := range exprs {
		var err error
		switch e := e.(type) {
		case *ast.Aliased:
			if err = s.define(e.Name, e.Expr, false); err == nil {
				err = s.collectAliases(e.Expr)
			}
		case *ast.Call:
			err = s.collectAliases(e.Args...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// postpone returns a column whose operator is added by place, when an expression first needs it.
func (s *scope) postpone(column expr.Column, place func() error) term {
	if s.deferred == nil {
		s.deferred = map[expr.ID]func() error{}
	}
	s.deferred[column.ID] = place
	return term{Expr: column.Ref(), name: column.Name}
}

// prepare returns e in terms of the columns of the plan so far, adding any operators that it waits for.
func (s *scope) prepare(e *expr.Expr) (_ *expr.Expr, err error) {
	if s.grouping.done {
		if e, err = s.overGroups(e); err != nil {
			return nil, err
		}
	}
	for _, column := range expr.Columns(e) {
		if place := s.deferred[column.ID]; place != nil {
			delete(s.deferred, column.ID)
			if err := place(); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

// materialize adds a column for each expression to the plan so far. Equal expressions share one.
func (s *scope) materialize(terms ...term) ([]expr.Column, error) {
	exprs := exprsOf(terms)
	for i, e := range exprs {
		var err error
		if exprs[i], err = s.prepare(e); err != nil {
			return nil, err
		}
	}
	var project *plan.Project
	var computed int
	columns := make([]expr.Column, len(exprs))
next:
	for i, e := range exprs {
		if e.Kind == expr.Ref {
			columns[i] = expr.Columns(e)[0]
			continue
		}
		if project == nil {
			project = plan.Keep(s.node, s.node.Columns())
			s.node, computed = project, len(project.Exprs)
		}
		for at := computed; at < len(project.Exprs); at++ {
			if e.Equal(project.Exprs[at]) {
				columns[i] = project.Outputs[at]
				continue next
			}
		}
		columns[i] = s.IDs.Column(terms[i].name, e.Type)
		project.Add(columns[i], e)
	}
	return columns, nil
}

// filter adds a condition to the plan so far.
func (s *scope) filter(condition *expr.Expr) error {
	if condition == nil {
		return nil
	}
	for _, conjunct := range expr.Conjuncts(condition) {
		conjunct, err := s.prepare(conjunct)
		if err != nil {
			return err
		}
		s.node = &plan.Filter{Unary: plan.Over(s.node), Conditions: []*expr.Expr{conjunct}}
	}
	return nil
}
