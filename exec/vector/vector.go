// Package vector holds columns of values and the blocks that they form.
//
// A vector is never changed once it is built, so vectors freely share slices. One that was built in an Arena lasts
// until the arena's next Reset; Clone or a Builder keeps it longer. Every function that takes an arena accepts nil
// and then uses the heap.
package vector

import (
	"math"

	"floegate/exec/memory"
	"floegate/exec/types"
)

// Encoding says how a vector finds the value of a row.
type Encoding uint8

// The encodings.
const (
	Flat       Encoding = iota
	Constant            // every row is row 0 of Base
	Dictionary          // row i is row Codes[i] of Base
)

// Vector is a column of Len values.
type Vector struct {
	Type     *types.Type
	Len      int
	Encoding Encoding

	// Nulls is a mask of the NULL rows of a flat vector, or nil if it has none.
	// The value under a NULL is arbitrary but safe to read.
	Nulls []uint8
	// Data holds fixed-width values, or the bytes that Starts and Ends point into.
	Data []byte
	// Row i of a Bytes layout is Data[Starts[i]:Ends[i]]. Rows may overlap, leave gaps and lie in any order,
	// so taking rows or substrings copies no text.
	Starts, Ends []uint32
	// Row i of a List is rows Offsets[i] to Offsets[i+1] of Children[0]. They run from 0 to the child's Len.
	Offsets []uint32
	// Children are the elements of a List or the fields of a Struct, in any encoding.
	Children []*Vector

	// Base is flat, holds any NULL as one of its rows and never lives in an arena. So it can be kept, and what is
	// computed from it can be remembered under its pointer. It may have rows that no code refers to.
	Base  *Vector
	Codes []uint32
	// Distinct marks a Base that has each value once and serves many blocks, so that codes can stand for values.
	Distinct bool
}

// New returns a flat vector of a fixed-width type for the caller to fill. Its values start out arbitrary.
func New(a *Arena, t *types.Type, rows int) *Vector {
	return a.Header(Vector{Type: t, Len: rows, Data: a.bytes(rows * t.Layout().Width())})
}

// Make is New, and also returns the values to fill.
func Make[T types.Fixed](a *Arena, t *types.Type, rows int) (*Vector, []T) {
	v := New(a, t, rows)
	return v, Values[T](v)
}

// Of returns a flat vector over values, without copying them.
func Of[T types.Fixed](t *types.Type, values ...T) *Vector {
	return &Vector{Type: t, Len: len(values), Data: memory.Cast[byte](values)}
}

// OfStrings returns a flat vector of a Bytes layout.
func OfStrings(t *types.Type, values ...string) *Vector {
	b := NewBuilder(t, nil)
	for _, value := range values {
		b.AppendString(value)
	}
	return b.Vector()
}

// NewBytes returns a flat vector whose row i is data[offsets[i]:offsets[i+1]].
func NewBytes(a *Arena, t *types.Type, data []byte, offsets []uint32) *Vector {
	rows := len(offsets) - 1
	return a.Header(Vector{Type: t, Len: rows, Data: data, Starts: offsets[:rows], Ends: offsets[1:]})
}

// NewList returns an Array or a Map. offsets has one entry more than there are rows.
func NewList(a *Arena, t *types.Type, offsets []uint32, elements *Vector) *Vector {
	return a.Header(Vector{Type: t, Len: len(offsets) - 1, Offsets: offsets, Children: []*Vector{elements}})
}

// NewStruct returns a Tuple.
func NewStruct(a *Arena, t *types.Type, rows int, fields ...*Vector) *Vector {
	return a.Header(Vector{Type: t, Len: rows, Children: fields})
}

// NewConstant repeats the first row of base.
func NewConstant(a *Arena, base *Vector, rows int) *Vector {
	return a.Header(Vector{Type: base.Type, Len: rows, Encoding: Constant, Base: base})
}

// NewDictionary returns the rows of base that codes name.
func NewDictionary(a *Arena, base *Vector, codes []uint32) *Vector {
	return a.Header(Vector{Type: base.Type, Len: len(codes), Encoding: Dictionary, Base: base, Codes: codes})
}

