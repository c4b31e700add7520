package hashing

import (
	"math/bits"

	"floegate/exec/memory"
	"floegate/exec/simd"
)

// wordTable numbers pairs of a 64-bit word and a small tag. It is a dense array while their ranges allow,
// and otherwise an open-addressed hash table.
type wordTable struct {
	account *memory.Account
	// The keys by number. tags is nil while all are 0.
	words []uint64
	tags  []uint32

	dense        denseIndex
	retryDenseAt int

	expected int
	// A slot is 0, or has a key's number plus one in as many low bits as index the slots, and above them more of its hash.
	slots []uint32
	shift uint
	bloom []uint32
}

// probeBatch is how many slots are fetched before any is examined: enough to overlap cache misses, and few enough
// that the lines are still near when the second pass wants them.
const probeBatch = 512

var noTags [probeBatch]uint32

func hashPair(word uint64, tag uint32) uint64 {
	word += uint64(tag) * 0xD6E8FEB86659FD93
	return (word ^ word>>29) * 0x9E3779B97F4A7C15
}

func tagAt(tags []uint32, i int) uint32 {
	if tags == nil {
		return 0
	}
	return tags[i]
}

// reserve makes room for count more keys.
func (t *wordTable) reserve(count int, tagged bool) {
	t.words = memory.Grow(t.account, t.words, count)
	if tagged || t.tags != nil {
		t.tags = memory.Grow(t.account, memory.Extend(t.account, t.tags, len(t.words)), count)
	}
}

func (t *wordTable) add(word uint64, tag uint32) (id uint32) {
	t.words = append(t.words, word)
	if t.tags != nil {
		t.tags = append(t.tags, tag)
	}
	return uint32(len(t.words) - 1)
}

func (t *wordTable) insert(ids []uint32, words []uint64, tags []uint32) {
	if len(ids) == 0 {
		return
	}
	// Keys that came in no order may have filled their range by now.
	if t.slots != nil && len(t.words) >= t.retryDenseAt {
		if t.retryDenseAt = 2 * len(t.words); t.coverDense(words, tags) {
			memory.Free(t.account, t.slots)
			t.slots, t.expected = nil, 0
		}
	}
	if t.slots == nil && t.insertDense(ids, words, tags) {
		return
	}
	if len(t.words) == 0 && len(ids) > 64*probeBatch {
		t.expected = len(ids) // a whole column at once is a join's or a set's, whose keys are mostly distinct
	}
	if t.slots == nil && t.expected > len(t.words) {
		t.resize(t.expected)
		t.reserve(t.expected, tags != nil)
	}
	var unsettled [probeBatch]uint32
	for from := 0; from < len(ids); from += probeBatch {
		ids, words, batchTags := batch(ids, words, tags, from)
		t.resize(len(t.words) + len(ids))
		t.reserve(len(ids), tags != nil)
		slots, shift, mask := t.slots, t.shift&63, uint32(len(t.slots)-1)
		for _, i := range t.probeFirstSlots(&unsettled, ids, words, batchTags) {
			hash := hashPair(words[i], batchTags[i])
			slot := &slots[hash>>shift]
			if *slot != 0 {
				slot = t.slotOf(hash, words[i], batchTags[i])
			}
			if *slot == 0 {
				*slot = uint32(hash>>8)&^mask | (t.add(words[i], batchTags[i]) + 1)
			}
			ids[i] = *slot&mask - 1
		}
	}
}

func batch(ids []uint32, words []uint64, tags []uint32, from int) ([]uint32, []uint64, []uint32) {
	to := min(from+probeBatch, len(ids))
	if tags == nil {
		return ids[from:to], words[from:to], noTags[:to-from]
	}
	return ids[from:to], words[from:to], tags[from:to]
}

// probeFirstSlots settles the keys that sit in their first slot and returns the rows of the others.
// It has no branch on the data, so the processor runs far ahead and its cache misses overlap.
func (t *wordTable) probeFirstSlots(unsettled *[probeBatch]uint32, ids []uint32, words []uint64, tags []uint32) []uint32 {
	slots, shift, mask := t.slots, t.shift&63, uint32(len(t.slots)-1)
	ids, tags = ids[:len(words)], tags[:len(words)]
	for i, word := range words {
		hash := hashPair(word, tags[i])
		ref := slots[hash>>shift] ^ uint32(hash>>8)&^mask
		ids[i] = ref&-uint32(simd.Bit(ref <= mask)) - 1
	}
	var differs [probeBatch]uint8
	if known := t.words; len(known) == 0 {
		simd.Fill(differs[:len(ids)], 1)
	} else if knownTags := t.tags; knownTags == nil {
		for i, id := range ids {
			missing := id >> 31
			differs[i%probeBatch] = simd.Bit((known[id&^-missing]^words[i])|uint64(tags[i]|missing) != 0)
		}
	} else {
		for i, id := range ids {
			missing := id >> 31
			id &^= -missing
			differs[i%probeBatch] = simd.Bit((known[id]^words[i])|uint64(knownTags[id]^tags[i]|missing) != 0)
		}
	}
	return simd.Select(unsettled[:], differs[:len(ids)])
}

// slotOf returns the key's slot, or the empty one where it belongs.
func (t *wordTable) slotOf(hash, word uint64, tag uint32) *uint32 {
	mask := uint32(len(t.slots) - 1)
	for at := uint32(hash >> (t.shift & 63)); ; at++ {
		slot := &t.slots[at&mask]
		if ref := *slot ^ uint32(hash>>8)&^mask; *slot == 0 || ref <= mask && t.words[ref-1] == word && tagAt(t.tags, int(ref-1)) == tag {
			return slot
		}
	}
}

func (t *wordTable) numberOf(word uint64, tag uint32) uint32 {
	return *t.slotOf(hashPair(word, tag), word, tag)&uint32(len(t.slots)-1) - 1
}

// resize keeps the table at most a quarter full with that many keys.
func (t *wordTable) resize(keys int) {
	if keys = min(keys, 1<<30); 4*keys <= len(t.slots) {
		return
	}
	memory.Free(t.account, t.slots)
	power := bits.Len(uint(4*keys - 1))
	if power < 18 {
		power++ // small tables can afford fewer collisions
	}
	t.slots, t.shift = memory.Make[uint32](t.account, 1<<power), uint(64-power)
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for id, word := range t.words {
		hash := hashPair(word, tagAt(t.tags, id))
		at := uint32(hash >> (t.shift & 63))
		for slots[at&mask] != 0 {
			at++
		}
		slots[at&mask] = uint32(hash>>8)&^mask | uint32(id+1)
	}
}

func (t *wordTable) find(ids []uint32, words []uint64, tags []uint32) {
	if t.slots == nil {
		t.dense.find(ids, words, tags)
		return
	}
	var unsettled [probeBatch]uint32
	filtering := t.bloom != nil
	for from := 0; from < len(ids); from += probeBatch {
		ids, words, tags := batch(ids, words, tags, from)
		if filtering {
			filtering = t.findFiltered(ids, words, tags) < len(ids)/2
			continue
		}
		for _, i := range t.probeFirstSlots(&unsettled, ids, words, tags) {
			ids[i] = t.numberOf(words[i], tags[i])
		}
	}
}
