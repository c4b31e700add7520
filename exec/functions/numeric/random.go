package numeric

import (
	"math/rand/v2"

	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/types"
)

const random scalar.Family = "Random"

func init() {
	addRandom("rand rand32", "a random UInt32", (*rand.Rand).Uint32)
	addRandom("rand64", "a random UInt64", (*rand.Rand).Uint64)
	addRandom("randCanonical", "a random float from 0 up to 1", (*rand.Rand).Float64)
	addDistribution("randUniform", "between two bounds", func(low, high float64) float64 { return low + (high-low)*rand.Float64() })
	addDistribution("randNormal", "around a mean, with a standard deviation", func(mean, deviation float64) float64 { return mean + deviation*rand.NormFloat64() })
	random.Add("randomPrintableASCII", "Int64, any?", "Gives that many random printable characters.", func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			for left := args[0].Int(row); left > 0 && c.Room(out, left); left-- {
				out = append(out, ' '+rand.N[byte]('~'-' '+1))
			}
			return out
		})
	}, scalar.Volatile)
	random.Add("generateUUIDv4", "any?", "Gives a random UUID.", func(c *scalar.Call) scalar.Bound {
		source := newSource()
		return c.WriteAs(types.Of(types.UUID), func(out []byte, _ scalar.Args, _ int) []byte {
			id := [2]uint64{source.Uint64()&^0xc0 | 0x80, source.Uint64()&^(0xf0<<48) | 0x40<<48} // the variant, then the version
			return append(out, memory.Cast[byte](id[:])...)
		})
	}, scalar.Volatile, scalar.SeesNulls)
}

// newSource returns one worker's generator. Like ClickHouse's it is fast, and not for secrets.
func newSource() *rand.PCG { return rand.NewPCG(rand.Uint64(), rand.Uint64()) }

func addRandom[T types.Number](names, doc string, next func(*rand.Rand) T) {
	random.Add(names, "any?", "Gives "+doc+". The argument is ignored.", func(c *scalar.Call) scalar.Bound {
		source := rand.New(newSource())
		return scalar.Rows(c, func(scalar.Args, int) T { return next(source) })
	}, scalar.Volatile, scalar.SeesNulls, scalar.AnyCase)
}

func addDistribution(name, doc string, next func(x, y float64) float64) {
	random.Add(name, "Float64, Float64, any?", "Gives a random float "+doc+".", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) float64 { return next(args[0].Float(row), args[1].Float(row)) })
	}, scalar.Volatile)
}
