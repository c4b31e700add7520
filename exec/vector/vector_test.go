package vector_test

import (
	"math/rand/v2"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func TestCopiesKeepValues(t *testing.T) {
	var arena vector.Arena
	for seed := range uint64(500) {
		arena.Reset()
		r := rand.New(rand.NewPCG(seed, 0))
		block := vectortest.Block(r, []*types.Type{vectortest.Type(r)}, 2+r.IntN(300))
		v, from := block.Columns[0], r.IntN(block.Rows)
		all, picked := vector.Sequence(nil, 0, v.Len), make([]uint32, r.IntN(400))
		for i := range picked {
			picked[i] = r.Uint32N(uint32(v.Len))
		}
		built := vector.NewBuilder(v.Type, nil)
		built.AppendRows(v, picked)
		codec := vector.Codec{Types: block.Types()}
		decoded, _ := codec.Decode(&arena, codec.Encode(&arena, nil, block.Take(nil, picked)))
		marshalled, _ := v.MarshalBinary()
		var unmarshalled vector.Vector
		if err := unmarshalled.UnmarshalBinary(marshalled); err != nil {
			t.Fatal(err)
		}
		for name, copied := range map[string]struct {
			*vector.Vector
			rows []uint32
		}{
			"Take":       {v.Take(&arena, picked), picked},
			"AppendRows": {built.Vector(), picked},
			"Slice":      {v.Slice(&arena, from, v.Len).Clone(), all[from:]},
			"Flatten":    {v.Flatten(&arena), all},
			"Encode":     {decoded.Columns[0], picked},
			"Marshal":    {&unmarshalled, all},
		} {
			if copied.Len != len(copied.rows) || !copied.Type.Equal(v.Type) {
				t.Fatalf("seed %d: %s gave %d rows of %s", seed, name, copied.Len, copied.Type)
			}
			for i, row := range copied.rows {
				if string(copied.AppendKey(nil, i)) != string(v.AppendKey(nil, int(row))) {
					t.Fatalf("seed %d: %s changed row %d of %s", seed, name, row, v.Type)
				}
			}
		}
	}
}
