package binder

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/windows"
	"floegate/planner/ast"
)

// windowCall is a call with OVER, whose arguments and keys are not yet columns.
type windowCall struct {
	aggregateCall
	frame       plan.Frame
	partitionBy []term
	orderBy     []orderKey
}

func (w *windowCall) keys() []term {
	return append(slices.Clone(w.partitionBy), orderTerms(w.orderBy)...)
}

func (w *windowCall) sameOrder(other *windowCall) bool {
	sameDirection := func(a, b orderKey) bool { return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst }
	return slices.EqualFunc(w.orderBy, other.orderBy, sameDirection) &&
		slices.EqualFunc(exprsOf(w.keys()), exprsOf(other.keys()), (*expr.Expr).Equal)
}

func (s *scope) bindWindowCall(call *ast.Call) (_ term, err error) {
	w := new(windowCall)
	if f := windows.Lookup(call.Name); f != nil {
		w.aggregateCall, err = s.bindWindowFunction(f, call)
	} else {
		w.aggregateCall, err = s.bindAggregateCall(call)
	}
	if err != nil {
		return term{}, err
	}
	w.frame = plan.Frame{Start: -plan.Unlimited}
	description, err := s.bindWindow(w, call.Over, s.windows)
	if err == nil {
		err = s.forbidWindows("inside another window function", exprsOf(append(w.keys(), w.args...))...)
	}
	if err != nil {
		return term{}, err
	}
	if w.Output.Name += " OVER "; description != call.Over.Base || description == "" {
		description = "(" + description + ")"
	}
	w.Output.Name += description
	at := slices.IndexFunc(s.windowed, func(other *windowCall) bool {
		return w.sameAs(other.aggregateCall) && w.frame == other.frame && w.sameOrder(other)
	})
	if at < 0 {
		at, s.windowed = len(s.windowed), append(s.windowed, w)
	}
	return term{Expr: s.windowed[at].Output.Ref(), name: w.Output.Name}, nil
}

func (s *scope) bindWindowFunction(f *windows.Function, call *ast.Call) (bound aggregateCall, err error) {
	if bound.args, err = s.bindList(call.Args); err != nil {
		return bound, err
	}
	if len(bound.args) < f.MinArgs || len(bound.args) > f.MaxArgs {
		return bound, fault.NumberOfArgumentsDoesntMatch.Errorf("function %s cannot take %d arguments", f.Name, len(bound.args))
	}
	if call.Nulls == ast.IgnoreNulls || call.Distinct || call.Filter != nil {
		return bound, notSupported("IGNORE NULLS, DISTINCT or FILTER for " + f.Name)
	}
	result := f.Result
	if result == nil {
		result = bound.args[0].Type
	}
	bound.Name, bound.Output = f.Name, s.IDs.Column(callTerm(nil, call.Name, bound.args...).name, result)
	if f.Result != nil {
		return bound, nil
	}
	if len(bound.args) > 1 && !bound.args[1].Type.IsInteger() {
		return bound, fault.BadArguments.Errorf("the offset of %s must be an integer, not %s", f.Name, bound.args[1].Type)
	}
	if len(bound.args) > 2 {
		if common, _ := types.Common(result, bound.args[2].Type); common == nil || !common.Equal(result) {
			return bound, fault.BadArguments.Errorf("the default of %s, a %s, does not fit %s", f.Name, bound.args[2].Type, result)
		}
		bound.args[2].Expr, err = expr.Cast(s.q, bound.args[2].Expr, result)
	}
	return bound, err
}

// bindWindow fills in a call's window, which may extend one of the named ones, and returns it as ClickHouse prints it.
func (s *scope) bindWindow(w *windowCall, window *ast.Window, named []ast.NamedWindow) (_ string, err error) {
	var clauses []string
	if window.Base != "" {
		at := slices.IndexFunc(named, func(n ast.NamedWindow) bool { return n.Name == window.Base })
		if at < 0 {
			return "", fault.BadArguments.Errorf("window %s is not defined", window.Base)
		}
		if _, err := s.bindWindow(w, named[at].Window, named[:at]); err != nil {
			return "", err
		}
		if window.PartitionBy != nil || window.OrderBy != nil && w.orderBy != nil {
			return "", fault.BadArguments.Errorf("a window cannot override the keys of window %s", window.Base)
		}
		clauses = append(clauses, window.Base)
	}
	if window.PartitionBy != nil {
		if w.partitionBy, err = s.bindList(window.PartitionBy); err != nil {
			return "", err
		}
		clauses = append(clauses, "PARTITION BY "+namesOf(w.partitionBy))
	}
	if window.OrderBy != nil {
		if w.orderBy, err = s.bindOrder(window.OrderBy, nil); err != nil {
			return "", err
		}
		clauses = append(clauses, "ORDER BY "+describeOrder(w.orderBy))
	}
	if window.Frame != nil {
		description, err := s.bindFrame(w, window.Frame)
		if clauses = append(clauses, description); err != nil {
			return "", err
		}
	}
	return strings.Join(clauses, " "), nil
}

