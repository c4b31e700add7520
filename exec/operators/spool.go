package operators

import (
	"context"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// Parcel encodes blocks one after another, into bodies of a size that suits a message or a write to disk.
type Parcel struct {
	Codec vector.Codec
	// Size is a power of two.
	Size int
	// Ship takes each body that is full, and may recycle it.
	Ship func(body []byte) error

	body    []byte
	largest int // block
}

// LargestParcel spreads the cost of a message well enough.
const LargestParcel = 256 << 10

// Add encodes a block, and ships the body if another like it would not fit.
func (p *Parcel) Add(block vector.Block) error {
	if block.Rows == 0 {
		return nil
	}
	if p.body == nil {
		p.body = memory.Take(p.Size)[:0]
	}
	var arena vector.Arena
	defer arena.Release()
	before := len(p.body)
	p.body = p.Codec.Encode(&arena, p.body, block)
	if p.largest = max(p.largest*7/8, len(p.body)-before); len(p.body)+p.largest*3/2 < p.Size {
		return nil
	}
	for p.largest > p.Size {
		p.Size *= 2
	}
	return p.Flush()
}

// Flush ships the blocks that are left.
func (p *Parcel) Flush() error {
	body := p.body
	if p.body = nil; body == nil {
		return nil
	}
	return p.Ship(body)
}

// Spool holds encoded rows back, in order: in memory up to a budget, and on disk beyond it. Any goroutines may add to
// it, and then one may read it.
type Spool struct {
	mu      sync.Mutex
	open    Parcel
	account *memory.Account
	budget  int64
	file    spillFile
	spilled []spilledBody
	bodies  [][]byte
	closed  bool

	// reading is the body in hand, and unread the end of it.
	reading, unread []byte
}

// NewSpool returns one of count spools that are filled at the same time.
func (x *Executor) NewSpool(columns []expr.Column, count int) *Spool {
	const enough = 256 << 20
	s := &Spool{account: x.Query.Memory.Child(), budget: min(x.budget(), enough) / int64(count)}
	s.open = Parcel{Codec: vector.Codec{Types: expr.Types(columns), Local: true}, Size: LargestParcel, Ship: s.keep}
	return s
}

// Add copies a block.
func (s *Spool) Add(block vector.Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open.Add(block)
}

// AddEncoded takes the encoding of some blocks, none of them empty.
func (s *Spool) AddEncoded(body []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open.Flush(); err != nil {
		return err
	}
	return s.keep(body)
}

func (s *Spool) keep(body []byte) error {
	if s.closed {
		return context.Canceled
	}
	s.bodies = append(s.bodies, body)
	if s.account.Charge(cap(body)); s.account.Used() <= s.budget {
		return nil
	}
	for len(s.bodies) > 0 {
		spilled, err := s.file.write(s.bodies[0])
		if err != nil {
			return err
		}
		s.spilled = append(s.spilled, spilled)
		memory.Recycle(s.takeBody())
	}
	return nil
}

func (s *Spool) takeBody() (body []byte) {
	body, s.bodies[0], s.bodies = s.bodies[0], nil, s.bodies[1:]
	s.account.Charge(-cap(body))
	return body
}

// takeChunk removes the first block, which lasts until the next call. It has no rows if there is none.
func (s *Spool) takeChunk(a *vector.Arena) (block vector.Block, err error) {
	if len(s.unread) == 0 {
		memory.Recycle(s.reading)
		switch s.reading, err = nil, s.open.Flush(); {
		case err == nil && len(s.spilled) > 0:
			s.reading = memory.Take(s.spilled[0].size)
			err, s.spilled = s.spilled[0].read(s.reading), s.spilled[1:]
		case len(s.bodies) > 0:
			s.reading = s.takeBody()
		}
		if err != nil || s.reading == nil {
			return block, err
		}
		s.unread = s.reading
	}
	block, s.unread = s.open.Codec.Decode(a, s.unread)
	return block, nil
}

// Drain emits the rows and empties the spool.
func (s *Spool) Drain(emit vector.Emit) error {
	var arena vector.Arena
	defer arena.Release()
	for {
		arena.Reset()
		block, err := s.takeChunk(&arena)
		if err == nil && block.Rows > 0 {
			err = emit(block)
		}
		if err != nil || block.Rows == 0 {
			return err
		}
	}
}

// Peek emits the rows and keeps them.
func (s *Spool) Peek(emit vector.Emit) error {
	var arena vector.Arena
	defer arena.Release()
	err := s.open.Flush()
	for i := 0; i < len(s.spilled) && err == nil; i++ {
		body := memory.Take(s.spilled[i].size)
		if err = s.spilled[i].read(body); err == nil {
			err = s.open.Codec.Each(&arena, body, emit)
		}
		memory.Recycle(body)
	}
	for i := 0; i < len(s.bodies) && err == nil; i++ {
		err = s.open.Codec.Each(&arena, s.bodies[i], emit)
	}
	return err
}

// Close discards the rows, and refuses any that are still on their way.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.closed = true; len(s.bodies) > 0; {
		memory.Recycle(s.takeBody())
	}
	s.account.Release()
	s.file.Close()
}

// DrainSpools is the source of the rows in some spools, which it reads in parallel.
func (x *Executor) DrainSpools(ctx context.Context, spools []*Spool, into Consumer) error {
	return x.eachPartition(ctx, len(spools), into, func(i int, emit vector.Emit) error { return spools[i].Drain(emit) })
}

// MergeSpools is the source of the rows that a Gather's nodes have each sent in its order.
func (x *Executor) MergeSpools(ctx context.Context, spools []*Spool, node *plan.Gather, into Consumer) error {
	account := x.Query.Memory.Child()
	defer account.Release()
	runs := make([]sortedRun, len(spools))
	for i, spool := range spools {
		runs[i] = spool
	}
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error {
		return newOrdering(node.Columns(), node.Order).mergeRuns(x.Query, account, runs, plan.Range{Count: plan.Unlimited}, emit)
	})
}
