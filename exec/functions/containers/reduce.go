package containers

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	arrays.Add("arraySum", maybeLambda, "Sums the elements, or a lambda of them.", runningSum(false, false))
	arrays.Add("arrayCumSum", maybeLambda, "Gives the running sums.", runningSum(true, false))
	arrays.Add("arrayCumSumNonNegative", maybeLambda, "Gives the running sums, starting again from zero where one is negative.", runningSum(true, true))
	arrays.Add("arrayAvg", maybeLambda, "Gives the mean, or 0 of none.", ofFloats(func(values []float64) float64 {
		return sumOf(values) / float64(len(values))
	}))
	arrays.Add("arrayProduct", maybeLambda, "Gives the product, or 0 of none.", ofFloats(func(values []float64) float64 {
		product := 1.0
		for _, value := range values {
			product *= value
		}
		return product
	}))
	for name, sorter := range map[string]string{"arrayMin": "arraySort", "arrayMax": "arrayReverseSort"} {
		arrays.Add(name, maybeLambda, "Gives that element, or that result of a lambda.", func(c *scalar.Call) scalar.Bound {
			values := c.Arg(0)
			values.Lambda = false
			return c.Return(c.Apply("arrayElement", c.Apply(sorter, values), scalar.IntLiteral(scalar.UInt8, 1)))
		})
	}
	arrays.Add("arrayDifference", "array", "Gives each element minus the one before it, and 0 for the first.", difference)
	arrays.Add("arrayDotProduct", "array, array", "Sums the products of each pair of elements.", func(c *scalar.Call) scalar.Bound {
		pairs := c.Apply("arrayZip", c.Terms(0)...)
		products := c.Apply("multiply", c.Field(c.Field(pairs, 0), 0), c.Field(c.Field(pairs, 0), 1))
		t := products.Type
		if bothFloat32(c) {
			t = c.Type(0).Elem()
		}
		return c.Return(c.Cast(c.Apply("arraySum", c.Regroup(products, pairs)), t))
	})
	addDistances()
}

func bothFloat32(c *scalar.Call) bool {
	return c.Type(0).Elem().Kind == types.Float32 && c.Type(len(c.Args)-1).Elem().Kind == types.Float32
}

// sumType returns the type in which the elements of the first argument are summed.
func sumType(c *scalar.Call) *types.Type {
	switch t := c.Type(0).Elem(); {
	case !t.IsNumber() || t.Nullable:
		c.Illegal(0)
	case t.Kind == types.Decimal:
		return types.DecimalOf(types.MaxDecimal, t.Scale)
	case t.IsInteger():
		return types.IntegerOf(8, t.IsSigned())
	}
	return scalar.Float64
}

func runningSum(keepAll, floorAtZero bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		t, result := sumType(c), sumType(c)
		if keepAll {
			result = types.ArrayOf(t)
		}
		return c.Block(result, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			list := args[0]
			var sums *vector.Vector
			switch {
			case !keepAll && t.IsInteger():
				return sumEach(a, t, list.Offsets, scalar.Numbers[uint64](a, list.Children[0]))
			case !keepAll && t.IsFloat():
				return sumEach(a, t, list.Offsets, scalar.Floats(a, list.Children[0]))
			case t.IsFloat():
				sums = scalar.Wrap(a, t, accumulate(a, list.Offsets, scalar.Floats(a, list.Children[0]), func(sum, x float64) float64 {
					if sum += x; floorAtZero {
						return max(sum, 0)
					}
					return sum
				}))
			default:
				sums = scalar.Convert(a, t, scalar.Wrap(a, types.DecimalOf(types.MaxDecimal, 0), accumulate(a, list.Offsets, scalar.Wide(a, list.Children[0]), func(sum, x types.Int128) types.Int128 {
					if sum = sum.Add(x); floorAtZero && sum.Hi < 0 {
						return types.Int128{}
					}
					return sum
				})))
			}
			if keepAll {
				return vector.NewList(a, result, list.Offsets, sums)
			}
			return takeOrDefault(a, t, sums, lastPositions(a, list.Offsets))
		})
	}
}

