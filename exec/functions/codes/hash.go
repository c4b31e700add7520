// Package codes holds hashes, encodings and the functions that expose a value's bytes. All agree with ClickHouse bit for bit.
package codes

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash/crc32"
	"hash/crc64"
	"math"
	"math/bits"

	xxhash32 "github.com/OneOfOne/xxhash"
	"github.com/cespare/xxhash/v2"
	"github.com/dchest/siphash"
	"github.com/go-faster/city"
	"github.com/twmb/murmur3"
	"github.com/zeebo/xxh3"

	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const hashes scalar.Family = "Hashes"

// hasher hashes any values by hashing their parts and combining the results.
type hasher struct {
	bytes func([]byte) uint64
	// combine is nil to hash the two hashes' bytes.
	combine func(x, y uint64) uint64
	// narrow keeps 32 bits, and mixesNumbers sends numbers to intHash64 rather than to bytes.
	narrow, mixesNumbers bool
}

func narrowHasher(sum func([]byte) uint32) hasher {
	return hasher{bytes: func(s []byte) uint64 { return uint64(sum(s)) }, combine: func(x, y uint64) uint64 { return intHash32(x) ^ y }, narrow: true}
}

func init() {
	for name, h := range map[string]hasher{
		"cityHash64":      {bytes: city.CH64, combine: combineCity, mixesNumbers: true},
		"sipHash64":       {bytes: func(s []byte) uint64 { return siphash.Hash(0, 0, s) }},
		"xxHash64":        {bytes: xxhash.Sum64, combine: combineCity},
		"xxh3":            {bytes: xxh3.Hash, combine: combineCity},
		"halfMD5":         {bytes: func(s []byte) uint64 { sum := md5.Sum(s); return binary.BigEndian.Uint64(sum[:]) }},
		"xxHash32":        narrowHasher(xxhash32.Checksum32),
		"murmurHash2_32":  narrowHasher(func(s []byte) uint32 { return murmur2(s, 0) }),
		"kafkaMurmurHash": narrowHasher(func(s []byte) uint32 { return murmur2(s, 0x9747b28c) & math.MaxInt32 }),
		"murmurHash2_64":  {bytes: murmur2Wide, combine: func(x, y uint64) uint64 { return intHash64(x) ^ y }},
		"murmurHash3_32":  narrowHasher(murmur3.Sum32),
		"murmurHash3_64": {
			bytes: func(s []byte) uint64 { x, y := murmur3.Sum128(s); return x ^ y }, combine: func(x, y uint64) uint64 { return intHash64(x) ^ y },
		},
	} {
		hashes.Add(name, "any, any...", "Gives that hash of any values.", h.bind)
	}
	for name, t := range map[string]*types.Type{"intHash32": scalar.UInt32, "intHash64": scalar.UInt64} {
		hashes.Add(name, "integer|date|datetime", "Mixes the bits of an integer.", func(c *scalar.Call) scalar.Bound {
			return scalar.RowsOf(c, t, func(args scalar.Args, row int) uint64 {
				return hasher{narrow: t == scalar.UInt32}.integer(uint64(args[0].Int(row)))
			})
		})
	}
	for name, digest := range map[string]func(out, s []byte) []byte{
		"MD5":    func(out, s []byte) []byte { sum := md5.Sum(s); return append(out, sum[:]...) },
		"SHA1":   func(out, s []byte) []byte { sum := sha1.Sum(s); return append(out, sum[:]...) },
		"SHA224": func(out, s []byte) []byte { sum := sha256.Sum224(s); return append(out, sum[:]...) },
		"SHA256": func(out, s []byte) []byte { sum := sha256.Sum256(s); return append(out, sum[:]...) },
		"SHA512": func(out, s []byte) []byte { sum := sha512.Sum512(s); return append(out, sum[:]...) },
	} {
		hashes.Add(name, "string", "Gives that digest, as a FixedString.", func(c *scalar.Call) scalar.Bound {
			return c.WriteAs(types.FixedStringOf(len(digest(nil, nil))), func(out []byte, args scalar.Args, row int) []byte { return digest(out, args[0].Bytes(row)) })
		}, scalar.AnyCase)
	}
	hashes.Add("murmurHash3_128", "string", "Gives that hash, as a FixedString.", func(c *scalar.Call) scalar.Bound {
		return c.WriteAs(types.FixedStringOf(16), func(out []byte, args scalar.Args, row int) []byte {
			low, high := murmur3.Sum128(args[0].Bytes(row))
			return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(out, low), high)
		})
	})
	hashes.Add("CRC32", "string", "Gives the CRC-32 that zlib gives.", scalar.Measure(crc32.ChecksumIEEE), scalar.AnyCase)
	hashes.Add("CRC32IEEE", "string", "Gives the CRC-32 without inverting it at the start or end.",
		scalar.Measure(func(s []byte) uint32 { return ^crc32.Update(^uint32(0), crc32.IEEETable, s) }), scalar.AnyCase)
	hashes.Add("CRC64", "string", "Is CRC32IEEE with ECMA's 64-bit polynomial.",
		scalar.Measure(func(s []byte) uint64 { return ^crc64.Update(^uint64(0), crc64.MakeTable(crc64.ECMA), s) }), scalar.AnyCase)
}

