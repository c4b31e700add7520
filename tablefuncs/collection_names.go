package tablefuncs

import (
	"context"
	"maps"
	"slices"

	"floegate/exec/fault"
)

// CollectionNames returns the names of the named collections, in order.
func (e *Environment) CollectionNames() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.collections))
}

// CollectionOf returns a named collection of the node that a context is attached to.
func CollectionOf(ctx context.Context, name string) (Collection, error) {
	e := ctx.Value(environmentKey{}).(*Environment)
	e.mu.RLock()
	defer e.mu.RUnlock()
	if collection, known := e.collections[name]; known {
		return collection, nil
	}
	return nil, fault.NamedCollectionDoesntExist.Errorf("there is no named collection %s", name)
}
