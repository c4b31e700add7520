package prune

import (
	"floegate/exec/expr"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Nested is implemented by Zones that know the bounds of the fields of tuples.
type Nested interface {
	// FieldBounds returns nil if it knows nothing. The path of positions leads through tuples to a Nullable field.
	FieldBounds(column int, path []int) *Bounds
}

// FieldBounds asks any zones.
func FieldBounds(zones Zones, column int, path []int) *Bounds {
	if nested, knows := zones.(Nested); knows {
		return nested.FieldBounds(column, path)
	}
	return nil
}

// field understands a field of a column, at any depth. One that cannot be NULL is left out, since under a missing
// tuple it has a default value that no statistics include.
func (c *compiler) field(e *expr.Expr) operand {
	if !e.Type.Nullable {
		return nil
	}
	var path []int
	for ; e.TupleField() >= 0 && e.Args[0].Type.Kind == types.Tuple; e = e.Args[0] {
		path = append([]int{e.TupleField()}, path...)
	}
	if e.Kind != expr.Ref {
		return nil
	}
	index := c.index(e.ID)
	return func(_ *vector.Arena, zones Zones) *Bounds { return FieldBounds(zones, index, path) }
}