// Default returns one row with the type's default value: NULL, zero or empty.
func Default(t *types.Type) *Vector {
	b := NewBuilder(t, nil)
	b.AppendDefault()
	return b.Vector()
}

// Values returns the values of a flat, fixed-width vector. T must have the layout's width.
func Values[T types.Fixed](v *Vector) []T { return memory.Cast[T](v.Data)[:v.Len] }

// As returns the same data under a type of the same layout. Dropping Nullable exposes the values under the NULLs.
func (v *Vector) As(a *Arena, t *types.Type) *Vector {
	if v.Type == t {
		return v
	}
	retyped := a.Header(*v)
	retyped.Type = t
	if !t.Nullable {
		retyped.Nulls, retyped.Distinct = nil, v.Distinct && v.Nulls == nil
	}
	if v.Base != nil {
		retyped.Base = v.Base.As(nil, t)
	}
	return retyped
}

// WithNulls returns a flat vector as Nullable, with that mask in place of its own.
func (v *Vector) WithNulls(a *Arena, nulls []uint8) *Vector {
	masked := a.Header(*v)
	masked.Type, masked.Nulls, masked.Distinct = v.Type.OrNull(), nulls, false
	return masked
}

// Bytes returns a row of a flat vector of the Bytes layout.
func (v *Vector) Bytes(row int) []byte { return v.Data[v.Starts[row]:v.Ends[row]] }

// The accessors below work on any encoding. They are for constants and slow paths, not for loops over a column.

// At returns the flat vector and the row in it that hold this row's value.
func (v *Vector) At(row int) (*Vector, int) {
	switch v.Encoding {
	case Constant:
		return v.Base, 0
	case Dictionary:
		return v.Base, int(v.Codes[row])
	}
	return v, row
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool {
	v, row = v.At(row)
	return v.Nulls != nil && v.Nulls[row] != 0
}

// Text returns a copy of a row of the Bytes layout.
func (v *Vector) Text(row int) string {
	v, row = v.At(row)
	return string(v.Bytes(row))
}

// Int returns the stored integer of a row: a UInt64 wraps, a decimal is unscaled and a float is truncated.
func (v *Vector) Int(row int) int64 {
	v, row = v.At(row)
	switch v.Type.Layout() {
	case types.U8:
		return int64(v.Data[row])
	case types.U16:
		return int64(Values[uint16](v)[row])
	case types.U32:
		return int64(Values[uint32](v)[row])
	case types.I8:
		return int64(Values[int8](v)[row])
	case types.I16:
		return int64(Values[int16](v)[row])
	case types.I32:
		return int64(Values[int32](v)[row])
	case types.F32, types.F64:
		return int64(v.Float(row))
	case types.I128:
		return int64(Values[types.Int128](v)[row].Lo)
	}
	return Values[int64](v)[row]
}

// Int128 returns the stored integer of a row, exactly.
func (v *Vector) Int128(row int) types.Int128 {
	switch v, row := v.At(row); v.Type.Layout() {
	case types.I128:
		return Values[types.Int128](v)[row]
	case types.U64:
		return types.Int128{Lo: Values[uint64](v)[row]}
	}
	return types.Int128Of(v.Int(row))
}

// Float returns a row of any fixed-width type as a float, with its scale applied.
func (v *Vector) Float(row int) float64 {
	switch v, row := v.At(row); v.Type.Layout() {
	case types.F32:
		return float64(Values[float32](v)[row])
	case types.F64:
		return Values[float64](v)[row]
	}
	return v.Int128(row).Float64() / math.Pow10(v.Type.Scale)
}

// Size returns about how many bytes the rows take, not counting a Base.
func (v *Vector) Size() int {
	size := len(v.Nulls) + 4*(len(v.Starts)+len(v.Offsets)+len(v.Codes))
	if v.Starts == nil {
		size += len(v.Data)
	}
	for i, start := range v.Starts {
		size += int(v.Ends[i] - start)
	}
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}
