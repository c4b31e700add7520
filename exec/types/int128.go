package types

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a two's complement integer. Its arithmetic wraps.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{uint64(n), n >> 63} }

// WidePow10 holds the powers of ten that fit an Int128.
var WidePow10 = func() (powers [MaxDecimal + 1]Int128) {
	powers[0] = Int128Of(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].Mul(Int128Of(10))
	}
	return powers
}()

// Add returns a + b.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub returns a - b.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi - b.Hi - int64(borrow)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns |a|.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Mul returns a * b.
func (a Int128) Mul(b Int128) Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return Int128{lo, int64(hi) + a.Hi*int64(b.Lo) + int64(a.Lo)*b.Hi}
}

// DivMod divides toward zero, as Go does. b must not be zero.
func (a Int128) DivMod(b Int128) (quotient, remainder Int128) {
	n, d := a.Abs(), b.Abs()
	if d.Hi == 0 {
		lo, rest := bits.Div64(uint64(n.Hi)%d.Lo, n.Lo, d.Lo)
		quotient, remainder = Int128{lo, int64(uint64(n.Hi) / d.Lo)}, Int128{Lo: rest}
		if (a.Hi < 0) != (b.Hi < 0) {
			quotient = quotient.Neg()
		}
		if a.Hi < 0 {
			remainder = remainder.Neg()
		}
		return quotient, remainder
	}
	q, r := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
	return Int128FromBig(q), Int128FromBig(r)
}

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// IsInt64 reports whether int64(a.Lo) is the whole value.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Float64 returns the nearest float, give or take one unit in the last place.
func (a Int128) Float64() float64 {
	if a.IsInt64() {
		return float64(int64(a.Lo))
	}
	n := a.Abs()
	return math.Copysign(float64(uint64(n.Hi))*0x1p64+float64(n.Lo), float64(a.Hi))
}

// Big returns a as a big integer.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// Int128FromBig returns the low 128 bits of n.
func Int128FromBig(n *big.Int) Int128 {
	word := new(big.Int).SetUint64(math.MaxUint64)
	hi := new(big.Int).Rsh(n, 64)
	return Int128{new(big.Int).And(n, word).Uint64(), int64(hi.And(hi, word).Uint64())}
}

func (a Int128) String() string {
	if a.IsInt64() {
		return strconv.FormatInt(int64(a.Lo), 10)
	}
	return a.Big().String()
}
