package simd

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Short text of varying length is copied here in whole strides, past its end. That is much faster than copy, whose choice
// of method the processor cannot predict.

// Slack is how many bytes may be read and written past the end of a text.
const Slack = 96

// Append is append(out, text[start:end]...). It may overwrite the rest of out's capacity.
func Append(out, text []byte, start, end uint32) []byte {
	const stride = 32
	n := int(end - start)
	if int(start)+n+stride > len(text) || len(out)+n+stride > cap(out) {
		return append(out, text[start:end]...)
	}
	to, from := unsafe.Add(unsafe.Pointer(unsafe.SliceData(out)), len(out)), unsafe.Pointer(&text[start])
	for at := 0; ; {
		*(*[16]byte)(unsafe.Add(to, at)) = *(*[16]byte)(unsafe.Add(from, at))
		*(*[16]byte)(unsafe.Add(to, at+16)) = *(*[16]byte)(unsafe.Add(from, at+16))
		if at += stride; at >= n {
			return out[:len(out)+n]
		}
	}
}

// Part is one column of the lines that Interleave makes: row i has Prefix and then Text[Starts[i]:Ends[i]]. Prefix and
// Text both have Slack bytes of capacity beyond their use.
type Part struct {
	Prefix, Text []byte
	Starts, Ends []uint32
	long         bool
}

// Interleave appends that many lines.
func Interleave(out []byte, parts []Part, rows int) []byte {
	size := 0
	for i := range parts {
		p := &parts[i]
		used := int(Span(p.Starts[:rows], p.Ends[:rows]))
		size, p.long = size+used+rows*len(p.Prefix), used > 20*rows
	}
	if out = slices.Grow(out, size+Slack); hasTwins && rows > 0 {
		interleaveAll(&out[:cap(out)][len(out)], &parts[0], len(parts), rows)
		return out[:len(out)+size]
	}
	for row := range rows {
		for i := range parts {
			p := &parts[i]
			out = Append(append(out, p.Prefix...), p.Text, p.Starts[row], p.Ends[row])
		}
	}
	return out
}

// Span returns the total length of some strings.
func Span(starts, ends []uint32) (total uint64) {
	done := bulk(len(starts))
	if done > 0 {
		total = spanBulk(&starts[0], &ends[:done][0], done)
	}
	for i := done; i < len(starts); i++ {
		total += uint64(ends[i] - starts[i])
	}
	return total
}

// MarkSpecial sets a bit for each byte of text that is a control character or one of four others, and clears the rest.
// marks needs len(text)/8+1 bytes.
func MarkSpecial(marks, text []byte, others [4]byte) {
	done := bulk(len(text))
	if done > 0 {
		markSpecialBulk(&marks[0], &text[0], done, binary.LittleEndian.Uint32(others[:]))
	}
	clear(marks[done/8:])
	for i := done; i < len(text); i++ {
		c := text[i]
		marks[i/8] |= Bit(c < ' ' || c == others[0] || c == others[1] || c == others[2] || c == others[3]) << (i % 8)
	}
}
