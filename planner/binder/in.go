package binder

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

// inOperators maps each spelling of IN to whether it is negated. Sets always reach the workers, so GLOBAL adds nothing.
var inOperators = map[string]bool{"in": false, "globalIn": false, "notIn": true, "globalNotIn": true}

// seesNull reports whether IN takes NULL on its left as a value.
func (s *scope) seesNull(left *expr.Expr) bool {
	return s.q.Settings.TransformNullIn && left.Type.Nullable
}

func (s *scope) bindIn(call *ast.Call) (term, error) {
	left, err := s.bind(call.Args[0])
	if err != nil {
		return left, err
	}
	var right term
	var test *expr.Expr
	if query := s.asQuery(call.Args[1]); query != nil {
		right.name = s.nextSubqueryName()
		test, err = s.inSubquery(left.Expr, query)
	} else {
		var members []*expr.Expr
		if right, members, err = s.bindMembers(left.Type, call.Args[1]); err == nil {
			test, err = s.inList(left.Expr, right.Expr, members)
		}
	}
	if err == nil && inOperators[call.Name] {
		test, err = expr.NewCall(s.q, "not", test)
	}
	return callTerm(test, call.Name, left, right), err
}

// asQuery returns the query that the right side of IN is or names, or nil.
func (s *scope) asQuery(e ast.Expr) ast.Query {
	switch e := e.(type) {
	case *ast.Subquery:
		return e.Query
	case *ast.Aliased:
		return s.asQuery(e.Expr)
	case *ast.Identifier:
		name := ast.TableName{Name: e.Parts[len(e.Parts)-1]}
		for outer := s; outer != nil && len(e.Parts) == 1; outer = outer.parent {
			if a := outer.aliases[name.Name]; a != nil {
				subquery, _ := a.syntax.(*ast.Subquery)
				if subquery == nil {
					return nil
				}
				return subquery.Query
			}
		}
		if t, err := s.resolve(e.Parts); t.Expr == nil && err == nil && len(e.Parts) <= 2 {
			if len(e.Parts) == 2 {
				name.Database = e.Parts[0]
			}
			return selectAll(&ast.Table{Position: e.Position, TableName: name})
		}
	}
	return nil
}

func nesting(t *types.Type) int {
	if t.IsContainer() && len(t.Elems) > 0 {
		return 1 + nesting(t.Elems[0])
	}
	return 0
}

// bindMembers binds the right side of IN, and splits it into members unless it is an array.
func (s *scope) bindMembers(left *types.Type, e ast.Expr) (right term, members []*expr.Expr, err error) {
	if list, isCall := e.(*ast.Call); isCall && (list.Name == "tuple" || list.Name == "array") {
		// Its items are bound alone: they need no common type, and there may be very many.
		items, err := s.bindList(list.Args)
		isMember := func(item term) bool { return nesting(item.Type) >= nesting(left) }
		if err != nil || len(items) == 0 || slices.ContainsFunc(items[:1], isMember) {
			return callTerm(nil, list.Name, items...), exprsOf(items), err
		}
	}
	right, err = s.bind(e)
	switch {
	case err != nil:
	case nesting(right.Type) <= nesting(left):
		members = []*expr.Expr{right.Expr}
	case right.Type.Kind == types.Tuple:
		var fields []term
		fields, err = s.fieldsOf(right)
		members = exprsOf(fields)
	}
	return right, members, err
}

func (s *scope) inList(left, array *expr.Expr, members []*expr.Expr) (*expr.Expr, error) {
	switch {
	case members == nil && array.Kind == expr.Constant:
		return s.inSet(left, array.Value.Children[0])
	case members == nil:
		return expr.NewCall(s.q, "has", array, left)
	case slices.ContainsFunc(members, func(m *expr.Expr) bool { return m.Kind != expr.Constant }):
		return s.anyEquals(left, members)
	}
	var byType []*vector.Builder
	for _, member := range members {
		at := slices.IndexFunc(byType, func(b *vector.Builder) bool { return b.Type().Equal(member.Type) })
		if at < 0 {
			at, byType = len(byType), append(byType, vector.NewBuilder(member.Type, nil))
		}
		byType[at].Append(member.Value)
	}
	values := make([]*vector.Vector, len(byType))
	for i, builder := range byType {
		values[i] = builder.Vector()
	}
	return s.inSet(left, values...)
}

