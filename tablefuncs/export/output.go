package export

import (
	"io"
	"sync"

	"floegate/exec/query"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// smallestWrite keeps tiny blocks from becoming tiny writes.
const smallestWrite = 128 << 10

// output is one file, or one command's input. Goroutines encode at once, each in a lane that it borrows, and take turns
// to write.
type output struct {
	q          *query.Context
	encoder    formats.Encoder
	compressor io.WriteCloser
	to         io.Writer

	// writing guards the encoder, the destination and the counts.
	writing     sync.Mutex
	rows, bytes int64

	mu   sync.Mutex
	idle []*lane
}

type lane struct {
	formats.Lane
	rows int
}

// destination counts what reaches the file.
type destination struct{ *output }

func (d destination) Write(data []byte) (int, error) {
	d.bytes += int64(len(data))
	d.q.Progress.WrittenBytes.Add(int64(len(data)))
	return d.to.Write(data)
}

func newOutput(q *query.Context, e *encoding, to io.Writer) (o *output, err error) {
	o = &output{q: q, to: to}
	if o.encoder, o.compressor, err = e.open(q, destination{o}); err != nil {
		return nil, err
	}
	return o, o.encoder.Begin(o.writer())
}

func (o *output) writer() io.Writer {
	if o.compressor != nil {
		return o.compressor
	}
	return destination{o}
}

// borrow returns the lane that was used last, so that one goroutine's rows stay in order.
func (o *output) borrow() *lane {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last := len(o.idle) - 1; last >= 0 {
		l := o.idle[last]
		o.idle = o.idle[:last]
		return l
	}
	return &lane{Lane: o.encoder.Lane()}
}

// add encodes a block, and writes a piece if it is complete or has reached most bytes. It returns the bytes that wait.
// If the encoder allows only one lane, calls must not overlap.
func (o *output) add(block vector.Block, most int) (waiting int, err error) {
	l := o.borrow()
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.idle = append(o.idle, l)
	}()
	if l.rows += block.Rows; block.Rows > 0 {
		err = l.Add(block)
	}
	wanted := o.encoder.PieceRows()
	if err == nil && (l.Size() >= most || l.rows >= wanted && (wanted > 1 || l.Size() >= smallestWrite)) {
		err = o.flush(l)
	}
	return l.Size(), err
}

func (o *output) flush(l *lane) error {
	if err := l.Seal(); err != nil {
		return err
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	o.q.Progress.WrittenRows.Add(int64(l.rows))
	o.rows, l.rows = o.rows+int64(l.rows), 0
	return l.Flush(o.writer())
}

// close follows the last add.
func (o *output) close() error {
	for _, l := range o.idle {
		if err := o.flush(l); err != nil {
			return err
		}
	}
	err := o.encoder.End(o.writer(), formats.Summary{Rows: o.rows})
	if err == nil && o.compressor != nil {
		err = o.compressor.Close()
	}
	o.idle, o.encoder, o.compressor = nil, nil, nil
	return err
}
