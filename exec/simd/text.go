package simd

import (
	"encoding/binary"
	"unsafe"
)

// Slack is how many bytes past their ends CopyOver may read and write.
const Slack = 32

// CopyOver copies n bytes in whole strides, at least one. For short text of varying length that is much faster than
// copy, whose choice of method the processor cannot predict.
func CopyOver(to, from unsafe.Pointer, n int) {
	for at := 0; ; {
		out, in := (*[2][16]byte)(unsafe.Add(to, at)), (*[2][16]byte)(unsafe.Add(from, at))
		out[0], out[1] = in[0], in[1]
		if at += Slack; at >= n {
			return
		}
	}
}

// Append is append(out, text[start:end]...). It may overwrite the rest of out's capacity.
func Append(out, text []byte, start, end uint32) []byte {
	n := int(end - start)
	if int(start)+n+Slack > len(text) || len(out)+n+Slack > cap(out) {
		return append(out, text[start:end]...)
	}
	CopyOver(unsafe.Add(unsafe.Pointer(unsafe.SliceData(out)), len(out)), unsafe.Pointer(&text[start]), n)
	return out[:len(out)+n]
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
