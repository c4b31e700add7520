package formats

import (
	"io"
	"sync"

	"floegate/exec/vector"
)

// Output writes the blocks of several goroutines. They encode at once, each in a lane that it borrows, and take turns to
// write. Blocks whose calls do not overlap stay in order.
type Output struct {
	to      io.Writer
	encoder Encoder
	// alone is held throughout Add if the encoder allows only one lane, and writing while a piece is written.
	alone, writing sync.Mutex

	mu   sync.Mutex
	idle []*lane
}

type lane struct {
	Lane
	rows int
}

// NewOutput begins an output.
func NewOutput(to io.Writer, encoder Encoder) (*Output, error) {
	return &Output{to: to, encoder: encoder}, encoder.Begin(to)
}

// borrow returns the lane that was used last.
func (o *Output) borrow() *lane {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last := len(o.idle) - 1; last >= 0 {
		l := o.idle[last]
		o.idle = o.idle[:last]
		return l
	}
	return &lane{Lane: o.encoder.Lane()}
}

// Add encodes a block. It writes a piece that has its rows and the least bytes, or else the most, and returns how many
// bytes are left waiting in the lane.
func (o *Output) Add(block vector.Block, least, most int) (waiting int, err error) {
	wanted := o.encoder.PieceRows()
	if wanted == 0 {
		o.alone.Lock()
		defer o.alone.Unlock()
	}
	l := o.borrow()
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.idle = append(o.idle, l)
	}()
	if l.rows += block.Rows; block.Rows > 0 {
		err = l.Add(block)
	}
	if size := l.Size(); err == nil && (size >= most || l.rows >= wanted && (size >= least || wanted > 1)) {
		err = o.flush(l)
	}
	return l.Size(), err
}

func (o *Output) flush(l *lane) error {
	if err := l.Seal(); err != nil {
		return err
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	l.rows = 0
	return l.Flush(o.to)
}

// Finish follows the last Add.
func (o *Output) Finish(summary Summary) error {
	for _, l := range o.idle {
		if err := o.flush(l); err != nil {
			return err
		}
	}
	return o.encoder.End(o.to, summary)
}
