package cluster

import (
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// readers remembers which node last read a split into its cache, for as many splits as it has slots. A slot holds part
// of the split's score and part of the node's seed. A mistake only costs a miss.
type readers [1 << 17]atomic.Uint64

// placement chooses among a round's nodes the one that has a split cached, if any does. That is the one that
// rendezvous hashing names, which seldom changes as nodes come and go, unless another has had to take the split from it.
type placement struct {
	seeds   []uint64
	readers *readers
}

func newPlacement(addresses []string, r *readers) placement {
	p := placement{make([]uint64, len(addresses)), r}
	for i, address := range addresses {
		p.seeds[i] = xxh3.HashString(address)
	}
	return p
}

// rendezvous returns the node with the highest score for an affinity. The slot and tag depend on it, so that a split
// is forgotten when it falls to a new node.
func (p placement) rendezvous(affinity string) (node int, slot *atomic.Uint64, tag uint64) {
	var highest uint64
	for i, seed := range p.seeds {
		if score := xxh3.HashStringSeed(affinity, seed); score >= highest {
			node, highest = i, score
		}
	}
	return node, &p.readers[highest%uint64(len(p.readers))], highest >> 17 << 32
}

// find also reports whether the node is known to have read the split.
func (p placement) find(affinity string) (node int, known bool) {
	node, slot, tag := p.rendezvous(affinity)
	held := slot.Load()
	if reader := slices.IndexFunc(p.seeds, func(seed uint64) bool { return held == tag|seed>>32 }); reader >= 0 {
		return reader, true
	}
	return node, false
}

func (p placement) note(affinity string, reader int) {
	_, slot, tag := p.rendezvous(affinity)
	slot.Store(tag | p.seeds[reader]>>32)
}
