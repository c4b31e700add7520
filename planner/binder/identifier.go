package binder

import (
	"maps"
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/planner/ast"
)

// relation is what FROM provides.
type relation struct {
	node    plan.Node
	columns []visibleColumn
	joins   int
}

// visibleColumn is a column as names see it.
type visibleColumn struct {
	expr.Column
	// qualifiers are the ways to name its table, the preferred one first.
	qualifiers []string
	// table tells apart the tables of a join, which may have no names.
	table expr.ID
	// unlisted columns are left out of *, and shadowed ones are found only with a qualifier.
	unlisted, shadowed, virtual bool
}

// find returns the column of that name, or nil.
func (r *relation) find(qualifier, name string) (found *visibleColumn, _ error) {
	for i := range r.columns {
		switch c := &r.columns[i]; {
		case c.Name != name || qualifier == "" && c.shadowed || qualifier != "" && !slices.Contains(c.qualifiers, qualifier):
		case found == nil || found.virtual && !c.virtual:
			found = c
		case found.table != c.table && r.joins > 1 && !c.virtual: // with one join, the left table wins
			return nil, fault.AmbiguousIdentifier.Errorf("ambiguous identifier %s", name)
		}
	}
	return found, nil
}

// term names a column with its table only where the bare name would mean something else.
func (r *relation) term(c *visibleColumn) term {
	t := term{Expr: c.Ref(), name: c.Name}
	if r.joins > 0 && len(c.qualifiers) > 0 {
		bare, err := r.find("", c.Name)
		if err != nil || bare != nil && bare.table != c.table {
			t.name = c.qualifiers[0] + "." + c.Name
		}
	}
	return t
}

// withoutParentheses lists the functions that standard SQL calls by name alone.
var withoutParentheses = []string{"current_date", "current_timestamp", "localtimestamp", "current_user", "current_schema"}

func (s *scope) bindIdentifier(id *ast.Identifier) (term, error) {
	t, err := s.resolve(id.Parts)
	if t.Expr != nil || err != nil {
		return t, err
	}
	if bare := id.Parts[0]; len(id.Parts) == 1 && slices.Contains(withoutParentheses, strings.ToLower(bare)) {
		t, err = s.bindCall(&ast.Call{Position: id.Position, Name: bare})
		t.name = bare
		return t, err
	}
	known := slices.Collect(maps.Keys(s.aliases))
	for _, c := range s.from.columns {
		known = append(known, c.Name)
	}
	name := strings.Join(id.Parts, ".")
	known = slices.DeleteFunc(known, func(other string) bool { return other == name })
	return t, fault.UnknownIdentifier.Errorf("unknown identifier %s at %s%s",
		types.QuoteName(name), id.Where(), fault.Suggest(id.Parts[len(id.Parts)-1], slices.Values(known)))
}

// resolve returns an empty term if nothing has that name.
func (s *scope) resolve(parts []string) (term, error) {
	for params := s.lambda; params != nil; params = params.outer {
		if value, found := params.values[parts[0]]; found {
			return s.subcolumn(value, parts[1:])
		}
	}
	first, second := s.resolveAlias, s.resolveColumn
	if s.q.Settings.PreferColumnToAlias {
		first, second = second, first
	}
	for _, lookUp := range []func([]string) (term, error){first, second, s.resolveOutside} {
		if t, err := lookUp(parts); t.Expr != nil || err != nil {
			return t, err
		}
	}
	return term{}, nil
}

func (s *scope) resolveAlias(parts []string) (term, error) {
	name, rest := strings.Join(parts, "."), []string(nil)
	if s.aliases[name] == nil {
		name, rest = parts[0], parts[1:]
		if c, _ := s.from.find(name, strings.Join(rest, ".")); c != nil {
			return term{}, nil
		}
	}
	a := s.aliases[name]
	if a == nil || a.binding { // inside its own definition, the name means the column
		return term{}, nil
	}
	if _, isLambda := a.syntax.(*ast.Lambda); isLambda {
		return term{}, nil
	}
	t, err := s.bindAlias(name, a)
	if err != nil {
		return t, err
	}
	return s.subcolumn(t, rest)
}

func (s *scope) bindAlias(name string, a *alias) (_ term, err error) {
	if a.bound.Expr == nil {
		params := s.lambda
		a.binding, s.lambda = true, nil
		a.bound, err = s.bind(a.syntax)
		a.binding, s.lambda, a.bound.name = false, params, name
	}
	return a.bound, err
}

// resolveColumn tries each way to split a dotted name into a table, a column and subcolumns.
func (s *scope) resolveColumn(parts []string) (term, error) {
	for table := min(len(parts)-1, 2); table >= 0; table-- {
		for end := len(parts); end > table; end-- {
			c, err := s.from.find(strings.Join(parts[:table], "."), strings.Join(parts[table:end], "."))
			if err != nil {
				return term{}, err
			}
			if c == nil {
				continue
			}
			if t, err := s.subcolumn(s.from.term(c), parts[end:]); t.Expr != nil || err != nil {
				return t, err
			}
		}
	}
	return term{}, nil
}

// resolveOutside looks in the enclosing queries.
func (s *scope) resolveOutside(parts []string) (term, error) {
	if s.outer != nil {
		if a := s.parent.aliases[parts[0]]; a == nil || !a.global {
			t, err := s.parent.resolve(parts)
			if t.Expr != nil {
				return s.correlate(t)
			}
			return t, err
		}
	}
	for outer := s.parent; outer != nil; outer = outer.parent {
		if a := outer.aliases[parts[0]]; a != nil && a.global && !a.binding && s.aliases[parts[0]] == nil {
			if err := s.define(parts[0], a.syntax, true); err != nil {
				return term{}, err
			}
			return s.resolveAlias(parts)
		}
	}
	return term{}, nil
}

// subcolumn follows names into a value. It returns an empty term if there is no such part.
func (s *scope) subcolumn(t term, path []string) (_ term, err error) {
	for _, part := range path {
		inner := t.Type
		for inner.Kind == types.Array {
			inner = inner.Elem()
		}
		switch {
		case slices.Contains(inner.Names, part):
			t.Expr, err = expr.NewCall(s.q, "tupleElement", t.Expr, expr.Text(part))
		case part == "size0" && t.Type.Layout() == types.List:
			t.Expr, err = expr.NewCall(s.q, "length", t.Expr)
		case part == "keys" && t.Type.Kind == types.Map:
			t.Expr, err = expr.NewCall(s.q, "mapKeys", t.Expr)
		case part == "values" && t.Type.Kind == types.Map:
			t.Expr, err = expr.NewCall(s.q, "mapValues", t.Expr)
		case part == "null" && t.Type.Nullable:
			t.Expr, err = expr.NewCall(s.q, "isNull", t.Expr)
		default:
			return term{}, nil
		}
		if t.name += "." + part; err != nil {
			return term{}, err
		}
	}
	return t, nil
}

// lambdaNamed returns the lambda that WITH gave a name, or nil.
func (s *scope) lambdaNamed(name string) (*ast.Lambda, *alias) {
	for ; s != nil; s = s.parent {
		if a := s.aliases[name]; a != nil {
			lambda, _ := a.syntax.(*ast.Lambda)
			return lambda, a
		}
	}
	return nil, nil
}
