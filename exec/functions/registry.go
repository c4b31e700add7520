// Package functions holds the scalar functions, operators included.
//
// A function is one Register entry. Its Bind checks the argument types and returns a kernel for them. The kernel sees
// plain, flat values only: NULLs are handled by Bound.Apply, and constants, dictionaries, lambdas and untaken branches
// by package expr.
package functions

import (
	"slices"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Many, as MaxArgs, sets no upper limit.
const Many = 1 << 30

// Volatility says when a function can give another result for the same arguments.
type Volatility uint8

// The volatilities. A function that is fixed for one query, such as now, is Pure.
const (
	Pure    Volatility = iota
	PerNode            // evaluated on the node that reads the row, such as nodeName
	PerRow             // never folded, shared or moved, such as rand
)

// Function is a registry entry.
type Function struct {
	Name    string
	Aliases []string
	// AnyCase makes the name and the aliases match in any letter case.
	AnyCase     bool
	Family, Doc string
	// Signature lists the kinds of argument, for the reference.
	Signature        string
	MinArgs, MaxArgs int
	// SeesNulls passes Nullable types to Bind and null masks to the kernel. Otherwise neither sees them, and the
	// result is NULL wherever an argument is.
	SeesNulls  bool
	Volatility Volatility
	// TakesLambda allows a lambda as the first argument. It is applied to the elements of the arrays (or the keys and
	// values of the map) that follow, and the function receives an Array of its results in its place.
	TakesLambda bool
	// Folds makes the last argument the first value of the lambda's first parameter, and each result the next. The
	// function then receives an Array of the last result alone.
	Folds bool
	// Needs is set for functions that skip arguments, such as if and AND. Given the flat arguments before the next
	// one, it returns the mask of rows that use that one. An error in any other row is not raised.
	Needs func(a *vector.Arena, earlier []*vector.Vector, rows int) []uint8
	// Bind is called for each worker, so its kernel may keep scratch state.
	Bind func(q *query.Context, args []Arg) (Bound, error)
}

// Arg describes an argument to Bind.
type Arg struct {
	Type *types.Type
	// Const is the value, as one flat row, if it is known.
	Const *vector.Vector
	// Lambda marks the array that stands for a lambda's results.
	Lambda bool
}

// Kernel computes rows values. It must not change or keep its arguments, and may return one of them. The result may
// live in the arena and have any encoding. Its Type is corrected afterwards, so only the layout must be right.
type Kernel func(a *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error)

// Bound is a function specialised for its arguments. Bind sets Convert, or Constant, or Type and Run.
type Bound struct {
	// Convert asks for the arguments to be CAST to these types (nil leaves one alone) and for Bind to be called again.
	// Unless the function sees NULLs, each keeps its own nullability.
	Convert []*types.Type
	// Constant is the result, as one flat row, if it follows from the types and constants alone.
	Constant *vector.Vector

	Type *types.Type
	Run  Kernel
	// Encoded lets the arguments reach Run in any encoding. Otherwise all are flat at every level, constants too
	// (which are repeated once, not for each block). Set it if a constant that Bind has used up may be a large array.
	Encoded bool
	// Monotonic tells pruning that the result never falls as the one non-constant argument rises from low to high,
	// which are one-row vectors. Nil means that nothing is known.
	Monotonic func(low, high *vector.Vector) bool

	// strict is set when the result is NULL wherever an argument is.
	strict bool
	// retypedBase is lastBase, of the last encoded result, as Type.
	lastBase, retypedBase *vector.Vector
}

// Always is a Monotonic for functions that never fall.
func Always(_, _ *vector.Vector) bool { return true }

var registry Index[Function]

// Register adds functions of one family. It is for use in init.
func Register(family string, entries ...Function) {
	for _, entry := range entries {
		entry.Family = family
		registry.Add(&entry, entry.Name, entry.Aliases, entry.AnyCase)
	}
}

// Lookup returns the function of that name or alias, or nil.
func Lookup(name string) *Function { return registry.Lookup(name) }

// Names returns every name and alias, in no order.
func Names() []string { return registry.Names() }

// All returns the functions, ordered by name.
func All() []*Function {
	return registry.Sorted(func(f *Function) string { return f.Name })
}

// Find is Lookup with ClickHouse's error for an unknown name.
func Find(name string) (*Function, error) {
	if f := Lookup(name); f != nil {
		return f, nil
	}
	return nil, fault.UnknownFunction.Errorf("function %s does not exist%s", name, fault.Suggest(name, slices.Values(registry.Names())))
}
