// Package logic holds comparisons, logical operators, conditionals and the functions about NULL.
package logic

import (
	"bytes"
	"time"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const comparisons scalar.Family = "Comparison"

// relation is the set of orderings for which a comparison holds.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered // a NaN is involved

	notEqual = less | greater | unordered
)

// ordering turns the result of a Compare into a relation.
func ordering(order int) relation { return less << (order + 1) }

func (r relation) holds(found relation) uint8 { return simd.Bit(r&found != 0) }

// mirrored is the relation with its sides swapped.
func (r relation) mirrored() relation { return r&(equal|unordered) | r&less<<2 | r&greater>>2 }

var relationNames = map[relation]string{
	equal: "equals", notEqual: "notEquals", less: "less", less | equal: "lessOrEquals", greater: "greater", greater | equal: "greaterOrEquals",
}

func init() {
	operators := map[relation]string{equal: "=", notEqual: "!=", less: "<", less | equal: "<=", greater: ">", greater | equal: ">="}
	for r, name := range relationNames {
		comparisons.Add(name, "any, any", "Is `a "+operators[r]+" b`.", func(c *scalar.Call) scalar.Bound { return compare(c, r) })
	}
	comparisons.Add("isNotDistinctFrom", "any, any", "Is `a = b`, with NULL equal to NULL and to nothing else.", func(c *scalar.Call) scalar.Bound {
		return c.Return(notDistinct(c, c.Arg(0), c.Arg(1)))
	}, scalar.SeesNulls)
	comparisons.Add("isDistinctFrom", "any, any", "Is the opposite of isNotDistinctFrom.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("not", notDistinct(c, c.Arg(0), c.Arg(1))))
	}, scalar.SeesNulls)
}

func notDistinct(c *scalar.Call, x, y scalar.Term) scalar.Term {
	if x.Type.Kind == types.Tuple && y.Type.Kind == types.Tuple && len(x.Type.Elems) == len(y.Type.Elems) {
		all := scalar.IntLiteral(scalar.UInt8, 1)
		for i := range x.Type.Elems {
			all = c.Apply("and", all, notDistinct(c, c.Field(x, i), c.Field(y, i)))
		}
		return all
	}
	return c.Apply("ifNull", c.Apply("equals", x, y), c.Apply("and", c.Apply("isNull", x), c.Apply("isNull", y)))
}

func compare(c *scalar.Call, r relation) scalar.Bound {
	x, y := c.Type(0), c.Type(1)
	switch {
	case x.IsString() && y.IsString(), x.Kind == y.Kind && x.Layout() == types.Bytes:
		return compareStrings(c, r)
	case x.IsString() && c.Args[0].Const != nil:
		return compareWithText(c, r, 0)
	case y.IsString() && c.Args[1].Const != nil:
		return compareWithText(c, r, 1)
	case x.Kind == types.Tuple && y.Kind == types.Tuple:
		return compareTuples(c, r)
	case x.Layout() == types.List && x.Kind == y.Kind:
		return compareLists(c, r)
	case x.IsContainer() || y.IsContainer():
		return c.IllegalPair()
	case x.Layout() == types.Bytes || y.Layout() == types.Bytes:
		if bound, needed := c.Unify(); needed {
			return bound
		}
	case x.IsDate() && y.IsDateTime():
		bound, _ := c.Convert(midnightType(x, y))
		return bound
	case y.IsDate() && x.IsDateTime():
		bound, _ := c.Convert(nil, midnightType(y, x))
		return bound
	case x.IsDate() == y.IsDate() && x.Unit == y.Unit:
		return compareNumbers(c, r)
	}
	return c.IllegalPair()
}

// midnightType is the type in which a date meets a moment. As in ClickHouse, the moment's zone applies unless a Date32
// meets a DateTime.
func midnightType(date, moment *types.Type) *types.Type {
	if date.Kind == types.Date32 && moment.Kind == types.DateTime {
		return types.DateTime64Of(0, "")
	}
	return types.DateTime64Of(moment.Scale, moment.Zone)
}

