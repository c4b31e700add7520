package texts

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
)

const comparing scalar.Family = "Comparing strings"

func bytesAsRunes(units []rune, s []byte) []rune {
	for _, b := range s {
		units = append(units, rune(b))
	}
	return units
}

func characters(units []rune, s []byte) []rune {
	for _, r := range string(s) {
		units = append(units, r)
	}
	return units
}

func init() {
	edits := func(x, y []rune) uint64 { return editDistance(x, y, false) }
	addSimilarity("editDistance levenshteinDistance", "Counts the bytes to insert, delete or replace.", bytesAsRunes, edits)
	addSimilarity("editDistanceUTF8 levenshteinDistanceUTF8", "Is editDistance in characters.", characters, edits)
	addSimilarity("damerauLevenshteinDistance", "Is editDistance, where swapping neighbours is one step.", bytesAsRunes, func(x, y []rune) uint64 { return editDistance(x, y, true) })
	addSimilarity("stringJaccardIndex", "Gives the share of their distinct bytes that two strings have in common.", bytesAsRunes, jaccard)
	addSimilarity("stringJaccardIndexUTF8", "Is stringJaccardIndex in characters.", characters, jaccard)
	addSimilarity("jaroSimilarity", "Gives Jaro's similarity.", bytesAsRunes, jaro)
	addSimilarity("jaroWinklerSimilarity", "Is jaroSimilarity, raised for a common prefix.", bytesAsRunes, func(x, y []rune) float64 {
		similarity, prefix := jaro(x, y), 0
		for similarity > 0.7 && prefix < min(len(x), len(y), 4) && x[prefix] == y[prefix] {
			prefix++
		}
		return similarity + float64(prefix)*0.1*(1-similarity)
	})
	addSimilarity("byteHammingDistance mismatches", "Counts the positions at which the bytes differ.", bytesAsRunes, func(x, y []rune) uint64 {
		distance := max(len(x), len(y))
		for i := range min(len(x), len(y)) {
			distance -= int(simd.Bit(x[i] == y[i]))
		}
		return uint64(distance)
	})
	family.Add("stringBytesUniq", "string", "Counts the distinct bytes.", scalar.Measure(func(s []byte) uint16 { return uint16(len(tally(bytesAsRunes(nil, s)))) }))
	family.Add("stringBytesEntropy", "string", "Gives the entropy of the bytes, in bits.", scalar.Measure(func(s []byte) (entropy float64) {
		var counts [256]int
		for _, b := range s {
			counts[b]++
		}
		for _, count := range counts {
			if share := float64(count) / float64(len(s)); count > 0 {
				entropy -= share * math.Log2(share)
			}
		}
		return entropy
	}))
	comparing.Add("soundex", "string", "Gives the Soundex code.", scalar.Rewrite(soundex), scalar.AnyCase)
}

func addSimilarity[T types.Number](names, doc string, units func([]rune, []byte) []rune, of func(x, y []rune) T) {
	const longest = 1 << 16 // the work is quadratic
	comparing.Add(names, "string, string", doc, func(c *scalar.Call) scalar.Bound {
		var xs, ys []rune
		return scalar.Rows(c, func(args scalar.Args, row int) T {
			x, y := args[0].Bytes(row), args[1].Bytes(row)
			if max(len(x), len(y)) > longest {
				c.Fail(fault.TooLargeStringSize, "cannot compare strings of more than %d bytes", longest)
				return 0
			}
			xs, ys = units(xs[:0], x), units(ys[:0], y)
			return of(xs, ys)
		})
	})
}

func editDistance(x, y []rune, swaps bool) uint64 {
	size := len(y) + 1
	cells := append(make([]int32, 0, 96), make([]int32, 3*size)...)
	older, previous, current := cells[:size], cells[size:][:size], cells[2*size:]
	for j := range current {
		current[j] = int32(j)
	}
	for i := range x {
		older, previous, current = previous, current, older
		current[0] = int32(i + 1)
		for j := range y {
			current[j+1] = min(current[j]+1, previous[j+1]+1, previous[j]+int32(simd.Bit(x[i] != y[j])))
			if swaps && i > 0 && j > 0 && x[i] == y[j-1] && x[i-1] == y[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
	}
	return uint64(current[len(y)])
}

func tally(texts ...[]rune) map[rune]bool {
	set := map[rune]bool{}
	for _, units := range texts {
		for _, unit := range units {
			set[unit] = true
		}
	}
	return set
}

func jaccard(x, y []rune) float64 {
	union := len(tally(x, y))
	return float64(len(tally(x))+len(tally(y))-union) / float64(max(union, 1))
}

func jaro(x, y []rune) float64 {
	if len(x) == 0 || len(y) == 0 {
		return float64(len(x) + len(y)) // as ClickHouse does
	}
	reach, taken := max(max(len(x), len(y))/2-1, 0), make([]bool, len(y))
	var matched []rune
	for i, unit := range x {
		for j := max(i-reach, 0); j <= min(i+reach, len(y)-1); j++ {
			if !taken[j] && y[j] == unit {
				taken[j], matched = true, append(matched, unit)
				break
			}
		}
	}
	count, misplaced := float64(len(matched)), 0.0
	for j, unit := range y {
		if taken[j] {
			misplaced, matched = misplaced+float64(simd.Bit(matched[0] != unit)), matched[1:]
		}
	}
	return (count/float64(len(x)) + count/float64(len(y)) + (count-misplaced/2)/max(count, 1)) / 3
}

func soundex(out, s []byte) []byte {
	const classes, size = "01230120022455012623010202", 4
	start, last := len(out), byte(0)
	for _, b := range s {
		if !isLetter(b) || len(out) == start+size {
			continue
		}
		class := classes[b|0x20-'a']
		if len(out) == start {
			out = append(out, b&^0x20)
		} else if class != last && class != '0' {
			out = append(out, class)
		}
		last = class
	}
	if len(out) == start {
		return out
	}
	return append(out, "000"[:start+size-len(out)]...)
}
