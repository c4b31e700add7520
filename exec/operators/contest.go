package operators

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// contest finds the groups that may have the largest totals, from one node's parts of those totals.
//
// No part is negative, so the last of the leaders has at least as much as the last of any node's own leaders, and one
// of the nodes has at least an even share of that. So each node nominates its groups that reach an even share of its own
// last leader, and no leader is missed. One node then narrows the nominees down to finalists.
type contest struct {
	*plan.Leaders
	bound aggregates.Bound
	// The groups have their keys first, and then the states, of which one is at the position part.
	keys        []int
	keyTypes    []*types.Type
	part, nodes int
	account     *memory.Account
	budget      int64

	mu sync.Mutex
	// best holds the keys, and then the part, of every group whose part is above floor.
	best, spare *vector.BlockBuilder
	floor       float64
}

// heldGroups is one worker's groups, and what enter returned for each block of them.
type heldGroups struct {
	*Spool
	tops []float64
}

// A node keeps about nomineesEach groups for each leader and node. All nodes together nominate no more than
// mostNominees, in nomineeBytes.
const nomineesEach, mostNominees, nomineeBytes = 32, 1 << 18, 16 << 20

// rounding allows for parts being floats.
const rounding = 1 - 1e-9

var partType = types.Of(types.Float64)

// RunLeaders runs the input of an exchange that has Leaders, and leaves out the groups that cannot be among them.
func (x *Executor) RunLeaders(ctx context.Context, node *plan.Exchange, nodes int, refer Referral, into Consumer) error {
	partial := node.Input.(*plan.Aggregate)
	c, err := x.newContest(partial, node.Leaders, nodes)
	if err != nil {
		return err
	}
	var held lanes[*heldGroups]
	defer func() {
		for _, groups := range held.all {
			groups.Close()
		}
		c.account.Release()
	}()
	err = x.Run(ctx, partial, func(w *Worker) (vector.Emit, error) {
		groups, arena, scratch := held.add(&heldGroups{Spool: x.NewSpool(partial.Columns(), x.Query.Threads())}), w.Arena(), c.account.Child()
		return func(block vector.Block) error {
			arena.Reset()
			defer scratch.Release()
			top, err := c.enter(arena, scratch, block)
			groups.tops = append(groups.tops, top)
			return cmp.Or(err, groups.Add(block))
		}, nil
	})
	var verdict []byte
	if err == nil {
		verdict, err = refer(c.nominees(), c.judge)
	}
	if err != nil {
		return err
	}
	var least float64
	if verdict != nil {
		chosen := c.newFinalists(verdict)
		least, into = chosen.leastPart(c.best.Block()), chosen.keeping(into)
	}
	return x.eachPartition(ctx, len(held.all), into, func(i int, emit vector.Emit) error { return held.all[i].drainFrom(least, emit) })
}

func (x *Executor) newContest(partial *plan.Aggregate, leaders *plan.Leaders, nodes int) (_ *contest, err error) {
	c := &contest{
		Leaders: leaders, keys: plan.Positions(partial.Columns(), partial.Keys), keyTypes: slices.Clip(expr.Types(partial.Keys)),
		part: len(partial.Keys) + leaders.Call, nodes: nodes, account: x.Query.Memory.Child(), budget: x.budget(), floor: -1,
	}
	c.best, c.spare = vector.NewBlockBuilder(append(c.keyTypes, partType), c.account), vector.NewBlockBuilder(append(c.keyTypes, partType), c.account)
	call := partial.Calls[leaders.Call]
	c.bound, err = aggregates.Resolve(x.Query, call.Name, call.Params, call.ArgTypes)
	return c, err
}

// drainFrom emits the blocks that have a part of at least that much.
func (h *heldGroups) drainFrom(least float64, emit vector.Emit) error {
	return h.Drain(func(block vector.Block) error {
		top := h.tops[0]
		if h.tops = h.tops[1:]; top < least {
			return nil
		}
		return emit(block)
	})
}

// enter notes the best of a block's groups, and returns the largest part among those.
func (c *contest) enter(a *vector.Arena, account *memory.Account, block vector.Block) (top float64, _ error) {
	totals, err := c.totals(a, account, block.Columns[c.part].Flatten(a))
	if err != nil {
		return 0, err
	}
	totals = totals.Unwrap(a)
	c.mu.Lock()
	defer c.mu.Unlock()
	if totals.Type.Layout().IsInteger() && totals.Nulls == nil {
		if low, high := simd.MinMax(vector.Values[int64](totals)); low >= 0 && float64(high) <= c.floor {
			return 0, nil
		}
	}
	parts := partsOf(a, totals)
	rows, floor := vector.Alloc[uint32](a, len(parts))[:0], c.floor
	largest := float64(math.MaxInt64 / c.nodes / 2) // so that no total wraps
	for row, part := range parts {
		switch {
		case 0 <= part && part <= floor:
		case 0 <= part && part < largest:
			rows, top = append(rows, uint32(row)), max(top, part)
		default:
			c.floor = math.Inf(1)
		}
	}
	if math.IsInf(c.floor, 1) {
		return top, nil
	}
	c.best.AppendRows(vector.Block{Columns: append(block.Pick(c.keys).Columns, vector.Of(partType, parts...))}, rows)
	if most := min(nomineesEach*c.Count*c.nodes, mostNominees/c.nodes); c.best.Rows >= 2*most {
		c.keepBest(most)
	}
	if c.account.Used() > c.budget {
		c.floor = math.Inf(1)
	}
	return top, nil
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

// keepBest sorts the best groups, and raises the floor to leave no more than most.
func (c *contest) keepBest(most int) {
	block := c.best.Block()
	parts := block.Columns[len(c.keys)]
	order := sorting.Order(c.account, []sorting.Key{{Values: parts, Descending: true}}, 0, min(most+1, block.Rows), 1)
	defer memory.Free(c.account, order)
	if len(order) > most {
		c.floor = max(c.floor, parts.Float(int(order[most])))
	}
	c.spare.AppendRows(block, order[:min(len(order), most)])
	c.best.Reset()
	c.best, c.spare = c.spare, c.best
}

// nominees returns an encoded block of their keys, their parts, and the share that no other group reaches. It returns
// nil if they are too many, as when all groups are much alike, or if a part is out of range.
func (c *contest) nominees() []byte {
	c.keepBest(c.best.Rows)
	block, share := c.best.Block(), 0.0
	parts := vector.Values[float64](block.Columns[len(c.keys)])
	if len(parts) >= c.Count {
		share = parts[c.Count-1] / float64(c.nodes) * rounding
	}
	if count := slices.IndexFunc(parts, func(part float64) bool { return part < share }); count >= 0 {
		block = block.Slice(nil, 0, count)
	}
	block.Columns = append(block.Columns, vector.NewConstant(nil, vector.Of(partType, share), block.Rows))
	if share <= c.floor {
		return nil
	}
	if encoded := new(vector.Codec).Encode(nil, nil, block); len(encoded) <= nomineeBytes/c.nodes {
		return encoded
	}
	return nil
}
