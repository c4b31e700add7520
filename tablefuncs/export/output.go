package export

import (
	"io"
	"sync/atomic"

	"floegate/exec/query"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// smallestWrite keeps tiny blocks from becoming tiny writes.
const smallestWrite = 128 << 10

// output is one file, or one command's input. It takes blocks from several goroutines.
type output struct {
	q           *query.Context
	encoded     *formats.Output
	compressor  formats.Compressor
	to          io.Writer
	rows, bytes atomic.Int64
}

func newOutput(q *query.Context, e *encoding, to io.Writer) (*output, error) {
	o := &output{q: q, to: to}
	encoder, compressor, err := e.open(q, o)
	if err != nil {
		return nil, err
	}
	if o.compressor, to = compressor, o; compressor != nil {
		to = compressor
	}
	o.encoded, err = formats.NewOutput(to, encoder)
	return o, err
}

// Write counts what reaches the file.
func (o *output) Write(data []byte) (int, error) {
	o.bytes.Add(int64(len(data)))
	o.q.Progress.WrittenBytes.Add(int64(len(data)))
	return o.to.Write(data)
}

// add leaves fewer than most bytes waiting in its lane, and returns how many.
func (o *output) add(block vector.Block, most int) (waiting int, err error) {
	o.rows.Add(int64(block.Rows))
	o.q.Progress.WrittenRows.Add(int64(block.Rows))
	return o.encoded.Add(block, smallestWrite, most)
}

// close follows the last add.
func (o *output) close() error {
	err := o.encoded.Finish(formats.Summary{Rows: o.rows.Load()})
	if err == nil && o.compressor != nil {
		err = o.compressor.Close()
	}
	o.encoded, o.compressor = nil, nil
	return err
}
