package plan

import "floegate/exec/expr"

// unknownRows is assumed for a table that has no estimate.
const unknownRows = 1_000_000

// EstimateRows guesses how many rows a node produces, from the tables' row counts and rules of thumb.
func EstimateRows(node Node) float64 {
	var rows, largest float64
	var smaller Node
	for _, input := range node.Inputs() {
		estimate := EstimateRows(*input)
		if smaller == nil || estimate <= largest {
			smaller = *input
		}
		rows, largest = rows+estimate, max(largest, estimate)
	}
	switch n := node.(type) {
	case *Scan:
		if rows = float64(n.Traits.Rows); rows == 0 {
			rows = unknownRows
		}
		return rows * selectivity(n.Filter)
	case *Values:
		return float64(n.Rows.Rows)
	case *Filter:
		return rows * selectivity(n.Conditions)
	case *Aggregate:
		if len(n.Keys) == 0 {
			return 1
		}
		return rows / 10
	case *Sort:
		return min(rows, float64(n.Count))
	case *Limit:
		return min(rows, float64(n.Count))
	case *Join:
		if len(n.Keys) == 0 {
			return largest * (rows - largest)
		}
		if n.IsInner() { // as when the smaller side has the keys that the other refers to
			return largest * Survival(smaller)
		}
		return largest
	}
	return rows
}

// Survival guesses what share of its tables' rows a node's filters leave.
func Survival(node Node) float64 {
	switch n := node.(type) {
	case *Scan:
		return selectivity(n.Filter)
	case *Filter:
		return Survival(n.Input) * selectivity(n.Conditions)
	case *Project:
		return Survival(n.Input)
	case *Join:
		if n.IsInner() {
			return Survival(n.Left) * Survival(n.Right)
		}
	}
	return 1
}

func selectivity(conditions []*expr.Expr) float64 {
	share := 1.0
	for _, condition := range conditions {
		if share *= 0.4; condition.IsCall("equals") {
			share *= 0.25
		}
	}
	return share
}
