package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/memory"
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
	node      *Node
	x         *operators.Executor
	vote      voter
	votes     atomic.Int64
	exchanges int
	// report tells the initiator of a failure without waiting for run to return.
	report func(error)
}

func (p *part) run(ctx context.Context, into operators.Consumer) error {
	p.x.Exchange = p.exchange
	err := p.x.Run(ctx, p.Plan, into)
	if errors.Is(err, errPeerLink) {
		return fmt.Errorf("%w: %s", errInterrupted, err.Error())
	}
	return err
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
	tally, err := p.vote(ctx, peer.Message{Kind: peer.Vote, Count: int(p.votes.Add(1)), Body: own, Abstains: own == nil, WantsBodies: wanted})
	if own == nil || tally.Abstains || err != nil {
		return nil, err
	}
	return append([]byte{}, tally.Body...), nil
}

// referral has the first node judge, so that the others need not be sent every vote.
func (p *part) referral(ctx context.Context) operators.Referral {
	return func(own []byte, judge func([]byte) ([]byte, error)) ([]byte, error) {
		verdict, err := p.poll(ctx, own, p.Index == 0)
		if len(verdict) > 0 {
			verdict, err = judge(verdict)
		}
		if verdict == nil || err != nil {
			return nil, err
		}
		return p.poll(ctx, verdict, true)
	}
}

// fewBytes is how much each node may have for an exchange and yet pass it to one node through the initiator. That takes
// two messages for each node, where an exchange takes several for each pair of them.
const fewBytes = 256 << 10

// exchanging is one node's part in one exchange.
type exchanging struct {
	*mesh
	skipped int64

	mu sync.Mutex
	// early has the first rows, encoded, until they prove too many and the mesh is opened.
	early  []byte
	opened bool
}

// exchange sends every other node its share of the input's rows, and meanwhile passes on this node's as they come.
func (p *part) exchange(ctx context.Context, node *plan.Exchange, into operators.Consumer) (skipped int64, _ error) {
	if len(p.Addresses) == 1 {
		return p.produce(ctx, node, into)
	}
	p.exchanges++
	e := &exchanging{mesh: p.newMesh(ctx, node, fmt.Sprint(p.Round, p.exchanges)), early: []byte{}}
	defer e.close()
	var receiving sync.WaitGroup
	receiving.Go(func() {
		if err := p.x.DrainBodies(e.box.ctx, node.Columns(), e.box.bodies, into); err != nil {
			e.fail(err)
		}
	})
	if err := e.send(e.box.ctx); err != nil {
		e.fail(err)
	} else {
		close(e.box.bodies)
	}
	receiving.Wait()
	return e.skipped, context.Cause(e.box.ctx)
}

// produce runs an exchange's input, less what the nodes agree that they need not send.
func (p *part) produce(ctx context.Context, node *plan.Exchange, into operators.Consumer) (skipped int64, _ error) {
	switch nodes := len(p.Addresses); {
	case node.Leaders != nil:
		return 0, p.x.RunLeaders(ctx, node, nodes, p.referral(ctx), into)
	case node.Halves:
		return 0, p.x.RunFirstHalf(ctx, node.Input.(*plan.Aggregate), nodes, into)
	case node.Page != nil:
		return p.x.RunMiddle(ctx, node.Input, *node.Page, nodes, func(own []byte) ([]byte, error) { return p.poll(ctx, own, true) }, into)
	}
	return 0, p.x.Run(ctx, node.Input, into)
}

// fail reports this node's own error before it cuts the streams, which the others would take for a lost link.
func (e *exchanging) fail(err error) {
	if e.box.ctx.Err() == nil && !errors.Is(err, errPeerLink) {
		e.report(err)
	}
	e.box.fail(err)
}

// send returns when the rows of every node are in the inbox.
func (e *exchanging) send(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	if e.Anywhere {
		e.skipped, err = e.produce(ctx, e.Exchange, e.newLane)
	} else if err = e.open(); err == nil {
		e.skipped, err = e.produce(ctx, e.Exchange, e.mesh.newLane)
	}
	if err != nil {
		return err
	}
	if !e.opened {
		all, err := e.poll(ctx, e.early, e.Index == 0)
		if len(all) > 0 {
			return e.box.deliver(all)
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
		e.early = memory.Grow(nil, e.early, block.EncodedSize())
		e.early = new(vector.Codec).Encode(nil, e.early, block)
		return true, nil
	}
	_, err := e.poll(e.box.ctx, nil, false)
	return false, cmp.Or(e.open(), err)
}

func (e *exchanging) emitEarly(w *operators.Worker, emit vector.Emit) error {
	return (&vector.Codec{Types: expr.Types(e.Columns())}).Each(w.Arena(), e.early, emit)
}
