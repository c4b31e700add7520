package sorting

import (
	"math"
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Shortlist turns away rows that are sure to be outside the first few of their group. It remembers only the first digit
// of each group's best rows, so it admits every tie, and a sort must still follow.
type Shortlist struct {
	size    int
	account *memory.Account
	// merits holds size words for each group, in rising order.
	merits []uint64
}

const (
	// LongestShortlist is the size up to which keeping the best is cheaper than sorting all.
	LongestShortlist = 256
	// mostMerits bounds the memory. Every row of the groups beyond it is admitted.
	mostMerits = 1 << 22
)

// NewShortlist returns one for the first size rows of each group.
func NewShortlist(size int, account *memory.Account) *Shortlist {
	return &Shortlist{size: size, account: account}
}

// merits returns a word for each row. A row with a higher one comes earlier in the order.
func (k Key) merits(a *vector.Arena) []uint64 {
	words, v := vector.Alloc[uint64](a, k.Values.Len), k.Values
	reversed := Key{v, !k.Descending, !k.NullsFirst}
	switch {
	case v.Type.IsContainer():
		clear(words)
	case v.Type.Layout() == types.I128:
		for row, value := range vector.Values[types.Int128](v) {
			if !value.IsInt64() {
				value.Lo = uint64(value.Hi>>63) ^ math.MaxInt64
			}
			words[row] = value.Lo ^ signBit ^ reversed.flip(1)
		}
	default:
		reversed.fill(words, vector.Sequence(a, 0, v.Len), 1)
	}
	last := k.flip(0)
	for row, gap := range k.gaps() {
		words[row] ^= (words[row] ^ last) & -uint64(gap)
	}
	return words
}

// Admit takes note of some rows, and returns those that may be among their groups' first.
func (s *Shortlist) Admit(a *vector.Arena, groups []uint32, key Key) []uint32 {
	if len(groups) == 0 {
		return nil
	}
	_, highest := simd.MinMax(groups)
	s.merits = memory.Extend(s.account, s.merits, min(int(highest)+1, mostMerits/s.size)*s.size)
	merits := key.merits(a)
	contenders := s.reaching(a, groups, merits)
	for _, row := range contenders {
		at, merit := int(groups[row])*s.size, merits[row]
		if at >= len(s.merits) || merit <= s.merits[at] {
			continue
		}
		best, place := s.merits[at:][:s.size], 0
		for ; place+1 < len(best) && best[place+1] < merit; place++ {
			best[place] = best[place+1]
		}
		best[place] = merit
	}
	return slices.DeleteFunc(contenders, func(row uint32) bool { return merits[row] < s.bar(groups[row]) })
}

// Remaining returns those of some admitted rows that later ones have not pushed out.
func (s *Shortlist) Remaining(a *vector.Arena, groups []uint32, key Key) []uint32 {
	return s.reaching(a, groups, key.merits(a))
}

func (s *Shortlist) bar(group uint32) uint64 {
	if at := int(group) * s.size; at < len(s.merits) {
		return s.merits[at]
	}
	return 0
}

func (s *Shortlist) reaching(a *vector.Arena, groups []uint32, merits []uint64) []uint32 {
	mask := vector.Alloc[uint8](a, len(groups))
	for row, group := range groups {
		mask[row] = simd.Bit(merits[row] >= s.bar(group))
	}
	return vector.Select(a, mask)
}
