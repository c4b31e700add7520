package scan

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// prefetcher hides an object store's delay. It takes splits before workers ask for them, opens them, and prepares
// their row groups in order, within a budget of bytes. The scanner's lock guards it, and nil is one that does nothing.
type prefetcher struct {
	*scanner
	changed *sync.Cond
	// waiting are the tasks that no worker has yet.
	waiting []*task
	// window is how many tasks may be waiting or running.
	window int
	// eager is unset while the scan may still stop early or learn a threshold.
	eager   bool
	groups  int
	bytes   int64
	backlog bool
	ended   error
}

const (
	widestWindow = 64
	// sharedWindow is narrower, since splits that one node has taken cannot go to another that runs out.
	sharedWindow   = 12
	prefetchBudget = 256 << 20
	// smallStream is the size up to which a text file is requested ahead, to wait in the socket.
	smallStream = 4 << 20
)

func (s *scanner) startPrefetching() {
	if s.ahead != nil || s.Location.Kind == storage.Local {
		return
	}
	p := &prefetcher{scanner: s, changed: sync.NewCond(&s.mu), window: widestWindow}
	p.eager = s.Limit == 0 && s.Order == nil
	if !p.eager || p.shared() {
		p.window = s.q.Threads() + 1
	}
	context.AfterFunc(s.ctx, p.wake)
	s.ahead = p
	s.background.Go(p.takeSplits)
}

func (p *prefetcher) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed.Broadcast()
}

// shared reports whether other nodes could have had the splits that this one takes.
func (p *prefetcher) shared() bool { return p.Cluster != "" || p.q.Settings.ObjectStorageCluster != "" }

func (p *prefetcher) takeSplits() {
	err := func() (err error) {
		defer fault.Recover(&err)
		for p.awaitRoom() {
			t, err := p.nextTask(p.ctx)
			if err != nil {
				return err
			}
			p.mu.Lock()
			p.waiting = append(p.waiting, t)
			p.changed.Broadcast()
			p.mu.Unlock()
			if t.Answer == nil && (!t.Streamed || t.Size <= smallStream) {
				p.background.Go(func() { _ = t.open() }) // whose error the worker that takes it will get
			}
		}
		return context.Cause(p.ctx)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = err
	p.changed.Broadcast()
}

func (p *prefetcher) awaitRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.ctx.Err() == nil && len(p.waiting) > 0 && (p.backlog || len(p.waiting)+len(p.running) >= p.window) {
		p.changed.Wait()
	}
	return p.ctx.Err() == nil
}

// next makes the oldest waiting task a running one.
func (p *prefetcher) next(ctx context.Context) (*task, error) {
	defer context.AfterFunc(ctx, p.wake)()
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) == 0 && p.ended == nil && ctx.Err() == nil {
		p.changed.Wait()
	}
	if len(p.waiting) == 0 {
		return nil, cmp.Or(p.ended, context.Cause(ctx))
	}
	t := p.waiting[0]
	p.waiting, p.running = p.waiting[1:], append(p.running, t)
	p.advance()
	return t, nil
}

// advance starts the row groups that fit the budget. A task being read always gets its next one.
func (p *prefetcher) advance() {
	if p == nil || p.ctx.Err() != nil {
		return
	}
	mostGroups := p.q.Threads()
	if p.eager {
		mostGroups = 2 * widestWindow
	}
	budget := min(prefetchBudget, p.q.Memory.Room()/8) // which shrinks as the query or the node runs short
	p.backlog = false
	for i, t := range slices.Concat(p.running, p.waiting) {
		for t.prefetched = max(t.prefetched, t.taken); t.prefetched < len(t.groups); t.prefetched++ {
			isNext := p.eager && i < len(p.running) && t.prefetched == t.taken
			if p.backlog = p.backlog || p.bytes >= budget || p.groups >= mostGroups; p.backlog && !isNext {
				break
			}
			g := t.groups[t.prefetched]
			g.reserved, g.ahead = g.storedSize(), true
			p.bytes, p.groups = p.bytes+g.reserved, p.groups+1
			p.background.Go(func() {
				_ = g.prepare() // whose error the worker that takes it will get
				p.settle(g)
			})
		}
	}
	p.changed.Broadcast()
}

// settle replaces a prepared group's estimate by the bytes that it really holds.
func (p *prefetcher) settle(g *group) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := g.fetchedSize; g.ahead && held != g.reserved {
		p.bytes, g.reserved = p.bytes+held-g.reserved, held
		p.advance()
	}
}

// release gives back a finished group's share of the budget.
func (p *prefetcher) release(g *group) {
	if p == nil {
		return
	}
	if g.ahead {
		p.bytes, p.groups, g.ahead = p.bytes-g.reserved, p.groups-1, false
	}
	if !p.eager && !p.shared() {
		p.window = widestWindow
	}
	p.eager = true
	p.advance()
}

// finished widens the window of a node that keeps up.
func (p *prefetcher) finished() {
	if p == nil {
		return
	}
	if p.window = min(p.window+2, widestWindow); p.shared() {
		p.window = min(p.window, sharedWindow+2*p.q.Threads())
	}
	p.changed.Broadcast()
}