func sumEach[T uint64 | float64](a *vector.Arena, t *types.Type, offsets []uint32, values []T) *vector.Vector {
	result, sums := vector.Make[T](a, t, len(offsets)-1)
	for row := range sums {
		sums[row] = sumOf(values[offsets[row]:offsets[row+1]])
	}
	return result
}

// sumOf starts from the first value, which may be a negative zero.
func sumOf[T uint64 | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	sum := values[0]
	for _, value := range values[1:] {
		sum += value
	}
	return sum
}

func accumulate[T types.Fixed](a *vector.Arena, offsets []uint32, values []T, add func(sum, x T) T) []T {
	sums := vector.Alloc[T](a, len(values))
	for row, end := range offsets[1:] {
		var sum T
		for at := offsets[row]; at < end; at++ {
			sum = add(sum, values[at])
			sums[at] = sum
		}
	}
	return sums
}

func lastPositions(a *vector.Arena, offsets []uint32) []uint32 {
	positions := vector.Alloc[uint32](a, len(offsets)-1)
	for row, end := range offsets[1:] {
		if positions[row] = end - 1; end == offsets[row] {
			positions[row] = absent
		}
	}
	return positions
}

func ofFloats(reduce func(values []float64) float64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		sumType(c)
		return c.Block(scalar.Float64, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			out, values := vector.Zeros[float64](a, rows), scalar.Floats(a, args[0].Children[0])
			for row := range out {
				if from, to := scalar.Span(args[0], row); to > from {
					out[row] = reduce(values[from:to])
				}
			}
			return scalar.Wrap(a, scalar.Float64, out)
		})
	}
}

func difference(c *scalar.Call) scalar.Bound {
	list := c.Arg(0)
	if list.Type.Elem().Kind == types.DateTime {
		list = c.Cast(list, types.ArrayOf(scalar.UInt32))
	}
	previous := c.Derive(list.Type.Elem(), func(a *vector.Arena, values scalar.Args) *vector.Vector {
		positions := vector.Parents(a, values[0].Offsets)
		for at, row := range positions {
			positions[at] = uint32(max(at-1, int(values[0].Offsets[row])))
		}
		return values[0].Children[0].Take(a, positions)
	}, list)
	return c.Return(c.Regroup(c.Apply("minus", c.Field(list, 0), previous), list))
}

// moments are the sums from which distances between two vectors follow.
type moments struct{ absolute, squares, largest, product, left, right float64 }

func addDistances() {
	for name, of := range map[string]func(moments) float64{
		"L1": func(m moments) float64 { return m.absolute }, "L2": func(m moments) float64 { return math.Sqrt(m.squares) },
		"L2Squared": func(m moments) float64 { return m.squares }, "Linf": func(m moments) float64 { return m.largest },
	} {
		arrays.Add(name+"Norm", "array", "Gives that norm of a vector.", distance(of))
		arrays.Add(name+"Distance", "array, array", "Gives that distance between two vectors.", distance(of))
	}
	arrays.Add("cosineDistance", "array, array", "Gives one minus the cosine between two vectors.",
		distance(func(m moments) float64 { return 1 - m.product/math.Sqrt(m.left*m.right) }))
}

func distance(of func(moments) float64) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		t := scalar.Float64
		if bothFloat32(c) {
			t = types.Of(types.Float32)
		}
		for _, elem := range elementTypes(c.Args) {
			if !elem.IsNumber() || elem.Nullable {
				return c.Fail(fault.IllegalTypeOfArgument, "a vector cannot hold %s", elem)
			}
		}
		return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			if !sameSizes(c, args) {
				return nil
			}
			out, x := vector.Alloc[float64](a, rows), scalar.Floats(a, args[0].Children[0])
			y := vector.Zeros[float64](a, len(x))
			if len(args) > 1 {
				y = scalar.Floats(a, args[1].Children[0])
			}
			for row := range out {
				var m moments
				for at, end := scalar.Span(args[0], row); at < end; at++ {
					gap := math.Abs(x[at] - y[at])
					m = moments{m.absolute + gap, m.squares + gap*gap, max(m.largest, gap), m.product + x[at]*y[at], m.left + x[at]*x[at], m.right + y[at]*y[at]}
				}
				out[row] = of(m)
			}
			return scalar.Store(a, t, out)
		})
	}
}
