package sorting

import (
	"cmp"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Compare orders row i of a and row j of b, which are keys of the same types, in the directions of a.
func Compare(a []Key, i int, b []Key, j int) int {
	for k, key := range a {
		if order := key.compare(i, b[k].Values, j); order != 0 {
			return order
		}
	}
	return 0
}

// compare puts NaN and NULL on their side at any depth.
func (k Key) compare(i int, other *vector.Vector, j int) int {
	k.Values, i = k.Values.At(i)
	other, j = other.At(j)
	v, order := k.Values, 0
	part := func(child int) Key { return Key{v.Children[child], k.Descending, k.NullsFirst} }
	switch v.Type.Layout() {
	case types.Struct:
		for field := 0; field < len(v.Children) && order == 0; field++ {
			order = part(field).compare(i, other.Children[field], j)
		}
		return order
	case types.List:
		x, xEnd, y, yEnd := int(v.Offsets[i]), int(v.Offsets[i+1]), int(other.Offsets[j]), int(other.Offsets[j+1])
		for ; x < xEnd && y < yEnd; x, y = x+1, y+1 {
			if order = part(0).compare(x, other.Children[0], y); order != 0 {
				return order
			}
		}
		order = cmp.Compare(xEnd-x, yEnd-y)
	default:
		if order = cmp.Compare(k.class(i)^k.flip(0), Key{Values: other}.class(j)^k.flip(0)); order != 0 {
			return order
		}
		order = vector.Compare(v, i, other, j)
	}
	if k.Descending {
		return -order
	}
	return order
}
