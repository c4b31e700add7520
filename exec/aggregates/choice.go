package aggregates

import (
	"bytes"
	"math"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(
		Function{Name: "any", Aliases: []string{"any_value", "first_value"}, AnyCase: true, MinArgs: 1, MaxArgs: 1,
			Bind: first.bind, Doc: "Gives the first value met."},
		Function{Name: "anyLast", Aliases: []string{"last_value"}, AnyCase: true, MinArgs: 1, MaxArgs: 1,
			Bind: last.bind, Doc: "Gives the last value met."},
		Function{Name: "any_respect_nulls", Aliases: []string{"anyRespectNulls", "first_value_respect_nulls"},
			MinArgs: 1, MaxArgs: 1, SeesNulls: true, Bind: first.bind, Doc: "Gives the first value met, even NULL."},
		Function{Name: "anyLast_respect_nulls", Aliases: []string{"anyLastRespectNulls", "last_value_respect_nulls"},
			MinArgs: 1, MaxArgs: 1, SeesNulls: true, Bind: last.bind, Doc: "Gives the last value met, even NULL."},
		Function{Name: "argMin", Aliases: []string{"min_by"}, MinArgs: 2, MaxArgs: 2, Bind: least.bind,
			Doc: "Gives the first argument from the row where the second is least."},
		Function{Name: "argMax", Aliases: []string{"max_by"}, MinArgs: 2, MaxArgs: 2, Bind: greatest.bind,
			Doc: "Gives the first argument from the row where the second is greatest."},
	)
}

// choice is a rule for keeping one row of a group. It judges by the last argument, and the result is the first.
type choice uint8

const (
	first choice = iota
	last
	least
	greatest
)

func (rule choice) bind(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
	partial := types.TupleOf(types.Of(types.UInt8), types.TupleOf(args...))
	return Bound{Type: args[0], Partial: partial, New: func(account *memory.Account) State {
		c := &chosen{rule: rule, partial: partial, account: account}
		c.kept, c.spare = vector.NewBuilder(partial.Elems[1], account), vector.NewBuilder(partial.Elems[1], account)
		if c.kept.AppendDefault(); rule >= least {
			c.best = sorting.NewShortlist(1, account)
		}
		return c
	}}, nil
}

// prefers returns the test of whether row i of a should replace row j of b, which came before it.
func (rule choice) prefers(a, b *vector.Vector) func(i, j int) bool {
	if rule == first || rule == last {
		return func(_, _ int) bool { return rule == last }
	}
	compare := vector.Comparator(a, b)
	switch {
	case rule == least:
		return func(i, j int) bool { return compare(i, j) < 0 }
	case a.Type.IsContainer():
		x, y := []sorting.Key{{Values: a, Descending: true}}, []sorting.Key{{Values: b}}
		return func(i, j int) bool { return sorting.Compare(x, i, y, j) < 0 }
	case a.Type.IsFloat(): // NaN sorts last, but loses to any number
		return func(i, j int) bool {
			return a.Float(i) > b.Float(j) || math.IsNaN(b.Float(j)) && !math.IsNaN(a.Float(i))
		}
	}
	return func(i, j int) bool { return compare(i, j) > 0 }
}

// bestText returns the first row of flat strings that is least or greatest.
func (rule choice) bestText(keys *vector.Vector) (best uint32) {
	wins, text := 1, keys.Bytes(0)
	if rule == least {
		wins = -1
	}
	for row := range keys.Len {
		if bytes.Compare(keys.Bytes(row), text) == wins {
			best, text = uint32(row), keys.Bytes(row)
		}
	}
	return best
}

// chosen holds values of any type. A replaced row stays behind in kept until there are enough to be worth compacting.
type chosen struct {
	rule        choice
	partial     *types.Type
	account     *memory.Account
	kept, spare *vector.Builder    // row 0 is the default, for groups without rows
	rows        []uint32           // in kept, by group
	best        *sorting.Shortlist // nil unless rows are judged by value
	contenders  []uint32           // by group: its best row of the current block, plus one
}

func (c *chosen) Resize(groups int) {
	c.rows = memory.Extend(c.account, c.rows, groups)
	c.contenders = memory.Extend(c.account, c.contenders, groups)
}

func (c *chosen) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	ids, rows := groups.Each(a), vector.NewStruct(a, c.kept.Type(), groups.Rows, args...)
	if keys := args[len(args)-1]; c.rule >= least && groups.IDs == nil && groups.Rows > 0 && keys.Type.Kind == types.String {
		rows, ids = rows.Take(a, []uint32{c.rule.bestText(keys.Unwrap(a))}), ids[:1]
	} else if c.best != nil {
		admitted := c.best.Admit(a, ids, sorting.Key{Values: args[len(args)-1], Descending: c.rule == greatest})
		rows = rows.Take(a, admitted)
		simd.Gather(admitted, ids, admitted)
		ids = admitted
	}
	c.offer(a, ids, rows, nil)
	return nil
}

func (c *chosen) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	c.offer(a, groups, partial.Children[1], partial.Children[0].Data)
	return nil
}

func (c *chosen) offer(a *vector.Arena, groups []uint32, rows *vector.Vector, present []uint8) {
	judged := len(rows.Children) - 1
	keys := rows.Children[judged]
	beatsContender, beatsKept := c.rule.prefers(keys, keys), c.rule.prefers(keys, c.kept.Child(judged).Vector())
	touched := vector.Alloc[uint32](a, len(groups))[:0]
	for i, group := range groups {
		switch contender := &c.contenders[group]; {
		case present != nil && present[i] == 0:
		case *contender != 0:
			if beatsContender(i, int(*contender-1)) {
				*contender = uint32(i + 1)
			}
		case c.rows[group] == 0 || beatsKept(i, int(c.rows[group])):
			*contender, touched = uint32(i+1), append(touched, group)
		}
	}
	for i, group := range touched {
		c.rows[group], touched[i], c.contenders[group] = uint32(c.kept.Len()+i), c.contenders[group]-1, 0
	}
	c.kept.Append(rows.Take(a, touched))
	if c.kept.Len() > 2*len(c.rows)+64 {
		c.compact()
	}
}

func (c *chosen) compact() {
	var arena vector.Arena
	defer arena.Release()
	live := append(vector.Alloc[uint32](&arena, len(c.rows)+1)[:0], 0)
	for group, row := range c.rows {
		if row != 0 {
			c.rows[group], live = uint32(len(live)), append(live, row)
		}
	}
	c.spare.Reset()
	c.spare.Append(c.kept.Vector().Take(&arena, live))
	c.kept, c.spare = c.spare, c.kept
}

func (c *chosen) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	rows := vector.Alloc[uint32](a, len(groups))
	simd.Gather(rows, c.rows, groups)
	present, flags := vector.Make[uint8](a, c.partial.Elems[0], len(groups))
	simd.NonZero(flags, rows)
	return vector.NewStruct(a, c.partial, len(groups), present, c.kept.Vector().Take(a, rows))
}

func (c *chosen) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	return c.Export(a, groups).Children[1].Children[0], nil
}
