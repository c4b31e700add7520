package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"floegate/exec/source"
)

const (
	// Splits are listed at most this far ahead for each node, so that a LIMIT does not list a whole table.
	lookAhead = 256
	// A node that has run out waits this long before it takes another's splits, which that one may have cached.
	stealAfter = 25 * time.Millisecond
	// It waits this long for a node that has not asked for anything yet.
	startGrace = 500 * time.Millisecond
)

// scheduler hands out the splits of one round. Each waits in the queue of the node that rendezvous hashing names.
type scheduler struct {
	list    splitList
	started time.Time

	mu        sync.Mutex
	again     []source.Split // to be handed out before the list's
	queues    []*queue
	queued    int
	exhausted bool
	emptied   chan struct{} // closed once nothing is left
}

// queue is one node's share.
type queue struct {
	seed        uint64
	waiting     []source.Split
	taken       []source.Split
	asked, gone bool
	idleSince   time.Time
}

func newScheduler(again []source.Split, list splitList, addresses []string) *scheduler {
	s := &scheduler{again: again, list: list, started: time.Now(), emptied: make(chan struct{})}
	for _, address := range addresses {
		s.queues = append(s.queues, &queue{seed: xxh3.HashString(address)})
	}
	return s
}

// owner returns the queue with the highest hash for a split, which seldom changes as nodes come and go.
// A split that no node would have cached goes to whoever is asking.
func (s *scheduler) owner(split source.Split, asking *queue) (owner *queue) {
	if split.Affinity == "" {
		return asking
	}
	var highest uint64
	for _, q := range s.queues {
		if score := xxh3.HashStringSeed(split.Affinity, q.seed); score >= highest {
			owner, highest = q, score
		}
	}
	return owner
}

// next returns a split for a node, or io.EOF.
func (s *scheduler) next(ctx context.Context, node int) (source.Split, error) {
	for {
		split, wait, err := s.try(ctx, s.queues[node])
		if wait == 0 {
			return split, err
		}
		select {
		case <-ctx.Done():
			return split, context.Cause(ctx)
		case <-s.emptied:
		case <-time.After(wait):
		}
	}
}

// try returns a split, an error, or how long to wait before trying again.
func (s *scheduler) try(ctx context.Context, own *queue) (split source.Split, wait time.Duration, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own.asked = true
	for len(own.waiting) == 0 && !s.exhausted && s.queued < lookAhead*len(s.queues) {
		split, err := s.nextListed(ctx)
		if s.exhausted = errors.Is(err, io.EOF); err == nil {
			owner := s.owner(split, own)
			owner.waiting, s.queued = append(owner.waiting, split), s.queued+1
		} else if !s.exhausted {
			return split, 0, err
		}
	}
	if len(own.waiting) > 0 {
		split, own.waiting = own.waiting[0], own.waiting[1:]
		return s.give(own, split), 0, nil
	}
	if s.queued == 0 {
		s.announceIfEmpty()
		return split, 0, io.EOF
	}
	if own.idleSince.IsZero() {
		own.idleSince = time.Now()
	}
	var victim *queue
	for _, q := range s.queues {
		open := q.gone || time.Since(own.idleSince) >= stealAfter && (q.asked || time.Since(s.started) >= startGrace)
		if open && len(q.waiting) > 0 && (victim == nil || len(q.waiting) > len(victim.waiting)) {
			victim = q
		}
	}
	if victim == nil {
		return split, stealAfter, nil
	}
	last := len(victim.waiting) - 1
	split, victim.waiting = victim.waiting[last], victim.waiting[:last]
	return s.give(own, split), 0, nil
}

func (s *scheduler) nextListed(ctx context.Context) (split source.Split, _ error) {
	if len(s.again) == 0 {
		return s.list(ctx)
	}
	split, s.again = s.again[0], s.again[1:]
	return split, nil
}

func (s *scheduler) hasMore() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.exhausted || s.queued > 0
}

func (s *scheduler) give(own *queue, split source.Split) source.Split {
	own.taken, s.queued = append(own.taken, split), s.queued-1
	s.announceIfEmpty()
	return split
}

func (s *scheduler) announceIfEmpty() {
	select {
	case <-s.emptied:
	default:
		if s.exhausted && s.queued == 0 {
			close(s.emptied)
		}
	}
}

// leave lets the others have a node's waiting splits at once, and returns those that it took.
func (s *scheduler) leave(node int) []source.Split {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues[node].gone = true
	return slices.Clone(s.queues[node].taken)
}

// forget drops a split that is complete, so that an endless scan does not grow.
func (s *scheduler) forget(node, splitID int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[node]
	q.taken = slices.DeleteFunc(q.taken, func(split source.Split) bool { return split.ID == splitID })
}

// waiting returns the splits that were listed and that no node took.
func (s *scheduler) waiting() (splits []source.Split) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.queues {
		splits = append(splits, q.waiting...)
	}
	return append(splits, s.again...)
}
