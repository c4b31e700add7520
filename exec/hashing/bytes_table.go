package hashing

import (
	"bytes"
	"math/bits"
	"runtime"

	"github.com/zeebo/xxh3"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// bytesTable numbers strings, and any other value too wide for a word by way of its key bytes.
type bytesTable struct {
	account *memory.Account
	keys    *vector.Builder
	values  *vector.Builder // the originals, if the keys stand for something else
	null    uint32
	slots   []bytesSlot
	shift   uint
}

type bytesSlot struct {
	hash uint32
	ref  uint32 // the number plus one, or 0 in an empty slot
}

func newBytesTable(t *types.Type, account *memory.Account) *bytesTable {
	table := &bytesTable{account: account, null: Missing}
	if t.Layout() != types.Bytes {
		table.values, t = vector.NewBuilder(t, account), types.Of(types.String)
	}
	table.keys = vector.NewBuilder(t, account)
	table.resize(16)
	return table
}

// stored returns the values by number.
func (t *bytesTable) stored() *vector.Vector {
	if t.values != nil {
		return t.values.Vector()
	}
	return t.keys.Vector()
}

// asBytes returns v itself if it holds strings, and otherwise each row's key bytes.
func asBytes(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Type.Layout() == types.Bytes {
		return v
	}
	var data []byte
	offsets := vector.Zeros[uint32](a, v.Len+1)
	for row := range v.Len {
		data = v.AppendKey(data, row)
		offsets[row+1] = uint32(len(data))
	}
	return vector.NewBytes(a, types.Of(types.String), data, offsets)
}

func (t *bytesTable) find(a *vector.Arena, v *vector.Vector, insert bool) []uint32 {
	keys, ids := asBytes(a, v), vector.Alloc[uint32](a, v.Len)
	var hashes [probeBatch]uint32
	for from := 0; from < len(ids); from += probeBatch {
		ids := ids[from:min(from+probeBatch, len(ids))]
		if insert {
			t.resize(t.keys.Len() + len(ids))
		}
		for i := range ids {
			hashes[i] = uint32(xxh3.Hash(keys.Bytes(from + i)))
		}
		for i := range ids { // a loop of its own, so that the cache misses overlap
			slot := t.slots[hashes[i]>>(t.shift&31)]
			ids[i] = slot.ref&-uint32(simd.Bit(slot.hash == hashes[i])) - 1
		}
		t.touch(ids)
		for i, id := range ids {
			row := from + i
			switch key := keys.Bytes(row); {
			case keys.Nulls != nil && keys.Nulls[row] != 0:
				if insert && t.null == Missing {
					t.null = uint32(t.keys.Len())
					t.keys.AppendDefault()
				}
				ids[i] = t.null
			case id == Missing || !bytes.Equal(key, t.keys.Bytes(int(id))):
				slot := t.slotOf(key, hashes[i])
				if insert && slot.ref == 0 {
					t.keys.AppendBytes(key)
					*slot = bytesSlot{hashes[i], uint32(t.keys.Len())}
					if t.values != nil {
						t.values.AppendRow(v, row)
					}
				}
				ids[i] = slot.ref - 1
			}
		}
	}
	return ids
}

// cachedKeys is how many keys stay in the processor's cache anyway.
const cachedKeys = 1 << 13

// touch reads the ends of each candidate key, again so that the cache misses overlap.
func (t *bytesTable) touch(ids []uint32) {
	if t.keys.Len() < cachedKeys {
		return
	}
	var sum byte
	for _, id := range ids {
		if key := t.keys.Bytes(int(id &^ -(id >> 31))); len(key) > 0 { // the first key stands in for Missing
			sum += key[0] + key[len(key)-1]
		}
	}
	runtime.KeepAlive(sum)
}

func (t *bytesTable) slotOf(key []byte, hash uint32) *bytesSlot {
	for at := int(hash >> (t.shift & 31)); ; at++ {
		slot := &t.slots[at&(len(t.slots)-1)]
		if slot.ref == 0 || slot.hash == hash && bytes.Equal(key, t.keys.Bytes(int(slot.ref-1))) {
			return slot
		}
	}
}

func (t *bytesTable) resize(keys int) {
	if 2*keys <= len(t.slots) {
		return
	}
	old, power := t.slots, bits.Len(uint(3*keys))
	t.slots, t.shift = memory.Make[bytesSlot](t.account, 1<<power), uint(32-power)
	for _, slot := range old {
		if slot.ref != 0 {
			at := int(slot.hash >> t.shift)
			for t.slots[at].ref != 0 {
				at = (at + 1) & (len(t.slots) - 1)
			}
			t.slots[at] = slot
		}
	}
	memory.Free(t.account, old)
}
