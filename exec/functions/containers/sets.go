package containers

import (
	"bytes"
	"cmp"
	"slices"

	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// numbering gives the distinct elements of one row the numbers 0, 1, 2... in order of appearance.
type numbering struct {
	// keys holds the distinct elements' keys end to end, and starts where each begins.
	keys   []byte
	starts []int
	// index takes over from scanning once there are more than a few.
	index map[string]int
}

func (n *numbering) reset() { n.keys, n.starts, n.index = n.keys[:0], append(n.starts[:0], 0), nil }

func (n *numbering) count() int { return len(n.starts) - 1 }

func (n *numbering) key(number int) []byte { return n.keys[n.starts[number]:n.starts[number+1]] }

// of returns the number of the elements at one position of several lists, and whether it is new.
func (n *numbering) of(at int, lists ...*vector.Vector) (number int, isNew bool) {
	const few = 16
	count, end := n.count(), len(n.keys)
	for _, list := range lists {
		n.keys = list.Children[0].AppendKey(n.keys, at)
	}
	number, known := n.index[string(n.keys[end:])]
	for i := 0; i < count && !known && n.index == nil; i++ {
		number, known = i, bytes.Equal(n.key(i), n.keys[end:])
	}
	if known {
		n.keys = n.keys[:end]
		return number, false
	}
	if n.starts = append(n.starts, len(n.keys)); count == few {
		n.index = map[string]int{}
	}
	for n.index != nil && len(n.index) <= count {
		next := len(n.index)
		n.index[string(n.key(next))] = next
	}
	return count, true
}

// load starts again with the elements of one row, and returns how many are distinct.
func (n *numbering) load(row int, lists ...*vector.Vector) int {
	n.reset()
	for at, end := scalar.Span(lists[0], row); at < end; at++ {
		n.of(at, lists...)
	}
	return n.count()
}

func init() {
	arrays.Add("arrayUniq", "array, array...", "Counts the distinct elements, or tuples of elements.", func(c *scalar.Call) scalar.Bound {
		return c.Block(scalar.UInt32, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
			var seen numbering
			result, out := vector.Make[uint32](a, scalar.UInt32, rows)
			for row, aligned := 0, sameSizes(c, args); row < rows && aligned; row++ {
				out[row] = uint32(seen.load(row, args...))
			}
			return result
		})
	})
	arrays.Add("arrayDistinct", "array", "Keeps the first of each element that is not NULL.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("arrayIntersect", withoutNulls(c, c.Arg(0))))
	})
	arrays.Add("arrayEnumerate", "array", "Gives 1, 2... up to an array's length.", func(c *scalar.Call) scalar.Bound {
		return c.BuildArray(scalar.UInt32, func(b *vector.Builder, args scalar.Args, row int) {
			for i := range args[0].Offsets[row+1] - args[0].Offsets[row] {
				vector.Append(b, i+1)
			}
		})
	})
	arrays.Add("arrayEnumerateUniq", "array, array...", "Numbers each element among those that equal it.", enumerate(func(_, occurrence int) int { return occurrence }))
	arrays.Add("arrayEnumerateDense", "array, array...", "Numbers the distinct elements in order of appearance.", enumerate(func(number, _ int) int { return number + 1 }))
	arrays.Add("arrayIntersect", "array, array...", "Gives the distinct elements that every array has.", intersect)
	addPairs()
}

func enumerate(of func(number, occurrence int) int) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		var seen numbering
		var occurrences []int
		return c.BuildArray(scalar.UInt32, func(b *vector.Builder, args scalar.Args, row int) {
			if row == 0 && !sameSizes(c, args) {
				return
			}
			from, to := scalar.Span(args[0], row)
			seen.reset()
			occurrences = append(occurrences[:0], make([]int, to-from)...)
			for at := from; at < to; at++ {
				number, _ := seen.of(at, args...)
				occurrences[number]++
				b.AppendInt(int64(of(number, occurrences[number])))
			}
		})
	}
}

