package session

import (
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"sync"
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

var errEnough = errors.New("the result has all the rows that were asked for")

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

func (r *Result) checkReading() error {
	s, read := &r.Query.Settings, r.Query.Progress
	switch {
	case s.MaxRowsToRead > 0 && read.ReadRows.Load() > int64(s.MaxRowsToRead):
		return fault.TooManyRows.Errorf("limit for rows to read exceeded: max_rows_to_read is %d", s.MaxRowsToRead)
	case s.MaxBytesToRead > 0 && read.ReadBytes.Load() > int64(s.MaxBytesToRead):
		return fault.TooManyBytes.Errorf("limit for bytes to read exceeded: max_bytes_to_read is %d", s.MaxBytesToRead)
	}
	return nil
}

func (r *Result) watchReading() {
	for ; r.ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if err := r.checkReading(); err != nil {
			r.cancel(err)
		}
	}
}

func (r *Result) bounded(emit vector.Emit) vector.Emit {
	s := &r.Query.Settings
	skip, room, bytes, breaks := s.Offset, tighter(s.Limit, math.MaxInt), 0, s.ResultOverflowMode == "break"
	if breaks {
		room = tighter(room, s.MaxResultRows)
	}
	var mu sync.Mutex
	admit := func(block vector.Block) (_ vector.Block, overflows, isLast bool) {
		mu.Lock()
		defer mu.Unlock()
		from := min(skip, block.Rows)
		rows := min(block.Rows-from, room)
		if skip, room = skip-from, room-rows; rows < block.Rows {
			block = block.Slice(nil, from, from+rows)
		}
		r.summary.Rows += int64(rows)
		r.Query.Progress.PassedRows.Add(int64(rows))
		for i := 0; s.MaxResultBytes > 0 && i < len(block.Columns); i++ {
			bytes += block.Columns[i].Size()
		}
		overflows = s.MaxResultRows > 0 && r.summary.Rows > int64(s.MaxResultRows) || bytes > s.MaxResultBytes
		return block, overflows, overflows || room == 0
	}
	return func(block vector.Block) error {
		block, overflows, isLast := admit(block)
		if overflows && !breaks {
			return fault.TooManyRowsOrBytes.Errorf("limit for result exceeded: max_result_rows is %d and max_result_bytes is %d",
				s.MaxResultRows, s.MaxResultBytes)
		}
		if block.Rows > 0 {
			if err := emit(block); err != nil {
				return err
			}
		}
		// An export's report is cut short, but never the export.
		if isLast && !r.writes() {
			return errEnough
		}
		return nil
	}
}

func (r *Result) withExtremes(emit vector.Emit) vector.Emit {
	return func(block vector.Block) error {
		seen := r.summary.Extremes
		r.summary.Extremes = vector.Block{Rows: 2}
		for i, column := range block.Columns {
			candidates := vector.NewBuilder(column.Type, nil)
			appendExtremes(candidates, column)
			if seen.Rows > 0 {
				candidates.Append(seen.Columns[i])
			}
			winners := vector.NewBuilder(column.Type, nil)
			appendExtremes(winners, candidates.Vector())
			r.summary.Extremes.Columns = append(r.summary.Extremes.Columns, winners.Vector())
		}
		return emit(block)
	}
}

// appendExtremes appends the least and the greatest value. NULL and NaN count only if there is nothing else.
func appendExtremes(b *vector.Builder, v *vector.Vector) {
	counts := func(row int) bool { return !v.IsNull(row) && (!v.Type.IsFloat() || !math.IsNaN(v.Float(row))) }
	least, greatest := 0, 0
	for row := range v.Len {
		if vector.Compare(v, row, v, least) < 0 {
			least = row
		}
		if counts(row) && (!counts(greatest) || vector.Compare(v, row, v, greatest) > 0) {
			greatest = row
		}
	}
	b.AppendRow(v, least)
	b.AppendRow(v, greatest)
}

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
