package formats

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// smallBlock is a number of rows that is not worth another goroutine or pooled memory.
const smallBlock = 256

// maxStreamThreads can encode more than one connection carries. More would only hold memory.
const maxStreamThreads = 8

// Stream writes a query's result. While blocks come one at a time, it keeps their order, and encodes large results on
// other cores as the producer goes on, with a bounded number of pieces under way. Once calls overlap, there is no order
// to keep, and each caller encodes its own block.
type Stream struct {
	output  *Output
	threads int
	overlap atomic.Bool

	mu sync.Mutex
	// pieces are used in turn; the first is being filled.
	pieces []*piece
	// last is the piece most recently sent off, if any.
	last *outcome
	rows int
}

type piece struct {
	lane       Lane
	arena      vector.Arena
	blocks     []vector.Block
	rows, size int
	sent       *outcome
}

// outcome says how the writing of a piece and of all before it ended.
type outcome struct {
	done chan struct{}
	err  error
}

func (o *outcome) wait() error {
	if o == nil {
		return nil
	}
	<-o.done
	return o.err
}

// NewStream begins an output. It must end with Finish or Abandon.
func NewStream(w io.Writer, encoder Encoder, threads int) (*Stream, error) {
	if encoder.PieceRows() == 0 {
		threads = 1
	}
	output, err := NewOutput(w, encoder)
	return &Stream{output: output, threads: min(threads, maxStreamThreads), pieces: []*piece{{lane: encoder.Lane()}}}, err
}

// Write is a vector.Emit that is safe for concurrent use.
func (s *Stream) Write(block vector.Block) error {
	switch {
	case block.Rows == 0:
		return nil
	case s.overlap.Load():
	case s.mu.TryLock():
		defer s.mu.Unlock()
		if !s.overlap.Load() {
			return s.writeInOrder(block)
		}
	case s.threads == 1:
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.writeInOrder(block)
	default:
		if err := s.drain(); err != nil {
			return err
		}
	}
	_, err := s.output.Add(block, 0, MaxPieceBytes)
	return err
}

// drain writes all the pieces, after which the output is free for anyone.
func (s *Stream) drain() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.last.wait()
	if p := s.pieces[0]; p.rows > 0 && err == nil {
		err = p.write(s.output.to, nil)
	}
	s.overlap.Store(err == nil)
	return err
}

func (s *Stream) writeInOrder(block vector.Block) error {
	p, want := s.pieces[0], s.output.encoder.PieceRows()
	p.rows += block.Rows
	if s.rows += block.Rows; s.threads > 1 && s.rows > vector.BlockRows {
		p.keep(block)
		if p.rows < want && p.size < MaxPieceBytes {
			return nil
		}
		return s.send()
	}
	if err := p.lane.Add(block); err != nil || p.rows < want && p.lane.Size() < MaxPieceBytes {
		return err
	}
	return p.write(s.output.to, nil)
}

// send has another goroutine write the piece in hand, and waits until there is a free one.
func (s *Stream) send() error {
	p, previous := s.pieces[0], s.last
	p.sent = &outcome{done: make(chan struct{})}
	s.last = p.sent
	go func(result *outcome) {
		defer close(result.done)
		result.err = p.write(s.output.to, previous)
	}(p.sent)
	if s.pieces = append(s.pieces[1:], p); len(s.pieces) <= s.threads {
		s.pieces = slices.Insert(s.pieces, 0, &piece{lane: s.output.encoder.Lane()})
	}
	return s.pieces[0].sent.wait()
}

func (p *piece) encode() (err error) {
	defer fault.Recover(&err)
	for _, block := range p.blocks {
		if err := p.lane.Add(block); err != nil {
			return err
		}
	}
	p.blocks, p.rows, p.size = p.blocks[:0], 0, 0
	p.arena.Reset()
	return p.lane.Seal()
}

func (p *piece) write(w io.Writer, previous *outcome) (err error) {
	defer fault.Recover(&err)
	err = p.encode()
	if earlier := previous.wait(); earlier != nil {
		return earlier
	}
	if err != nil {
		return err
	}
	return p.lane.Flush(w)
}

// Finish writes the last rows and the end of the output.
func (s *Stream) Finish(summary Summary) error {
	defer s.Abandon()
	if err := s.drain(); err != nil {
		return err
	}
	return s.output.Finish(summary)
}

// Abandon returns once nothing more will be written.
func (s *Stream) Abandon() {
	_ = s.last.wait() // whoever abandons an output has an error already
	for _, p := range s.pieces {
		p.arena.Release()
	}
}

func (p *piece) keep(block vector.Block) {
	kept := vector.Block{Columns: make([]*vector.Vector, len(block.Columns)), Rows: block.Rows}
	for i, column := range block.Columns {
		kept.Columns[i] = p.copyOf(column)
	}
	p.blocks = append(p.blocks, kept)
}

func copyIn[T types.Fixed](p *piece, values []T, width int) []T {
	if values == nil {
		return nil
	}
	p.size += width * len(values)
	return append(vector.Alloc[T](&p.arena, len(values))[:0], values...)
}

// copyOf is Clone that keeps dictionaries, whose bases last, and uses the piece's arena.
func (p *piece) copyOf(v *vector.Vector) *vector.Vector {
	out := p.arena.Header(*v)
	out.Nulls, out.Codes, out.Offsets = copyIn(p, v.Nulls, 1), copyIn(p, v.Codes, 4), copyIn(p, v.Offsets, 4)
	out.Children = nil
	for _, child := range v.Children {
		out.Children = append(out.Children, p.copyOf(child))
	}
	if len(v.Starts) == 0 {
		out.Data = copyIn(p, v.Data[:min(len(v.Data), v.Len*v.Type.Layout().Width())], 1)
		return out
	}
	out.Starts, out.Ends = copyIn(p, v.Starts, 4), copyIn(p, v.Ends, 4)
	first, end, used := slices.Min(v.Starts), slices.Max(v.Ends), v.Size()
	if int(end-first) <= 2*used {
		out.Data = copyIn(p, v.Data[first:end], 1)
		simd.Widen(out.Starts, v.Starts, -first)
		simd.Widen(out.Ends, v.Ends, -first)
		return out
	}
	p.size += used
	out.Data = vector.Alloc[byte](&p.arena, used)[:0]
	for row := range v.Starts {
		out.Starts[row] = uint32(len(out.Data))
		out.Data = simd.Append(out.Data, v.Data, v.Starts[row], v.Ends[row])
		out.Ends[row] = uint32(len(out.Data))
	}
	return out
}
