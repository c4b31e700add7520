package hashing

import (
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// codeMemo remembers the number of each dictionary code, or combination of codes, so that a key is hashed once for a
// dictionary and not once for a row.
type codeMemo struct {
	bases    []*vector.Vector
	numbers  []uint32
	rowsSeen int
	account  *memory.Account
	// eager looks up all of a dictionary at once, which is faster, and possible where looking up adds nothing.
	eager, complete bool
}

const (
	unknown         = Missing - 1
	maxCombinations = 1 << 16
)

type findFunc func(a *vector.Arena, keys []*vector.Vector) []uint32

// find returns what lookUp would, calling it only for keys that it has not seen under these dictionaries.
func (m *codeMemo) find(a *vector.Arena, keys []*vector.Vector, lookUp findFunc) []uint32 {
	if !m.adopt(keys) {
		return lookUp(a, keys)
	}
	if m.eager && !m.complete && len(keys) == 1 && 8*m.rowsSeen >= len(m.numbers) {
		lookUpAll(m.numbers, keys[0].Base, vector.NewPieces(len(m.numbers)), lookUp)
		m.complete = true
	}
	codes := combineCodes(a, keys)
	ids, isUnknown := vector.Alloc[uint32](a, len(codes)), vector.Alloc[uint8](a, len(codes))
	if simd.Gather(ids, m.numbers, codes); m.complete {
		return ids
	}
	if simd.InRange(isUnknown, ids, unknown, unknown); !simd.Any(isUnknown) {
		return ids
	}
	rows := vector.Select(a, isUnknown)
	firsts, bases := vector.Alloc[uint32](a, len(rows))[:0], m.bases
	m.bases = nil // until the numbers are whole again, since the arena may end an attempt here
	for _, row := range rows {
		if number := &m.numbers[codes[row]]; *number == unknown {
			*number, firsts = Missing, append(firsts, row)
		}
	}
	for i, id := range lookUp(a, vector.Block{Columns: keys}.Take(a, firsts).Columns) {
		m.numbers[codes[firsts[i]]] = id
	}
	m.bases = bases
	for _, row := range rows {
		ids[row] = m.numbers[codes[row]]
	}
	return ids
}

func lookUpAll(numbers []uint32, base *vector.Vector, entries *vector.Pieces, lookUp findFunc) {
	entries.Work(func(a *vector.Arena, from, to int) {
		copy(numbers[from:], lookUp(a, []*vector.Vector{base.Slice(a, from, to)}))
	})
}

// adopt prepares for the keys' dictionaries, and reports whether they are worth remembering.
func (m *codeMemo) adopt(keys []*vector.Vector) bool {
	combinations := 1
	for _, key := range keys {
		if key.Encoding == vector.Flat || key.Len == 0 || combinations > 1 && combinations*entries(key) > maxCombinations {
			return false
		}
		combinations *= entries(key)
	}
	if !slices.EqualFunc(m.bases, keys, func(base, key *vector.Vector) bool { return base == key.Base }) {
		m.bases, m.numbers, m.rowsSeen, m.complete = m.bases[:0], m.numbers[:0], 0, false
		for _, key := range keys {
			m.bases = append(m.bases, key.Base)
		}
	}
	if m.rowsSeen += keys[0].Len; len(m.numbers) == 0 && 256*m.rowsSeen >= combinations {
		m.numbers = memory.Grow(m.account, m.numbers, combinations)[:combinations]
		simd.Fill(m.numbers, unknown)
	}
	return len(m.numbers) > 0
}

func entries(key *vector.Vector) int {
	if key.Encoding == vector.Constant {
		return 1
	}
	return key.Base.Len
}

func combineCodes(a *vector.Arena, keys []*vector.Vector) (codes []uint32) {
	for _, key := range keys {
		switch {
		case key.Encoding == vector.Constant:
		case codes == nil:
			codes = key.Codes
		default:
			combined := vector.Alloc[uint32](a, key.Len)
			simd.AddScaled(combined, key.Codes, codes, uint32(key.Base.Len))
			codes = combined
		}
	}
	if codes == nil {
		return vector.Zeros[uint32](a, keys[0].Len)
	}
	return codes
}
