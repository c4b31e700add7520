package aggregates

import (
	"slices"

	"floegate/exec/fault"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func withArray(inner Function) Function {
	f := inner
	f.MinArgs, f.SeesNulls = max(inner.MinArgs, 1), true
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		elements := make([]*types.Type, len(args))
		for i, t := range args {
			if t.Kind != types.Array {
				return Bound{}, fault.IllegalTypeOfArgument.Errorf("the arguments must be arrays, not %s", t)
			}
			elements[i] = t.Elem()
		}
		bound, err := inner.bindGuarded(q, params, elements, false)
		return Bound{bound.Type, bound.Partial, func(account *memory.Account) State {
			return overElements{bound.New(account)}
		}, true}, err
	}
	return f
}

type overElements struct{ State }

func (o overElements) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	first := args[0].Unwrap(a)
	elements := make([]*vector.Vector, len(args))
	for i, arg := range args {
		if arg = arg.Unwrap(a); !slices.Equal(arg.Offsets, first.Offsets) {
			return fault.SizesOfArraysDontMatch.Errorf("the arrays given to an aggregate must have equal sizes")
		}
		elements[i] = arg.Children[0]
	}
	if groups.Rows = elements[0].Len; groups.Rows == 0 {
		return nil
	}
	if groups.IDs != nil {
		groups = elementGroups(a, groups.IDs, first)
	}
	return o.State.Update(a, groups, elements)
}

func withDistinct(inner Function) Function {
	f := inner
	f.MinArgs = max(inner.MinArgs, 1)
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		bound, err := inner.bindGuarded(q, params, args, false)
		replay := func(a *vector.Arena, offsets []uint32, values []*vector.Vector) (*vector.Vector, error) {
			state, ids := bound.New(nil), vector.Parents(a, offsets)
			state.Resize(len(offsets) - 1)
			if len(ids) > 0 {
				if err := state.Update(a, Groups{Rows: len(ids), IDs: ids}, values); err != nil {
					return nil, err
				}
			}
			return state.Result(a, vector.Sequence(a, 0, len(offsets)-1))
		}
		return Collect{Distinct: true, Result: replay}.Bound(bound.Type, args), err
	}
	return f
}

func withMap(inner Function) Function {
	f := inner
	f.MinArgs, f.MaxArgs, f.SeesNulls = 1, 2, true
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		var key, value *types.Type
		switch {
		case len(args) == 1 && args[0].Kind == types.Map:
			key, value = args[0].Elem().Elems[0], args[0].Elem().Elems[1]
		case len(args) == 2 && args[0].Kind == types.Array && args[1].Kind == types.Array:
			key, value = args[0].Elem(), args[1].Elem()
		default:
			return Bound{}, fault.IllegalTypeOfArgument.Errorf("the argument must be a map, or arrays of keys and values")
		}
		bound, err := inner.bindGuarded(q, params, []*types.Type{value}, false)
		if err != nil {
			return bound, err
		}
		result := types.MapOf(key, bound.Type)
		if len(args) == 2 {
			result = types.TupleOf(args[0], types.ArrayOf(bound.Type.NotNull()))
		}
		partial := types.MapOf(key, bound.Partial)
		keys := Collect{}.Bound(nil, []*types.Type{key, types.Of(types.UInt32)})
		return Bound{Type: result, Partial: partial, New: func(account *memory.Account) State {
			entries := hashing.New([]*types.Type{types.Of(types.UInt32), key}, account)
			return &byKey{result, partial, entries, keys.New(account), bound.New(account), inner.Name == "sum"}
		}}, nil
	}
	return f
}

// byKey gives each pair of a group and a map key its own group in the inner state.
type byKey struct {
	result, partial *types.Type
	entries         *hashing.Table
	keys            State // collects, for each group, its keys and their entry numbers
	inner           State
	// dropsZeros is how ClickHouse sums arrays of keys and values, though not maps.
	dropsZeros bool
}

func (m *byKey) Resize(groups int) { m.keys.Resize(groups) }

