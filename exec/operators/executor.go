// Package operators runs a plan on one node.
//
// Execution is push-based. Running a node means running its input into a consumer that the node builds around its
// own. A source starts a worker for each core, and each worker asks the consumer for a lane: a chain of closures with
// private state, through which it pushes blocks. An operator that needs all its input, such as a sort, ends the lanes
// of one pipeline and becomes the source of the next.
package operators

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
)

// Executor runs the plans of one query, or one fragment.
type Executor struct {
	Query *query.Context
	// Gather runs a fragment on a cluster. It may call emit from several goroutines at once.
	Gather func(ctx context.Context, node *plan.Gather, into Consumer) error
	// Splits supplies the splits of a fragment's scans, which have a Reader and no Table.
	Splits func(scan int) Supply
	// Exchange trades rows with the other nodes of a fragment, which must all run the same exchanges in the same order.
	// It returns how many rows before the exchange's Page it has left out.
	Exchange func(ctx context.Context, node *plan.Exchange, into Consumer) (skipped int64, _ error)
	// WholeSplits is passed on to those scans.
	WholeSplits bool
	// Rows, if not nil, receives a count of each node's output.
	Rows map[plan.Node]*atomic.Int64

	mu      sync.Mutex
	runtime map[*plan.Scan][]*source.RuntimeFilter
	staged  []Staged
}

// Poll gives the other nodes some bytes, and returns those of all, end to end and in no order. Nil abstains, and comes
// back if any node does.
type Poll func(own []byte) ([]byte, error)

// Referral is a Poll in which one node judges the bytes of all, and every node gets its verdict, which is not empty.
type Referral func(own []byte, judge func(all []byte) ([]byte, error)) ([]byte, error)

// Supply hands out this node's share of a scan's splits.
type Supply interface {
	// Next returns io.EOF after the last.
	Next(ctx context.Context) (source.Split, error)
	// Finished is called as each is read, which tells how soon more are needed.
	Finished()
}

// Consumer returns a worker's lane. Workers call it concurrently.
type Consumer func(w *Worker) (vector.Emit, error)

// Worker is one goroutine of a pipeline.
type Worker struct {
	// OnSplit and AfterSplit, if a lane sets them, are told where each whole split begins and ends.
	OnSplit    func(id int)
	AfterSplit func() error

	account *memory.Account
	arenas  []*vector.Arena
}

// Arena returns an arena that is released when the worker ends.
func (w *Worker) Arena() *vector.Arena {
	w.arenas = append(w.arenas, &vector.Arena{Account: w.account})
	return w.arenas[len(w.arenas)-1]
}

// Work runs one worker on this goroutine. Its blocks go to the consumer until ctx ends or memory runs out.
func (x *Executor) Work(ctx context.Context, into Consumer, work func(w *Worker, emit vector.Emit) error) (err error) {
	defer fault.Recover(&err)
	w := &Worker{account: x.Query.Memory}
	defer func() {
		for _, arena := range w.arenas {
			arena.Release()
		}
	}()
	emit, err := into(w)
	if err != nil {
		return err
	}
	return work(w, func(block vector.Block) error {
		if err := x.check(ctx); err != nil || block.Rows == 0 {
			return err
		}
		return emit(block)
	})
}

func (x *Executor) check(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return x.Query.Memory.Check()
}

