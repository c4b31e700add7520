package containers

import (
	"math/rand/v2"
	"slices"

	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// picker appends the positions of the elements that make up one row's result. The row's own lie from from to to.
// A position may be absent, which stands for the default value.
type picker func(picked []uint32, from, to int, args scalar.Args, row int) []uint32

// pick returns a function whose result is made of the elements of one list argument, whatever their type.
func pick(c *scalar.Call, arg int, choose picker) scalar.Bound {
	t := c.Type(arg)
	return c.Block(t, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		list := args[arg]
		offsets, picked := vector.Zeros[uint32](a, rows+1), vector.Alloc[uint32](a, list.Children[0].Len)[:0]
		for row := 0; row < rows && c.RoomForElements(len(picked), 0); row++ {
			from, to := scalar.Span(list, row)
			picked = choose(picked, from, to, args, row)
			offsets[row+1] = uint32(len(picked))
		}
		return vector.NewList(a, t, offsets, takeOrDefault(a, t.Elem(), list.Children[0], picked))
	})
}

// pickGroups is pick for a result that is an array of arrays, each of which is a range of the row's elements.
func pickGroups(c *scalar.Call, arg int, choose func(from, to int, args scalar.Args, row int, emit func(from, to int))) scalar.Bound {
	return c.BuildArray(c.Type(arg), func(b *vector.Builder, args scalar.Args, row int) {
		from, to := scalar.Span(args[arg], row)
		choose(from, to, args, row, func(from, to int) {
			if c.RoomForElements(b.Child(0).Len(), uint64(to-from)) {
				b.Child(0).AppendRange(args[arg].Children[0], from, to)
				b.EndNested()
			}
		})
	})
}

func appendRange(picked []uint32, from, to int) []uint32 {
	for at := from; at < to; at++ {
		picked = append(picked, uint32(at))
	}
	return picked
}

func appendIf(picked []uint32, from, to int, wanted func(at int) bool) []uint32 {
	for at := from; at < to; at++ {
		if wanted(at) {
			picked = append(picked, uint32(at))
		}
	}
	return picked
}

func init() {
	add := func(names, signature, doc string, choose picker) {
		arrays.Add(names, signature, doc, func(c *scalar.Call) scalar.Bound { return pick(c, 0, choose) })
	}
	add("arrayReverse", "array", "Reverses an array.", func(picked []uint32, from, to int, _ scalar.Args, _ int) []uint32 {
		picked = appendRange(picked, from, to)
		slices.Reverse(picked[len(picked)-(to-from):])
		return picked
	})
	add("arrayPopBack", "array", "Drops the last element.", func(picked []uint32, from, to int, _ scalar.Args, _ int) []uint32 {
		return appendRange(picked, from, to-1)
	})
	add("arrayPopFront", "array", "Drops the first element.", func(picked []uint32, from, to int, _ scalar.Args, _ int) []uint32 {
		return appendRange(picked, from+1, to)
	})
	add("arrayCompact", "array", "Drops each element that equals the one before it.", func(picked []uint32, from, to int, args scalar.Args, _ int) []uint32 {
		elements := args[0].Children[0]
		return appendIf(picked, from, to, func(at int) bool { return at == from || vector.Compare(elements, at, elements, at-1) != 0 })
	})
	for name, sign := range map[string]int64{"Left": 1, "Right": -1} {
		add("arrayRotate"+name, "array, Int64", "Rotates the elements that way.", func(picked []uint32, from, to int, args scalar.Args, row int) []uint32 {
			size := int64(max(to-from, 1))
			first := from + int((sign*args[1].Int(row)%size+size)%size)
			return appendRange(appendRange(picked, first, to), from, first)
		})
		arrays.Add("arrayShift"+name, "array, Int64, any?", "Shifts the elements that way, filling with a value or the default.", padded(func(size, by int) (int, int) {
			return int(sign) * max(min(by, size), -size), size
		}), scalar.SeesNulls)
	}
	arrays.Add("arrayResize", "array, Int64, any?", "Cuts or fills an array to a size, on the left if that is negative.", padded(func(size, wanted int) (int, int) {
		if wanted < 0 {
			return size + wanted, -wanted
		}
		return 0, wanted
	}), scalar.SeesNulls)
	arrays.Add("arraySlice", "array, integer, integer?", "Gives elements from an offset (from 1, or from the end if negative), up to a length.", func(c *scalar.Call) scalar.Bound {
		return pick(c, 0, slice)
	}, scalar.SeesNulls)
	arrays.Add("arrayShingles", "array, Int64", "Gives every run of that many elements.", func(c *scalar.Call) scalar.Bound {
		return pickGroups(c, 0, func(from, to int, args scalar.Args, row int, emit func(from, to int)) {
			for size := int(args[1].Int(row)); size > 0 && size <= to-from; from++ {
				emit(from, from+size)
			}
		})
	})
	arrays.Add("arrayShuffle", "array", "Puts the elements in a random order.", func(c *scalar.Call) scalar.Bound {
		return pick(c, 0, func(picked []uint32, from, to int, _ scalar.Args, _ int) []uint32 {
			picked = appendRange(picked, from, to)
			own := picked[len(picked)-(to-from):]
			rand.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
			return picked
		})
	}, scalar.Volatile)
	addJoiners()
}

