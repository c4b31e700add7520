package session

import (
	"math"

	"floegate/exec/vector"
)

func (r *Result) withExtremes(emit vector.Emit) vector.Emit {
	return func(block vector.Block) error {
		seen := r.summary.Extremes
		r.summary.Extremes = vector.Block{Rows: 2}
		for i, column := range block.Columns {
			candidates := vector.NewBuilder(column.Type, nil)
			appendExtremes(candidates, column)
			if seen.Rows > 0 {
				candidates.Append(seen.Columns[i])
			}
			winners := vector.NewBuilder(column.Type, nil)
			appendExtremes(winners, candidates.Vector())
			r.summary.Extremes.Columns = append(r.summary.Extremes.Columns, winners.Vector())
		}
		return emit(block)
	}
}

// appendExtremes appends the least and the greatest value. NULL and NaN count only if there is nothing else.
func appendExtremes(b *vector.Builder, v *vector.Vector) {
	counts := func(row int) bool { return !v.IsNull(row) && (!v.Type.IsFloat() || !math.IsNaN(v.Float(row))) }
	least, greatest := 0, 0
	for row := range v.Len {
		if vector.Compare(v, row, v, least) < 0 {
			least = row
		}
		if counts(row) && (!counts(greatest) || vector.Compare(v, row, v, greatest) > 0) {
			greatest = row
		}
	}
	b.AppendRow(v, least)
	b.AppendRow(v, greatest)
}
