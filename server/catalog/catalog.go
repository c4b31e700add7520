// Package catalog resolves the names in a query, within its user's grants.
package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/auth"
)

// DefaultDatabase always exists.
const DefaultDatabase = "default"

// Info describes a database or a table.
type Info struct {
	Name, Engine, Comment string
	// Create is the statement that defines it. Its secrets are hidden before it is shown.
	Create string
}

// Database holds tables. It is safe for concurrent use.
type Database interface {
	Info() Info
	// Tables opens none of them.
	Tables(ctx context.Context, q *query.Context) ([]Info, error)
	// Table fails with UNKNOWN_TABLE if there is no such table.
	Table(ctx context.Context, q *query.Context, name string) (source.Table, error)
}

// Definitions are the objects that CREATE and the configuration define. They are safe for concurrent use.
type Definitions interface {
	// Databases may leave out DefaultDatabase while it is empty.
	Databases(ctx context.Context) ([]Database, error)
	// Create and Drop get an object whose database is filled in, and which the user may change. Create resolves any
	// table function through the catalog, so that the user's grants apply.
	Create(ctx context.Context, q *query.Context, catalog source.Catalog, statement *ast.Create) error
	Drop(ctx context.Context, q *query.Context, statement *ast.Drop) error
}

// Catalog is all that a node can name.
type Catalog struct {
	// Definitions may be nil.
	Definitions Definitions
	// Builtin returns the databases that describe the node. Every user may read them.
	Builtin func(*Scope) []Database
	// Collections returns the names of the named collections.
	Collections func() []string

	functions map[string]*source.Function
}

// AddFunctions must be called before the catalog is used. An entry adds its Sink to an earlier one of the same name.
func (c *Catalog) AddFunctions(functions ...*source.Function) {
	if c.functions == nil {
		c.functions = map[string]*source.Function{}
	}
	for _, f := range functions {
		if earlier := c.functions[f.Name]; earlier != nil {
			f = &source.Function{Name: f.Name, Doc: earlier.Doc, Open: earlier.Open, Sink: f.Sink}
		}
		c.functions[f.Name] = f
	}
}

// Functions returns the table functions, ordered by name.
func (c *Catalog) Functions() []*source.Function {
	return slices.SortedFunc(maps.Values(c.functions), func(a, b *source.Function) int { return strings.Compare(a.Name, b.Name) })
}

// lookup prefers the exact name, and else ignores letter case, as ClickHouse does for VALUES and the like.
func (c *Catalog) lookup(name string) *source.Function {
	if f := c.functions[name]; f != nil {
		return f
	}
	for known, f := range c.functions {
		if strings.EqualFold(known, name) {
			return f
		}
	}
	return nil
}

// Redact returns a statement without its secrets.
func (c *Catalog) Redact(sql string) string {
	return dialect.Redact(sql, func(name string) bool { return c.lookup(name) != nil })
}

// Scope is the catalog as one statement sees it. It implements source.Catalog.
type Scope struct {
	*Catalog
	User *auth.User
	// ReadOnly is kept here, where no SETTINGS clause can lift it.
	ReadOnly bool
	// External are the tables that came with the query.
	External map[string]source.Table
}

// RequireWrite fails if the statement may only read, or lacks a grant.
func (s *Scope) RequireWrite(held bool, grant string) error {
	if s.ReadOnly {
		return fault.Readonly.Errorf("%s: Cannot execute query in readonly mode. Over HTTP, GET implies readonly", s.User.Name)
	}
	return s.User.Require(held, grant)
}

func (s *Scope) defined(ctx context.Context) (databases []Database, err error) {
	if s.Definitions != nil {
		databases, err = s.Definitions.Databases(ctx)
	}
	if find(databases, DefaultDatabase) == nil {
		databases = append(slices.Clip(databases), emptyDatabase{})
	}
	return databases, err
}

func find(databases []Database, name string) Database {
	for _, database := range databases {
		if database.Info().Name == name {
			return database
		}
	}
	return nil
}

// Databases returns those that the user may read, ordered by name.
func (s *Scope) Databases(ctx context.Context) ([]Database, error) {
	defined, err := s.defined(ctx)
	all := s.Builtin(s)
	for _, database := range defined {
		if auth.Covers(s.User.Grants.Databases, database.Info().Name) {
			all = append(all, database)
		}
	}
	slices.SortFunc(all, func(a, b Database) int { return strings.Compare(a.Info().Name, b.Info().Name) })
	return all, err
}

// Database fails if there is none of that name, or the user may not read it.
func (s *Scope) Database(ctx context.Context, name string) (Database, error) {
	if database := find(s.Builtin(s), name); database != nil {
		return database, nil
	}
	if err := s.User.Require(auth.Covers(s.User.Grants.Databases, name), "databases: "+name); err != nil {
		return nil, err
	}
	defined, err := s.defined(ctx)
	if database := find(defined, name); database != nil || err != nil {
		return database, err
	}
	return nil, fault.UnknownDatabase.Errorf("database %s does not exist", types.QuoteName(name))
}

// Table implements source.Catalog.
func (s *Scope) Table(ctx context.Context, q *query.Context, database, name string) (source.Table, error) {
	if table := s.External[name]; table != nil && (database == "" || database == q.Database) {
		return table, nil
	}
	holder, err := s.Database(ctx, cmp.Or(database, q.Database))
	if err != nil {
		return nil, err
	}
	if view, err := filteredView(q, cmp.Or(database, q.Database), name); view != nil || err != nil {
		return view, err
	}
	return holder.Table(ctx, q, name)
}

// UnknownTable is the error for a table that a database lacks.
func UnknownTable(database, name string, known []Info) error {
	names := make([]string, len(known))
	for i, table := range known {
		names[i] = table.Name
	}
	return fault.UnknownTable.Errorf("table %s.%s does not exist%s",
		types.QuoteName(database), types.QuoteName(name), fault.Suggest(name, slices.Values(names)))
}

type emptyDatabase struct{}

func (emptyDatabase) Info() Info {
	return Info{Name: DefaultDatabase, Engine: "Atomic", Create: "CREATE DATABASE default"}
}

func (emptyDatabase) Tables(context.Context, *query.Context) ([]Info, error) { return nil, nil }

func (emptyDatabase) Table(_ context.Context, _ *query.Context, name string) (source.Table, error) {
	return nil, UnknownTable(DefaultDatabase, name, nil)
}

// IsBuiltin reports whether a database is one that describes the node.
func (s *Scope) IsBuiltin(database string) bool { return find(s.Builtin(s), database) != nil }