func (s *scope) bindFrame(w *windowCall, frame *ast.Frame) (string, error) {
	start, startText, err := s.bindFrameBound(frame.Start)
	if err != nil {
		return "", err
	}
	end, endText, err := s.bindFrameBound(frame.End)
	if err != nil {
		return "", err
	}
	if start > end || start == plan.Unlimited || end == -plan.Unlimited {
		return "", fault.BadArguments.Errorf("a frame's start, %s, must precede its end, %s", startText, endText)
	}
	w.frame = plan.Frame{Rows: frame.Rows, Start: start, End: end}
	unit := "ROWS"
	if !frame.Rows {
		unit = "RANGE"
		if hasOffset := frame.Start.Offset != nil || frame.End.Offset != nil; hasOffset && len(w.orderBy) != 1 {
			return "", fault.BadArguments.Errorf("a RANGE frame with an offset needs exactly one ORDER BY key")
		} else if hasOffset && (w.orderBy[0].Type.Layout() > types.F64 || w.orderBy[0].Type.Scale > 0) {
			return "", notSupported("a RANGE frame with an offset over " + w.orderBy[0].Type.String())
		}
	}
	return fmt.Sprintf("%s BETWEEN %s AND %s", unit, startText, endText), nil
}

func (s *scope) bindFrameBound(bound ast.FrameBound) (offset int64, description string, err error) {
	offset, description = plan.Unlimited, "UNBOUNDED"
	if bound.Offset != nil {
		offset, err = s.bindCount(bound.Offset, fault.BadArguments, "a frame's offset")
		description = fmt.Sprint(offset)
	}
	switch {
	case bound.Kind < ast.CurrentRow:
		return -offset, description + " PRECEDING", err
	case bound.Kind > ast.CurrentRow:
		return offset, description + " FOLLOWING", err
	}
	return 0, "CURRENT ROW", nil
}

// addWindows adds one Window node for each distinct order.
func (s *scope) addWindows() error {
	for i, first := range s.windowed {
		if slices.ContainsFunc(s.windowed[:i], first.sameOrder) {
			continue
		}
		calls := slices.DeleteFunc(slices.Clone(s.windowed[i:]), func(w *windowCall) bool { return !first.sameOrder(w) })
		inputs := first.keys()
		for _, call := range calls {
			inputs = append(inputs, call.args...)
		}
		columns, err := s.materialize(inputs...)
		if err != nil {
			return err
		}
		take := func(count int) (taken []expr.Column) {
			taken, columns = columns[:count], columns[count:]
			return taken
		}
		node := &plan.Window{Unary: plan.Over(s.node), PartitionBy: slices.Concat(s.domain(), take(len(first.partitionBy)))}
		node.OrderBy = sortKeys(first.orderBy, take(len(first.orderBy)))
		for _, call := range calls {
			call.Args = take(len(call.args))
			node.Calls = append(node.Calls, plan.WindowCall{AggregateCall: call.AggregateCall, Frame: call.frame})
		}
		s.node = node
	}
	return nil
}

// bindRowNumber numbers rows from 0 in the order in which they arrive.
func (s *scope) bindRowNumber(call *ast.Call) (term, error) {
	fromOne := &ast.Call{Position: call.Position, Name: "row_number", Over: &ast.Window{}}
	fromZero := &ast.Call{Name: "minus", Args: []ast.Expr{fromOne, &ast.Literal{Kind: ast.Uint, Uint: 1}}}
	t, err := s.bind(&ast.Call{Name: "toUInt64", Args: []ast.Expr{fromZero}})
	t.name = call.Name + "()"
	return t, err
}
