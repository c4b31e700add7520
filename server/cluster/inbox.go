package cluster

import (
	"cmp"
	"context"
	"sync/atomic"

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
	// Each sender takes one of the slots.
	slots []slot
	taken atomic.Int64
}

type slot struct {
	rows *operators.Spool
	// said has the votes and then Done. A sender is at most one message ahead of this node, which has yet to answer it.
	said chan peer.Message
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
	for _, spool := range spools {
		b.slots = append(b.slots, slot{spool, make(chan peer.Message, 2)})
	}
	close(b.ready)
}

// await returns the next message of each sender.
func (b *inbox) await() (all []peer.Message, _ error) {
	for _, from := range b.slots {
		select {
		case m := <-from.said:
			all = append(all, m)
		case <-b.ctx.Done():
			return nil, context.Cause(b.ctx)
		}
	}
	return all, nil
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
	for own := box.slots[box.taken.Add(1)-1]; err == nil && box.ctx.Err() == nil; {
		var m peer.Message
		switch m, err = stream.Receive(); m.Kind {
		case peer.Rows:
			err = own.rows.AddEncoded(m.Body)
		case peer.Vote:
			own.said <- m
		case peer.Done:
			defer func() { own.said <- m }()
			return stream.Send(m)
		}
	}
	return cmp.Or(err, peer.ErrLink)
}
