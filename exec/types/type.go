// Package types describes ClickHouse's data types: their names, their layout in memory and how they combine.
package types

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on what the host has installed

	"floegate/exec/fault"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. The comment gives the stored value where the name does not.
const (
	Nothing Kind = iota // the type of NULL and of the elements of []
	Bool                // uint8, 0 or 1
	UInt8
	UInt16
	UInt32
	UInt64
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
	Decimal // unscaled: int64 up to 18 digits, else Int128
	String
	FixedString
	UUID       // 16 bytes, second half first, so that byte order is ClickHouse's order
	IPv4       // uint32
	IPv6       // 16 bytes in network order
	Date       // uint16 days since 1970
	Date32     // int32 days since 1970
	DateTime   // uint32 seconds since 1970
	DateTime64 // int64 ticks of 10^-Scale seconds since 1970
	Time       // int32 seconds
	Time64     // int64 ticks of 10^-Scale seconds
	Interval   // int64 count of Unit
	Enum8
	Enum16
	Array
	Tuple
	Map // stored as Array(Tuple(key, value))
)

// Type is an immutable data type.
type Type struct {
	Kind     Kind
	Nullable bool
	// LowCardinality only changes the name: any vector may be dictionary-encoded.
	LowCardinality bool
	Precision      int    // Decimal
	Scale          int    // Decimal, DateTime64, Time64
	Size           int    // FixedString, UUID, IPv6
	Zone           string // DateTime, DateTime64; empty means the session's zone
	Unit           Unit   // Interval
	Elems          []*Type
	Names          []string     // Tuple; nil if unnamed
	Members        []EnumMember // ordered by value
}

// EnumMember is one name of an Enum.
type EnumMember struct {
	Name  string
	Value int16
}

// Unit is the unit of an Interval.
type Unit uint8

// The units, smallest first.
const (
	Nanosecond Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
)

// Field is a named type.
type Field struct {
	Name string
	Type *Type
}

// The widest decimals that fit int64 and Int128.
const (
	MaxShortDecimal = 18
	MaxDecimal      = 38
)

var plain, nullable = func() (plain, nullable [Array]Type) {
	for kind := range Array {
		plain[kind].Kind = kind
		if kind == UUID || kind == IPv6 {
			plain[kind].Size = 16
		}
		nullable[kind] = plain[kind]
		nullable[kind].Nullable = true
	}
	return plain, nullable
}()

// Null is the type of the literal NULL.
var Null = Of(Nothing).OrNull()

// Of returns the type of a kind that takes no parameters.
func Of(kind Kind) *Type { return &plain[kind] }

// DecimalOf returns Decimal(precision, scale).
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// FixedStringOf returns FixedString(size).
func FixedStringOf(size int) *Type { return &Type{Kind: FixedString, Size: size} }

// DateTimeIn returns DateTime(zone).
func DateTimeIn(zone string) *Type { return &Type{Kind: DateTime, Zone: zone} }

// DateTime64Of returns DateTime64(scale, zone).
func DateTime64Of(scale int, zone string) *Type {
	return &Type{Kind: DateTime64, Scale: scale, Zone: zone}
}

// IntervalOf returns the interval type of a unit.
func IntervalOf(unit Unit) *Type { return &Type{Kind: Interval, Unit: unit} }

// ArrayOf returns Array(elem).
func ArrayOf(elem *Type) *Type { return &Type{Kind: Array, Elems: []*Type{elem}} }

// TupleOf returns an unnamed tuple.
func TupleOf(elems ...*Type) *Type { return &Type{Kind: Tuple, Elems: elems} }

// NamedTuple returns a tuple with a name for each element.
func NamedTuple(names []string, elems []*Type) *Type {
	return &Type{Kind: Tuple, Elems: elems, Names: names}
}

// MapOf returns Map(key, value).
func MapOf(key, value *Type) *Type { return &Type{Kind: Map, Elems: []*Type{TupleOf(key, value)}} }

// Elem returns the element type of an Array, or the Tuple(key, value) of a Map.
func (t *Type) Elem() *Type { return t.Elems[0] }

// OrNull returns Nullable(t), or t itself for containers, which cannot be NULL.
func (t *Type) OrNull() *Type { return t.WithNullable(true) }

