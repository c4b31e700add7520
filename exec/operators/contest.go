package operators

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"floegate/exec/aggregates"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// contest finds the groups that may have the largest totals, from one node's parts of those totals.
//
// No part is negative, so the last of the leaders has at least as much as the last of any node's own leaders, and one
// of the nodes has at least an even share of that. So each node nominates its groups that reach an even share of its own
// last leader, and no leader is missed.
type contest struct {
	*plan.Leaders
	bound       aggregates.Bound
	keys        []int
	part, nodes int

	mu sync.Mutex
	// best holds every group whose part is above floor.
	best  []contender
	floor float64
}

type contender struct {
	part float64
	nominee
}

// nominee is the hashes of a group's keys. The rough one is quicker, and rules out most groups.
type nominee struct{ rough, whole uint32 }

// A node keeps about nomineesEach groups for each leader and node, and all nodes together no more than mostNominees.
const nomineesEach, mostNominees = 32, 1 << 18

// RunLeaders runs the input of an exchange that has Leaders, and leaves out the groups that cannot be among them.
func (x *Executor) RunLeaders(ctx context.Context, node *plan.Exchange, nodes int, poll Poll, into Consumer) (err error) {
	partial := node.Input.(*plan.Aggregate)
	call := partial.Calls[node.Leaders.Call]
	c := &contest{Leaders: node.Leaders, keys: plan.Positions(partial.Columns(), partial.Keys), part: len(partial.Keys) + node.Leaders.Call, nodes: nodes, floor: -1}
	if c.bound, err = aggregates.Resolve(x.Query, call.Name, call.Params, call.ArgTypes); err != nil {
		return err
	}
	var held lanes[*Spool]
	account := x.Query.Memory.Child()
	defer func() {
		for _, spool := range held.all {
			spool.Close()
		}
		account.Release()
	}()
	err = x.Run(ctx, partial, func(w *Worker) (vector.Emit, error) {
		spool, arena, scratch := held.add(x.NewSpool(partial.Columns(), x.Query.Threads())), w.Arena(), account.Child()
		return func(block vector.Block) error {
			arena.Reset()
			defer scratch.Release()
			return cmp.Or(c.enter(arena, scratch, block), spool.Add(block))
		}, nil
	})
	var nominees []byte
	if err == nil {
		nominees, err = poll(memory.Cast[byte](c.nominees()))
	}
	if err != nil {
		return err
	}
	if nominees != nil {
		into = c.keeping(memory.Cast[nominee](nominees), into)
	}
	return x.DrainSpools(ctx, held.all, into)
}

// enter notes the best of a block's groups.
func (c *contest) enter(a *vector.Arena, account *memory.Account, block vector.Block) error {
	totals, err := c.totals(a, account, block.Columns[c.part].Flatten(a))
	if err != nil {
		return err
	}
	parts := partsOf(a, totals.Unwrap(a))
	c.mu.Lock()
	defer c.mu.Unlock()
	rows, floor := vector.Alloc[uint32](a, len(parts))[:0], c.floor
	largest := float64(math.MaxInt64 / c.nodes / 2) // so that no total wraps
	for row, part := range parts {
		switch {
		case 0 <= part && part <= floor:
		case 0 <= part && part < largest:
			rows = append(rows, uint32(row))
		default:
			c.floor = math.Inf(1)
		}
	}
	block = block.Take(a, rows)
	rough, whole := hashing.RoughSpread(a, block.Pick(c.keys).Columns), hashing.Spread(a, block.Pick(c.keys).Columns, hashing.AmongPartitions)
	for i, row := range rows {
		if parts[row] > c.floor {
			c.add(contender{parts[row], nominee{rough[i], whole[i]}})
		}
	}
	return nil
}

func (c *contest) totals(a *vector.Arena, account *memory.Account, states *vector.Vector) (*vector.Vector, error) {
	if c.bound.Partial.Kind == types.UInt64 && c.bound.Type.Layout().Width() == 8 { // the state of a plain sum is the sum
		return states.As(a, c.bound.Type), nil
	}
	state, groups := c.bound.New(account), vector.Sequence(a, 0, states.Len)
	state.Resize(states.Len)
	if err := state.Merge(a, groups, states); err != nil {
		return nil, err
	}
	return state.Result(a, groups)
}

// partsOf returns totals as floats, with decimals unscaled and 0 for NULL.
func partsOf(a *vector.Arena, totals *vector.Vector) []float64 {
	parts := vector.Alloc[float64](a, totals.Len)
	switch totals.Type.Layout() {
	case types.F64:
		copy(parts, vector.Values[float64](totals))
	case types.I128:
		for row, total := range vector.Values[types.Int128](totals) {
			parts[row] = total.Float64()
		}
	default:
		for row, total := range vector.Values[int64](totals) {
			parts[row] = float64(total)
		}
	}
	for _, row := range vector.Select(a, totals.Nulls) {
		parts[row] = 0
	}
	return parts
}

func (c *contest) add(group contender) {
	most := min(nomineesEach*c.Count*c.nodes, mostNominees/c.nodes)
	if c.best = append(c.best, group); len(c.best) == 2*most {
		c.sort()
		c.floor, c.best = c.best[most].part, c.best[:most]
	}
}

func (c *contest) sort() {
	slices.SortFunc(c.best, func(a, b contender) int { return cmp.Compare(b.part, a.part) })
}

// nominees returns nil if they are too many, as when all groups are much alike, or if a part is out of range.
func (c *contest) nominees() []nominee {
	const rounding = 1 - 1e-9
	share, nominees := 0.0, []nominee{}
	if c.sort(); len(c.best) >= c.Count {
		share = c.best[c.Count-1].part / float64(c.nodes) * rounding
	}
	if share <= c.floor {
		return nil
	}
	for _, group := range c.best {
		if group.part >= share {
			nominees = append(nominees, group.nominee)
		}
	}
	return nominees
}

// keeping returns a consumer that passes on the nominated groups. Any other that passes does so on every node.
func (c *contest) keeping(nominees []nominee, into Consumer) Consumer {
	rough, whole := newSieve(len(nominees)), newSieve(len(nominees))
	for _, n := range nominees {
		rough.add(n.rough)
		whole.add(n.whole)
	}
	return func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			block = rough.sift(arena, block, hashing.RoughSpread(arena, block.Pick(c.keys).Columns))
			if block = whole.sift(arena, block, hashing.Spread(arena, block.Pick(c.keys).Columns, hashing.AmongPartitions)); block.Rows == 0 {
				return nil
			}
			return emit(block)
		}, err
	}
}

// sieve has a bit for each range of hashes, and lets about one other key in five hundred through.
type sieve struct {
	bits  []uint64
	shift int
}

func newSieve(keys int) sieve {
	power := min(bits.Len(uint(keys))+8, 26)
	return sieve{make([]uint64, 1<<power/64), 32 - power}
}

func (s sieve) add(hash uint32) { s.bits[hash>>s.shift/64] |= 1 << (hash >> s.shift % 64) }

func (s sieve) sift(a *vector.Arena, block vector.Block, hashes []uint32) vector.Block {
	passes := vector.Alloc[uint8](a, block.Rows)
	for row, hash := range hashes {
		hash >>= s.shift & 31
		passes[row] = uint8(s.bits[hash/64] >> (hash % 64) & 1)
	}
	return block.Take(a, vector.Select(a, passes))
}
