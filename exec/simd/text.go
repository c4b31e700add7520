package simd

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"floegate/exec/memory"
)

// Short text of varying length is copied here in whole strides, past its end. That is much faster than copy, whose choice
// of method the processor cannot predict.

// Slack is how many bytes may be read and written past the end of a text.
const Slack = 3 * stride

const stride = 32

// Append is append(out, text[start:end]...). It may overwrite the rest of out's capacity.
func Append(out, text []byte, start, end uint32) []byte {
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
	// usual is how many bytes to copy even of a short text, so that most texts take the same number of strides.
	usual int
}

// Interleave appends that many lines.
//
// Where each text goes depends on the length of the one before, and waiting for that is most of the cost. So the twin
// makes four runs of lines side by side, with gaps between them that are closed afterwards.
func Interleave(out []byte, parts []Part, rows int) []byte {
	const runs = 4
	done := 0
	if each := rows / runs; hasTwins && each > 0 && !slices.ContainsFunc(parts, func(p Part) bool { return len(p.Prefix) > stride }) {
		var sizes [runs]int
		for i := range parts {
			p, used := &parts[i], 0
			for run := range sizes {
				size := int(Span(p.Starts[run*each:][:each], p.Ends[run*each:]))
				sizes[run], used = sizes[run]+size+each*len(p.Prefix), used+size
			}
			p.usual = min(3*used/rows/2, Slack)
		}
		out = slices.Grow(out, sizes[0]+sizes[1]+sizes[2]+sizes[3]+runs*Slack)
		var texts [runs][]byte
		for run, free := 0, out[len(out):cap(out)]; run < runs; run++ {
			texts[run], free = free[:sizes[run]], free[sizes[run]+Slack:]
		}
		interleaveRuns(&texts, &parts[0], len(parts), each)
		for _, text := range texts {
			out = append(out, text...)
		}
		done = runs * each
	}
	for row := done; row < rows; row++ {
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

// Adjoin reports whether there are strings, and each starts where the one before ends.
func Adjoin(starts, ends []uint32) bool {
	last := len(starts) - 1
	return last >= 0 && bytes.Equal(memory.Cast[byte](starts[1:]), memory.Cast[byte](ends[:last]))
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
