// Package activity tracks a node's queries: it admits them, lists those that run, and remembers those that ran.
package activity

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/planner/dialect"
)

const (
	rememberedQueries = 5000
	rememberedBytes   = 16 << 10
	// waitingPerSlot bounds the queue of queries beyond the concurrency limit.
	waitingPerSlot = 10
)

// Interface is how a client reached the node, under ClickHouse's numbers.
type Interface uint8

// The interfaces.
const (
	TCP   Interface = 1
	HTTP  Interface = 2
	Local Interface = 6
)

// Client describes who sent a query.
type Client struct {
	Interface     Interface
	Address, Name string
}

// Process is a query that is running or waiting to.
type Process struct {
	Query  *query.Context
	Client Client
	// SQL may hold secrets.
	SQL    string
	Cancel context.CancelCauseFunc
	// Exempt statements, such as KILL, neither wait nor count toward a limit.
	Exempt bool

	Done      chan struct{}
	Cancelled atomic.Bool
	holdsSlot bool
}

// Record describes a query that has ended.
type Record struct {
	ID, User, Database string
	Client             Client
	// SQL may hold secrets.
	SQL                                                        string
	Start                                                      time.Time
	Elapsed                                                    time.Duration
	ReadRows, ReadBytes, WrittenRows, WrittenBytes, ResultRows int64
	PeakMemory                                                 int64
	Fragments                                                  []query.Attempt
	// Started is false for a query that failed before it could run.
	Started bool
	Err     error
}

// Totals counts all queries since the node started.
type Totals struct {
	Queries, Failed                                            int64
	ReadRows, ReadBytes, WrittenRows, WrittenBytes, ResultRows int64
	Elapsed                                                    time.Duration
}

type processKey struct{ user, id string }

// Tracker is safe for concurrent use.
type Tracker struct {
	// TCPConnections and HTTPConnections are kept by the two servers.
	TCPConnections, HTTPConnections atomic.Int64

	log     *slog.Logger
	slots   chan struct{}
	waiting atomic.Int64

	mu      sync.Mutex
	running map[processKey]*Process
	perUser map[string]int
	history []Record // a ring
	totals  Totals
	closed  bool
}

// NewTracker returns a tracker that lets that many queries run at once; 0 means any number.
func NewTracker(concurrency int, log *slog.Logger) *Tracker {
	t := &Tracker{log: log, running: map[processKey]*Process{}, perUser: map[string]int{}}
	if concurrency > 0 {
		t.slots = make(chan struct{}, concurrency)
	}
	return t
}

// Admit lists a query and waits for its turn. Whatever it returns, End must follow.
func (t *Tracker) Admit(ctx context.Context, p *Process, userLimit int) error {
	if err := t.list(p, userLimit); err != nil || p.Exempt || t.slots == nil {
		return err
	}
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > int64(waitingPerSlot*cap(t.slots)) {
		return fault.TooManySimultaneousQueries.Errorf("too many simultaneous queries: %d run and the queue is full", cap(t.slots))
	}
	select {
	case t.slots <- struct{}{}:
		p.holdsSlot = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *Tracker) list(p *Process, userLimit int) error {
	key := processKey{p.Query.User, p.Query.ID}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.running[key] != nil:
		return fault.QueryWithSameIDIsAlreadyRunning.Errorf("query with id = %s is already running", key.id)
	case p.Exempt:
	case t.closed:
		return fault.Aborted.Errorf("the server is stopping")
	case userLimit > 0 && t.perUser[key.user] >= userLimit:
		return fault.TooManySimultaneousQueries.Errorf("too many simultaneous queries for user %s; the limit is %d", key.user, userLimit)
	default:
		t.perUser[key.user]++
	}
	p.Done = make(chan struct{})
	t.running[key] = p
	return nil
}

// End records a query. The process is nil if the query failed before Admit.
func (t *Tracker) End(p *Process, r Record) {
	r.shorten()
	t.write(&r)
	t.mu.Lock()
	defer t.mu.Unlock()
	if p != nil && p.Done != nil {
		delete(t.running, processKey{r.User, p.Query.ID})
		if !p.Exempt {
			t.perUser[r.User]--
		}
		if p.holdsSlot {
			<-t.slots
		}
		close(p.Done)
	}
	if len(t.history) < rememberedQueries {
		t.history = append(t.history, r)
	} else {
		t.history[t.totals.Queries%rememberedQueries] = r
	}
	t.totals.add(&r)
}

// shorten bounds what a client can make the history and the log hold.
func (r *Record) shorten() {
	if len(r.SQL) > rememberedBytes {
		r.SQL = r.SQL[:rememberedBytes] + dialect.CutShort
	}
	for _, text := range []*string{&r.ID, &r.Database, &r.Client.Name} {
		if len(*text) > rememberedBytes {
			*text = strings.Clone((*text)[:rememberedBytes])
		}
	}
	if r.Err != nil && len(r.Err.Error()) > rememberedBytes {
		r.Err = fault.CodeOf(r.Err).Errorf("%s", r.Err.Error()[:rememberedBytes])
	}
}

func (t *Totals) add(r *Record) {
	t.Queries++
	if r.Err != nil {
		t.Failed++
	}
	t.ReadRows += r.ReadRows
	t.ReadBytes += r.ReadBytes
	t.WrittenRows += r.WrittenRows
	t.WrittenBytes += r.WrittenBytes
	t.ResultRows += r.ResultRows
	t.Elapsed += r.Elapsed
}

func (t *Tracker) write(r *Record) {
	level, message := slog.LevelInfo, "query finished"
	attributes := append(make([]slog.Attr, 0, 10), slog.String("query_id", r.ID), slog.String("user", r.User),
		slog.String("client", r.Client.Address), slog.Int64("microseconds", r.Elapsed.Microseconds()),
		slog.Int64("read_rows", r.ReadRows), slog.Int64("result_rows", r.ResultRows), slog.Int64("peak_memory", r.PeakMemory))
	if r.Err != nil {
		level, message = slog.LevelWarn, "query failed"
		attributes = append(attributes, slog.String("code", fault.CodeOf(r.Err).String()), slog.String("error", r.Err.Error()))
	}
	if bug, ok := errors.AsType[*fault.Error](r.Err); ok && bug.Stack != nil {
		level, attributes = slog.LevelError, append(attributes, slog.String("stack", string(bug.Stack)))
	}
	t.log.LogAttrs(context.Background(), level, message, attributes...)
}

// Close turns away every query from now on.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

// Running returns the queries that have not ended, oldest first.
func (t *Tracker) Running() []*Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.running), func(a, b *Process) int { return a.Query.Start.Compare(b.Query.Start) })
}

// Waiting returns how many of the running queries wait for their turn.
func (t *Tracker) Waiting() int64 { return t.waiting.Load() }

// Find returns a running query, or nil.
func (t *Tracker) Find(user, id string) *Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running[processKey{user, id}]
}

// Kill asks a query to stop.
func (p *Process) Kill(why string) {
	p.Cancelled.Store(true)
	p.Cancel(fault.QueryWasCancelled.Errorf("query was cancelled: %s", why))
}

// History returns the latest queries, in the order in which they ended.
func (t *Tracker) History() []Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest := int(t.totals.Queries % rememberedQueries)
	return slices.Concat(t.history[oldest:], t.history[:oldest])
}

// Totals returns the counts so far.
func (t *Tracker) Totals() Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.totals
}
