package scalar

import (
	"math"
	"math/bits"
	"unsafe"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// TypeOf returns the type whose values are Ts.
func TypeOf[T types.Number]() *types.Type {
	width, one := int(unsafe.Sizeof(T(0))), T(1)
	switch {
	case one/2 == 0:
		return types.IntegerOf(width, -one < 0)
	case width == 4:
		return types.Of(types.Float32)
	}
	return Float64
}

// Numbers returns the stored values of a flat vector converted as Go converts them. They may be the vector's own.
func Numbers[T types.Number](a *vector.Arena, v *vector.Vector) []T {
	from, to := v.Type.Layout(), TypeOf[T]().Layout()
	if from == to || from.IsInteger() && to.IsInteger() && from.Width() == to.Width() {
		return vector.Values[T](v)
	}
	out := vector.Alloc[T](a, v.Len)
	switch from {
	case types.U8:
		widen(out, vector.Values[uint8](v))
	case types.U16:
		widen(out, vector.Values[uint16](v))
	case types.U32:
		widen(out, vector.Values[uint32](v))
	case types.U64:
		widen(out, vector.Values[uint64](v))
	case types.I8:
		widen(out, vector.Values[int8](v))
	case types.I16:
		widen(out, vector.Values[int16](v))
	case types.I32:
		widen(out, vector.Values[int32](v))
	case types.I64:
		widen(out, vector.Values[int64](v))
	case types.F32:
		convert(out, vector.Values[float32](v))
	case types.F64:
		convert(out, vector.Values[float64](v))
	default:
		toFloat := !to.IsInteger()
		for i, n := range vector.Values[types.Int128](v) {
			if out[i] = T(int64(n.Lo)); toFloat && !n.IsInt64() {
				out[i] = T(n.Float64())
			}
		}
	}
	return out
}

func widen[To types.Number, From types.Integer](out []To, values []From) {
	switch out := any(out).(type) {
	case []int64:
		simd.Widen(out, values, 0)
		return
	case []uint32:
		simd.Widen(out, values, 0)
		return
	case []uint64:
		simd.Widen(out, values, 0)
		return
	}
	convert(out, values)
}

func convert[To, From types.Number](out []To, values []From) {
	out = out[:len(values)]
	for i, value := range values {
		out[i] = To(value)
	}
}

// Floats returns a flat vector's values with any scale applied.
func Floats(a *vector.Arena, v *vector.Vector) []float64 {
	values := Numbers[float64](a, v)
	if v.Type.Scale > 0 {
		unit := math.Pow10(v.Type.Scale)
		for i := range values {
			values[i] /= unit
		}
	}
	return values
}

// Wide returns the stored integers of a flat vector, exactly.
func Wide(a *vector.Arena, v *vector.Vector) []types.Int128 {
	if v.Type.Layout() == types.I128 {
		return vector.Values[types.Int128](v)
	}
	out := vector.Alloc[types.Int128](a, v.Len)
	signed := int64(simd.Bit(v.Type.Layout().IsSigned()))
	for i, n := range Numbers[int64](a, v) {
		out[i] = types.Int128{Lo: uint64(n), Hi: signed * (n >> 63)}
	}
	return out
}

// Wrap returns values of a type's own layout as a vector.
func Wrap[T types.Fixed](a *vector.Arena, t *types.Type, values []T) *vector.Vector {
	return a.Header(*vector.Of(t, values...))
}

// Store converts values to the layout of a type, as Go converts them.
func Store[T types.Number](a *vector.Arena, t *types.Type, values []T) *vector.Vector {
	return Convert(a, t, Wrap(a, TypeOf[T](), values))
}

// Convert changes the layout of a flat vector's stored values, as Go converts them. It drops the null mask.
func Convert(a *vector.Arena, t *types.Type, v *vector.Vector) *vector.Vector {
	switch t.Layout() {
	case types.U8, types.I8:
		return Wrap(a, t, Numbers[uint8](a, v))
	case types.U16, types.I16:
		return Wrap(a, t, Numbers[uint16](a, v))
	case types.U32, types.I32:
		return Wrap(a, t, Numbers[uint32](a, v))
	case types.U64, types.I64:
		return Wrap(a, t, Numbers[uint64](a, v))
	case types.F32:
		return Wrap(a, t, Numbers[float32](a, v))
	case types.F64:
		return Wrap(a, t, Numbers[float64](a, v))
	}
	return Wrap(a, t, Wide(a, v))
}

// Range returns the least and the greatest integer that a type's layout stores.
func Range(t *types.Type) (low, high types.Int128) {
	width := 8 * t.Layout().Width()
	switch {
	case t.Kind == types.Decimal && t.Precision <= 9:
		return Range(Int32) // as ClickHouse stores it
	case t.Layout() == types.I128:
		return types.Int128{Hi: math.MinInt64}, types.Int128{Lo: math.MaxUint64, Hi: math.MaxInt64}
	case t.Layout().IsSigned():
		return types.Int128Of(-1 << (width - 1)), types.Int128Of(1<<(width-1) - 1)
	}
	return types.Int128{}, types.Int128{Lo: 1<<width - 1}
}

// Multiply returns x * y, and whether that fits.
func Multiply(x, y types.Int128) (_ types.Int128, fits bool) {
	product := x.Mul(y)
	if x.IsInt64() && y.IsInt64() || math.Abs(x.Float64()*y.Float64()) < 1.7e38 {
		return product, true
	}
	exact := x.Big()
	return product, exact.Mul(exact, y.Big()).Cmp(product.Big()) == 0
}

// Raised returns stored integers times a power of ten, and how many bits the largest needs, sign aside. From 64 bits on
// the values are of no use. Most wide decimals need fewer.
func Raised(a *vector.Arena, v *vector.Vector, shift int) (values []int64, size int) {
	var excess int64
	if v.Type.Layout() == types.I128 {
		for _, n := range vector.Values[types.Int128](v) {
			excess |= n.Hi ^ int64(n.Lo)>>63
		}
	}
	if values = Numbers[int64](a, v); len(values) == 0 {
		return values, 0
	}
	low, high := simd.MinMax(values)
	if excess != 0 || shift > types.MaxShortDecimal || v.Type.Kind == types.UInt64 && low < 0 {
		return values, 64
	}
	if size = bits.Len64(uint64(max(^low, high))); shift == 0 {
		return values, size
	}
	out := vector.Alloc[int64](a, len(values))
	simd.Combine(simd.Multiply, out, values, types.Pow10[shift:shift+1])
	return out, size + bits.Len64(uint64(types.Pow10[shift]))
}
