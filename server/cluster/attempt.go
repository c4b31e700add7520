package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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

// abortGrace is how long a worker gets to remove what it has staged before its link is cut.
const abortGrace = 2 * time.Second

// causeGrace is how long an attempt that another node has interrupted leaves that node to tell why.
const causeGrace = time.Second

// attempt is one worker's part in one round.
type attempt struct {
	*gathering
	worker     worker
	task       peer.Fragment
	schedulers []*scheduler // by scan
	ballot     *ballot
	failRound  func(error)
	// detached returns the plan and the body to send.
	detached func() (plan.Node, []byte)
	// resumes is set if some of the round's splits were partly delivered before.
	resumes bool

	rows            atomic.Int64
	held            *operators.Spool
	staged          operators.Staged
	drained, isLost bool
}

func (a *attempt) close() {
	if a.held.Close(); a.staged != nil {
		a.staged.Abort()
	}
}

// run returns nil if the worker is lost and the others can carry on, having noted the splits to run again.
func (a *attempt) run(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	start := time.Now()
	if a.worker.isLocal {
		err = a.runHere(ctx)
	} else {
		err = a.x.Work(ctx, a.consumer(), func(_ *operators.Worker, emit vector.Emit) error { return a.runThere(ctx, emit) })
	}
	a.x.Query.Progress.Record(query.Attempt{Fragment: a.name, Node: a.worker.Node.Name, Rows: a.rows.Load(), Elapsed: time.Since(start)})
	var taken []source.Split
	for _, splits := range a.schedulers {
		taken = splits.leave(a.task.Index)
	}
	if errors.Is(err, errInterrupted) {
		select {
		case <-ctx.Done():
		case <-time.After(causeGrace):
		}
	}
	if !errors.Is(err, peer.ErrLink) || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	a.node.config.Logger.Warn("a node was lost during a query", "query_id", a.x.Query.ID, "node", a.worker.String(), "error", err)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.isLost, a.lost[a.worker.Instance], a.lastLoss = true, true, fmt.Errorf("%s was lost: %s", a.worker, err.Error())
	if a.indivisible {
		return errInterrupted // which stops the others
	}
	a.again = append(a.again, taken...)
	return nil
}

// consumer returns where accepted rows go.
func (a *attempt) consumer() operators.Consumer {
	if a.indivisible {
		return operators.Counting(&a.rows, operators.Serialized(a.held.Add))
	}
	return operators.Counting(&a.rows, a.into)
}

// ownSupply is the Supply of the initiator's own attempt.
type ownSupply struct {
	*scheduler
	node int
}

func (s ownSupply) Next(ctx context.Context) (source.Split, error) { return s.next(ctx, s.node) }
func (ownSupply) Finished()                                        {}

// runHere needs no link and holds nothing back: if this node is lost, so is the query.
func (a *attempt) runHere(ctx context.Context) error {
	x := &operators.Executor{Query: a.x.Query, WholeSplits: a.resumes}
	x.Splits = func(scan int) operators.Supply { return ownSupply{a.schedulers[scan], a.task.Index} }
	if a.staged = x; !a.resumes {
		return (&part{Fragment: &a.task, node: a.node, x: x, vote: a.ballot.cast, report: a.failRound}).run(ctx, a.consumer())
	}
	return x.Run(ctx, a.fragment, func(w *operators.Worker) (vector.Emit, error) {
		emit, err := a.consumer()(w)
		split, seen := peer.NoSplit, 0
		w.OnSplit = func(id int) { split, seen = id, 0 }
		return func(block vector.Block) error {
			if split == peer.NoSplit {
				return a.cannotResume()
			}
			if block = a.resume(split, &seen, block); block.Rows == 0 {
				return nil
			}
			return emit(block)
		}, err
	})
}

func (a *attempt) cannotResume() error {
	return fault.NetworkError.Errorf("%s is too short of memory to resume the rows of a node that was lost", a.worker)
}

func (a *attempt) runThere(ctx context.Context, emit vector.Emit) error {
	link, cut := context.WithCancel(context.WithoutCancel(ctx))
	start := peer.Message{Kind: peer.Start, Fragment: new(a.task)}
	start.Fragment.Plan, start.Body = a.detached()
	starting := context.AfterFunc(ctx, cut)
	stream, err := a.worker.begin(link, start)
	if starting(); err != nil {
		cut()
		return err
	}
	remote := &remoteFragment{worker: a.worker, stream: stream, cut: cut, progress: a.x.Query.Progress}
	if writes(a.fragment) {
		a.staged = remote
		defer context.AfterFunc(ctx, remote.stop)()
	} else {
		defer context.AfterFunc(ctx, cut)()
		defer cut()
	}
	if err := a.receive(ctx, remote, emit); err != nil {
		return err
	}
	if !writes(a.fragment) {
		stream.Finish()
	}
	if a.indivisible {
		return nil
	}
	return a.held.Drain(emit)
}

