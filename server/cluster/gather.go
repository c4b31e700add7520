package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// maxRounds bounds the restarts of a fragment beyond one for each worker.
const maxRounds = 8

type splitList = func(context.Context) (source.Split, error)

// gathering is one fragment, as its initiator sees it.
type gathering struct {
	node     *Node
	x        *operators.Executor
	gather   *plan.Gather
	fragment plan.Node
	name     string
	into     operators.Consumer
	account  *memory.Account // for the broadcasts
	// indivisible is set if the attempts of a round count only together.
	indivisible bool
	scans       []*plan.Scan // the originals, which have their tables
	travelling  []*plan.Scan
	lists       []splitList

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
	g := &gathering{node: n, x: x, gather: gather, into: into, account: x.Query.Memory.Child(), delivered: map[int]int{}, lost: map[string]bool{}}
	defer g.account.Release()
	workers, err := g.workers(ctx)
	if err != nil {
		return err
	}
	if write, isWrite := gather.Input.(*plan.Write); isWrite && !writesEverywhere(write, workers) {
		alone := *write
		alone.Input = &plan.Gather{Unary: write.Unary, Cluster: gather.Cluster}
		return x.Run(ctx, &alone, into)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g.fragment, g.indivisible = plan.Clone(gather.Input), writes(gather.Input) || gather.Order != nil
	if err := g.complete(ctx, &g.fragment); err != nil {
		return err
	}
	for round := range maxRounds + len(workers) {
		if round == 0 || g.indivisible {
			if err := g.planScans(ctx); err != nil {
				return err
			}
		}
		if round == 0 && len(g.scans) == 1 && !writes(g.fragment) {
			if workers, err = g.needed(ctx, workers); err != nil {
				return err
			}
		}
		if done, err := g.round(ctx, workers); done || err != nil {
			return err
		}
		if workers, err = g.workers(ctx); err != nil {
			return errors.Join(err, g.lastLoss)
		}
	}
	return errors.Join(fault.NetworkError.Errorf("the nodes of cluster '%s' keep failing", gather.Cluster), g.lastLoss)
}

func (g *gathering) workers(ctx context.Context) ([]worker, error) {
	return g.node.workers(ctx, g.gather.Cluster, g.x.Query.Settings.ObjectStorageMaxNodes, g.lost)
}

// needed leaves out the workers that own none of a small scan's splits. Those that it lists wait in again. Answers from
// statistics are not worth sending anywhere, unless the query may ask which node has them.
func (g *gathering) needed(ctx context.Context, workers []worker) (owners []worker, _ error) {
	nodes, anywhere := newPlacement(addressesOf(workers), &g.node.readers), everywhere(g.fragment, isPure)
	for toRead := 0; len(owners) < len(workers) && toRead <= len(workers) && len(g.again) < lookAhead; {
		split, err := g.lists[0](ctx)
		switch {
		case errors.Is(err, io.EOF) && owners != nil:
			return owners, nil
		case errors.Is(err, io.EOF):
			return workers[:1], nil
		case err != nil:
			return nil, err
		}
		if g.again = append(g.again, split); split.Answered && anywhere {
			continue
		}
		if toRead++; split.Affinity == "" {
			break
		}
		if owner, _ := nodes.find(split.Affinity); !slices.Contains(owners, workers[owner]) {
			owners = append(owners, workers[owner])
		}
	}
	return workers, nil
}

func addressesOf(workers []worker) []string {
	addresses := make([]string, len(workers))
	for i, w := range workers {
		addresses[i] = w.address
	}
	return addresses
}

func writesEverywhere(write *plan.Write, workers []worker) bool {
	return write.Sink.Parallel(nodesOf(workers)) && (!source.NumbersRows(write.Sink) || streams(write.Input))
}

func nodesOf(workers []worker) []query.Node {
	nodes := make([]query.Node, len(workers))
	for i, w := range workers {
		nodes[i] = w.Node
	}
	return nodes
}

// complete makes a fragment ready to travel: broadcasts become rows, and scans leave their tables behind.
func (g *gathering) complete(ctx context.Context, node *plan.Node) (err error) {
	switch n := (*node).(type) {
	case *plan.Broadcast:
		*node, err = g.x.Broadcast(ctx, n, g.account)
		return err
	case *plan.Exchange:
		g.indivisible = true
	case *plan.Scan:
		g.scans, g.travelling = append(g.scans, new(*n)), append(g.travelling, n)
		n.Table, n.Number = nil, len(g.scans)-1
	}
	for _, input := range (*node).Inputs() {
		if err := g.complete(ctx, input); err != nil {
			return err
		}
	}
	return nil
}

func (g *gathering) planScans(ctx context.Context) (err error) {
	g.lists, g.name = make([]splitList, len(g.scans)), strings.Fields(g.fragment.String())[0]+" over "+g.scans[0].Traits.Name
	for i := 0; i < len(g.scans) && err == nil; i++ {
		g.travelling[i].Reader, g.lists[i], err = operators.PlanScan(ctx, g.x.Query, g.scans[i])
	}
	return err
}

// streams reports whether each split gives the same rows in the same order on any node, as soon as it is read. The last
// projections may add random values, since those decide nothing.
func streams(fragment plan.Node) bool {
	if project, isProject := fragment.(*plan.Project); isProject {
		return streams(project.Input)
	}
	return everywhere(fragment, func(node plan.Node) bool {
		switch node.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Join, *plan.ArrayJoin:
			return isPure(node)
		}
		return false
	})
}

