package expr

import (
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// lambda is a body compiled over its parameters, followed by the outer columns that it captures.
type lambda struct {
	body     *Program
	params   int
	captured []*node
	result   *types.Type
}

func (c *compiler) compileLambda(e *Expr) (_ *lambda, err error) {
	captured := Columns(e)
	l := &lambda{params: len(e.Params), result: types.ArrayOf(e.Type)}
	if l.captured, err = c.compileAll(Refs(captured)); err != nil {
		return nil, err
	}
	l.body, err = Compile(c.q, slices.Concat(e.Params, captured), e.Args[0])
	return l, err
}

// LambdaParams returns the types of a lambda's parameters when it is applied to lists of the given types.
// One map, or one array of tuples, can feed several parameters.
func LambdaParams(count int, lists []*types.Type) ([]*types.Type, error) {
	var params []*types.Type
	for _, list := range lists {
		if list.Layout() != types.List {
			return nil, fault.IllegalTypeOfArgument.Errorf("a lambda is applied to arrays or a map, not %s", list)
		}
		params = append(params, list.Elem())
	}
	if len(params) == 1 && count > 1 && params[0].Kind == types.Tuple {
		params = params[0].Elems
	}
	if len(params) != count {
		return nil, fault.IllegalTypeOfArgument.Errorf("a lambda of %d parameters is given %d values", count, len(params))
	}
	return params, nil
}

// elements returns a row for each element of the lists: that many parameters, and then what the lambda captures.
func (l *lambda) elements(f *frame, lists []*vector.Vector, params int) (elements vector.Block, offsets []uint32, _ error) {
	for i, list := range lists {
		list = list.Unwrap(f.arena)
		if i > 0 && !slices.Equal(offsets, list.Offsets) {
			return elements, nil, fault.SizesOfArraysDontMatch.Errorf("the arrays given to a lambda must have equal sizes")
		}
		offsets, elements.Rows = list.Offsets, list.Children[0].Len
		elements.Columns = append(elements.Columns, list.Children[0])
	}
	if params > len(lists) {
		elements.Columns = slices.Clone(elements.Columns[0].Unwrap(f.arena).Children)
	}
	if len(l.captured) > 0 {
		parents := vector.Parents(f.arena, offsets)
		for _, ref := range l.captured {
			elements.Columns = append(elements.Columns, f.Columns[ref.position].Take(f.arena, parents))
		}
	}
	return elements, offsets, nil
}

// fold evaluates the body on the first elements of all rows, then on the second, and so on.
func (l *lambda) fold(f *frame, lists []*vector.Vector, carried *vector.Vector) (*vector.Vector, error) {
	elements, offsets, err := l.elements(f, lists, l.params-1)
	if err != nil {
		return nil, err
	}
	var arena vector.Arena
	defer arena.Release()
	finished, places, rows := vector.NewBuilder(l.result.Elem(), nil), vector.Alloc[uint32](f.arena, f.Rows), vector.Sequence(f.arena, 0, f.Rows)
	for step := uint32(0); len(rows) > 0; step++ {
		arena.Reset()
		going, positions := vector.Alloc[uint32](&arena, len(rows))[:0], vector.Alloc[uint32](&arena, len(rows))[:0]
		for i, row := range rows {
			if at := offsets[row] + step; at < offsets[row+1] {
				rows[len(going)], going, positions = row, append(going, uint32(i)), append(positions, at)
			} else {
				places[row] = uint32(finished.Len())
				finished.AppendRow(carried, i)
			}
		}
		if rows = rows[:len(going)]; len(rows) > 0 {
			input := elements.Take(&arena, positions)
			input.Columns = slices.Insert(input.Columns, 0, carried.Take(&arena, going))
			results, err := l.body.Run(&arena, input)
			if err != nil {
				return nil, err
			}
			if carried = results.Columns[0].Clone(); carried.Size() > scalar.MaxBlockBytes {
				return nil, fault.TooLargeArraySize.Errorf("the values of a fold exceed %d bytes for one block", scalar.MaxBlockBytes)
			}
		}
	}
	return vector.NewList(f.arena, l.result, vector.Sequence(f.arena, 0, f.Rows+1), finished.Vector().Take(f.arena, places)), nil
}

// apply evaluates the body on all elements of a block at once, and returns the results as arrays.
func (l *lambda) apply(f *frame, lists []*vector.Vector) (*vector.Vector, error) {
	elements, offsets, err := l.elements(f, lists, l.params)
	if err != nil {
		return nil, err
	}
	if elements.Rows == 0 {
		return vector.NewList(f.arena, l.result, offsets, vector.NewBuilder(l.result.Elem(), nil).Vector()), nil
	}
	results, err := l.body.Run(f.arena, elements)
	if err != nil {
		return nil, err
	}
	return vector.NewList(f.arena, l.result, offsets, results.Columns[0]), nil
}
