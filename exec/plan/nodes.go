package plan

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Scan reads a table.
type Scan struct {
	source.Request
	Traits source.Traits
	// Table is set on the initiator only. A fragment has the Reader that the table planned.
	Table  source.Table
	Reader source.Reader
	// Number tells apart the scans of one fragment.
	Number int
}

// Columns implements Node.
func (s *Scan) Columns() []expr.Column { return s.Layout()[:s.Outputs] }

// Inputs implements Node.
func (*Scan) Inputs() []*Node { return nil }

// Values produces rows that are already known.
type Values struct {
	Outputs []expr.Column
	Rows    vector.Block
}

// Columns implements Node.
func (v *Values) Columns() []expr.Column { return v.Outputs }

// Inputs implements Node.
func (*Values) Inputs() []*Node { return nil }

// Filter keeps the rows that meet every condition. Each is tested only on the rows that meet those before it.
type Filter struct {
	Unary
	Dropping
	Conditions []*expr.Expr
}

// Columns implements Node.
func (f *Filter) Columns() []expr.Column { return f.keep(f.Input.Columns()) }

// Project computes each output from the expression in the same position. An output that has the ID of an input
// column is that column.
type Project struct {
	Unary
	Outputs []expr.Column
	Exprs   []*expr.Expr
}

// Columns implements Node.
func (p *Project) Columns() []expr.Column { return p.Outputs }

// Add appends an output.
func (p *Project) Add(column expr.Column, e *expr.Expr) {
	p.Outputs, p.Exprs = append(p.Outputs, column), append(p.Exprs, e)
}

// Definitions returns the expression of each output.
func (p *Project) Definitions() map[expr.ID]*expr.Expr {
	definitions := make(map[expr.ID]*expr.Expr, len(p.Exprs))
	for i, e := range p.Exprs {
		definitions[p.Outputs[i].ID] = e
	}
	return definitions
}

// Keep returns a projection of the given columns.
func Keep(input Node, columns []expr.Column) *Project {
	return &Project{Over(input), slices.Clone(columns), expr.Refs(columns)}
}

// Aggregate produces the keys and then the calls for each group. Without keys it produces exactly one row.
type Aggregate struct {
	Unary
	Keys  []expr.Column
	Calls []AggregateCall
}

// AggregateCall is one use of an aggregate function.
type AggregateCall struct {
	Name     string
	Params   []*vector.Vector
	ArgTypes []*types.Type
	// Args is one column of exported states if the call Merges.
	Args []expr.Column
	// Output holds states, not results, if the call Exports.
	Output          expr.Column
	Merges, Exports bool
	// Partial is the type of the exported states.
	Partial *types.Type
}

// Halves splits a call into one that exports its states under a new ID, and one that merges them.
func (c AggregateCall) Halves(states expr.ID) (first, second AggregateCall) {
	first, second = c, c
	first.Exports, first.Output = true, expr.Column{ID: states, Name: c.Output.Name, Type: c.Partial}
	second.Merges, second.Args = true, []expr.Column{first.Output}
	return first, second
}

