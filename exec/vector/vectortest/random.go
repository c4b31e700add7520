// Package vectortest makes random columns for property tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strings"

	"floegate/exec/types"
	"floegate/exec/vector"
)

var typeNames = []string{
	"UInt8", "Int16", "Int32", "UInt32", "Int64", "UInt64", "Float32", "Float64", "String", "String", "Decimal(30, 2)",
	"Nullable(Int8)", "Nullable(Int64)", "Nullable(Float64)", "Nullable(String)", "Nullable(Decimal(30, 2))",
	"Array(Nullable(Int8))", "Tuple(UInt8, String)", "Map(String, Array(UInt8))",
}

// Type returns a type of any layout.
func Type(r *rand.Rand) *types.Type { return types.MustParse(typeNames[r.IntN(len(typeNames))]) }

// Block returns columns in random encodings, whose values repeat often and include the extremes.
func Block(r *rand.Rand, columns []*types.Type, rows int) vector.Block {
	block := vector.Block{Rows: rows}
	for _, t := range columns {
		spread := []int64{3, 40, 100_000, math.MaxInt64}[r.IntN(4)]
		flat := func(count int) *vector.Vector {
			b := vector.NewBuilder(t, nil)
			for range count {
				appendValue(r, b, spread)
			}
			return b.Vector()
		}
		var column *vector.Vector
		switch r.IntN(6) {
		case 0:
			column = vector.NewConstant(nil, flat(1), rows)
		case 1, 2:
			base, codes := flat(1+r.IntN(50)), make([]uint32, rows)
			for i := range codes {
				codes[i] = r.Uint32N(uint32(base.Len))
			}
			column = vector.NewDictionary(nil, base, codes)
		default:
			column = flat(rows)
		}
		block.Columns = append(block.Columns, column)
	}
	return block
}

func appendValue(r *rand.Rand, b *vector.Builder, spread int64) {
	n := r.Int64N(spread) - spread/3
	if spread > 1000 && r.IntN(50) == 0 {
		n = []int64{math.MinInt64, math.MaxInt64, 0, -1}[r.IntN(4)]
	}
	float := float64(n) / 2
	if r.IntN(20) == 0 {
		float = []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[r.IntN(4)]
	}
	switch t := b.Type(); {
	case t.Nullable && r.IntN(5) == 0:
		b.AppendDefault()
	case t.Kind == types.Float32:
		vector.Append(b, float32(float))
	case t.Kind == types.Float64:
		vector.Append(b, float)
	case t.Kind == types.String:
		b.AppendString(strings.Repeat("a", int(n>>1&3*7)) + string([]byte{byte(n >> 8), byte(n >> 16)}[:n&1*2]))
	case t.Kind == types.Tuple:
		for i := range t.Elems {
			appendValue(r, b.Child(i), spread)
		}
		b.EndNested()
	case t.IsContainer():
		for range r.IntN(3) {
			appendValue(r, b.Child(0), 3)
		}
		b.EndNested()
	default:
		b.AppendInt(n)
	}
}
