// Package containers holds the functions of arrays, tuples and maps.
package containers

import (
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	arrays scalar.Family = "Arrays"
	tuples scalar.Family = "Tuples"
	maps   scalar.Family = "Maps"
)

func init() {
	arrays.Add("array", "any...", "Is `[a, b, ...]`.", array, scalar.SeesNulls)
	tuples.Add("tuple", "any...", "Is `(a, b, ...)`.", func(c *scalar.Call) scalar.Bound {
		t := types.TupleOf(typesOf(c.Args)...)
		return c.Encoded(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			return vector.NewStruct(a, t, rows, slices.Clone(args)...)
		})
	}, scalar.SeesNulls)
	maps.Add("map", "any...", "Makes a map of keys and values that alternate.", func(c *scalar.Call) scalar.Bound {
		if len(c.Args)%2 == 1 {
			return c.WrongCount()
		}
		var sides [2][]scalar.Term
		for i, term := range c.Terms(0) {
			sides[i%2] = append(sides[i%2], term)
		}
		return c.Return(c.Apply("mapFromArrays", c.Apply("array", sides[0]...), c.Apply("array", sides[1]...)))
	}, scalar.SeesNulls)
	maps.Add("mapFromArrays MAP_FROM_ARRAYS", "array|map, array|map", "Makes a map of an array of keys and an array of values.", func(c *scalar.Call) scalar.Bound {
		key := c.Type(0).Elem()
		if bound, needed := c.Convert(types.ArrayOf(key.NotNull())); needed {
			return bound
		}
		return zip(c, types.MapOf(key, c.Type(1).Elem()))
	})
	arrays.Add("arrayZip", "array...", "Makes an array of tuples from arrays of equal sizes.", func(c *scalar.Call) scalar.Bound {
		if !c.Has(0) {
			return scalar.Bound{Constant: vector.Default(types.ArrayOf(types.TupleOf()))}
		}
		return zip(c, types.ArrayOf(types.TupleOf(elementTypes(c.Args)...)))
	})
	arrays.Add("range", "integer, integer?, integer?", "Gives the integers from a start (0) up to an end, by a step (1).", numberRange)
	arrays.Add("arrayWithConstant", "Int64, any", "Gives an array that repeats one value.", func(c *scalar.Call) scalar.Bound {
		return c.BuildArray(c.Type(1), func(b *vector.Builder, args scalar.Args, row int) {
			if count := args[0].Int(row); c.RoomForElements(b.Len(), uint64(count)) {
				b.AppendRows(args[1], slices.Repeat([]uint32{uint32(row)}, int(count)))
			}
		})
	}, scalar.SeesNulls)
	for _, kind := range []types.Kind{
		types.UInt8, types.UInt16, types.UInt32, types.UInt64, types.Int8, types.Int16, types.Int32, types.Int64,
		types.Float32, types.Float64, types.Date, types.DateTime, types.String,
	} {
		arrays.Add("emptyArray"+kind.String(), "", "Gives an empty array of that type.", func(*scalar.Call) scalar.Bound {
			return scalar.Bound{Constant: vector.Default(types.ArrayOf(types.Of(kind)))}
		})
	}
}

func typesOf(args []functions.Arg) (all []*types.Type) {
	for _, arg := range args {
		all = append(all, arg.Type)
	}
	return all
}

func elementTypes(lists []functions.Arg) (all []*types.Type) {
	for _, list := range lists {
		all = append(all, list.Type.Elem())
	}
	return all
}

func array(c *scalar.Call) scalar.Bound {
	elem := c.Common(c.Args...)
	if bound, needed := c.Unify(); needed {
		return bound
	}
	t, size := types.ArrayOf(elem), len(c.Args)
	return c.Encoded(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		if !c.RoomForElements(0, uint64(rows*size)) {
			return nil
		}
		columns := vector.NewBuilder(elem, nil)
		columns.Reserve(rows * size)
		for _, arg := range args {
			columns.Append(arg)
		}
		offsets, order := vector.Zeros[uint32](a, rows+1), vector.Alloc[uint32](a, rows*size)[:0]
		for row := range rows {
			for i := range size {
				order = append(order, uint32(i*rows+row))
			}
			offsets[row+1] = uint32(len(order))
		}
		return vector.NewList(a, t, offsets, columns.Vector().Take(a, order))
	})
}

// sameSizes checks that flat lists line up.
func sameSizes(c *scalar.Call, lists scalar.Args) bool {
	for _, list := range lists[1:] {
		if !slices.Equal(list.Offsets, lists[0].Offsets) {
			c.Fail(fault.SizesOfArraysDontMatch, "the arrays must have equal sizes")
		}
	}
	return !c.Failed()
}

func zip(c *scalar.Call, t *types.Type) scalar.Bound {
	return c.Block(t, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
		sameSizes(c, args)
		fields := make(scalar.Args, len(args))
		for i, arg := range args {
			fields[i] = arg.Children[0]
		}
		return vector.NewList(a, t, args[0].Offsets, vector.NewStruct(a, t.Elem(), fields[0].Len, fields...))
	})
}

// countUp is range with one argument.
func countUp(c *scalar.Call) scalar.Bound {
	t := types.ArrayOf(c.Type(0))
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		offsets, signed := vector.Zeros[uint32](a, rows+1), c.Type(0).IsSigned()
		for row, end := range scalar.Numbers[int64](a, args[0]) {
			if signed && end < 0 {
				c.Fail(fault.ArgumentOutOfBound, "range cannot have a lone end that is negative")
			}
			if !c.RoomForElements(int(offsets[row]), uint64(end)) {
				return nil
			}
			offsets[row+1] = offsets[row] + uint32(end)
		}
		numbers := vector.Parents(a, offsets)
		for at, row := range numbers {
			numbers[at] = uint32(at) - offsets[row]
		}
		return vector.NewList(a, t, offsets, scalar.Store(a, t.Elem(), numbers))
	})
}

func numberRange(c *scalar.Call) scalar.Bound {
	if !c.Has(1) {
		return countUp(c)
	}
	return c.BuildArray(c.Common(c.Args...), func(b *vector.Builder, args scalar.Args, row int) {
		start, end, step := args[0].Int128(row), args[1].Int128(row), types.Int128Of(1)
		if len(args) > 2 {
			step = args[2].Int128(row)
		}
		if step == (types.Int128{}) {
			c.Fail(fault.ArgumentOutOfBound, "range cannot have a step of zero")
			return
		}
		count, rest := end.Sub(start).DivMod(step)
		if start == end || (end.Cmp(start) < 0) != (step.Hi < 0) {
			return
		}
		if count.Lo += min(rest.Lo, 1); c.RoomForElements(b.Len(), count.Lo) {
			for i := range count.Lo {
				b.AppendInt(int64(start.Lo + i*step.Lo))
			}
		}
	})
}
