// Package ch2es copies rows from ClickHouse, floegate or JSON lines into Elasticsearch or OpenSearch.
//
// A cursor cuts its input into ranges and gives each row an id that is the same in every run of the job. Batches are
// sent at once and may finish in any order; the checkpoint follows the last one before which all have finished.
package ch2es

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"floegate/tablefuncs/export/bulk"
)

// The cursors, under ch2es's numbers.
const (
	offsetCursor = iota
	timestampCursor
	fileCursor
	stdinCursor
)

// Endpoint is a server and a login.
type Endpoint struct {
	Protocol, Host string
	Port           int
	User, Password string `json:"-"`
	TimeoutSeconds int    `json:"-"`
}

func (e Endpoint) url() string {
	return e.Protocol + "://" + net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
}

// Job holds ch2es's flags. Those that appear in its JSON say what is copied, and tie a checkpoint to the job.
type Job struct {
	ClickHouse                         Endpoint
	Database, Table, Fields, Condition string
	Cursor                             int
	Order                              string
	Offset, MaxOffset                  int64
	TimeField                          string
	MinTime, MaxTime, TimeStep         int64
	File                               string
	FileLine, StdinLine                int64

	Elasticsearch  Endpoint
	Index, IDField string
	Converter      int
	Shape          bulk.Converter

	ConnectSeconds, BulkSize, Threads int    `json:"-"`
	Checkpoint, DeadLetters           string `json:"-"`
}

// Totals counts a run's documents.
type Totals struct{ Sent, Rejected int64 }

// run is one execution of a job.
type run struct {
	*Job
	stdin    io.Reader
	progress func(documents int)
	sender   bulk.Sender
	requests *errgroup.Group
	ctx      context.Context
	batch    *bulk.Batch
	document []byte

	mu     sync.Mutex
	totals Totals
	state  checkpoint
	// pending holds the batches that are under way, oldest first.
	pending []*flight
	saved   time.Time
}

// flight is a batch, and the position from which the job could resume after it.
type flight struct {
	position int64
	landed   bool
}

func (j *Job) check() error {
	switch fromServer := j.Cursor == offsetCursor || j.Cursor == timestampCursor; {
	case j.Cursor < offsetCursor || j.Cursor > stdinCursor:
		return errors.New("--ch-cursor must be 0 (offset), 1 (timestamp), 2 (JSONEachRow file) or 3 (standard input)")
	case j.Converter != 0 && j.Converter != 1:
		return errors.New("--es-converter must be 0 (null) or 1 (nested)")
	case j.Index == "":
		return errors.New("--es-idx is required")
	case fromServer && j.Table == "":
		return errors.New("--ch-table is required")
	case j.Cursor == offsetCursor && (j.Offset < 0 || j.MaxOffset != 0 && j.MaxOffset < j.Offset):
		return errors.New("--ch-ofc-offset must lie between 0 and --ch-ofc-max-offset")
	case j.Cursor == timestampCursor && (j.TimeField == "" || j.MaxTime < j.MinTime || j.MaxTime == 0 || j.TimeStep < 0):
		return errors.New("the timestamp cursor needs --ch-tsc-field, and a --ch-tsc-max that is not below --ch-tsc-min")
	case j.Cursor == fileCursor && j.File == "":
		return errors.New("--ch-jfc-file is required")
	}
	return nil
}

// Run copies the rows, and tells progress of each batch that has arrived.
func (j Job) Run(ctx context.Context, stdin io.Reader, progress func(documents int)) (_ Totals, err error) {
	if err := j.check(); err != nil {
		return Totals{}, err
	}
	if j.Converter == 0 {
		j.Shape.NestedField = ""
	}
	es := j.Elasticsearch
	r := &run{Job: &j, stdin: stdin, progress: progress, sender: bulk.Sender{Client: http.DefaultClient, Index: bulk.Index{
		URL: es.url(), Name: j.Index, User: es.User, Password: es.Password, Size: cmp.Or(max(j.BulkSize, 0), bulk.DefaultSize),
		Timeout: time.Duration(max(es.TimeoutSeconds, 1)) * time.Second,
	}}}
	if r.state, err = j.loadCheckpoint(); err != nil || r.state.Done {
		return Totals{}, err
	}
	if j.DeadLetters != "" {
		letters, err := os.OpenFile(j.DeadLetters, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_SYNC, 0o666)
		if err != nil {
			return Totals{}, err
		}
		defer letters.Close()
		r.sender.DeadLetter = func(line []byte) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.totals.Rejected++
			_, err := letters.Write(line)
			return err
		}
	}
	err = r.copy(ctx)
	r.totals.Sent -= r.totals.Rejected
	return r.totals, err
}

func (r *run) copy(ctx context.Context) error {
	// The job's id must be on disk before any document that is named after it.
	if err := r.saveCheckpoint(r.state); err != nil {
		return err
	}
	r.requests, r.ctx = errgroup.WithContext(ctx)
	r.requests.SetLimit(max(r.Threads, 1))
	r.batch = r.sender.NewBatch()
	err := []func(int64) error{r.readOffsets, r.readWindows, r.readFile, r.readStdin}[r.Cursor](r.state.Position)
	if err == nil {
		r.send(0)
	}
	err = cmp.Or(r.requests.Wait(), err)
	r.state.Done = err == nil
	return errors.Join(err, r.saveCheckpoint(r.state))
}

// add takes a row, the end of its made-up id, and the position to resume from once it has arrived.
func (r *run) add(row []byte, place string, position int64) (err error) {
	if r.document, err = r.Shape.Append(r.document[:0], row); err != nil {
		return err
	}
	id := r.state.ID + "-" + place
	if r.IDField != "" {
		id = r.idOf(r.document)
	}
	if err := r.batch.Begin([]byte(id)); err != nil {
		return fmt.Errorf("field %s: %w", r.IDField, err)
	}
	if r.batch.Body = append(r.batch.Body, r.document...); r.batch.End() {
		r.send(position)
	}
	return context.Cause(r.ctx)
}

func (r *run) idOf(document []byte) string {
	switch id := gjson.GetBytes(document, gjson.Escape(r.Shape.Rename(r.IDField))); id.Type {
	case gjson.String:
		return id.Str
	case gjson.Null, gjson.JSON:
		return ""
	default:
		return id.Raw
	}
}

func (r *run) send(position int64) {
	batch, sent := r.batch, &flight{position: position}
	r.batch = r.sender.NewBatch()
	r.batch.Body = make([]byte, 0, len(batch.Body))
	r.mu.Lock()
	r.pending = append(r.pending, sent)
	r.mu.Unlock()
	r.requests.Go(func() error {
		if err := r.sender.Send(r.ctx, batch); err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.totals.Sent += int64(batch.Len())
		r.progress(batch.Len())
		for sent.landed = true; len(r.pending) > 0 && r.pending[0].landed; r.pending = r.pending[1:] {
			r.state.Position = max(r.state.Position, r.pending[0].position)
		}
		if time.Since(r.saved) < time.Second {
			return nil
		}
		r.saved = time.Now()
		return r.saveCheckpoint(r.state)
	})
}
