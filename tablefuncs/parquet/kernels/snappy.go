package kernels

// The kinds of element in a Snappy block, which are the low bits of its tag.
const (
	literalTag = iota
	shortCopyTag
	copyTag
	farCopyTag
)

// Accelerated reports whether the twins run here. Without its twin, DecodeSnappy is slower than the library's.
func Accelerated() bool { return accelerated }

// DecodeSnappy expands the elements of a block, which follow its length. It reports whether they fill out exactly.
func DecodeSnappy(out, in []byte) bool {
	for written, read := 0, 0; ; {
		if written, read = bulkSnappy(out, in, written, read); read == len(in) {
			return written == len(out)
		}
		size, length, offset := snappyElement(word(in[read:]))
		isLiteral := in[read]&3 == literalTag
		if read += size; length > len(out)-written || read > len(in) {
			return false
		}
		switch {
		case isLiteral && length <= len(in)-read:
			read += copy(out[written:written+length], in[read:])
			written += length
		case isLiteral || offset == 0 || offset > written:
			return false
		default:
			for from, end := written-offset, written+length; written < end; { // each pass doubles a pattern that repeats
				written += copy(out[written:end], out[from:written])
			}
		}
	}
}

// snappyElement reads a tag and the bytes after it, and returns how many there are of both.
func snappyElement(bytes uint64) (size, length, offset int) {
	const longestInTag = 60
	tag, rest := int(uint8(bytes)), bytes>>8
	switch length = tag>>2 + 1; tag & 3 {
	case shortCopyTag:
		return 2, tag>>2&7 + 4, tag>>5<<8 | int(uint8(rest))
	case copyTag:
		return 3, length, int(uint16(rest))
	case farCopyTag:
		return 5, length, int(uint32(rest))
	}
	if extra := length - longestInTag; extra > 0 {
		return 1 + extra, int(rest&(1<<(8*extra)-1)) + 1, 0
	}
	return 1, length, 0
}