// parallel runs several workers. The first error stops the others.
func (x *Executor) parallel(ctx context.Context, workers int, into Consumer, work func(context.Context, *Worker, vector.Emit) error) error {
	run := func(ctx context.Context) error {
		return x.Work(ctx, into, func(w *Worker, emit vector.Emit) error { return work(ctx, w, emit) })
	}
	if workers == 1 {
		return run(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

// eachPartition shares the partitions of an operator's state among workers.
func (x *Executor) eachPartition(ctx context.Context, count int, into Consumer, work func(partition int, emit vector.Emit) error) error {
	var taken atomic.Int64
	return x.parallel(ctx, x.Query.Threads(), into, func(ctx context.Context, _ *Worker, emit vector.Emit) error {
		for partition := taken.Add(1) - 1; partition < int64(count); partition = taken.Add(1) - 1 {
			if err := x.check(ctx); err != nil {
				return err
			}
			if err := work(int(partition), emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// Serialized returns a consumer that passes every worker's blocks to emit, one at a time.
func Serialized(emit vector.Emit) Consumer {
	var mu sync.Mutex
	return func(*Worker) (vector.Emit, error) {
		return func(block vector.Block) error {
			mu.Lock()
			defer mu.Unlock()
			return emit(block)
		}, nil
	}
}

// Run pushes all of a node's rows into a consumer.
func (x *Executor) Run(ctx context.Context, node plan.Node, into Consumer) (err error) {
	defer fault.Recover(&err)
	if count := x.Rows[node]; count != nil {
		into = Counting(count, into)
	}
	switch node := node.(type) {
	case *plan.Scan:
		return x.scan(ctx, node, into)
	case *plan.Values:
		return x.emitBlock(ctx, node.Rows, into)
	case *plan.Filter:
		return x.filter(ctx, node, into)
	case *plan.Project:
		return x.project(ctx, node.Input, into, node.Exprs)
	case *plan.Expand:
		return x.project(ctx, node.Input, into, node.Variants...)
	case *plan.Aggregate:
		return x.aggregate(ctx, node, nil, into)
	case *plan.Sort:
		return x.sort(ctx, node, into)
	case *plan.Shortlist:
		return x.shortlist(ctx, node, into)
	case *plan.Limit:
		return x.limit(ctx, node, into)
	case *plan.LimitBy:
		return x.limitBy(ctx, node, into)
	case *plan.Fill:
		return x.fill(ctx, node, into)
	case *plan.Join:
		return x.join(ctx, node, into)
	case *plan.ArrayJoin:
		return x.arrayJoin(ctx, node, into)
	case *plan.Window:
		return x.window(ctx, node, into)
	case *plan.Write:
		return x.write(ctx, node, into)
	case *plan.Gather:
		return x.Gather(ctx, node, into)
	case *plan.Exchange:
		_, err := x.Exchange(ctx, node, into)
		return err
	case *plan.Union:
		for _, branch := range node.Branches {
			if err := x.Run(ctx, branch, into); err != nil {
				return err
			}
		}
		return nil
	}
	return fault.LogicalError.Errorf("cannot run %s here", node)
}

// Counting returns a consumer that also counts its rows.
func Counting(count *atomic.Int64, into Consumer) Consumer {
	return func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		return func(block vector.Block) error {
			count.Add(int64(block.Rows))
			return emit(block)
		}, err
	}
}

// emitBlock is the source of rows that are already in memory, in their order.
func (x *Executor) emitBlock(ctx context.Context, block vector.Block, into Consumer) error {
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error { return block.Split(x.Query.BlockRows(), emit) })
}

// DrainBodies is the source of encoded rows as they arrive, until the channel is closed. It recycles them.
func (x *Executor) DrainBodies(ctx context.Context, columns []expr.Column, bodies <-chan []byte, into Consumer) error {
	return x.parallel(ctx, x.Query.Threads(), into, func(ctx context.Context, w *Worker, emit vector.Emit) error {
		codec, arena := vector.Codec{Types: expr.Types(columns)}, w.Arena()
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case body, open := <-bodies:
				if err := codec.Each(arena, body, emit); err != nil || !open {
					return err
				}
				memory.Recycle(body)
			}
		}
	})
}

// Collect runs a node and returns its rows as one block on the heap, charged to the query.
func (x *Executor) Collect(ctx context.Context, node plan.Node) (vector.Block, error) {
	all := newBlockBuilder(node.Columns(), nil)
	err := x.Run(ctx, node, Serialized(func(block vector.Block) error {
		all.Append(block)
		x.Query.Memory.Charge(block.Size())
		return nil
	}))
	return all.Block(), err
}

// lanes gathers the private state of each worker of a pipeline.
type lanes[T any] struct {
	mu  sync.Mutex
	all []T
}

func (l *lanes[T]) add(lane T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, lane)
	return lane
}

// each runs count tasks, a thread's worth at a time.
func (x *Executor) each(ctx context.Context, count int, task func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(x.Query.Threads())
	for i := range count {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			if err := x.check(ctx); err != nil {
				return err
			}
			return task(i)
		})
	}
	return group.Wait()
}
