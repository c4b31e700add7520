package scalar

import (
	"slices"

	"floegate/exec/functions"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Term is an expression over a call's arguments, for defining one function by others.
type Term struct {
	functions.Arg
	// Eval may return any encoding, or nil after an error.
	Eval func(a *vector.Arena, args Args, rows int) *vector.Vector
}

// Arg returns an argument as a term.
func (c *Call) Arg(i int) Term {
	return Term{c.Args[i], func(_ *vector.Arena, args Args, _ int) *vector.Vector { return args[i] }}
}

// Terms returns the arguments from one position on.
func (c *Call) Terms(from int) (terms []Term) {
	for i := from; c.Has(i); i++ {
		terms = append(terms, c.Arg(i))
	}
	return terms
}

// Literal returns one row as a term.
func Literal(value *vector.Vector) Term {
	return Term{functions.Arg{Type: value.Type, Const: value}, func(a *vector.Arena, _ Args, rows int) *vector.Vector {
		return vector.NewConstant(a, value, rows)
	}}
}

// TextLiteral returns a string as a term.
func TextLiteral(text string) Term { return Literal(vector.OfStrings(String, text)) }

// IntLiteral returns a stored integer as a term.
func IntLiteral(t *types.Type, n int64) Term { return Literal(IntValue(t, n)) }

// Apply returns a call of another function. Its terms that are not constant must have equally many rows.
func (c *Call) Apply(function string, terms ...Term) Term {
	described, varying := make([]functions.Arg, len(terms)), -1
	for i, term := range terms {
		if described[i] = term.Arg; term.Const == nil {
			varying = i
		}
	}
	bound, err := functions.Compose(c.Query, function, described...)
	if !c.Check(err) {
		return Literal(vector.Default(types.Null))
	}
	result := Term{functions.Arg{Type: bound.Type}, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		values := make(Args, len(terms))
		for i, term := range terms {
			if values[i] = term.Eval(a, args, rows); c.Failed() {
				return nil
			}
		}
		if varying >= 0 {
			rows = values[varying].Len
		}
		for i, term := range terms {
			if term.Const != nil {
				values[i] = vector.NewConstant(a, term.Const, rows)
			}
		}
		value, err := bound.Run(a, values, rows)
		c.Check(err)
		return value
	}}
	if varying < 0 {
		return c.fold(result)
	}
	return result
}

func (c *Call) fold(term Term) Term {
	constants := make(Args, len(c.Args))
	for i, arg := range c.Args {
		constants[i] = arg.Const
	}
	var value *vector.Vector
	if c.Try(func() { value = term.Eval(nil, constants, 1) }) != nil {
		return term
	}
	return Literal(value.As(nil, term.Type).Clone())
}

// Cast returns a term converted as by CAST.
func (c *Call) Cast(term Term, to *types.Type) Term {
	if term.Type.Equal(to) {
		return term
	}
	return c.Apply("_CAST", term, TextLiteral(to.String()))
}

// Derive returns a term computed from flat forms of others.
func (c *Call) Derive(t *types.Type, compute func(a *vector.Arena, values Args) *vector.Vector, terms ...Term) Term {
	return Term{functions.Arg{Type: t}, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		values := make(Args, len(terms))
		for i, term := range terms {
			if values[i] = term.Eval(a, args, rows); c.Failed() {
				return nil
			}
			values[i] = values[i].Unwrap(a)
		}
		return compute(a, values)
	}}
}

// Field returns a field of a tuple, or for 0 all the elements of a list.
func (c *Call) Field(term Term, i int) Term {
	if term.Const != nil && term.Type.Kind == types.Tuple {
		return Literal(term.Const.Children[i].Flatten(nil))
	}
	return c.Derive(term.Type.Elems[i], func(_ *vector.Arena, values Args) *vector.Vector { return values[0].Children[i] }, term)
}

// Spread repeats each row of a term for every element of that row's list.
func (c *Call) Spread(term, list Term) Term {
	if term.Const != nil {
		return term
	}
	return c.Derive(term.Type, func(a *vector.Arena, values Args) *vector.Vector {
		return values[0].Take(a, vector.Parents(a, values[1].Offsets))
	}, term, list)
}

// Regroup returns arrays shaped like a list, holding one row of elements for each of its elements.
func (c *Call) Regroup(elements, list Term) Term {
	t := types.ArrayOf(elements.Type)
	return c.Derive(t, func(a *vector.Arena, values Args) *vector.Vector {
		if elements.Const != nil {
			values[0] = vector.NewConstant(a, elements.Const, values[1].Children[0].Len)
		}
		return vector.NewList(a, t, values[1].Offsets, values[0])
	}, elements, list)
}

// Return makes a term the function's result.
func (c *Call) Return(term Term) Bound { return c.Encoded(term.Type, term.Eval) }

// SameAs defines a function as another with further arguments.
func SameAs(function string, more ...Term) Binder {
	return func(c *Call) Bound { return c.Return(c.Apply(function, slices.Concat(c.Terms(0), more)...)) }
}

// Over returns a term that runs one of this call's loops on other terms in place of the arguments.
func (c *Call) Over(loop Bound, terms ...Term) Term {
	return c.Derive(loop.Type, func(a *vector.Arena, values Args) *vector.Vector {
		result, err := loop.Apply(a, values, values[0].Len)
		c.Check(err)
		return result
	}, terms...)
}
