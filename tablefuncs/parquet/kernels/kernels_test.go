package kernels

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"floegate/exec/types"
)

// randomRuns returns hybrid data and the values that it holds.
func randomRuns(r *rand.Rand, width uint) (data []byte, values []uint32) {
	for range r.IntN(60) {
		count := 1 + r.IntN([]int{5, 100, 20_000}[r.IntN(40)/19])
		if r.IntN(2) == 0 {
			value := uint32(r.Uint64N(1 << width))
			data = binary.AppendUvarint(data, uint64(count)<<1)
			data = append(data, binary.LittleEndian.AppendUint32(nil, value)[:(width+7)/8]...)
			values = append(values, slices.Repeat([]uint32{value}, count)...)
			continue
		}
		count = min(count, 100)
		packed := make([]byte, count*int(width))
		for i := range uint(8 * count) {
			values = append(values, uint32(r.Uint64N(1<<width)))
			for bit := range width {
				packed[(i*width+bit)/8] |= uint8(values[len(values)-1]>>bit&1) << ((i*width + bit) % 8)
			}
		}
		data = append(binary.AppendUvarint(data, uint64(count)<<1|1), packed...)
	}
	return data, values
}

// Outputs without slack take the portable loops.
func TestDecodersAtEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 32 * 8 {
		width, slack := uint(round%32), round/32%2*Slack
		data, want := randomRuns(r, width)
		if len(want) == 0 {
			continue
		}
		if DecodeCodes(make([]uint32, len(want)+1, len(want)+1+slack), data, width, 1<<31) {
			t.Fatalf("width %d: decoded more than there is", width)
		}
		want = want[:max(len(want)-r.IntN(20), 1)]
		codes := make([]uint32, len(want), len(want)+slack)
		if !DecodeCodes(codes, data, width, slices.Max(want)+1) || !slices.Equal(codes, want) {
			t.Fatalf("width %d: wrong codes", width)
		}
		if DecodeCodes(codes, data, width, slices.Max(want)) {
			t.Fatalf("width %d: accepted a code at the limit", width)
		}
		levels := make([]uint8, len(want), len(want)+slack)
		if width <= 8 && (!DecodeLevels(levels, data, width) || !slices.EqualFunc(levels, want, func(a uint8, b uint32) bool { return uint32(a) == b })) {
			t.Fatalf("width %d: wrong levels", width)
		}
	}
}

func randomMask(r *rand.Rand, size int) []uint8 {
	mask, share := make([]uint8, size), r.Float64()
	for i := range mask {
		if r.Float64() < share {
			mask[i] = 1
		}
	}
	return mask
}

func checkSpread[T types.Integer](t *testing.T, gaps []uint8) {
	var values, want []T
	for row, gap := range gaps {
		if want = append(want, 7); gap == 0 {
			want[row], values = T(row), append(values, T(row))
		}
	}
	got := make([]T, len(gaps))
	if Spread(got, values, gaps, 7); !slices.Equal(got, want) {
		t.Fatalf("Spread gave %v, want %v", got, want)
	}
}

func TestMaskKernels(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for size := range 200 {
		first, second := randomMask(r, size), randomMask(r, size)
		checkSpread[uint8](t, first)
		checkSpread[uint32](t, first)
		checkSpread[uint64](t, first)
		var kept []uint8
		var offsets []uint32
		elements := uint32(0)
		for i := range first {
			if first[i] == 1 {
				kept, offsets = append(kept, second[i]), append(offsets, elements)
			}
			elements += uint32(second[i])
		}
		if got := Compact(make([]uint8, size+1), second, first); !slices.Equal(got, kept) {
			t.Fatalf("Compact gave %v, want %v", got, kept)
		}
		got := make([]uint32, len(offsets)+1)
		if Offsets(got, first, second); !slices.Equal(got, append(offsets, elements)) {
			t.Fatalf("Offsets gave %v, want %v and %d", got, offsets, elements)
		}
	}
}
