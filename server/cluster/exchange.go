package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// errInterrupted ends a round whose attempts depend on one another, when one of them is lost.
var errInterrupted = errors.New("a node of the round was lost")

// runFragment runs this node's part. Every exchange is completed before anything reads from it, innermost first, so
// all nodes take part in all of them in the same order, whatever their operators later skip.
func (n *Node) runFragment(ctx context.Context, x *operators.Executor, task *peer.Fragment, into operators.Consumer) error {
	var exchanges []*plan.Exchange
	plan.Walk(task.Plan, func(node plan.Node) {
		if exchange, ok := node.(*plan.Exchange); ok {
			exchanges = append(exchanges, exchange)
		}
	})
	x.Received = map[*plan.Exchange]*operators.Share{}
	for i, exchange := range slices.Backward(exchanges) {
		share := new(operators.Share)
		x.Received[exchange] = share
		for range task.Addresses {
			spool := x.NewSpool(exchange.Columns(), len(task.Addresses))
			defer spool.Close()
			share.Spools = append(share.Spools, spool)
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

// exchanging is one node's part in one exchange.
type exchanging struct {
	*plan.Exchange
	x       *operators.Executor
	box     *inbox
	own     int
	account *memory.Account
	// others are the deliveries to the other nodes, and ships take the rows of every node, in the round's order.
	others []*peer.Task
	ships  []func(body []byte) error

	mu      sync.Mutex
	flushes []func() error
}

// exchange sends every other node its share of the input's rows, and waits for this node's.
func (n *Node) exchange(ctx context.Context, x *operators.Executor, task *peer.Fragment, node *plan.Exchange, name string) error {
	box, leave := n.inbox(name)
	defer leave()
	spools := x.Received[node].Spools
	box.open(ctx, spools[1:])
	defer box.fail(nil)
	e := &exchanging{Exchange: node, x: x, box: box, own: task.Index, account: x.Query.Memory.Child()}
	defer e.account.Release()
	for i, address := range task.Addresses {
		ship := spools[0].AddEncoded
		if i != task.Index {
			other, err := n.memberAt(address).begin(box.ctx, peer.Message{Kind: peer.Deliver, Text: name})
			if err != nil {
				return cmp.Or(context.Cause(box.ctx), fromPeer(err))
			}
			e.others, ship = append(e.others, other), func(body []byte) error { return other.Send(peer.Message{Kind: peer.Rows, Body: body}) }
		}
		e.ships = append(e.ships, ship)
	}
	err := e.send()
	if err == nil {
		err = e.finish()
	}
	return cmp.Or(context.Cause(box.ctx), fromPeer(err))
}

func (e *exchanging) send() (err error) {
	switch {
	case e.Leaders != nil:
		err = e.x.RunLeaders(e.box.ctx, e.Exchange, len(e.ships), e.poll, e.divide)
	case e.Page != nil:
		e.x.Received[e.Exchange].Skipped, err = e.x.RunMiddle(e.box.ctx, e.Input, *e.Page, e.poll, e.toFirst)
	default:
		err = e.x.Run(e.box.ctx, e.Input, e.divide)
	}
	for i := 0; i < len(e.flushes) && err == nil; i++ {
		err = e.flushes[i]()
	}
	return err
}

// tell sends a message to every other node, and returns the next of each.
func (e *exchanging) tell(m peer.Message) ([]peer.Message, error) {
	for _, other := range e.others {
		if err := other.Send(m); err != nil {
			return nil, err
		}
	}
	return e.box.await()
}

// finish waits until every node has read all its rows, since leaving would cut the streams.
func (e *exchanging) finish() error {
	if _, err := e.tell(peer.Message{Kind: peer.Done}); err != nil {
		return err
	}
	for _, other := range e.others {
		if _, err := other.Receive(); err != nil {
			return err
		}
		other.Finish()
	}
	return nil
}

// poll implements operators.Poll.
func (e *exchanging) poll(own []byte) ([]byte, error) {
	others, err := e.tell(peer.Message{Kind: peer.Vote, Abstains: own == nil, Body: own})
	all := slices.Clip(own)
	for _, m := range others {
		if own == nil || m.Abstains {
			return nil, nil
		}
		all = append(all, m.Body...)
	}
	return all, err
}

// toFirst returns a lane that sends every row to the round's first node.
func (e *exchanging) toFirst(*operators.Worker) (vector.Emit, error) {
	parcel := &operators.Parcel{Size: operators.LargestParcel, Ship: e.ships[0]}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.flushes = append(e.flushes, parcel.Flush)
	return parcel.Add, nil
}

// laneBuffer is about how much one lane holds back, for all nodes together, as rows and again as bytes.
const laneBuffer = 4 * operators.LargestParcel

// divide returns a lane that sends each row to the node that its keys' hash names.
func (e *exchanging) divide(w *operators.Worker) (vector.Emit, error) {
	program, err := expr.Compile(e.x.Query, e.Columns(), e.Keys...)
	arena, batches, size := w.Arena(), make([]vector.Batch, len(e.ships)), min(laneBuffer>>bits.Len(uint(len(e.ships))), operators.LargestParcel)
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, ship := range e.ships {
		parcel := &operators.Parcel{Size: size, Ship: ship}
		batches[i] = vector.Batch{Emit: parcel.Add, Account: e.account.Child()}
		e.flushes = append(e.flushes, batches[i].Flush, parcel.Flush)
	}
	return func(block vector.Block) error {
		arena.Reset()
		block.Columns = slices.Clone(block.Columns)
		for i, column := range block.Columns {
			if column.Encoding == vector.Dictionary && column.Base.Len > column.Len { // so that each value is fetched once
				block.Columns[i] = column.Unwrap(arena)
			}
		}
		keys, err := program.Run(arena, block)
		if err != nil {
			return err
		}
		rows, offsets := hashing.Partition(arena, hashing.Spread(arena, keys.Columns, hashing.AmongNodes), len(batches))
		e.x.Received[e.Exchange].OwnRows.Add(int64(offsets[e.own+1] - offsets[e.own]))
		most := min(size*block.Rows/max(block.Size(), 1), e.x.Query.BlockRows())
		for i := 0; i < len(batches) && err == nil; i++ {
			err = batches[i].Add(block, rows[offsets[i]:offsets[i+1]], most)
		}
		return err
	}, err
}
