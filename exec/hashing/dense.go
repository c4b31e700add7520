package hashing

import (
	"math"

	"floegate/exec/memory"
	"floegate/exec/simd"
)

// denseIndex finds keys by position: cell tag*(span+1) + (word-base) holds the number, or Missing.
// The cell that ends each tag's row is always Missing, and stands for every key out of range.
type denseIndex struct {
	cells      []uint32
	base, span uint64
	tagLimit   uint64
}

func (d *denseIndex) cell(word uint64, tag uint32) *uint32 {
	return &d.cells[word-d.base+uint64(tag)*(d.span+1)]
}

// A dense index may have this many cells whatever it holds, and beyond that this many for each key.
const (
	freeCells   = 1 << 17
	cellsPerKey = 16
	// With many keys a hash table has left the nearest caches too, and an array may be as large as the last one.
	manyKeys, cellsForMany = 1 << 15, 1 << 22
)

func (d *denseIndex) find(ids []uint32, words []uint64, tags []uint32) {
	if d.cells == nil {
		simd.Fill(ids, Missing)
		return
	}
	simd.Distances(ids, words, d.base, uint32(d.span))
	var limited [probeBatch]uint32
	for from := 0; from < len(tags); from += probeBatch {
		ids := ids[from:min(from+probeBatch, len(ids))]
		simd.Distances(limited[:len(ids)], tags[from:], 0, uint32(d.tagLimit))
		simd.AddScaled(ids, ids, limited[:], uint32(d.span+1))
		simd.Distances(ids, ids, 0, uint32(len(d.cells)-1))
	}
	simd.Gather(ids, d.cells, ids)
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
			cell := d.cell(words[i], tagAt(tags, i))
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
		if low, high = min(low, oldLow), max(high, oldHigh); t.tags != nil && d.cells == nil {
			_, highestTag := simd.MinMax(t.tags)
			d.tagLimit = max(uint64(highestTag)+1, tagLimit)
		}
		if tagLimit > d.tagLimit {
			tagLimit += tagLimit / 2
		}
		tagLimit = max(tagLimit, d.tagLimit)
	}
	width := uint64(high - low)
	allowed := max(freeCells, cellsPerKey*float64(len(t.words)+len(words)))
	if len(t.words) >= manyKeys && t.expected == 0 {
		allowed = max(allowed, cellsForMany)
	}
	if (float64(width)+1)*float64(tagLimit) > min(allowed, math.MaxInt32/4) {
		return false
	}
	margin := min(width/4, uint64(len(t.words))*cellsPerKey)
	memory.Free(t.account, d.cells)
	*d = denseIndex{base: uint64(low) - margin, span: width + 1 + 2*margin, tagLimit: tagLimit}
	d.cells = memory.Scratch[uint32](t.account, int((d.span+1)*tagLimit))
	simd.Fill(d.cells, Missing)
	for id, word := range t.words {
		*d.cell(word, tagAt(t.tags, id)) = uint32(id)
	}
	return true
}