func (s *scope) anyEquals(left *expr.Expr, members []*expr.Expr) (_ *expr.Expr, err error) {
	no := integerConstant(types.Of(types.UInt8), 0)
	tests, equals := []*expr.Expr{no}, "equals"
	if s.seesNull(left) {
		equals = "isNotDistinctFrom"
	}
	for _, member := range members {
		test, err := expr.NewCall(s.q, equals, left, member)
		if err == nil && member.Type.Nullable && !left.Type.Nullable {
			test, err = expr.NewCall(s.q, "ifNull", test, no)
		}
		if tests = append(tests, test); err != nil {
			return nil, err
		}
	}
	return expr.NewCall(s.q, "or", tests...)
}

func (s *scope) inSet(left *expr.Expr, candidates ...*vector.Vector) (*expr.Expr, error) {
	test, err := s.inValues(left, candidates)
	if err != nil || !s.q.Settings.TransformNullIn {
		return test, err
	}
	if slices.ContainsFunc(left.Type.Elems, func(t *types.Type) bool { return t.Nullable }) {
		return nil, notSupported("transform_null_in with Nullable parts of a tuple or an array")
	}
	hasNull := slices.ContainsFunc(candidates, func(v *vector.Vector) bool { return simd.Any(v.NullMask(nil)) })
	return expr.NewCall(s.q, "ifNull", test, integerConstant(types.Of(types.UInt8), int64(simd.Bit(hasNull))))
}

func (s *scope) inValues(left *expr.Expr, candidates []*vector.Vector) (*expr.Expr, error) {
	if left.Type.Kind == types.Nothing {
		return expr.NewConstant(vector.Default(types.Null)), nil
	}
	members := vector.NewBuilder(left.Type.NotNull(), nil)
	for _, values := range candidates {
		keep := make([]uint8, values.Len)
		simd.Fill(keep, 1)
		converted, err := s.convertMembers(values.Flatten(nil), members.Type(), keep)
		if err != nil {
			return nil, err
		}
		members.AppendRows(converted, vector.Select(nil, keep))
	}
	return expr.NewIn(s.q, left, &expr.Set{Values: members.Vector()}), nil
}

// convertMembers converts flat values to a type, and clears keep for those that no value of that type equals.
func (s *scope) convertMembers(values *vector.Vector, to *types.Type, keep []uint8) (_ *vector.Vector, err error) {
	from := values.Type
	switch {
	case from.Kind == types.Nothing:
		clear(keep)
		return vector.NewConstant(nil, vector.Default(to), values.Len).Flatten(nil), nil
	case to.Kind == types.Tuple && from.Kind == types.Tuple && len(from.Elems) == len(to.Elems):
		fields := make([]*vector.Vector, len(to.Elems))
		for i := 0; i < len(fields) && err == nil; i++ {
			fields[i], err = s.convertMembers(values.Children[i], to.Elems[i], keep)
		}
		return vector.NewStruct(nil, to, values.Len, fields...), err
	case to.IsContainer() && !from.IsString() && from.Kind != to.Kind, from.IsContainer() && from.Kind != to.Kind,
		to.Kind == types.Tuple && from.Kind == types.Tuple:
		return nil, fault.TypeMismatch.Errorf("types do not match in IN: %s on the left, %s on the right", to, from)
	case values.Nulls != nil:
		simd.AndNot(keep, keep, values.Nulls)
		present := vector.Select(nil, keep)
		keptOfPresent := make([]uint8, len(present))
		simd.Fill(keptOfPresent, 1)
		converted, err := s.convertMembers(values.As(nil, from.NotNull()).Take(nil, present), to, keptOfPresent)
		if err != nil {
			return nil, err
		}
		for i, row := range present {
			keep[row] = keptOfPresent[i]
		}
		return converted.Scatter(nil, present, values.Len), nil
	}
	values, to = values.As(nil, from.NotNull()), to.NotNull()
	lossy := from.IsNumber() && to.IsNumber() || from.IsDate() && to.IsDate() || from.IsDateTime() && to.IsDateTime()
	if !lossy || values.Type.Equal(to) {
		return functions.Cast(s.q, values, to)
	}
	converted, err := functions.Cast(s.q, values, to)
	if err != nil {
		return nil, err
	}
	equals, err := functions.Compose(s.q, "equals", functions.Arg{Type: values.Type}, functions.Arg{Type: to})
	if err != nil {
		return nil, err
	}
	same, err := equals.Run(nil, []*vector.Vector{values, converted}, values.Len)
	if err == nil {
		simd.And(keep, keep, same.Truth(nil))
	}
	return converted, err
}
