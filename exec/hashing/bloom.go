package hashing

import (
	"floegate/exec/memory"
	"floegate/exec/simd"
)

// bloomBits returns the three bits that a hash sets in its one word of the filter.
func bloomBits(hash uint32) uint32 { return bloomPatterns[hash%uint32(len(bloomPatterns))] }

var bloomPatterns = func() (patterns [1024]uint32) {
	for i := range patterns {
		patterns[i] = 1<<(i%32) | 1<<(i/32) | 1<<(mix(uint64(i), 0)>>59)
	}
	return patterns
}()

// buildBloomFilter gives a hash table a summary of 1/16 its size, which turns most misses away from a nearer cache
// and without a mispredicted branch.
func (t *wordTable) buildBloomFilter() {
	if t.slots == nil {
		return
	}
	t.bloom = memory.Make[uint32](t.account, max(len(t.slots)/16, 1))
	var s scratch
	for from := 0; from < len(t.words); from += probeBatch {
		for _, hash := range s.batch(nil, t.words, t.tags, from).hashes {
			t.bloom[uint64(hash)*uint64(len(t.bloom))>>32] |= bloomBits(hash)
		}
	}
}

func testBloom(passes []uint8, hashes, bloom []uint32) {
	passes = passes[:len(hashes)]
	for i, hash := range hashes {
		passes[i] = simd.Bit(bloomBits(hash)&^bloom[uint64(hash)*uint64(len(bloom))>>32] == 0)
	}
}

// findFiltered looks up the keys of one batch that pass the filter, and returns how many did.
func (t *wordTable) findFiltered(s, inner *scratch, b batchOfKeys) int {
	var words [probeBatch]uint64
	var tags, ids [probeBatch]uint32
	testBloom(s.mask[:], b.hashes, t.bloom)
	rows := simd.Select(s.rows[:], s.mask[:len(b.ids)])
	simd.Gather(words[:len(rows)], b.words, rows)
	var passedTags []uint32
	if b.tagged {
		passedTags = tags[:len(rows)]
		simd.Gather(passedTags, b.tags, rows)
	}
	t.findBatch(inner, inner.batch(ids[:], words[:len(rows)], passedTags, 0))
	simd.Fill(b.ids, Missing)
	for i, row := range rows {
		b.ids[row] = ids[i]
	}
	return len(rows)
}
