package numeric

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const mathematical scalar.Family = "Mathematical"

func init() {
	addFloatFunctions()
	addIntegerFunctions()
	for name, value := range map[string]float64{"pi": math.Pi, "e": math.E} {
		mathematical.Add(name, "", "Gives that constant.", func(*scalar.Call) scalar.Bound {
			return scalar.Bound{Constant: vector.Of(scalar.Float64, value)}
		}, scalar.AnyCase)
	}
	for name, holds := range map[string]func(float64) bool{
		"isNaN": math.IsNaN, "isInfinite": func(f float64) bool { return math.IsInf(f, 0) }, "isFinite": func(f float64) bool { return f-f == 0 },
	} {
		mathematical.Add(name, "number", "Tests a float for that.", func(c *scalar.Call) scalar.Bound {
			return c.Test(func(args scalar.Args, row int) bool { return holds(args[0].Float(row)) })
		})
	}
	mathematical.Add("ifNotFinite", "number, number", "Gives the second argument where the first is infinite or NaN.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("if", c.Apply("isFinite", c.Arg(0)), c.Arg(0), c.Arg(1)))
	})
	mathematical.Add("sign", "number", "Gives -1, 0 or 1.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) int8 { return int8(cmp.Compare(0, -args[0].Float(row))) })
	}, scalar.AnyCase)
	mathematical.Add("midpoint avg2", "number|date|datetime, number|date|datetime...", "Gives the mean of the arguments that are not NULL, in their own type.", midpoint, scalar.SeesNulls)
	mathematical.Add("sqr", "number", "Gives the square.", func(c *scalar.Call) scalar.Bound { return c.Return(c.Apply("multiply", c.Arg(0), c.Arg(0))) })
	mathematical.Add("widthBucket width_bucket", "Float64, Float64, Float64, Int64", "Gives the bucket of a value among so many between two bounds.", widthBucket, scalar.AnyCase)
}

func addFloatFunctions() {
	for _, f := range []struct {
		names, doc string
		of         func(float64) float64
	}{
		{"exp", "e to a power", math.Exp}, {"exp2", "2 to a power", math.Exp2}, {"exp10", "10 to a power", exp10},
		{"log ln", "the natural logarithm", math.Log}, {"log2", "the logarithm to base 2", math.Log2}, {"log10", "the logarithm to base 10", log10},
		{"log1p", "log(1 + x)", math.Log1p}, {"sqrt", "the square root", math.Sqrt}, {"cbrt", "the cube root", math.Cbrt},
		{"erf", "the error function", math.Erf}, {"erfc", "1 - erf(x)", math.Erfc}, {"tgamma", "the gamma function", math.Gamma},
		{"lgamma", "the logarithm of the gamma function", func(x float64) float64 { y, _ := math.Lgamma(x); return y }},
		{"sin", "the sine", math.Sin}, {"cos", "the cosine", math.Cos}, {"tan", "the tangent", math.Tan},
		{"asin", "the arc sine", math.Asin}, {"acos", "the arc cosine", math.Acos}, {"atan", "the arc tangent", math.Atan},
		{"sinh", "the hyperbolic sine", math.Sinh}, {"cosh", "the hyperbolic cosine", math.Cosh}, {"tanh", "the hyperbolic tangent", math.Tanh},
		{"asinh", "the inverse of sinh", math.Asinh}, {"acosh", "the inverse of cosh", math.Acosh}, {"atanh", "the inverse of tanh", math.Atanh},
		{"sigmoid", "1 / (1 + exp(-x))", func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		{"degrees", "radians as degrees", func(x float64) float64 { return x * (180 / math.Pi) }},
		{"radians", "degrees as radians", func(x float64) float64 { return x * (math.Pi / 180) }},
	} {
		mathematical.Add(f.names, "Float64", "Gives "+f.doc+".", func(c *scalar.Call) scalar.Bound { return mapValues(c, scalar.Float64, f.of) }, scalar.AnyCase)
	}
	for _, f := range []struct {
		names, doc string
		of         func(x, y float64) float64
	}{
		{"pow power", "x to the power of y", pow}, {"atan2", "the angle of the point (y, x)", math.Atan2},
		{"hypot", "the hypotenuse", math.Hypot},
		{"max2", "the greater", func(x, y float64) float64 { return either(x > y, x, y) }},
		{"min2", "the lesser", func(x, y float64) float64 { return either(x < y, x, y) }},
	} {
		mathematical.Add(f.names, "Float64, Float64", "Gives "+f.doc+".", func(c *scalar.Call) scalar.Bound {
			return c.Block(scalar.Float64, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
				result, out := vector.Make[float64](a, scalar.Float64, rows)
				ys := vector.Values[float64](args[1])
				for i, x := range vector.Values[float64](args[0]) {
					out[i] = f.of(x, ys[i])
				}
				return result
			})
		}, scalar.AnyCase)
	}
}

