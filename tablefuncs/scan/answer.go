package scan

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
)

// answerer replaces zones, all of whose rows meet the filter, by what their statistics say, where that is exact and
// all that the consumer wants.
type answerer struct {
	request *source.Request
	// zones numbers its columns as the request's Columns[i].Index do.
	zones prune.Zones

	covered  int
	rows     int64
	extremes *vector.BlockBuilder
}

// add reports whether the zone could be answered.
func (a *answerer) add(zone int, rows int64) bool {
	if !a.request.CountOnly && (!a.request.ExtremesOnly || !a.addExtremes(zone, rows)) {
		return false
	}
	a.covered, a.rows = a.covered+1, a.rows+rows
	return true
}

func (a *answerer) addExtremes(zone int, rows int64) bool {
	bounds := make([]*prune.Bounds, a.request.Outputs)
	for i := range bounds {
		bounds[i] = a.zones.Bounds(a.request.Columns[i].Index)
		if rows == 0 || bounds[i] == nil {
			return false
		}
		if facts := bounds[i].Facts[zone]; !facts.Has(prune.Single) && !facts.Has(prune.Bounded|prune.Exact|prune.NoNaNs) {
			return false
		}
	}
	if a.extremes == nil {
		a.extremes = vector.NewBlockBuilder(expr.Types(a.request.Layout()[:a.request.Outputs]), nil)
	}
	for i, b := range bounds {
		high := b.Max
		if b.Facts[zone].Has(prune.Single) {
			high = b.Min
		}
		a.extremes.Columns[i].AppendRow(b.Min, zone)
		a.extremes.Columns[i].AppendRow(high, zone)
	}
	a.extremes.Rows += 2
	return true
}

// take returns the answer for the zones added since the last call.
func (a *answerer) take() vector.Block {
	block := vector.Block{Rows: int(a.rows)}
	if a.extremes != nil {
		block = a.extremes.Block()
	}
	a.covered, a.rows, a.extremes = 0, 0, nil
	return block
}

// positionOf returns where a column is among a request's.
func positionOf(request *source.Request, id expr.ID) int {
	return slices.IndexFunc(request.Columns, func(column source.RequestedColumn) bool { return column.ID == id })
}
