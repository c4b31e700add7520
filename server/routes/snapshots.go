package routes

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"floegate/exec/fault"
	"floegate/tablefuncs/scan"
)

const (
	keptTables = 200
	keptIdle   = 10 * time.Minute
	// With no interval, a snapshot is renewed in the background after staleAfter, and not served after expiresAfter.
	staleAfter, expiresAfter = time.Second, 3 * time.Second
)

// snapshot is a version of a table, with what its rows need to be written.
type snapshot struct {
	*scan.Table
	members []member
	// asOf is when the look at the log began that found it to be the newest.
	asOf time.Time
}

// heldTable is the latest snapshot known of one table.
type heldTable struct {
	address string
	// load is given the snapshot so far, if there is one.
	load     func(context.Context, *snapshot) (snapshot, error)
	pinned   bool
	latest   atomic.Pointer[snapshot]
	used     atomic.Int64
	renewing atomic.Bool
	loading  *semaphore.Weighted
}

// since returns a snapshot that was the newest at some time after the one given. Callers share loads.
func (t *heldTable) since(ctx context.Context, moment time.Time) (_ *snapshot, err error) {
	defer fault.Recover(&err)
	if s := t.latest.Load(); s != nil && !s.asOf.Before(moment) {
		return s, nil
	}
	if err := t.loading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.loading.Release(1)
	before, started := t.latest.Load(), time.Now()
	if before != nil && !before.asOf.Before(moment) {
		return before, nil
	}
	s, err := t.load(ctx, before)
	if err != nil {
		return nil, err
	}
	s.asOf = started
	t.latest.Store(&s)
	return &s, nil
}

// snapshots holds the tables in use. A name enters only once its table has been read.
type snapshots struct {
	ctx      context.Context
	interval time.Duration
	log      *slog.Logger
	tables   *lru.Cache[string, *heldTable]
}

func newSnapshots(ctx context.Context, interval time.Duration, log *slog.Logger) *snapshots {
	s := &snapshots{ctx: ctx, interval: interval, log: log}
	if s.tables, _ = lru.New[string, *heldTable](keptTables); interval > 0 {
		go s.renewAll()
	}
	return s
}

// get returns a table's snapshot, which was the newest after the moment, if that is not zero.
func (s *snapshots) get(ctx context.Context, key string, moment time.Time, describe func() *heldTable) (*snapshot, error) {
	t, held := s.tables.Get(key)
	if !held {
		t = describe()
		t.loading = semaphore.NewWeighted(1)
	}
	now := time.Now()
	t.used.Store(now.Unix())
	// A failing renewal must not go unnoticed for ever.
	if oldest := now.Add(-expiresAfter - 2*s.interval); moment.Before(oldest) {
		moment = oldest
	}
	found, err := t.since(ctx, moment)
	switch {
	case err != nil:
	case !held:
		s.tables.ContainsOrAdd(key, t)
	case s.interval == 0 && now.Sub(found.asOf) > staleAfter:
		s.renew(t)
	}
	return found, err
}

func (s *snapshots) renew(t *heldTable) {
	if t.renewing.Swap(true) {
		return
	}
	go func() {
		defer t.renewing.Store(false)
		ctx, cancel := context.WithTimeout(s.ctx, requestTimeout)
		defer cancel()
		if _, err := t.since(ctx, time.Now()); err != nil && s.ctx.Err() == nil {
			s.log.Warn("cannot refresh a route's table", "table", t.address, "error", err)
		}
	}()
}

func (s *snapshots) renewAll() {
	for ticks := time.Tick(s.interval); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-ticks:
		}
		for _, key := range s.tables.Keys() {
			if t, held := s.tables.Peek(key); held && (t.pinned || time.Since(time.Unix(t.used.Load(), 0)) < keptIdle) {
				s.renew(t)
			} else {
				s.tables.Remove(key)
			}
		}
	}
}
