// Package sorting orders rows by a radix sort on normalised keys.
//
// Each key is read as a series of digits: 64-bit words whose unsigned order is the key's order. Rows are sorted by the
// first digit, and only runs of equal ones go on to the next, so later keys are seldom touched.
package sorting

import (
	"math/bits"
	"slices"
	"sync"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// Key is a flat column and its direction. NaN goes with NULL, on the side of the numbers.
type Key struct {
	Values                 *vector.Vector
	Descending, NullsFirst bool
}

const (
	insertionLimit = 24
	maxRadixBits   = 11
	parallelRows   = 1 << 15
)

type sorter struct {
	keys             []Key
	from, to         int
	rows, spareRows  []uint32
	words, spareWord []uint64
	helpers          chan struct{}
	running          sync.WaitGroup
}

// Order returns the row numbers at positions from to to-1 of the sorted order, doing no more work than those need.
// The sort is stable, and uses up to that many goroutines. The result is charged to the account.
func Order(account *memory.Account, keys []Key, from, to, threads int) []uint32 {
	n := keys[0].Values.Len
	s := sorter{
		keys: keys, from: from, to: to, helpers: make(chan struct{}, threads-1),
		rows: memory.Scratch[uint32](account, n), spareRows: memory.Scratch[uint32](account, n),
		words: memory.Scratch[uint64](account, n), spareWord: memory.Scratch[uint64](account, n),
	}
	for i := range s.rows {
		s.rows[i] = uint32(i)
	}
	s.sortByDigit(0, n, digit{})
	s.running.Wait()
	memory.Free(account, s.spareRows)
	memory.Free(account, s.words)
	memory.Free(account, s.spareWord)
	return s.rows[from:to]
}

func (s *sorter) isSettled(low, high int) bool { return high-low < 2 || high <= s.from || low >= s.to }

func (s *sorter) sortByDigit(low, high int, d digit) {
	if d.key == len(s.keys) || s.isSettled(low, high) {
		return
	}
	key, rows := s.keys[d.key], s.rows[low:high]
	if d.part == 0 && !key.hasGaps() {
		d.part++
	}
	if d.part > 0 && (key.Values.Type.IsContainer() || d.part > maxParts) {
		slices.SortStableFunc(rows, func(i, j uint32) int { return Compare(s.keys[d.key:], int(i), s.keys[d.key:], int(j)) })
		return
	}
	key.fill(s.words[low:high], rows, d.part)
	s.sortWords(low, high, d)
}

func (s *sorter) sortWords(low, high int, d digit) {
	words, rows := s.words[low:high], s.rows[low:high]
	if len(words) <= insertionLimit {
		insertionSort(words, rows)
		s.breakTies(low, high, d)
		return
	}
	least, most := simd.MinMax(words)
	if least == most {
		s.sortByDigit(low, high, s.keys[d.key].after(d, least))
		return
	}
	if slices.IsSorted(words) {
		s.breakTies(low, high, d)
		return
	}
	radix := min(bits.Len(uint(len(words)))-2, maxRadixBits)
	shift := uint(max(bits.Len64(most-least)-radix, 0))
	var small [64]uint32
	ends := small[:]
	if 1<<radix > len(small) {
		ends = make([]uint32, 1<<radix)
	}
	ends = ends[:(most-least)>>shift+1]
	s.distribute(low, high, ends, least, shift)
	start := low
	for _, end := range ends {
		if end := low + int(end); !s.isSettled(start, end) {
			s.sortBucket(start, end, d)
		}
		start = low + int(end)
	}
}

// distribute moves the rows into buckets by the leading bits of their words, and sets each bucket's end.
func (s *sorter) distribute(low, high int, ends []uint32, least uint64, shift uint) {
	words, rows := s.words[low:high], s.rows[low:high]
	spareWords, spareRows := s.spareWord[low:high], s.spareRows[low:high]
	shift &= 63
	for _, word := range words {
		ends[(word-least)>>shift]++
	}
	start := uint32(0)
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	for i, word := range words {
		at := &ends[(word-least)>>shift]
		spareWords[*at], spareRows[*at] = word, rows[i]
		*at++
	}
	copy(words, spareWords)
	copy(rows, spareRows)
}

// sortBucket hands a bucket of a large sort to another goroutine if one is free.
func (s *sorter) sortBucket(low, high int, d digit) {
	if len(s.rows) >= parallelRows && high-low >= 256 {
		select {
		case s.helpers <- struct{}{}:
			s.running.Go(func() {
				s.sortWords(low, high, d)
				<-s.helpers
			})
			return
		default:
		}
	}
	s.sortWords(low, high, d)
}

func insertionSort(words []uint64, rows []uint32) {
	for i, word := range words {
		row, at := rows[i], i
		for ; at > 0 && words[at-1] > word; at-- {
			words[at], rows[at] = words[at-1], rows[at-1]
		}
		words[at], rows[at] = word, row
	}
}

func (s *sorter) breakTies(low, high int, d digit) {
	for start := low; start < high; {
		word, end := s.words[start], start+1
		for end < high && s.words[end] == word {
			end++
		}
		if end-start > 1 {
			s.sortByDigit(start, end, s.keys[d.key].after(d, word))
		}
		start = end
	}
}
