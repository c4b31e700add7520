// Package conversion holds CAST and the functions that change a value's type.
package conversion

import (
	"slices"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const family scalar.Family = "Type conversion"

// converter converts a flat vector, and reports errors to its caster's Call.
type converter func(a *vector.Arena, v *vector.Vector) *vector.Vector

// caster finds converters.
type caster struct {
	*scalar.Call
	// accurate refuses a number that would change, and orNull gives NULL in place of any error.
	accurate, orNull bool
	// anyYear keeps a date such as 9999-12-31, so that it can be compared with those of a lake table.
	anyYear bool
	// zone, if set, replaces the zone of the source's type.
	zone string
}

func init() {
	family.Add("_CAST", "any, const string", "Converts a value to exactly the named type.", func(c *scalar.Call) scalar.Bound {
		return caster{Call: c, anyYear: true}.bind(namedType(c))
	}, scalar.SeesNulls, scalar.AnyCase)
	family.Add("CAST", "any, const string", "Is _CAST, but keeps a time zone that the type does not name.", func(c *scalar.Call) scalar.Bound {
		to := namedType(c)
		if to.IsDateTime() && to.Zone == "" && c.Type(0).Zone != "" {
			to = inZone(to, c.Type(0).Zone)
		}
		if c.Query.Settings.CastKeepsNullable && c.Type(0).Nullable && !to.IsContainer() {
			to = to.OrNull()
		}
		return caster{Call: c}.bind(to)
	}, scalar.SeesNulls, scalar.AnyCase)
	family.Add("accurateCast", "any, const string", "Is CAST, but fails if a number would change.", func(c *scalar.Call) scalar.Bound {
		return caster{Call: c, accurate: true}.bind(namedType(c))
	}, scalar.SeesNulls)
	family.Add("accurateCastOrNull", "any, const string", "Is accurateCast, with NULL for a failure.", func(c *scalar.Call) scalar.Bound {
		if namedType(c).IsContainer() {
			return c.Illegal(1)
		}
		return caster{Call: c, accurate: true, orNull: true}.bind(namedType(c).OrNull())
	}, scalar.SeesNulls)
	family.Add("accurateCastOrDefault", "any, const string, any?", "Is accurateCast, with a default for a failure.", func(c *scalar.Call) scalar.Bound {
		return orDefault(c, namedType(c), 2)
	}, scalar.SeesNulls)
}

func namedType(c *scalar.Call) *types.Type {
	t, err := types.Parse(c.Text(1, ""))
	if !c.Check(err) {
		return types.Null
	}
	return t
}

func inZone(t *types.Type, zone string) *types.Type {
	changed := *t
	changed.Zone = zone
	return &changed
}

// orDefault converts the first argument, and falls back on another if that is given.
func orDefault(c *scalar.Call, to *types.Type, fallback int) scalar.Bound {
	otherwise := scalar.Literal(defaultOf(to))
	if c.Has(fallback) {
		otherwise = c.Cast(c.Arg(fallback), to)
	}
	attempt := c.Apply("accurateCastOrNull", c.Arg(0), scalar.TextLiteral(to.String()))
	return c.Return(c.Cast(c.Apply("ifNull", attempt, otherwise), to))
}

func (c caster) bind(to *types.Type) scalar.Bound {
	from := c.Type(0)
	if to.Nullable && from.OrNull().Equal(to) || from.Equal(to) {
		return scalar.Rising(c.Retype(to))
	}
	convert := c.converter(from, to)
	bound := c.Block(to, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector { return convert(a, args[0]) })
	if bound.Monotonic = c.monotonic(from.NotNull(), to.NotNull()); to.IsDate() && !c.Failed() {
		return c.Stepwise(bound, c.sourceZone(from), calendar.SecondsPerDay)
	}
	return bound
}

// converter handles NULLs around the conversion of values.
func (c caster) converter(from, to *types.Type) converter {
	if from.Kind == types.Nothing {
		if from.Nullable && !to.Nullable {
			c.Fail(fault.CannotConvertType, "cannot convert NULL to %s", to)
		}
		value := vector.Default(to)
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			return vector.NewConstant(a, value, v.Len).Flatten(a)
		}
	}
	convert := c.values(from.NotNull(), to)
	if c.accurate && from.IsNumber() && to.Kind != types.Decimal && to.Kind != types.Bool && to.Layout().Width() > 0 {
		convert = c.unchanged(convert, from.NotNull(), to.NotNull())
	}
	return func(a *vector.Arena, v *vector.Vector) (result *vector.Vector) {
		hasNulls := v.Nulls != nil && simd.Any(v.Nulls)
		if hasNulls && !to.Nullable {
			c.Fail(fault.CannotInsertNullInOrdinaryColumn, "cannot convert NULL to %s", to)
			return nil
		}
		err := c.Try(func() { result = convert(a, v) })
		switch {
		case err != nil && c.orNull:
			return c.rowByRow(a, convert, v, to)
		case err != nil && hasNulls: // the value under a NULL may be at fault
			present := vector.SelectZeros(a, v.Nulls)
			if result = convert(a, v.Take(a, present)); c.Failed() {
				return nil
			}
			return result.As(a, to).Scatter(a, present, v.Len)
		case !c.Check(err):
			return nil
		case hasNulls:
			result = result.WithNulls(a, scalar.Union(a, v.Nulls, result.Nulls))
		}
		return result.As(a, to)
	}
}

