package hashing

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Hash returns a hash of each row's key that is the same on every node and whatever the encoding.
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

// The seeds of Spread, which make its uses independent of one another and of a Table's own hashing.
const AmongPartitions, AmongNodes = 0x2545F491, 0x4F6CDD1D

// Spread is a shorter and quicker Hash, whose high bits serve to divide rows.
func Spread(a *vector.Arena, keys []*vector.Vector, seed uint32) []uint32 {
	hashes := vector.Zeros[uint32](a, keys[0].Len)
	for _, key := range keys {
		simd.Mix(hashes, hashes, digest(a, key), seed)
	}
	return hashes
}

// RoughSpread is like Spread, but reads no more of a string than its length and its last bytes, and none at all if there are
// keys of a fixed width. So keys that differ may often have the same one.
func RoughSpread(a *vector.Arena, keys []*vector.Vector) []uint32 {
	rough := slices.DeleteFunc(slices.Clone(keys), func(key *vector.Vector) bool { return wordWidth(key.Type) == 0 })
	if len(rough) > 0 {
		return Spread(a, rough, AmongNodes)
	}
	v := asBytes(a, keys[0].Unwrap(a))
	words := vector.Alloc[uint64](a, v.Len)
	for row, end := range v.Ends {
		if words[row] = uint64(end - v.Starts[row]); words[row] >= 8 {
			words[row] += binary.LittleEndian.Uint64(v.Data[end-8:])
		}
	}
	return Spread(a, []*vector.Vector{vector.Of(types.Of(types.UInt64), words...).WithNulls(a, v.Nulls)}, AmongNodes)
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

// Partition divides rows among count partitions by their Spread, as Bucket does. It overwrites that.
func Partition(a *vector.Arena, hashes []uint32, count int) (rows, offsets []uint32) {
	if count > fewPartitions {
		for i, hash := range hashes {
			hashes[i] = uint32(uint64(hash) * uint64(count) >> 32)
		}
		return Bucket(a, hashes, count)
	}
	rows, offsets = vector.Alloc[uint32](a, 2*len(hashes)), vector.Zeros[uint32](a, count+1)
	mask := vector.Alloc[uint8](a, len(hashes))
	for id := range count {
		simd.InRange(mask, hashes, uint32(id<<32/count), uint32((id+1)<<32/count-1))
		offsets[id+1] = offsets[id] + uint32(len(simd.Select(rows[offsets[id]:], mask)))
	}
	return rows[:len(hashes)], offsets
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