func slice(picked []uint32, from, to int, args scalar.Args, row int) []uint32 {
	const farthest = 1 << 40
	value := func(i int, absent int) int {
		if i >= len(args) || args[i].IsNull(row) {
			return absent
		}
		return int(max(min(args[i].Float(row), farthest), -farthest))
	}
	offset, length := value(1, 1), value(2, farthest)
	start := from + offset - 1
	if offset <= 0 {
		start = to + offset
	}
	if length < 0 {
		return appendRange(picked, max(start, from), to+length)
	}
	return appendRange(picked, max(start, from), min(start+length, to))
}

// padded defines a function that gives a window on an array, with a filler wherever that lies outside it.
func padded(window func(size, amount int) (start, length int)) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		elem := c.Type(0).Elem()
		if c.Has(2) {
			elem = c.Common(c.Field(c.Arg(0), 0).Arg, c.Args[2])
			if bound, needed := c.Convert(types.ArrayOf(elem), nil, elem); needed {
				return bound
			}
		}
		return c.BuildArray(elem, func(b *vector.Builder, args scalar.Args, row int) {
			from, to := scalar.Span(args[0], row)
			start, length := window(to-from, int(args[1].Int(row)))
			for at := from + start; c.RoomForElements(b.Len(), uint64(length)) && length > 0; at, length = at+1, length-1 {
				switch {
				case from <= at && at < to:
					b.AppendRow(args[0].Children[0], at)
				case len(args) > 2:
					b.AppendRow(args[2], row)
				default:
					b.AppendDefault()
				}
			}
		})
	}
}

func concatenate(c *scalar.Call) scalar.Bound {
	if bound, needed := c.Unify(); needed {
		return bound
	}
	return c.Block(c.Type(0), func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		all := vector.NewBuilder(c.Type(0).Elem(), nil)
		for _, list := range args {
			all.Append(list.Children[0])
		}
		offsets, picked := vector.Zeros[uint32](a, rows+1), vector.Alloc[uint32](a, all.Len())[:0]
		for row := range rows {
			before := 0
			for _, list := range args {
				from, to := scalar.Span(list, row)
				picked, before = appendRange(picked, before+from, before+to), before+list.Children[0].Len
			}
			offsets[row+1] = uint32(len(picked))
		}
		return vector.NewList(a, c.Type(0), offsets, all.Vector().Take(a, picked))
	})
}

func addJoiners() {
	arrays.Add("arrayConcat", "array, array...", "Joins arrays.", concatenate)
	arrays.Add("arrayPushBack", "array, any", "Adds an element at the end.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("arrayConcat", c.Arg(0), c.Apply("array", c.Arg(1))))
	}, scalar.SeesNulls)
	arrays.Add("arrayPushFront", "array, any", "Adds an element at the start.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("arrayConcat", c.Apply("array", c.Arg(1)), c.Arg(0)))
	}, scalar.SeesNulls)
	arrays.Add("arrayFlatten flatten", "array", "Joins nested arrays into one, at any depth.", func(c *scalar.Call) scalar.Bound {
		t := c.Type(0)
		for t.Elem().Kind == types.Array {
			t = t.Elem()
		}
		return c.Block(t, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
			offsets, elements := slices.Clone(args[0].Offsets), args[0].Children[0]
			for ; elements.Type.Kind == types.Array; elements = elements.Children[0] {
				for i, offset := range offsets {
					offsets[i] = elements.Offsets[offset]
				}
			}
			return vector.NewList(a, t, offsets, elements)
		})
	}, scalar.AnyCase)
	arrays.Add("arrayZipUnaligned", "array, array...", "Is arrayZip, filling shorter arrays with NULL.", func(c *scalar.Call) scalar.Bound {
		lists, longest := c.Terms(0), c.Apply("length", c.Arg(0))
		for _, list := range lists {
			longest = c.Apply("greatest", longest, c.Apply("length", list))
		}
		for i, list := range lists {
			lists[i] = c.Apply("arrayResize", list, longest, scalar.Literal(vector.Default(types.Null)))
		}
		return c.Return(c.Apply("arrayZip", lists...))
	})
}
