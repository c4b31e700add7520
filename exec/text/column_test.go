package text

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
)

func appendRandom(b *vector.Builder, random *rand.Rand) {
	pieces := []string{"a", "plain text", strings.Repeat("long ", 20), "/", `"`, "'", `\`, "\n", "\x00", "\x1f", "é", "\u2028", "\xe2"}
	switch t := b.Type(); {
	case t.Nullable && random.IntN(4) == 0:
		b.AppendDefault()
	case t.Kind == types.Array:
		for range random.IntN(4) {
			appendRandom(b.Child(0), random)
		}
		b.EndNested()
	case t.Kind == types.String:
		var s string
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		b.AppendString(s)
	case t.IsFloat():
		vector.Append(b, math.Copysign(float64(random.Uint32()>>random.IntN(33)), random.Float64()-0.1)/math.Pow10(random.IntN(7)))
	case t.Kind == types.Bool || t.Kind == types.Date:
		b.AppendInt(random.Int64N(2))
	case t.IsDateTime(): // around a change of clocks, and now and then when Amsterdam's was off by seconds
		moment := []int64{1774746000, 1774746000, 1774746000, -1500000000}[random.IntN(4)]
		b.AppendInt((moment-70)*types.Pow10[t.Scale] + random.Int64N(140*types.Pow10[t.Scale]))
	case random.IntN(50) == 0:
		b.AppendInt(math.MinInt64)
	default:
		b.AppendInt(int64(random.Uint64()) >> random.IntN(64))
	}
}

func TestColumnsAgreeWithAppenders(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{
		"Bool", "UInt8", "Nullable(UInt16)", "UInt32", "UInt64", "Int8", "Int32", "Nullable(Int64)", "Date", "DateTime", "Decimal(18, 3)",
		"Nullable(Float64)", "Decimal(9, 7)",
		"DateTime64(9, 'Europe/Amsterdam')", "String", "Nullable(String)", "Array(Nullable(String))", "Array(Array(Int16))", "Array(UInt8)",
	} {
		b := vector.NewBuilder(types.MustParse(name), nil)
		for range 500 {
			appendRandom(b, random)
		}
		flat, scattered := b.Vector(), make([]uint32, 20)
		for i := range scattered {
			scattered[i] = random.Uint32N(500)
		}
		for style := range JSON + 1 {
			column, value := NewWriter(flat.Type, style, Options{}).NewColumn(Options{}.null(style)), NewAppender(flat.Type, style, Options{})
			for _, v := range []*vector.Vector{
				flat, flat.Slice(nil, 3, 5), flat.Take(nil, scattered), vector.NewDictionary(nil, flat, scattered), vector.NewConstant(nil, flat, 30),
			} {
				var want []byte
				for row := range v.Len {
					want = append(value(append(want, '<'), v, row), ">\n"...)
				}
				if got := NewJoiner("<", ">\n").Append(nil, []Cells{column.Write(nil, v)}, v.Len); string(got) != string(want) {
					t.Errorf("%s in style %d:\n%.300q\n%.300q", name, style, got, want)
				}
			}
		}
	}
}
