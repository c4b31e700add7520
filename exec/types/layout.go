package types

import "slices"

// Layout is how the values of a type lie in a vector. Kernels are chosen by layout, not by kind.
type Layout uint8

// The layouts.
const (
	U8 Layout = iota
	U16
	U32
	U64
	I8
	I16
	I32
	I64
	F32
	F64
	I128
	Bytes
	List
	Struct
)

var layouts = [...]Layout{
	Nothing: U8, Bool: U8, UInt8: U8, UInt16: U16, UInt32: U32, UInt64: U64,
	Int8: I8, Int16: I16, Int32: I32, Int64: I64, Float32: F32, Float64: F64, Decimal: I64,
	String: Bytes, FixedString: Bytes, UUID: Bytes, IPv4: U32, IPv6: Bytes,
	Date: U16, Date32: I32, DateTime: U32, DateTime64: I64, Time: I32, Time64: I64, Interval: I64,
	Enum8: I8, Enum16: I16, Array: List, Tuple: Struct, Map: List,
}

// Layout returns the layout of t's values.
func (t *Type) Layout() Layout {
	if t.Precision > MaxShortDecimal {
		return I128
	}
	return layouts[t.Kind]
}

var widths = [Struct + 1]int{U8: 1, U16: 2, U32: 4, U64: 8, I8: 1, I16: 2, I32: 4, I64: 8, F32: 4, F64: 8, I128: 16}

// Width returns the size of one value in bytes, or 0 for Bytes, List and Struct.
func (l Layout) Width() int { return widths[l] }

// IsInteger reports whether values are Go integers.
func (l Layout) IsInteger() bool { return l <= I64 }

// IsSigned reports whether values are signed Go integers.
func (l Layout) IsSigned() bool { return I8 <= l && l <= I64 }

// Integer is the set of Go integers that vectors hold.
type Integer interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64
}

// Float is the set of Go floats.
type Float interface{ float32 | float64 }

// Number is the set of values that Go's operators work on.
type Number interface{ Integer | Float }

// Fixed is the set of all fixed-width values.
type Fixed interface{ Number | Int128 }

// IntegerOf returns the integer type of that width in bytes.
func IntegerOf(width int, signed bool) *Type {
	kind := UInt8
	if signed {
		kind = Int8
	}
	for ; width > 1; width /= 2 {
		kind++
	}
	return Of(kind)
}

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = func() (powers [MaxShortDecimal + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// IsFixedSize reports whether all values of t take the same room.
func (t *Type) IsFixedSize() bool {
	return t.Kind != String && t.Layout() != List && !slices.ContainsFunc(t.Elems, func(elem *Type) bool { return !elem.IsFixedSize() })
}
