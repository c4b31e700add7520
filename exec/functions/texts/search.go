package texts

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"floegate/exec/functions/scalar"
	"floegate/exec/pattern"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const searching scalar.Family = "Searching strings"

// variant is one of the four forms that most searching functions come in.
type variant struct {
	alphabet
	name, note string
	// fold appends text in one case, with as many units. It is nil if case matters.
	fold func(out, s []byte) []byte
}

func foldCharacters(out, s []byte) []byte {
	if isASCII(s) || !utf8.Valid(s) {
		return appendLower(out, s)
	}
	for _, r := range string(s) {
		out = utf8.AppendRune(out, unicode.ToLower(r))
	}
	return out
}

func init() {
	for _, v := range []variant{
		{inBytes, "", ".", nil},
		{inBytes, "CaseInsensitive", ", ignoring ASCII case.", appendLower},
		{inCharacters, "UTF8", ", counting characters.", nil},
		{inCharacters, "CaseInsensitiveUTF8", ", counting characters and ignoring case.", foldCharacters},
	} {
		v.addSingle()
		v.addMultiple()
	}
	searching.Add("locate", "string, string, integer?", "Is position, with the needle first.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("position", append([]scalar.Term{c.Arg(1), c.Arg(0)}, c.Terms(2)...)...))
	}, scalar.AnyCase)
	searching.Add("instr", "string, string, integer?", "Is positionCaseInsensitive.", scalar.SameAs("positionCaseInsensitive"), scalar.AnyCase)
	searching.Add("like", "string|enum, string, const string?", "Is `s LIKE pattern`, with an optional ESCAPE character.", like(false, "like"))
	searching.Add("notLike", "string|enum, string, const string?", "Is `s NOT LIKE pattern`.", like(false, "notLike"))
	searching.Add("ilike", "string|enum, string, const string?", "Is `s ILIKE pattern`, which ignores case.", like(true, "like"))
	searching.Add("notILike", "string|enum, string, const string?", "Is `s NOT ILIKE pattern`.", like(true, "notLike"))
	searching.Add("hasToken", "string, const string", "Tells whether a word stands between separators or the ends.", hasToken)
	searching.Add("hasTokenCaseInsensitive", "string, const string", "Is hasToken, ignoring ASCII case.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("hasToken", c.Apply("lower", c.Arg(0)), c.Apply("lower", c.Arg(1))))
	})
}

// folder returns a function that folds text into a buffer of its own.
func (v variant) folder() func(s []byte) []byte {
	var buffer []byte
	return func(s []byte) []byte {
		if v.fold == nil {
			return s
		}
		buffer = v.fold(buffer[:0], s)
		return buffer
	}
}

// pair defines a function of a haystack, a needle and an optional start, from 1.
func pair[T types.Number](v variant, compute func(haystack, needle []byte, start int64) T) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if v.fold == nil && !c.Has(2) {
			return scalar.Rows(c, func(args scalar.Args, row int) T { return compute(args[0].Bytes(row), args[1].Bytes(row), 1) })
		}
		haystack, needle := v.folder(), v.folder()
		return scalar.Rows(c, func(args scalar.Args, row int) T {
			return compute(haystack(args[0].Bytes(row)), needle(args[1].Bytes(row)), max(scalar.IntOr(args, 2, row, 1), 1))
		})
	}
}

func (v variant) position(haystack, needle []byte, start int64) uint64 {
	from := v.skip(haystack, start-1)
	at := simd.Index(haystack[from:], needle)
	if at < 0 || from == len(haystack) && start > int64(v.length(haystack))+1 {
		return 0
	}
	return uint64(v.length(haystack[:from+at]) + 1)
}

// bindPosition finds a constant needle's rows in one search of the block, and only then its place in each.
func (v variant) bindPosition(c *scalar.Call) scalar.Bound {
	switch {
	case c.Args[1].Const == nil || c.Has(2) || v.fold != nil && v.suffix != "":
		return pair(v, v.position)(c)
	case v.fold != nil:
		return c.Return(c.Apply("position", c.Apply("lower", c.Arg(0)), c.Apply("lower", c.Arg(1))))
	}
	needles := [][]byte{c.Const(1).Bytes(0)}
	return c.Block(scalar.UInt64, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		mask, out := vector.Alloc[uint8](a, rows), vector.Zeros[uint64](a, rows)
		pattern.ContainsAny(mask, args[0], needles)
		for _, row := range vector.Select(a, mask) {
			s := args[0].Bytes(int(row))
			out[row] = uint64(v.length(s[:bytes.Index(s, needles[0])]) + 1)
		}
		return scalar.Wrap(a, scalar.UInt64, out)
	})
}

