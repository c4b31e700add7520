// Package kernels holds the innermost loops of Parquet decoding. Some have a twin in vector instructions, which does
// the bulk of the work and leaves the end of its input to the portable loop.
package kernels

import (
	"encoding/binary"
	"slices"

	"floegate/exec/types"
)

// Slack is how many values of spare capacity an output must have, which a kernel may overwrite.
const Slack = 32

// DecodeCodes fills out from the RLE and bit-packed hybrid encoding. It reports whether the data was long enough and
// every code is below limit.
func DecodeCodes(out []uint32, data []byte, width uint, limit uint32) bool {
	if width > 32 {
		return false
	}
	done, used, highest := bulkCodes(out, data, width)
	if done < len(out) {
		if !decodeRuns(out[done:], data[used:], width) {
			return false
		}
		highest = max(highest, slices.Max(out[done:]))
	}
	return highest < limit || len(out) == 0
}

// DecodeLevels is DecodeCodes for values of at most 8 bits, with no limit.
func DecodeLevels(out []uint8, data []byte, width uint) bool {
	done, used := bulkLevels(out, data, width)
	return decodeRuns(out[done:], data[used:], width)
}

func decodeRuns[T uint8 | uint32](out []T, data []byte, width uint) bool {
	mask := uint64(1)<<width - 1
	for len(out) > 0 {
		header, size := binary.Uvarint(data)
		if size <= 0 || header > 1<<32 {
			return false
		}
		data = data[size:]
		count := int(header >> 1)
		if header&1 == 0 {
			size, count = int(width+7)/8, min(count, len(out))
			if len(data) < size {
				return false
			}
			value := T(word(data) & mask)
			for i := range out[:count] {
				out[i] = value
			}
		} else {
			size, count = min(count*int(width), len(data)), min(8*count, len(out)) // the last run may lack its padding
			if count*int(width) > 8*size {
				return false
			}
			for i := range out[:count] {
				bit := uint(i) * width
				out[i] = T(word(data[bit/8:]) >> (bit % 8) & mask)
			}
		}
		out, data = out[count:], data[size:]
	}
	return true
}

// word returns the first 8 bytes, with zeros for any that are missing.
func word(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:])
}

// IsOneRun reports whether hybrid data starts with count repeats of a level.
func IsOneRun(data []byte, count int, level uint8) bool {
	header, size := binary.Uvarint(data)
	return size > 0 && size < len(data) && header&1 == 0 && header>>1 >= uint64(count) && data[size] == level
}

var bitsAsBytes = func() (table [256]uint64) {
	for bits := range table {
		for i := range 8 {
			table[bits] |= uint64(bits>>i&1) << (8 * i)
		}
	}
	return table
}()

// UnpackBits fills a mask from bits, least significant first.
func UnpackBits(mask []uint8, bits []byte) {
	bits = bits[:(len(mask)+7)/8]
	mask = mask[:8*len(bits)]
	for i, eight := range bits {
		binary.LittleEndian.PutUint64(mask[8*i:], bitsAsBytes[eight])
	}
}

// LocateStrings finds the plain values in data, each after its length. It reports whether there were enough.
func LocateStrings(starts, ends []uint32, data []byte) bool {
	at := 0
	ends = ends[:len(starts)]
	for i := range starts {
		if at+4 > len(data) {
			return false
		}
		starts[i] = uint32(at + 4)
		at += 4 + int(binary.LittleEndian.Uint32(data[at:at+4]))
		ends[i] = uint32(at)
	}
	return at <= len(data)
}

// Spread copies values to the rows of out that the mask does not mark, in order, and fill to the others.
func Spread[T types.Fixed](out, values []T, gaps []uint8, fill T) {
	row, next := bulkSpread(out, values, gaps, fill)
	for ; row < len(out); row++ {
		if gaps[row] != 0 {
			out[row] = fill
		} else {
			out[row] = values[next]
			next++
		}
	}
}

// Compact copies the bytes that a mask marks to out, which needs room for one more, and returns them.
func Compact(out, values, mask []uint8) []uint8 {
	at, kept := bulkCompact(out, values, mask)
	for ; at < len(values); at++ {
		out[kept] = values[at]
		kept += int(mask[at])
	}
	return out[:kept]
}

// Offsets gives each entry that starts a list the number of elements before it, and ends with their total. out needs
// one place more than there are lists.
func Offsets(out []uint32, startsList, isElement []uint8) {
	at, lists, elements := bulkOffsets(out, startsList, isElement)
	for ; at < len(startsList); at++ {
		out[lists] = uint32(elements)
		lists += int(startsList[at])
		elements += int(isElement[at])
	}
	out[lists] = uint32(elements)
}
