package operators

import (
	"context"
	"slices"
	"sync"

	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// manyEntries is the size of dictionary from which looking up its entries by value costs more than grouping its rows.
const manyEntries = 1 << 14

// codedAggregator groups by dictionary codes in place of values, for the blocks that have the same large dictionaries
// as the first one that had any. Other blocks are grouped by value, and the two results are merged.
type codedAggregator struct {
	byValue *aggregator

	once   sync.Once
	bases  []*vector.Vector // by key; nil for one that stays a value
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
	for _, key := range keys {
		c.bases = append(c.bases, distinctBase(key))
	}
	v := c.byValue
	c.byCode = &aggregator{x: v.x, parent: v.parent, file: v.file, budget: v.budget}
	if c.byCode.aggregation, c.err = bindAggregation(v.x.Query, v.Aggregate, c.bases); c.err != nil || len(keys) > 1 {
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

func (c *codedAggregator) newLane(*Worker) (vector.Emit, error) {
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
		block = input.Pick(c.byCode.reads)
		for i, base := range c.bases {
			if base != nil {
				block.Columns[i] = vector.Of(types.Of(types.UInt32), block.Columns[i].Codes...)
			}
		}
		return byCode.add(block)
	}, nil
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
		return func(block vector.Block) error {
			for i, base := range c.bases {
				if base != nil {
					block.Columns[i] = vector.NewDictionary(nil, base, vector.Values[uint32](block.Columns[i]))
				}
			}
			return emit(block)
		}, err
	}
}