func containsAnyConstant(c *scalar.Call) scalar.Bound {
	var needles [][]byte
	for i, list := 0, c.Const(1).Children[0]; i < list.Len; i++ {
		needles = append(needles, []byte(list.Text(i)))
	}
	return c.Encoded(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		result, mask := vector.Make[uint8](a, scalar.UInt8, rows)
		pattern.ContainsAny(mask, args[0].Unwrap(a), needles)
		return result
	})
}

func (v variant) addSingle() {
	searching.Add("position"+v.name, "string|enum, string, integer?", "Gives where a needle first is, from 1, or 0"+v.note, v.bindPosition, scalar.AnyCase)
	searching.Add("countSubstrings"+v.name, "string, string, integer?", "Counts the needles that do not overlap"+v.note, pair(v, func(haystack, needle []byte, start int64) uint64 {
		return uint64(bytes.Count(haystack[v.skip(haystack, start-1):], needle) * min(len(needle), 1))
	}), scalar.AnyCase)
	searching.Add("hasSubsequence"+v.name, "string, string", "Tells whether a needle's units all occur, in order"+v.note, pair(v, func(haystack, needle []byte, _ int64) uint8 {
		found := true
		for found && len(needle) > 0 {
			size := max(v.skip(needle, 1), 1)
			_, haystack, found = bytes.Cut(haystack, needle[:size])
			needle = needle[size:]
		}
		return simd.Bit(found)
	}), scalar.AnyCase)
	for name, has := range map[string]func(s, part []byte) bool{"startsWith": bytes.HasPrefix, "endsWith": bytes.HasSuffix} {
		searching.Add(name+v.name, "string|array, string|array", "Tells whether one value has another at that end"+v.note, func(c *scalar.Call) scalar.Bound {
			if prefix := c.Args[1].Const; name == "startsWith" && v.fold == nil && prefix != nil && c.Type(0).IsString() && c.Type(1).IsString() {
				return filterBy(c, false, func(string) (pattern.Filter, error) {
					return func(mask []uint8, column *vector.Vector) { pattern.HasPrefix(mask, column, prefix.Bytes(0)) }, nil
				})
			} else if c.Type(0).IsString() && c.Type(1).IsString() {
				return pair(v, func(s, part []byte, _ int64) uint8 { return simd.Bit(has(s, part)) })(c)
			}
			size, offset := c.Apply("length", c.Arg(1)), scalar.IntLiteral(scalar.UInt8, 1)
			if name == "endsWith" {
				offset = c.Apply("negate", size)
			}
			return c.Return(c.Apply("equals", c.Apply("arraySlice", c.Arg(0), offset, size), c.Arg(1)))
		})
	}
}

// positions returns a function that gives where each of a row's needles is. It reuses its result.
func (v variant) positions() func(args scalar.Args, row int) []uint64 {
	var found []uint64
	foldHaystack, foldNeedle := v.folder(), v.folder()
	return func(args scalar.Args, row int) []uint64 {
		haystack := foldHaystack(args[0].Bytes(row))
		found = found[:0]
		for at, end := scalar.Span(args[1], row); at < end; at++ {
			found = append(found, v.position(haystack, foldNeedle(args[1].Children[0].Bytes(at)), 1))
		}
		return found
	}
}

func (v variant) addMultiple() {
	add := func(name, doc string, t *types.Type, summarise func(positions []uint64) uint64) {
		searching.Add(name+v.name, "string, strings", doc+v.note, func(c *scalar.Call) scalar.Bound {
			if name == "multiSearchAny" && v.fold == nil && c.Args[1].Const != nil {
				return containsAnyConstant(c)
			}
			positions := v.positions()
			return scalar.RowsOf(c, t, func(args scalar.Args, row int) uint64 { return summarise(positions(args, row)) })
		})
	}
	firstIndex := func(positions []uint64) uint64 {
		return uint64(slices.IndexFunc(positions, func(position uint64) bool { return position > 0 }) + 1)
	}
	add("multiSearchAny", "Tells whether any needle occurs", scalar.UInt8, func(positions []uint64) uint64 { return min(firstIndex(positions), 1) })
	add("multiSearchFirstIndex", "Gives the index of the first needle that occurs", scalar.UInt64, firstIndex)
	add("multiSearchFirstPosition", "Gives the first position of any needle", scalar.UInt64, func(positions []uint64) (first uint64) {
		for _, position := range positions {
			first = min(first-1, position-1) + 1 // 0 wraps round to the greatest
		}
		return first
	})
	searching.Add("multiSearchAllPositions"+v.name, "string, strings", "Gives the position of each needle"+v.note, func(c *scalar.Call) scalar.Bound {
		positions := v.positions()
		return c.BuildArray(scalar.UInt64, func(b *vector.Builder, args scalar.Args, row int) {
			for _, position := range positions(args, row) {
				vector.Append(b, position)
			}
		})
	})
}
