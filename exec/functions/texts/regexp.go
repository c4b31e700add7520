package texts

import (
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/pattern"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	searching.Add("match REGEXP_MATCHES", "string|enum, string", "Tells whether a regular expression matches anywhere.", func(c *scalar.Call) scalar.Bound {
		return filterBy(c, false, func(text string) (pattern.Filter, error) {
			r, err := pattern.Compile(text)
			return r.Filter, err
		})
	}, scalar.AnyCase)
	searching.Add("extract", "string, const string", "Gives the first match, or its first group.", func(c *scalar.Call) scalar.Bound {
		r := compile(c, c.Text(1, ""))
		return c.Cut(func(s []byte, _ scalar.Args, _ int) []byte { return pattern.Group(s, r.Find(s, 0), min(r.Groups(), 1)) })
	})
	searching.Add("regexpExtract REGEXP_EXTRACT REGEXP_SUBSTR", "string, const string, Int64?", "Gives a group, by default the first, of the first match.", regexpExtract, scalar.AnyCase)
	searching.Add("extractAll", "string, const string", "Gives every match, or its first group.", func(c *scalar.Call) scalar.Bound {
		r := compile(c, c.Text(1, ""))
		return c.Split(0, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
			for match := r.Find(s, 0); match != nil && match[1] > match[0]; match = r.Find(s, match[1]) {
				emit(pattern.Group(s, match, min(r.Groups(), 1)))
			}
		})
	})
	searching.Add("extractGroups", "string, const string", "Gives the groups of the first match.", func(c *scalar.Call) scalar.Bound {
		r := compileWithGroups(c)
		return c.Split(0, func(s []byte, _ scalar.Args, _ int, emit func([]byte)) {
			for group, match := 1, r.Find(s, 0); match != nil && group <= r.Groups(); group++ {
				emit(pattern.Group(s, match, group))
			}
		})
	})
	searching.Add("extractAllGroupsVertical extractAllGroups", "string, const string", "Gives an array of groups for each match.", allGroups(false))
	searching.Add("extractAllGroupsHorizontal", "string, const string", "Gives an array of matches for each group.", allGroups(true))
	for name, flags := range map[string]string{"countMatches": "", "countMatchesCaseInsensitive": "(?i)"} {
		searching.Add(name, "string, const string", "Counts the matches that are not empty.", func(c *scalar.Call) scalar.Bound {
			r := compile(c, flags+c.Text(1, ""))
			return scalar.Measure(func(s []byte) (count uint64) {
				for match := r.Find(s, 0); match != nil; match = nextMatch(r, s, match) {
					count += uint64(min(match[1]-match[0], 1))
				}
				return count
			})(c)
		})
	}
	addMultiMatch()
	family.Add("regexpQuoteMeta", "string", "Escapes the characters that are special in a regular expression.", scalar.Rewrite(func(out, s []byte) []byte {
		for _, b := range s {
			if strings.IndexByte("\x00\\|()^$.[]?*+{:-", b) >= 0 {
				out = append(out, '\\')
			}
			out = append(out, b)
		}
		return out
	}))
}

// compile returns an expression that matches nothing after an error.
func compile(c *scalar.Call, expression string) *pattern.Regexp {
	r, err := pattern.Compile(expression)
	if !c.Check(err) {
		r, _ = pattern.Compile(`\b\B`)
	}
	return r
}

func compileWithGroups(c *scalar.Call) *pattern.Regexp {
	r := compile(c, c.Text(1, ""))
	if r.Groups() == 0 {
		c.Fail(fault.BadArguments, "the regular expression has no group")
	}
	return r
}

// nextMatch moves on by one character after an empty match.
func nextMatch(r *pattern.Regexp, s []byte, match []int) []int {
	next := match[1]
	if match[0] == len(s) {
		return nil
	} else if match[0] == next {
		next += max(skipCharacters(s[next:], 1), 1)
	}
	return r.Find(s, next)
}

func regexpExtract(c *scalar.Call) scalar.Bound {
	r := compile(c, c.Text(1, ""))
	return c.Cut(func(s []byte, args scalar.Args, row int) []byte {
		group := scalar.IntOr(args, 2, row, int64(min(r.Groups(), 1)))
		if group < 0 || group > int64(r.Groups()) {
			c.Fail(fault.BadArguments, "the regular expression has no group %d", group)
			return nil
		}
		return pattern.Group(s, r.Find(s, 0), int(group))
	})
}

func allGroups(byGroup bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		r := compileWithGroups(c)
		var matches [][]int
		return c.BuildArray(types.ArrayOf(scalar.String), func(b *vector.Builder, args scalar.Args, row int) {
			s := args[0].Bytes(row)
			matches = matches[:0]
			for match := r.Find(s, 0); match != nil; match = nextMatch(r, s, match) {
				matches = append(matches, slices.Clone(match))
			}
			outer, inner := len(matches), r.Groups()
			if byGroup {
				outer, inner = inner, outer
			}
			for i := range outer {
				for j := range inner {
					if byGroup {
						b.Child(0).AppendBytes(pattern.Group(s, matches[j], i+1))
					} else {
						b.Child(0).AppendBytes(pattern.Group(s, matches[i], j+1))
					}
				}
				b.EndNested()
			}
		})
	}
}

func addMultiMatch() {
	// matching gives the indices, from 1, of the expressions that match a row, ordered by where their matches end.
	matching := func(c *scalar.Call) func(args scalar.Args, row int) []uint64 {
		var expressions []*pattern.Regexp
		for i, list := 0, c.Const(1).Children[0]; i < list.Len; i++ {
			expressions = append(expressions, compile(c, list.Text(i)))
		}
		var indices []uint64
		ends := make([]int, len(expressions)+1)
		return func(args scalar.Args, row int) []uint64 {
			indices = indices[:0]
			for i, r := range expressions {
				if match := r.Find(args[0].Bytes(row), 0); match != nil {
					indices, ends[i+1] = append(indices, uint64(i+1)), match[1]
				}
			}
			slices.SortStableFunc(indices, func(i, j uint64) int { return ends[i] - ends[j] })
			return indices
		}
	}
	searching.Add("multiMatchAny", "string, const strings", "Tells whether any of several regular expressions matches.", func(c *scalar.Call) scalar.Bound {
		indices := matching(c)
		return c.Test(func(args scalar.Args, row int) bool { return len(indices(args, row)) > 0 })
	})
	searching.Add("multiMatchAnyIndex", "string, const strings", "Gives the index of one that matches, or 0.", func(c *scalar.Call) scalar.Bound {
		return c.Return(c.Apply("arrayElement", c.Apply("multiMatchAllIndices", c.Terms(0)...), scalar.IntLiteral(scalar.UInt8, 1)))
	})
	searching.Add("multiMatchAllIndices", "string, const strings", "Gives the indices of all that match.", func(c *scalar.Call) scalar.Bound {
		indices := matching(c)
		return c.BuildArray(scalar.UInt64, func(b *vector.Builder, args scalar.Args, row int) {
			for _, index := range indices(args, row) {
				vector.Append(b, index)
			}
		})
	})
}
