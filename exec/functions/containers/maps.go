package containers

import (
	"slices"
	"strconv"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	for name, side := range map[string]int{"Key": 0, "Value": 1} {
		aliases := map[string]string{"Key": " mapContains"}[name]
		maps.Add("mapContains"+name+aliases, "map, any", "Tells whether a map has that.", func(c *scalar.Call) scalar.Bound {
			return c.Return(c.Apply("has", fieldWithin(c, c.Arg(0), side), c.Arg(1)))
		})
		matching := func(c *scalar.Call) scalar.Term {
			return c.Apply("like", c.Field(c.Field(c.Arg(0), 0), side), c.Spread(c.Arg(1), c.Arg(0)))
		}
		maps.Add("mapContains"+name+"Like", "map, string", "Tells whether any of those matches a LIKE pattern.", func(c *scalar.Call) scalar.Bound {
			return c.Return(c.Apply("arrayExists", c.Regroup(matching(c), c.Arg(0))))
		})
		maps.Add("mapExtract"+name+"Like", "map, string", "Keeps the entries in which that matches a LIKE pattern.", func(c *scalar.Call) scalar.Bound {
			return c.Return(c.Cast(keepWhere(c, entries(c, c.Arg(0)), matching(c)), c.Type(0)))
		})
	}
	maps.Add("mapApply", "lambda, map", "Replaces each entry by the pair that a lambda gives.", func(c *scalar.Call) scalar.Bound {
		if pair := c.Type(0).Elem(); pair.Kind == types.Tuple && len(pair.Elems) == 2 {
			return c.Retype(types.MapOf(pair.Elems[0], pair.Elems[1]))
		}
		return c.Illegal(0)
	})
	maps.Add("mapFilter", "lambda, map", "Keeps the entries for which a lambda is true.", filter)
	maps.Add("mapExists", "lambda, map", "Tells whether a lambda is true for any entry.", quantify(scalar.UInt8, anyMatch))
	maps.Add("mapAll", "lambda, map", "Tells whether a lambda is true for all entries.", quantify(scalar.UInt8, allMatch))
	maps.Add("mapSort", "lambda?, map", "Sorts the entries by key, or by a lambda.", sortBy(false))
	maps.Add("mapReverseSort", "lambda?, map", "Is mapSort, downward.", sortBy(true))
	maps.Add("mapConcat", "map, map...", "Joins maps, keeping repeated keys.", concatenate)
	maps.Add("mapUpdate", "map, map", "Adds the entries of the second map, in place of those with the same keys.", func(c *scalar.Call) scalar.Bound {
		old := c.Arg(0)
		replaced := c.Apply("has", c.Spread(c.Arg(1), old), c.Field(c.Field(old, 0), 0))
		return c.Return(c.Apply("mapConcat", c.Cast(keepWhere(c, entries(c, old), c.Apply("not", replaced)), old.Type), c.Arg(1)))
	})
	maps.Add("mapAdd", "map|tuple, map|tuple, map|tuple...", "Sums the values of each key.", mergeMaps(false))
	maps.Add("mapSubtract", "map|tuple, map|tuple", "Subtracts the values of each key.", mergeMaps(true))
	maps.Add("mapPopulateSeries", "map, integer?", "Adds the missing integer keys, up to the greatest or a given one, with default values.", populateSeries)
	addTuples()
}

// entries returns a map as an array of pairs.
func entries(c *scalar.Call, m scalar.Term) scalar.Term { return c.Regroup(c.Field(m, 0), m) }

func populateSeries(c *scalar.Call) scalar.Bound {
	keys := fieldWithin(c, c.Arg(0), 0)
	if !keys.Type.Elem().IsInteger() {
		return c.Illegal(0)
	}
	first, last := c.Apply("arrayMin", keys), c.Apply("arrayMax", keys)
	if c.Has(1) {
		last = c.Arg(1)
	}
	end := c.Apply("if", c.Apply("empty", keys), first, c.Apply("plus", last, scalar.IntLiteral(scalar.UInt8, 1)))
	series := c.Cast(c.Apply("range", first, end), keys.Type)
	values := c.Apply("arrayElement", c.Spread(c.Arg(0), series), c.Field(series, 0))
	return c.Return(c.Apply("mapFromArrays", series, c.Regroup(values, series)))
}

