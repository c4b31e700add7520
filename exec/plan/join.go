package plan

import (
	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/types"
)

// Join builds a table of its right input and probes it with the left. The missing side of an unmatched row has its
// types' default values.
type Join struct {
	Left, Right Node
	Dropping
	Rule
	Keys []JoinKey
	// Residual lists more conditions that a pair must meet to match.
	Residual []*expr.Expr
	Asof     *Asof
}

// Rule says which rows a join produces. Every kind and strictness of join is one combination.
type Rule struct {
	// KeepLeft and KeepRight add the rows of that side that have no match.
	KeepLeft, KeepRight bool
	// OncePerLeft and OncePerRight use a row of that side in at most one pair.
	OncePerLeft, OncePerRight bool
	// Anti leaves out the pairs.
	Anti bool
}

// Mirror returns the rule for the same join with its sides exchanged.
func (r Rule) Mirror() Rule {
	return Rule{r.KeepRight, r.KeepLeft, r.OncePerRight, r.OncePerLeft, r.Anti}
}

// IsInner reports whether the join produces all pairs and nothing else.
func (r Rule) IsInner() bool { return r == Rule{} }

// PerLeftRow reports whether what a left row produces is independent of the other left rows.
func (r Rule) PerLeftRow() bool { return !r.KeepRight && !r.OncePerRight }

// JoinKey is a pair of expressions of one type, Nullable aside, that must be equal.
type JoinKey struct {
	Left, Right *expr.Expr
	// NullSafe lets NULL match NULL.
	NullSafe bool
}

// Asof picks, among a row's matches, the one whose Right is nearest to Left on one side.
type Asof struct {
	Left, Right *expr.Expr
	// Below looks for Right < Left, and otherwise Right > Left. Inclusive also accepts equality.
	Below, Inclusive bool
}

// Columns implements Node.
func (j *Join) Columns() []expr.Column { return j.keep(j.Left.Columns(), j.Right.Columns()) }

// Inputs implements Node.
func (j *Join) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

// SideKeys returns the expressions that each side computes: the keys, and then the Asof value if there is one.
func (j *Join) SideKeys() (left, right []*expr.Expr) {
	for _, key := range j.Keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	if j.Asof != nil {
		left, right = append(left, j.Asof.Left), append(right, j.Asof.Right)
	}
	return left, right
}

// Sides returns the operands of a comparison if one reads only the left input and the other only the right, in that
// order and converted to one type. swapped reports that they were written the other way round.
func (j *Join) Sides(q *query.Context, comparison *expr.Expr) (left, right *expr.Expr, swapped bool) {
	reads := func(e *expr.Expr, side Node) bool {
		return e.IsPure() && len(expr.Columns(e)) > 0 && e.ReadsOnly(side.Columns())
	}
	left, right = comparison.Args[0], comparison.Args[1]
	if swapped = reads(left, j.Right); swapped {
		left, right = right, left
	}
	if !reads(left, j.Left) || !reads(right, j.Right) {
		return nil, nil, false
	}
	common, err := types.Common(left.Type, right.Type)
	if err != nil && left.Type.IsInteger() && right.Type.IsInteger() {
		common, err = types.DecimalOf(types.MaxDecimal, 0), nil // it holds both Int64 and UInt64
	}
	if err == nil {
		left, err = expr.Cast(q, left, common.WithNullable(left.Type.Nullable))
	}
	if err == nil {
		right, err = expr.Cast(q, right, common.WithNullable(right.Type.Nullable))
	}
	if err != nil {
		return nil, nil, false
	}
	return left, right, swapped
}

// AddCondition makes a condition a key if it equates the two sides, and otherwise part of the residual.
func (j *Join) AddCondition(q *query.Context, condition *expr.Expr) {
	if nullSafe := condition.IsCall("isNotDistinctFrom"); nullSafe || condition.IsCall("equals") {
		if left, right, _ := j.Sides(q, condition); left != nil {
			j.Keys = append(j.Keys, JoinKey{left, right, nullSafe})
			return
		}
	}
	j.Residual = append(j.Residual, condition)
}

// Alternatives returns, for a join without keys, several of which every match meets one, as for `ON a = b OR c = d`.
func (j *Join) Alternatives(q *query.Context) []JoinKey {
	if len(j.Keys) > 0 || j.Asof != nil {
		return nil
	}
	for _, condition := range j.Residual {
		var keys []JoinKey
		branches := expr.Disjuncts(condition)
		for _, branch := range branches {
			alone := Join{Left: j.Left, Right: j.Right}
			for _, conjunct := range expr.Conjuncts(branch) {
				alone.AddCondition(q, conjunct)
			}
			keys = append(keys, alone.Keys[:min(len(alone.Keys), 1)]...)
		}
		if len(keys) == len(branches) {
			return keys
		}
	}
	return nil
}
