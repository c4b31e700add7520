package cluster

import (
	"cmp"
	"context"

	"floegate/exec/fault"
	"floegate/protocol/peer"
)

// inbox receives one node's share of one exchange. Whichever comes first, the fragment or a sender, creates it.
type inbox struct {
	users int
	ready chan struct{} // closed once the fields below are set
	ctx   context.Context
	fail  context.CancelCauseFunc
	// Senders wait for room in bodies, and all but this node say when they are done.
	bodies chan []byte
	done   chan struct{}
}

// inbox returns the inbox of that name, and a function to call when done with it.
func (n *Node) inbox(name string) (*inbox, func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	box := n.inboxes[name]
	if box == nil {
		box = &inbox{ready: make(chan struct{})}
		n.inboxes[name] = box
	}
	box.users++
	return box, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if box.users--; box.users == 0 {
			delete(n.inboxes, name)
		}
	}
}

// waitingBodies lets senders and receivers work in longer turns.
const waitingBodies = 8

// open lets in that many other nodes.
func (b *inbox) open(ctx context.Context, senders int) {
	b.ctx, b.fail = context.WithCancelCause(ctx)
	b.bodies, b.done = make(chan []byte, waitingBodies), make(chan struct{}, senders)
	close(b.ready)
}

func (b *inbox) deliver(body []byte) error {
	select {
	case b.bodies <- body:
		return nil
	case <-b.ctx.Done():
		return context.Cause(b.ctx)
	}
}

// await returns when every sender is done.
func (b *inbox) await() error {
	for range cap(b.done) {
		select {
		case <-b.done:
		case <-b.ctx.Done():
			return context.Cause(b.ctx)
		}
	}
	return nil
}

// receiveRows serves another worker's Deliver.
func (n *Node) receiveRows(ctx context.Context, name string, stream *peer.Stream) (err error) {
	box, leave := n.inbox(name)
	defer leave()
	select {
	case <-box.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() {
		if err != nil {
			box.fail(fromPeer(err))
		}
	}()
	defer fault.Recover(&err)
	for err == nil && box.ctx.Err() == nil {
		var m peer.Message
		switch m, err = stream.Receive(); m.Kind {
		case peer.Rows:
			err = box.deliver(m.Body)
		case peer.Done:
			box.done <- struct{}{}
			return stream.Send(m)
		}
	}
	return cmp.Or(err, peer.ErrLink)
}
