package operators

import (
	"context"
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// Each worker first aggregates into a table of its own. When that outgrows the processor's cache, rows with new keys
// are set aside in hash partitions, and at the end each partition is aggregated on its own, in cache and in parallel.
const (
	localGroups = 1 << 17
	// Partitions are compacted, which is to say aggregated, when a worker's reach this size and whenever they double.
	firstCompaction = 384 << 20
)

type aggregateLane struct {
	local  *groupTable
	parent *memory.Account
	file   *spillFile
	budget int64

	// These are set once the local table is full.
	hot          *hashing.Cursor // nil if too few rows find their key there
	rows, states *partitions
	compactAt    int64
}

func (x *Executor) aggregate(ctx context.Context, node *plan.Aggregate, into Consumer) error {
	g, err := bindAggregation(x.Query, node)
	if err != nil {
		return err
	}
	account, budget := x.Query.Memory.Child(), x.budget()
	defer account.Release()
	var file spillFile
	defer file.Close()
	var workers lanes[*aggregateLane]
	newLane := func() *aggregateLane {
		return workers.add(&aggregateLane{local: g.newTable(account), parent: account, file: &file, budget: budget})
	}
	if err := x.Run(ctx, node.Input, func(*Worker) (vector.Emit, error) { return newLane().add, nil }); err != nil {
		return err
	}
	if len(workers.all) == 0 {
		newLane()
	}
	if slices.ContainsFunc(workers.all, func(l *aggregateLane) bool { return l.rows != nil }) {
		return x.finishPartitioned(ctx, workers.all, into)
	}
	result := workers.all[0].local
	defer result.release()
	for _, lane := range workers.all[1:] {
		if err := lane.local.save(result.merge); err != nil {
			return err
		}
		lane.local.release()
	}
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error { return result.emit(x.Query.BlockRows(), false, emit) })
}

func (l *aggregateLane) add(block vector.Block) error {
	local := l.local
	if l.rows == nil {
		err := local.add(block)
		if local.table != nil && (local.len() >= localGroups || local.account.Used() > l.budget/2) {
			l.startPartitions()
			l.hot = local.table.Cursor()
		}
		return err
	}
	local.arena.Reset()
	if l.hot != nil {
		var err error
		if block, err = l.addHot(block); err != nil || block.Rows == 0 {
			return err
		}
	}
	l.rows.append(&local.arena, block)
	if l.rows.account.Used()+l.states.account.Used() > l.compactAt {
		return l.compact()
	}
	return nil
}

func (l *aggregateLane) startPartitions() {
	g := l.local.aggregation
	l.rows = newPartitions(g.input, g.keys, l.parent)
	l.states = newPartitions(g.saved, plan.Positions(g.Keys, g.Keys), l.parent)
	l.compactAt = min(firstCompaction, l.budget)
}

// addHot updates the groups that the local table has, and returns the other rows.
func (l *aggregateLane) addHot(block vector.Block) (rest vector.Block, _ error) {
	a := &l.local.arena
	ids := l.hot.Find(a, block.Pick(l.local.keys).Columns)
	isNew := vector.Alloc[uint8](a, len(ids))
	simd.InRange(isNew, ids, hashing.Missing, hashing.Missing)
	found := vector.SelectZeros(a, isNew)
	if len(found) < block.Rows/2 && block.Rows >= 1024 || l.local.account.Used() > l.budget/2 {
		l.hot = nil
	}
	if len(found) == 0 {
		return block, nil
	}
	groups := aggregates.Groups{Rows: len(found), IDs: vector.Alloc[uint32](a, len(found))}
	simd.Gather(groups.IDs, ids, found)
	return block.Take(a, vector.Select(a, isNew)), l.local.update(groups, subset(a, block, found))
}

// compact turns the rows set aside into states, and spills those if they still take too much memory.
func (l *aggregateLane) compact() error {
	for partition, states := range l.states.buffers {
		table := l.local.newTable(l.parent)
		onDisk := states.spilled
		states.spilled = nil
		err := l.drainInto(table, partition)
		if states.spilled = onDisk; err == nil {
			err = table.save(func(block vector.Block) error { states.append(block); return nil })
		}
		if table.release(); err != nil {
			return err
		}
	}
	l.compactAt = min(max(l.compactAt, 2*l.states.account.Used()), l.budget)
	return l.states.spillOver(l.budget/2, l.file)
}

func (l *aggregateLane) drainInto(table *groupTable, partition int) error {
	if err := l.states.buffers[partition].drain(table.merge); err != nil {
		return err
	}
	return l.rows.buffers[partition].drain(table.add)
}

func (x *Executor) finishPartitioned(ctx context.Context, workers []*aggregateLane, into Consumer) error {
	// The local tables hold each group's earliest rows, so their states are merged first.
	earliest := make([]*partitions, len(workers))
	err := x.each(ctx, len(workers), func(i int) error {
		lane := workers[i]
		if lane.rows == nil {
			lane.startPartitions()
		}
		defer lane.local.release()
		earliest[i] = newPartitions(lane.local.saved, lane.states.keys, lane.parent)
		return lane.local.save(func(block vector.Block) error { earliest[i].append(&lane.local.arena, block); return nil })
	})
	if err != nil {
		return err
	}
	return x.eachPartition(ctx, partitionCount, into, func(partition int, emit vector.Emit) error {
		table := workers[0].local.newTable(workers[0].parent)
		defer table.release()
		for i, lane := range workers {
			if err := earliest[i].buffers[partition].drain(table.merge); err != nil {
				return err
			}
			if err := lane.drainInto(table, partition); err != nil {
				return err
			}
		}
		return table.emit(x.Query.BlockRows(), false, emit)
	})
}