func (c caster) rowByRow(a *vector.Arena, convert converter, v *vector.Vector, to *types.Type) *vector.Vector {
	b := vector.NewBuilder(to, nil)
	for row := range v.Len {
		var value *vector.Vector
		if v.IsNull(row) || c.Try(func() { value = convert(a, v.Slice(a, row, row+1)) }) != nil {
			b.AppendDefault()
		} else {
			b.AppendRow(value, 0)
		}
	}
	return b.Vector()
}

// unchanged makes a converter of numbers fail where the result is another number.
func (c caster) unchanged(convert converter, from, to *types.Type) converter {
	stored := to
	if !to.IsNumber() {
		stored = types.IntegerOf(to.Layout().Width(), to.Layout().IsSigned())
	}
	if to.Kind == types.DateTime64 || to.IsDate() || from.Kind == types.Decimal {
		return convert
	}
	differs, err := functions.Compose(c.Query, "notEquals", functions.Arg{Type: from}, functions.Arg{Type: stored})
	c.Check(err)
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		result := convert(a, v)
		if c.Failed() {
			return nil
		}
		changed, err := differs.Run(a, scalar.Args{v.As(a, from), result.As(a, stored)}, v.Len)
		if c.Check(err) && simd.Any(changed.Truth(a)) {
			c.Fail(fault.CannotConvertType, "a value of %s does not fit %s", from, to)
		}
		return result
	}
}

func keep(_ *vector.Arena, v *vector.Vector) *vector.Vector { return v }

// values converts whatever lies in a vector, NULL or not. Only parsing cares whether the target is Nullable.
func (c caster) values(from, to *types.Type) converter {
	switch {
	case from.Equal(to.NotNull()):
		return keep
	case to.Kind == types.String:
		return c.format(from)
	case from.IsString():
		return c.fromString(from, to)
	case to.IsContainer():
		return c.container(from, to)
	case from.IsContainer():
		c.Fail(fault.IllegalTypeOfArgument, "cannot convert %s to %s", from, to)
	case to.Kind == types.IPv6 && from.Kind == types.IPv4:
		return mapIPv4
	case to.Kind == types.IPv4 && from.Kind == types.IPv6:
		return c.unmapIPv4
	case to.Kind == types.FixedString && from.Size == to.Size:
		return keep
	case to.Layout() == types.Bytes || from.Layout() == types.Bytes || to.Kind == types.Nothing:
		c.Fail(fault.NotImplemented, "cannot convert %s to %s", from, to)
	case to.IsDate() || to.IsDateTime() || to.Kind == types.Time || to.Kind == types.Time64:
		return c.toTemporal(from, to.NotNull())
	default:
		return c.toNumber(from, to.NotNull())
	}
	return nil
}

func (c caster) container(from, to *types.Type) converter {
	switch {
	case from.Layout() == types.List && to.Layout() == types.List:
		elements := c.converter(from.Elem(), to.Elem())
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			return vector.NewList(a, to, v.Offsets, elements(a, v.Children[0]))
		}
	case from.Kind == types.Tuple && to.Kind == types.Tuple:
		return c.tuple(from, to)
	case from.Kind == types.Tuple && to.Kind == types.Map && len(from.Elems) == 2 &&
		from.Elems[0].Kind == types.Array && from.Elems[1].Kind == types.Array:
		zipped := types.TupleOf(from.Elems[0].Elem(), from.Elems[1].Elem())
		entries := c.converter(zipped, to.Elem())
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			keys, values := v.Children[0], v.Children[1]
			if !slices.Equal(keys.Offsets, values.Offsets) {
				c.Fail(fault.TypeMismatch, "a map needs as many values as keys")
				return nil
			}
			return vector.NewList(a, to, keys.Offsets, entries(a, vector.NewStruct(a, zipped, keys.Children[0].Len, keys.Children[0], values.Children[0])))
		}
	}
	c.Fail(fault.TypeMismatch, "cannot convert %s to %s", from, to)
	return nil
}

// tuple matches fields by name if the tuples share any, and otherwise by position.
func (c caster) tuple(from, to *types.Type) converter {
	byName := slices.ContainsFunc(to.Names, func(name string) bool { return slices.Contains(from.Names, name) })
	if !byName && len(from.Elems) != len(to.Elems) {
		c.Fail(fault.TypeMismatch, "cannot convert %s to %s", from, to)
		return nil
	}
	sources, converters := make([]int, len(to.Elems)), make([]converter, len(to.Elems))
	for i, field := range to.Elems {
		if sources[i] = i; byName {
			sources[i] = slices.Index(from.Names, to.Names[i])
		}
		if sources[i] < 0 {
			sources[i], converters[i] = 0, c.converter(types.Of(types.Nothing), field)
		} else {
			converters[i] = c.converter(from.Elems[sources[i]], field)
		}
	}
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		fields := make(scalar.Args, len(converters))
		for i, convert := range converters {
			fields[i] = convert(a, v.Children[sources[i]])
		}
		return vector.NewStruct(a, to, v.Len, fields...)
	}
}
