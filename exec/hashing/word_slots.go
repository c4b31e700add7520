package hashing

import (
	"math/bits"

	"floegate/exec/memory"
	"floegate/exec/simd"
)

// This file is a wordTable as a hash table. Its loops are kept from being inlined, where they would run out of registers.

// probeBatch is how many slots are fetched before any is examined: enough to overlap cache misses, and few enough
// that the lines are still near when the second pass wants them.
const probeBatch = 512

var noTags [probeBatch]uint32

// batchOfKeys is up to probeBatch keys, their hashes and the numbers that they are given.
type batchOfKeys struct {
	words             []uint64
	tags, hashes, ids []uint32
	tagged            bool
}

// scratch is room for the work on a batch.
type scratch struct {
	hashes, rows [probeBatch]uint32
	mask         [probeBatch]uint8
}

// batch hashes the keys from a position on.
func (s *scratch) batch(ids []uint32, words []uint64, tags []uint32, from int) batchOfKeys {
	to := min(from+probeBatch, len(words))
	b := batchOfKeys{words: words[from:to], tags: noTags[:to-from], hashes: s.hashes[:to-from]}
	if ids != nil {
		b.ids = ids[from:to]
	}
	if b.tagged = tags != nil; b.tagged {
		b.tags = tags[from:to]
	}
	simd.Mix(b.hashes, b.tags, b.words, 0)
	return b
}

// insertBatch needs room for every key.
func (t *wordTable) insertBatch(s *scratch, b batchOfKeys) {
	slots, power := t.slots, t.power&31
	for _, i := range t.probeFirstSlots(s, b) {
		hash := b.hashes[i]
		slot := &slots[hash>>((32-power)&31)]
		if *slot != 0 {
			slot = t.slotOf(hash, b.words[i], b.tags[i])
		}
		if *slot == 0 {
			*slot = hash<<power | (t.add(b.words[i], b.tags[i]) + 1)
		}
		b.ids[i] = *slot&uint32(len(slots)-1) - 1
	}
}

func (t *wordTable) findBatch(s *scratch, b batchOfKeys) {
	for _, i := range t.probeFirstSlots(s, b) {
		b.ids[i] = *t.slotOf(b.hashes[i], b.words[i], b.tags[i])&uint32(len(t.slots)-1) - 1
	}
}

// probeFirstSlots settles the keys that sit in their first slot and returns the rows of the others.
// It has no branch on the data, so the processor runs far ahead and its cache misses overlap.
func (t *wordTable) probeFirstSlots(s *scratch, b batchOfKeys) []uint32 {
	ids, differs := b.ids, s.mask[:len(b.ids)]
	findCandidates(ids, b.hashes, t.slots, t.power)
	switch {
	case len(t.words) == 0:
		simd.Fill(differs, 1)
	case t.tags != nil:
		markOthers(differs, ids, b.words, t.words)
		markOtherTags(differs, ids, b.tags, t.tags)
	default:
		markOthers(differs, ids, b.words, t.words)
		if b.tagged {
			markOtherTags(differs, noTags[:len(ids)], b.tags, noTags[:])
		}
	}
	return simd.Select(s.rows[:], differs)
}

// findCandidates sets each id to the number in its first slot, or to one that is no key's if the hashes differ.
//
//go:noinline
func findCandidates(ids, hashes, slots []uint32, power uint) {
	ids = ids[:len(hashes)]
	for i, hash := range hashes {
		wide := uint64(hash) << (power & 31)
		ids[i] = slots[wide>>32] ^ uint32(wide) - 1
	}
}

// markOthers marks the rows whose candidates have other words. It makes an id that is no key's 0.
//
//go:noinline
func markOthers(differs []uint8, ids []uint32, words, known []uint64) {
	differs, words = differs[:len(ids)], words[:len(ids)]
	for i, id := range ids {
		valid := (uint64(id) - uint64(len(known))) >> 32
		id &= uint32(valid)
		ids[i], differs[i] = id, simd.Bit(known[id]^words[i]|^uint64(int32(valid)) != 0)
	}
}

//go:noinline
func markOtherTags(differs []uint8, ids, tags, known []uint32) {
	differs, tags = differs[:len(ids)], tags[:len(ids)]
	for i, id := range ids {
		differs[i] |= simd.Bit(known[id] != tags[i])
	}
}

// slotOf returns the key's slot, or the empty one where it belongs.
func (t *wordTable) slotOf(hash uint32, word uint64, tag uint32) *uint32 {
	mask := uint32(len(t.slots) - 1)
	for at := hash >> (32 - t.power); ; at++ {
		slot := &t.slots[at&mask]
		if id := *slot ^ hash<<t.power - 1; *slot == 0 || id < mask && t.words[id] == word && tagAt(t.tags, int(id)) == tag {
			return slot
		}
	}
}

// resize keeps the table at most a quarter full with that many keys.
func (t *wordTable) resize(keys int) {
	if keys = min(keys, 1<<29); 4*keys <= len(t.slots) {
		return
	}
	memory.Free(t.account, t.slots)
	if t.power = uint(bits.Len(uint(4*keys - 1))); t.power < 18 {
		t.power++ // small tables can afford fewer collisions
	}
	t.slots = memory.Make[uint32](t.account, 1<<t.power)
	var s scratch
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for from := 0; from < len(t.words); from += probeBatch {
		for i, hash := range s.batch(nil, t.words, t.tags, from).hashes {
			at := hash >> (32 - t.power)
			for slots[at&mask] != 0 {
				at++
			}
			slots[at&mask] = hash<<t.power | uint32(from+i+1)
		}
	}
}
