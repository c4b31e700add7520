package pattern

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// Filter sets the mask at the matching rows of a flat column of text.
type Filter func(mask []uint8, column *vector.Vector)

// Filter is the expression as a Filter.
func (r *Regexp) Filter(mask []uint8, column *vector.Vector) {
	if r.required == nil {
		simd.Fill(mask, 1)
	} else if ContainsAny(mask, column, r.required); r.onlyLiterals {
		return
	}
	refine(mask, column, r.Matches)
}

// refine tests the rows that are set in the mask.
func refine(mask []uint8, column *vector.Vector, matches func(text []byte) bool) {
	for row, candidate := range mask {
		if candidate != 0 {
			mask[row] = simd.Bit(matches(column.Bytes(row)))
		}
	}
}

// ContainsAny is the Filter for any of several substrings.
func ContainsAny(mask []uint8, column *vector.Vector, needles [][]byte) {
	clear(mask)
	for _, needle := range needles {
		markContaining(mask, column, needle)
	}
}

// markContaining adds rows to the mask. Where they lie in order and close together, it searches them as one text.
func markContaining(mask []uint8, column *vector.Vector, needle []byte) {
	if len(needle) == 0 {
		simd.Fill(mask, 1)
		return
	}
	starts, ends := column.Starts[:len(mask)], column.Ends[:len(mask)]
	end, packed := packedEnd(starts, ends)
	if !packed {
		for row := range mask {
			mask[row] |= simd.Bit(simd.Index(column.Data[starts[row]:ends[row]], needle) >= 0)
		}
		return
	}
	for row, at := 0, uint32(0); row < len(mask); {
		if starts[row] == ends[row] {
			row++
			continue
		}
		at = max(at, starts[row])
		skipped := simd.Index(column.Data[at:end], needle)
		if skipped < 0 {
			return
		}
		at += uint32(skipped)
		for ends[row] < at+uint32(len(needle)) || starts[row] == ends[row] {
			row++
		}
		if starts[row] <= at { // otherwise the hit straddles rows
			mask[row] = 1
			row++
		}
	}
}

// HasPrefix is the Filter for a prefix.
func HasPrefix(mask []uint8, column *vector.Vector, prefix []byte) {
	last := len(prefix) - 1 // rows often share their first bytes
	for row := range mask {
		text := column.Bytes(row)
		mask[row] = simd.Bit(last < 0 || len(text) > last && text[last] == prefix[last] && bytes.HasPrefix(text, prefix))
	}
}

// packedEnd returns where the last row ends, and whether the rows that are not empty lie in order with small gaps.
func packedEnd(starts, ends []uint32) (end uint32, packed bool) {
	const tolerableGap = 64 // costs about as much to cross as a search does to start
	if simd.Adjoin(starts, ends) {
		return ends[len(starts)-1], true
	}
	gaps, first := 0, true
	for row, start := range starts {
		switch {
		case start == ends[row]:
			continue
		case start < end:
			return 0, false
		case !first:
			gaps += int(start - end)
		}
		end, first = ends[row], false
	}
	return end, gaps <= tolerableGap*len(starts)
}

// Like compiles a LIKE pattern.
func Like(pattern string, anyCase bool) (Filter, error) {
	pieces, expression, err := splitLike(pattern)
	if err != nil {
		return nil, err
	}
	if anyCase || pieces == nil {
		if anyCase {
			expression = "(?i)" + expression
		}
		r, err := Compile(expression)
		if err != nil {
			return nil, err
		}
		return r.Filter, nil
	}
	if len(pieces) == 3 && len(pieces[0]) == 0 && len(pieces[2]) == 0 {
		return func(mask []uint8, column *vector.Vector) { ContainsAny(mask, column, pieces[1:2]) }, nil
	}
	if len(pieces) == 2 && len(pieces[1]) == 0 {
		return func(mask []uint8, column *vector.Vector) { HasPrefix(mask, column, pieces[0]) }, nil
	}
	required := [][]byte{nil} // testing the ends of a row is quicker than searching for them
	for _, piece := range pieces[min(1, len(pieces)-1) : len(pieces)-1] {
		if len(piece) > len(required[0]) {
			required[0] = piece
		}
	}
	return func(mask []uint8, column *vector.Vector) {
		ContainsAny(mask, column, required)
		refine(mask, column, func(text []byte) bool { return hasPieces(text, pieces) })
	}, nil
}

// splitLike returns the literal pieces between a pattern's percent signs, which are nil if it has an underscore, and
// the pattern as a regular expression.
func splitLike(pattern string) (pieces [][]byte, expression string, err error) {
	var translated strings.Builder
	pieces, plain := [][]byte{nil}, true
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '%':
			translated.WriteString(".*")
			pieces = append(pieces, nil)
			continue
		case c == '_':
			translated.WriteByte('.')
			plain = false
			continue
		case c == '\\' && i+1 == len(pattern):
			return nil, "", fault.CannotParseEscapeSequence.Errorf("a LIKE pattern cannot end in a lone backslash")
		case c == '\\' && strings.IndexByte(`%_\`, pattern[i+1]) >= 0:
			i++
		}
		if pieces[len(pieces)-1] = append(pieces[len(pieces)-1], pattern[i]); pattern[i] < utf8.RuneSelf {
			translated.WriteString(regexp.QuoteMeta(pattern[i : i+1]))
		} else {
			translated.WriteByte(pattern[i])
		}
	}
	expression = translated.String()
	if len(pieces) > 1 && strings.HasPrefix(pattern, "%") {
		expression = expression[len(".*"):] + "$"
	} else {
		expression = "^" + expression + "$"
	}
	if !plain {
		pieces = nil
	}
	return pieces, expression, nil
}

func hasPieces(text []byte, pieces [][]byte) bool {
	text, found := bytes.CutPrefix(text, pieces[0])
	if !found || len(pieces) == 1 {
		return found && len(text) == 0
	}
	text, found = bytes.CutSuffix(text, pieces[len(pieces)-1])
	for i := 1; i < len(pieces)-1 && found; i++ {
		_, text, found = bytes.Cut(text, pieces[i])
	}
	return found
}
