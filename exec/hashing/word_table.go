package hashing

import (
	"bytes"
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
	power uint
	bloom []uint32
}

// probeBatch is how many slots are fetched before any is examined: enough to overlap cache misses, and few enough
// that the lines are still near when the second pass wants them.
const probeBatch = 512

var noTags [probeBatch]uint32
var allRows = bytes.Repeat([]byte{1}, probeBatch)

// batchOfKeys is up to probeBatch keys, their hashes and the numbers that they are given.
type batchOfKeys struct {
	words             []uint64
	tags, hashes, ids []uint32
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
	if tags != nil {
		b.tags = tags[from:to]
	}
	simd.Mix(b.hashes, b.tags, b.words, 0)
	return b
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
	var s scratch
	for from := 0; from < len(ids); from += probeBatch {
		b := s.batch(ids, words, tags, from)
		t.resize(len(t.words) + len(b.ids))
		t.reserve(len(b.ids), tags != nil)
		slots, power := t.slots, t.power&31
		for _, i := range t.probeFirstSlots(&s, b) {
			hash := b.hashes[i]
			slot := &slots[hash>>(-power&31)]
			if *slot != 0 {
				slot = t.slotOf(hash, b.words[i], b.tags[i])
			}
			if *slot == 0 {
				*slot = hash<<power | (t.add(b.words[i], b.tags[i]) + 1)
			}
			b.ids[i] = *slot&uint32(len(slots)-1) - 1
		}
	}
}

// probeFirstSlots settles the keys that sit in their first slot and returns the rows of the others.
// It has no branch on the data, so the processor runs far ahead and its cache misses overlap.
func (t *wordTable) probeFirstSlots(s *scratch, b batchOfKeys) []uint32 {
	ids, differs := b.ids, s.mask[:len(b.ids)]
	findCandidates(ids, b.hashes, t.slots, t.power)
	if len(t.words) == 0 || len(ids) == 0 {
		return simd.Select(s.rows[:], allRows[:len(ids)])
	}
	if markOthers(differs, ids, b.words, t.words); t.tags != nil {
		markOtherTags(differs, ids, b.tags, t.tags)
	} else if &b.tags[0] != &noTags[0] {
		for i, tag := range b.tags {
			differs[i] |= simd.Bit(tag != 0)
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

func (t *wordTable) find(ids []uint32, words []uint64, tags []uint32) {
	if t.slots == nil {
		t.dense.find(ids, words, tags)
		return
	}
	var s, passed scratch
	filtering := t.bloom != nil
	for from := 0; from < len(ids); from += probeBatch {
		if b := s.batch(ids, words, tags, from); filtering {
			filtering = t.findFiltered(&s, &passed, b) < len(b.ids)/2
		} else {
			t.findBatch(&s, b)
		}
	}
}

func (t *wordTable) findBatch(s *scratch, b batchOfKeys) {
	for _, i := range t.probeFirstSlots(s, b) {
		b.ids[i] = *t.slotOf(b.hashes[i], b.words[i], b.tags[i])&uint32(len(t.slots)-1) - 1
	}
}
