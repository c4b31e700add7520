package session

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/protocol/formats"
	"floegate/server/activity"
	"floegate/server/catalog"
	"floegate/server/engine"
)

// Result is a statement that has started. It must be closed.
type Result struct {
	Query *query.Context
	// Columns is nil if the statement has no result. It must still be run.
	Columns []types.Field
	// Format is the FORMAT clause, if there was one.
	Format string

	session *Session
	request Request
	info    query.Info
	scope   *catalog.Scope
	process *activity.Process
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer

	produce  func(engine.Output) error
	prepared *engine.Prepared
	// limited is the outermost SELECT, if it has a LIMIT.
	limited *ast.Select
	summary formats.Summary
	started bool
}

// lastWords is how long a client has to take the error of a statement that was stopped.
const lastWords = 2 * time.Second

// Interrupt frees a killed or timed-out statement from a client that has stopped reading, until stop is called.
func (r *Result) Interrupt(setWriteDeadline func(time.Time) error) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan struct{})
	untouched := context.AfterFunc(r.ctx, func() {
		defer close(ended)
		select {
		case <-stopped:
		case <-time.After(lastWords):
			_ = setWriteDeadline(time.Now()) // fails only if the connection is gone
		}
	})
	return func() {
		if !untouched() {
			close(stopped)
			<-ended
		}
	}
}

// Cancel stops the statement, for a client that has gone.
func (r *Result) Cancel() { r.cancel(nil) }

// Header describes the result to an output format.
func (r *Result) Header() formats.Header {
	return formats.Header{Columns: r.Columns, Settings: &r.Query.Settings, Zone: r.Query.Zone}
}

// Rows returns how many rows have been delivered. It must not be called while rows are being produced.
func (r *Result) Rows() int64 { return r.summary.Rows }

// Write runs the statement and encodes its result.
func (r *Result) Write(w io.Writer, encoder formats.Encoder) (err error) {
	defer fault.Recover(&err)
	stream, err := formats.NewStream(w, encoder, r.Query.Threads())
	if err != nil {
		return err
	}
	defer stream.Abandon()
	if err := r.run(stream.Write, !r.Query.Settings.Extremes); err != nil {
		return err
	}
	return stream.Finish(r.summary)
}

// Run runs the statement and emits its rows, within the settings that bound a result.
func (r *Result) Run(emit vector.Emit) error { return r.run(emit, false) }

func (r *Result) run(emit vector.Emit, concurrent bool) (err error) {
	defer fault.Recover(&err)
	if r.started = true; r.produce == nil {
		return nil
	}
	if r.Query.Settings.Extremes {
		emit = r.withExtremes(emit)
	}
	if s := &r.Query.Settings; s.MaxRowsToRead > 0 || s.MaxBytesToRead > 0 {
		go r.watchReading()
	}
	totals := func(block vector.Block) error {
		r.summary.Totals = block.Clone()
		return nil
	}
	if err := r.produce(engine.Output{Rows: r.bounded(emit), Totals: totals, Concurrent: concurrent}); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if err := r.checkReading(); err != nil && !r.writes() { // an export that has been committed stands
		return err
	}
	s := &r.summary
	if s.Limited = r.limited != nil; s.Limited {
		s.RowsBeforeLimit, err = r.rowsBeforeLimit()
	}
	s.Elapsed = time.Since(r.info.Start)
	s.ReadRows, s.ReadBytes = r.Query.Progress.ReadRows.Load(), r.Query.Progress.ReadBytes.Load()
	return err
}

// rowsBeforeLimit is by default what the result itself proves, since scans skip the rows that cannot be in it.
func (r *Result) rowsBeforeLimit() (rows int64, err error) {
	if !r.Query.Settings.ExactRowsBeforeLimit || r.writes() {
		if offset, written := r.limited.Offset.(*ast.Literal); written && r.summary.Rows > 0 {
			rows, _ = strconv.ParseInt(offset.Text, 10, 64)
		}
		return max(rows, 0) + r.summary.Rows, nil
	}
	unlimited, counting := *r.limited, mustSelect("SELECT count()")
	unlimited.Limit, unlimited.Offset, unlimited.WithTies, unlimited.Totals = nil, nil, false, false
	counting.From = &ast.TableSubquery{Query: &unlimited}
	prepared, err := r.session.engine(r.scope).Prepare(r.ctx, r.Query, counting, r.request.Parameters)
	if err == nil {
		err = prepared.Run(r.ctx, engine.Output{Rows: func(block vector.Block) error {
			rows = block.Columns[0].Int(0)
			return nil
		}})
	}
	return rows, err
}

func (r *Result) writes() bool { return r.prepared != nil && r.prepared.Writes() }

// Close ends the statement, which failed if err is set, and returns the error that the client should see.
func (r *Result) Close(err error) error {
	if err != nil && r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	if r.cancel(nil); r.timer != nil {
		r.timer.Stop()
	}
	record := activity.Record{
		ID: r.info.ID, User: r.info.User, Database: r.info.Database, Client: r.request.Client, SQL: r.request.SQL,
		Start: r.info.Start, Elapsed: time.Since(r.info.Start), ResultRows: r.summary.Rows, Started: r.started, Err: err,
	}
	if q := r.Query; q != nil {
		record.ReadRows, record.ReadBytes = q.Progress.ReadRows.Load(), q.Progress.ReadBytes.Load()
		record.WrittenRows, record.WrittenBytes = q.Progress.WrittenRows.Load(), q.Progress.WrittenBytes.Load()
		record.PeakMemory, record.Fragments = q.Memory.Peak(), q.Progress.Attempts()
		q.Close()
	}
	r.session.Activity.End(r.process, record)
	return err
}