// common keeps the distinct elements of the first array that all the others have.
func common(c *scalar.Call) scalar.Bound {
	var seen numbering
	var having []int // for each number, how many arrays in a row have it
	return pick(c, 0, func(picked []uint32, from, to int, args scalar.Args, row int) []uint32 {
		seen.reset()
		start := len(picked)
		picked = appendIf(picked, from, to, func(at int) bool { _, isNew := seen.of(at, args[0]); return isNew })
		having = append(having[:0], make([]int, len(picked)-start)...)
		for i, list := range args[1:] {
			for at, end := scalar.Span(list, row); at < end; at++ {
				if number, _ := seen.of(at, list); number < len(having) && having[number] == i {
					having[number]++
				}
			}
		}
		kept := picked[:start]
		for number, at := range picked[start:] {
			if having[number] == len(args)-1 {
				kept = append(kept, at)
			}
		}
		return kept
	})
}

// intersect has the narrowest of the element types, since every result fits that.
func intersect(c *scalar.Call) scalar.Bound {
	elems := elementTypes(c.Args)
	narrowest := slices.MinFunc(elems, func(x, y *types.Type) int {
		if x.IsFloat() != y.IsFloat() || x.Kind == types.Nothing || y.Kind == types.Nothing {
			return int(x.Kind) - int(y.Kind)
		}
		return cmp.Or(x.Layout().Width()-y.Layout().Width(), int(x.Kind)-int(y.Kind))
	})
	t := types.ArrayOf(narrowest.WithNullable(!slices.ContainsFunc(elems, func(t *types.Type) bool { return !t.Nullable })))
	if narrowest.Kind == types.Nothing {
		return scalar.Bound{Constant: vector.Default(t)}
	}
	terms, supertype := c.Terms(0), c.Common(c.Args...)
	if slices.ContainsFunc(c.Args, func(arg functions.Arg) bool { return !arg.Type.Equal(supertype) }) {
		for i, term := range terms {
			terms[i] = c.Cast(term, supertype)
		}
		return c.Return(c.Cast(c.Apply("arrayIntersect", terms...), t))
	}
	return common(c)
}

func addPairs() {
	// add registers a function of two arrays of one type.
	add := func(name, doc string, bind func(c *scalar.Call, seen *numbering) scalar.Bound) {
		arrays.Add(name, "array, array", doc, func(c *scalar.Call) scalar.Bound {
			if bound, needed := c.Unify(); needed {
				return bound
			}
			return bind(c, &numbering{})
		})
	}
	for name, connective := range map[string]string{"hasAll": "and", "hasAny": "or"} {
		all := name == "hasAll"
		add(name, "Tells whether an array has that much of another's elements.", func(c *scalar.Call, seen *numbering) scalar.Bound {
			if wanted := c.Args[1].Const; wanted != nil && wanted.Children[0].Len > 1 && wanted.Children[0].Len <= 8 && !c.Type(1).Elem().IsFloat() {
				var tests []scalar.Term
				for i := range wanted.Children[0].Len {
					tests = append(tests, c.Apply("has", c.Arg(0), scalar.Literal(wanted.Children[0].Slice(nil, i, i+1).Clone())))
				}
				return c.Return(c.Apply(connective, tests...))
			}
			return c.Test(func(args scalar.Args, row int) bool {
				known := seen.load(row, args[0])
				for at, end := scalar.Span(args[1], row); at < end; at++ {
					if number, _ := seen.of(at, args[1]); number < known != all {
						return !all
					}
				}
				return all
			})
		})
	}
	add("hasSubstr", "Tells whether an array has another as a run of its elements.", func(c *scalar.Call, _ *numbering) scalar.Bound {
		return c.Test(func(args scalar.Args, row int) bool {
			first, last := scalar.Span(args[1], row)
			for start, end := scalar.Span(args[0], row); start+last-first <= end; start++ {
				at := first
				for at < last && vector.Compare(args[0].Children[0], start+at-first, args[1].Children[0], at) == 0 {
					at++
				}
				if at == last {
					return true
				}
			}
			return false
		})
	})
	add("arrayExcept", "Drops the elements that another array has.", func(c *scalar.Call, seen *numbering) scalar.Bound {
		return pick(c, 0, func(picked []uint32, from, to int, args scalar.Args, row int) []uint32 {
			unwanted := seen.load(row, args[1])
			return appendIf(picked, from, to, func(at int) bool { number, _ := seen.of(at, args[0]); return number >= unwanted })
		})
	})
	add("arrayJaccardIndex", "Gives the size of the intersection over that of the union.", func(c *scalar.Call, _ *numbering) scalar.Bound {
		size := func(function string) scalar.Term { return c.Apply("arrayUniq", c.Apply(function, c.Terms(0)...)) }
		return c.Return(c.Apply("divide", size("arrayIntersect"), size("arrayConcat")))
	})
}
