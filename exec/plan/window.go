package plan

import (
	"slices"

	"floegate/exec/expr"
)

// Window adds columns that are computed over the rows of each partition, in order.
type Window struct {
	Unary
	PartitionBy []expr.Column
	OrderBy     []SortKey
	Calls       []WindowCall
}

// WindowCall is an aggregate, or a function that exists only for windows, over a frame.
type WindowCall struct {
	AggregateCall
	Frame Frame
}

// Frame is the rows around the current one that a call sees.
type Frame struct {
	// Rows counts offsets in rows. Otherwise they are distances in the one ORDER BY column, and equal rows go together.
	Rows bool
	// Start and End are inclusive offsets, negative for PRECEDING, and -Unlimited or Unlimited for UNBOUNDED.
	Start, End int64
}

// Columns implements Node.
func (w *Window) Columns() []expr.Column {
	columns := slices.Clone(w.Input.Columns())
	for _, call := range w.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}
