package types

import (
	"slices"

	"floegate/exec/fault"
)

// Common returns the least type that holds the values of all the given ones, as in UNION, if and array literals.
func Common(all ...*Type) (*Type, error) {
	var known []*Type
	canBeNull := false
	for _, t := range all {
		canBeNull = canBeNull || t.Nullable
		if t.Kind != Nothing {
			known = append(known, t.NotNull().WithLowCardinality(false))
		}
	}
	common := Of(Nothing)
	if len(known) > 0 {
		common = commonNotNull(known)
	}
	if common == nil || canBeNull && common.IsContainer() {
		return nil, fault.NoCommonType.Errorf("there is no supertype for types %v", all)
	}
	return common.WithNullable(canBeNull), nil
}

// Compromise returns Int64 or Float64 for numbers that have no Common type, and otherwise nil. It does not hold all
// their values, so conversions to it must be checked.
func Compromise(all ...*Type) *Type {
	if _, err := Common(all...); err == nil || !every(all, func(t *Type) bool { return t.IsInteger() || t.IsFloat() || t.Kind == Nothing }) {
		return nil
	}
	kind := Int64
	if slices.ContainsFunc(all, (*Type).IsFloat) {
		kind = Float64
	}
	return Of(kind).WithNullable(slices.ContainsFunc(all, func(t *Type) bool { return t.Nullable }))
}

func every(all []*Type, holds func(*Type) bool) bool {
	return !slices.ContainsFunc(all, func(t *Type) bool { return !holds(t) })
}

func commonNotNull(all []*Type) *Type {
	first := all[0]
	switch {
	case every(all, first.Equal):
		return first
	case first.IsContainer():
		return commonContainer(all)
	case every(all, func(t *Type) bool { return t.IsString() || t.IsEnum() }):
		if every(all, (*Type).IsEnum) {
			return commonNumber(all)
		}
		return Of(String)
	case every(all, func(t *Type) bool { return t.IsDate() || t.IsDateTime() }):
		return commonDate(all)
	case every(all, func(t *Type) bool { return t.IsNumber() || t.IsEnum() }):
		if slices.ContainsFunc(all, func(t *Type) bool { return t.Kind == Decimal }) {
			return commonDecimal(all)
		}
		return commonNumber(all)
	case every(all, func(t *Type) bool { return t.Kind == IPv4 || t.Kind == IPv6 }):
		return Of(IPv6)
	}
	return nil
}

func commonContainer(all []*Type) *Type {
	first := all[0]
	if !every(all, func(t *Type) bool { return t.Kind == first.Kind && len(t.Elems) == len(first.Elems) }) {
		return nil
	}
	common := &Type{Kind: first.Kind, Elems: make([]*Type, len(first.Elems))}
	if every(all, func(t *Type) bool { return slices.Equal(t.Names, first.Names) }) {
		common.Names = first.Names
	}
	for i := range common.Elems {
		elems := make([]*Type, len(all))
		for j, t := range all {
			elems[j] = t.Elems[i]
		}
		if common.Elems[i], _ = Common(elems...); common.Elems[i] == nil {
			return nil
		}
	}
	return common
}

func commonDate(all []*Type) *Type {
	if every(all, (*Type).IsDate) {
		return Of(Date32)
	}
	common := *all[slices.IndexFunc(all, (*Type).IsDateTime)]
	for _, t := range all {
		if t.Kind == Date32 || t.Kind == DateTime64 {
			common.Kind = DateTime64
		}
		if t.Scale > common.Scale {
			common.Scale, common.Zone = t.Scale, t.Zone
		}
	}
	if common.Kind == DateTime64 && every(all, func(t *Type) bool { return t.Kind != DateTime64 }) {
		common.Zone = "" // ClickHouse drops a DateTime's zone beside a Date32
	}
	return &common
}

func commonDecimal(all []*Type) *Type {
	scale, integerDigits, precision := 0, 0, 0
	for _, t := range all {
		switch width := t.Layout().Width(); {
		case t.IsFloat():
			return Of(Float64)
		case t.Kind == Decimal:
			scale, precision = max(scale, t.Scale), max(precision, t.Precision)
		case t.Kind == UInt64:
			integerDigits = 20
		default:
			integerDigits = max(integerDigits, [...]int{1: 3, 2: 5, 4: 10, 8: 19}[width])
		}
	}
	for _, size := range []int{9, MaxShortDecimal, MaxDecimal} {
		if size >= max(precision, scale+integerDigits) {
			return DecimalOf(size, scale)
		}
	}
	return nil
}

func commonNumber(all []*Type) *Type {
	var signed, unsigned, float int // the widest of each, in bytes
	for _, t := range all {
		switch layout := t.Layout(); {
		case t.IsFloat():
			float = max(float, layout.Width())
		case layout.IsSigned():
			signed = max(signed, layout.Width())
		default:
			unsigned = max(unsigned, layout.Width())
		}
	}
	switch integer := max(signed, unsigned); {
	case float > 0 && integer == 8:
		return nil
	case float == 8 || float > 0 && integer == 4:
		return Of(Float64)
	case float > 0:
		return Of(Float32)
	case signed == 0 && unsigned == 1 && slices.ContainsFunc(all, Of(Bool).Equal):
		return Of(Bool)
	case signed == 0:
		return IntegerOf(unsigned, false)
	case unsigned == 8:
		return nil
	}
	return IntegerOf(max(signed, 2*unsigned), true)
}
