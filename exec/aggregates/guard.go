package aggregates

import (
	"slices"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// bindGuarded binds f behind a guard, which drops the rows that f must not see and flattens the rest.
func (f *Function) bindGuarded(q *query.Context, params []*vector.Vector, args []*types.Type, conditional bool) (Bound, error) {
	seen, skipsNulls := slices.Clone(args), false
	for i, t := range args {
		if t.Nullable && !f.SeesNulls {
			seen[i], skipsNulls = t.NotNull(), true
		}
	}
	bind := f.Bind
	if skipsNulls && slices.ContainsFunc(args, types.Null.Equal) && !f.NeverNull {
		bind = bindNothing
	}
	inner, err := bind(q, params, seen)
	if err != nil {
		return inner, err
	}
	if skipsNulls && !f.NeverNull && !inner.Type.IsContainer() {
		inner = trackEmpty(inner, inner.Type.OrNull())
	}
	return Bound{inner.Type, inner.Partial, func(account *memory.Account) State {
		return &guard{inner.New(account), seen, skipsNulls, conditional, inner.Encoded}
	}, true}, nil
}

func bindNothing(*query.Context, []*vector.Vector, []*types.Type) (Bound, error) {
	return Fold[uint8]{
		Update: func(*vector.Arena, []uint8, Groups, []*vector.Vector) {},
		Merge:  func(_, _ *uint8) {},
		Result: func(out *vector.Builder, _ *uint8) { out.AppendDefault() },
	}.Bound(types.Null), nil
}

type guard struct {
	State
	args                             []*types.Type
	skipsNulls, conditional, encoded bool
}

func (g *guard) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	keep := g.keptRows(a, args)
	args = slices.Clone(args[:len(g.args)])
	if keep != nil && simd.Count(keep) < groups.Rows {
		rows := vector.Select(a, keep)
		if len(rows) == 0 {
			return nil
		}
		args, groups.Rows = vector.Block{Columns: args}.Take(a, rows).Columns, len(rows)
		if all := groups.IDs; all != nil {
			groups.IDs = vector.Alloc[uint32](a, len(rows))
			simd.Gather(groups.IDs, all, rows)
		}
	}
	for i, arg := range args {
		if !g.encoded {
			arg = arg.Flatten(a)
		}
		if arg.Encoding == vector.Flat {
			args[i] = arg.As(a, g.args[i])
		}
	}
	return g.State.Update(a, groups, args)
}

// keptRows returns nil if every row is kept.
func (g *guard) keptRows(a *vector.Arena, args []*vector.Vector) (keep []uint8) {
	if g.conditional {
		keep = args[len(g.args)].Truth(a)
	}
	if !g.skipsNulls {
		return keep
	}
	for _, arg := range args[:len(g.args)] {
		switch nulls := arg.NullMask(a); {
		case nulls == nil:
		case keep == nil:
			keep = vector.Alloc[uint8](a, len(nulls))
			simd.Not(keep, nulls)
		default:
			simd.AndNot(keep, keep, nulls)
		}
	}
	return keep
}

func (g *guard) slide(starts, ends []uint32) bool { return Slide(g.State, starts, ends) }
