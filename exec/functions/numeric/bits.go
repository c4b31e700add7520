package numeric

import (
	"math/bits"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const bitwise scalar.Family = "Bits"

func init() {
	addBitOperator("bitAnd", "the bits set in both", func(x, y uint64, _ *types.Type) uint64 { return x & y })
	addBitOperator("bitOr", "the bits set in either", func(x, y uint64, _ *types.Type) uint64 { return x | y })
	addBitOperator("bitXor", "the bits that differ", func(x, y uint64, _ *types.Type) uint64 { return x ^ y })
	addBitOperator("bitRotateLeft", "the bits rotated left", rotate)
	addBitOperator("bitRotateRight", "the bits rotated right", func(x, y uint64, t *types.Type) uint64 { return rotate(x, -y, t) })
	for name, left := range map[string]bool{"bitShiftLeft": true, "bitShiftRight": false} {
		bitwise.Add(name, "integer, integer", "Shifts the bits that way.", func(c *scalar.Call) scalar.Bound {
			return bitOperator(c, func(x, y uint64, _ *types.Type) uint64 { return shiftBits(c, x, y, left) })
		})
	}
	bitwise.Add("bitNot", "integer", "Flips every bit.", func(c *scalar.Call) scalar.Bound {
		return mapValues(c, types.IntegerOf(width(c.Type(0)), c.Type(0).IsSigned()), func(n uint64) uint64 { return ^n })
	})
	bitwise.Add("byteSwap", "integer", "Reverses the bytes.", func(c *scalar.Call) scalar.Bound {
		return mapValues(c, c.Type(0), func(n uint64) uint64 { return bits.ReverseBytes64(n) >> (64 - 8*width(c.Type(0))) })
	}, scalar.AnyCase)
	bitwise.Add("bitCount", "integer", "Counts the bits that are set.", func(c *scalar.Call) scalar.Bound {
		return mapValues(c, scalar.UInt8, func(n uint64) uint64 { return uint64(bits.OnesCount64(ownBits(n, c.Type(0)))) })
	})
	bitwise.Add("bitHammingDistance", "integer, integer", "Counts the bits that differ.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) uint8 {
			return uint8(bits.OnesCount64(uint64(args[0].Int(row) ^ args[1].Int(row))))
		})
	})
	bitwise.Add("bitTest", "integer, integer", "Gives the bit at a position, from 0.", testBits(true))
	bitwise.Add("bitTestAll", "integer, integer, integer...", "Tells whether the bits at all the positions are set.", testBits(true))
	bitwise.Add("bitTestAny", "integer, integer, integer...", "Tells whether the bit at any of the positions is set.", testBits(false))
	bitwise.Add("bitPositionsToArray", "integer", "Gives the positions of the bits that are set.", func(c *scalar.Call) scalar.Bound {
		return listBits(c, scalar.UInt64, func(position int) int64 { return int64(position) })
	})
	bitwise.Add("bitmaskToArray", "integer", "Gives the powers of two that sum to a number.", func(c *scalar.Call) scalar.Bound {
		return listBits(c, c.Type(0), func(position int) int64 { return 1 << position })
	})
	bitwise.Add("bitmaskToList", "integer", "Is bitmaskToArray, as text with commas.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("arrayStringConcat", c.Apply("bitmaskToArray", c.Arg(0)), scalar.TextLiteral(",")))
	})
}

// ownBits drops the sign's extension beyond the width of t.
func ownBits(n uint64, t *types.Type) uint64 { return n & (1<<(8*width(t)) - 1) }

func addBitOperator(name, doc string, of func(x, y uint64, t *types.Type) uint64) {
	bitwise.Add(name, "integer, integer", "Gives "+doc+".", func(c *scalar.Call) scalar.Bound { return bitOperator(c, of) })
}

func bitOperator(c *scalar.Call, of func(x, y uint64, t *types.Type) uint64) scalar.Bound {
	t := types.IntegerOf(max(width(c.Type(0)), width(c.Type(1))), c.Type(0).IsSigned() || c.Type(1).IsSigned())
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		out, right := vector.Alloc[uint64](a, rows), scalar.Numbers[uint64](a, args[1])
		for i, left := range scalar.Numbers[uint64](a, args[0]) {
			out[i] = of(left, right[i], t)
		}
		return scalar.Store(a, t, out)
	})
}

func rotate(x, by uint64, t *types.Type) uint64 {
	size := uint64(8 * width(t))
	return x<<(by%size) | ownBits(x, t)>>(size-by%size)
}

func shiftBits(c *scalar.Call, x, by uint64, left bool) uint64 {
	switch {
	case c.Type(1).IsSigned() && int64(by) < 0:
		c.Fail(fault.ArgumentOutOfBound, "a shift cannot be negative")
	case by >= uint64(8*width(c.Type(0))):
	case left:
		return x << by
	case c.Type(0).IsSigned():
		return uint64(int64(x) >> by)
	default:
		return x >> by
	}
	return 0
}

func testBits(all bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return c.Test(func(args scalar.Args, row int) bool {
			var mask int64
			for _, arg := range args[1:] {
				position := uint64(arg.Int(row))
				if mask |= 1 << position; position >= uint64(8*width(c.Type(0))) {
					c.Fail(fault.ParameterOutOfBound, "%s has no bit %d", c.Type(0), arg.Int(row))
				}
			}
			found := args[0].Int(row) & mask
			return found == mask || !all && found != 0
		})
	}
}

func listBits(c *scalar.Call, t *types.Type, of func(position int) int64) scalar.Bound {
	return c.BuildArray(t, func(b *vector.Builder, args scalar.Args, row int) {
		for n := ownBits(uint64(args[0].Int(row)), c.Type(0)); n != 0; n &= n - 1 {
			b.AppendInt(of(bits.TrailingZeros64(n)))
		}
	})
}
