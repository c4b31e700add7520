package packed

import (
	"math/rand/v2"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/exec/vector/vectortest"
)

func TestChunksReadBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		typ, rows := vectortest.Type(r), 1+r.IntN(2*SegmentRows)
		column := vectortest.Block(r, []*types.Type{typ}, rows).Columns[0]
		chunk, err := Build(typ, rows, nil, func(a *vector.Arena, from, to int) (*vector.Vector, error) { return column.Slice(a, from, to), nil })
		if err != nil {
			t.Fatal(err)
		}
		from := r.IntN(rows)
		to := min(rows, from/SegmentRows*SegmentRows+SegmentRows)
		for _, selection := range [][]uint32{nil, {0, uint32(to - from - 1)}} {
			got, want := chunk.Read(nil, from, to, selection), column.Slice(nil, from, to)
			if selection != nil {
				want = want.Take(nil, selection)
			}
			for row := range want.Len {
				if got.Len != want.Len || string(got.AppendKey(nil, row)) != string(want.AppendKey(nil, row)) {
					t.Fatalf("%s: row %d differs", typ, row)
				}
			}
		}
	}
}

func TestBoundsAreTheExtremesOfEachSegment(t *testing.T) {
	r, bounded := rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		typ, rows := vectortest.Type(r), 1+r.IntN(2*SegmentRows)
		column := vectortest.Block(r, []*types.Type{typ}, rows).Columns[0].Flatten(nil)
		chunk, err := Build(typ, rows, nil, func(a *vector.Arena, from, to int) (*vector.Vector, error) { return column.Slice(a, from, to), nil })
		if err != nil {
			t.Fatal(err)
		}
		if chunk.Bounds() == nil {
			continue
		}
		bounded++
		for zone := range chunk.Bounds().Facts {
			low, high := zone*SegmentRows, zone*SegmentRows
			for row := low; row < min(rows, (zone+1)*SegmentRows); row++ {
				if column.IsNull(row) {
					t.Fatalf("%s has bounds that deny its NULLs", typ)
				} else if vector.Compare(column, row, column, low) < 0 {
					low = row
				} else if vector.Compare(column, row, column, high) > 0 {
					high = row
				}
			}
			if vector.Compare(chunk.Bounds().Min, zone, column, low) != 0 || vector.Compare(chunk.Bounds().Max, zone, column, high) != 0 {
				t.Fatalf("%s: zone %d has other bounds", typ, zone)
			}
		}
	}
	if bounded < 10 {
		t.Errorf("only %d columns had bounds", bounded)
	}
}
