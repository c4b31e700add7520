package hashing

import (
	"encoding/binary"
	"math/bits"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// shortMemo stands before a table of strings that are few, and remembers the numbers of those that fit two words.
// Finding one there takes no call and no branch.
type shortMemo struct {
	slots    []shortSlot
	rowsSeen int
	failed   bool
}

type shortSlot struct {
	key shortKey
	id  uint32
}

// shortKey holds up to 15 bytes, and in the last their number plus one. So its zero value is no string.
type shortKey struct{ low, high uint64 }

const (
	longestShort = 15
	mostShort    = 1 << 15
)

var shortMasks = func() (masks [longestShort + 1]shortKey) {
	for size := range masks {
		masks[size] = shortKey{1<<(8*size) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

func shortKeyOf(text *[16]byte, size uint32) shortKey {
	mask := shortMasks[size&longestShort]
	return shortKey{binary.LittleEndian.Uint64(text[:]) & mask.low, binary.LittleEndian.Uint64(text[8:])&mask.high | uint64(size+1)<<56}
}

func (m *shortMemo) slotOf(key shortKey) *shortSlot {
	high, low := bits.Mul64(key.low^0x9E3779B97F4A7C15, key.high^0xD6E8FEB86659FD93)
	return &m.slots[(high^low)*0xBF58476D1CE4E5B9>>32&uint64(len(m.slots)-1)]
}

// find returns what the table's would.
func (m *shortMemo) find(a *vector.Arena, t *bytesTable, v *vector.Vector, insert bool) []uint32 {
	keys := t.keys.Len()
	if m.rowsSeen += v.Len; m.failed || t.values != nil || keys > mostShort || m.rowsSeen < 16*keys+2*vector.BlockRows || len(v.Data) < 16 {
		return t.find(a, v, insert)
	}
	cold := len(m.slots) <= 4*keys
	if cold {
		memory.Free(t.account, m.slots)
		m.slots = memory.Make[shortSlot](t.account, 8<<bits.Len(uint(keys)))
	}
	ids, missed, last := vector.Alloc[uint32](a, v.Len), vector.Alloc[uint8](a, v.Len), uint32(len(v.Data)-16)
	for row, start := range v.Starts[:len(ids)] {
		size := v.Ends[row] - start
		key := shortKeyOf((*[16]byte)(v.Data[min(start, last):]), size)
		slot := m.slotOf(key)
		ids[row] = slot.id
		missed[row] = simd.Bit((slot.key.low^key.low)|(slot.key.high^key.high) != 0) | simd.Bit(size > longestShort) | simd.Bit(start > last)
	}
	if v.Nulls != nil {
		simd.Or(missed, missed, v.Nulls)
	}
	rows, useless := vector.Select(a, missed), 0
	for i, id := range t.find(a, v.Take(a, rows), insert) {
		row := rows[i]
		start, size := v.Starts[row], v.Ends[row]-v.Starts[row]
		if ids[row] = id; size > longestShort || id == Missing {
			useless++
		}
		if size <= longestShort && start <= last && !v.IsNull(int(row)) {
			key := shortKeyOf((*[16]byte)(v.Data[start:]), size)
			*m.slotOf(key) = shortSlot{key, id}
		}
	}
	m.failed = !cold && useless > v.Len/2
	return ids
}
