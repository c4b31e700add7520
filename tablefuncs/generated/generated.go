// Package generated holds the tables whose rows come from their arguments: numbers, values and the like.
package generated

import (
	"context"
	"math"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Functions lists the table functions.
var Functions = []*source.Function{
	{Name: "numbers", Open: openNumbers(true), Doc: "Counts upward: numbers([first,] count [, step])."},
	{Name: "numbers_mt", Open: openNumbers(false), Doc: "Counts like numbers, on all threads and in no order."},
	{Name: "generate_series", Open: openSeries, Doc: "Counts to an inclusive end: generate_series(first, last [, step])."},
	{Name: "generateSeries", Open: openSeries, Doc: "The same as generate_series."},
	{Name: "values", Open: openValues, Doc: "Makes a table of its arguments: values([structure,] row, ...)."},
	{Name: "null", Open: openNull, Doc: "Makes an empty table of the given structure."},
}

// Numbers is system.numbers, which never ends.
var Numbers source.Table = &sequence{Column: "number", Count: math.MaxUint64, Step: 1, Ordered: true}

// One is system.one.
var One source.Table = source.InMemory("system.one", []types.Field{{Name: "dummy", Type: types.Of(types.UInt8)}},
	vector.Block{Columns: []*vector.Vector{vector.Of(types.Of(types.UInt8), uint8(0))}, Rows: 1})

func openNull(_ context.Context, _ *query.Context, call source.Call) (source.Table, error) {
	if len(call.Args) != 1 || call.Args[0].Value == nil || !call.Args[0].Value.Type.IsString() {
		return nil, fault.BadArguments.Errorf("null takes one argument, a structure")
	}
	fields, err := types.ParseStructure(call.Args[0].Value.Text(0))
	nothing := func(context.Context, *query.Context, vector.Emit) error { return nil }
	return &source.Generated{Name: "null", Fields: fields, Estimate: 1, Generate: nothing}, err
}
