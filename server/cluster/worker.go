package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// serving is one fragment that this node runs for an initiator.
type serving struct {
	node    *Node
	stream  *peer.Stream
	q       *query.Context
	commit  chan struct{}
	drained atomic.Bool
	// supplies is by scan.
	supplies []*supply
}

// supply is where a scan's splits come from. It asks ahead, so that no worker waits for the round trip: for one split,
// or for more if they prove quicker than that. No other node can take those.
type supply struct {
	mu              sync.Mutex
	asked, received int
	ahead           int
	ended           bool
	assigned        chan *source.Split
}

// The first splits are wanted all at once, by threads and prefetching, so they say nothing of their speed.
const firstSplits, mostAhead = 16, 32

// Serve implements peer.Handler.
func (n *Node) Serve(link context.Context, stream *peer.Stream) {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	defer context.AfterFunc(link, cancel)()
	s := &serving{node: n, stream: stream, commit: make(chan struct{})}
	start, err := stream.Receive()
	switch {
	case err != nil:
	case start.Kind == peer.Deliver:
		err = n.receiveRows(ctx, start.Text, stream)
	default:
		n.serving.Add(1)
		defer n.serving.Add(-1)
		plan.Walk(start.Fragment.Plan, func(node plan.Node) {
			if _, isScan := node.(*plan.Scan); isScan {
				s.supplies = append(s.supplies, &supply{ahead: 1, assigned: make(chan *source.Split, mostAhead)})
			}
		})
		go s.listen(cancel)
		err = s.run(ctx, start.Fragment)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, peer.ErrLink) {
		return // the initiator sees the link end, and runs the splits elsewhere if it still wants them
	}
	if coded, ok := errors.AsType[*fault.Error](err); ok && coded.Stack != nil {
		n.config.Logger.Error("a fragment panicked", "error", err, "stack", string(coded.Stack))
	}
	failure := peer.Message{Kind: peer.Failed, Code: fault.CodeOf(err), Text: err.Error()}
	if s.q != nil {
		failure.Progress = peer.TakeProgress(s.q.Progress)
	}
	if errors.Is(err, errInterrupted) {
		failure.Kind = peer.Interrupted
	}
	_ = stream.Send(failure) // as above
}

// listen passes on the initiator's messages, and cancels the fragment when they end.
func (s *serving) listen(cancel context.CancelFunc) {
	defer cancel()
	defer fault.Recover(new(error))
	for {
		switch m, err := s.stream.Receive(); {
		case err != nil:
			return
		case m.Kind == peer.Commit:
			close(s.commit)
		default:
			s.supplies[m.Scan].assigned <- m.Split
		}
	}
}

func (s *serving) send(m peer.Message) error {
	m.Progress = peer.TakeProgress(s.q.Progress)
	return s.stream.Send(m)
}

func (s *serving) run(ctx context.Context, fragment *peer.Fragment) (err error) {
	defer fault.Recover(&err)
	if s.q, err = query.New(fragment.Query, s.node.config.Node, s.node.config.Memory); err != nil {
		return err
	}
	defer s.q.Close()
	x := &operators.Executor{Query: s.q, Splits: s.nextSplit, WholeSplits: fragment.WholeSplits}
	defer x.Abort()
	err = s.node.runFragment(ctx, x, fragment, func(w *operators.Worker) (vector.Emit, error) { return s.newLane(w, fragment.WholeSplits), nil })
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

func (s *serving) nextSplit(ctx context.Context, scan int) (source.Split, error) {
	supply := s.supplies[scan]
	supply.mu.Lock()
	defer supply.mu.Unlock()
	if supply.received > firstSplits && len(supply.assigned) == 0 {
		supply.ahead = min(2*supply.ahead, mostAhead)
	}
	err := s.ask(scan)
	for err == nil && supply.received < supply.asked {
		select {
		case split := <-supply.assigned:
			if supply.received++; split != nil {
				return *split, s.ask(scan)
			}
			supply.ended = true // but answers come in any order
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return source.Split{}, cmp.Or(err, io.EOF)
}

// ask requests splits until enough are on their way, unless the node is to take no more.
func (s *serving) ask(scan int) (err error) {
	supply := s.supplies[scan]
	if !supply.ended && s.node.draining.Load() {
		supply.ended = true
		s.drained.Store(true)
	}
	for ; err == nil && !supply.ended && supply.asked-supply.received < supply.ahead; supply.asked++ {
		err = s.send(peer.Message{Kind: peer.WantSplit, Scan: scan})
	}
	return err
}

func (s *serving) newLane(w *operators.Worker, wholeSplits bool) vector.Emit {
	arena, split := w.Arena(), peer.NoSplit
	if wholeSplits {
		w.OnSplit = func(id int) { split = id }
		w.AfterSplit = func() error { return s.send(peer.Message{Kind: peer.SplitDone, SplitID: split}) }
	}
	var body []byte
	return func(block vector.Block) error {
		arena.Reset()
		s.q.Progress.PassedRows.Add(int64(block.Rows))
		body = block.Encode(arena, body[:0])
		return s.send(peer.Message{Kind: peer.Rows, SplitID: split, Body: body})
	}
}
