package operators

import (
	"slices"

	"floegate/exec/hashing"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// candidates lists, in order, the right rows that a row of the probe's input may match. The list lasts until the next call.
type candidates func(row int) ([]uint32, error)

// fewRightRows is the size up to which a table without keys is tested a row at a time against a block of left rows.
// A larger one is tested whole against each left row.
const fewRightRows = 512

func (p *probe) candidates(ids []uint32) candidates {
	switch tested := p.table == nil && len(p.residual) > 0; {
	case p.alternatives != nil:
		return p.byAlternatives()
	case tested && p.rows > fewRightRows:
		return p.byTestingTable
	case tested && p.input.Rows > fewRightRows:
		return p.byTestingInput()
	}
	return func(row int) ([]uint32, error) { return p.rowsOf(ids[row : row+1]), nil }
}

func (p *probe) byAlternatives() candidates {
	found := make([][]uint32, len(p.alternatives))
	for i, cursor := range p.alternativeCursors {
		found[i] = cursor.Find(p.arena, p.input.Pick(p.left.keys[i:i+1]).Columns)
	}
	var rows []uint32
	return func(row int) ([]uint32, error) {
		rows = rows[:0]
		for i := range p.alternatives {
			rows = append(rows, p.alternatives[i].rowsOf(found[i][row:row+1])...)
		}
		slices.Sort(rows)
		return slices.Compact(rows), nil
	}
}

// testSides tests rows of the two sides in step. A side of one row is repeated.
func (p *probe) testSides(left, right vector.Block) ([]uint32, error) {
	if err := p.alive(); err != nil {
		return nil, err
	}
	p.pairArena.Reset()
	pairs := vector.Block{Columns: slices.Concat(left.Columns[:len(p.left.columns)], right.Columns), Rows: max(left.Rows, right.Rows)}.Pick(p.tested)
	for i, column := range pairs.Columns {
		if column.Len < pairs.Rows {
			pairs.Columns[i] = vector.NewConstant(p.pairArena, column, pairs.Rows)
		}
	}
	return p.residual.rowsMeeting(p.pairArena, pairs)
}

func (p *probe) byTestingTable(row int) ([]uint32, error) {
	passed, err := p.testSides(p.input.Slice(nil, row, row+1).Clone(), p.block.Slice(nil, 0, p.rows))
	return slices.Clone(passed), err
}

func (p *probe) byTestingInput() candidates {
	for row := len(p.rightRows); row < p.rows; row++ {
		p.rightRows = append(p.rightRows, p.block.Slice(nil, row, row+1))
	}
	input, room := p.input.Flatten(p.arena), 2*p.input.Rows
	left, right := vector.Alloc[uint32](p.arena, room)[:0], vector.Alloc[uint32](p.arena, room)[:0]
	for row, values := range p.rightRows {
		passed, err := p.testSides(input, values)
		if err != nil {
			return func(int) ([]uint32, error) { return nil, err }
		}
		left, right = append(left, passed...), append(right, passed...)
		simd.Fill(right[len(right)-len(passed):], uint32(row))
	}
	pairs, offsets := hashing.Bucket(p.arena, left, input.Rows)
	simd.Gather(pairs, right, pairs)
	return func(row int) ([]uint32, error) { return pairs[offsets[row]:offsets[row+1]], nil }
}
