package prune

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/functions"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// mirrored gives each comparison with its sides exchanged.
var mirrored = map[string]string{
	"equals": "equals", "notEquals": "notEquals", "less": "greater", "greater": "less",
	"lessOrEquals": "greaterOrEquals", "greaterOrEquals": "lessOrEquals",
}

// predicate returns the judge of a test of one operand against constants, or nil.
func (c *compiler) predicate(e *expr.Expr) judge {
	if e.Kind == expr.Ref && e.Type.IsInteger() {
		return negation(c.equality(e, expr.NewConstant(vector.Default(e.Type.NotNull()))))
	}
	at := onlyVariable(e.Args)
	if at < 0 || e.Args[at].Type.IsContainer() || c.operand(e.Args[at]) == nil {
		return nil
	}
	value := e.Args[at]
	switch {
	case e.Kind == expr.In:
		return c.membership(value, e.Set.Values)
	case e.IsCall("isNull"):
		return c.nullness(value)
	case e.IsCall("isNotNull"):
		return negation(c.nullness(value))
	case len(e.Args) != 2 || e.Args[1-at].Value.IsNull(0):
		return nil
	}
	name, constant := e.Name, e.Args[1-at]
	if at == 1 {
		name = mirrored[name]
	}
	switch {
	case name == "startsWith" || name == "like":
		return c.prefix(value, constant, name == "like")
	case mirrored[name] == "" || !orderedAlike(value.Type, constant.Type):
		return nil
	case name == "equals":
		return c.equality(value, constant)
	case name == "notEquals":
		return negation(c.equality(value, constant))
	}
	return c.inequality(name, value, constant)
}

// orderedAlike reports whether comparing with a constant follows the order of the operand's own type.
func orderedAlike(operand, constant *types.Type) bool {
	return !operand.IsString() || constant.Kind == types.String && operand.Kind == types.String
}

func (c *compiler) nullness(value *expr.Expr) judge {
	bounds := c.operand(value)
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if b := bounds(a, zones); b != nil {
			for zone, f := range b.Facts {
				switch outcomes[zone] = True | False; {
				case f.Has(AllNull):
					outcomes[zone] = True
				case f.Has(NoNulls):
					outcomes[zone] = False
				}
			}
		}
	}
}

// inequality changes its result at most once between the bounds, so the results at both tell all.
func (c *compiler) inequality(name string, value, constant *expr.Expr) judge {
	bounds, test := c.operand(value), c.comparison(name, value, constant)
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		b := bounds(a, zones)
		if b == nil {
			return
		}
		if low, high := test(a, b.Min), test(a, b.Max); low != nil && high != nil {
			for zone, f := range b.Facts {
				outcomes[zone] = settle(f, low[zone]|high[zone] != 0, low[zone]&high[zone] == 0)
			}
		}
	}
}

func (c *compiler) equality(value, constant *expr.Expr) judge {
	bounds := c.operand(value)
	atMost, atLeast := c.comparison("lessOrEquals", value, constant), c.comparison("greaterOrEquals", value, constant)
	probe := c.probe(value, sync.OnceValue(func() *vector.Vector { return c.sameValue(value, constant) }))
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if b := bounds(a, zones); b != nil {
			if low, high := atMost(a, b.Min), atLeast(a, b.Max); low != nil && high != nil {
				for zone, f := range b.Facts {
					within := low[zone]&high[zone] != 0
					outcomes[zone] = settle(f, within, !within || !f.Has(Bounded) || vector.Compare(b.Min, zone, b.Max, zone) != 0)
				}
			}
		}
		probe(a, zones, outcomes)
	}
}

// sameValue returns the one value of an operand's type that equals a constant, or nil if that is not certain.
func (c *compiler) sameValue(value, constant *expr.Expr) *vector.Vector {
	if constant.Type.IsFloat() || value.Type.IsDateTime() && constant.Type.IsDate() {
		return nil
	}
	if constant.Type.Equal(value.Type.NotNull()) {
		return constant.Value
	}
	converted, err := functions.Cast(c.q, constant.Value, value.Type)
	if err != nil || converted.IsNull(0) {
		return nil
	}
	if same := c.comparison("equals", value, constant)(nil, converted); same == nil || same[0] == 0 {
		return nil
	}
	return converted
}

