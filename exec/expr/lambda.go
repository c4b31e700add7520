package expr

import (
	"cmp"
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

// elements has a row of parameters for each element of some lists.
type elements struct {
	vector.Block
	offsets []uint32
	// parents has the row of each one's list, if the lambda captures anything.
	parents []uint32
}

func (l *lambda) elementsOf(f *frame, lists []*vector.Vector, params int) (e elements, _ error) {
	for i, list := range lists {
		list = list.Unwrap(f.arena)
		if i > 0 && !slices.Equal(e.offsets, list.Offsets) {
			return e, fault.SizesOfArraysDontMatch.Errorf("the arrays given to a lambda must have equal sizes")
		}
		e.offsets, e.Rows = list.Offsets, list.Children[0].Len
		e.Columns = append(e.Columns, list.Children[0])
	}
	if params > len(lists) {
		e.Columns = slices.Clone(e.Columns[0].Unwrap(f.arena).Children)
	}
	if len(l.captured) > 0 {
		e.parents = vector.Parents(f.arena, e.offsets)
	}
	return e, nil
}

// run evaluates the body on some rows of parameters, and on what it captures from the given rows of the frame.
func (l *lambda) run(a *vector.Arena, f *frame, params vector.Block, rows []uint32) (*vector.Vector, error) {
	for _, ref := range l.captured {
		params.Columns = append(params.Columns, f.Columns[ref.position].Take(a, rows))
	}
	results, err := l.body.Run(a, params)
	if err != nil {
		return nil, err
	}
	return results.Columns[0], nil
}

// fold evaluates the body on the first elements of all rows, then on the second, and so on.
func (l *lambda) fold(f *frame, lists []*vector.Vector, carried *vector.Vector) (*vector.Vector, error) {
	e, err := l.elementsOf(f, lists, l.params-1)
	if err != nil {
		return nil, err
	}
	arena := f.arena.Sibling()
	defer arena.Release()
	finished, places, rows := vector.NewBuilder(l.result.Elem(), nil), vector.Alloc[uint32](f.arena, f.Rows), vector.Sequence(f.arena, 0, f.Rows)
	for step := uint32(0); len(rows) > 0; step++ {
		arena.Reset()
		going, positions := vector.Alloc[uint32](arena, len(rows))[:0], vector.Alloc[uint32](arena, len(rows))[:0]
		for i, row := range rows {
			if at := e.offsets[row] + step; at < e.offsets[row+1] {
				rows[len(going)], going, positions = row, append(going, uint32(i)), append(positions, at)
			} else {
				places[row] = uint32(finished.Len())
				finished.AppendRow(carried, i)
			}
		}
		if rows = rows[:len(going)]; len(rows) > 0 {
			input := e.Take(arena, positions)
			input.Columns = slices.Insert(input.Columns, 0, carried.Take(arena, going))
			result, err := l.run(arena, f, input, rows)
			if err != nil {
				return nil, err
			}
			if carried = result.Clone(); carried.Size() > scalar.MaxBlockBytes {
				return nil, fault.TooLargeArraySize.Errorf("the values of a fold exceed %d bytes for one block", scalar.MaxBlockBytes)
			}
		}
	}
	return vector.NewList(f.arena, l.result, vector.Sequence(f.arena, 0, f.Rows+1), finished.Vector().Take(f.arena, places)), nil
}

// mostAtOnce bounds the elements that a body is evaluated on, each of whose steps has a value for every one.
const mostAtOnce = 8 * vector.BlockRows

// apply evaluates the body on all elements of a block, and returns the results as arrays.
func (l *lambda) apply(f *frame, lists []*vector.Vector) (*vector.Vector, error) {
	e, err := l.elementsOf(f, lists, l.params)
	if err != nil {
		return nil, err
	}
	var results *vector.Vector
	if 0 < e.Rows && e.Rows <= mostAtOnce {
		results, err = l.run(f.arena, f, e.Block, e.parents)
	} else {
		results, err = l.runInPieces(f, e)
	}
	if err != nil {
		return nil, err
	}
	return vector.NewList(f.arena, l.result, e.offsets, results), nil
}

func (l *lambda) runInPieces(f *frame, e elements) (*vector.Vector, error) {
	arena := f.arena.Sibling()
	defer arena.Release()
	results := f.arena.Builder(l.result.Elem())
	results.Reserve(e.Rows)
	for from := 0; from < e.Rows; from += vector.BlockRows {
		arena.Reset()
		to := min(from+vector.BlockRows, e.Rows)
		piece, err := l.run(arena, f, e.Slice(arena, from, to), e.parents[min(from, len(e.parents)):min(to, len(e.parents))])
		if err := cmp.Or(err, arena.Account.Check()); err != nil {
			return nil, err
		}
		results.Append(piece)
	}
	return results.Vector(), nil
}
