package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"floegate/exec/source"
)

const (
	// Splits are listed at most this far ahead for each node, so that a LIMIT does not list a whole table.
	lookAhead = 256
	// A node that has run out takes another's splits, which that one may have cached and so read many times faster, only
	// if they would last longer than patientSplits of its own, than one of them takes at uncachedRow a row, and than
	// leastPatience. It is more patient by knownPatience where they are known to have been read there.
	patientSplits, uncachedRow, leastPatience, knownPatience = 4, 100 * time.Nanosecond, 25 * time.Millisecond, 3
	// It waits this long for a node that has not asked for anything yet.
	startGrace = 500 * time.Millisecond
)

// scheduler hands out the splits of one round. Each waits in the queue of the node that its placement names.
type scheduler struct {
	list func() (source.Split, error)
	placement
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
	waiting               []source.Split
	taken                 []source.Split
	node, given           int
	asked, gone           bool
	firstAsked, lastGiven time.Duration // since the start
}

// newScheduler lists under the round's context, and not that of the node that is asking. A listing that the loss of one
// node had cut short could repeat or miss splits when the others went on with it.
func newScheduler(round context.Context, again []source.Split, list splitList, nodes placement, cached bool) *scheduler {
	s := &scheduler{again: again, placement: nodes, cached: cached, started: time.Now(), emptied: make(chan struct{})}
	s.list = func() (source.Split, error) { return list(round) }
	for node := range nodes.seeds {
		s.queues = append(s.queues, &queue{node: node})
	}
	return s
}

// owner returns a split's queue. One that no node would have cached goes to whoever is asking.
func (s *scheduler) owner(split source.Split, asking *queue) *queue {
	if split.Affinity == "" {
		return asking
	}
	node, _ := s.find(split.Affinity)
	return s.queues[node]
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
	if !own.asked {
		own.asked, own.firstAsked = true, time.Since(s.started)
	}
	if err := s.listFor(own); err != nil {
		return split, 0, err
	}
	if len(own.waiting) > 0 {
		return s.giveFirst(own), 0, nil
	}
	if s.queued == 0 {
		return split, 0, io.EOF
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
	elapsed := time.Since(s.started)
	switch {
	case victim.gone:
		return true
	case !victim.asked && elapsed < startGrace:
		return false
	case !s.cached:
		return true
	}
	last := victim.waiting[len(victim.waiting)-1]
	patience := max(leastPatience, time.Duration(last.Rows)*uncachedRow, patientSplits*(elapsed-thief.firstAsked)/time.Duration(max(thief.given, 3*patientSplits)))
	if _, known := s.find(last.Affinity); known {
		patience *= knownPatience
	}
	pace, silence := (elapsed-victim.firstAsked)/time.Duration(max(victim.given, 1)), elapsed-victim.lastGiven
	return time.Duration(len(victim.waiting))*pace+silence >= patience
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
	if own.lastGiven = time.Since(s.started); s.cached && split.Affinity != "" && !split.Answered {
		s.note(split.Affinity, own.node)
	}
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
