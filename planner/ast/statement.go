package ast

// Statement is one of this file's types that embed Output.
type Statement interface {
	// Options returns the clauses that may follow any statement.
	Options() *Output
}

// Output holds a statement's trailing FORMAT and SETTINGS. The SETTINGS of a query's last top-level
// SELECT are here as well as in that Select, since they govern the whole statement.
type Output struct {
	Format   string
	Settings []Setting
	// Parameters are all the {name:Type} of the statement.
	Parameters []*Parameter
}

// Options implements Statement.
func (o *Output) Options() *Output { return o }

// QueryStatement runs a query.
type QueryStatement struct {
	Output
	Query Query
}

// Insert is INSERT INTO FUNCTION Target [PARTITION BY expr] [(Columns)] Query.
type Insert struct {
	Output
	Target      *TableFunction
	PartitionBy Expr
	Columns     []string
	Query       Query
}

// Set changes the session's settings.
type Set struct {
	Output
	Changes []Setting
}

// Use changes the session's database.
type Use struct {
	Output
	Database string
}

// Describe lists the columns of a *Table, *TableFunction or *TableSubquery.
type Describe struct {
	Output
	Table TableExpr
}

// Explain shows the plan of a *QueryStatement or an *Insert.
type Explain struct {
	Output
	// Kind is "" or one of PLAN, PIPELINE, ANALYZE, AST, SYNTAX, ESTIMATE and "QUERY TREE".
	Kind string
	// Flags are options such as `indexes = 1`.
	Flags     []Setting
	Statement Statement
}

// ShowKind is what a SHOW statement lists.
type ShowKind uint8

// The kinds of listing.
const (
	ShowDatabases ShowKind = iota
	ShowTables
	ShowColumns
	ShowClusters
	ShowCluster
	ShowProcesslist
	ShowSettings
	ShowSetting
	ShowFunctions
	ShowGrants
	ShowNamedCollections
)

// Show is SHOW [FULL] [CHANGED] kind [FROM ...] [[NOT] [I]LIKE 'pattern'] [WHERE ...] [LIMIT n].
type Show struct {
	Output
	Kind          ShowKind
	Full, Changed bool
	// From holds the database of ShowTables and the table of ShowColumns. Its Name is also the subject
	// of ShowCluster and ShowSetting.
	From TableName
	// Like is like, ilike, notLike or notILike, or "" without a Pattern.
	Like, Pattern string
	Where, Limit  Expr
}

// ObjectKind is a kind of named thing.
type ObjectKind uint8

// The kinds of object.
const (
	TableObject ObjectKind = iota
	ViewObject
	DatabaseObject
	NamedCollectionObject
)

// Object names a table, a view, a database or a named collection. The last two use only Name.
type Object struct {
	Kind ObjectKind
	TableName
}

// ShowCreate prints an object's definition.
type ShowCreate struct {
	Output
	Object Object
}

// Exists says whether an object exists.
type Exists struct {
	Output
	Object Object
}

// Drop removes a definition.
type Drop struct {
	Output
	Object   Object
	IfExists bool
}

// KillQuery stops the queries of system.processes that satisfy Where.
type KillQuery struct {
	Output
	Where Expr
	// Sync waits for them to end, and Test only lists them.
	Sync, Test bool
}

// SwarmMode is SYSTEM START SWARM MODE or SYSTEM STOP SWARM MODE.
type SwarmMode struct {
	Output
	Start bool
}

// Create defines an object. Which fields are set depends on its kind.
type Create struct {
	Output
	Object                 Object
	IfNotExists, OrReplace bool
	// Text is the whole statement as written, secrets included.
	Text string
	// Columns are those declared for a table or a view.
	Columns []ColumnDefinition
	// Engine is the ENGINE of a table or a database, with the SETTINGS that follow it.
	Engine *TableFunction
	// AsFunction marks CREATE TABLE t AS f(...), where Engine names a table function.
	AsFunction bool
	// Query and QueryText are a view's query.
	Query     Query
	QueryText string
	// Entries are a named collection's.
	Entries []CollectionEntry
	Comment string
}

// ColumnDefinition is a declared column. Type is "" where a view only names it.
type ColumnDefinition struct{ Name, Type string }

// CollectionEntry is `key = value [[NOT] OVERRIDABLE]`.
type CollectionEntry struct {
	Key   string
	Value *Literal
	// Overridable is nil when neither was written.
	Overridable *bool
}