// everywhere reports whether a test holds for a node and for the line of first inputs below it.
func everywhere(node plan.Node, test func(plan.Node) bool) bool {
	inputs := node.Inputs()
	return test(node) && (len(inputs) == 0 || everywhere(*inputs[0], test))
}

// isPure reports whether a node of a fragment computes the same wherever and however often it runs.
func isPure(node plan.Node) bool {
	var exprs []*expr.Expr
	switch n := node.(type) {
	case *plan.Scan:
		exprs = n.Filter
	case *plan.Filter:
		exprs = n.Conditions
	case *plan.Project:
		exprs = n.Exprs
	case *plan.Join:
		left, right := n.SideKeys()
		exprs = slices.Concat(left, right, n.Residual)
	}
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !e.IsPure() })
}

// round runs one attempt on each worker, and reports whether the fragment is complete.
func (g *gathering) round(ctx context.Context, workers []worker) (done bool, _ error) {
	template := peer.Fragment{Query: g.x.Query.Info, Plan: g.fragment, WholeSplits: streams(g.fragment), Round: rand.Text(), Addresses: addressesOf(workers)}
	detached := sync.OnceValues(func() (plan.Node, []byte) { return peer.DetachRows(g.fragment) })
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	group, running := errgroup.WithContext(ctx)
	schedulers := make([]*scheduler, len(g.lists))
	for i, list := range g.lists {
		schedulers[i] = newScheduler(running, g.again, list, newPlacement(template.Addresses, &g.node.readers), g.x.Query.Settings.UseDataCache) // only a fragment of one scan has any again
	}
	g.again = nil
	votes := &ballot{nodes: len(workers), polls: map[int]*poll{}}
	attempts, resumes := make([]*attempt, len(workers)), len(g.delivered) > 0
	for i, w := range workers {
		a := &attempt{gathering: g, worker: w, task: template, schedulers: schedulers, ballot: votes, failRound: fail, resumes: resumes, detached: detached}
		a.task.Index, a.held, attempts[i] = i, g.x.NewSpool(g.fragment.Columns(), len(workers)), a
		defer a.close()
		group.Go(func() error { return a.run(running) })
	}
	err := group.Wait()
	if err != nil && !errors.Is(err, errInterrupted) {
		return false, err
	}
	// An attempt that ran to its end without asking for all the splits, as under an empty join, needed no more.
	lost := err != nil || slices.ContainsFunc(attempts, func(a *attempt) bool { return a.isLost })
	allDrained := !slices.ContainsFunc(attempts, func(a *attempt) bool { return !a.drained })
	done = !lost && (!allDrained || !slices.ContainsFunc(schedulers, (*scheduler).hasMore))
	write, isWrite := g.fragment.(*plan.Write)
	switch {
	case !g.indivisible:
		g.again = append(g.again, schedulers[0].waiting()...)
	case done:
		return true, g.accept(ctx, attempts)
	case isWrite && !write.Sink.Repeatable():
		return false, errors.Join(fault.NetworkError.Errorf("a node has left, and what this export has done cannot be repeated"), g.lastLoss)
	}
	return done, nil
}

// accept passes on the rows of a round that has succeeded as a whole, and hands any output to the query to commit.
func (g *gathering) accept(ctx context.Context, attempts []*attempt) error {
	held := make([]*operators.Spool, len(attempts))
	for i, a := range attempts {
		if held[i] = a.held; a.staged != nil {
			g.x.Stage(a.staged)
			a.staged = nil
		}
	}
	if g.gather.Order != nil {
		return g.x.MergeSpools(ctx, held, g.gather, g.into)
	}
	return g.x.DrainSpools(ctx, held, g.into)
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
