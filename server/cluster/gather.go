package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// gathering is one fragment, as its initiator sees it.
type gathering struct {
	node     *Node
	x        *operators.Executor
	cluster  string
	fragment plan.Node
	name     string
	into     operators.Consumer
	list     func(context.Context) (source.Split, error)

	mu sync.Mutex
	// again holds the splits that the next round must run, and delivered how many rows of each have been passed on.
	again     []source.Split
	delivered map[int]int
	lost      map[string]bool // by instance
	lastLoss  error
}

func writes(fragment plan.Node) bool {
	_, isWrite := fragment.(*plan.Write)
	return isWrite
}

// Gather runs a fragment on a cluster. The node may be nil, and then knows no cluster.
func (n *Node) Gather(ctx context.Context, x *operators.Executor, gather *plan.Gather, into operators.Consumer) error {
	if err := n.Check(gather.Cluster); err != nil {
		return err
	}
	g := &gathering{node: n, x: x, cluster: gather.Cluster, into: into, delivered: map[int]int{}, lost: map[string]bool{}}
	workers, err := g.workers(ctx)
	if err != nil {
		return err
	}
	if write, isWrite := gather.Input.(*plan.Write); isWrite && !write.Sink.Parallel(nodesOf(workers)) {
		alone := *write
		alone.Input = &plan.Gather{Unary: write.Unary, Cluster: gather.Cluster}
		return x.Run(ctx, &alone, into)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g.fragment = plan.Clone(gather.Input)
	if err := g.complete(ctx, &g.fragment); err != nil {
		return err
	}
	for {
		if done, err := g.round(ctx, workers); done || err != nil {
			return err
		}
		if workers, err = g.workers(ctx); err != nil {
			return errors.Join(err, g.lastLoss)
		}
	}
}

func (g *gathering) workers(ctx context.Context) ([]worker, error) {
	return g.node.workers(ctx, g.cluster, g.x.Query.Settings.ObjectStorageMaxNodes, g.lost)
}

func nodesOf(workers []worker) []query.Node {
	nodes := make([]query.Node, len(workers))
	for i, w := range workers {
		nodes[i] = w.Node
	}
	return nodes
}

// complete makes a fragment ready to travel: broadcasts become rows, and the scan gets its reader.
func (g *gathering) complete(ctx context.Context, node *plan.Node) (err error) {
	switch n := (*node).(type) {
	case *plan.Broadcast:
		values := &plan.Values{Outputs: n.Columns()}
		*node = values
		values.Rows, err = g.x.Collect(ctx, n.Input)
		return err
	case *plan.Scan:
		n.Reader, g.list, err = operators.PlanScan(ctx, g.x.Query, n)
		n.Table, g.name = nil, strings.Fields(g.fragment.String())[0]+" over "+n.Traits.Name
		return err
	}
	for _, input := range (*node).Inputs() {
		if err := g.complete(ctx, input); err != nil {
			return err
		}
	}
	return nil
}

// streams reports whether each split gives the same rows in the same order on any node, as soon as it is read.
func streams(fragment plan.Node) bool {
	pure := func(exprs ...*expr.Expr) bool {
		return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !e.IsPure() })
	}
	switch n := fragment.(type) {
	case *plan.Scan:
		return true
	case *plan.Filter:
		return pure(n.Conditions...) && streams(n.Input)
	case *plan.Join:
		return pure(n.Residual...) && streams(n.Left)
	case *plan.Project, *plan.ArrayJoin:
		return streams(*n.Inputs()[0])
	}
	return false
}

// round runs one attempt on each worker, and reports whether the fragment is complete.
func (g *gathering) round(ctx context.Context, workers []worker) (done bool, _ error) {
	pending, addresses := g.again, make([]string, len(workers))
	for i, w := range workers {
		addresses[i] = w.address
	}
	splits := newScheduler(func(context.Context) (split source.Split, _ error) {
		if len(pending) == 0 {
			return g.list(ctx)
		}
		split, pending = pending[0], pending[1:]
		return split, nil
	}, addresses)
	g.again = nil
	attempts := make([]*attempt, len(workers))
	group, running := errgroup.WithContext(ctx)
	for i, w := range workers {
		a := &attempt{gathering: g, worker: w, splits: splits, index: i, resumes: len(g.delivered) > 0}
		a.held = g.x.NewSpool(expr.Types(g.fragment.Columns()), len(workers))
		defer a.close()
		attempts[i] = a
	}
	for _, a := range attempts {
		group.Go(func() error { return a.run(running) })
	}
	err := group.Wait()
	if err != nil && !errors.Is(err, peer.ErrLink) {
		return false, err
	}
	// An attempt that ran to its end without asking for all the splits, as under an empty join, needed no more.
	done = err == nil && !slices.ContainsFunc(attempts, func(a *attempt) bool { return a.isLost }) &&
		(slices.ContainsFunc(attempts, func(a *attempt) bool { return !a.drained }) || splits.exhausted && splits.queued == 0)
	if writes(g.fragment) {
		if done {
			return true, g.accept(ctx, attempts)
		}
		if !g.fragment.(*plan.Write).Sink.Repeatable() {
			return false, fault.NetworkError.Errorf("the export cannot be repeated on the other nodes: %w", errors.Join(g.lastLoss, io.ErrUnexpectedEOF))
		}
		for i := range attempts { // every node writes one file, so all start again
			g.again = append(g.again, splits.leave(i)...)
		}
	}
	g.again = slices.Concat(g.again, splits.waiting(), pending)
	return done, nil
}

// accept passes on the reports of an export that every node has staged, and hands its output to the query to commit.
func (g *gathering) accept(ctx context.Context, attempts []*attempt) error {
	return g.x.Work(ctx, g.into, func(_ *operators.Worker, emit vector.Emit) error {
		for _, a := range attempts {
			g.x.Stage(a.staged)
			a.staged = nil
			if err := a.held.Drain(emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// resume returns the part of a split's next block that has not been delivered. seen counts the split's rows so far.
func (g *gathering) resume(split int, seen *int, block vector.Block) vector.Block {
	g.mu.Lock()
	defer g.mu.Unlock()
	skip := min(max(g.delivered[split]-*seen, 0), block.Rows)
	*seen += block.Rows
	g.delivered[split] = max(g.delivered[split], *seen)
	return block.Slice(nil, skip, block.Rows)
}
