package aggregates

import (
	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// withForEach treats an array as a map whose keys are its positions.
func withForEach(inner Function) Function {
	f := withMap(inner)
	bindMap := f.Bind
	f.MaxArgs = 1
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		if args[0].Kind != types.Array {
			return Bound{}, illegalArgument(args[0])
		}
		entries := types.MapOf(scalar.UInt32, args[0].Elem())
		bound, err := bindMap(q, params, []*types.Type{entries})
		if err != nil {
			return bound, err
		}
		result := types.ArrayOf(bound.Type.Elem().Elems[1])
		return Bound{Type: result, Partial: bound.Partial, New: func(account *memory.Account) State {
			return byPosition{bound.New(account), entries, result}
		}}, nil
	}
	return f
}

type byPosition struct {
	State
	entries, result *types.Type
}

func (p byPosition) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	list := args[0]
	positions := vector.Parents(a, list.Offsets)
	for at, row := range positions {
		positions[at] = uint32(at) - list.Offsets[row]
	}
	pairs := vector.NewStruct(a, p.entries.Elem(), len(positions), vector.Of(scalar.UInt32, positions...), list.Children[0])
	return p.State.Update(a, groups, []*vector.Vector{vector.NewList(a, p.entries, list.Offsets, pairs)})
}

func (p byPosition) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	maps, err := p.State.Result(a, groups)
	if err != nil {
		return nil, err
	}
	return vector.NewList(a, p.result, maps.Offsets, maps.Children[0].Children[1]), nil
}