// mostProbes is the size of a set beyond which a bloom filter or a bucket would rule out nothing.
const mostProbes = 256

// probe takes True from the outcomes of zones that contain none of the values.
func (c *compiler) probe(value *expr.Expr, wanted func() *vector.Vector) judge {
	return func(_ *vector.Arena, zones Zones, outcomes []Outcomes) {
		prober, canProbe := zones.(Prober)
		if !canProbe || value.Kind != expr.Ref || value.Type.IsFloat() {
			return
		}
		if values := wanted(); values != nil && values.Len <= mostProbes {
			for zone, o := range outcomes {
				if o.Possible() && o != True && !prober.MayContain(zone, c.index(value.ID), values) {
					outcomes[zone] = o&^True | False
				}
			}
		}
	}
}

func (c *compiler) membership(value *expr.Expr, set *vector.Vector) judge {
	if value.Type.IsFloat() || set.Type.Layout() != value.Type.Layout() {
		return nil // IN matches NaN, which bounds leave out
	}
	bounds, probe := c.operand(value), c.probe(value, func() *vector.Vector { return set })
	overlap := sync.OnceValue(func() func(b *Bounds, zone int) bool { return overlapTest(set) })
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if b := bounds(a, zones); b != nil {
			for zone, f := range b.Facts {
				outcomes[zone] = settle(f, !f.Has(Bounded) || overlap()(b, zone), true)
			}
		}
		probe(a, zones, outcomes)
	}
}

// mostSorted is the size of a set beyond which sorting it could cost more than pruning by it saves.
const mostSorted = 2048

// overlapTest returns a test of whether a member of a set may lie within a zone's bounds.
func overlapTest(set *vector.Vector) func(b *Bounds, zone int) bool {
	byValue := func(i, j uint32) int { return vector.Compare(set, int(i), set, int(j)) }
	if set.Len > mostSorted {
		least, greatest := extremes(set, byValue)
		return func(b *Bounds, zone int) bool {
			return vector.Compare(set, least, b.Max, zone) <= 0 && vector.Compare(set, greatest, b.Min, zone) >= 0
		}
	}
	order := vector.Sequence(nil, 0, set.Len)
	slices.SortFunc(order, byValue)
	return func(b *Bounds, zone int) bool {
		at := sort.Search(len(order), func(i int) bool { return vector.Compare(set, int(order[i]), b.Min, zone) >= 0 })
		return at < len(order) && vector.Compare(set, int(order[at]), b.Max, zone) <= 0
	}
}

func extremes(set *vector.Vector, byValue func(i, j uint32) int) (least, greatest int) {
	if set.Type.Layout() == types.I64 {
		values := vector.Values[int64](set)
		return slices.Index(values, slices.Min(values)), slices.Index(values, slices.Max(values))
	}
	rows := vector.Sequence(nil, 0, set.Len)
	return int(slices.MinFunc(rows, byValue)), int(slices.MaxFunc(rows, byValue))
}

// prefix judges startsWith, and LIKE by the text before its first wildcard.
func (c *compiler) prefix(value, constant *expr.Expr, isPattern bool) judge {
	if value.Type.Kind != types.String || constant.Type.Kind != types.String {
		return nil
	}
	text := constant.Value.Text(0)
	if wildcard := strings.IndexAny(text, `%_\`); isPattern && wildcard >= 0 {
		text = text[:wildcard]
	}
	bounds, prefix := c.operand(value), []byte(text)
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if b := bounds(a, zones); b != nil {
			for zone, f := range b.Facts {
				low, high := b.Min.Bytes(zone), b.Max.Bytes(zone)
				within := bytes.Compare(high, prefix) >= 0 && (bytes.Compare(low, prefix) < 0 || bytes.HasPrefix(low, prefix))
				outcomes[zone] = settle(f, within, true)
			}
		}
	}
}
