package sorting

import (
	"math/rand/v2"
	"slices"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func TestOrderAgainstComparisonSort(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := 1 + r.IntN(1000)
		if seed%100 == 0 {
			rows += parallelRows
		}
		var keys []Key
		for range 1 + r.IntN(3) {
			values := vectortest.Block(r, []*types.Type{vectortest.Type(r)}, rows).Columns[0].Flatten(nil)
			keys = append(keys, Key{values, r.IntN(2) == 0, r.IntN(2) == 0})
		}
		want := vector.Sequence(nil, 0, rows)
		slices.SortStableFunc(want, func(i, j uint32) int { return Compare(keys, int(i), keys, int(j)) })
		from := r.IntN(rows) * r.IntN(2)
		to := rows - r.IntN(rows-from)*r.IntN(2)
		if got := Order(nil, keys, from, to, 3); !slices.Equal(got, want[from:to]) {
			t.Fatalf("seed %d: rows %d to %d are out of order", seed, from, to)
		}
	}
}
