// Package ast is the syntax tree that planner/dialect produces and the binder reads.
//
// Operators and special syntax are already lowered to the functions that ClickHouse's parser uses, so
// `a + 1` is a call of plus and `CASE WHEN` a call of multiIf. Names are not resolved. A node may
// appear twice in a tree (the tested value of BETWEEN), so readers must not modify it.
package ast

import "fmt"

// Position is a place in the user's text. Both numbers start at 1.
type Position struct{ Line, Column int32 }

// Pos lets a node that embeds a Position satisfy Expr.
func (p Position) Pos() Position { return p }

// Where describes the position for an error message.
func (p Position) Where() string { return fmt.Sprintf("line %d, column %d", p.Line, p.Column) }

// Expr is one of *Literal, *Identifier, *Call, *Lambda, *Subquery, *Aliased, *Parameter and *Matcher.
type Expr interface{ Pos() Position }

// LiteralKind says which field of a Literal holds its value.
type LiteralKind uint8

// The kinds of literal. An integer beyond 64 bits is a Float.
const (
	Null   LiteralKind = iota
	Bool               // Uint is 0 or 1
	Uint               // Uint
	Int                // Int, always negative
	Float              // Float
	String             // Text
)

// Literal is a constant. A leading minus is part of a number.
type Literal struct {
	Position
	Kind  LiteralKind
	Uint  uint64
	Int   int64
	Float float64
	// Text is the decoded value of a string, and the original spelling of anything else.
	Text string
}

// Identifier is a name of one or more dotted parts, unquoted. A part written {name:Identifier} has
// been replaced by the parser.
type Identifier struct {
	Position
	Parts []string
}

// NullsAction is RESPECT NULLS or IGNORE NULLS after a call.
type NullsAction uint8

// The actions.
const (
	DefaultNulls NullsAction = iota
	RespectNulls
	IgnoreNulls
)

// Call applies a function, an aggregate or an operator: Name(Params)(DISTINCT Args) FILTER (...) OVER ...
//
// `count(*)` has one *Matcher argument. `x IN (1, 2)` is in(x, tuple(1, 2)) and `x IN (1)` is in(x, 1).
// `x::T` and `CAST(x AS T)` are CAST(x, 'T'). `EXISTS (q)` is exists(*Subquery). A query written as an
// argument without its own parentheses, as in view(SELECT 1), is a *Subquery too.
type Call struct {
	Position
	// Name is as the user spelt it, or ClickHouse's name for the operator.
	Name     string
	Args     []Expr
	Params   []Expr
	Distinct bool
	// Bracketed marks an array written [a, b] or a tuple written (a, b).
	Bracketed bool
	Nulls     NullsAction
	Filter    Expr
	Over      *Window
	// Settings is a trailing SETTINGS list among a table function's arguments.
	Settings []Setting
}

// Lambda is `x -> body` or `(x, y) -> body`.
type Lambda struct {
	Position
	Params []string
	Body   Expr
}

// Subquery is a query used as a value or as an argument.
type Subquery struct {
	Position
	Query Query
}

// Aliased is `expr AS name`, which may stand anywhere that an expression can.
type Aliased struct {
	Position
	Expr Expr
	Name string
}

// Parameter is the placeholder {Name:Type}.
type Parameter struct {
	Position
	Name, Type string
}

// Matcher stands for several columns: `*`, `t.*`, COLUMNS('pattern') or COLUMNS(a, b).
type Matcher struct {
	Position
	Qualifier []string
	// Pattern is the regular expression of COLUMNS('pattern'), or nil.
	Pattern *string
	// Columns are the names of COLUMNS(a, b).
	Columns      []*Identifier
	Transformers []Transformer
}

// Transformer is one of *Except, *Replace and *Apply. They act in order.
type Transformer interface{ transformer() }

// Except drops the named columns, or those that match Pattern.
type Except struct {
	Names   []string
	Pattern *string
	Strict  bool
}

// Replace substitutes an expression for each column that an item names.
type Replace struct {
	Items  []*Aliased
	Strict bool
}

// Apply wraps each column in Lambda if there is one, and otherwise in Function(Params)(column).
type Apply struct {
	Function string
	Params   []Expr
	Lambda   *Lambda
}

func (*Except) transformer()  {}
func (*Replace) transformer() {}
func (*Apply) transformer()   {}

// Window is what follows OVER, or a definition in the WINDOW clause.
type Window struct {
	// Base names the window that this one is (`OVER w`) or extends (`OVER (w ORDER BY x)`).
	Base        string
	PartitionBy []Expr
	OrderBy     []OrderItem
	// Frame is nil for the default frame.
	Frame *Frame
}

// Frame is ROWS or RANGE BETWEEN Start AND End. A lone bound ends at the current row.
type Frame struct {
	Rows       bool
	Start, End FrameBound
}

// BoundKind is the kind of a frame's bound. Kinds are in the order of the rows that they name.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one end of a frame. Offset is set for Preceding and Following.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr
}

// Setting is `name = value`. Value is a *Literal, a *Parameter, a bracketed array or tuple, a call of map
// for {'k': 'v'}, or nil for DEFAULT. A bare word is a string, and a name without a value is true.
type Setting struct {
	Position
	Name  string
	Value Expr
}
