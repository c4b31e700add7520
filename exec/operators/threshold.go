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
	isFloat := value.Type.IsFloat()
	if value.IsNull(0) || value.Type.IsContainer() || isFloat && (t.key.NullsFirst || math.IsNaN(value.Float(0))) {
		return nil // no plain comparison matches the order
	}
	value = value.As(nil, t.key.Type.NotNull()).Clone()
	offered := []sorting.Key{{Values: value, Descending: t.key.Descending}}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.value != nil && sorting.Compare(offered, 0, t.value, 0) >= 0 {
		return nil
	}
	t.value = offered
	if t.scanFilter != nil {
		if err := t.publish(&t.scanFilter.Condition, t.scanColumn, value); err != nil {
			return err
		}
	}
	return t.publish(&t.condition, t.key.Column, value)
}

func (t *threshold) publish(to *atomic.Pointer[expr.Expr], column expr.Column, value *vector.Vector) error {
	comparison := "lessOrEquals"
	if t.key.Descending {
		comparison = "greaterOrEquals"
	}
	condition, err := expr.NewCall(t.q, comparison, column.Ref(), expr.NewConstant(value))
	if err == nil && t.key.NullsFirst && column.Type.Nullable {
		var isNull *expr.Expr
		if isNull, err = expr.NewCall(t.q, "isNull", column.Ref()); err == nil {
			condition, err = expr.NewCall(t.q, "or", isNull, condition)
		}
	}
	to.Store(condition)
	return err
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
