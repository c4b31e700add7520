package operators

import (
	"context"
	"slices"
	"sync/atomic"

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
	localGroups  = 1<<17 - 2*vector.BlockRows // or the last block would double the table for nothing
	fewScattered = vector.BlockRows
	// Partitions are compacted, which is to say aggregated, when a worker's reach this size and whenever they double.
	firstCompaction = 384 << 20
)

// aggregator is the state of an aggregation on all workers.
type aggregator struct {
	*aggregation
	x      *Executor
	parent *memory.Account
	file   *spillFile
	budget int64
	// scattered is set if each group is known to have few rows, so that a table is of use only while rows are few.
	scattered bool
	workers   lanes[*aggregateLane]
}

type aggregateLane struct {
	*aggregator
	local *groupTable

	// These are set once the local table is full.
	hot           *hashing.Cursor // nil if too few rows find their key there
	seldomRepeats bool            // if hardly any do
	rows, states  *partitions
	compactAt     int64
}

func (x *Executor) aggregate(ctx context.Context, node *plan.Aggregate, around *bypass, into Consumer) error {
	g, err := bindAggregation(x.Query, node, nil)
	if err != nil {
		return err
	}
	byValue := &aggregator{aggregation: g, x: x, parent: x.Query.Memory.Child(), file: new(spillFile), budget: x.budget()}
	_, byValue.scattered = node.Input.(*plan.Exchange)
	defer byValue.parent.Release()
	defer byValue.file.Close()
	byCode := codedAggregator{byValue: byValue, bypass: around}
	if err := x.Run(ctx, node.Input, byCode.newLane); err != nil {
		return err
	}
	return byCode.finish(ctx, into)
}

func (a *aggregator) newLane() *aggregateLane {
	return a.workers.add(&aggregateLane{aggregator: a, local: a.newTable(a.parent)})
}

// serialMerge is the most groups, over all workers' tables but the first, that one goroutine merges.
const serialMerge = 32 * localGroups

// finish emits the groups, with their results or all their states.
func (a *aggregator) finish(ctx context.Context, exportAll bool, into Consumer) error {
	if len(a.workers.all) == 0 {
		a.newLane()
	}
	result, others := a.workers.all[0].local, 0
	for _, lane := range a.workers.all[1:] {
		others += lane.local.len()
	}
	if others > serialMerge && a.codes == 0 || slices.ContainsFunc(a.workers.all, func(l *aggregateLane) bool { return l.rows != nil }) {
		return a.finishPartitioned(ctx, exportAll, into)
	}
	defer result.release()
	for _, lane := range a.workers.all[1:] {
		if err := lane.local.save(result.merge); err != nil {
			return err
		}
		lane.local.release()
	}
	return a.x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error { return result.emit(a.x.Query.BlockRows(), exportAll, emit) })
}

func (l *aggregateLane) checkLocal() {
	table := l.local.table
	if table != nil && (table.Len() >= localGroups && !table.IsDense() || l.local.account.Used() > l.budget/2) {
		l.startPartitions()
		l.hot = table.Cursor()
	}
}

// add takes a block of the keys and arguments.
func (l *aggregateLane) add(block vector.Block) (err error) {
	if l.rows == nil && l.scattered && l.codes == 0 && l.local.len()+block.Rows > fewScattered {
		l.startPartitions()
	}
	if l.rows == nil {
		defer l.checkLocal()
		return l.local.add(block)
	}
	if l.local.arena.Reset(); l.hot != nil {
		if block, err = l.addHot(block); err != nil || block.Rows == 0 {
			return err
		}
	}
	return l.setAside(l.rows, block)
}

// merge takes a block of the keys and states.
func (l *aggregateLane) merge(block vector.Block) error {
	if l.rows == nil {
		defer l.checkLocal()
		return l.local.merge(block)
	}
	l.local.arena.Reset()
	return l.setAside(l.states, block)
}

func (l *aggregateLane) setAside(to *partitions, block vector.Block) error {
	if to.append(&l.local.arena, block); l.rows.account.Used()+l.states.account.Used() > l.compactAt {
		return l.compact()
	}
	return nil
}

func (l *aggregateLane) startPartitions() {
	l.rows, l.states = newPartitions(l.input, l.keys, l.parent), newPartitions(l.saved, l.keys, l.parent)
	l.compactAt = min(firstCompaction, l.budget)
}

// addHot updates the groups that the local table has, and returns the other rows.
func (l *aggregateLane) addHot(block vector.Block) (rest vector.Block, _ error) {
	a := &l.local.arena
	ids := l.hot.Find(a, block.Columns[:len(l.keys)])
	isNew := vector.Alloc[uint8](a, len(ids))
	simd.InRange(isNew, ids, hashing.Missing, hashing.Missing)
	found := vector.SelectZeros(a, isNew)
	if len(found) < block.Rows/2 && block.Rows >= 1024 || l.local.account.Used() > l.budget/2 {
		l.hot, l.seldomRepeats = nil, len(found) < block.Rows/8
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
		table := l.newTable(l.parent)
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

func (a *aggregator) finishPartitioned(ctx context.Context, exportAll bool, into Consumer) error {
	x, workers := a.x, a.workers.all
	// The local tables hold each group's earliest rows, so their states are merged first.
	earliest := make([]*partitions, len(workers))
	err := x.each(ctx, len(workers), func(i int) error {
		lane := workers[i]
		if lane.rows == nil {
			lane.startPartitions()
		}
		defer lane.local.release()
		earliest[i] = newPartitions(a.saved, a.keys, a.parent)
		return lane.local.save(func(block vector.Block) error { earliest[i].append(&lane.local.arena, block); return nil })
	})
	if err != nil {
		return err
	}
	var usual atomic.Pointer[[]int] // partitions are much alike
	return x.eachPartition(ctx, partitionCount, into, func(partition int, emit vector.Emit) error {
		table := a.newTable(a.parent)
		defer table.release()
		if sizes := usual.Load(); sizes != nil {
			table.table.Expect(*sizes)
		}
		defer func() { usual.Store(new(table.table.Sizes())) }()
		for i, lane := range workers {
			if err := earliest[i].buffers[partition].drain(table.merge); err != nil {
				return err
			}
			if err := lane.drainInto(table, partition); err != nil {
				return err
			}
		}
		return table.emit(x.Query.BlockRows(), exportAll, emit)
	})
}
