package hashing

import (
	"math/rand/v2"
	"testing"

	"floegate/exec/memory"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func keyOf(columns []*vector.Vector, row int) string {
	var key []byte
	for _, column := range columns {
		key = column.AppendKey(key, row)
	}
	return string(key)
}

// TestTableAgainstMap covers dense and hashed words, strings, nested keys and dictionaries.
func TestTableAgainstMap(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		keyTypes := make([]*types.Type, 1+r.IntN(3))
		for i := range keyTypes {
			keyTypes[i] = vectortest.Type(r)
		}
		account := memory.NewAccount("test", nil, 0)
		table, model := New(keyTypes, account), map[string]uint32{}
		for range 4 {
			block := vectortest.Block(r, keyTypes, 1+r.IntN(700))
			ids := table.Insert(nil, block.Columns)
			stored := table.Keys(nil, ids)
			for row, id := range ids {
				key := keyOf(block.Columns, row)
				if _, known := model[key]; !known {
					model[key] = uint32(len(model))
				}
				if id != model[key] || keyOf(stored, row) != key {
					t.Fatalf("seed %d, %v: row %d got number %d, want %d, or came back changed", seed, keyTypes, row, id, model[key])
				}
			}
		}
		table.Freeze()
		block := vectortest.Block(r, keyTypes, 1500)
		for row, id := range table.Cursor().Find(nil, block.Columns) {
			if want, known := model[keyOf(block.Columns, row)]; known && id != want || !known && id != Missing {
				t.Fatalf("seed %d, %v: row %d found %d, want %d (known: %t)", seed, keyTypes, row, id, want, known)
			}
		}
		if account.Release(); account.Used() != 0 {
			t.Fatalf("seed %d: %d bytes are still charged", seed, account.Used())
		}
	}
}

// TestLongInputs covers what only many rows reach: the memo of short strings, and a hash table that becomes an array.
func TestLongInputs(t *testing.T) {
	r, number, text := rand.New(rand.NewPCG(1, 0)), types.Of(types.Int32), types.Of(types.String).OrNull()
	words, pairs := New([]*types.Type{text}, nil), New([]*types.Type{text, number}, nil)
	models := map[*Table]map[string]uint32{words: {}, pairs: {}}
	for range 12 {
		texts, numbers := vector.NewBuilder(text, nil), vector.NewBuilder(number, nil)
		for range vector.BlockRows {
			if numbers.AppendInt(r.Int64N(40_000)); r.IntN(50) == 0 {
				texts.AppendDefault()
			} else {
				texts.AppendString("a\x00\x00bcdefghijklmno\x00p"[r.IntN(2):][:r.IntN(18)])
			}
		}
		columns := []*vector.Vector{texts.Vector(), numbers.Vector()}
		for table, model := range models {
			keys := columns[:len(table.steps)]
			for row, id := range table.Insert(nil, keys) {
				key := keyOf(keys, row)
				if _, known := model[key]; !known {
					model[key] = uint32(len(model))
				}
				if id != model[key] {
					t.Fatalf("%q got number %d, want %d", key, id, model[key])
				}
			}
		}
	}
	if words.inserter.short[0].slots == nil || !pairs.IsDense() {
		t.Error("the input did not reach both cases")
	}
}

func TestEqualKeysHashAlike(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		keyTypes, hashes := []*types.Type{vectortest.Type(r), vectortest.Type(r)}, map[string]uint64{}
		for range 3 {
			block := vectortest.Block(r, keyTypes, 200)
			for row, hash := range Hash(nil, block.Columns, 0) {
				key := keyOf(block.Columns, row)
				if earlier, seen := hashes[key]; seen && earlier != hash {
					t.Fatalf("seed %d, %v: one key has two hashes", seed, keyTypes)
				}
				hashes[key] = hash
			}
		}
	}
}
