package hashing

import (
	"math/bits"

	"floegate/exec/memory"
	"floegate/exec/simd"
)

// bloomBits returns the three bits that a hash sets in its one word of the filter.
func bloomBits(hash uint64) uint32 { return bloomPatterns[hash>>22%uint64(len(bloomPatterns))] }

var bloomPatterns = func() (patterns [1024]uint32) {
	for i := range patterns {
		patterns[i] = 1<<(i%32) | 1<<(i/32) | 1<<(mix(uint64(i), 0)>>59)
	}
	return patterns
}()

// buildBloomFilter gives a hash table a summary of 1/32 its size, which turns most misses away from a nearer cache
// and without a mispredicted branch.
func (t *wordTable) buildBloomFilter() {
	if t.slots == nil {
		return
	}
	t.bloom = memory.Make[uint32](t.account, max(len(t.slots)/16, 2)) // one word would need a shift of 64
	shift := t.bloomShift()
	for id, word := range t.words {
		hash := hashPair(word, tagAt(t.tags, id))
		t.bloom[hash>>shift] |= bloomBits(hash)
	}
}

func (t *wordTable) bloomShift() uint { return uint(64-bits.TrailingZeros(uint(len(t.bloom)))) & 63 }

func (t *wordTable) testBloom(passes []uint8, words []uint64, tags []uint32) {
	bloom, shift := t.bloom, t.bloomShift()
	passes, tags = passes[:len(words)], tags[:len(words)]
	for i, word := range words {
		hash := hashPair(word, tags[i])
		passes[i] = simd.Bit(bloomBits(hash)&^bloom[hash>>shift] == 0)
	}
}

// findFiltered looks up the keys of one batch that pass the filter, and returns how many did.
func (t *wordTable) findFiltered(ids []uint32, words []uint64, tags []uint32) int {
	var rows, passedIDs, passedTags, unsettled [probeBatch]uint32
	var passedWords [probeBatch]uint64
	var passes [probeBatch]uint8
	t.testBloom(passes[:len(words)], words, tags)
	count := len(simd.Select(rows[:], passes[:len(words)]))
	simd.Gather(passedWords[:count], words, rows[:])
	simd.Gather(passedTags[:count], tags, rows[:])
	for _, i := range t.probeFirstSlots(&unsettled, passedIDs[:count], passedWords[:count], passedTags[:count]) {
		passedIDs[i] = t.numberOf(passedWords[i], passedTags[i])
	}
	simd.Fill(ids, Missing)
	for i, row := range rows[:count] {
		ids[row] = passedIDs[i]
	}
	return count
}
