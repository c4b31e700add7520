package source

import (
	"context"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/vector"
)

// Request says what a scan must produce.
type Request struct {
	// Columns are those that the output or the filter reads.
	Columns []RequestedColumn
	// Outputs is how many of Columns, from the first, each block must hold.
	Outputs int
	// Filter is a list of conditions that every row must meet. They may be tested in any order, but one may raise an
	// error only for a row that meets all those before it.
	Filter []*expr.Expr

	// The rest are hints, which a source may ignore.

	// Limit, if positive, is how many rows the consumer wants.
	Limit int64
	// Order, if set, asks for the splits most likely to hold the first rows of that order to come first.
	Order *Order
	// CountOnly means that there are no outputs and that a block may have any number of rows.
	CountOnly bool
	// ExtremesOnly means that the consumer takes only each output's min and max, so rows that all meet the filter may
	// be replaced by any rows with the same extremes.
	ExtremesOnly bool
}

// RequestedColumn ties a column of the plan to the table.
type RequestedColumn struct {
	expr.Column
	// Index is the position in Table.Columns.
	Index int
	// Unread lists the fields of tuples, at any depth and within arrays, that may be given any value. Each is a path of
	// positions.
	Unread [][]int
}

// Layout returns Columns as the input of a program.
func (r *Request) Layout() []expr.Column {
	layout := make([]expr.Column, len(r.Columns))
	for i, column := range r.Columns {
		layout[i] = column.Column
	}
	return layout
}

// Order is a direction on one of the request's columns.
type Order struct {
	Column     expr.ID
	Descending bool
}

// Split is a unit of work that any node can be given.
type Split struct {
	// ID is set by the engine.
	ID int
	// Affinity is the same for the same data in every query, so that it goes to the node that has it cached.
	Affinity string
	// Rows is an estimate, for progress.
	Rows int64
	// Answered is set if statistics stand for the rows, so that there is nothing to read.
	Answered bool
	Work     Work
}

// Work is a table's own description of a split.
type Work interface {
	// String names the data, without secrets.
	String() string
}

// Splits hands out each split once. It is safe for concurrent use, and may list lazily.
type Splits interface {
	// Next returns io.EOF after the last split.
	Next(ctx context.Context) (Split, error)
	// Rows estimates the rows of all splits, handed out or not, as far as they are known yet.
	Rows() int64
	// Summary tells EXPLAIN, after the last split, what was pruned.
	Summary() string
}

// Reader holds what all the splits of a scan share, credentials included.
type Reader interface {
	// Open starts the scan on this node. Background work, such as prefetching, ends with ctx.
	Open(ctx context.Context, q *query.Context, job Job) (Scanner, error)
}

// Job is one node's part in a scan.
type Job struct {
	Request
	// Next returns this node's next split, or io.EOF. It is safe for concurrent use. Every split taken must be read,
	// and other nodes could have had it, so take no more ahead than prefetching needs.
	Next func(ctx context.Context) (Split, error)
	// Runtime holds conditions that the scan may, but need not, apply.
	Runtime []*RuntimeFilter
	// WholeSplits demands that each split be read by one call of Run, in an order that is the same every time, with
	// its blocks between Output.Begin and Output.End. Otherwise goroutines may share a split, and need call neither.
	WholeSplits bool
}

// RuntimeFilter is a condition on the request's columns that other operators tighten while the scan runs, such as a
// top-N threshold or a join's key range. It cannot fail, and rows that miss it would be dropped later anyway.
type RuntimeFilter struct {
	// Condition is nil until something is known.
	Condition atomic.Pointer[expr.Expr]
}

// Scanner reads splits.
type Scanner interface {
	// Run is called by several goroutines at once. Each call reads until no work is left, and adds what it reads to the
	// query's progress. Blocks have at most q.BlockRows() rows. An error from out is returned as it is.
	Run(ctx context.Context, out Output) error
	// Close is called after every Run has returned, and the context given to Open has ended.
	Close()
}

// Output takes one goroutine's blocks.
type Output interface {
	Begin(split int)
	// Push may not keep the block, but may keep a dictionary's base.
	Push(block vector.Block) error
	End() error
}
