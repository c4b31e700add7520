package binder

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/planner/ast"
)

// match is a column that a matcher found, under the name that EXCEPT and REPLACE know it by.
type match struct {
	term
	column string
}

// expand returns the columns that a matcher or untuple stands for, and nil for any other expression.
func (s *scope) expand(e ast.Expr) ([]term, error) {
	if call, isCall := e.(*ast.Call); isCall && call.Name == "untuple" && len(call.Args) == 1 {
		tuple, err := s.bind(call.Args[0])
		if err != nil {
			return nil, err
		}
		return s.fieldsOf(tuple)
	}
	m, isMatcher := e.(*ast.Matcher)
	if !isMatcher {
		return nil, nil
	}
	matches, err := s.matches(m)
	for i := 0; i < len(m.Transformers) && err == nil; i++ {
		matches, err = s.transform(matches, m.Transformers[i])
	}
	terms := make([]term, len(matches))
	for i, found := range matches {
		terms[i] = found.term
	}
	return terms, err
}

func (s *scope) fieldsOf(tuple term) (fields []term, _ error) {
	if tuple.Type.Kind != types.Tuple {
		return nil, fault.UnsupportedMethod.Errorf("%s is not a tuple", tuple.name)
	}
	for i := range tuple.Type.Elems {
		e, err := expr.NewCall(s.q, "tupleElement", tuple.Expr, integerConstant(types.Of(types.UInt32), int64(i+1)))
		if err != nil {
			return nil, err
		}
		field := strconv.Itoa(i + 1)
		if tuple.Type.Names != nil {
			field = tuple.Type.Names[i]
		}
		fields = append(fields, term{e, "tupleElement(" + tuple.name + ", " + types.Quote(field) + ")", tuple.size})
	}
	return fields, nil
}

// nameTest returns a test for the names that match a pattern, or that are listed if there is none.
func nameTest(pattern *string, listed []string) (func(string) bool, error) {
	if pattern == nil {
		return func(name string) bool { return slices.Contains(listed, name) }, nil
	}
	compiled, err := regexp.Compile(*pattern)
	if err != nil {
		return nil, fault.CannotCompileRegexp.Errorf("bad pattern for columns: %w", err)
	}
	return compiled.MatchString, nil
}

func (s *scope) matches(m *ast.Matcher) (matches []match, _ error) {
	for _, id := range m.Columns {
		t, err := s.bindIdentifier(id)
		if err != nil {
			return nil, err
		}
		matches = append(matches, match{t, id.Parts[len(id.Parts)-1]})
	}
	if matches != nil {
		return matches, nil
	}
	fits, err := nameTest(m.Pattern, nil)
	if err != nil {
		return nil, err
	}
	qualifier, isTable := strings.Join(m.Qualifier, "."), false
	for i, c := range s.from.columns {
		inTable := slices.Contains(c.qualifiers, qualifier)
		isTable = isTable || inTable
		if (inTable || qualifier == "" && !c.shadowed) && !c.unlisted && (m.Pattern == nil || fits(c.Name)) {
			matches = append(matches, match{s.from.term(&s.from.columns[i]), c.Name})
		}
	}
	if isTable || qualifier == "" {
		return matches, nil
	}
	tuple, err := s.bindIdentifier(&ast.Identifier{Position: m.Position, Parts: m.Qualifier})
	if err != nil {
		return nil, err
	}
	fields, err := s.fieldsOf(tuple)
	for i, field := range fields {
		name := strconv.Itoa(i + 1)
		if tuple.Type.Names != nil {
			name = tuple.Type.Names[i]
		}
		field.name = tuple.name + "." + name
		matches = append(matches, match{field, name})
	}
	return matches, err
}

func requireAll(matches []match, names ...string) error {
	for _, name := range names {
		if !slices.ContainsFunc(matches, func(m match) bool { return m.column == name }) {
			return fault.BadArguments.Errorf("a strict column transformer names %s, which is not among the columns", name)
		}
	}
	return nil
}

func (s *scope) transform(matches []match, transformer ast.Transformer) (_ []match, err error) {
	switch t := transformer.(type) {
	case *ast.Except:
		excluded, err := nameTest(t.Pattern, t.Names)
		if err == nil && t.Strict {
			err = requireAll(matches, t.Names...)
		}
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(matches, func(m match) bool { return excluded(m.column) }), nil
	case *ast.Replace:
		for _, item := range t.Items {
			replacement, err := s.bind(item.Expr)
			if err == nil && t.Strict {
				err = requireAll(matches, item.Name)
			}
			if err != nil {
				return nil, err
			}
			replacement.name = item.Name
			for i := range matches {
				if matches[i].column == item.Name {
					matches[i].term = replacement
				}
			}
		}
	case *ast.Apply:
		for i := 0; i < len(matches) && err == nil; i++ {
			if t.Lambda != nil {
				matches[i].term, err = s.bindBody(t.Lambda, []term{matches[i].term})
			} else {
				matches[i].term, err = s.bind(&ast.Call{Name: t.Function, Params: t.Params, Args: []ast.Expr{matches[i].term}})
			}
		}
	}
	return matches, err
}
