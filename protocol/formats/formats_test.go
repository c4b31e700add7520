package formats

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"floegate/exec/settings"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomStrings(rows, longest int) vector.Block {
	random, b := rand.New(rand.NewPCG(5, 6)), vector.NewBuilder(types.MustParse("Nullable(String)"), nil)
	for range rows {
		if random.IntN(5) == 0 {
			b.AppendDefault()
		} else {
			b.AppendString(strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(longest)))
		}
	}
	return vector.Block{Columns: []*vector.Vector{b.Vector()}, Rows: rows}
}

// encode has that many goroutines each write the whole block, in pieces.
func encode(t *testing.T, name string, block vector.Block, producers int) []byte {
	format, err := Find(name)
	check(t, err)
	encoder, err := format.New(Header{Columns: []types.Field{{Name: "s", Type: block.Columns[0].Type}}, Settings: new(settings.Default()), Zone: time.UTC})
	check(t, err)
	var out bytes.Buffer
	stream, err := NewStream(&out, encoder, 3)
	check(t, err)
	var group sync.WaitGroup
	for range producers {
		group.Go(func() {
			if err := block.Split(1001, stream.Write); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	check(t, stream.Finish(Summary{Rows: int64(producers * block.Rows)}))
	return out.Bytes()
}

func TestOneProducersRowsStayInOrder(t *testing.T) {
	for _, longest := range []int{3, 128, 300} {
		block := randomStrings(30_000, longest)
		_, back, err := ReadNative(encode(t, "Native", block, 1))
		check(t, err)
		for row := range block.Rows {
			if back.Rows != block.Rows || vector.Compare(block.Columns[0], row, back.Columns[0], row) != 0 {
				t.Fatalf("row %d of %d differs", row, back.Rows)
			}
		}
	}
}

func TestSeveralProducersLoseNothing(t *testing.T) {
	block := randomStrings(30_000, 20)
	one, four := encode(t, "Values", block, 1), encode(t, "Values", block, 4)
	if len(four) != 4*len(one)+3 || bytes.Count(four, []byte("),(")) != 4*block.Rows-1 {
		t.Errorf("one producer wrote %d bytes, and four wrote %d", len(one), len(four))
	}
}
