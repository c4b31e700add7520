// Package aggregates holds the aggregate functions and their combinators.
//
// A State holds one function's running values for all the groups of a table. It can export them as an ordinary vector
// and merge such a vector, and that one mechanism serves threads, nodes, spilling, ROLLUP and window frames.
// Most functions need only Fold, for a small struct a group, or Collect, which keeps the values.
package aggregates

import (
	"floegate/exec/functions"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// State belongs to one goroutine at a time. It keeps nothing of its arguments, and its results may share its memory
// until its next change.
type State interface {
	// Resize adds empty groups, up to that many.
	Resize(groups int)
	// Update adds row i of the arguments to group groups[i].
	Update(a *vector.Arena, groups Groups, args []*vector.Vector) error
	// Merge adds row i of a flat vector from Export to group groups[i], as if its rows came after the group's own.
	Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error
	// Export returns the given groups' states. Neither it nor Result changes them.
	Export(a *vector.Arena, groups []uint32) *vector.Vector
	Result(a *vector.Arena, groups []uint32) (*vector.Vector, error)
}

// Slide turns the state of each group g into the merge of those from starts[g] to ends[g]-1, if the state has a quick
// way to. Otherwise it reports false and changes nothing. Neither bound may ever fall.
func Slide(state State, starts, ends []uint32) bool {
	slider, can := state.(interface {
		slide(starts, ends []uint32) bool
	})
	return can && slider.slide(starts, ends)
}

// Groups gives the group of each row of a block.
type Groups struct {
	Rows int
	// IDs is nil if every row is in the Only group, which lets a kernel keep its state in a register.
	IDs  []uint32
	Only uint32
}

// Each returns IDs, spelt out if it is nil.
func (g Groups) Each(a *vector.Arena) []uint32 {
	if g.IDs == nil {
		g.IDs = vector.Alloc[uint32](a, g.Rows)
		simd.Fill(g.IDs, g.Only)
	}
	return g.IDs
}

// Function is a registry entry.
type Function struct {
	Name    string
	Aliases []string
	// AnyCase makes the name and the aliases match in any letter case.
	AnyCase          bool
	Doc              string
	MinArgs, MaxArgs int
	MaxParams        int
	// SeesNulls passes NULLs to the function. Otherwise rows with a NULL argument are skipped.
	SeesNulls bool
	// NeverNull keeps the result from becoming Nullable when an argument is, as for count.
	NeverNull bool
	// Regroups marks a function whose states are cheap and may be merged in any order.
	Regroups bool
	// Bind receives each parameter as one flat row.
	Bind func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error)
}

// Bound is an aggregate specialised for its arguments.
type Bound struct {
	Type *types.Type
	// Partial is the type that Export returns.
	Partial *types.Type
	// New may be called from several goroutines. The state charges what it holds to the account.
	New func(account *memory.Account) State
	// Encoded lets the arguments reach Update in any encoding. Otherwise they are flat at every level.
	Encoded bool
}

var registry functions.Index[Function]

// Register adds functions. It is for use in init.
func Register(entries ...Function) {
	for _, entry := range entries {
		registry.Add(&entry, entry.Name, entry.Aliases, entry.AnyCase)
	}
}

func lookup(name string) *Function { return registry.Lookup(name) }

// Names returns every name and alias, without combinators and in no order.
func Names() []string { return registry.Names() }

// All returns the functions, ordered by name.
func All() []*Function {
	return registry.Sorted(func(f *Function) string { return f.Name })
}
