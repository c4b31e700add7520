package cluster

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/source"
	"floegate/protocol/peer"
)

// No other node can take the splits that a worker holds, so it asks for no more than it reads in holdTime, and at least one.
// Its threads would ask for firstHeld at once anyway.
const holdTime, firstHeld, mostHeld = 25 * time.Millisecond, 3, 32

// supply is where the splits of a worker's scan come from. It asks ahead, so that no thread waits for the round trip.
type supply struct {
	// ask reports false if the node is to take no more.
	ask func(count int) (bool, error)
	// answers has room for the one that may be on its way.
	answers  chan peer.Message
	finished atomic.Int64

	mu           sync.Mutex
	held         []source.Split
	asked, ended bool
	// started moves forward by the time spent waiting for answers.
	started time.Time
}

// Next implements operators.Supply.
func (s *supply) Next(ctx context.Context) (split source.Split, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started.IsZero() {
		s.started, err = time.Now(), s.request(firstHeld)
	}
	for err == nil && s.asked && (len(s.held) == 0 || len(s.answers) > 0) {
		waiting := time.Now()
		select {
		case answer := <-s.answers:
			s.held, s.asked, s.ended = append(s.held, answer.Splits...), false, answer.Last
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		s.started = s.started.Add(time.Since(waiting))
	}
	if err != nil {
		return split, err
	}
	if len(s.held) == 0 {
		return split, io.EOF
	}
	split, s.held = s.held[0], s.held[1:]
	return split, s.replenish()
}

// Finished implements operators.Supply.
func (s *supply) Finished() { s.finished.Add(1) }

func (s *supply) replenish() error {
	wanted := min(max(int(time.Duration(s.finished.Load())*holdTime/max(time.Since(s.started), 1)), 1), mostHeld)
	if !s.asked && !s.ended && len(s.held) <= (wanted-1)/2 {
		return s.request(wanted - len(s.held))
	}
	return nil
}

func (s *supply) request(count int) (err error) {
	s.asked, err = s.ask(count)
	s.ended = !s.asked
	return err
}
