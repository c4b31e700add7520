package operators

import (
	"context"
	"slices"
	"sync/atomic"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/sorting"
	"floegate/exec/vector"
	"floegate/exec/windows"
)

// smallWindow is the input up to which all partitions are computed together, and so come out in key order.
const smallWindow = 1 << 16

func (x *Executor) window(ctx context.Context, node *plan.Window, into Consumer) error {
	account, budget := x.Query.Memory.Child(), x.budget()
	defer account.Release()
	var file spillFile
	defer file.Close()
	var keys []plan.SortKey
	for _, column := range node.PartitionBy {
		keys = append(keys, plan.SortKey{Column: column})
	}
	o := newOrdering(node.Input.Columns(), append(keys, node.OrderBy...))
	var first lanes[*buffer]
	var divided lanes[*partitions]
	err := x.Run(ctx, node.Input, func(w *Worker) (vector.Emit, error) {
		rows, arena := first.add(newBuffer(o.types, account)), w.Arena()
		var parts *partitions
		divide := func(block vector.Block) error {
			arena.Reset()
			parts.append(arena, block)
			return parts.spillOver(budget, &file)
		}
		return func(block vector.Block) error {
			if parts != nil {
				return divide(block)
			}
			if rows.append(block); rows.rows <= smallWindow || len(keys) == 0 {
				return nil
			}
			parts = divided.add(newPartitions(o.types, o.positions[:len(keys)], account))
			return rows.drain(divide)
		}, nil
	})
	if err != nil {
		return err
	}
	if divided.all == nil {
		return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error {
			return x.computeWindows(node, o, account, first.all, x.sortPartitions, emit)
		})
	}
	for _, rows := range first.all {
		if err := rows.drain(func(block vector.Block) error { divided.all[0].append(nil, block); return nil }); err != nil {
			return err
		}
	}
	hasher := new(partitionHasher)
	return x.eachPartition(ctx, partitionCount, into, func(partition int, emit vector.Emit) error {
		return x.computeWindows(node, o, account, partitionOf(divided.all, partition), hasher.arrange, emit)
	})
}

// arranger returns an order in which each window partition is together and sorted, and where each starts in it.
type arranger func(a *vector.Arena, account *memory.Account, rows int, partitionBy, orderBy []sorting.Key) (order, starts []uint32)

func (x *Executor) sortPartitions(a *vector.Arena, account *memory.Account, rows int, partitionBy, orderBy []sorting.Key) (order, starts []uint32) {
	keys, whole := slices.Concat(partitionBy, orderBy), []uint32{0, uint32(rows)}
	if len(keys) == 0 {
		return vector.Sequence(a, 0, rows), whole
	}
	order = sorting.Order(account, keys, 0, rows, x.Query.Threads())
	for i, key := range partitionBy {
		keys[i].Values = key.Values.Take(a, order)
	}
	return order, windows.Split(a, whole, keys[:len(partitionBy)])
}

// partitionHasher leaves the partitions in no order.
type partitionHasher struct {
	usualSizes atomic.Pointer[[]int]
}

func (h *partitionHasher) arrange(a *vector.Arena, account *memory.Account, rows int, partitionBy, orderBy []sorting.Key) (order, starts []uint32) {
	keys := vector.Block{Rows: rows}
	for _, key := range partitionBy {
		keys.Columns = append(keys.Columns, key.Values)
	}
	table, ids := hashing.New(keys.Types(), account), vector.Alloc[uint32](a, rows)
	if sizes := h.usualSizes.Load(); sizes != nil && slices.Max(*sizes) <= rows {
		table.Expect(*sizes)
	}
	defer func() { h.usualSizes.Store(new(table.Sizes())) }()
	for from := 0; from < rows; from += smallWindow / 2 {
		copy(ids[from:], table.Insert(a, keys.Slice(a, from, min(from+smallWindow/2, rows)).Columns))
	}
	order, starts = hashing.Bucket(a, ids, table.Len())
	sorting.OrderRuns(account, orderBy, order, starts)
	return order, starts
}

// computeWindows sorts whole partitions and emits them with the calls' results.
func (x *Executor) computeWindows(node *plan.Window, o ordering, parent *memory.Account, buffers []*buffer, arrange arranger, emit vector.Emit) error {
	account := parent.Child()
	defer account.Release()
	all, err := concatenate(o.types, account, buffers...)
	if err != nil || all.Rows == 0 {
		return err
	}
	var arena vector.Arena
	defer arena.Release()
	block, input, partitionKeys := all.Block(), node.Input.Columns(), len(node.PartitionBy)
	keys := o.of(block)
	order, starts := arrange(&arena, account, block.Rows, keys[:partitionKeys], keys[partitionKeys:])
	block = block.Take(&arena, order)
	rows := windows.NewRows(x.Query, &arena, account, starts, o.of(block)[partitionKeys:])
	results := make([]*vector.Vector, len(node.Calls))
	for i, call := range node.Calls {
		if results[i], err = rows.Compute(call, block.Pick(plan.Positions(input, call.Args)).Columns); err != nil {
			return err
		}
	}
	block.Columns = slices.Concat(block.Columns, results)
	return block.Split(x.Query.BlockRows(), emit)
}
