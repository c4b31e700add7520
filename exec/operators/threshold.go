package operators

import (
	"math"
	"sync"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/sorting"
	"floegate/exec/source"
	"floegate/exec/vector"
)

// threshold is the first key of the worst row that a top-N still needs. Workers share it, and so does the scan.
type threshold struct {
	q         *query.Context
	key       plan.SortKey
	columns   []expr.Column
	condition atomic.Pointer[expr.Expr]

	scanFilter *source.RuntimeFilter
	scanColumn expr.Column

	mu    sync.Mutex
	value []sorting.Key
}

func (x *Executor) newThreshold(node *plan.Sort) *threshold {
	t := &threshold{q: x.Query, key: node.Keys[0], columns: node.Columns()}
	if node.End() < plan.Unlimited {
		t.scanFilter, t.scanColumn = x.runtimeFilter(node.Input, t.key.Column)
	}
	return t
}

// tighten offers a value that enough rows are known to equal or beat.
func (t *threshold) tighten(value *vector.Vector) error {
	value = value.Clone()
	offered := []sorting.Key{{Values: value, Descending: t.key.Descending, NullsFirst: t.key.NullsFirst}}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.value != nil && sorting.Compare(offered, 0, t.value, 0) >= 0 {
		return nil
	}
	condition, err := reaches(t.q, t.key, value)
	if condition == nil || err != nil {
		return err
	}
	t.value = offered
	if t.condition.Store(condition); t.scanFilter != nil {
		inScan := t.key
		inScan.Column = t.scanColumn
		condition, err = reaches(t.q, inScan, value)
		t.scanFilter.Condition.Store(condition)
	}
	return err
}

// reaches returns the condition that a key sorts no later than a value, or nil if no plain comparison matches the order.
func reaches(q *query.Context, key plan.SortKey, value *vector.Vector) (*expr.Expr, error) {
	if value.IsNull(0) || value.Type.IsContainer() || value.Type.IsFloat() && (key.NullsFirst || math.IsNaN(value.Float(0))) {
		return nil, nil
	}
	comparison := "lessOrEquals"
	if key.Descending {
		comparison = "greaterOrEquals"
	}
	condition, err := expr.NewCall(q, comparison, key.Ref(), expr.NewConstant(value.As(nil, key.Type.NotNull()).Clone()))
	if err != nil || !key.NullsFirst || !key.Type.Nullable {
		return condition, err
	}
	isNull, err := expr.NewCall(q, "isNull", key.Ref())
	if err != nil {
		return nil, err
	}
	return expr.NewCall(q, "or", isNull, condition)
}

// newFilter returns one worker's means to drop the rows beyond the threshold.
func (t *threshold) newFilter() func(*vector.Arena, vector.Block) (vector.Block, error) {
	var current *expr.Expr
	var compiled conditions
	return func(a *vector.Arena, block vector.Block) (_ vector.Block, err error) {
		if latest := t.condition.Load(); latest != current {
			if compiled, err = compileConditions(t.q, t.columns, []*expr.Expr{latest}); err != nil {
				return block, err
			}
			current = latest
		}
		if current == nil {
			return block, nil
		}
		rows, err := compiled.rowsMeeting(a, block)
		return subset(a, block, rows), err
	}
}
