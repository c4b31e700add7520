package containers

import (
	"cmp"

	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/hashing"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	arrays.Add("has", "array|map, any", "Tells whether an array has an element, or a map a key.", search(scalar.UInt8, anyMatch, func(uint64, int) uint64 { return 1 }), scalar.SeesNulls)
	arrays.Add("indexOf indexOfAssumeSorted", "array, any", "Gives the position of an element, from 1, or 0.",
		search(scalar.UInt64, firstMatch, func(first uint64, i int) uint64 { return cmp.Or(first, uint64(i+1)) }), scalar.SeesNulls)
	arrays.Add("countEqual", "array, any", "Counts the elements that equal a value.",
		search(scalar.UInt64, countMatches, func(count uint64, _ int) uint64 { return count + 1 }), scalar.SeesNulls)
	maps.Add("mapKeys", "map", "Gives a map's keys.", func(c *scalar.Call) scalar.Bound { return c.Return(fieldWithin(c, c.Arg(0), 0)) })
	maps.Add("mapValues", "map", "Gives a map's values.", func(c *scalar.Call) scalar.Bound { return c.Return(fieldWithin(c, c.Arg(0), 1)) })
}

// summary reduces a mask over elements to one number for each list.
type summary func(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector

// tally is the same reduction by steps: it updates an answer for a match at element i.
type tally func(answer uint64, i int) uint64

// runningCounts returns the number of ones before each position, and so makes any range's count one subtraction.
func runningCounts(a *vector.Arena, mask []uint8) []uint32 {
	counts, total := vector.Alloc[uint32](a, len(mask)+1), uint32(0)
	for i, bit := range mask {
		counts[i] = total
		total += uint32(bit)
	}
	counts[len(mask)] = total
	return counts
}

func anyMatch(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector {
	result, out := vector.Make[uint8](a, t, len(offsets)-1)
	counts, before := runningCounts(a, mask), uint32(0)
	for row, end := range offsets[1:] {
		out[row], before = simd.Bit(counts[end] != before), counts[end]
	}
	return result
}

func countMatches(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector {
	counts, out := runningCounts(a, mask), vector.Alloc[uint32](a, len(offsets)-1)
	for row := range out {
		out[row] = counts[offsets[row+1]] - counts[offsets[row]]
	}
	return scalar.Store(a, t, out)
}

func firstMatch(a *vector.Arena, t *types.Type, mask []uint8, offsets []uint32) *vector.Vector {
	out := vector.Zeros[uint32](a, len(offsets)-1)
	for row := range out {
		for at := offsets[row]; at < offsets[row+1] && out[row] == 0; at++ {
			out[row] = uint32(mask[at]) * (at - offsets[row] + 1)
		}
	}
	return scalar.Store(a, t, out)
}

// search compares all elements of a block with their rows' values at once.
func search(t *types.Type, summarise summary, update tally) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		list := c.Arg(0)
		if list.Type.Kind == types.Map {
			list = c.Apply("mapKeys", list)
		}
		elem, wanted := list.Type.Elem(), c.Arg(1)
		if elem.Kind == types.Nothing && !elem.Nullable {
			return scalar.ConstantInt(t, 0)
		}
		if list.Const != nil && wanted.Const == nil {
			if bound, ok := searchConstant(c, t, update, list); ok {
				return bound
			}
		}
		if !elem.IsNumber() || !wanted.Type.IsNumber() {
			c.Common(functions.Arg{Type: elem.NotNull()}, functions.Arg{Type: wanted.Type.NotNull()})
		}
		matches := matcher(c, elem, wanted.Arg)
		return c.Return(c.Derive(t, func(a *vector.Arena, values scalar.Args) *vector.Vector {
			lists, needles := values[0], values[1]
			if wanted.Const == nil {
				needles = needles.Take(a, vector.Parents(a, lists.Offsets))
			}
			if mask := matches(a, lists.Children[0], needles); !c.Failed() {
				return summarise(a, t, mask, lists.Offsets)
			}
			return nil
		}, list, wanted))
	}
}

// matcher compares elements with needles. Against a constant, a dictionary's entries are compared only once.
func matcher(c *scalar.Call, elem *types.Type, wanted functions.Arg) func(a *vector.Arena, elements, needles *vector.Vector) []uint8 {
	function := "isNotDistinctFrom"
	if (!wanted.Type.Nullable || wanted.Const != nil && !wanted.Const.IsNull(0)) && elem.Kind != types.Tuple {
		function = "equals"
	}
	equals, err := functions.Compose(c.Query, function, functions.Arg{Type: elem}, wanted)
	c.Check(err)
	compare := func(a *vector.Arena, elements, needles *vector.Vector) []uint8 {
		if wanted.Const != nil {
			needles = vector.NewConstant(a, wanted.Const, elements.Len)
		}
		result, err := equals.Run(a, scalar.Args{elements, needles}, elements.Len)
		if !c.Check(err) {
			return nil
		}
		return result.Truth(a)
	}
	var base *vector.Vector
	var baseMatches []uint8
	return func(a *vector.Arena, elements, needles *vector.Vector) []uint8 {
		if wanted.Const == nil || elements.Encoding != vector.Dictionary || elements.Base != base && elements.Base.Len > 16*elements.Len {
			return compare(a, elements, needles)
		}
		if elements.Base != base {
			if baseMatches = compare(nil, elements.Base, nil); c.Failed() {
				return nil
			}
			base = elements.Base
		}
		mask := vector.Alloc[uint8](a, elements.Len)
		simd.Gather(mask, baseMatches, elements.Codes)
		return mask
	}
}

// searchConstant looks values up in a constant array through a hash table.
func searchConstant(c *scalar.Call, t *types.Type, update tally, list scalar.Term) (_ scalar.Bound, ok bool) {
	common, err := types.Common(list.Type.Elem(), c.Type(1))
	if err != nil || common.IsFloat() {
		return scalar.Bound{}, false
	}
	elements, err := functions.Cast(c.Query, list.Const.Children[0], common)
	if err != nil {
		return scalar.Bound{}, false
	}
	table := hashing.New([]*types.Type{common}, nil)
	ids := table.Insert(nil, scalar.Args{elements})
	answers, cursor := make([]uint64, table.Len()+1), table.Cursor() // the last is for a value that is missing
	for i, id := range ids {
		answers[id] = update(answers[id], i)
	}
	return c.Return(c.Derive(t, func(a *vector.Arena, values scalar.Args) *vector.Vector {
		out, found := vector.Alloc[uint64](a, values[0].Len), cursor.Find(a, values)
		simd.Distances(found, found, 0, uint32(table.Len()))
		simd.Gather(out, answers, found)
		return scalar.Store(a, t, out)
	}, c.Cast(c.Arg(1), common))), true
}