// mergeMaps also takes, and then gives, tuples of an array of keys and an array of values.
func mergeMaps(subtract bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		terms := c.Terms(0)
		for i, term := range terms {
			if term.Type.Kind == types.Tuple && len(term.Type.Elems) == 2 {
				term = c.Apply("mapFromArrays", c.Field(term, 0), c.Field(term, 1))
			}
			if term.Type.Kind != types.Map || !term.Type.Elem().Elems[1].IsNumber() {
				return c.Illegal(i)
			}
			values := fieldWithin(c, term, 1)
			t := c.Apply("arraySum", values).Type
			if subtract && i > 0 {
				values = c.Regroup(c.Apply("negate", c.Field(c.Cast(values, types.ArrayOf(t)), 0)), term)
			}
			terms[i] = c.Apply("mapFromArrays", fieldWithin(c, term, 0), c.Cast(values, types.ArrayOf(t)))
		}
		merged := sumByKey(c, c.Apply("mapSort", c.Apply("mapConcat", terms...)))
		if c.Type(0).Kind == types.Tuple && !c.Failed() {
			merged = c.Apply("tuple", fieldWithin(c, merged, 0), fieldWithin(c, merged, 1))
		}
		return c.Return(merged)
	}
}

// sumByKey merges the neighbouring entries of a sorted map.
func sumByKey(c *scalar.Call, sorted scalar.Term) scalar.Term {
	if c.Failed() {
		return sorted
	}
	runs := c.Derive(types.ArrayOf(sorted.Type.Elem()), func(a *vector.Arena, values scalar.Args) *vector.Vector {
		m := values[0].Flatten(a)
		keys, parents, starts := m.Children[0].Children[0], vector.Parents(a, m.Offsets), []uint32(nil)
		for at := range keys.Len {
			if at == 0 || parents[at] != parents[at-1] || vector.Compare(keys, at, keys, at-1) != 0 {
				starts = append(starts, uint32(at))
			}
		}
		return vector.NewList(a, types.ArrayOf(m.Type.Elem()), append(starts, uint32(keys.Len)), m.Children[0])
	}, sorted)
	keys := c.Apply("arrayCompact", fieldWithin(c, sorted, 0))
	return c.Apply("mapFromArrays", keys, c.Regroup(c.Apply("arraySum", fieldWithin(c, runs, 1)), keys))
}

func fieldNames(t *types.Type) []string {
	names := slices.Clone(t.Names)
	for i := len(names); i < len(t.Elems); i++ {
		names = append(names, strconv.Itoa(i+1))
	}
	return names
}

func addTuples() {
	tuples.Add("tupleConcat", "tuple, tuple...", "Joins tuples.", func(c *scalar.Call) scalar.Bound {
		var fields []scalar.Term
		for _, tuple := range c.Terms(0) {
			for i := range tuple.Type.Elems {
				fields = append(fields, c.Field(tuple, i))
			}
		}
		return c.Return(c.Apply("tuple", fields...))
	})
	tuples.Add("tupleNames", "tuple", "Gives the names, or numbers, of a tuple's fields.", func(c *scalar.Call) scalar.Bound {
		names := vector.OfStrings(scalar.String, fieldNames(c.Type(0))...)
		return scalar.Bound{Constant: vector.NewList(nil, types.ArrayOf(scalar.String), []uint32{0, uint32(names.Len)}, names)}
	})
	tuples.Add("tupleToNameValuePairs", "tuple", "Gives an array of (name, value) for fields of one type.", func(c *scalar.Call) scalar.Bound {
		var pairs []scalar.Term
		for i, name := range fieldNames(c.Type(0)) {
			if pairs = append(pairs, c.Apply("tuple", scalar.TextLiteral(name), c.Field(c.Arg(0), i))); !pairs[i].Type.Equal(pairs[0].Type) {
				return c.Fail(fault.IllegalTypeOfArgument, "the fields must have one type")
			}
		}
		return c.Return(c.Apply("array", pairs...))
	})
}
