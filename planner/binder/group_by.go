package binder

import (
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
)

const maxCubeKeys = 16

// grouping is a SELECT's aggregation.
type grouping struct {
	calls      []aggregateCall
	indicators []indicator
	keys       []term
	// sets lists, for ROLLUP, CUBE and GROUPING SETS, which keys each set has.
	sets   [][]int
	listed bool // by GROUPING SETS

	// done is set once the aggregation is in the plan. columns then holds each key, and before what it read.
	done    bool
	columns []expr.Column
	before  []expr.Column
}

// indicator is a call of grouping.
type indicator struct {
	args   []term
	output expr.Column
}

func (s *scope) bindGroupingCall(call *ast.Call) (term, error) {
	args, err := s.bindList(call.Args)
	t := callTerm(nil, call.Name, args...)
	output := s.IDs.Column(t.name, types.Of(types.UInt64))
	s.grouping.indicators, t.Expr = append(s.grouping.indicators, indicator{args, output}), output.Ref()
	return t, err
}

func (g *grouping) keyIndex(e *expr.Expr) int {
	return slices.IndexFunc(g.keys, func(key term) bool { return key.Equal(e) })
}

func (g *grouping) addKey(key term) int {
	if g.keyIndex(key.Expr) < 0 {
		g.keys = append(g.keys, key)
	}
	return g.keyIndex(key.Expr)
}

func (s *scope) bindKeySet(keys []ast.Expr, selected []term) (set []int, _ error) {
	if len(keys) == 1 {
		if tuple, isCall := keys[0].(*ast.Call); isCall && tuple.Name == "tuple" && tuple.Bracketed {
			keys = tuple.Args
		}
	}
	terms, err := s.bindPositional(keys, selected)
	for _, key := range terms {
		set = append(set, s.grouping.addKey(key))
	}
	return set, err
}

func (s *scope) bindGroupBy(clause *ast.GroupBy, selected []term) error {
	g := &s.grouping
	all, err := s.bindKeySet(clause.Keys, selected)
	for i := 0; i < len(clause.Sets) && err == nil; i++ {
		g.sets = append(g.sets, nil)
		g.sets[i], err = s.bindKeySet(clause.Sets[i], selected)
	}
	if err != nil {
		return err
	}
	if clause.All {
		for _, t := range selected {
			all = append(all, s.inferKeys(t)...)
		}
	}
	all = slices.DeleteFunc(all, func(key int) bool { return g.keys[key].Kind == expr.Constant }) // which has no subtotal
	switch g.listed = clause.Sets != nil; clause.Kind {
	case ast.GroupRollup:
		for size := len(all); size >= 0; size-- {
			g.sets = append(g.sets, all[:size])
		}
	case ast.GroupCube:
		if len(all) > maxCubeKeys {
			return fault.BadArguments.Errorf("CUBE takes at most %d keys", maxCubeKeys)
		}
		for absent := range 1 << len(all) {
			var set []int
			for i, key := range all {
				if absent>>(len(all)-1-i)&1 == 0 {
					set = append(set, key)
				}
			}
			g.sets = append(g.sets, set)
		}
	}
	return s.forbidAggregates("in GROUP BY", exprsOf(g.keys)...)
}

// inferKeys adds, for GROUP BY ALL, the largest parts of an expression that hold no aggregate.
func (s *scope) inferKeys(t term) (keys []int) {
	if t.Kind == expr.Constant || t.Kind == expr.Lambda {
		return nil
	}
	if s.forbidAggregates("", t.Expr) == nil {
		return []int{s.grouping.addKey(t)}
	}
	for _, arg := range t.Args {
		keys = append(keys, s.inferKeys(term{Expr: arg, name: arg.String()})...)
	}
	return keys
}

