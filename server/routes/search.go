package routes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/expr"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server/config"
	"floegate/tablefuncs/schema"
)

// search runs the route's scan with a request's values.
func (t *tableRoute) search(ctx context.Context, s *snapshot, call *request) (*reply, error) {
	q, err := t.newQuery()
	if err != nil {
		return nil, err
	}
	defer q.Close()
	outputs, err := t.outputs(s, call.query.Get("columns"))
	if err != nil {
		return nil, err
	}
	node := &plan.Scan{Table: s.Table, Request: source.Request{
		Columns: make([]source.RequestedColumn, 0, len(outputs)+len(t.FilterVariables)), Outputs: len(outputs), Limit: int64(call.offset + call.limit),
	}}
	if t.isList {
		node.Limit++ // to learn whether there is another page
	}
	found := t.newReply(call, make([]member, len(outputs)))
	for i, index := range outputs {
		requestColumn(node, s, index)
		found.members[i] = s.members[index]
	}
	for _, filter := range t.FilterVariables {
		condition, err := t.condition(q, node, s, filter, call.variables)
		if err != nil {
			return nil, err
		}
		node.Filter = append(node.Filter, condition)
	}
	found.version = strconv.FormatInt(s.Version, 10)
	executor := operators.Executor{Query: q}
	if err := executor.Run(ctx, node, operators.Serialized(found.add)); !errors.Is(err, errFull) {
		return found, err
	}
	return found, nil
}

func (s *snapshot) column(name string) int {
	if exact := slices.IndexFunc(s.Fields, func(f *schema.Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(s.Fields, func(f *schema.Field) bool { return strings.EqualFold(f.Name, name) })
}

// shown returns the indexes of the columns that the route gives away.
func (t *tableRoute) shown(s *snapshot) ([]int, error) {
	indexes := make([]int, cmp.Or(len(t.Columns), len(s.Fields)))
	for i := range indexes {
		if indexes[i] = i; len(t.Columns) > 0 {
			if indexes[i] = s.column(t.Columns[i]); indexes[i] < 0 {
				return nil, fmt.Errorf("the table has no column %s", t.Columns[i])
			}
		}
	}
	return indexes, nil
}

// outputs narrows the shown columns to those that a request lists, if it lists any.
func (t *tableRoute) outputs(s *snapshot, list string) (chosen []int, _ error) {
	shown, err := t.shown(s)
	if err != nil || list == "" {
		return shown, err
	}
	for name := range strings.SplitSeq(list, ",") {
		if index := s.column(strings.TrimSpace(name)); !slices.Contains(shown, index) {
			return nil, badRequest("columns: there is no column %.100s", name)
		} else if !slices.Contains(chosen, index) {
			chosen = append(chosen, index)
		}
	}
	return chosen, nil
}

func requestColumn(node *plan.Scan, s *snapshot, index int) expr.Column {
	column := expr.Column{ID: expr.ID(index + 1), Name: s.Fields[index].Name, Type: s.Fields[index].Type}
	if !slices.ContainsFunc(node.Request.Columns, func(c source.RequestedColumn) bool { return c.Index == index }) {
		node.Request.Columns = append(node.Request.Columns, source.RequestedColumn{Column: column, Index: index})
	}
	return column
}

func (t *tableRoute) condition(q *query.Context, node *plan.Scan, s *snapshot, filter config.FilterVariable, values variables) (*expr.Expr, error) {
	index := s.column(cmp.Or(filter.Column, values[filter.PathColumn]))
	if filter.Column == "" { // filtering on a hidden column would give its values away
		if shown, err := t.shown(s); err != nil || !slices.Contains(shown, index) {
			return nil, cmp.Or(err, badRequest("%s names no column", filter.PathColumn))
		}
	} else if index < 0 {
		return nil, fmt.Errorf("the table has no column %s", filter.Column)
	}
	column, written := requestColumn(node, s, index), values[filter.PathVariable]
	if filter.PathVariable == "" {
		written = string(*filter.StaticValue)
	}
	value, err := parseValue(q, column.Type.NotNull(), written)
	if err != nil {
		return nil, badRequest("%s is not a valid %s, as column %s needs", cmp.Or(filter.PathVariable, "the route's static-value"), deltaName(column.Type), column.Name)
	}
	return expr.NewCall(q, "equals", column.Ref(), expr.NewConstant(value))
}

func parseValue(q *query.Context, t *types.Type, written string) (*vector.Vector, error) {
	return text.Parse(t, written, text.Raw, text.Options{Zone: q.Zone, Strict: true})
}
