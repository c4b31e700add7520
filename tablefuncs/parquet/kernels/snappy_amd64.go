package kernels

// snappyStep lets one run of instructions take a literal or a copy, since which comes next cannot be predicted.
// A copy's offset is offsetBase plus the bytes after the tag under offsetMask. A literal's is its length.
type snappyStep struct{ length, offsetBase, offsetMask, _ uint32 }

// snappySteps has an offset of 0 for the rare tags, which the twin leaves to the portable loop.
var snappySteps = func() (steps [256]snappyStep) {
	for tag := range steps {
		switch size, length, offset := snappyElement(uint64(tag)); {
		case tag&3 == literalTag && size == 1:
			steps[tag] = snappyStep{length: uint32(length), offsetBase: uint32(length)}
		case tag&3 == shortCopyTag || tag&3 == copyTag:
			steps[tag] = snappyStep{length: uint32(length), offsetBase: uint32(offset), offsetMask: 1<<(8*(size-1)) - 1}
		default:
			steps[tag].length = 1
		}
	}
	return steps
}()

// repeatPatterns spread the first bytes of a register over the longest copy.
var repeatPatterns = func() (patterns [16][64]uint8) {
	for period := 1; period < len(patterns); period++ {
		for i := range patterns[period] {
			patterns[period][i] = uint8(i % period)
		}
	}
	return patterns
}()

// snappyMargin is how near the end of either buffer the twin may start an element.
const snappyMargin = 66

func bulkSnappy(out, in []byte, written, read int) (int, int) {
	if !accelerated || written >= len(out)-snappyMargin || read >= len(in)-snappyMargin {
		return written, read
	}
	return snappyAVX2(&out[0], &in[0], written, read, len(out)-snappyMargin, len(in)-snappyMargin, &snappySteps, &repeatPatterns)
}

//go:noescape
func snappyAVX2(out, in *byte, written, read, writeLimit, readLimit int, steps *[256]snappyStep, patterns *[16][64]uint8) (nowWritten, nowRead int)
