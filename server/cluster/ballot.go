package cluster

import (
	"context"
	"sync"

	"floegate/protocol/peer"
)

// voter casts a node's Vote and returns the Tally, except that one which abstains gets no answer and need not wait.
type voter func(ctx context.Context, vote peer.Message) (peer.Message, error)

// ballot is where the nodes of a round agree, through the initiator. They all cast the same series of votes.
type ballot struct {
	nodes int

	mu    sync.Mutex
	polls map[int]*poll // by the votes' Count
}

type poll struct {
	votes     int
	bodies    []byte
	abstained bool
	closed    chan struct{}
}

func (b *ballot) add(vote peer.Message) *poll {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.polls[vote.Count]
	if p == nil {
		p = &poll{closed: make(chan struct{})}
		b.polls[vote.Count] = p
	}
	if !p.abstained {
		if p.votes, p.bodies, p.abstained = p.votes+1, append(p.bodies, vote.Body...), vote.Abstains; p.abstained || p.votes == b.nodes {
			close(p.closed)
		}
	}
	return p
}

// cast is the voter of the initiator.
func (b *ballot) cast(ctx context.Context, vote peer.Message) (peer.Message, error) {
	p := b.add(vote)
	select {
	case <-p.closed:
	case <-ctx.Done():
		return peer.Message{}, context.Cause(ctx)
	}
	tally := peer.Message{Kind: peer.Tally, Abstains: p.abstained}
	if !p.abstained && vote.WantsBodies {
		tally.Body = p.bodies
	}
	return tally, nil
}
