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
	gaps             [][]uint8 // by key
	from, to         int
	rows, spareRows  []uint32
	words, spareWord []uint64
	helpers          chan struct{}
	running          sync.WaitGroup
}

// Order returns the row numbers at positions from to to-1 of the sorted order, doing no more work than those need.
// The sort is stable, and uses up to that many goroutines. The result is charged to the account.
func Order(account *memory.Account, keys []Key, from, to, threads int) []uint32 {
	rows := memory.Scratch[uint32](account, keys[0].Values.Len)
	for i := range rows {
		rows[i] = uint32(i)
	}
	s := sorter{keys: keys, rows: rows, from: from, to: to, helpers: make(chan struct{}, threads-1)}
	s.sortRuns(account, []uint32{0, uint32(len(rows))})
	return rows[from:to]
}

// OrderRuns sorts each rows[offsets[i]:offsets[i+1]] in place.
func OrderRuns(account *memory.Account, keys []Key, rows, offsets []uint32) {
	if len(keys) > 0 {
		(&sorter{keys: keys, rows: rows, to: len(rows)}).sortRuns(account, offsets)
	}
}

func (s *sorter) sortRuns(account *memory.Account, offsets []uint32) {
	n := len(s.rows)
	s.spareRows, s.words, s.spareWord = memory.Scratch[uint32](account, n), memory.Scratch[uint64](account, n), memory.Scratch[uint64](account, n)
	for _, key := range s.keys {
		s.gaps = append(s.gaps, key.gaps())
	}
	d, filled := s.fillWords(0, n, digit{})
	for i, end := range offsets[1:] {
		switch low, high := int(offsets[i]), int(end); {
		case s.isSettled(low, high):
		case filled:
			s.sortWords(low, high, d)
		default:
			s.sortByDigit(low, high, d)
		}
	}
	s.running.Wait()
	memory.Free(account, s.spareRows)
	memory.Free(account, s.words)
	memory.Free(account, s.spareWord)
}

func (s *sorter) isSettled(low, high int) bool { return high-low < 2 || high <= s.from || low >= s.to }

// fillWords reads the first digit from d on that can tell rows apart. It reports false if they must be compared whole.
func (s *sorter) fillWords(low, high int, d digit) (_ digit, filled bool) {
	key, gaps := s.keys[d.key], s.gaps[d.key]
	if d.part == 0 && gaps == nil {
		d.part++
	}
	switch {
	case d.part == 0:
		key.fillClasses(s.words[low:high], s.rows[low:high], gaps)
	case key.Values.Type.IsContainer() || d.part > maxParts:
		return d, false
	default:
		key.fill(s.words[low:high], s.rows[low:high], d.part)
	}
	return d, true
}

func (s *sorter) sortByDigit(low, high int, d digit) {
	if d.key == len(s.keys) || s.isSettled(low, high) {
		return
	}
	if d, filled := s.fillWords(low, high, d); filled {
		s.sortWords(low, high, d)
		return
	}
	slices.SortStableFunc(s.rows[low:high], func(i, j uint32) int { return Compare(s.keys[d.key:], int(i), s.keys[d.key:], int(j)) })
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
