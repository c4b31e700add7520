package operators

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"floegate/exec/hashing"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// manyEntries is the size of dictionary from which looking up its entries by value costs more than grouping its rows.
const manyEntries = 1 << 14

// fewTexts is the size of dictionary up to which a key's strings are numbered first, so that beside a key of many values
// they need not be copied and hashed for each row. That stops if the dictionaries together have manyEntries.
const fewTexts = 1 << 10

// codedAggregator groups by dictionary codes in place of values, for the blocks that have the same large dictionaries
// as the first one that had any, or few strings beside many other values. Other blocks are grouped by value, and the two results are merged.
type codedAggregator struct {
	byValue *aggregator
	bypass  *bypass // or nil

	once    sync.Once
	bases   []*vector.Vector  // by key; nil for one that stays a value
	texts   []*hashing.Shared // by key; nil unless it is numbered here
	adopted atomic.Bool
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

func hasManyCodes(key *vector.Vector) bool {
	return distinctBase(key) != nil && key.Base.Len >= manyEntries
}

func hasFewTexts(key *vector.Vector) bool {
	return key.Type.Kind == types.String && key.Base != nil && key.Base.Len <= fewTexts
}

func mayHaveMany(key *vector.Vector) bool {
	return key.Type.Layout().Width() != 1 && (key.Base == nil || key.Base.Len > fewTexts)
}

// fits reports whether a block's keys can be grouped by code.
func (c *codedAggregator) fits(keys []*vector.Vector) bool {
	if !c.adopted.Load() {
		if !slices.ContainsFunc(keys, hasManyCodes) && (!slices.ContainsFunc(keys, hasFewTexts) || !slices.ContainsFunc(keys, mayHaveMany)) {
			return false
		}
		c.once.Do(func() { c.adopt(keys) })
		c.adopted.Store(true)
	}
	return c.err == nil && !slices.ContainsFunc(c.texts, func(texts *hashing.Shared) bool { return texts != nil && texts.Len() >= manyEntries }) &&
		slices.EqualFunc(c.bases, keys, func(base, key *vector.Vector) bool { return base == nil || base == distinctBase(key) })
}

func (c *codedAggregator) adopt(keys []*vector.Vector) {
	combinations, codeTypes := 1.0, make([]*types.Type, len(keys))
	c.bases, c.texts = make([]*vector.Vector, len(keys)), make([]*hashing.Shared, len(keys))
	byBase := slices.ContainsFunc(keys, hasManyCodes)
	for i, key := range keys {
		if byBase && distinctBase(key) != nil {
			c.bases[i], combinations, codeTypes[i] = key.Base, combinations*float64(key.Base.Len), types.Of(types.UInt32)
		} else if hasFewTexts(key) {
			c.texts[i], codeTypes[i] = hashing.NewShared(c.byValue.Keys[i].Type), types.Of(types.UInt32)
		}
	}
	node := *c.byValue.Aggregate
	if c.joint = len(keys) > 1 && !slices.Contains(c.bases, nil) && combinations < math.MaxInt64; c.joint {
		node.Keys, codeTypes = node.Keys[:1], []*types.Type{types.Of(types.UInt64)}
	}
	v := c.byValue
	c.byCode = &aggregator{x: v.x, parent: v.parent, file: v.file, budget: v.budget, scattered: v.scattered}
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
	var pass vector.Emit
	inserters := map[int]func(*vector.Arena, *vector.Vector) []uint32{}
	return func(input vector.Block) (err error) {
		block := input.Pick(c.byValue.reads)
		if c.bypass.isOpen() && (byValue != nil && byValue.seldomRepeats || byCode != nil && byCode.seldomRepeats) {
			if pass == nil {
				if pass, err = c.bypass.newLane(w, c.byValue); err != nil {
					return err
				}
			}
			return pass(block)
		}
		if !c.fits(block.Columns[:len(c.byValue.keys)]) {
			if byValue == nil {
				byValue = c.byValue.newLane()
			}
			return byValue.add(block)
		}
		if byCode == nil {
			byCode = c.byCode.newLane()
			for i, texts := range c.texts {
				if texts != nil {
					inserters[i] = texts.Inserter()
				}
			}
		}
		arena.Reset()
		for i, insert := range inserters {
			block.Columns[i] = vector.Of(types.Of(types.UInt32), insert(arena, block.Columns[i])...)
		}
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
	for i, texts := range c.texts {
		if texts != nil {
			c.bases[i] = texts.Values()
		}
	}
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
