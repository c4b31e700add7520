package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/hashing"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// errInterrupted ends a round whose attempts depend on one another, when one of them is lost.
var errInterrupted = errors.New("a node of the round was lost")

// exchangeSeed keeps a node's share of the keys spread over all of an operator's own partitions.
const exchangeSeed = 1

// inbox receives one node's share of one exchange. Whichever comes first, the fragment or a sender, creates it.
type inbox struct {
	users  int
	ready  chan struct{} // closed once the fields below are set
	ctx    context.Context
	types  []*types.Type
	spools chan *operators.Spool // one for each sender to take
	done   chan error            // one result from each sender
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

// runFragment runs this node's part. Every exchange is completed before anything reads from it, innermost first, so
// all nodes take part in all of them in the same order, whatever their operators later skip.
func (n *Node) runFragment(ctx context.Context, x *operators.Executor, task *peer.Fragment, into operators.Consumer) error {
	var exchanges []*plan.Exchange
	plan.Walk(task.Plan, func(node plan.Node) {
		if exchange, ok := node.(*plan.Exchange); ok {
			exchanges = append(exchanges, exchange)
		}
	})
	x.Received = map[*plan.Exchange][]*operators.Spool{}
	for i, exchange := range slices.Backward(exchanges) {
		for range task.Addresses {
			spool := x.NewSpool(expr.Types(exchange.Columns()), len(task.Addresses))
			defer spool.Close()
			x.Received[exchange] = append(x.Received[exchange], spool)
		}
		if err := n.exchange(ctx, x, task, exchange, fmt.Sprint(task.Round, i)); errors.Is(err, errPeerLink) {
			return fmt.Errorf("%w: %s", errInterrupted, err.Error())
		} else if err != nil {
			return err
		}
	}
	return x.Run(ctx, task.Plan, into)
}

// errPeerLink marks a failed link to another worker, which must not be taken for this node's link to the initiator.
var errPeerLink = errors.New("cannot exchange rows")

func fromPeer(err error) error {
	if errors.Is(err, peer.ErrLink) {
		return fmt.Errorf("%w: %s", errPeerLink, err.Error())
	}
	return err
}

// exchange sends every other node its share of the input's rows, and waits for this node's.
func (n *Node) exchange(ctx context.Context, x *operators.Executor, task *peer.Fragment, node *plan.Exchange, name string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	box, leave := n.inbox(name)
	defer leave()
	spools, senders := x.Received[node], len(task.Addresses)-1
	box.ctx, box.types = ctx, expr.Types(node.Columns())
	box.spools, box.done = make(chan *operators.Spool, senders), make(chan error, senders)
	for _, spool := range spools[1:] {
		box.spools <- spool
	}
	close(box.ready)
	streams := make([]*peer.Stream, len(task.Addresses))
	for i, address := range task.Addresses {
		if i == task.Index {
			continue
		}
		var err error
		if streams[i], err = n.memberAt(address).open(ctx); err == nil {
			err = streams[i].Send(peer.Message{Kind: peer.Deliver, Text: name})
		}
		if err != nil {
			return fromPeer(err)
		}
	}
	err := x.Run(ctx, node.Input, func(w *operators.Worker) (vector.Emit, error) { return divide(x, w, node, streams, spools[0]) })
	streams = slices.Delete(streams, task.Index, task.Index+1)
	for i := 0; i < senders && err == nil; i++ {
		err = fromPeer(streams[i].Send(peer.Message{Kind: peer.Done}))
	}
	for i := 0; i < senders && err == nil; i++ {
		select {
		case err = <-box.done:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	// Leaving cuts the streams, so each receiver must first have read all of its own.
	for i := 0; i < senders && err == nil; i++ {
		var m peer.Message
		if m, err = streams[i].Receive(); err == nil && m.Kind != peer.Done {
			err = peer.ErrLink // that node reports the cause itself
		}
		err = fromPeer(err)
	}
	return err
}

// divide returns a lane that sends each row to the stream that its keys' hash names, or keeps it where that is nil.
func divide(x *operators.Executor, w *operators.Worker, node *plan.Exchange, streams []*peer.Stream, own *operators.Spool) (vector.Emit, error) {
	program, err := expr.Compile(x.Query, node.Columns(), node.Keys...)
	arena := w.Arena()
	var body []byte
	return func(block vector.Block) error {
		arena.Reset()
		keys, err := program.Run(arena, block)
		if err != nil {
			return err
		}
		rows, offsets := hashing.Partition(arena, hashing.Hash(arena, keys.Columns, exchangeSeed), len(streams))
		for i := 0; i < len(streams) && err == nil; i++ {
			switch share := block.Take(arena, rows[offsets[i]:offsets[i+1]]); {
			case share.Rows == 0:
			case streams[i] == nil:
				err = own.Add(share)
			default:
				body = share.Encode(arena, body[:0])
				err = fromPeer(streams[i].Send(peer.Message{Kind: peer.Rows, Body: body}))
			}
		}
		return err
	}, err
}

// receiveRows serves another worker's Deliver.
func (n *Node) receiveRows(ctx context.Context, name string, stream *peer.Stream) (err error) {
	defer fault.Recover(&err)
	box, leave := n.inbox(name)
	defer leave()
	select {
	case <-box.ready:
	case <-ctx.Done():
		return nil
	}
	spool := <-box.spools
	defer func() { box.done <- fromPeer(err) }()
	for box.ctx.Err() == nil {
		m, err := stream.Receive()
		if err != nil {
			return err
		}
		if m.Kind == peer.Done {
			return stream.Send(m)
		}
		if err := spool.Add(vector.Decode(m.Body, box.types)); err != nil {
			return err
		}
	}
	return peer.ErrLink
}
