package operators

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"floegate/exec/aggregates"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Poll gives the other nodes the hashes of the keys that this one nominates, and returns those of all. Nil abstains, and
// comes back if any node does.
type Poll func(nominees []uint64) ([]uint64, error)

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
	hash uint64
}

// A node nominates at most nomineesEach for each leader and node, and never more than mostNominees.
const nomineesEach, mostNominees = 32, 1 << 16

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
	var nominees []uint64
	if err == nil {
		nominees, err = poll(c.nominees())
	}
	if err != nil {
		return err
	}
	if nominees != nil {
		into = c.keeping(nominees, account, into)
	}
	return x.DrainSpools(ctx, held.all, into)
}

func (c *contest) hashes(a *vector.Arena, block vector.Block) []uint64 {
	return hashing.Hash(a, block.Pick(c.keys).Columns, 0)
}

// enter notes the best of a block's groups.
func (c *contest) enter(a *vector.Arena, account *memory.Account, block vector.Block) error {
	state, groups := c.bound.New(account), vector.Sequence(a, 0, block.Rows)
	state.Resize(block.Rows)
	if err := state.Merge(a, groups, block.Columns[c.part].Flatten(a)); err != nil {
		return err
	}
	results, err := state.Result(a, groups)
	if err != nil {
		return err
	}
	parts := partsOf(a, results.Unwrap(a))
	c.mu.Lock()
	defer c.mu.Unlock()
	rows, largest := groups[:0], float64(math.MaxInt64/c.nodes/2) // so that no total wraps
	for row, part := range parts {
		if !(0 <= part && part < largest) {
			c.floor = math.Inf(1)
		} else if part > c.floor {
			rows = append(rows, uint32(row))
		}
	}
	for i, hash := range c.hashes(a, block.Take(a, rows)) {
		if part := parts[rows[i]]; part > c.floor {
			c.add(contender{part, hash})
		}
	}
	return nil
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
	most := min(nomineesEach*c.Count*c.nodes, mostNominees)
	if c.best = append(c.best, group); len(c.best) == 2*most {
		c.sort()
		c.floor, c.best = c.best[most].part, c.best[:most]
	}
}

func (c *contest) sort() {
	slices.SortFunc(c.best, func(a, b contender) int { return cmp.Compare(b.part, a.part) })
}

// nominees returns nil if they are too many, as when all groups are much alike, or if a part is out of range.
func (c *contest) nominees() []uint64 {
	const rounding = 1 - 1e-9
	share, hashes := 0.0, []uint64{}
	if c.sort(); len(c.best) >= c.Count {
		share = c.best[c.Count-1].part / float64(c.nodes) * rounding
	}
	if share <= c.floor {
		return nil
	}
	for _, group := range c.best {
		if group.part >= share {
			hashes = append(hashes, group.hash)
		}
	}
	return hashes
}

// keeping returns a consumer that passes on the nominated groups. Any other with such a hash is passed on by every node.
func (c *contest) keeping(nominees []uint64, account *memory.Account, into Consumer) Consumer {
	word := types.Of(types.UInt64)
	table := hashing.New([]*types.Type{word}, account)
	table.Insert(nil, []*vector.Vector{vector.Of(word, nominees...)})
	table.Freeze()
	return func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena, cursor := w.Arena(), table.Cursor()
		return func(block vector.Block) error {
			arena.Reset()
			missing := vector.Alloc[uint8](arena, block.Rows)
			simd.InRange(missing, cursor.Find(arena, []*vector.Vector{vector.Of(word, c.hashes(arena, block)...)}), hashing.Missing, hashing.Missing)
			if rows := vector.SelectZeros(arena, missing); len(rows) > 0 {
				return emit(block.Take(arena, rows))
			}
			return nil
		}, err
	}
}
