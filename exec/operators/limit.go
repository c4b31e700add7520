package operators

import (
	"context"
	"errors"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

func (x *Executor) limit(ctx context.Context, node *plan.Limit, into Consumer) error {
	if node.Count == 0 {
		return nil
	}
	enough := errors.New("limit reached") // its own, so that it passes through any limit below
	ties := plan.Positions(node.Columns(), node.Ties)
	var seen int64
	var last vector.Block
	// One lane serves all workers, so that none is cancelled with rows counted and not yet delivered.
	return x.Work(ctx, into, func(w *Worker, emit vector.Emit) error {
		arena := w.Arena()
		err := x.Run(ctx, node.Input, Serialized(func(block vector.Block) error {
			arena.Reset()
			within := func(position int64) int { return int(min(max(position-seen, 0), int64(block.Rows))) }
			from, to := within(node.Offset), within(node.End())
			seen += int64(block.Rows)
			done := seen >= node.End()
			if done && len(ties) > 0 {
				keys := block.Pick(ties)
				if to > 0 {
					last = keys.Slice(arena, to-1, to).Clone()
				}
				for to < block.Rows && sameRow(keys, to, last, 0) {
					to++
				}
				done = to < block.Rows
			}
			if err := emit(block.Slice(arena, from, to)); err != nil || !done {
				return err
			}
			return enough
		}))
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}

func sameRow(a vector.Block, i int, b vector.Block, j int) bool {
	for k, column := range a.Columns {
		if vector.Compare(column, i, b.Columns[k], j) != 0 {
			return false
		}
	}
	return true
}

func (x *Executor) limitBy(ctx context.Context, node *plan.LimitBy, into Consumer) error {
	account := x.Query.Memory.Child()
	defer account.Release()
	keys := plan.Positions(node.Columns(), node.Keys)
	table := hashing.New(expr.Types(node.Keys), account)
	var counts []int64
	var mu sync.Mutex
	admit := func(a *vector.Arena, block vector.Block) []uint32 {
		mu.Lock()
		defer mu.Unlock()
		ids := table.Insert(a, block.Pick(keys).Columns)
		counts = memory.Extend(account, counts, table.Len())
		rows := vector.Alloc[uint32](a, len(ids))[:0]
		for row, id := range ids {
			if counts[id]++; node.Offset < counts[id] && counts[id] <= node.End() {
				rows = append(rows, uint32(row))
			}
		}
		return rows
	}
	return x.Run(ctx, node.Input, func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			if rows := admit(arena, block); len(rows) > 0 {
				return emit(subset(arena, block, rows))
			}
			return nil
		}, err
	})
}
