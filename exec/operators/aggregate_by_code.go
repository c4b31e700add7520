package operators

import (
	"context"
	"math"
	"slices"
	"sync"

	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// manyEntries is the size of dictionary from which looking up its entries by value costs more than grouping its rows.
const manyEntries = 1 << 14

// codedAggregator groups by dictionary codes in place of values, for the blocks that have the same large dictionaries
// as the first one that had any. Other blocks are grouped by value, and the two results are merged.
type codedAggregator struct {
	byValue *aggregator

	once  sync.Once
	bases []*vector.Vector // by key; nil for one that stays a value
	// joint is set if all the keys have bases, and their codes are combined into one number.
	joint  bool
	byCode *aggregator
	err    error
}

func distinctBase(key *vector.Vector) *vector.Vector {
	if key.Encoding == vector.Dictionary && key.Base.Distinct {
		return key.Base
	}
	return nil
}

// fits reports whether a block's keys can be grouped by code.
func (c *codedAggregator) fits(keys []*vector.Vector) bool {
	if !slices.ContainsFunc(keys, func(key *vector.Vector) bool { return distinctBase(key) != nil && key.Base.Len >= manyEntries }) {
		return false
	}
	c.once.Do(func() { c.adopt(keys) })
	return c.err == nil && slices.EqualFunc(c.bases, keys, func(base, key *vector.Vector) bool { return base == nil || base == distinctBase(key) })
}

func (c *codedAggregator) adopt(keys []*vector.Vector) {
	combinations, codeTypes := 1.0, make([]*types.Type, len(keys))
	for i, key := range keys {
		if c.bases = append(c.bases, distinctBase(key)); c.bases[i] != nil {
			combinations, codeTypes[i] = combinations*float64(key.Base.Len), types.Of(types.UInt32)
		}
	}
	node := *c.byValue.Aggregate
	if c.joint = len(keys) > 1 && !slices.Contains(c.bases, nil) && combinations < math.MaxInt64; c.joint {
		node.Keys, codeTypes = node.Keys[:1], []*types.Type{types.Of(types.UInt64)}
	}
	v := c.byValue
	c.byCode = &aggregator{x: v.x, parent: v.parent, file: v.file, budget: v.budget}
	if c.byCode.aggregation, c.err = bindAggregation(v.x.Query, &node, codeTypes); c.err != nil || len(keys) > 1 {
		return
	}
	// A state for every entry, on every worker, pays if there are enough rows, and the states are small and fixed.
	const stateSize = 48
	entries := c.bases[0].Len
	growing := slices.ContainsFunc(v.Calls, func(call plan.AggregateCall) bool { return !call.Partial.IsFixedSize() })
	if !growing && plan.EstimateRows(v.Input) >= float64(entries*v.x.Query.Threads()/8) && int64(entries*stateSize*(len(v.Calls)+1)) < v.budget {
		c.byCode.codes = entries
	}
}

func (c *codedAggregator) newLane(w *Worker) (vector.Emit, error) {
	arena := w.Arena()
	var byValue, byCode *aggregateLane
	return func(input vector.Block) error {
		block := input.Pick(c.byValue.reads)
		if !c.fits(block.Columns[:len(c.byValue.keys)]) {
			if byValue == nil {
				byValue = c.byValue.newLane()
			}
			return byValue.add(block)
		}
		if byCode == nil {
			byCode = c.byCode.newLane()
		}
		arena.Reset()
		codes := c.encode(arena, block.Columns[:len(c.bases)])
		block = input.Pick(c.byCode.reads)
		copy(block.Columns, codes)
		return byCode.add(block)
	}, nil
}

func (c *codedAggregator) encode(a *vector.Arena, keys []*vector.Vector) []*vector.Vector {
	if !c.joint {
		for i, base := range c.bases {
			if base != nil {
				keys[i] = vector.Of(types.Of(types.UInt32), keys[i].Codes...)
			}
		}
		return keys
	}
	joint, numbers := vector.Make[uint64](a, types.Of(types.UInt64), keys[0].Len)
	simd.Widen(numbers, keys[0].Codes, 0)
	for _, key := range keys[1:] {
		entries := uint64(key.Base.Len)
		for i, code := range key.Codes[:len(numbers)] {
			numbers[i] = numbers[i]*entries + uint64(code)
		}
	}
	return []*vector.Vector{joint}
}

// decode is the inverse of encode, on a block of groups.
func (c *codedAggregator) decode(a *vector.Arena, block vector.Block) vector.Block {
	if c.joint {
		numbers, keys := vector.Values[uint64](block.Columns[0]), make([]*vector.Vector, len(c.bases))
		for k, base := range slices.Backward(c.bases) {
			var codes []uint32
			keys[k], codes = vector.Make[uint32](a, types.Of(types.UInt32), block.Rows)
			quotients, entries := vector.Alloc[uint64](a, block.Rows), uint64(base.Len)
			if k == 0 {
				simd.Widen(codes, numbers, 0)
				break
			}
			for i, number := range numbers {
				quotients[i], codes[i] = number/entries, uint32(number%entries)
			}
			numbers = quotients
		}
		block.Columns = append(keys, block.Columns[1:]...)
	}
	for i, base := range c.bases {
		if base != nil {
			block.Columns[i] = vector.NewDictionary(a, base, vector.Values[uint32](block.Columns[i]))
		}
	}
	return block
}

func (c *codedAggregator) finish(ctx context.Context, into Consumer) error {
	switch {
	case c.byCode == nil || c.err != nil:
		return c.byValue.finish(ctx, false, into)
	case len(c.byValue.workers.all) == 0:
		return c.byCode.finish(ctx, false, c.decoding(into))
	}
	err := c.byCode.finish(ctx, true, c.decoding(func(*Worker) (vector.Emit, error) { return c.byValue.newLane().merge, nil }))
	if err != nil {
		return err
	}
	return c.byValue.finish(ctx, false, into)
}

// decoding returns a consumer that turns the codes back into dictionary columns.
func (c *codedAggregator) decoding(into Consumer) Consumer {
	return func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			return emit(c.decode(arena, block))
		}, err
	}
}
