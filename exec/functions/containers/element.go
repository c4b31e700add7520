package containers

import (
	"math"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	arrays.Add("arrayElement", "array|map, any", "Is `a[i]`, from 1 or from the end if negative, or `m[key]`; the default value if absent.", element("arrayElement"), scalar.SeesNulls)
	arrays.Add("arrayElementOrNull", "array|map, any", "Is arrayElement, with NULL if absent.", element("arrayElementOrNull"), scalar.SeesNulls)
	tuples.Add("tupleElement", "tuple|array, const integer|string, any?", "Is `t.1` or `t.name`, with an optional default.", tupleElement, scalar.SeesNulls)
	arrays.Add("length OCTET_LENGTH", "string|array|map", "Counts the bytes of a string, or the elements of an array or a map.", func(c *scalar.Call) scalar.Bound {
		if size := c.Type(0).Size; size > 0 {
			return scalar.ConstantInt(scalar.UInt64, int64(size))
		}
		return measure(c, scalar.UInt64, func(out []uint64, starts, ends []uint32) {
			for i := range out {
				out[i] = uint64(ends[i] - starts[i])
			}
		})
	}, scalar.AnyCase)
	arrays.Add("empty", "string|array|map|UUID|IPv6", "Tells whether a value is empty, or all zeros.", emptiness(1))
	arrays.Add("notEmpty", "string|array|map|UUID|IPv6", "Is the opposite of empty.", emptiness(0))
}

// measure returns a function of where each string or list starts and ends.
func measure[T types.Integer](c *scalar.Call, t *types.Type, fill func(out []T, starts, ends []uint32)) scalar.Bound {
	return c.Encoded(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, out := vector.Make[T](a, t, rows)
		if v := args[0].Unwrap(a); v.Type.Layout() == types.List {
			fill(out, v.Offsets[:rows], v.Offsets[1:])
		} else {
			fill(out, v.Starts, v.Ends)
		}
		return result
	})
}

func emptiness(whenEmpty uint8) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if size := c.Type(0).Size; size > 0 {
			zeros := make([]byte, size)
			return c.Test(func(args scalar.Args, row int) bool {
				return slices.Equal(args[0].Bytes(row), zeros) == (whenEmpty == 1)
			})
		}
		return measure(c, scalar.UInt8, func(out []uint8, starts, ends []uint32) {
			for i := range out {
				out[i] = simd.Bit(starts[i] != ends[i]) ^ whenEmpty
			}
		})
	}
}

// absent stands for an element that a row lacks.
const absent = math.MaxUint32

// takeOrDefault returns the given rows of elements as type t, with its default value for those that are absent.
func takeOrDefault(a *vector.Arena, t *types.Type, elements *vector.Vector, positions []uint32) *vector.Vector {
	isPresent := vector.Alloc[uint8](a, len(positions))
	if simd.InRange(isPresent, positions, 0, absent-1); simd.Count(isPresent) == len(positions) {
		return elements.Take(a, positions)
	}
	rows := vector.Select(a, isPresent)
	present := vector.Alloc[uint32](a, len(rows))
	simd.Gather(present, positions, rows)
	return elements.Take(a, present).Unwrap(a).As(a, t).Scatter(a, rows, len(positions))
}

// listsOf returns the flat list that holds a column's rows without copying any, and which of its rows each one is.
func listsOf(a *vector.Arena, v *vector.Vector) (lists *vector.Vector, rows []uint32) {
	switch v.Encoding {
	case vector.Constant:
		return v.Base, vector.Zeros[uint32](a, v.Len)
	case vector.Dictionary:
		return v.Base, v.Codes
	}
	return v, vector.Sequence(a, 0, v.Len)
}

func element(function string) scalar.Binder {
	orNull := function == "arrayElementOrNull"
	return func(c *scalar.Call) scalar.Bound {
		if c.Type(1).Kind == types.Nothing {
			return scalar.Bound{Constant: vector.Default(types.Null)}
		}
		if c.Type(0).Kind == types.Map {
			position := c.Apply("indexOf", c.Apply("mapKeys", c.Arg(0)), c.Arg(1))
			if c.Type(1).Nullable {
				position = c.Apply("if", c.Apply("isNull", c.Arg(1)), scalar.Literal(vector.Default(types.Null)), position)
			}
			return c.Return(c.Apply(function, c.Apply("mapValues", c.Arg(0)), position))
		}
		if !c.Type(1).IsInteger() {
			return c.Illegal(1)
		}
		t := c.Type(0).Elem()
		t = t.WithNullable(t.Nullable || orNull || c.Type(1).Nullable)
		return c.Encoded(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			index := args[1].Unwrap(a)
			lists, listRows := listsOf(a, args[0])
			result := takeOrDefault(a, c.Type(0).Elem().WithNullable(orNull || c.Type(0).Elem().Nullable), lists.Children[0], locate(a, lists, listRows, index))
			if index.Nulls != nil && t.Nullable {
				result = result.Unwrap(a)
				return result.WithNulls(a, scalar.Union(a, result.Nulls, index.Nulls))
			}
			return result
		})
	}
}

// locate turns each row's index into a position among the elements.
func locate(a *vector.Arena, lists *vector.Vector, listRows []uint32, index *vector.Vector) []uint32 {
	positions, signed := vector.Alloc[uint32](a, index.Len), index.Type.IsSigned()
	for row, i := range scalar.Numbers[int64](a, index) {
		from, to := lists.Offsets[listRows[row]], lists.Offsets[listRows[row]+1]
		switch size := int64(to - from); {
		case 0 < i && i <= size:
			positions[row] = from + uint32(i-1)
		case signed && -size <= i && i < 0:
			positions[row] = to - uint32(-i)
		default:
			positions[row] = absent
		}
	}
	return positions
}

func tupleElement(c *scalar.Call) scalar.Bound {
	tuple := c.Type(0)
	for tuple.Kind == types.Array {
		tuple = tuple.Elem()
	}
	if tuple.Kind != types.Tuple || c.Type(1).Kind == types.Nothing {
		return c.Illegal(0)
	}
	var i int
	code := fault.ArgumentOutOfBound
	if c.Type(1).IsString() {
		i, code = slices.Index(tuple.Names, c.Text(1, "")), fault.NotFoundColumnInBlock
	} else if i = int(c.Int(1, 0)) - 1; i < -1 {
		i += len(tuple.Elems) + 1
	}
	switch {
	case 0 <= i && i < len(tuple.Elems):
		return c.Return(fieldWithin(c, c.Arg(0), i))
	case c.Has(2):
		return c.Return(c.Arg(2))
	}
	return c.Fail(code, "%s has no such element", tuple)
}

// fieldWithin returns a field of a tuple, or of the tuples in an array or a map.
func fieldWithin(c *scalar.Call, term scalar.Term, i int) scalar.Term {
	if term.Type.Kind == types.Tuple {
		return c.Field(term, i)
	}
	return c.Regroup(fieldWithin(c, c.Field(term, 0), i), term)
}
