package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestShortFloatsRoundAsLongOnesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		spelled := strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(16)-3), 'f', r.IntN(16), 64)
		want, _ := strconv.ParseFloat(spelled, 64)
		if got, ok := shortFloat([]byte(spelled)); ok && math.Float64bits(got) != math.Float64bits(want) || !ok && len(spelled) < 16 {
			t.Fatalf("%s read as %v, %t", spelled, got, ok)
		}
	}
}
