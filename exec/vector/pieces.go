package vector

import (
	"sync"
	"sync/atomic"
)

// Pieces shares out the rows of one computation, a block at a time, among the goroutines that need its result.
type Pieces struct {
	rows  int
	taken atomic.Int64
	left  sync.WaitGroup
}

// NewPieces returns that many rows to work on.
func NewPieces(rows int) *Pieces {
	p := &Pieces{rows: rows}
	p.left.Add(p.Len())
	return p
}

// Len returns the number of pieces.
func (p *Pieces) Len() int { return (p.rows + BlockRows - 1) / BlockRows }

// Work calls compute for the pieces that no goroutine has taken, and returns when all have ended.
func (p *Pieces) Work(compute func(a *Arena, from, to int)) {
	var arena Arena
	defer arena.Release()
	for from := int(p.taken.Add(1)-1) * BlockRows; from < p.rows; from = int(p.taken.Add(1)-1) * BlockRows {
		func() {
			defer p.left.Done()
			arena.Reset()
			compute(&arena, from, min(from+BlockRows, p.rows))
		}()
	}
	p.left.Wait()
}
