package numeric

import (
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
)

const tuples scalar.Family = "Tuples"

func init() {
	for _, name := range []string{"plus", "minus", "multiply", "divide", "modulo", "intDiv", "intDivOrZero", "positiveModulo"} {
		title := "tuple" + strings.ToUpper(name[:1]) + name[1:]
		each := func(c *scalar.Call) scalar.Bound {
			result := c.Arg(0)
			for _, next := range c.Terms(1) {
				if result = fieldwise(c, name, result, next); c.Failed() {
					break
				}
			}
			return c.Return(result)
		}
		tuples.Add(title, "tuple, tuple, tuple...", "Applies "+name+" field by field.", each)
		if name != "plus" && name != "minus" {
			tuples.Add(title+"ByNumber", "tuple, number", "Applies "+name+" to each field and a number.", each)
		}
	}
	tuples.Add("tupleNegate", "tuple", "Negates each field.", negate)
	tuples.Add("tupleHammingDistance", "tuple, tuple", "Counts the fields that differ.", func(c *scalar.Call) scalar.Bound {
		return c.Return(sumOfFields(c, fieldwise(c, "notEquals", c.Terms(0)...)))
	})
	tuples.Add("dotProduct scalarProduct", "tuple|array, tuple|array", "Sums the products of each pair of fields or elements.", dotProduct)
}

func dotProduct(c *scalar.Call) scalar.Bound {
	if c.Type(0).Kind == types.Array {
		return scalar.SameAs("arrayDotProduct")(c)
	}
	return c.Return(sumOfFields(c, fieldwise(c, "multiply", c.Terms(0)...)))
}

// fieldwise applies a function to each field of the tuples among the operands.
func fieldwise(c *scalar.Call, function string, operands ...scalar.Term) scalar.Term {
	first := operands[slices.IndexFunc(operands, func(t scalar.Term) bool { return t.Type.Kind == types.Tuple })]
	fields := make([]scalar.Term, len(first.Type.Elems))
	for i := range fields {
		args := slices.Clone(operands)
		for j, operand := range operands {
			if operand.Type.Kind == types.Tuple && len(operand.Type.Elems) != len(fields) {
				c.Fail(fault.IllegalTypeOfArgument, "the tuples must have equal sizes")
			} else if operand.Type.Kind == types.Tuple {
				args[j] = c.Field(operand, i)
			}
		}
		fields[i] = c.Apply(function, args...)
	}
	return c.Apply("tuple", fields...)
}

func sumOfFields(c *scalar.Call, tuple scalar.Term) scalar.Term {
	if len(tuple.Type.Elems) == 0 {
		return scalar.IntLiteral(scalar.UInt8, 0)
	}
	sum := c.Field(tuple, 0)
	for i := 1; i < len(tuple.Type.Elems); i++ {
		sum = c.Apply("plus", sum, c.Field(tuple, i))
	}
	return sum
}

func isTemporal(t *types.Type) bool { return t.IsDate() || t.IsDateTime() }

func isIntervals(t *types.Type) bool {
	return t.Kind == types.Interval || t.Kind == types.Tuple && len(t.Elems) > 0 && t.Elems[0].Kind == types.Interval
}

// bindOthers handles the operands that are not both numbers.
func (op operator) bindOthers(c *scalar.Call) scalar.Bound {
	x, y := c.Type(0), c.Type(1)
	additive := op == plus || op == minus
	switch {
	case op == plus && isTemporal(y) && !isTemporal(x):
		return c.Return(c.Apply("plus", c.Arg(1), c.Arg(0)))
	case additive && isIntervals(y) && (isTemporal(x) || x.Kind == types.String):
		return op.shift(c, y)
	case additive && isIntervals(x) && y.Kind == types.Interval:
		return op.combineIntervals(c)
	case op == plus && x.IsDate() && y.Kind == types.Time:
		return c.Return(c.Apply("addSeconds", c.Arg(0), c.Cast(c.Arg(1), scalar.Int64)))
	case additive && x.Kind == types.DateTime64 && y.IsNumber():
		return op.shift(c, types.IntervalOf(types.Second))
	case additive && (isTemporal(x) || x.Kind == types.Time) && (y.IsInteger() || y.IsFloat()):
		if bound, needed := c.Convert(nil, scalar.Int64); needed && y.IsFloat() {
			return bound
		}
		return op.bindWrapping(c, x)
	case op == minus && x.Kind == y.Kind && (x.Kind == types.Date || x.Kind == types.DateTime || x.Kind == types.Time):
		return op.bindWrapping(c, scalar.Int32)
	case op == minus && x.IsDateTime() && y.IsDateTime():
		seconds := types.DecimalOf(types.MaxShortDecimal, max(x.Scale, y.Scale))
		return scalar.Bound{Convert: []*types.Type{seconds, seconds}}
	case x.Kind == types.IPv4, op == modulo && (x.Kind == types.Date || x.Kind == types.DateTime) && y.IsNumber():
		return scalar.Bound{Convert: []*types.Type{types.IntegerOf(width(x), false), nil}}
	case op == multiply && x.Kind == types.Tuple && y.Kind == types.Tuple:
		return dotProduct(c)
	case additive && x.Kind == types.Tuple && y.Kind == types.Tuple, !additive && x.Kind == types.Tuple && y.IsNumber(),
		op == multiply && x.IsNumber() && y.Kind == types.Tuple:
		return c.Return(fieldwise(c, string(op), c.Terms(0)...))
	case additive && x.Kind == types.Array && y.Kind == types.Array:
		pairs := c.Apply("arrayZip", c.Terms(0)...)
		return c.Return(c.Regroup(c.Apply(string(op), c.Field(c.Field(pairs, 0), 0), c.Field(c.Field(pairs, 0), 1)), pairs))
	case !additive && x.Kind == types.Array && y.IsNumber():
		return c.Return(c.Regroup(c.Apply(string(op), c.Field(c.Arg(0), 0), c.Spread(c.Arg(1), c.Arg(0))), c.Arg(0)))
	case op == multiply && x.IsNumber() && y.Kind == types.Array:
		return c.Return(c.Apply("multiply", c.Arg(1), c.Arg(0)))
	}
	return c.IllegalPair()
}

// shift moves a date by an interval or a tuple of them.
func (op operator) shift(c *scalar.Call, by *types.Type) scalar.Bound {
	if by.Kind == types.Tuple {
		moved := c.Arg(0)
		for i := range by.Elems {
			moved = c.Apply(string(op), moved, c.Field(c.Arg(1), i))
		}
		return c.Return(moved)
	}
	verb := "add"
	if op == minus {
		verb = "subtract"
	}
	bound, err := functions.Compose(c.Query, verb+by.Unit.String()+"s", c.Args...)
	c.Check(err)
	return bound
}

// combineIntervals adds intervals of one unit, and otherwise lists them in a tuple.
func (op operator) combineIntervals(c *scalar.Call) scalar.Bound {
	if c.Type(0).Equal(c.Type(1)) {
		return op.bindWrapping(c, c.Type(0))
	}
	parts, last := []scalar.Term{c.Arg(0)}, c.Arg(1)
	if c.Type(0).Kind == types.Tuple {
		parts = nil
		for i := range c.Type(0).Elems {
			parts = append(parts, c.Field(c.Arg(0), i))
		}
	}
	if op == minus {
		last = c.Apply("negate", last)
	}
	return c.Return(c.Apply("tuple", append(parts, last)...))
}
