package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/prune"
)

// scanner is one scan on one node. From here on a column is known by its position in the request.
type scanner struct {
	*Reader
	source.Job
	// tableIndex gives each position's column in the table. In Job.Columns, Index is the position itself.
	tableIndex []int
	q          *query.Context
	caches     cache.Caches
	// ctx ends background work.
	ctx        context.Context
	background sync.WaitGroup

	conditions []*condition
	runtime    []atomic.Pointer[condition]
	// chunks is by position, and hasFilled is set once the scan has brought any into the cache.
	chunks    []chunkCounts
	hasFilled atomic.Bool
	// ahead is nil for local files, which need no prefetching.
	ahead *prefetcher

	// taking is held from asking for a split until it is in a list, so that idle workers cannot miss it.
	taking sync.Mutex
	mu     sync.Mutex
	// running are the tasks that workers have taken and not yet finished.
	running []*task
}

// condition is a conjunct of the filter, or the present state of a runtime filter.
type condition struct {
	*expr.Expr
	// inputs are the positions of the columns that it reads.
	inputs []int
	pruner func() *prune.Condition
}

// Open implements source.Reader.
func (r *Reader) Open(ctx context.Context, q *query.Context, job source.Job) (source.Scanner, error) {
	s := &scanner{Reader: r, Job: job, q: q, ctx: ctx, caches: cache.Of(ctx), runtime: make([]atomic.Pointer[condition], len(job.Runtime))}
	s.Columns, s.tableIndex = slices.Clone(s.Columns), make([]int, len(s.Columns))
	s.chunks = make([]chunkCounts, len(s.Columns))
	for position := range s.Columns {
		s.tableIndex[position], s.Columns[position].Index = s.Columns[position].Index, position
	}
	for _, e := range job.Filter {
		s.conditions = append(s.conditions, s.newCondition(e))
	}
	if job.Limit == 0 || q.Threads() > 1 { // a look-up on one thread usually ends in its first row group
		s.startPrefetching()
	}
	return s, nil
}

func (s *scanner) newCondition(e *expr.Expr) *condition {
	c := &condition{Expr: e, pruner: sync.OnceValue(func() *prune.Condition { return prune.Compile(s.q, s.Columns, e) })}
	for _, column := range expr.Columns(e) {
		c.inputs = append(c.inputs, positionOf(&s.Request, column.ID))
	}
	return c
}

// runtimeCondition returns what a runtime filter demands now, or nil.
func (s *scanner) runtimeCondition(i int) *condition {
	e := s.Runtime[i].Condition.Load()
	c := s.runtime[i].Load()
	if e != nil && (c == nil || c.Expr != e) {
		c = s.newCondition(e)
		s.runtime[i].Store(c)
	}
	return c
}

// runtimeConditions returns those that can prune now.
func (s *scanner) runtimeConditions() (known []*condition) {
	for i := range s.Runtime {
		if c := s.runtimeCondition(i); c != nil && s.q.Settings.UsePruning {
			known = append(known, c)
		}
	}
	return known
}

// Close implements source.Scanner.
func (s *scanner) Close() {
	s.background.Wait()
	if s.ahead != nil {
		s.running = append(s.running, s.ahead.waiting...)
	}
	for _, t := range s.running {
		t.close()
	}
}

// worker is one call of Run.
type worker struct {
	*scanner
	ctx    context.Context
	out    source.Output
	arena  vector.Arena
	filter *filter
}

// Run implements source.Scanner.
func (s *scanner) Run(ctx context.Context, out source.Output) error {
	w := &worker{scanner: s, ctx: ctx, out: out, arena: vector.Arena{Account: s.q.Memory}, filter: newFilter(s)}
	defer w.arena.Release()
	for {
		// Joining a task that has row groups left keeps the scan in the order that was planned and prefetched.
		if t := s.findRunning((*task).hasGroupsLeft); t != nil {
			if err := w.drain(t); err != nil {
				return err
			}
			continue
		}
		t, err := s.take(ctx)
		if errors.Is(err, io.EOF) {
			return w.help()
		}
		if err == nil {
			err = w.readSplit(t)
		}
		if err != nil {
			return err
		}
		s.startPrefetching()
	}
}

func (w *worker) readSplit(t *task) error {
	w.out.Begin(t.id)
	var err error
	if t.Answer == nil {
		err = w.drain(t)
	} else if w.q.Progress.ReadRows.Add(t.Rows); t.Answer.Rows > 0 && w.CountOnly {
		err = w.out.Push(*t.Answer)
	} else {
		err = t.Answer.Split(w.q.BlockRows(), w.out.Push)
	}
	if t.leave(); err != nil {
		return err
	}
	return w.out.End()
}

// take returns the next split as a running task, which the caller must leave.
func (s *scanner) take(ctx context.Context) (t *task, err error) {
	s.taking.Lock()
	defer s.taking.Unlock()
	if s.ahead != nil {
		return s.ahead.next(ctx)
	}
	if t, err = s.nextTask(ctx); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running = append(s.running, t)
	}
	return t, err
}

func (s *scanner) nextTask(ctx context.Context) (*task, error) {
	split, err := s.Next(ctx)
	if err != nil {
		return nil, err
	}
	return newTask(s, split), nil
}

// findRunning returns a task that other workers may share and that passes a test, made under the scanner's lock.
func (s *scanner) findRunning(test func(*task) bool) *task {
	if s.WholeSplits {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.running, test); at >= 0 {
		return s.running[at]
	}
	return nil
}

// help shares the work of the last splits: first their unread parts, then halves of the row groups being read.
func (w *worker) help() error {
	for {
		if t := w.findRunning(func(t *task) bool { return t.Answer == nil && !t.drained }); t != nil {
			if err := w.drain(t); err != nil {
				return err
			}
			continue
		}
		stolen := w.steal()
		if stolen == nil {
			return nil
		}
		if err := w.readSpan(stolen); err != nil {
			return err
		}
	}
}

// drain reads a task's row groups or parts until all are taken.
func (w *worker) drain(t *task) error {
	if err := t.open(); err != nil {
		return t.describe(err)
	}
	if t.Streamed {
		return w.readParts(t)
	}
	for {
		span := t.takeGroup()
		if span == nil {
			return nil
		}
		if err := w.readSpan(span); err != nil {
			return err
		}
		w.startPrefetching()
	}
}

// describe names the file in an error from reading it.
func (t *task) describe(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("while reading %s: %w", t.scanner.locate(t.Place), err)
}
