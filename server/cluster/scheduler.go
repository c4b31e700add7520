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
	// A node that has run out waits before it takes another's splits, which that one may have cached and so read many
	// times faster: for as long as it took over patientSplits of its own, as long as the split would take at uncachedRow
	// a row, and at least leastPatience.
	patientSplits, uncachedRow, leastPatience = 4, 100 * time.Nanosecond, 25 * time.Millisecond
	// It waits this long for a node that has not asked for anything yet.
	startGrace = 500 * time.Millisecond
)

// scheduler hands out the splits of one round. Each waits in the queue of the node that rendezvous hashing names.
type scheduler struct {
	list    func() (source.Split, error)
	seeds   []uint64
	started time.Time
	// cached is set if the query uses the data cache.
	cached bool

	mu        sync.Mutex
	again     []source.Split // to be handed out before the list's
	queues    []*queue
	queued    int
	exhausted bool
	emptied   chan struct{} // closed once nothing is left
}

// queue is one node's share.
type queue struct {
	waiting     []source.Split
	taken       []source.Split
	given       int
	asked, gone bool
	idleSince   time.Time
}

// newScheduler lists under the round's context, and not that of the node that is asking. A listing that the loss of one
// node had cut short could repeat or miss splits when the others went on with it.
func newScheduler(round context.Context, again []source.Split, list splitList, addresses []string, cached bool) *scheduler {
	s := &scheduler{again: again, seeds: seedsOf(addresses), cached: cached, started: time.Now(), emptied: make(chan struct{})}
	s.list = func() (source.Split, error) { return list(round) }
	for range addresses {
		s.queues = append(s.queues, new(queue))
	}
	return s
}

func seedsOf(addresses []string) []uint64 {
	seeds := make([]uint64, len(addresses))
	for i, address := range addresses {
		seeds[i] = xxh3.HashString(address)
	}
	return seeds
}

// ownerOf returns the node with the highest hash for an affinity, which seldom changes as nodes come and go.
func ownerOf(affinity string, seeds []uint64) (owner int) {
	var highest uint64
	for i, seed := range seeds {
		if score := xxh3.HashStringSeed(affinity, seed); score >= highest {
			owner, highest = i, score
		}
	}
	return owner
}

// owner returns a split's queue. One that no node would have cached goes to whoever is asking.
func (s *scheduler) owner(split source.Split, asking *queue) *queue {
	if split.Affinity == "" {
		return asking
	}
	return s.queues[ownerOf(split.Affinity, s.seeds)]
}

// next returns a split for a node, or io.EOF.
func (s *scheduler) next(ctx context.Context, node int) (source.Split, error) {
	for {
		split, wait, err := s.try(s.queues[node])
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

// some returns what next would and then more of the node's own splits, up to count, and whether none is left.
func (s *scheduler) some(ctx context.Context, node, count int) (splits []source.Split, last bool, _ error) {
	first, err := s.next(ctx, node)
	if errors.Is(err, io.EOF) {
		return nil, true, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.queues[node]
	for splits = append(splits, first); err == nil && len(splits) < count; {
		if err = s.listFor(own); len(own.waiting) == 0 {
			break
		}
		splits = append(splits, s.giveFirst(own))
	}
	return splits, s.exhausted && s.queued == 0, err
}

// listFor lists splits until a node has one waiting, or the others have enough.
func (s *scheduler) listFor(own *queue) error {
	for len(own.waiting) == 0 && !s.exhausted && s.queued < lookAhead*len(s.queues) {
		split, err := s.nextListed()
		if s.exhausted = errors.Is(err, io.EOF); err == nil {
			owner := s.owner(split, own)
			owner.waiting, s.queued = append(owner.waiting, split), s.queued+1
		} else if !s.exhausted {
			return err
		}
	}
	s.announceIfEmpty()
	return nil
}

// try returns a split, an error, or how long to wait before trying again.
func (s *scheduler) try(own *queue) (split source.Split, wait time.Duration, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own.asked = true
	if err := s.listFor(own); err != nil {
		return split, 0, err
	}
	if len(own.waiting) > 0 {
		return s.giveFirst(own), 0, nil
	}
	if s.queued == 0 {
		return split, 0, io.EOF
	}
	if own.idleSince.IsZero() {
		own.idleSince = time.Now()
	}
	var victim *queue
	for _, q := range s.queues {
		if len(q.waiting) > 0 && s.maySteal(own, q) && (victim == nil || len(q.waiting) > len(victim.waiting)) {
			victim = q
		}
	}
	if victim == nil {
		return split, leastPatience, nil
	}
	last := len(victim.waiting) - 1
	split, victim.waiting = victim.waiting[last], victim.waiting[:last]
	return s.give(own, split), 0, nil
}

func (s *scheduler) maySteal(thief, victim *queue) bool {
	var patience time.Duration
	if s.cached {
		own := thief.idleSince.Sub(s.started) * patientSplits / time.Duration(max(thief.given, patientSplits))
		patience = max(leastPatience, own, time.Duration(victim.waiting[len(victim.waiting)-1].Rows)*uncachedRow)
	}
	return victim.gone || time.Since(thief.idleSince) >= patience && (victim.asked || time.Since(s.started) >= startGrace)
}

func (s *scheduler) nextListed() (split source.Split, _ error) {
	if len(s.again) == 0 {
		return s.list()
	}
	split, s.again = s.again[0], s.again[1:]
	return split, nil
}

func (s *scheduler) hasMore() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.exhausted || s.queued > 0
}

func (s *scheduler) giveFirst(own *queue) source.Split {
	split := own.waiting[0]
	own.waiting = own.waiting[1:]
	return s.give(own, split)
}

func (s *scheduler) give(own *queue, split source.Split) source.Split {
	own.taken, own.given, s.queued = append(own.taken, split), own.given+1, s.queued-1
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
