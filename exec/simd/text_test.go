package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTextTwins(t *testing.T) {
	agree(t, "MarkSpecial", func(r *rand.Rand, n int) []byte {
		marks := make([]byte, n/8+1)
		MarkSpecial(marks, random[uint8](r, n, 0), [4]byte{'"', '\\', '/', 0xE2})
		return marks
	})
	agree(t, "Interleave", func(r *rand.Rand, n int) []byte {
		parts := make([]Part, 3)
		for i := range parts {
			p := &parts[i]
			p.Prefix, p.Text = slices.Grow(random[uint8](r, r.IntN(34), 0), Slack), random[uint8](r, 400+Slack, 0)
			p.Starts, p.Ends = random[uint32](r, n, 200), random[uint32](r, n, 1+r.Uint64N(200))
			for row, start := range p.Starts {
				p.Ends[row] += start
			}
		}
		return Interleave([]byte("kept"), parts, n)
	})
}