// NotNull returns t without Nullable.
func (t *Type) NotNull() *Type { return t.WithNullable(false) }

// WithNullable adds or removes Nullable. Containers are returned as they are.
func (t *Type) WithNullable(canBeNull bool) *Type {
	switch {
	case t.Nullable == canBeNull || t.IsContainer():
		return t
	case t.isPlain() && canBeNull:
		return &nullable[t.Kind]
	case t.isPlain():
		return &plain[t.Kind]
	}
	changed := *t
	changed.Nullable = canBeNull
	return &changed
}

// isPlain reports whether a scalar type has nothing to it but its Kind and Nullable. It goes by the fields, since a type
// that has come from another node is a copy.
func (t *Type) isPlain() bool {
	return !t.LowCardinality && t.Size == plain[t.Kind].Size && t.Precision == 0 && t.Scale == 0 && t.Unit == 0 && t.Zone == "" && t.Members == nil
}

// WithLowCardinality adds or removes LowCardinality.
func (t *Type) WithLowCardinality(on bool) *Type {
	if t.LowCardinality == on {
		return t
	}
	changed := *t
	changed.LowCardinality = on
	return &changed
}

// Equal reports whether two types are the same, LowCardinality aside.
func (t *Type) Equal(u *Type) bool {
	return t == u || t.Kind == u.Kind && t.Nullable == u.Nullable && t.Precision == u.Precision &&
		t.Scale == u.Scale && t.Size == u.Size && t.Zone == u.Zone && t.Unit == u.Unit &&
		slices.Equal(t.Names, u.Names) && slices.Equal(t.Members, u.Members) &&
		slices.EqualFunc(t.Elems, u.Elems, (*Type).Equal)
}

// IsUnsigned reports whether t is Bool or an unsigned integer.
func (t *Type) IsUnsigned() bool { return Bool <= t.Kind && t.Kind <= UInt64 }

// IsSigned reports whether t is a signed integer.
func (t *Type) IsSigned() bool { return Int8 <= t.Kind && t.Kind <= Int64 }

// IsInteger reports whether t is Bool or an integer.
func (t *Type) IsInteger() bool { return Bool <= t.Kind && t.Kind <= Int64 }

// IsFloat reports whether t is Float32 or Float64.
func (t *Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsNumber reports whether t is an integer, a float or a decimal.
func (t *Type) IsNumber() bool { return Bool <= t.Kind && t.Kind <= Decimal }

// IsString reports whether t is String or FixedString.
func (t *Type) IsString() bool { return t.Kind == String || t.Kind == FixedString }

// IsDate reports whether t is Date or Date32.
func (t *Type) IsDate() bool { return t.Kind == Date || t.Kind == Date32 }

// IsDateTime reports whether t is DateTime or DateTime64.
func (t *Type) IsDateTime() bool { return t.Kind == DateTime || t.Kind == DateTime64 }

// IsEnum reports whether t is Enum8 or Enum16.
func (t *Type) IsEnum() bool { return t.Kind == Enum8 || t.Kind == Enum16 }

// IsContainer reports whether t is an Array, a Tuple or a Map.
func (t *Type) IsContainer() bool { return t.Kind >= Array }

// Location returns the type's time zone, or session if it names none.
func (t *Type) Location(session *time.Location) *time.Location {
	if t.Zone == "" {
		return session
	}
	zone, err := LoadZone(t.Zone)
	if err != nil {
		panic(err) // whoever builds a type checks its zone
	}
	return zone
}

var zones sync.Map

// LoadZone returns the IANA zone of that name, always as the same pointer.
func LoadZone(name string) (*time.Location, error) {
	zone, found := zones.Load(name)
	if !found {
		loaded, err := time.LoadLocation(name)
		if err != nil || name == "" || name == "Local" {
			return nil, fault.BadArguments.Errorf("cannot load time zone %s", Quote(name))
		}
		zone, _ = zones.LoadOrStore(name, loaded)
	}
	return zone.(*time.Location), nil
}

// TupleWithin returns the tuple that a type is, or holds in arrays, or else nil.
func (t *Type) TupleWithin() *Type {
	for t.Kind == Array {
		t = t.Elem()
	}
	if t.Kind != Tuple {
		return nil
	}
	return t
}
