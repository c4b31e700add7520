package operators

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"floegate/exec/hashing"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// bypass lets rows skip the first half of an aggregation for as long as most have keys that this node has not met, since
// grouping those twice costs more than sending the few repeats. It follows a sample of the keys to tell.
type bypass struct {
	into Consumer
	// leastNew is the share of rows that must have new keys.
	leastNew float64
	closed   atomic.Bool

	mu     sync.Mutex
	sample *hashing.Table // of hashes
	// rows and added count the rows, and the keys added to the sample, since the last verdict.
	rows, added int
}

// One key in sampleStride is followed, up to mostFollowed of them, and each verdict covers verdictRows.
const sampleStride, mostFollowed, verdictRows = 256, 1 << 17, 1 << 18

// RunFirstHalf runs an aggregation whose states go to that many nodes, to be merged. A group may come more than once.
func (x *Executor) RunFirstHalf(ctx context.Context, node *plan.Aggregate, nodes int, into Consumer) error {
	// The repeats may all be of one key, and so go to one node.
	repeats := min(0.5, 1.5/float64(nodes))
	return x.aggregate(ctx, node, &bypass{into: into, leastNew: 1 - repeats}, into)
}

func (b *bypass) isOpen() bool { return b != nil && !b.closed.Load() }

// newLane returns one worker's way around the tables, for blocks of the keys and arguments.
func (b *bypass) newLane(w *Worker, a *aggregator) (vector.Emit, error) {
	emit, err := b.into(w)
	arena, account := w.Arena(), a.parent.Child()
	return func(block vector.Block) error {
		arena.Reset()
		defer account.Release()
		block = block.Detach(arena)
		b.follow(arena, block.Pick(a.keys).Columns)
		groups, err := a.separate(arena, account, block)
		if err != nil {
			return err
		}
		return emit(groups)
	}, err
}

// follow closes the bypass for good once too few keys are new.
func (b *bypass) follow(a *vector.Arena, keys []*vector.Vector) {
	hashes := hashing.Spread(a, keys, hashing.AmongPartitions)
	isFollowed := vector.Alloc[uint8](a, len(hashes))
	simd.InRange(isFollowed, hashes, 0, math.MaxUint32/sampleStride)
	followed := vector.Of(types.Of(types.UInt32), hashes...).Take(a, vector.Select(a, isFollowed))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sample == nil || b.sample.Len() > mostFollowed {
		b.sample = hashing.New([]*types.Type{followed.Type}, nil)
	}
	before := b.sample.Len()
	b.sample.Insert(a, []*vector.Vector{followed})
	if b.rows, b.added = b.rows+len(hashes), b.added+b.sample.Len()-before; b.rows < verdictRows {
		return
	}
	if float64(b.added*sampleStride) < b.leastNew*float64(b.rows) {
		b.closed.Store(true)
	}
	b.rows, b.added = 0, 0
}
