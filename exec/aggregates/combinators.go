package aggregates

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Combinator is a suffix that turns any aggregate into another.
type Combinator struct {
	Suffix, Doc string
	apply       func(inner Function) Function
}

// Combinators lists the suffixes.
var Combinators = []Combinator{
	{"If", "Takes only the rows where one more argument is true.", withIf},
	{"Array", "Takes the elements of arrays.", withArray},
	{"Distinct", "Takes each distinct set of arguments once.", withDistinct},
	{"OrNull", "Gives NULL if there are no rows.", func(f Function) Function { return orEmpty(f, true) }},
	{"OrDefault", "Gives the type's default value if there are no rows.", func(f Function) Function { return orEmpty(f, false) }},
	{"Map", "Takes maps, and gives a map of the result for each key.", withMap},
	{"ForEach", "Takes arrays, and gives an array of the result for each position.", withForEach},
	{"SimpleState", "Changes nothing.", func(f Function) Function { return f }},
	{"State", "Gives the state, for Merge or finalizeAggregation.", withState},
}

// Merge looks functions up, and so cannot be in the list that Lookup starts with.
func init() {
	Combinators = append(Combinators, Combinator{"Merge", "Takes states, and gives the result of all their rows.", withMerge})
}

const maxCombinators = 8

// Lookup returns the function of a name with any combinators, or nil. Its Name is the canonical spelling.
func Lookup(name string) *Function {
	var suffixes []Combinator
	for lookup(name) == nil {
		if stem, found := strings.CutSuffix(name, "MappedArrays"); found {
			name = stem + "Map"
		}
		at := slices.IndexFunc(Combinators, func(c Combinator) bool { return strings.HasSuffix(name, c.Suffix) })
		if at < 0 || len(suffixes) == maxCombinators {
			return nil
		}
		name, suffixes = strings.TrimSuffix(name, Combinators[at].Suffix), append(suffixes, Combinators[at])
	}
	f := *lookup(name)
	for _, c := range slices.Backward(suffixes) {
		f = c.apply(f)
		f.Name += c.Suffix
	}
	return &f
}

// Resolve binds the function of a name. The result takes NULLs, in any encoding.
func Resolve(q *query.Context, name string, params []*vector.Vector, args []*types.Type) (Bound, error) {
	f := Lookup(name)
	switch {
	case f == nil:
		return Bound{}, fault.UnknownAggregateFunction.Errorf("unknown aggregate function %s", name)
	case len(params) > 0 && f.MaxParams == 0:
		return Bound{}, fault.AggregateFunctionDoesntAllowParameters.Errorf("aggregate function %s takes no parameters", name)
	case len(params) > f.MaxParams || len(args) < f.MinArgs || len(args) > f.MaxArgs:
		return Bound{}, fault.NumberOfArgumentsDoesntMatch.Errorf(
			"aggregate function %s cannot take %d parameters and %d arguments", name, len(params), len(args))
	}
	bound, err := f.bindGuarded(q, params, args, false)
	if err != nil {
		return bound, fmt.Errorf("aggregate function %s: %w", name, err)
	}
	return bound, nil
}

func withIf(inner Function) Function {
	f := inner
	f.MinArgs, f.MaxArgs, f.SeesNulls = inner.MinArgs+1, inner.MaxArgs+1, true
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		last := len(args) - 1
		if kind := args[last].Kind; kind != types.UInt8 && kind != types.Bool && kind != types.Nothing {
			return Bound{}, fault.IllegalTypeOfArgument.Errorf("the condition must be UInt8, not %s", args[last])
		}
		return inner.bindGuarded(q, params, args[:last], true)
	}
	return f
}

// orEmpty makes the result for no rows NULL, or the type's default.
func orEmpty(inner Function, null bool) Function {
	f := inner
	f.NeverNull = inner.NeverNull && !null
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		bound, err := inner.Bind(q, params, args)
		if err != nil {
			return bound, err
		}
		return trackEmpty(bound, bound.Type.WithNullable(null || bound.Type.Nullable)), nil
	}
	return f
}
