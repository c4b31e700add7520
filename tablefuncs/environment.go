// Package tablefuncs holds the table functions that read lakes and files, and the part of a node that they share.
//
// A call's arguments become a storage.Location. A format package (iceberg, delta or files) lists the table's files
// there, and package scan prunes and reads them.
package tablefuncs

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"floegate/exec/fault"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/storage"
)

// Options configure a node's Environment.
type Options struct {
	storage.Policy
	// DataCacheBytes and MetadataCacheBytes bound the caches; 0 turns one off. A command that runs a single query is
	// faster without a data cache.
	DataCacheBytes, MetadataCacheBytes int64
	// Collections are the named collections of the configuration.
	Collections map[string]Collection
	// Stdin is what file('-') reads. A server leaves it nil.
	Stdin io.Reader
}

// Collection is a named set of table function arguments.
type Collection map[string]CollectionValue

// CollectionValue is one argument of a collection.
type CollectionValue struct {
	Text string
	// Locked values cannot be overridden by a query.
	Locked bool
}

// Environment is what table functions need of a node.
type Environment struct {
	Access *storage.Access
	Caches cache.Caches

	stdin io.Reader
	// spooled keeps a copy of stdin open.
	spooled     *os.File
	mu          sync.RWMutex
	collections map[string]Collection
}

// NewEnvironment fails if the files root cannot be opened.
func NewEnvironment(options Options) (*Environment, error) {
	options.Renew = catalogs.Renew
	access, err := storage.NewAccess(options.Policy)
	if err != nil {
		return nil, err
	}
	caches := cache.Caches{Metadata: cache.New(options.MetadataCacheBytes), Data: cache.New(options.DataCacheBytes)}
	return &Environment{Access: access, Caches: caches, stdin: options.Stdin, collections: options.Collections}, nil
}

// SetCollections replaces the collections of the configuration.
func (e *Environment) SetCollections(collections map[string]Collection) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.collections = collections
}

type environmentKey struct{}

// Attach returns the context for a query or a fragment on this node. Tables, readers and sinks find the node in it.
func (e *Environment) Attach(ctx context.Context) context.Context {
	return context.WithValue(e.Caches.Attach(e.Access.Attach(ctx)), environmentKey{}, e)
}

// CollectionNames returns the names of the named collections, in order.
func (e *Environment) CollectionNames() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.collections))
}

// CollectionOf returns a named collection of the node that a context is attached to.
func CollectionOf(ctx context.Context, name string) (Collection, error) {
	e := environmentOf(ctx)
	e.mu.RLock()
	defer e.mu.RUnlock()
	if collection, known := e.collections[name]; known {
		return collection, nil
	}
	return nil, fault.NamedCollectionDoesntExist.Errorf("there is no named collection %s", name)
}

func environmentOf(ctx context.Context) *Environment {
	if e, ok := ctx.Value(environmentKey{}).(*Environment); ok {
		return e
	}
	return new(Environment)
}
