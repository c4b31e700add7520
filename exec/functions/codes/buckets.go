package codes

import (
	"encoding/binary"
	"math"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
)

// These are the hashes by which other systems choose a partition or a bucket.
func init() {
	hashes.Add("javaHash", "string", "Gives Java's hash of the bytes.", scalar.Measure(javaHash))
	hashes.Add("hiveHash", "string", "Is javaHash without its sign bit.", scalar.Measure(func(s []byte) int32 { return javaHash(s) & math.MaxInt32 }))
	hashes.Add("jumpConsistentHash", "integer, const integer", "Gives a key's bucket among so many, by Lamping and Veach's method.", func(c *scalar.Call) scalar.Bound {
		buckets := c.Int(1, 0)
		if buckets < 1 || buckets > math.MaxInt32 {
			return c.Fail(fault.BadArguments, "the number of buckets must be a positive Int32")
		}
		return scalar.Rows(c, func(args scalar.Args, row int) int32 {
			var bucket int64
			for key, next := uint64(args[0].Int(row)), int64(0); next < buckets; next = int64(float64(bucket+1) * (1 << 31 / float64(key>>33+1))) {
				bucket, key = next, key*2862933555777941757+1
			}
			return int32(bucket)
		})
	})
}

func javaHash(s []byte) (hash int32) {
	for _, b := range s {
		hash = 31*hash + int32(int8(b))
	}
	return hash
}

func littleEndian(tail []byte) (n uint64) {
	for i, b := range tail {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func murmur2(s []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	hash := seed ^ uint32(len(s))
	for ; len(s) >= 4; s = s[4:] {
		word := binary.LittleEndian.Uint32(s) * m
		hash = hash*m ^ (word^word>>24)*m
	}
	if len(s) > 0 {
		hash = (hash ^ uint32(littleEndian(s))) * m
	}
	hash = (hash ^ hash>>13) * m
	return hash ^ hash>>15
}

func murmur2Wide(s []byte) uint64 {
	const m = 0xc6a4a7935bd1e995
	hash := uint64(len(s)) * m
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s) * m
		hash = (hash ^ (word^word>>47)*m) * m
	}
	if len(s) > 0 {
		hash = (hash ^ littleEndian(s)) * m
	}
	hash = (hash ^ hash>>47) * m
	return hash ^ hash>>47
}