// Columns implements Node.
func (a *Aggregate) Columns() []expr.Column {
	columns := slices.Clone(a.Keys)
	for _, call := range a.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

// Expand produces its input once for each list of expressions, as GROUPING SETS needs.
type Expand struct {
	Unary
	Outputs  []expr.Column
	Variants [][]*expr.Expr
}

// Columns implements Node.
func (e *Expand) Columns() []expr.Column { return e.Outputs }

// SortKey is a direction on a column. NaN goes with NULL, on the side of the numbers.
type SortKey struct {
	expr.Column
	Descending, NullsFirst bool
}

// KeyColumns returns the columns of sort keys.
func KeyColumns(keys []SortKey) []expr.Column {
	columns := make([]expr.Column, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// Range is Count rows after the first Offset.
type Range struct{ Offset, Count int64 }

// Unlimited is a Count that no table reaches, and that can be added to an Offset.
const Unlimited = 1 << 61

// End returns how many rows must be seen.
func (r Range) End() int64 { return min(r.Offset+r.Count, Unlimited) }

// Sort orders its input, and produces a range of it from one goroutine, which keeps the order for what follows.
type Sort struct {
	Unary
	Keys []SortKey
	Range
}

// Shortlist may leave out any row that has Top rows of its group before it by Key. So it can run on any part of the rows.
type Shortlist struct {
	Unary
	Groups []expr.Column
	Key    SortKey
	Top    int
}

// Page is a range of sorted rows, and their first key.
type Page struct {
	Range
	Key SortKey
}

// WorthwhileShare says that keeping the best rows pays only if they are at most one in this many.
const WorthwhileShare = 16

// DeepPage returns the sort's range if it is short, and so far in that keeping the best rows would drop too few.
func (s *Sort) DeepPage() *Page {
	const deep = 100_000
	if s.Offset < deep || s.Count > s.Offset/4 || float64(s.End()) < EstimateRows(s.Input)/WorthwhileShare {
		return nil
	}
	return &Page{s.Range, s.Keys[0]}
}

// Limit produces a range of its input, and then any rows that equal the last one in the Ties columns.
type Limit struct {
	Unary
	Range
	Ties []expr.Column
}

// LimitBy produces a range of the rows of each key, as they arrive.
type LimitBy struct {
	Unary
	Range
	Keys []expr.Column
}

// Fill adds rows to sorted input where a key skips a step. Each run of the Prefix columns is filled on its own.
type Fill struct {
	Unary
	Prefix []expr.Column
	Key    SortKey
	// From and To are optional. Next gives the value that follows Key's.
	From, To *vector.Vector
	Next     *expr.Expr
	// Interpolate computes some columns of an added row from the row before it. Other columns take their defaults.
	Interpolate map[expr.ID]*expr.Expr
}

// ArrayJoin repeats each row for the elements of its arrays, which have equal sizes.
type ArrayJoin struct {
	Unary
	Dropping
	Arrays, Elements []expr.Column
	// KeepEmpty gives a row of default values for an empty array.
	KeepEmpty bool
}

// Columns implements Node.
func (a *ArrayJoin) Columns() []expr.Column { return a.keep(a.Input.Columns(), a.Elements) }

// Union produces each branch in turn. Their columns match the outputs by position.
type Union struct {
	Branches []Node
	Outputs  []expr.Column
}

// Columns implements Node.
func (u *Union) Columns() []expr.Column { return u.Outputs }

// Inputs implements Node.
func (u *Union) Inputs() []*Node {
	inputs := make([]*Node, len(u.Branches))
	for i := range u.Branches {
		inputs[i] = &u.Branches[i]
	}
	return inputs
}

// Write gives its input to a sink, and produces the sink's reports.
type Write struct {
	Unary
	Sink    source.Sink
	Outputs []expr.Column
}

// Columns implements Node.
func (w *Write) Columns() []expr.Column { return w.Outputs }

// Gather runs its input, a fragment, on the nodes of a cluster, which share the splits of its scans.
type Gather struct {
	Unary
	Cluster string
	// Order, if set, is the one that each node's rows come in, and that merging them keeps.
	Order []SortKey
}

// Broadcast is computed on the initiator, and travels in its fragment as Values.
type Broadcast struct{ Unary }

// Exchange divides its input among the nodes that run its fragment, so that equal keys meet on one of them.
type Exchange struct {
	Unary
	Keys []*expr.Expr
	// Anywhere is set unless another exchange must send the same keys to the same nodes.
	Anywhere bool
	// Halves is set if the input is the first half of an aggregation, and then Leaders may be.
	Halves  bool
	Leaders *Leaders
	// Page, if set, stands in for the keys: the rows that may be on it all go to one node.
	Page *Page
}

// Leaders says that only the Count groups with the largest results of a Call are wanted, and any that tie with them.
// That call adds up the parts of the nodes.
type Leaders struct{ Call, Count int }
