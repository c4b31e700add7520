package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// errInterrupted ends a round whose attempts depend on one another, when one of them is lost.
var errInterrupted = errors.New("a node of the round was lost")

// part is one node's run of a fragment.
type part struct {
	*peer.Fragment
	node  *Node
	x     *operators.Executor
	vote  voter
	votes int
}

// run completes every exchange before anything reads from it, innermost first, so that all nodes take part in all of
// them in the same order, whatever their operators later skip.
func (p *part) run(ctx context.Context, into operators.Consumer) error {
	var exchanges []*plan.Exchange
	plan.Walk(p.Plan, func(node plan.Node) {
		if exchange, ok := node.(*plan.Exchange); ok {
			exchanges = append(exchanges, exchange)
		}
	})
	p.x.Received = map[*plan.Exchange]*operators.Share{}
	for i, exchange := range slices.Backward(exchanges) {
		share := new(operators.Share)
		p.x.Received[exchange] = share
		for range p.Addresses {
			spool := p.x.NewSpool(exchange.Columns(), len(p.Addresses))
			defer spool.Close()
			share.Spools = append(share.Spools, spool)
		}
		if err := p.exchange(ctx, exchange, fmt.Sprint(p.Round, i)); errors.Is(err, errPeerLink) {
			return fmt.Errorf("%w: %s", errInterrupted, err.Error())
		} else if err != nil {
			return err
		}
	}
	return p.x.Run(ctx, p.Plan, into)
}

// errPeerLink marks a failed link to another worker, which must not be taken for this node's link to the initiator.
var errPeerLink = errors.New("cannot exchange rows")

func fromPeer(err error) error {
	if errors.Is(err, peer.ErrLink) {
		return fmt.Errorf("%w: %s", errPeerLink, err.Error())
	}
	return err
}

// poll is an operators.Poll, that gives a node the others' bytes only if it wants them.
func (p *part) poll(ctx context.Context, own []byte, wanted bool) ([]byte, error) {
	p.votes++
	tally, err := p.vote(ctx, peer.Message{Kind: peer.Vote, Count: p.votes, Body: own, Abstains: own == nil, WantsBodies: wanted})
	if own == nil || tally.Abstains || err != nil {
		return nil, err
	}
	return append([]byte{}, tally.Body...), nil
}

// fewBytes is how much each node may have for an exchange and yet pass it to one node through the initiator. That takes
// two messages for each node, where an exchange takes several for each pair of them.
const fewBytes = 256 << 10

// exchanging is one node's part in one exchange.
type exchanging struct {
	*mesh

	mu sync.Mutex
	// early has the first rows, encoded, until they prove too many and the mesh is opened.
	early  []byte
	opened bool
}

// exchange sends every other node its share of the input's rows, and waits for this node's.
func (p *part) exchange(ctx context.Context, node *plan.Exchange, name string) error {
	m := p.newMesh(ctx, node, name)
	defer m.close()
	e := &exchanging{mesh: m, early: []byte{}}
	err := e.send(m.box.ctx)
	return cmp.Or(context.Cause(m.box.ctx), err)
}

func (e *exchanging) send(ctx context.Context) (err error) {
	poll := func(own []byte) ([]byte, error) { return e.poll(ctx, own, true) }
	switch {
	case !e.Anywhere:
		if err = e.open(); err == nil {
			err = e.x.Run(ctx, e.Input, e.mesh.newLane)
		}
	case e.Leaders != nil:
		err = e.x.RunLeaders(ctx, e.Exchange, len(e.Addresses), poll, e.newLane)
	case e.Page != nil:
		e.share.Skipped, err = e.x.RunMiddle(ctx, e.Input, *e.Page, len(e.Addresses), poll, e.newLane)
	default:
		err = e.x.Run(ctx, e.Input, e.newLane)
	}
	if err != nil {
		return err
	}
	if !e.opened {
		all, err := e.poll(ctx, e.early, e.Index == 0)
		if len(all) > 0 {
			return e.share.Spools[0].AddEncoded(all)
		} else if all != nil || err != nil {
			return err
		}
		if err := e.open(); err != nil {
			return err
		}
	}
	if err := e.x.Work(ctx, e.mesh.newLane, e.emitEarly); err != nil {
		return err
	}
	return e.finish()
}

func (e *exchanging) open() error {
	e.opened = true
	return e.mesh.open()
}

// newLane holds rows back while they are few.
func (e *exchanging) newLane(w *operators.Worker) (vector.Emit, error) {
	var divide vector.Emit
	return func(block vector.Block) (err error) {
		if divide == nil {
			if held, err := e.hold(block); held || err != nil {
				return err
			}
			if divide, err = e.mesh.newLane(w); err != nil {
				return err
			}
		}
		return divide(block)
	}, nil
}

func (e *exchanging) hold(block vector.Block) (held bool, _ error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.opened:
		return false, e.failure
	case block.Rows == 0:
		return true, nil
	case len(e.early)+block.Size() <= fewBytes:
		e.early = new(vector.Codec).Encode(nil, e.early, block)
		return true, nil
	}
	_, err := e.poll(e.box.ctx, nil, false)
	return false, cmp.Or(e.open(), err)
}

func (e *exchanging) emitEarly(w *operators.Worker, emit vector.Emit) error {
	return (&vector.Codec{Types: expr.Types(e.Columns())}).Each(w.Arena(), e.early, emit)
}
