package formats

import (
	"io"

	"floegate/exec/vector"
)

// AppendBlock appends the bytes of a block's rows. It belongs to one goroutine, and the arena is for its scratch work.
type AppendBlock func(out []byte, a *vector.Arena, block vector.Block) ([]byte, error)

// Chunks is the Encoder of a format in which every block is encoded by itself.
type Chunks struct {
	Head []byte
	// NewAppender is called once for each lane.
	NewAppender func() AppendBlock
	// Separator is how many bytes at the start of a row the very first row goes without.
	Separator int
	// Tail, if set, returns what follows the last row.
	Tail func(Summary) []byte
	// Sequential formats keep state from block to block.
	Sequential bool

	started bool
}

// Begin implements Encoder.
func (c *Chunks) Begin(w io.Writer) error { return writeSome(w, c.Head) }

// Lane implements Encoder.
func (c *Chunks) Lane() Lane { return &chunkLane{owner: c, appendBlock: c.NewAppender()} }

// PieceRows implements Encoder.
func (c *Chunks) PieceRows() int {
	if c.Sequential {
		return 0
	}
	return 1
}

// End implements Encoder.
func (c *Chunks) End(w io.Writer, summary Summary) error {
	if c.Tail == nil {
		return nil
	}
	return writeSome(w, c.Tail(summary))
}

func writeSome(w io.Writer, data []byte) (err error) {
	if len(data) > 0 {
		_, err = w.Write(data)
	}
	return err
}

type chunkLane struct {
	owner       *Chunks
	appendBlock AppendBlock
	out         []byte
	arena       vector.Arena
}

// scratch spares a small result the arena's first chunk.
func scratch(a *vector.Arena, rows int) *vector.Arena {
	if rows < smallBlock {
		return nil
	}
	a.Reset()
	return a
}

func (l *chunkLane) Add(block vector.Block) (err error) {
	l.out, err = l.appendBlock(l.out, scratch(&l.arena, block.Rows), block)
	return err
}

func (l *chunkLane) Size() int   { return len(l.out) }
func (l *chunkLane) Seal() error { return nil }

func (l *chunkLane) Flush(w io.Writer) error {
	piece := l.out
	if !l.owner.started && len(piece) > 0 {
		piece, l.owner.started = piece[l.owner.Separator:], true
	}
	l.out = l.out[:0]
	return writeSome(w, piece)
}
