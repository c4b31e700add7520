package source

import (
	"context"

	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Sink is a destination for a query's rows. Like a Reader, it is plain data that can travel to other nodes.
type Sink interface {
	// String is shown in EXPLAIN, so it holds no secret.
	String() string
	// Columns describes what the writers report, such as one row a file.
	Columns() []types.Field
	// Parallel reports whether all these nodes can write at once. If not, the initiator writes everything.
	Parallel(nodes []query.Node) bool
	// Repeatable reports whether rows given to an aborted writer can be given to another without harm.
	Repeatable() bool
	// Open starts this node's output. report takes blocks of Columns, one call at a time, until Finish returns.
	Open(ctx context.Context, q *query.Context, report vector.Emit) (Writer, error)
}

// Writer stages one node's output. It ends with Commit, after every node's Finish has succeeded, or else with Abort.
type Writer interface {
	// Lane returns the entry point for one goroutine.
	Lane() (vector.Emit, error)
	// Finish is called after the last block. It flushes everything and reports, but publishes nothing.
	Finish(ctx context.Context) error
	Commit(ctx context.Context) error
	Abort()
}

// NumberingSink is a Sink that may name rows by their split and their place in it, so that a split which runs again
// replaces its own rows. It is opened on several nodes only if each split's rows reach it together.
type NumberingSink interface {
	// NumbersRows reports whether it does. Its writers are then NumberingWriters.
	NumbersRows() bool
}

// NumberingWriter is the Writer of such a sink.
type NumberingWriter interface {
	// NumberingLane is Lane. begin is told of each split before its rows, or of a negative one before rows that have none.
	NumberingLane() (emit vector.Emit, begin func(split int), err error)
}

// NumbersRows reports whether a sink is a NumberingSink that does so.
func NumbersRows(sink Sink) bool {
	numbering, can := sink.(NumberingSink)
	return can && numbering.NumbersRows()
}
