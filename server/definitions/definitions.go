// Package definitions keeps the databases, tables, views and named collections that CREATE and the configuration
// define. A definition is the text of its statement; none holds or owns any data, so DROP deletes none.
package definitions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/catalog"
	"floegate/server/cluster"
	"floegate/tablefuncs"
)

// family is a set of objects that share their names. Views are tables.
type family string

const (
	databases   family = "database"
	tables      family = "table"
	collections family = "named collection"
)

type key struct {
	family         family
	database, name string
}

func keyOf(object ast.Object) key {
	switch object.Kind {
	case ast.DatabaseObject:
		return key{family: databases, name: object.Name}
	case ast.NamedCollectionObject:
		return key{family: collections, name: object.Name}
	}
	return key{tables, object.Database, object.Name}
}

func (k key) String() string {
	if k.family == tables {
		return "table " + types.QuoteName(k.database) + "." + types.QuoteName(k.name)
	}
	return string(k.family) + " " + types.QuoteName(k.name)
}

var (
	takenCodes   = map[family]fault.Code{databases: fault.DatabaseAlreadyExists, tables: fault.TableAlreadyExists, collections: fault.NamedCollectionAlreadyExists}
	unknownCodes = map[family]fault.Code{databases: fault.UnknownDatabase, tables: fault.UnknownTable, collections: fault.NamedCollectionDoesntExist}
)

func (k key) unknown() error { return unknownCodes[k.family].Errorf("%s does not exist", k) }

type definition struct {
	*ast.Create
	key
	context string // the database that was current
	version string // of its file

	connecting sync.Mutex
	connected  *tablefuncs.Catalog
}

func parse(statement, database string) (*definition, error) {
	parsed, err := dialect.Parse(statement)
	create, creates := parsed.(*ast.Create)
	if err != nil || !creates {
		return nil, cmp.Or(err, fault.BadArguments.Errorf("a definition must be a CREATE statement"))
	}
	create.Object.Database = cmp.Or(create.Object.Database, database)
	return &definition{Create: create, key: keyOf(create.Object), context: database}, nil
}

// Options configure a Registry.
type Options struct {
	// StateDir is a folder or an S3 address. If it is empty, definitions last as long as the process.
	StateDir string
	Secret   string
	// Statements and Collections come from the configuration, and SQL cannot change them.
	Statements  []string
	Collections map[string]tablefuncs.Collection
	// Environment is kept supplied with the named collections.
	Environment *tablefuncs.Environment
	// Functions are those that a table's engine may stand for.
	Functions []*source.Function
	// Cluster returns the node that checks a view, which may be nil.
	Cluster func() *cluster.Node
}

// Registry implements catalog.Definitions.
type Registry struct {
	Options
	store *store
	fixed map[key]*definition

	mu     sync.Mutex
	stored map[string]*definition // by path
	all    map[key]*definition    // replaced, never changed
	listed time.Time
}

// New reads the configuration's statements. It touches the state directory only when a name is first looked up.
func New(options Options) (_ *Registry, err error) {
	r := &Registry{Options: options, fixed: map[key]*definition{}}
	for i, statement := range options.Statements {
		d, err := parse(statement, catalog.DefaultDatabase)
		if err != nil {
			return nil, fmt.Errorf("definition %d of the configuration: %w", i+1, err)
		}
		r.fixed[d.key] = d
	}
	if r.publish(nil); options.StateDir != "" {
		r.store, err = newStore(options.StateDir, options.Secret)
	}
	return r, err
}

func (r *Registry) publish(stored map[string]*definition) {
	r.stored, r.all = stored, map[key]*definition{}
	for _, d := range stored {
		r.all[d.key] = d
	}
	maps.Copy(r.all, r.fixed)
	named := map[string]tablefuncs.Collection{}
	for k, d := range r.all {
		if k.family == collections {
			named[k.name] = d.collection()
		}
	}
	maps.Copy(named, r.Collections)
	r.Environment.SetCollections(named)
}

func (d *definition) collection() tablefuncs.Collection {
	values := tablefuncs.Collection{}
	for _, entry := range d.Entries {
		values[entry.Key] = tablefuncs.CollectionValue{Text: entry.Value.Text, Locked: entry.Overridable != nil && !*entry.Overridable}
	}
	return values
}

func (r *Registry) current(ctx context.Context) (map[key]*definition, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); r.store != nil && now.Sub(r.listed) >= r.store.lease {
		stored, err := r.store.load(ctx, r.stored)
		if err != nil {
			return nil, err
		}
		if r.listed = now; !maps.Equal(stored, r.stored) {
			r.publish(stored)
		}
	}
	return r.all, nil
}

// change stores a definition, or with nil removes one. Without overwrite it fails with fs.ErrExist if one is there.
func (r *Registry) change(ctx context.Context, k key, d *definition, overwrite bool) (err error) {
	if r.fixed[k] != nil || k.family == collections && r.Collections[k.name] != nil {
		return fault.AccessDenied.Errorf("%s is defined in the configuration, and SQL cannot change it", k)
	}
	switch {
	case r.store == nil:
		r.mu.Lock()
		defer r.mu.Unlock()
		stored := map[string]*definition{}
		maps.Copy(stored, r.stored)
		if delete(stored, k.String()); d != nil {
			stored[k.String()] = d
		}
		r.publish(stored)
		return nil
	case d == nil:
		err = r.store.remove(ctx, k)
	default:
		err = r.store.write(ctx, d, overwrite)
	}
	return err
}

func (r *Registry) awaitLeases() {
	if r.store != nil {
		time.Sleep(r.store.lease)
	}
}

// Create implements catalog.Definitions.
func (r *Registry) Create(ctx context.Context, q *query.Context, scope source.Catalog, statement *ast.Create) error {
	all, err := r.current(ctx)
	if err != nil {
		return err
	}
	d, err := parse(statement.Text, q.Database)
	if err != nil {
		return err
	}
	taken := all[d.key] != nil || d.key == key{family: databases, name: catalog.DefaultDatabase}
	if !taken || d.OrReplace {
		if err := r.check(ctx, q, scope, all, d); err != nil {
			return err
		}
		defer r.awaitLeases()
		if err = r.change(ctx, d.key, d, d.OrReplace); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if d.IfNotExists {
		return nil
	}
	return takenCodes[d.family].Errorf("%s already exists", d.key)
}

// Drop implements catalog.Definitions.
func (r *Registry) Drop(ctx context.Context, _ *query.Context, statement *ast.Drop) error {
	all, err := r.current(ctx)
	if err != nil {
		return err
	}
	k := keyOf(statement.Object)
	switch d := all[k]; {
	case d == nil && statement.IfExists:
		return nil
	case d == nil:
		return k.unknown()
	case statement.Object.Kind == ast.ViewObject && d.Query == nil:
		return fault.IncorrectQuery.Errorf("%s is not a view", k)
	}
	defer r.awaitLeases()
	for inside := range all {
		if k.family == databases && inside.family == tables && inside.database == k.name && r.fixed[k] == nil {
			if err := r.change(ctx, inside, nil, true); err != nil {
				return err
			}
		}
	}
	return r.change(ctx, k, nil, true)
}

// CollectionNames returns those of the configuration and the stored ones. Since the catalog asks for them before any
// call that may name one, the environment always has the current set.
func (r *Registry) CollectionNames() []string {
	ctx, cancel := context.WithTimeout(context.Background(), refreshTimeout)
	defer cancel()
	_, _ = r.current(ctx) // if the store is out of reach, those last seen still serve
	return r.Environment.CollectionNames()
}

const refreshTimeout = 10 * time.Second
