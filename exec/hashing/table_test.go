package hashing

import (
	"math/rand/v2"
	"sync"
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

func TestCursorsShareALargeDictionary(t *testing.T) {
	const entries, step = 5 * vector.BlockRows, 1_000_003
	word, values := types.Of(types.UInt64), make([]uint64, entries)
	for i := range values {
		values[i] = uint64(i) * step
	}
	table := New([]*types.Type{word}, nil)
	table.Insert(nil, []*vector.Vector{vector.Of(word, values[entries/2:]...)})
	table.Freeze()
	bases := []*vector.Vector{vector.Of(word, values...), vector.Of(word, values[1:]...)}
	bases[0].Distinct, bases[1].Distinct = true, true
	var cursors sync.WaitGroup
	for seed := range uint64(4) {
		cursors.Go(func() {
			r, cursor, codes := rand.New(rand.NewPCG(seed, 0)), table.Cursor(), make([]uint32, 1000)
			for range 40 {
				for i := range codes {
					codes[i] = r.Uint32N(entries - 1)
				}
				key := vector.NewDictionary(nil, bases[r.IntN(2)], codes)
				for row, id := range cursor.Find(nil, []*vector.Vector{key}) {
					if want := uint32(max(key.Int(row)/step-entries/2, -1)); id != want {
						t.Errorf("seed %d: got %d, want %d", seed, id, want)
						return
					}
				}
			}
		})
	}
	cursors.Wait()
}

// TestSpreadsAreEvenAndIndependent tries keys that differ only in some bits, or in some column.
func TestSpreadsAreEvenAndIndependent(t *testing.T) {
	const rows, nodes, partitions = 1 << 16, 3, 16
	for shift := 0; shift <= 48; shift += 4 {
		varying, same := vector.Zeros[uint64](nil, rows), vector.NewConstant(nil, vector.OfStrings(types.Of(types.String), "same"), rows)
		for i := range varying {
			varying[i] = uint64(i) << shift
		}
		column := vector.Of(types.Of(types.UInt64), varying...)
		for _, keys := range [][]*vector.Vector{{column}, {column, same}, {same, column}, {column, column}} {
			picked, offsets := Partition(nil, Spread(nil, keys, AmongNodes), nodes)
			for node := range nodes {
				share := vector.Block{Columns: keys}.Take(nil, picked[offsets[node]:offsets[node+1]])
				_, within := Partition(nil, Spread(nil, share.Columns, AmongPartitions), partitions)
				for i := range partitions {
					if size := float64(within[i+1]-within[i]) * nodes * partitions / rows; size < 0.85 || size > 1.15 {
						t.Fatalf("shift %d, %d keys: a partition has %.2f of its share", shift, len(keys), size)
					}
				}
			}
		}
	}
}
