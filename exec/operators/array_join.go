package operators

import (
	"context"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

func (x *Executor) arrayJoin(ctx context.Context, node *plan.ArrayJoin, into Consumer) error {
	input := node.Input.Columns()
	arrays := plan.Positions(input, node.Arrays)
	outputs := plan.Positions(slices.Concat(input, node.Elements), node.Columns())
	return x.Run(ctx, node.Input, func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena, pieceArena := w.Arena(), w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			parents, elements, err := unfold(arena, block.Pick(arrays).Columns, node.KeepEmpty)
			for from := 0; from < len(parents) && err == nil; from += x.Query.BlockRows() {
				pieceArena.Reset()
				to := min(from+x.Query.BlockRows(), len(parents))
				piece := vector.Block{Rows: to - from}
				for _, at := range outputs {
					if at < len(input) {
						piece.Columns = append(piece.Columns, block.Columns[at].Take(pieceArena, parents[from:to]))
					} else {
						piece.Columns = append(piece.Columns, elements[at-len(input)].Slice(pieceArena, from, to))
					}
				}
				err = emit(piece)
			}
			return err
		}, err
	})
}

// unfold returns the elements of the arrays, and the row that each belongs to.
func unfold(a *vector.Arena, arrays []*vector.Vector, keepEmpty bool) (parents []uint32, elements []*vector.Vector, _ error) {
	var offsets []uint32
	for i, array := range arrays {
		if array = array.Unwrap(a); i > 0 && !slices.Equal(offsets, array.Offsets) {
			return nil, nil, fault.SizesOfArraysDontMatch.Errorf("the arrays of an ARRAY JOIN must have equal sizes")
		}
		offsets, elements = array.Offsets, append(elements, array.Children[0])
	}
	if !keepEmpty {
		return vector.Parents(a, offsets), elements, nil
	}
	var positions []uint32
	for row, end := range offsets[1:] {
		if offsets[row] == end {
			parents = append(parents, uint32(row))
		}
		for range end - offsets[row] {
			positions, parents = append(positions, uint32(len(parents))), append(parents, uint32(row))
		}
	}
	for i, element := range elements {
		elements[i] = element.Scatter(a, positions, len(parents))
	}
	return parents, elements, nil
}
