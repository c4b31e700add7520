package text

import (
	"encoding/binary"
	"math/bits"

	"floegate/exec/simd"
	"floegate/exec/vector"
)

var specialBytes = [...][4]byte{
	Escaped: {'\\', '\''}, Quoted: {'\\', '\''}, CSV: {'"'}, JSON: {'"', '\\', '/', lineSeparatorLead},
}

// escaper writes many strings as write does. It finds the special bytes of all at once, and copies what lies between.
type escaper struct {
	write   func(out, s []byte) []byte
	special [4]byte
	// quote has one byte or none, and empty is the whole text of the empty string.
	quote, empty []byte
}

// StringsWriter returns the writer of strings that write escapes. It must leave a string that is not empty as it is, or
// only put quotes around it, unless the string has a control character or a special byte. Within quotes, it must write an
// ASCII byte always in the same way.
func StringsWriter(write func(out, s []byte) []byte, special [4]byte) Writer {
	return Writer{
		Value: func(out []byte, v *vector.Vector, row int) []byte { return write(out, v.Bytes(row)) },
		newKernel: func() kernel {
			plain := write(nil, []byte{0x7F})
			return (&escaper{write, special, plain[:(len(plain)-1)/2], write(nil, nil)}).fill
		},
	}
}

func (e *escaper) fill(c *Cells, a *vector.Arena, v *vector.Vector) {
	const worthMarking = 16
	if v.Len < worthMarking {
		c.fillEach(v, e.value)
		return
	}
	first, _ := simd.MinMax(v.Starts[:v.Len])
	_, last := simd.MinMax(v.Ends[:v.Len])
	if used := simd.Span(v.Starts[:v.Len], v.Ends); uint64(last-first) > 4*(used+uint64(v.Len)) {
		v, first, last = pack(a, v, int(used)), 0, uint32(used)
	}
	marks := vector.Alloc[byte](a, int(last-first)/8+9)
	simd.MarkSpecial(marks, v.Data[first:last], e.special)
	if len(e.quote) == 0 {
		e.fillBare(c, v, marks, first, last)
	} else {
		e.fillQuoted(c, v, marks, first)
	}
}

// fillBare copies all the text at once, and writes again only the strings that need it.
func (e *escaper) fillBare(c *Cells, v *vector.Vector, marks []byte, first, last uint32) {
	shift := uint32(len(c.Text)) - first
	c.Text = append(c.Text, v.Data[first:last]...)
	simd.Widen(c.Starts, v.Starts, shift)
	simd.Widen(c.Ends, v.Ends, shift)
	for row, start := range v.Starts[:v.Len] {
		if end := v.Ends[row] - first; nextMark(marks, start-first, end) < end {
			c.Starts[row] = uint32(len(c.Text))
			c.Text = e.write(c.Text, v.Bytes(row))
			c.Ends[row] = uint32(len(c.Text))
		}
	}
	if len(e.empty) > 0 {
		c.replaceEmpty(e.empty)
	}
}

func (e *escaper) fillQuoted(c *Cells, v *vector.Vector, marks []byte, first uint32) {
	// replacement is the text of the byte replaced, which in a column is mostly the same one.
	var replacement []byte
	text, data, replaced, quote := c.Text, v.Data[first:], -1, e.quote[0]
	for row := range c.Starts {
		start, at, end := len(text), v.Starts[row]-first, v.Ends[row]-first
		text = append(text, quote)
		for {
			next := nextMark(marks, at, end)
			if text = simd.Append(text, data, at, next); next == end {
				text = append(text, quote)
				break
			}
			if special := data[next]; special >= 0x80 { // which depends on its neighbours
				text = e.write(text[:start], v.Bytes(row))
				break
			} else if int(special) != replaced {
				whole := e.write(nil, data[next:next+1])
				replaced, replacement = int(special), whole[1:len(whole)-1]
			}
			if len(replacement) == 2 { // as nearly all are, and then no call is needed
				text = append(text, replacement[0], replacement[1])
			} else {
				text = append(text, replacement...)
			}
			at = next + 1
		}
		c.Starts[row], c.Ends[row] = uint32(start), uint32(len(text))
	}
	c.Text = text
}

func (e *escaper) value(out []byte, v *vector.Vector, row int) []byte {
	return e.write(out, v.Bytes(row))
}

func (c *Cells) replaceEmpty(with []byte) {
	start := uint32(len(c.Text))
	c.Text = append(c.Text, with...)
	for row, end := range c.Ends {
		keep := uint32(simd.Bit(c.Starts[row] == end)) - 1
		c.Starts[row], c.Ends[row] = c.Starts[row]&keep|start&^keep, end&keep|uint32(len(c.Text))&^keep
	}
}

// nextMark returns the position of the first bit set from at on, or end if there is none before that.
func nextMark(marks []byte, at, end uint32) uint32 {
	const known = 56 // of a word's bits, whatever the shift
	for {
		step := uint32(bits.TrailingZeros64(binary.LittleEndian.Uint64(marks[at/8:])>>(at%8) | 1<<known))
		if at += step; step < known || at >= end {
			return min(at, end)
		}
	}
}

// pack copies scattered strings next to each other.
func pack(a *vector.Arena, v *vector.Vector, size int) *vector.Vector {
	data, offsets := vector.Alloc[byte](a, size+simd.Slack)[:0], vector.Alloc[uint32](a, v.Len+1)
	offsets[0] = 0
	for row, start := range v.Starts[:v.Len] {
		data = simd.Append(data, v.Data, start, v.Ends[row])
		offsets[row+1] = uint32(len(data))
	}
	return vector.NewBytes(a, v.Type, data[:cap(data)], offsets)
}
