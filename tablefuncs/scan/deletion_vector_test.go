package scan

import (
	"encoding/binary"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func FuzzDeletionVector(f *testing.F) {
	sparse, dense, runs := roaring64.BitmapOf(1, 70_000, 1<<33), roaring64.New(), roaring64.New()
	for row := range uint64(5000) {
		dense.Add(2 * row)
	}
	runs.AddRange(10, 100_000)
	runs.RunOptimize()
	for _, set := range []*roaring64.Bitmap{sparse, dense, runs} {
		stored, err := set.ToBytes()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(append(binary.LittleEndian.AppendUint32(nil, portableMagic), stored...), int64(set.GetCardinality()))
	}
	f.Fuzz(func(t *testing.T, body []byte, cardinality int64) {
		set, err := (&DeletionVector{Cardinality: cardinality}).decode(body)
		if err != nil {
			return
		}
		const first, rows = 3, 1 << 17
		deleted := make(bitmap, rows/8)
		deleted.mark(set.Bitmap, first, rows)
		if set.Validate() != nil { // too strict for decode, since it also refuses what is only wasteful
			return
		}
		if marked, want := deleted.count(0, rows), set.Rank(first+rows-1)-set.Rank(first-1); marked != int(want) {
			t.Errorf("%d rows are marked, of %d", marked, want)
		}
	})
}
