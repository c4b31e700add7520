package hashing

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Hash returns a hash of each row's key that is the same on every node and whatever the encoding. Its high bits are
// independent of a Table's own hashing, so they can choose a partition. Another seed gives other partitions.
func Hash(a *vector.Arena, keys []*vector.Vector, seed uint64) []uint64 {
	hashes := vector.Alloc[uint64](a, keys[0].Len)
	for k, key := range keys {
		words := digest(a, key)
		hashes = hashes[:len(words)]
		if k == 0 {
			for i, word := range words {
				hashes[i] = mix(word, seed)
			}
			continue
		}
		for i, word := range words {
			hashes[i] = mix(word, hashes[i])
		}
	}
	return hashes
}

// RoughHash is like Hash, but reads no more of a string than its length and its last bytes, and none at all if there are
// keys of a fixed width. So keys that differ may often have the same one.
func RoughHash(a *vector.Arena, keys []*vector.Vector) []uint64 {
	rough := slices.DeleteFunc(slices.Clone(keys), func(key *vector.Vector) bool { return wordWidth(key.Type) == 0 })
	if len(rough) > 0 {
		return Hash(a, rough, 0)
	}
	v := asBytes(a, keys[0].Unwrap(a))
	words := vector.Alloc[uint64](a, v.Len)
	for row, end := range v.Ends {
		if words[row] = uint64(end - v.Starts[row]); words[row] >= 8 {
			words[row] += binary.LittleEndian.Uint64(v.Data[end-8:])
		}
	}
	return Hash(a, []*vector.Vector{vector.Of(types.Of(types.UInt64), words...).WithNulls(a, v.Nulls)}, 0)
}

// digest returns each value as a word, or the hash of one that is wider.
func digest(a *vector.Arena, v *vector.Vector) []uint64 {
	switch {
	case wordWidth(v.Type) > 0:
		return Words(a, v.Unwrap(a))
	case v.Encoding == vector.Dictionary && v.Base.Len < v.Len:
		return vector.Pick(a, digest(a, v.Base), v.Codes)
	}
	return hashBytes(a, asBytes(a, v.Unwrap(a)))
}

func mix(word, earlier uint64) uint64 {
	word = (word ^ earlier) * 0xBF58476D1CE4E5B9
	return (word ^ word>>31) * 0x94D049BB133111EB
}

func hashBytes(a *vector.Arena, v *vector.Vector) []uint64 {
	hashes := vector.Zeros[uint64](a, v.Len)
	for row := range hashes {
		if v.Nulls == nil || v.Nulls[row] == 0 {
			hashes[row] = xxh3.Hash(v.Bytes(row))
		}
	}
	return hashes
}

// Partition divides rows among count partitions by their hashes, as Bucket does.
func Partition(a *vector.Arena, hashes []uint64, count int) (rows, offsets []uint32) {
	ids := vector.Alloc[uint32](a, len(hashes))
	for i, hash := range hashes {
		ids[i] = uint32(hash >> 32 * uint64(count) >> 32)
	}
	if count > fewPartitions {
		return Bucket(a, ids, count)
	}
	rows, offsets = vector.Alloc[uint32](a, len(ids)), vector.Zeros[uint32](a, count+1)
	mask, selected := vector.Alloc[uint8](a, len(ids)), vector.Alloc[uint32](a, len(ids))
	for id := range uint32(count) {
		simd.InRange(mask, ids, id, id)
		offsets[id+1] = offsets[id] + uint32(copy(rows[offsets[id]:], simd.Select(selected, mask)))
	}
	return rows, offsets
}

// fewPartitions is the count up to which a pass for each is faster than counters, which then wait for one another.
const fewPartitions = 8

// Bucket sorts row numbers by their ids, which are below count. Those of id i are rows[offsets[i]:offsets[i+1]],
// in their original order.
func Bucket(a *vector.Arena, ids []uint32, count int) (rows, offsets []uint32) {
	// Ranks are taken in a pass of their own: a loop that both updates counters and stores where they point makes the
	// processor give up on running ahead.
	offsets, ranks := vector.Zeros[uint32](a, count+1), vector.Alloc[uint32](a, len(ids))
	counts := offsets[1:]
	for row, id := range ids {
		rank := counts[id]
		ranks[row], counts[id] = rank, rank+1
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	rows = vector.Alloc[uint32](a, len(ids))
	for row, id := range ids {
		rows[offsets[id]+ranks[row]] = uint32(row)
	}
	return rows, offsets
}
