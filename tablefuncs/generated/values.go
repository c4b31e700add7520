package generated

import (
	"context"
	"fmt"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func openValues(_ context.Context, q *query.Context, call source.Call) (_ source.Table, err error) {
	var values []*vector.Vector
	for _, arg := range call.Args {
		if values = append(values, arg.Value); arg.Value == nil || arg.Name != "" {
			return nil, fault.BadArguments.Errorf("the arguments of values must be constants")
		}
	}
	if len(values) == 0 {
		return nil, fault.NumberOfArgumentsDoesntMatch.Errorf("values needs at least one row")
	}
	var fields []types.Field
	if len(values) > 1 && values[0].Type.Kind == types.String {
		// Text that is no structure is the first row, as in ClickHouse.
		if structure, err := types.ParseStructure(values[0].Text(0)); err == nil {
			fields, values = structure, values[1:]
		}
	}
	rows := make([][]*vector.Vector, len(values))
	for i, value := range values {
		oneTupleColumn := len(fields) == 1 && fields[0].Type.Kind == types.Tuple && len(value.Children) != 1
		if rows[i] = values[i:][:1]; value.Type.Kind == types.Tuple && !oneTupleColumn {
			rows[i] = value.Children
		}
		if len(rows[i]) != len(rows[0]) || fields != nil && len(rows[i]) != len(fields) {
			return nil, fault.BadArguments.Errorf("row %d of values has the wrong number of columns", i+1)
		}
	}
	if fields == nil {
		if fields, err = inferFields(rows); err != nil {
			return nil, err
		}
	}
	block := vector.Block{Rows: len(rows)}
	for i, field := range fields {
		column := vector.NewBuilder(field.Type, nil)
		for _, row := range rows {
			cell, err := functions.Cast(q, row[i], field.Type)
			if err != nil {
				return nil, fmt.Errorf("column %s of values: %w", field.Name, err)
			}
			if field.Type.IsInteger() && row[i].Type.IsNumber() && !cell.IsNull(0) && cell.Float(0) != row[i].Float(0) {
				return nil, fault.ArgumentOutOfBound.Errorf("a value of column %s does not fit %s", field.Name, field.Type)
			}
			column.Append(cell)
		}
		block.Columns = append(block.Columns, column.Vector())
	}
	return source.InMemory("values", fields, block), nil
}

func inferFields(rows [][]*vector.Vector) (fields []types.Field, _ error) {
	for i := range rows[0] {
		cells := make([]*types.Type, len(rows))
		for j, row := range rows {
			cells[j] = row[i].Type
		}
		common, err := types.Common(cells...)
		if fields = append(fields, types.Field{Name: fmt.Sprint("c", i+1), Type: common}); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
