package operators

import (
	"context"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// ordering is a list of sort keys, bound to positions in a block.
type ordering struct {
	keys      []plan.SortKey
	positions []int
	types     []*types.Type // of the whole block
}

func newOrdering(columns []expr.Column, keys []plan.SortKey) ordering {
	return ordering{keys, plan.Positions(columns, plan.KeyColumns(keys)), expr.Types(columns)}
}

func (o ordering) of(block vector.Block) []sorting.Key {
	keys := make([]sorting.Key, len(o.keys))
	for i, key := range o.keys {
		keys[i] = sorting.Key{Values: block.Columns[o.positions[i]], Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return keys
}

// drainSorted empties buffers and emits a range of their rows in order.
func (o ordering) drainSorted(parent *memory.Account, buffers []*buffer, r plan.Range, threads, blockRows int, emit vector.Emit) error {
	account := parent.Child()
	defer account.Release()
	all, err := concatenate(o.types, account, buffers...)
	if err != nil || int64(all.Rows) <= r.Offset {
		return err
	}
	block := all.Block()
	var arena vector.Arena
	defer arena.Release()
	order := sorting.Order(account, o.of(block), int(r.Offset), int(min(r.End(), int64(block.Rows))), threads)
	for rows := range slices.Chunk(order, blockRows) {
		arena.Reset()
		if err := emit(block.Take(&arena, rows)); err != nil {
			return err
		}
	}
	return nil
}

// sortLane gathers one worker's rows. Under a limit it keeps only the best, and over its budget it spills sorted runs.
type sortLane struct {
	ordering
	parent       *memory.Account
	keep, budget int64
	rows         *buffer
	runs         []sortedRun
}

func (x *Executor) sort(ctx context.Context, node *plan.Sort, into Consumer) error {
	account, budget := x.Query.Memory.Child(), x.budget()/2
	defer account.Release()
	var file spillFile
	defer file.Close()
	o, cutoff := newOrdering(node.Columns(), node.Keys), x.newThreshold(node)
	var workers lanes[*sortLane]
	wanted, err := x.sortInput(ctx, node, func(w *Worker) (vector.Emit, error) {
		lane := workers.add(&sortLane{ordering: o, parent: account, keep: node.End(), budget: budget, rows: newBuffer(o.types, account)})
		filter, arena := cutoff.newFilter(), w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			block, err := filter(arena, block)
			if err != nil || block.Rows == 0 {
				return err
			}
			offered := int64(lane.rows.rows + block.Rows)
			switch lane.add(arena, block); {
			case lane.rows.account.Used() > budget:
				return lane.spillRun(&file)
			case offered > 2*lane.keep:
				return lane.keepBest(cutoff)
			}
			return nil
		}, nil
	})
	if err != nil {
		return err
	}
	var buffers []*buffer
	var runs []sortedRun
	spilled := slices.ContainsFunc(workers.all, func(l *sortLane) bool { return l.runs != nil })
	for _, lane := range workers.all {
		if spilled {
			if err := lane.spillRun(&file); err != nil {
				return err
			}
		}
		buffers, runs = append(buffers, lane.rows), append(runs, lane.runs...)
	}
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error {
		if spilled {
			return o.mergeRuns(x.Query, account, runs, wanted, emit)
		}
		return o.drainSorted(account, buffers, wanted, x.Query.Threads(), x.Query.BlockRows(), emit)
	})
}

// sortInput runs a sort's input, and returns the range that is wanted of those rows that it passes on.
func (x *Executor) sortInput(ctx context.Context, node *plan.Sort, into Consumer) (_ plan.Range, err error) {
	var skipped int64
	if exchange, exchanged := node.Input.(*plan.Exchange); exchanged {
		skipped, err = x.Exchange(ctx, exchange, into)
	} else if page := node.DeepPage(); page != nil {
		skipped, err = x.RunMiddle(ctx, node.Input, *page, 1, func(own []byte) ([]byte, error) { return own, nil }, into)
	} else {
		err = x.Run(ctx, node.Input, into)
	}
	return plan.Range{Offset: node.Offset - skipped, Count: node.Count}, err
}

// add copies no more of a block than can be kept.
func (l *sortLane) add(a *vector.Arena, block vector.Block) {
	if int64(block.Rows/4) > l.keep && l.keep > 0 {
		keys := l.of(block)
		for i := range keys {
			keys[i].Values = keys[i].Values.Flatten(a)
		}
		best := sorting.Order(l.parent, keys, 0, int(l.keep), 1)
		defer memory.Free(l.parent, best)
		block = block.Take(a, best)
	}
	l.rows.append(block)
}

func (l *sortLane) keepBest(cutoff *threshold) error {
	return l.drainSorted(l.parent, []*buffer{l.rows}, plan.Range{Count: l.keep}, 1, chunkRows, func(block vector.Block) error {
		if l.rows.append(block); int64(l.rows.rows) < l.keep {
			return nil
		}
		return cutoff.tighten(block.Columns[l.positions[0]].Slice(nil, block.Rows-1, block.Rows))
	})
}

// Merging holds a chunk of every run, so each is at most this share of one that has filled its budget.
const chunksInRun = 32

func (l *sortLane) spillRun(file *spillFile) error {
	run := newBuffer(l.types, l.parent)
	l.runs = append(l.runs, run)
	rows := min(max(int64(l.rows.rows)*min(l.budget/chunksInRun, LargestParcel)/max(l.rows.account.Used(), 1), 1), chunkRows)
	return l.drainSorted(l.parent, []*buffer{l.rows}, plan.Range{Count: l.keep}, 1, int(rows), func(block vector.Block) error {
		run.append(block)
		return run.spill(file)
	})
}
