// Package source is the boundary between the engine and whatever holds rows.
//
// On the initiator, a Function or the Catalog yields a Table, pinned to one snapshot. Planning a Request against it
// gives a Reader and its Splits. Both are plain data that can travel to other nodes (register their concrete types
// with encoding/gob), where the Reader opens a Scanner that pulls splits until none is left. What belongs to a node
// rather than a query, such as its caches and files root, travels in the context.Context.
package source

import (
	"context"

	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Catalog resolves the names in FROM, and checks that the user may use them.
type Catalog interface {
	// Table returns a Table, which may be a View. An empty database means the query's.
	Table(ctx context.Context, q *query.Context, database, name string) (Table, error)
	// Function fails with UNKNOWN_FUNCTION for an unknown name.
	Function(q *query.Context, name string) (*Function, error)
}

// Function is a table function's registry entry. It has Open if it can be read and Sink if it can be written.
type Function struct {
	Name, Doc string
	Open      func(ctx context.Context, q *query.Context, call Call) (Table, error)
	// Sink must have no side effects. Without Open, the function's first argument is the query whose rows it takes,
	// as for exportdata, and that argument is not in the call.
	Sink func(ctx context.Context, q *query.Context, call Call, columns []types.Field) (Sink, error)
}

// Call holds the evaluated arguments of a table function.
type Call struct {
	Args []Arg
	// Settings are those written inside the parentheses, with their values as text.
	Settings map[string]string
}

// Arg is one argument. Either Value or Identifier is set.
type Arg struct {
	// Name is set for the form name = value.
	Name string
	// Value is one flat row.
	Value *vector.Vector
	// Identifier is a bare word, such as NOSIGN or the name of a collection.
	Identifier string
}

// Column is a column of a table.
type Column struct {
	Name string
	Type *types.Type
	// Virtual columns, such as _path, are left out of * and DESCRIBE.
	Virtual bool
	// Stored, if set, is the type that a scan gives, and from which the planner casts.
	Stored *types.Type
}

// Table is one snapshot of a table, for one query.
type Table interface {
	Columns() []Column
	Traits() Traits
	// Plan prunes and lists the work for a request. It may be called more than once.
	Plan(ctx context.Context, q *query.Context, request Request) (Reader, Splits, error)
}

// View is a table that stands for a query. The planner binds the query, and uses none of Table's methods.
type View interface {
	Table
	Query() (sql, database string)
}

// Traits is what the planner knows of a table.
type Traits struct {
	// Name is shown in EXPLAIN and errors, so it holds no secret.
	Name string
	// Rows is a cheap estimate, or 0 if there is none.
	Rows int64
	// AppliesFilter means that Request.Filter is honoured exactly. Otherwise it is left empty.
	AppliesFilter bool
	// Distributable means that any node can read the splits, so object_storage_cluster applies.
	Distributable bool
	// Cluster names the cluster that must read the table, as in icebergS3Cluster.
	Cluster string
	// Ordered tables are read by one goroutine, so that rows keep their order.
	Ordered bool
}