func intHash64(x uint64) uint64 {
	x ^= 0x4cf2d2baae6da887
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}

func intHash32(x uint64) uint64 {
	x ^= 0x75d9543de018bf45
	x = ^x + x<<18
	x = (x ^ bits.RotateLeft64(x, -31)) * 21
	x = (x ^ bits.RotateLeft64(x, -11)) * 65
	return uint64(uint32(x ^ bits.RotateLeft64(x, -22)))
}

func combineCity(x, y uint64) uint64 {
	const multiplier = 0x9ddfea08eb382d69
	a := (x ^ y) * multiplier
	b := (y ^ a ^ a>>47) * multiplier
	return (b ^ b>>47) * multiplier
}

// The hashes of a NULL inside a container, and of an empty tuple.
const nullHash, emptyHash = 0xc58ad2da03d9a871, 0xe28dbde7fe22e41c

func (h hasher) constant(hash uint64) uint64 {
	if h.narrow {
		return uint64(uint32(hash))
	}
	return hash
}

func (h hasher) integer(x uint64) uint64 {
	if h.narrow {
		return intHash32(x)
	}
	return intHash64(x)
}

func (h hasher) bind(c *scalar.Call) scalar.Bound {
	t := scalar.UInt64
	if h.narrow {
		t = scalar.UInt32
	}
	if pair := make([]byte, 16); h.combine == nil {
		h.combine = func(x, y uint64) uint64 {
			return h.bytes(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(pair[:0], x), y))
		}
	}
	return c.Block(t, func(a *vector.Arena, args scalar.Args, _ int) *vector.Vector {
		return scalar.Store(a, t, h.fold(a, nil, args...))
	})
}

// fold combines columns into the hashes so far, which are nil at first.
func (h hasher) fold(a *vector.Arena, sofar []uint64, columns ...*vector.Vector) []uint64 {
	for _, v := range columns {
		if v.Type.Kind == types.Tuple && (len(v.Children) > 0 || sofar != nil) {
			sofar = h.fold(a, sofar, v.Children...)
			continue
		}
		own := h.column(a, v)
		for row, isNull := range v.Nulls {
			if isNull != 0 {
				own[row] = h.constant(nullHash)
			}
		}
		for row, before := range sofar {
			own[row] = h.combine(before, own[row])
		}
		if sofar = own; v.Type.Layout() == types.List {
			elements := h.fold(a, nil, v.Children[0])
			for at, row := range vector.Parents(a, v.Offsets) {
				own[row] = h.combine(own[row], elements[at])
			}
		}
	}
	return sofar
}

// column hashes each value, or the length of each list.
func (h hasher) column(a *vector.Arena, v *vector.Vector) []uint64 {
	out, width := vector.Alloc[uint64](a, v.Len), v.Type.Layout().Width()
	switch {
	case v.Type.Kind == types.Tuple:
		simd.Fill(out, h.constant(emptyHash))
	case v.Type.Layout() == types.List:
		for row := range out {
			out[row] = h.integer(uint64(v.Offsets[row+1] - v.Offsets[row]))
		}
	case h.mixesNumbers && width > 0 && v.Type.Kind != types.Decimal && v.Type.Kind != types.DateTime64:
		for row, n := range scalar.Numbers[uint64](a, v.As(a, types.IntegerOf(width, false))) {
			out[row] = intHash64(n)
		}
	default:
		for row := range out {
			out[row] = h.bytes(nativeBytes(v, row))
		}
	}
	return out
}
