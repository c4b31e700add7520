package simd

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"floegate/exec/types"
)

// agree runs a seeded case with and without the twins.
func agree[R any](t *testing.T, name string, run func(r *rand.Rand, n int) R) {
	t.Helper()
	if !hasTwins {
		t.Skip("this processor has only the portable loops")
	}
	defer func() { hasTwins = true }()
	for seed := range uint64(200) {
		var results [2]R
		for i := range results {
			hasTwins = i == 0
			results[i] = run(rand.New(rand.NewPCG(seed, 0)), 1+int(seed))
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Fatalf("%s, seed %d:\ntwin     %v\nportable %v", name, seed, results[0], results[1])
		}
	}
}

func random[T types.Number](r *rand.Rand, n int, below uint64) []T {
	values := make([]T, n)
	for i := range values {
		if values[i] = T(r.Uint64()); below > 0 {
			values[i] = T(r.Uint64N(below))
		}
	}
	return values
}

func widened[To, From types.Integer](r *rand.Rand, n int) []To {
	out := make([]To, n)
	Widen(out, random[From](r, n, 0), To(r.Uint64()))
	return out
}

func distances[T uint32 | uint64](r *rand.Rand, n int) []uint32 {
	out, values := make([]uint32, n), random[T](r, n, 100)
	values[n/2] += ^T(0)/2 + 1
	Distances(out, values, 20, 50)
	return out
}

func testIntegers[T types.Integer](t *testing.T) {
	agree(t, "InRange", func(r *rand.Rand, n int) []uint8 {
		mask, values := make([]uint8, n), random[T](r, n, 0)
		InRange(mask, values, values[0], values[n/2])
		return mask
	})
	agree(t, "MinMax", func(r *rand.Rand, n int) [2]T { low, high := MinMax(random[T](r, n, 0)); return [2]T{low, high} })
	agree(t, "Sum", func(r *rand.Rand, n int) int64 { return Sum[int64](random[T](r, n, 0)) })
	agree(t, "Widen to 32", widened[int32, T])
	agree(t, "Widen to 64", widened[uint64, T])
	agree(t, "Gather", func(r *rand.Rand, n int) []T {
		out, values := make([]T, n), random[T](r, 1+n%20, 0)
		Gather(out, values, random[uint32](r, n, uint64(len(values))))
		return out
	})
}

func TestGatherStaysInRange(t *testing.T) {
	for bad := range 40 {
		values, rows := make([]uint64, 100)[:50], make([]uint32, 40)
		rows[bad] = uint32(len(values))
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("row %d read beyond the values", bad)
				}
			}()
			Gather(make([]uint64, len(rows)), values, rows)
		}()
	}
}

func TestIntegerTwins(t *testing.T) {
	for _, test := range []func(*testing.T){
		testIntegers[uint8], testIntegers[uint16], testIntegers[uint32], testIntegers[uint64],
		testIntegers[int8], testIntegers[int16], testIntegers[int32], testIntegers[int64],
	} {
		t.Run("", test)
	}
}

func TestOtherTwins(t *testing.T) {
	agree(t, "Select", func(r *rand.Rand, n int) []uint32 { return Select(make([]uint32, n), random[uint8](r, n, 2)) })
	agree(t, "Sum", func(r *rand.Rand, n int) float64 { return Sum[float64](random[float64](r, n, 1000)) })
	agree(t, "Distances", distances[uint32])
	agree(t, "Distances", distances[uint64])
	agree(t, "Mix", func(r *rand.Rand, n int) []uint32 {
		out := random[uint32](r, n, 0)
		Mix(out, out, random[uint64](r, n, 0), r.Uint32())
		return out
	})
	agree(t, "AddScaled", func(r *rand.Rand, n int) []uint32 {
		out := make([]uint32, n)
		AddScaled(out, random[uint32](r, n, 0), random[uint32](r, n, 0), r.Uint32())
		return out
	})
	for _, combine := range []func(out, a, b []uint8){And, Or, AndNot} {
		agree(t, "masks", func(r *rand.Rand, n int) []uint8 {
			out := make([]uint8, n)
			combine(out, random[uint8](r, n, 2), random[uint8](r, n, 2))
			return out
		})
	}
}

func TestIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		haystack, needle := random[byte](r, r.IntN(400), 3), random[byte](r, r.IntN(8), 3)
		if got, want := Index(haystack, needle), bytes.Index(haystack, needle); got != want {
			t.Fatalf("Index(%v, %v) = %d, want %d", haystack, needle, got, want)
		}
	}
}

func combined[T types.Number](r *rand.Rand, n int) []T {
	out, sides := make([]T, n), [][]T{random[T](r, n, 0), random[T](r, n, 0)}
	if single := r.IntN(3); single < 2 {
		sides[single] = sides[single][:1]
	}
	Combine(Operator(r.IntN(4)), out, sides[0], sides[1])
	return out
}

func TestArithmeticTwins(t *testing.T) {
	agree(t, "Combine integers", combined[int64])
	agree(t, "Combine floats", combined[float64])
	agree(t, "Blend", func(r *rand.Rand, n int) []uint64 {
		out := random[uint64](r, n, 0)
		Blend(out, random[uint8](r, n, 2), random[uint64](r, n, 0), out)
		return out
	})
}