// receive serves a worker until it is done.
func (a *attempt) receive(ctx context.Context, remote *remoteFragment, emit vector.Emit) (err error) {
	// Requests are answered beside this loop, since they may wait and rows must keep flowing.
	ctx, fail := context.WithCancelCause(ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer fail(nil)
	codec, seen := vector.Codec{Types: expr.Types(a.fragment.Columns())}, map[int]int{}
	var arena vector.Arena
	defer arena.Release()
	for err == nil {
		var m peer.Message
		if m, err = remote.receive(); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		switch m.Kind {
		case peer.WantSplits, peer.Vote:
			answering.Go(func() {
				if err := a.answer(ctx, remote.stream, m); err != nil && !errors.Is(err, peer.ErrLink) && ctx.Err() == nil {
					fail(err)
					remote.stop()
				}
			})
		case peer.Rows:
			switch {
			case m.SplitID != peer.NoSplit:
				arena.Reset()
				block, _ := codec.Decode(&arena, m.Body)
				count := seen[m.SplitID]
				err = emit(a.resume(m.SplitID, &count, block))
				seen[m.SplitID] = count
				memory.Recycle(m.Body)
			case a.resumes:
				err = a.cannotResume()
			default:
				if a.indivisible { // or else they are counted as they are drained
					a.rows.Add(int64(vector.EncodedRows(m.Body)))
				}
				err = cmp.Or(a.held.AddEncoded(m.Body), a.x.Query.Memory.Check())
			}
		case peer.SplitDone:
			a.schedulers[0].forget(a.task.Index, m.SplitID)
			delete(seen, m.SplitID)
			a.mu.Lock()
			delete(a.delivered, m.SplitID)
			a.mu.Unlock()
		case peer.Done:
			if a.drained = m.Drained; a.drained {
				a.worker.noteDraining()
			}
			return nil
		}
	}
	return err
}

func (a *attempt) answer(ctx context.Context, stream *peer.Task, request peer.Message) (err error) {
	defer fault.Recover(&err)
	if request.Kind == peer.Vote {
		tally, err := a.ballot.cast(ctx, request)
		if err != nil || request.Abstains {
			return err
		}
		return stream.Send(tally)
	}
	splits, last, err := a.schedulers[request.Scan].some(ctx, a.task.Index, request.Count)
	if err != nil {
		return err
	}
	return stream.Send(peer.Message{Kind: peer.Assign, Scan: request.Scan, Splits: splits, Last: last, PassedRows: a.x.Query.Progress.PassedRows.Load()})
}

// remoteFragment is the initiator's end of a worker's stream. For an export it outlives the attempt, as staged output.
type remoteFragment struct {
	worker   worker
	stream   *peer.Task
	cut      context.CancelFunc
	progress *query.Progress
}

func (r *remoteFragment) receive() (peer.Message, error) {
	m, err := r.stream.Receive()
	switch m.Progress.AddTo(r.progress); m.Kind {
	case peer.Failed:
		err = m.Code.Errorf("%s, on %s", m.Text, r.worker)
	case peer.Interrupted:
		err = fmt.Errorf("%w: %s", errInterrupted, m.Text)
	}
	return m, err
}

func (r *remoteFragment) stop() {
	time.AfterFunc(abortGrace, r.cut)
	r.stream.CloseSend()
}

// Commit implements operators.Staged.
func (r *remoteFragment) Commit(context.Context) error {
	defer r.cut()
	err := r.stream.Send(peer.Message{Kind: peer.Commit})
	if err == nil {
		_, err = r.receive()
	}
	if errors.Is(err, peer.ErrLink) {
		return fault.NetworkError.Errorf("%s was lost while it published its files: %w", r.worker, err)
	}
	return err
}

// Abort implements operators.Staged. It waits for the worker to clean up.
func (r *remoteFragment) Abort() {
	defer r.cut()
	r.stop()
	for err := error(nil); err == nil; {
		_, err = r.stream.Receive()
	}
}
