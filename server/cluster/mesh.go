package cluster

import (
	"context"
	"math/bits"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/vector"
	"floegate/protocol/peer"
)

// mesh is one node's streams to and from all the others of an exchange.
type mesh struct {
	*part
	*plan.Exchange
	name    string
	box     *inbox
	leave   func()
	account *memory.Account

	// others are the deliveries to the other nodes, and ships take the rows of every node, in the round's order.
	others []*peer.Task
	ships  []func(body []byte) error
	// failure is what open returned.
	failure error

	mu      sync.Mutex
	flushes []func() error
}

// newMesh lets the other nodes deliver from now on.
func (p *part) newMesh(ctx context.Context, node *plan.Exchange, name string) *mesh {
	m := &mesh{part: p, Exchange: node, name: name, account: p.x.Query.Memory.Child()}
	m.box, m.leave = p.node.inbox(name)
	m.box.open(ctx, len(p.Addresses)-1)
	return m
}

func (m *mesh) close() {
	m.box.fail(nil)
	m.leave()
	m.account.Release()
}

// open begins a delivery to every other node.
func (m *mesh) open() error {
	for i, address := range m.Addresses {
		ship := m.box.deliver
		if i != m.Index {
			other, err := m.node.memberAt(address).begin(m.box.ctx, peer.Message{Kind: peer.Deliver, Text: m.name})
			if m.failure = fromPeer(err); err != nil {
				return m.failure
			}
			m.others = append(m.others, other)
			ship = func(body []byte) error { return fromPeer(other.Send(peer.Message{Kind: peer.Rows, Body: body})) }
		}
		m.ships = append(m.ships, ship)
	}
	return nil
}

// laneBuffer is about how much one lane holds back, for all nodes together, as rows and again as bytes.
const laneBuffer = 4 * operators.LargestParcel

// newLane sends each row to the node that its keys' hash names, or to the first if there are no keys.
func (m *mesh) newLane(w *operators.Worker) (vector.Emit, error) {
	batches, size := make([]vector.Batch, len(m.ships)), min(laneBuffer>>bits.Len(uint(len(m.ships))), operators.LargestParcel)
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, ship := range m.ships {
		parcel := &operators.Parcel{Size: size, Ship: ship}
		batches[i] = vector.Batch{Emit: parcel.Add, Account: m.account.Child()}
		m.flushes = append(m.flushes, batches[i].Flush, parcel.Flush)
	}
	if len(m.Keys) == 0 {
		return batches[0].Emit, nil
	}
	program, err := expr.Compile(m.x.Query, m.Columns(), m.Keys...)
	arena := w.Arena()
	return func(block vector.Block) error {
		arena.Reset()
		block = block.Detach(arena)
		keys, err := program.Run(arena, block)
		if err != nil {
			return err
		}
		rows, offsets := hashing.Partition(arena, hashing.Spread(arena, keys.Columns, hashing.AmongNodes), len(batches))
		most := min(size/2*block.Rows/max(block.Size(), 1), m.x.Query.BlockRows())
		for i := 0; i < len(batches) && err == nil; i++ {
			err = batches[i].Add(block, rows[offsets[i]:offsets[i+1]], most)
		}
		return err
	}, err
}

// finish sends the last rows and waits for this node's. It also waits until the others have read theirs, since leaving
// would cut the streams.
func (m *mesh) finish() error {
	for _, flush := range m.flushes {
		if err := flush(); err != nil {
			return err
		}
	}
	for _, other := range m.others {
		if err := other.Send(peer.Message{Kind: peer.Done}); err != nil {
			return fromPeer(err)
		}
	}
	for _, other := range m.others {
		if _, err := other.Receive(); err != nil {
			return fromPeer(err)
		}
		other.Finish()
	}
	return m.box.await()
}
