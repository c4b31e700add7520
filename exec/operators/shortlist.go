package operators

import (
	"context"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// shortlistLane holds one worker's rows that may be among the first of their groups.
type shortlistLane struct {
	account     *memory.Account
	groups      []int
	order       ordering
	table       *hashing.Table
	best        *sorting.Shortlist
	kept, spare *vector.BlockBuilder // the rows, and then the number of each one's group
	compactAt   int
}

// shortlist leaves out most of the rows that it may, unless the groups are too many for that to pay.
func (x *Executor) shortlist(ctx context.Context, node *plan.Shortlist, into Consumer) error {
	account, budget, columns := x.Query.Memory.Child(), x.budget()/2, node.Columns()
	defer account.Release()
	var workers lanes[*shortlistLane]
	err := x.Run(ctx, node.Input, func(w *Worker) (vector.Emit, error) {
		l := workers.add(&shortlistLane{account: account.Child(), groups: plan.Positions(columns, node.Groups), order: newOrdering(columns, []plan.SortKey{node.Key})})
		numbered := append(expr.Types(columns), types.Of(types.UInt32))
		l.table, l.best = hashing.New(expr.Types(node.Groups), l.account), sorting.NewShortlist(node.Top, l.account)
		l.kept, l.spare = vector.NewBlockBuilder(numbered, l.account), vector.NewBlockBuilder(numbered, l.account)
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			if l.table == nil {
				return emit(block)
			}
			arena.Reset()
			if l.add(arena, block); l.table.Len() > localGroups && !l.table.IsDense() || l.account.Used() > budget {
				return l.flush(x.Query.BlockRows(), emit)
			}
			return nil
		}, err
	})
	if err != nil {
		return err
	}
	return x.each(ctx, len(workers.all), func(i int) error {
		return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error { return workers.all[i].flush(x.Query.BlockRows(), emit) })
	})
}

func (l *shortlistLane) add(a *vector.Arena, block vector.Block) {
	ids, key := l.table.Insert(a, block.Pick(l.groups).Columns), l.order.of(block)[0]
	key.Values = key.Values.Unwrap(a)
	block.Columns = append(slices.Clip(block.Columns), vector.Of(types.Of(types.UInt32), ids...))
	if l.kept.AppendRows(block, l.best.Admit(a, ids, key)); l.kept.Rows > l.compactAt {
		l.compact()
	}
}

func (l *shortlistLane) compact() {
	var arena vector.Arena
	defer arena.Release()
	block := l.kept.Block()
	l.spare.AppendRows(block, l.best.Remaining(&arena, vector.Values[uint32](block.Columns[len(l.order.types)]), l.order.of(block)[0]))
	l.kept.Reset()
	l.kept, l.spare, l.compactAt = l.spare, l.kept, 3*l.spare.Rows+smallWindow
}

// flush emits what the lane holds, after which it holds nothing more.
func (l *shortlistLane) flush(blockRows int, emit vector.Emit) error {
	if l.table == nil {
		return nil
	}
	defer l.account.Release()
	l.compact()
	block := l.kept.Block()
	block.Columns, l.table = block.Columns[:len(l.order.types)], nil
	return block.Split(blockRows, emit)
}
