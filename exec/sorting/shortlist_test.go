package sorting

import (
	"math/rand/v2"
	"slices"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func TestShortlistKeepsTheFirstAndTheirTies(t *testing.T) {
	admittedInAll := 0
	const seeds, rows, piece = 300, 400, 50
	for seed := range uint64(seeds) {
		r := rand.New(rand.NewPCG(seed, 0))
		values := vectortest.Block(r, []*types.Type{vectortest.Type(r)}, rows).Flatten(nil).Columns[0]
		key, size := Key{values, r.IntN(2) == 0, r.IntN(2) == 0}, 1+r.IntN(4)
		list, groups := NewShortlist(size, nil), make([]uint32, rows)
		for row := range groups {
			groups[row] = r.Uint32N(5)
		}
		var admitted []uint32
		for from := 0; from < rows; from += piece {
			for _, row := range list.Admit(nil, groups[from:][:piece], Key{values.Slice(nil, from, from+piece), key.Descending, key.NullsFirst}) {
				admitted = append(admitted, uint32(from)+row)
			}
		}
		remaining := list.Remaining(nil, groups, key)
		for _, row := range vector.Sequence(nil, 0, rows) {
			ahead := 0
			for other, group := range groups {
				if group == groups[row] && Compare([]Key{key}, other, []Key{key}, int(row)) < 0 {
					ahead++
				}
			}
			if ahead < size && (!slices.Contains(admitted, row) || !slices.Contains(remaining, row)) {
				t.Fatalf("seed %d: row %d of %s has %d ahead of it, and is dropped", seed, row, values.Type, ahead)
			}
		}
		admittedInAll += len(admitted)
	}
	if admittedInAll > seeds*rows*2/3 {
		t.Errorf("%d rows were admitted", admittedInAll)
	}
}
