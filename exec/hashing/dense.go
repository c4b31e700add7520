package hashing

import (
	"math"

	"floegate/exec/memory"
	"floegate/exec/simd"
)

// denseIndex finds keys by position: cell tag*span + (word-base) holds the number, or Missing.
// One more cell at the end is always Missing, and stands for every key out of range.
type denseIndex struct {
	cells      []uint32
	base, span uint64
	tagLimit   uint64
}

// A dense index may have this many cells whatever it holds, and beyond that this many for each key.
const (
	freeCells   = 1 << 17
	cellsPerKey = 16
)

func (d *denseIndex) find(ids []uint32, words []uint64, tags []uint32) {
	cells, base, span := d.cells, d.base, d.span
	if cells == nil {
		simd.Fill(ids, Missing)
		return
	}
	outside := uint64(len(cells) - 1)
	ids = ids[:len(words)]
	if tags == nil {
		clear(ids)
		tags = ids
	}
	tags = tags[:len(words)]
	for i, word := range words {
		// An offset out of range becomes all ones. Arithmetic, because which rows miss is unpredictable.
		at := (word - base + uint64(tags[i])*span) | -uint64(simd.Bit(word-base >= span))
		ids[i] = cells[min(at, outside)]
	}
}

// insertDense reports false, having changed nothing, if the keys are too sparse for an array.
func (t *wordTable) insertDense(ids []uint32, words []uint64, tags []uint32) bool {
	d := &t.dense
	d.find(ids, words, tags)
	if _, highest := simd.MinMax(ids); highest != Missing {
		return true
	}
	if !t.coverDense(words, tags) {
		memory.Free(t.account, d.cells)
		*d = denseIndex{}
		return false
	}
	t.reserve(len(ids), tags != nil)
	for i, id := range ids {
		if id == Missing {
			cell := &d.cells[words[i]-d.base+uint64(tagAt(tags, i))*d.span]
			if *cell == Missing {
				*cell = t.add(words[i], tagAt(tags, i))
			}
			ids[i] = *cell
		}
	}
	return true
}

// coverDense widens the index to hold the given keys, with room to spare so that it is seldom rebuilt.
func (t *wordTable) coverDense(words []uint64, tags []uint32) bool {
	d := &t.dense
	low, high := simd.MinMax(memory.Cast[int64](words))
	tagLimit := uint64(1)
	if tags != nil {
		_, highestTag := simd.MinMax(tags)
		tagLimit = uint64(highestTag) + 1
	}
	wordsFit := uint64(low)-d.base < d.span && uint64(high)-d.base < d.span && uint64(high-low) < d.span
	if wordsFit && tagLimit <= d.tagLimit {
		return true
	}
	if len(t.words) > 0 {
		oldLow, oldHigh := simd.MinMax(memory.Cast[int64](t.words))
		low, high = min(low, oldLow), max(high, oldHigh)
		if tagLimit > d.tagLimit {
			tagLimit += tagLimit / 2
		}
		tagLimit = max(tagLimit, d.tagLimit)
	}
	width := uint64(high - low)
	allowed := max(freeCells, cellsPerKey*float64(len(t.words)+len(words)))
	if (float64(width)+1)*float64(tagLimit) > min(allowed, math.MaxInt32) {
		return false
	}
	margin := min(width/4, uint64(len(t.words))*cellsPerKey)
	memory.Free(t.account, d.cells)
	*d = denseIndex{base: uint64(low) - margin, span: width + 1 + 2*margin, tagLimit: tagLimit}
	d.cells = memory.Scratch[uint32](t.account, int(d.span*tagLimit+1))
	simd.Fill(d.cells, Missing)
	for id, word := range t.words {
		d.cells[word-d.base+uint64(tagAt(t.tags, id))*d.span] = uint32(id)
	}
	return true
}
