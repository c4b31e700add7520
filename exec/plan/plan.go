// Package plan describes a query as a tree of operators over numbered columns.
//
// The same tree is built by the binder, rewritten in place by the optimiser, cut into fragments and run. It is plain
// data, so a fragment travels to other nodes as it is.
package plan

import (
	"encoding/gob"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/types"
)

// Node is an operator.
type Node interface {
	// Columns describes the blocks that the node produces.
	Columns() []expr.Column
	// Inputs points at the node's inputs, so that they can be replaced.
	Inputs() []*Node
	// String is the node's line in EXPLAIN.
	String() string
}

func init() {
	for _, node := range []Node{
		&Scan{}, &Values{}, &Filter{}, &Project{}, &Aggregate{}, &Expand{}, &Sort{}, &Shortlist{}, &Limit{}, &LimitBy{}, &Fill{},
		&Join{}, &ArrayJoin{}, &Window{}, &Union{}, &Write{}, &Exchange{},
	} {
		gob.Register(node)
	}
}

// Unary is embedded by nodes with one input. Unless they say otherwise, they produce its columns.
type Unary struct{ Input Node }

// Over returns the Unary of an input.
func Over(input Node) Unary { return Unary{input} }

// Columns implements Node.
func (u *Unary) Columns() []expr.Column { return u.Input.Columns() }

// Inputs implements Node.
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

// Dropping is embedded by nodes that copy rows, so that they need not copy the columns that nothing above reads.
type Dropping struct{ Drop []expr.ID }

func (d Dropping) keep(columns ...[]expr.Column) []expr.Column {
	return slices.DeleteFunc(slices.Concat(columns...), func(c expr.Column) bool { return slices.Contains(d.Drop, c.ID) })
}

// Walk calls visit for the node and then for everything below it.
func Walk(node Node, visit func(Node)) {
	visit(node)
	for _, input := range node.Inputs() {
		Walk(*input, visit)
	}
}

// Positions returns where each wanted column is among the available ones.
func Positions(available, wanted []expr.Column) []int {
	byID := make(map[expr.ID]int, len(available))
	for i, column := range available {
		byID[column.ID] = i + 1
	}
	positions := make([]int, len(wanted))
	for i, column := range wanted {
		positions[i] = byID[column.ID] - 1
	}
	return positions
}

// Origin follows a column down to its scan, through nodes where dropping a row of the scan drops only the rows made
// from it, and not other nodes' rows as below an Exchange. It returns nil if there is no such path.
func Origin(node Node, column expr.Column) (*Scan, expr.Column) {
	if expr.Position(node.Columns(), column.ID) < 0 {
		return nil, column
	}
	switch node := node.(type) {
	case *Scan:
		return node, column
	case *Filter:
		return Origin(node.Input, column)
	case *Project:
		if e := node.Exprs[expr.Position(node.Outputs, column.ID)]; e.Kind == expr.Ref {
			return Origin(node.Input, expr.Columns(e)[0])
		}
	case *Join:
		if node.PerLeftRow() {
			return Origin(node.Left, column)
		}
	}
	return nil, column
}

// IDs hands out the column IDs of one query.
type IDs struct{ last expr.ID }

// Next returns a new ID.
func (ids *IDs) Next() expr.ID {
	ids.last++
	return ids.last
}

// Column returns a column with a new ID.
func (ids *IDs) Column(name string, t *types.Type) expr.Column {
	return expr.Column{ID: ids.Next(), Name: name, Type: t}
}

// IsOrdered reports whether a node's rows come in an order that a query has asked for.
func IsOrdered(node Node) bool {
	switch node.(type) {
	case *Sort:
		return true
	case *Filter, *Project, *Limit, *LimitBy, *Fill, *ArrayJoin, *Join:
		return IsOrdered(*node.Inputs()[0])
	}
	return false
}