// compareWithText reads a constant string as a value of the other side's type.
func compareWithText(c *scalar.Call, r relation, side int) scalar.Bound {
	to := c.Type(1 - side).WithLowCardinality(false)
	// A Date beyond the type's range, such as 9999-12-31, is clamped. One with a time of day is refused.
	strict := !to.IsDate() || len(c.Text(side, "")) > len(time.DateOnly)
	_, err := text.Parse(to, c.Text(side, ""), text.Raw, text.Options{Zone: c.Query.Zone, Strict: strict})
	if err != nil && to.IsDateTime() {
		err = c.Try(func() { c.Cast(c.Arg(side), to).Eval(nil, scalar.Args{c.Args[0].Const, c.Args[1].Const}, 1) })
	}
	switch {
	case err != nil && to.IsEnum():
		return scalar.ConstantInt(scalar.UInt8, int64(r.holds(unordered)))
	case err != nil:
		return c.Fail(fault.TypeMismatch, "%v", err)
	}
	convert := make([]*types.Type, 2)
	convert[side] = to
	return scalar.Bound{Convert: convert}
}

func compareStrings(c *scalar.Call, r relation) scalar.Bound {
	padded := c.Type(0).Size != c.Type(1).Size
	return c.Block(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, mask := vector.Make[uint8](a, scalar.UInt8, rows)
		x, y := args[0], args[1]
		switch {
		case padded:
			for i := range mask {
				mask[i] = r.holds(ordering(bytes.Compare(bytes.TrimRight(x.Bytes(i), "\x00"), bytes.TrimRight(y.Bytes(i), "\x00"))))
			}
		case r != equal && r != notEqual:
			for i := range mask {
				mask[i] = r.holds(ordering(bytes.Compare(x.Bytes(i), y.Bytes(i))))
			}
		default:
			if equalStrings(mask, x, y, c.Args[1].Const); r == notEqual {
				simd.Not(mask, mask)
			}
		}
		return result
	})
}

func equalStrings(mask []uint8, x, y, constant *vector.Vector) {
	starts, ends := x.Starts[:len(mask)], x.Ends[:len(mask)]
	if constant == nil {
		for i := range mask {
			mask[i] = simd.Bit(bytes.Equal(x.Data[starts[i]:ends[i]], y.Bytes(i)))
		}
		return
	}
	wanted := constant.Bytes(0)
	for i := range mask {
		mask[i] = simd.Bit(ends[i]-starts[i] == uint32(len(wanted)))
	}
	for i := 0; i < len(mask) && len(wanted) > 0; i++ {
		if mask[i] != 0 {
			mask[i] = simd.Bit(bytes.Equal(x.Data[starts[i]:ends[i]], wanted))
		}
	}
}

// compareTuples works field by field, so that a NULL field can make the result NULL.
func compareTuples(c *scalar.Call, r relation) scalar.Bound {
	size := len(c.Type(0).Elems)
	if size != len(c.Type(1).Elems) {
		return c.IllegalPair()
	} else if size == 0 {
		return scalar.ConstantInt(scalar.UInt8, int64(r.holds(equal)))
	}
	field := func(r relation, i int) scalar.Term {
		return c.Apply(relationNames[r], c.Field(c.Arg(0), i), c.Field(c.Arg(1), i))
	}
	result := field(r, size-1)
	for i := size - 2; i >= 0; i-- {
		if r != notEqual {
			result = c.Apply("and", field(equal, i), result)
		}
		if r != equal {
			result = c.Apply("or", field(r&^equal, i), result)
		}
	}
	return c.Return(result)
}

func compareLists(c *scalar.Call, r relation) scalar.Bound {
	common, err := types.Common(c.Type(0), c.Type(1))
	if err != nil {
		return c.IllegalPair()
	}
	if bound, needed := c.Convert(common, common); needed {
		return bound
	}
	bound := scalar.Rows(c, func(args scalar.Args, row int) uint8 {
		return r.holds(ordering(vector.Compare(args[0], row, args[1], row)))
	})
	bound.Encoded = true
	return bound
}
