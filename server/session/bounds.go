package session

import (
	"errors"
	"math"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/exec/vector"
)

var errEnough = errors.New("the result has all the rows that were asked for")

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
