package ast

// Query is a *Select or a *SetOperation.
type Query interface {
	Pos() Position
	query()
}

func (*Select) query()       {}
func (*SetOperation) query() {}

// Select is one SELECT with its clauses. Absent clauses are nil.
type Select struct {
	Position
	With []WithItem
	// Recursive is WITH RECURSIVE.
	Recursive bool
	Distinct  bool
	Columns   []Expr
	From      TableExpr
	Prewhere  Expr
	Where     Expr
	GroupBy   *GroupBy
	// Totals is WITH TOTALS, which needs no GROUP BY.
	Totals  bool
	Having  Expr
	Windows []NamedWindow
	Qualify Expr
	// OrderBy has the single item with a nil Expr for ORDER BY ALL.
	OrderBy     []OrderItem
	Interpolate *Interpolate
	// LimitBy also holds DISTINCT ON (a, b), as LIMIT 1 BY a, b.
	LimitBy *LimitBy
	// Limit and Offset also hold TOP and FETCH.
	Limit, Offset Expr
	WithTies      bool
	Settings      []Setting
}

// WithItem is `expr AS name` or `name AS (query)`; exactly one of Expr and Query is set.
type WithItem struct {
	Position
	Name string
	// Expr is the expression without its alias.
	Expr  Expr
	Query Query
	// Columns renames the query's columns: `name (a, b) AS (query)`.
	Columns []string
}

// GroupingKind says which sets of keys a GROUP BY aggregates over.
type GroupingKind uint8

// The kinds of grouping.
const (
	GroupPlain GroupingKind = iota
	GroupRollup
	GroupCube
	GroupSets
)

// GroupBy is the GROUP BY clause.
type GroupBy struct {
	Kind GroupingKind
	// All is GROUP BY ALL, which has no Keys.
	All  bool
	Keys []Expr
	// Sets replaces Keys for GroupSets.
	Sets [][]Expr
}

// NamedWindow is one definition of the WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// OrderItem is one key of ORDER BY. NULLs come last in both directions unless NullsFirst is set.
type OrderItem struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
	Collation  Expr
	Fill       *Fill
}

// Fill is WITH FILL. Each part is optional.
type Fill struct{ From, To, Step Expr }

// Interpolate is the INTERPOLATE clause. Without items, every other column repeats its last value.
type Interpolate struct{ Items []InterpolateItem }

// InterpolateItem is `column [AS expr]`. Expr is the column itself when it was left out.
type InterpolateItem struct {
	Column string
	Expr   Expr
}

// LimitBy is LIMIT [Offset,] Limit BY Keys.
type LimitBy struct {
	Limit, Offset Expr
	Keys          []Expr // nil for ALL
}

// SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator uint8

// The operators.
const (
	Union SetOperator = iota
	Intersect
	ExceptRows
)

// Quantifier is the word after a set operator.
type Quantifier uint8

// The quantifiers. A setting decides what an unstated one means.
const (
	Unstated Quantifier = iota
	All
	Distinct
)

// SetOperation combines two queries. INTERSECT binds tighter than the others, which group from the left.
// A trailing ORDER BY or LIMIT belongs to the last SELECT, and the first SELECT's WITH is visible in all.
type SetOperation struct {
	Position
	Operator    SetOperator
	Quantifier  Quantifier
	Left, Right Query
}

// TableExpr is one of *Table, *TableFunction, *TableSubquery, *Join and *ArrayJoin. Joins nest to the left.
type TableExpr interface {
	Pos() Position
	tableExpr()
}

func (*Table) tableExpr()         {}
func (*TableFunction) tableExpr() {}
func (*TableSubquery) tableExpr() {}
func (*Join) tableExpr()          {}
func (*ArrayJoin) tableExpr()     {}

// TableName is [database.]name.
type TableName struct{ Database, Name string }

// Table reads a table, a view or a WITH query by name.
type Table struct {
	Position
	TableName
	Alias string
}

// TableFunction reads from a call such as numbers(10). An argument `key = value` is equals(key, value).
type TableFunction struct {
	Position
	Name     string
	Args     []Expr
	Settings []Setting
	Alias    string
}

// TableSubquery reads from a query in parentheses.
type TableSubquery struct {
	Position
	Query Query
	Alias string
	// Columns renames the query's columns: `(query) AS t (a, b)`.
	Columns []string
}

// JoinKind says which unmatched rows a join keeps.
type JoinKind uint8

// The kinds of join. A comma is CrossJoin.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
)

// Strictness says which of a row's matches a join keeps.
type Strictness uint8

// The strictnesses. SEMI and ANTI without a side are LeftJoin.
const (
	AllMatches Strictness = iota
	AnyMatch
	Semi
	Anti
	Asof
)

// Join joins two tables. Every kind but CrossJoin has either On or Using.
type Join struct {
	Position
	Left, Right TableExpr
	Kind        JoinKind
	Strictness  Strictness
	Global      bool
	Natural     bool
	On          Expr
	Using       []string
}

// ArrayJoin unfolds arrays beside the rows of Input, which is nil without FROM. An item may be *Aliased.
type ArrayJoin struct {
	Position
	Input TableExpr
	// Left keeps rows whose arrays are empty.
	Left  bool
	Items []Expr
}