func either(first bool, x, y float64) float64 {
	if first {
		return x
	}
	return y
}

// midpoint gives the mean of the arguments that are not NULL, in their own type.
func midpoint(c *scalar.Call) scalar.Bound {
	if bound, needed := c.Unify(); needed {
		return bound
	}
	t := c.Type(0)
	return c.Build(t, func(b *vector.Builder, args scalar.Args, row int) {
		var exact types.Int128
		var sum, count float64
		for _, arg := range args {
			if !arg.IsNull(row) {
				exact, sum, count = exact.Add(arg.Int128(row)), sum+arg.Float(row), count+1
			}
		}
		switch {
		case count == 0:
			b.AppendDefault()
		case t.IsFloat():
			b.Append(scalar.Store(nil, t, []float64{sum / count}))
		default:
			mean, _ := exact.DivMod(types.Int128Of(int64(count)))
			b.Append(scalar.Convert(nil, t, vector.Of(wideDecimal, mean)))
		}
	})
}

// pow is math.Pow without its rescaling, where no step can overflow.
func pow(x, y float64) float64 {
	whole, power := math.Trunc(y), 1.0
	if !(0 <= y && y <= 16 && 1e-15 < math.Abs(x) && math.Abs(x) < 1e15) {
		return math.Pow(x, y)
	} else if y-whole == 0.5 {
		power = math.Sqrt(x)
	} else if y != whole {
		power = math.Exp((y - whole) * math.Log(x))
	}
	for n := int(whole); n > 0; n, x = n/2, x*x {
		if n%2 == 1 {
			power *= x
		}
	}
	return power
}

func exp10(x float64) float64 {
	if x == math.Trunc(x) && math.Abs(x) < 300 {
		return math.Pow10(int(x))
	}
	return math.Pow(10, x)
}

// log10 is exact at powers of ten, where people floor it.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); exp10(whole) == x {
		return whole
	}
	return y
}

func gcd(x, y uint64) uint64 {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

func addIntegerFunctions() {
	for name, of := range map[string]func(x, y uint64) uint64{"gcd": gcd, "lcm": func(x, y uint64) uint64 { return x / gcd(x, y) * y }} {
		mathematical.Add(name, "integer, integer", "Gives the greatest common divisor, or the least common multiple.", func(c *scalar.Call) scalar.Bound {
			return scalar.RowsOf(c, c.Apply("plus", c.Terms(0)...).Type, func(args scalar.Args, row int) uint64 {
				x, y := args[0].Int128(row).Abs().Lo, args[1].Int128(row).Abs().Lo
				if x == 0 || y == 0 {
					c.Fail(fault.IllegalDivision, "division by zero")
					return 0
				}
				return of(x, y)
			})
		})
	}
	for name, base := range map[string]float64{"intExp2": 2, "intExp10": 10} {
		mathematical.Add(name, "Float64", "Gives that power as an integer, at most the greatest UInt64.", func(c *scalar.Call) scalar.Bound {
			return scalar.Rows(c, func(args scalar.Args, row int) uint64 {
				if power := math.Pow(base, math.Trunc(args[0].Float(row))); power < 0x1p64 {
					return uint64(power)
				}
				return math.MaxUint64
			})
		})
	}
	mathematical.Add("countDigits", "integer|decimal", "Counts the decimal digits, those of a scale included.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) uint8 {
			return uint8(len(strings.TrimPrefix(args[0].Int128(row).String(), "-")))
		})
	})
	mathematical.Add("factorial", "integer", "Gives n!, for n up to 20.", func(c *scalar.Call) scalar.Bound {
		return mapValues(c, scalar.UInt64, func(n int64) int64 {
			if n > 20 {
				c.Fail(fault.BadArguments, "the factorial of %d does not fit 64 bits", n)
				return 0
			}
			return new(big.Int).MulRange(1, n).Int64()
		})
	}, scalar.AnyCase)
	mathematical.Add("isPrime isProbablePrime", "integer, const integer?", "Tells whether a number is prime. A number of rounds is ignored.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) uint8 { return simd.Bit(args[0].Int128(row).Big().ProbablyPrime(0)) }) // exact below 2^64
	})
}

func widthBucket(c *scalar.Call) scalar.Bound {
	return scalar.RowsOf(c, scalar.UInt16, func(args scalar.Args, row int) int64 {
		value, low, high, count := args[0].Float(row), args[1].Float(row), args[2].Float(row), args[3].Int(row)
		switch share := (value - low) / (high - low); {
		case count < 1 || count >= math.MaxUint16 || math.IsNaN(value+low+high):
			c.Fail(fault.BadArguments, "the bounds must be numbers, and the count from 1 to 65534")
		case value >= high && low < high:
			return count + 1
		case value >= low && low < high:
			return int64(float64(count)*share) + 1
		}
		return 0
	})
}
