package expr

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Columns returns the columns that the expressions read, each once. Nil expressions are skipped.
func Columns(exprs ...*Expr) []Column {
	var found []Column
	seen := map[ID]bool{}
	visited := map[*Expr]bool{} // aliases share subtrees, so a small query can be a huge tree
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if e == nil || visited[e] {
			return
		}
		visited[e] = true
		for _, param := range e.Params {
			seen[param.ID] = true
		}
		if e.Kind == Ref && !seen[e.ID] {
			seen[e.ID] = true
			found = append(found, Column{e.ID, e.Name, e.Type})
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	for _, e := range exprs {
		visit(e)
	}
	return found
}

// Position returns the index of a column, or -1.
func Position(columns []Column, id ID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// ReadsOnly reports whether every column that e reads is among the given ones.
func (e *Expr) ReadsOnly(columns []Column) bool {
	return !slices.ContainsFunc(Columns(e), func(c Column) bool { return Position(columns, c.ID) < 0 })
}

// Types returns the type of each column.
func Types(columns []Column) []*types.Type {
	all := make([]*types.Type, len(columns))
	for i, column := range columns {
		all[i] = column.Type
	}
	return all
}

// Refs returns an expression for each column.
func Refs(columns []Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, column := range columns {
		refs[i] = column.Ref()
	}
	return refs
}

// IsCall reports whether e is a call of that function.
func (e *Expr) IsCall(name string) bool { return e.Kind == Call && e.Name == name }

// Equal reports whether two expressions are the same computation.
func (e *Expr) Equal(other *Expr) bool {
	switch {
	case e == other:
		return true
	case e.Kind != other.Kind || !e.Type.Equal(other.Type):
		return false
	case e.Kind == Ref:
		return e.ID == other.ID
	case e.Kind == Constant:
		return string(e.Value.AppendKey(nil, 0)) == string(other.Value.AppendKey(nil, 0))
	case e.Kind == In && !e.Set.equal(other.Set):
		return false
	}
	sameID := func(a, b Column) bool { return a.ID == b.ID }
	return e.Name == other.Name && slices.EqualFunc(e.Params, other.Params, sameID) &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Rewrite returns e with each outermost subtree for which replace returns non-nil replaced. Calls whose arguments
// change are checked again, so a replacement may have another type.
func (e *Expr) Rewrite(q *query.Context, replace func(*Expr) *Expr) (*Expr, error) {
	if replaced := replace(e); replaced != nil {
		return replaced, nil
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = arg.Rewrite(q, replace); err != nil {
			return nil, err
		}
	}
	switch {
	case slices.Equal(args, e.Args):
		return e, nil
	case e.Kind == Lambda:
		return NewLambda(e.Params, args[0]), nil
	case e.Kind == In:
		return NewIn(q, args[0], e.Set), nil
	}
	return NewCall(q, e.Name, args...)
}

// Substitute returns e with the given columns replaced by expressions of the same types.
func (e *Expr) Substitute(definitions map[ID]*Expr) *Expr {
	if e.Kind == Ref && definitions[e.ID] != nil {
		return definitions[e.ID]
	}
	if len(e.Args) == 0 {
		return e
	}
	changed := Expr{Kind: e.Kind, Type: e.Type, Name: e.Name, Params: e.Params, Set: e.Set, Volatility: e.Volatility}
	changed.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		changed.Args[i] = arg.Substitute(definitions)
		changed.Volatility = max(changed.Volatility, changed.Args[i].Volatility)
	}
	return &changed
}

// Conjuncts splits a condition at its ANDs.
func Conjuncts(e *Expr) []*Expr { return operands(e, "and") }

// Disjuncts splits a condition at its ORs.
func Disjuncts(e *Expr) []*Expr { return operands(e, "or") }

func operands(e *Expr, operator string) []*Expr {
	if !e.IsCall(operator) {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, operands(arg, operator)...)
	}
	return all
}

// IsPure reports whether e gives the same result wherever and however often it is computed.
func (e *Expr) IsPure() bool { return e.Volatility == functions.Pure }

// String shows the expression in EXPLAIN.
func (e *Expr) String() string {
	switch e.Kind {
	case Ref:
		return e.Name
	case Constant:
		return literal(e.Value)
	case Lambda:
		return fmt.Sprintf("(%s) -> %s", Join(Refs(e.Params)), e.Args[0])
	case In:
		return fmt.Sprintf("%s IN (%d values)", e.Args[0], e.Set.Values.Len)
	}
	return e.Name + "(" + Join(e.Args) + ")"
}

// Join shows a list of expressions.
func Join(exprs []*Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.String()
	}
	return strings.Join(texts, ", ")
}

func literal(value *vector.Vector) string {
	if value.IsNull(0) {
		return "NULL"
	}
	text, err := functions.Cast(query.Standalone(), value, types.Of(types.String))
	switch {
	case err != nil:
		return value.Type.String()
	case value.Type.IsNumber() || value.Type.IsContainer():
		return text.Text(0)
	}
	return types.Quote(text.Text(0))
}

// TupleField returns the position of the field that a call of tupleElement takes, or else a negative number.
func (e *Expr) TupleField() int {
	if !e.IsCall("tupleElement") || len(e.Args) != 2 || e.Args[1].Kind != Constant || e.Args[0].Type.TupleWithin() == nil {
		return -1
	}
	if chosen := e.Args[1].Value; chosen.Type.IsString() {
		return slices.Index(e.Args[0].Type.TupleWithin().Names, chosen.Text(0))
	}
	return int(e.Args[1].Value.Int(0)) - 1
}
