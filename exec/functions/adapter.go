package functions

import (
	"fmt"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Resolve checks the number of arguments and calls Bind, adding the usual treatment of NULL.
func (f *Function) Resolve(q *query.Context, args []Arg) (Bound, error) {
	if len(args) < f.MinArgs || len(args) > f.MaxArgs {
		return Bound{}, fault.NumberOfArgumentsDoesntMatch.Errorf("function %s cannot take %d arguments", f.Name, len(args))
	}
	seen, canBeNull := slices.Clone(args), false
	for i, arg := range args {
		if f.SeesNulls || !arg.Type.Nullable {
			continue
		}
		if arg.Type.Kind == types.Nothing {
			return constant(vector.Default(types.Null)), nil
		}
		seen[i].Type, canBeNull = arg.Type.NotNull(), true
		if arg.Const != nil {
			seen[i].Const = arg.Const.As(nil, seen[i].Type)
			if arg.Const.IsNull(0) {
				seen[i].Const = nil
			}
		}
	}
	bound, err := f.Bind(q, seen)
	if err != nil {
		return bound, fmt.Errorf("function %s: %w", f.Name, err)
	}
	if bound.Convert != nil {
		bound.Convert = slices.Clone(bound.Convert)
		changes := false
		for i, t := range bound.Convert {
			if t != nil && !f.SeesNulls {
				bound.Convert[i] = t.WithNullable(args[i].Type.Nullable)
			}
			changes = changes || t != nil && !bound.Convert[i].Equal(args[i].Type)
		}
		if !changes { // binding again would never end
			return Bound{}, fault.LogicalError.Errorf("function %s asks for the types that it has", f.Name)
		}
		return bound, nil
	}
	if bound.Constant != nil {
		bound = constant(bound.Constant)
	}
	if canBeNull {
		bound.Type, bound.Constant, bound.strict = bound.Type.OrNull(), nil, true
	}
	return bound, nil
}

func constant(value *vector.Vector) Bound {
	return Bound{Constant: value, Type: value.Type, Encoded: true, Run: func(a *vector.Arena, _ []*vector.Vector, rows int) (*vector.Vector, error) {
		return vector.NewConstant(a, value, rows), nil
	}}
}

// Apply runs the kernel on arguments of any encoding.
func (b *Bound) Apply(a *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error) {
	var nulls []uint8
	plain := make([]*vector.Vector, len(args))
	for i, arg := range args {
		switch {
		case !b.Encoded:
			arg = arg.Flatten(a)
		case b.strict && arg.Base != nil && arg.Base.Nulls != nil:
			arg = arg.Unwrap(a)
		}
		if b.strict && arg.Encoding == vector.Flat {
			nulls = union(a, nulls, arg.Nulls)
			arg = arg.As(a, arg.Type.NotNull())
		}
		plain[i] = arg
	}
	if nulls != nil && b.Type.IsContainer() {
		// A container cannot be NULL, so it is computed from the default value in place of each NULL.
		for i, arg := range args {
			if mask := arg.NullMask(a); mask != nil {
				present := vector.SelectZeros(a, mask)
				plain[i] = plain[i].Take(a, present).Scatter(a, present, rows)
			}
		}
	}
	result, err := b.Run(a, plain, rows)
	if nulls != nil && err != nil {
		// The value under a NULL must not raise an error.
		present := vector.SelectZeros(a, nulls)
		taken := vector.Block{Columns: plain}.Take(a, present)
		if result, err = b.Run(a, taken.Columns, taken.Rows); err != nil {
			return nil, err
		}
		return result.As(a, b.Type).Scatter(a, present, rows), nil
	}
	if err != nil {
		return nil, err
	}
	if nulls != nil && !b.Type.IsContainer() {
		result = result.Unwrap(a)
		result = result.WithNulls(a, union(a, nulls, result.Nulls))
	}
	if result.Base != nil && result.Type.Equal(b.Type) {
		return result, nil // retyping would hide that the base is the same as in the last block
	}
	if result.Base != nil {
		if result.Base != b.lastBase {
			b.lastBase, b.retypedBase = result.Base, result.Base.As(nil, b.Type)
		}
		result = a.Header(*result)
		result.Type, result.Base = b.Type, b.retypedBase
		return result, nil
	}
	return result.As(a, b.Type), nil
}

func union(a *vector.Arena, x, y []uint8) []uint8 {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	both := vector.Alloc[uint8](a, len(x))
	simd.Or(both, x, y)
	return both
}

// CastArgs returns the arguments of CAST(arg, to).
func CastArgs(arg Arg, to *types.Type) []Arg {
	name := vector.OfStrings(types.Of(types.String), to.String())
	return []Arg{arg, {Type: name.Type, Const: name}}
}

// Caster returns a kernel that converts its one argument, in any encoding, as CAST does.
func Caster(q *query.Context, from, to *types.Type) (Kernel, error) {
	args := CastArgs(Arg{Type: from}, to)
	cast, err := Compose(q, "_CAST", args...)
	return func(a *vector.Arena, values []*vector.Vector, rows int) (*vector.Vector, error) {
		return cast.Run(a, []*vector.Vector{values[0], vector.NewConstant(a, args[1].Const, rows)}, rows)
	}, err
}

// Cast converts a vector once, as CAST does. The result is flat and on the heap, but may share data with v.
func Cast(q *query.Context, v *vector.Vector, to *types.Type) (*vector.Vector, error) {
	if v.Type.Equal(to) {
		return v.Flatten(nil), nil
	}
	cast, err := Caster(q, v.Type, to)
	if err == nil {
		v, err = cast(nil, []*vector.Vector{v}, v.Len)
	}
	if err != nil {
		return nil, err
	}
	return v.Flatten(nil), nil
}

// Compose binds a function for use inside another. The result's Run takes any encoding, NULLs included, and makes
// any conversions itself.
func Compose(q *query.Context, name string, args ...Arg) (Bound, error) {
	f, err := Find(name)
	if err != nil {
		return Bound{}, err
	}
	bound, err := f.Resolve(q, args)
	if err != nil || bound.Convert == nil {
		return Bound{Type: bound.Type, Run: bound.Apply, Encoded: true, Monotonic: bound.Monotonic}, err
	}
	args = slices.Clone(args)
	casts := make([]Kernel, len(args))
	for i, to := range bound.Convert {
		if to == nil {
			continue
		}
		if args[i].Const != nil {
			args[i].Const, err = Cast(q, args[i].Const, to)
		} else {
			casts[i], err = Caster(q, args[i].Type, to)
		}
		if args[i].Type = to; err != nil {
			return Bound{}, err
		}
	}
	converted, err := Compose(q, name, args...)
	run := func(a *vector.Arena, values []*vector.Vector, rows int) (_ *vector.Vector, err error) {
		values = slices.Clone(values)
		for i, cast := range casts {
			if args[i].Const != nil {
				values[i] = vector.NewConstant(a, args[i].Const, rows)
			} else if cast != nil {
				if values[i], err = cast(a, values[i:i+1], rows); err != nil {
					return nil, err
				}
			}
		}
		return converted.Run(a, values, rows)
	}
	return Bound{Type: converted.Type, Run: run, Encoded: true}, err
}
