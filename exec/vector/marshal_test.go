package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"floegate/exec/memory"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func rowsOf(block vector.Block) (rows []string) {
	for row := range block.Rows {
		var key []byte
		for _, column := range block.Columns {
			key = column.AppendKey(key, row)
		}
		rows = append(rows, string(key))
	}
	return rows
}

// TestBatchedAndEncodedRowsComeBack follows the way of an exchange's rows.
func TestBatchedAndEncodedRowsComeBack(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		codec := vector.Codec{Types: []*types.Type{vectortest.Type(r), vectortest.Type(r)}, Local: r.IntN(2) == 0}
		var encoded []byte
		var got, want []string
		batch := vector.Batch{Account: memory.NewAccount("test", nil, 0), Emit: func(block vector.Block) error {
			encoded = codec.Encode(nil, encoded, block)
			return nil
		}}
		for range 4 {
			block := vectortest.Block(r, codec.Types, 1+r.IntN(600))
			if base := block.Columns[0].Base; base != nil {
				base.Distinct = r.IntN(2) == 0
			}
			for range 1 + r.IntN(3) {
				rows := vector.Sequence(nil, r.IntN(block.Rows), block.Rows)
				if err := batch.Add(block, rows, 1000); err != nil {
					t.Fatal(err)
				}
				want = append(want, rowsOf(block.Take(nil, rows))...)
			}
			if err := batch.Flush(); err != nil {
				t.Fatal(err)
			}
			encoded, want = codec.Encode(nil, encoded, block), append(want, rowsOf(block)...)
		}
		for len(encoded) > 0 {
			var block vector.Block
			block, encoded = codec.Decode(nil, encoded)
			got = append(got, rowsOf(block)...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: the rows of %v changed", seed, codec.Types)
		}
	}
}

func TestEncodingIsCompact(t *testing.T) {
	const rows = 1000
	text, codes := types.Of(types.String), vector.Zeros[uint32](nil, rows)
	codes[1] = 1
	block := vector.Block{Rows: rows, Columns: []*vector.Vector{
		vector.NewDictionary(nil, vector.OfStrings(text, "one long value", "another"), codes),
		vector.Of(types.Of(types.UInt32), vector.Sequence(nil, 1<<30, 1<<30+rows)...),
	}}
	codec := vector.Codec{Types: block.Types()}
	encoded := codec.Encode(nil, nil, block)
	first, _ := codec.Decode(nil, encoded)
	second, _ := codec.Decode(nil, encoded)
	if base := first.Columns[0].Base; len(encoded) > 3*rows+200 || base == nil || base != second.Columns[0].Base {
		t.Errorf("%d bytes, or the dictionary is not shared", len(encoded))
	}
}
