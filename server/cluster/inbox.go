package cluster

import (
	"cmp"
	"context"

	"floegate/exec/fault"
	"floegate/exec/operators"
	"floegate/protocol/peer"
)

// inbox receives one node's share of one exchange. Whichever comes first, the fragment or a sender, creates it.
type inbox struct {
	users int
	ready chan struct{} // closed once the fields below are set
	ctx   context.Context
	fail  context.CancelCauseFunc
	// Each sender takes a spool, and says when it is done.
	spools chan *operators.Spool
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

// open lets in one sender for each spool.
func (b *inbox) open(ctx context.Context, spools []*operators.Spool) {
	b.ctx, b.fail = context.WithCancelCause(ctx)
	b.spools, b.done = make(chan *operators.Spool, len(spools)), make(chan struct{}, len(spools))
	for _, spool := range spools {
		b.spools <- spool
	}
	close(b.ready)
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
	for spool := <-box.spools; err == nil && box.ctx.Err() == nil; {
		var m peer.Message
		switch m, err = stream.Receive(); m.Kind {
		case peer.Rows:
			err = spool.AddEncoded(m.Body)
		case peer.Done:
			box.done <- struct{}{}
			return stream.Send(m)
		}
	}
	return cmp.Or(err, peer.ErrLink)
}
