// Package prune decides from statistics which data cannot meet a condition, and which is sure to.
//
// Manifests, files, row groups and pages are all zones: sets of rows with bounds on their columns. A condition is
// judged on many zones at once, by running the query's own functions on the bounds, so it means the same here as it
// does on rows.
package prune

import (
	"math"
	"slices"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Zones are some sets of rows. Columns are numbered as in the table.
type Zones interface {
	Len() int
	// Bounds returns nil if nothing is known of a column.
	Bounds(column int) *Bounds
}

// Prober is Zones that can rule out single values, by a bloom filter or a hash partition.
type Prober interface {
	// MayContain is given flat values of the column's type, none of them NULL.
	MayContain(zone, column int, values *vector.Vector) bool
}

// Facts are what is certain about a column in one zone.
type Facts uint8

// The facts.
const (
	// Bounded means that Min and Max enclose every value but NULL and NaN.
	Bounded Facts = 1 << iota
	// Exact means that Min and Max are themselves among the values.
	Exact
	NoNulls
	AllNull
	// NoNaNs is implied for types other than floats.
	NoNaNs
	// Single means that every row has the value Min, which may be NULL.
	Single
)

// Has reports whether all those facts hold.
func (f Facts) Has(all Facts) bool { return f&all == all }

// If returns f if the condition holds, and otherwise no fact.
func (f Facts) If(condition bool) Facts {
	if condition {
		return f
	}
	return 0
}

// Bounds describe one column, with a row for each zone.
type Bounds struct {
	// Min and Max are flat, and have the column's type.
	Min, Max *vector.Vector
	Facts    []Facts
}

// NewBounds drops the claims that cannot be true, and adds the facts that follow from the rest.
func NewBounds(low, high *vector.Vector, facts []Facts) *Bounds {
	t := low.Type
	for zone, f := range facts {
		f |= NoNaNs.If(!t.IsFloat()) | NoNulls.If(!t.Nullable && !f.Has(AllNull))
		switch {
		case f.Has(Single):
			if f = Single | AllNull | NoNaNs; !low.IsNull(zone) {
				f = Single | NoNulls | (Bounded | Exact | NoNaNs).If(!isNaN(low, zone))
			}
		case f.Has(AllNull | NoNulls), f.Has(AllNull) && !t.Nullable:
			f = NoNaNs.If(!t.IsFloat())
		case f.Has(AllNull):
			f = AllNull | NoNaNs | Single.If(low.IsNull(zone))
		case !f.Has(Bounded) || low.IsNull(zone) || high.IsNull(zone) || isNaN(low, zone) || isNaN(high, zone):
			f &^= Bounded | Exact
		default:
			switch order := vector.Compare(low, zone, high, zone); {
			case order > 0, order < 0 && t.Kind == types.UUID: // files order UUIDs otherwise than SQL does
				f &^= Bounded | Exact
			case order == 0 && f.Has(NoNulls|NoNaNs) && (!t.IsFloat() || low.Float(zone) != 0): // zero has two signs
				f |= Single | Exact
			}
		}
		facts[zone] = f
	}
	return &Bounds{low, high, facts}
}

func isNaN(v *vector.Vector, row int) bool { return v.Type.IsFloat() && math.IsNaN(v.Float(row)) }

// Singles returns the bounds of zones that each hold one value.
func Singles(values *vector.Vector) *Bounds {
	facts := make([]Facts, values.Len)
	for zone := range facts {
		facts[zone] = Single
	}
	return NewBounds(values, values, facts)
}

// Size returns about how many bytes the bounds hold.
func (b *Bounds) Size() int { return b.Min.Size() + b.Max.Size() + len(b.Facts) }

// Value returns the one value that all of a zone's rows have, or nil.
func (b *Bounds) Value(zone int) *vector.Vector {
	if b == nil || !b.Facts[zone].Has(Single) {
		return nil
	}
	return b.Min.Slice(nil, zone, zone+1)
}

// Builder collects bounds zone by zone: append a row to both Min and Max, then call End.
type Builder struct {
	Min, Max *vector.Builder
	facts    []Facts
}

// NewBuilder returns a builder for a column of that type.
func NewBuilder(t *types.Type) *Builder {
	return &Builder{Min: vector.NewBuilder(t, nil), Max: vector.NewBuilder(t, nil)}
}

// End finishes a zone. If either bound was not appended, the zone is not bounded.
func (b *Builder) End(facts Facts) {
	for _, side := range []*vector.Builder{b.Min, b.Max} {
		if side.Len() == len(b.facts) {
			side.AppendDefault()
			facts &^= Bounded | Exact
		}
	}
	b.facts = append(b.facts, facts)
}

// Bounds returns the zones so far.
func (b *Builder) Bounds() *Bounds { return NewBounds(b.Min.Vector(), b.Max.Vector(), b.facts) }

// Order compares two zones by which is likelier to hold the first rows of an order. Unbounded zones come first.
func Order(a *Bounds, i int, b *Bounds, j int, descending bool) int {
	x, y := a != nil && a.Facts[i].Has(Bounded), b != nil && b.Facts[j].Has(Bounded)
	switch {
	case x && y && descending:
		return vector.Compare(b.Max, j, a.Max, i)
	case x && y:
		return vector.Compare(a.Min, i, b.Min, j)
	case x:
		return 1
	case y:
		return -1
	}
	return 0
}

// Zone returns the bounds of one zone alone. Like Value, it accepts nil bounds.
func (b *Bounds) Zone(zone int) *Bounds {
	if b == nil {
		return nil
	}
	return &Bounds{b.Min.Slice(nil, zone, zone+1), b.Max.Slice(nil, zone, zone+1), b.Facts[zone : zone+1]}
}

func (b *Bounds) hasSingles() bool {
	return b != nil && slices.ContainsFunc(b.Facts, func(f Facts) bool { return f.Has(Single) })
}