// overGroups rewrites an expression to read the keys, and fails if it reads any other column of the input.
func (s *scope) overGroups(e *expr.Expr) (*expr.Expr, error) {
	g := &s.grouping
	e, err := e.Rewrite(s.q, func(part *expr.Expr) *expr.Expr {
		if at := g.keyIndex(part); at >= 0 && part.Kind != expr.Constant {
			return g.columns[at].Ref()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, column := range expr.Columns(e) {
		if expr.Position(g.before, column.ID) >= 0 && expr.Position(g.columns, column.ID) < 0 {
			return nil, fault.NotAnAggregate.Errorf("column %s is not under an aggregate function and not in GROUP BY", column.Name)
		}
	}
	return e, nil
}

// aggregate adds the aggregation to the plan. It returns the first Aggregate node, which has all the keys.
func (s *scope) aggregate() (*plan.Aggregate, error) {
	g := &s.grouping
	for _, column := range termsOf(s.domain()) {
		if key := g.addKey(column); g.sets != nil {
			return nil, notSupported("grouping sets in a correlated subquery, over " + g.keys[key].name)
		}
	}
	inputs := slices.Clone(g.keys)
	for _, call := range g.calls {
		inputs = append(inputs, call.args...)
	}
	columns, err := s.materialize(inputs...)
	if err != nil {
		return nil, err
	}
	node := &plan.Aggregate{Unary: plan.Over(s.node), Keys: slices.Clone(columns[:len(g.keys)])}
	g.before, g.columns, columns = s.node.Columns(), node.Keys, columns[len(g.keys):]
	for _, call := range g.calls {
		call.Args, columns = columns[:len(call.args)], columns[len(call.args):]
		node.Calls = append(node.Calls, call.AggregateCall)
	}
	if s.node, g.done = node, true; g.sets == nil && g.indicators == nil {
		return node, nil
	}
	return node, s.aggregateSets(*node)
}

// aggregateSets aggregates by all the keys once, repeats the states for each set with the other keys blanked, and
// merges them.
func (s *scope) aggregateSets(byAll plan.Aggregate) error {
	g := &s.grouping
	useNulls := s.q.Settings.GroupByUseNulls && g.sets != nil
	if g.sets == nil {
		g.sets = [][]int{plan.Positions(byAll.Keys, byAll.Keys)}
	}
	expand, merge := &plan.Expand{Unary: plan.Over(&byAll)}, new(plan.Aggregate)
	g.columns = make([]expr.Column, len(byAll.Keys))
	for i, key := range byAll.Keys {
		g.columns[i] = s.IDs.Column(key.Name, key.Type.WithNullable(useNulls || key.Type.Nullable))
	}
	merge.Keys = append(slices.Clone(g.columns), s.IDs.Column("grouping set", types.Of(types.UInt32)))
	for _, call := range g.indicators {
		merge.Keys = append(merge.Keys, call.output)
	}
	byAll.Calls, merge.Calls = s.halves(byAll.Calls)
	states := byAll.Columns()[len(byAll.Keys):]
	for number, set := range g.sets {
		variant, err := s.keysOfSet(byAll.Keys, set, number)
		if err != nil {
			return err
		}
		expand.Variants = append(expand.Variants, append(variant, expr.Refs(states)...))
	}
	expand.Outputs, merge.Input, s.node = slices.Concat(merge.Keys, states), expand, merge
	if empty := slices.IndexFunc(g.sets, func(set []int) bool { return len(set) == 0 }); empty >= 0 && g.listed {
		// The set without keys has a row even if the input has none.
		input := byAll.Input.Columns()
		nothing := &plan.Values{Outputs: input, Rows: vector.NewBlockBuilder(expr.Types(input), nil).Block()}
		row := &plan.Project{Unary: plan.Over(&plan.Aggregate{Unary: plan.Over(nothing), Calls: byAll.Calls}), Outputs: expand.Outputs, Exprs: expand.Variants[empty]}
		merge.Input = &plan.Union{Branches: []plan.Node{expand, plan.Clone(row)}, Outputs: slices.Clone(expand.Outputs)}
	}
	return nil
}

func (s *scope) halves(calls []plan.AggregateCall) (first, second []plan.AggregateCall) {
	first, second = slices.Clone(calls), slices.Clone(calls)
	for i, call := range calls {
		first[i], second[i] = call.Halves(s.IDs.Next())
	}
	return first, second
}

// keysOfSet returns one set's keys, its number and its value of each call of grouping.
func (s *scope) keysOfSet(keys []expr.Column, set []int, number int) (exprs []*expr.Expr, _ error) {
	g := &s.grouping
	for i, key := range keys {
		e, err := expr.Cast(s.q, key.Ref(), g.columns[i].Type)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(set, i) {
			e = expr.NewConstant(vector.Default(e.Type))
		}
		exprs = append(exprs, e)
	}
	exprs = append(exprs, integerConstant(types.Of(types.UInt32), int64(number)))
	for _, call := range g.indicators {
		var absent int64
		for _, arg := range call.args {
			key := g.keyIndex(arg.Expr)
			if key < 0 {
				return nil, fault.BadArguments.Errorf("the argument %s of grouping is not a key of GROUP BY", arg.name)
			}
			if absent *= 2; !slices.Contains(set, key) {
				absent++
			}
		}
		exprs = append(exprs, integerConstant(call.output.Type, absent))
	}
	return exprs, nil
}

// totals returns the plan of WITH TOTALS: the aggregates over all groups that pass HAVING, beside default values.
func (s *scope) totals(grouped *plan.Aggregate, having *expr.Expr, selected []term) (plan.Node, error) {
	byKeys := plan.Clone(grouped).(*plan.Aggregate)
	exports, merges := s.halves(byKeys.Calls)
	byKeys.Calls = append(byKeys.Calls, exports...)
	total := &plan.Aggregate{Unary: plan.Over(byKeys), Calls: merges}
	if having == nil && !slices.ContainsFunc(grouped.Calls, func(call plan.AggregateCall) bool { return !aggregates.Lookup(call.Name).Regroups }) {
		total.Input, total.Calls = byKeys.Input, byKeys.Calls[:len(merges)]
	} else if having != nil {
		having, err := s.overGroups(having)
		if err != nil {
			return nil, err
		}
		if !having.ReadsOnly(byKeys.Columns()) {
			return nil, notSupported("WITH TOTALS with this HAVING")
		}
		total.Input = &plan.Filter{Unary: total.Unary, Conditions: []*expr.Expr{having}}
	}
	selected = slices.Clone(selected)
	for i, t := range selected {
		e, err := s.overGroups(t.Expr)
		if err != nil {
			return nil, err
		}
		blanks := map[expr.ID]*expr.Expr{}
		for _, column := range expr.Columns(e) {
			if expr.Position(total.Columns(), column.ID) < 0 {
				blanks[column.ID] = expr.NewConstant(vector.Default(column.Type))
			}
		}
		selected[i].Expr = e.Substitute(blanks)
	}
	return s.project(total, selected), nil
}
