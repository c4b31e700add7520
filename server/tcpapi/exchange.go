package tcpapi

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/protocol/native"
	"floegate/server/session"
)

const (
	progressInterval = 100 * time.Millisecond
	// gatherBytes is how much output may wait for more, so that a small result is one write.
	gatherBytes = 32 << 10
)

// output writes whole packets from several goroutines. After a failed write it closes the socket.
type output struct {
	socket  net.Conn
	mu      sync.Mutex
	pending []byte
}

// Write holds small packets back until the next send.
func (o *output) Write(packets []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pending)+len(packets) > gatherBytes {
		return len(packets), o.flush(packets)
	}
	o.pending = append(o.pending, packets...)
	return len(packets), nil
}

func (o *output) send(packets []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.flush(packets)
}

func (o *output) flush(packets []byte) error {
	_ = o.socket.SetWriteDeadline(time.Now().Add(transferTimeout))
	_, err := (&net.Buffers{o.pending, packets}).WriteTo(o.socket)
	if o.pending = o.pending[:0]; err != nil {
		_ = o.socket.Close()
		return fault.NetworkError.Errorf("cannot write to the client: %w", err)
	}
	return nil
}

// exchange is one query and its answer. A nil exchange has ended.
type exchange struct {
	*connection
	stop      context.CancelCauseFunc
	cancelled atomic.Bool
	done      chan struct{}

	// mu orders progress packets, and keeps them from following the last one.
	mu       sync.Mutex
	progress native.Progress
	query    *query.Context
	ticker   *time.Timer
}

func (e *exchange) cancel(why string) *exchange {
	if e != nil {
		e.cancelled.Store(true)
		e.stop(fault.QueryWasCancelled.Errorf("query was cancelled: %s", why))
	}
	return e
}

func (e *exchange) wait() {
	if e != nil {
		<-e.done
	}
}

func (c *connection) start(ctx context.Context, q native.Query) *exchange {
	e := &exchange{connection: c, done: make(chan struct{}), progress: native.Progress{Revision: c.reader.Revision}}
	ctx, e.stop = context.WithCancelCause(ctx)
	go func() {
		defer close(e.done)
		defer e.stop(nil)
		last, err := e.run(ctx, q)
		// A client that cancels expects no error, unless one may have left something half done.
		if err != nil && (!e.cancelled.Load() || fault.CodeOf(err) != fault.QueryWasCancelled) {
			_ = e.out.send(exception(err)) // a failed write ends the connection
		} else {
			_ = e.out.send(append(last, native.EndOfStream...))
		}
	}()
	return e
}

func (e *exchange) request(q native.Query) session.Request {
	request := session.Request{SQL: q.SQL, ID: q.ID, Parameters: q.Parameters, Client: e.client}
	for _, setting := range q.Settings {
		if !strings.HasPrefix(setting.Name, "output_format_pretty_") { // a native client draws its own tables
			request.Changes = append(request.Changes, session.Change{Name: setting.Name, Value: setting.Value, Optional: !setting.Important})
		}
	}
	if q.External != nil {
		request.External = map[string]source.Table{}
	}
	for name, table := range q.External {
		request.External[name] = source.InMemory(name, table.Fields, table.Rows())
	}
	return request
}

// run returns the packets that come just before the end of the stream.
func (e *exchange) run(ctx context.Context, q native.Query) (last []byte, err error) {
	defer fault.Recover(&err)
	if q.Partial {
		return nil, fault.NotImplemented.Errorf("intermediate results are not supported: give remote() one address, and that node fans out")
	}
	result, err := e.session.Start(ctx, e.request(q))
	if err != nil {
		return nil, err
	}
	defer func() { err = result.Close(err) }()
	defer result.Interrupt(e.socket.SetWriteDeadline)()
	var codec *native.Codec
	if q.Compressed {
		codec = native.Codecs[result.Query.Settings.NetworkCompression]
	}
	if err := e.deliver(result, codec); err != nil {
		return nil, err
	}
	if done := result.Query; !slices.Contains([]string{"none", "fatal", "error", "warning"}, done.Settings.SendLogsLevel) {
		last = native.Log(e.reader.Revision, done, fmt.Sprintf("Read %d rows, %d bytes in %.6f sec. Peak memory: %d bytes.",
			done.Progress.ReadRows.Load(), done.Progress.ReadBytes.Load(), time.Since(done.Start).Seconds(), done.Memory.Peak()))
	}
	if last = e.progress.Append(last, result.Query); result.Columns == nil {
		return last, nil
	}
	return native.AppendEmptyBlock(last, e.reader.Revision, codec)
}

func (e *exchange) deliver(result *session.Result, codec *native.Codec) error {
	e.mu.Lock()
	e.query, e.ticker = result.Query, time.AfterFunc(progressInterval, e.report)
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.ticker.Stop()
		e.query = nil
	}()
	if result.Columns == nil {
		return result.Run(nil)
	}
	header := result.Header()
	header.Revision = e.reader.Revision
	encoder, err := native.NewEncoder(header, codec)
	if err != nil {
		return err
	}
	return result.Write(&e.out, encoder)
}

func (e *exchange) report() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.query != nil && e.out.send(e.progress.Append(nil, e.query)) == nil {
		e.ticker.Reset(progressInterval)
	}
}