// number returns the entry of each key.
func (m *byKey) number(a *vector.Arena, groups Groups, keys *vector.Vector) ([]uint32, error) {
	owners, next := vector.Of(types.Of(types.UInt32), groups.IDs...), m.entries.Len()
	ids := m.entries.Insert(a, []*vector.Vector{owners, keys})
	m.inner.Resize(m.entries.Len())
	var fresh []uint32
	for row, id := range ids {
		if int(id) == next+len(fresh) {
			fresh = append(fresh, uint32(row))
		}
	}
	added := vector.Block{Columns: []*vector.Vector{owners, keys, vector.Of(owners.Type, ids...)}}.Take(a, fresh).Columns
	return ids, m.keys.Update(a, Groups{Rows: len(fresh), IDs: vector.Values[uint32](added[0])}, added[1:])
}

func (m *byKey) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	pairs := args[0].Children[0].Children
	if len(args) == 2 {
		if !slices.Equal(args[0].Offsets, args[1].Offsets) {
			return fault.BadArguments.Errorf("the arrays of keys and values must have equal sizes")
		}
		pairs = []*vector.Vector{args[0].Children[0], args[1].Children[0]}
	}
	ids, err := m.number(a, elementGroups(a, groups.Each(a), args[0]), pairs[0])
	if err != nil || len(ids) == 0 {
		return err
	}
	return m.inner.Update(a, Groups{Rows: len(ids), IDs: ids}, pairs[1:])
}

func (m *byKey) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	pairs := partial.Children[0].Children
	ids, err := m.number(a, elementGroups(a, groups, partial), pairs[0])
	if err != nil {
		return err
	}
	return m.inner.Merge(a, ids, pairs[1])
}

// sortedEntries returns the groups' keys in order, and their entry numbers.
func (m *byKey) sortedEntries(a *vector.Arena, groups []uint32) (offsets []uint32, keys *vector.Vector, ids []uint32) {
	lists := m.keys.Export(a, groups)
	pairs := lists.Children[0]
	order, compare := vector.Sequence(a, 0, pairs.Len), vector.Comparator(pairs.Children[0], pairs.Children[0])
	for i := range groups {
		slices.SortFunc(order[lists.Offsets[i]:lists.Offsets[i+1]], func(x, y uint32) int { return compare(int(x), int(y)) })
	}
	pairs = pairs.Take(a, order)
	return lists.Offsets, pairs.Children[0], vector.Values[uint32](pairs.Children[1])
}

func (m *byKey) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	lists := m.keys.Export(a, groups)
	offsets, keys, ids := lists.Offsets, lists.Children[0].Children[0], vector.Values[uint32](lists.Children[0].Children[1])
	return vector.NewList(a, m.partial, offsets, vector.NewStruct(a, m.partial.Elem(), len(ids), keys, m.inner.Export(a, ids)))
}

func (m *byKey) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	offsets, keys, ids := m.sortedEntries(a, groups)
	values, err := m.inner.Result(a, ids)
	switch {
	case err != nil:
		return nil, err
	case m.result.Kind == types.Map:
		return vector.NewList(a, m.result, offsets, vector.NewStruct(a, m.result.Elem(), len(ids), keys, values)), nil
	case m.dropsZeros:
		var kept []uint32
		ends := vector.Zeros[uint32](a, len(offsets))
		for i, end := range offsets[1:] {
			for at := offsets[i]; at < end; at++ {
				if !values.IsNull(int(at)) && values.Float(int(at)) != 0 {
					kept = append(kept, at)
				}
			}
			ends[i+1] = uint32(len(kept))
		}
		offsets, keys, values = ends, keys.Take(a, kept), values.Take(a, kept)
	}
	return vector.NewStruct(a, m.result, len(groups),
		vector.NewList(a, m.result.Elems[0], offsets, keys), vector.NewList(a, m.result.Elems[1], offsets, values.As(a, m.result.Elems[1].Elem()))), nil
}
