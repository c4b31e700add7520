package aggregates

import (
	"errors"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(Function{Name: "sumCount", Regroups: true, MinArgs: 1, MaxArgs: 1, NeverNull: true, Bind: bindSumCount,
		Doc: "Gives the sum and the count, as a tuple."})
}

func bindSumCount(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	sum, err := bindSum(q, params, args)
	if err != nil {
		return Bound{}, err
	}
	count, err := bindCount(q, params, args)
	result, partial := types.TupleOf(sum.Type, count.Type), types.TupleOf(sum.Partial, count.Partial)
	return Bound{Type: result, Partial: partial, New: func(account *memory.Account) State {
		return sumCount{sum.New(account), count.New(account), result, partial}
	}}, err
}

type sumCount struct {
	sum, count      State
	result, partial *types.Type
}

func (s sumCount) Resize(groups int) {
	s.sum.Resize(groups)
	s.count.Resize(groups)
}

func (s sumCount) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	return errors.Join(s.sum.Update(a, groups, args), s.count.Update(a, groups, args))
}

func (s sumCount) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	return errors.Join(s.sum.Merge(a, groups, partial.Children[0]), s.count.Merge(a, groups, partial.Children[1]))
}

func (s sumCount) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	return vector.NewStruct(a, s.partial, len(groups), s.sum.Export(a, groups), s.count.Export(a, groups))
}

func (s sumCount) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	sums, err := s.sum.Result(a, groups)
	if err != nil {
		return nil, err
	}
	counts, err := s.count.Result(a, groups)
	return vector.NewStruct(a, s.result, len(groups), sums, counts), err
}
