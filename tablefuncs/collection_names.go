package tablefuncs

import (
	"maps"
	"slices"
)

// CollectionNames returns the names of the named collections, in order.
func (e *Environment) CollectionNames() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.collections))
}
