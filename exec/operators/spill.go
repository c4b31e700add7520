package operators

import (
	"context"
	"fmt"
	"os"
	"sync"

	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// spillFile holds blocks that do not fit in memory. It is created on first use, in the system's temporary folder, and
// has no name there, so not even a crash leaves it behind. The zero value is ready, and it is safe for concurrent use.
type spillFile struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

type spilledBlock struct {
	file   *os.File
	offset int64
	size   int
}

func (s *spillFile) reserve(size int) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "floegate-spill-"); err != nil {
			return 0, err
		}
		if err = os.Remove(s.file.Name()); err != nil {
			return 0, err
		}
	}
	s.size += int64(size)
	return s.size - int64(size), nil
}

func (s *spillFile) write(block vector.Block) (spilledBlock, error) {
	var arena vector.Arena
	defer arena.Release()
	data := block.Encode(&arena, vector.Alloc[byte](&arena, block.Size()+64*len(block.Columns))[:0])
	offset, err := s.reserve(len(data))
	if err == nil {
		_, err = s.file.WriteAt(data, offset)
	}
	if err != nil {
		return spilledBlock{}, fault.CannotWriteToFileDescriptor.Errorf("cannot spill to disk: %w", err)
	}
	return spilledBlock{s.file, offset, len(data)}, nil
}

// Close frees the disk space.
func (s *spillFile) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

func (b spilledBlock) read(a *vector.Arena, columns []*types.Type) (vector.Block, error) {
	data := vector.Alloc[byte](a, b.size)
	if _, err := b.file.ReadAt(data, b.offset); err != nil {
		return vector.Block{}, fmt.Errorf("cannot read spilled rows: %w", err)
	}
	return vector.Decode(data, columns), nil
}

// Spool holds rows back, in order: in memory up to a budget, and on disk beyond it. It is safe for concurrent use.
type Spool struct {
	mu     sync.Mutex
	rows   *buffer
	budget int64
	file   spillFile
	closed bool
}

// NewSpool returns one of count spools that are filled at the same time.
func (x *Executor) NewSpool(columns []*types.Type, count int) *Spool {
	const enough = 256 << 20
	return &Spool{rows: newBuffer(columns, x.Query.Memory), budget: min(x.budget(), enough) / int64(count)}
}

// Add copies a block.
func (s *Spool) Add(block vector.Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return context.Canceled
	}
	if s.rows.append(block); s.rows.account.Used() > s.budget {
		return s.rows.spill(&s.file)
	}
	return nil
}

// Drain emits the rows and empties the spool.
func (s *Spool) Drain(emit vector.Emit) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rows.drain(emit)
}

// Close discards the rows, and refuses any that are still on their way.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.rows.reset()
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
	runs := make([]*buffer, len(spools))
	for i, spool := range spools {
		runs[i] = spool.rows
	}
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error {
		return newOrdering(node.Columns(), node.Order).mergeRuns(x.Query, account, runs, plan.Range{Count: plan.Unlimited}, emit)
	})
}
