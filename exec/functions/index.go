package functions

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Index finds functions of one kind by name or alias. Its zero value is empty.
type Index[F any] struct{ exact, anyCase map[string]*F }

// Add panics if a name is taken.
func (x *Index[F]) Add(f *F, name string, aliases []string, anyCase bool) {
	if x.exact == nil {
		x.exact, x.anyCase = map[string]*F{}, map[string]*F{}
	}
	for _, name := range append([]string{name}, aliases...) {
		if x.exact[name] != nil {
			panic("function registered twice: " + name)
		}
		if x.exact[name] = f; anyCase {
			x.anyCase[strings.ToLower(name)] = f
		}
	}
}

// Lookup returns nil for an unknown name.
func (x *Index[F]) Lookup(name string) *F {
	if f := x.exact[name]; f != nil {
		return f
	}
	return x.anyCase[strings.ToLower(name)]
}

// Names returns every name and alias, in no order.
func (x *Index[F]) Names() []string { return slices.Collect(maps.Keys(x.exact)) }

// Sorted returns each function once, ordered by its own name.
func (x *Index[F]) Sorted(name func(*F) string) []*F {
	return slices.Compact(slices.SortedFunc(maps.Values(x.exact), func(a, b *F) int { return cmp.Compare(name(a), name(b)) }))
}
