package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// serving is one fragment that this node runs for an initiator.
type serving struct {
	node    *Node
	stream  *peer.Stream
	q       *query.Context
	commit  chan struct{}
	tally   chan peer.Message
	drained atomic.Bool
	// supplies is by scan.
	supplies []*supply
}

// Serve implements peer.Handler.
func (n *Node) Serve(link context.Context, stream *peer.Stream) {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	defer context.AfterFunc(link, cancel)()
	busy := make(chan struct{}, 1)
	go n.listen(ctx, cancel, stream, busy)
	select {
	case <-ctx.Done():
	case <-n.leaving.Done():
	}
	busy <- struct{}{} // which waits for the running task, and lets no other begin
}

// listen starts a stream's tasks, each of which fills busy while it runs, and passes on their messages. It cancels them
// when the stream ends or one fails.
func (n *Node) listen(ctx context.Context, cancel context.CancelFunc, stream *peer.Stream, busy chan struct{}) {
	defer cancel()
	defer fault.Recover(new(error))
	var s *serving
	for {
		m, err := stream.Receive()
		if err != nil {
			return
		}
		if m.Kind == peer.Start || m.Kind == peer.Deliver {
			select {
			case busy <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
		switch m.Kind {
		case peer.Start:
			s = newServing(n, stream, m.Fragment)
			n.fragments.Add(1)
			go func(s *serving) {
				defer n.fragments.Add(-1)
				if err := s.run(ctx, m.Fragment, m.Body); err != nil {
					s.report(ctx, err)
					cancel()
				}
				<-busy
			}(s)
		case peer.Deliver:
			err = n.receiveRows(ctx, m.Text, stream)
			if <-busy; err != nil {
				return // and this node's own fragment reports why
			}
		case peer.Tally:
			s.tally <- m
		case peer.Commit:
			close(s.commit)
		default:
			passed := &s.q.Progress.PassedRows
			passed.Store(max(passed.Load(), m.PassedRows))
			s.supplies[m.Scan].answers <- m
		}
	}
}

func newServing(n *Node, stream *peer.Stream, fragment *peer.Fragment) *serving {
	s := &serving{node: n, stream: stream, commit: make(chan struct{}), tally: make(chan peer.Message, 1)}
	plan.Walk(fragment.Plan, func(node plan.Node) {
		if _, isScan := node.(*plan.Scan); isScan {
			scan := len(s.supplies)
			s.supplies = append(s.supplies, &supply{answers: make(chan peer.Message, 1), ask: func(count int) (bool, error) { return s.ask(scan, count) }})
		}
	})
	return s
}

func (s *serving) report(ctx context.Context, err error) {
	if ctx.Err() != nil || errors.Is(err, peer.ErrLink) {
		return // the initiator sees the link end, and runs the splits elsewhere if it still wants them
	}
	if coded, ok := errors.AsType[*fault.Error](err); ok && coded.Stack != nil {
		s.node.config.Logger.Error("a fragment panicked", "error", err, "stack", string(coded.Stack))
	}
	failure := peer.Message{Kind: peer.Failed, Code: fault.CodeOf(err), Text: err.Error()}
	if s.q != nil {
		failure.Progress = peer.TakeProgress(s.q.Progress)
	}
	if errors.Is(err, errInterrupted) {
		failure.Kind = peer.Interrupted
	}
	_ = s.stream.Send(failure) // as above
}

func (s *serving) send(m peer.Message) error {
	m.Progress = peer.TakeProgress(s.q.Progress)
	return s.stream.Send(m)
}

func (s *serving) run(ctx context.Context, fragment *peer.Fragment, rows []byte) (err error) {
	defer fault.Recover(&err)
	ctx, cancel := context.WithCancel(ctx) // since the stream outlasts the task
	defer cancel()
	var arena vector.Arena
	defer arena.Release()
	defer memory.Recycle(rows)
	peer.AttachRows(&arena, fragment.Plan, rows)
	if s.q, err = query.New(fragment.Query, s.node.config.Node, s.node.config.Memory); err != nil {
		return err
	}
	defer s.q.Close()
	s.q.Memory.Charge(cap(rows))
	x := &operators.Executor{Query: s.q, Splits: func(scan int) operators.Supply { return s.supplies[scan] }, WholeSplits: fragment.WholeSplits}
	defer x.Abort()
	p := &part{Fragment: fragment, node: s.node, x: x, vote: s.vote, report: func(err error) { s.report(ctx, err) }}
	err = p.run(ctx, func(w *operators.Worker) (vector.Emit, error) { return s.newLane(w, fragment.WholeSplits), nil })
	if err != nil {
		return err
	}
	done := peer.Message{Kind: peer.Done, Drained: s.drained.Load()}
	if err := s.send(done); err != nil || !writes(fragment.Plan) {
		return err
	}
	select {
	case <-s.commit:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := x.Commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return s.send(done)
}

// vote is the voter of a worker.
func (s *serving) vote(ctx context.Context, vote peer.Message) (tally peer.Message, _ error) {
	if err := s.send(vote); err != nil || vote.Abstains {
		return tally, err
	}
	select {
	case tally = <-s.tally:
		return tally, nil
	case <-ctx.Done():
		return tally, context.Cause(ctx)
	}
}

// ask requests splits, unless the node is to take no more.
func (s *serving) ask(scan, count int) (bool, error) {
	if s.node.draining.Load() {
		s.drained.Store(true)
		return false, nil
	}
	return true, s.send(peer.Message{Kind: peer.WantSplits, Scan: scan, Count: count})
}

func (s *serving) newLane(w *operators.Worker, wholeSplits bool) vector.Emit {
	split := peer.NoSplit
	if wholeSplits {
		w.OnSplit = func(id int) { split = id }
		w.AfterSplit = func() error { return s.send(peer.Message{Kind: peer.SplitDone, SplitID: split}) }
	}
	parcel := operators.Parcel{Size: 1 << 10, Ship: func(body []byte) error {
		return s.send(peer.Message{Kind: peer.Rows, SplitID: split, Body: body})
	}}
	return func(block vector.Block) error { return cmp.Or(parcel.Add(block), parcel.Flush()) }
}
