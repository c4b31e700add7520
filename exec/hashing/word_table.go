package hashing

import (
	"floegate/exec/memory"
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
		t.insertBatch(&s, b)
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
