package cluster

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/operators"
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
	inbox   chan peer.Message
	asking  sync.Mutex
	drained atomic.Bool
}

// Serve implements peer.Handler.
func (n *Node) Serve(link context.Context, stream *peer.Stream) {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	defer context.AfterFunc(link, cancel)()
	s := &serving{node: n, stream: stream, inbox: make(chan peer.Message, 1)}
	start, err := stream.Receive()
	switch {
	case err != nil:
	case start.Kind == peer.Deliver:
		err = n.receiveRows(ctx, start.Text, stream)
	default:
		n.serving.Add(1)
		defer n.serving.Add(-1)
		go s.listen(ctx, cancel)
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
func (s *serving) listen(ctx context.Context, cancel context.CancelFunc) {
	defer cancel()
	for {
		m, err := s.stream.Receive()
		if err != nil {
			return
		}
		select {
		case s.inbox <- m:
		case <-ctx.Done():
			return
		}
	}
}

func (s *serving) await(ctx context.Context) (peer.Message, error) {
	select {
	case m := <-s.inbox:
		return m, nil
	case <-ctx.Done():
		return peer.Message{}, context.Cause(ctx)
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
	for m := (peer.Message{}); m.Kind != peer.Commit; {
		if m, err = s.await(ctx); err != nil {
			return err
		}
	}
	if err := x.Commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return s.send(done)
}

func (s *serving) nextSplit(ctx context.Context, scan int) (source.Split, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.node.draining.Load() {
		s.drained.Store(true)
		return source.Split{}, io.EOF
	}
	if err := s.send(peer.Message{Kind: peer.WantSplit, Scan: scan}); err != nil {
		return source.Split{}, err
	}
	m, err := s.await(ctx)
	switch {
	case err != nil:
		return source.Split{}, err
	case m.Split == nil:
		return source.Split{}, io.EOF
	}
	return *m.Split, nil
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
