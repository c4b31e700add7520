package aggregates

import (
	"math"
	"math/bits"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// levels are the quantiles asked for, and the type of the answer: one value, or an array of them.
type levels struct {
	values []float64
	result *types.Type
}

func (l levels) each(out *vector.Builder, answer func(out *vector.Builder, level float64)) {
	if l.result.Kind != types.Array {
		answer(out, l.values[0])
		return
	}
	for _, level := range l.values {
		answer(out.Child(0), level)
	}
	out.EndNested()
}

// quantileKind is one way to find quantiles, from which quantileX, quantilesX and medianX follow.
type quantileKind struct {
	suffix, doc string
	args        int
	// float is the result's type for plain numbers, or nil for the argument's own.
	float *types.Type
	bind  func(q *query.Context, l levels, args []*types.Type) (Bound, error)
}

func init() {
	float32Type := types.Of(types.Float32)
	approximate := func(method summariser) func(*query.Context, levels, []*types.Type) (Bound, error) {
		return func(_ *query.Context, l levels, _ []*types.Type) (Bound, error) { return summarised(method, l), nil }
	}
	for _, kind := range []quantileKind{
		{"", "by interpolating in a sample of 8,192 values", 1, scalar.Float64, approximate(reservoir{})},
		{"TDigest", "from a t-digest", 1, float32Type, approximate(digest{})},
		{"TDigestWeighted", "from a t-digest of weighted values", 2, float32Type, approximate(digest{})},
		{"Exact", "exactly, as one of the values", 1, nil, byRank(usualRank)},
		{"ExactHigh", "exactly, taking the higher of two middle values", 1, nil, byRank(usualRank)},
		{"ExactLow", "exactly, taking the lower of two middle values", 1, nil, byRank(func(level, size float64) float64 {
			if level == 0.5 {
				return math.Floor((size - 1) / 2)
			}
			return usualRank(level, size)
		})},
		{"ExactInclusive", "as Excel's PERCENTILE.INC does", 1, scalar.Float64, byRank(inclusiveRank)},
		{"ExactExclusive", "as Excel's PERCENTILE.EXC does", 1, scalar.Float64, byRank(func(level, size float64) float64 { return level*(size+1) - 1 })},
		{"Deterministic", "by interpolating among all values; the second argument is ignored", 2, scalar.Float64, byRank(inclusiveRank)},
		{"ExactWeighted", "exactly, among weighted values", 2, nil, byWeight(false)},
		{"Timing", "among whole milliseconds from 0 to 30,000", 1, float32Type, byWeight(true)},
		{"TimingWeighted", "among weighted milliseconds", 2, float32Type, byWeight(true)},
	} {
		one := Function{Name: "quantile" + kind.suffix, Aliases: []string{"median" + kind.suffix}, MinArgs: kind.args, MaxArgs: kind.args, MaxParams: 1,
			Doc: "Gives the quantile at a level (0.5), " + kind.doc + ".", Bind: kind.binder(false)}
		many := Function{Name: "quantiles" + kind.suffix, MinArgs: kind.args, MaxArgs: kind.args, MaxParams: functions.Many,
			Doc: "Is " + one.Name + " at several levels.", Bind: kind.binder(true)}
		Register(one, many)
	}
}

func (k quantileKind) binder(many bool) func(*query.Context, []*vector.Vector, []*types.Type) (Bound, error) {
	return func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		l := levels{result: args[0]}
		if !isOrdinal(args[0]) || k.args > 1 && !args[1].IsInteger() {
			return Bound{}, illegalArgument(args[len(args)-1])
		}
		for _, param := range params {
			if !param.Type.IsNumber() || !(param.Float(0) >= 0 && param.Float(0) <= 1) {
				return Bound{}, fault.ParameterOutOfBound.Errorf("a level must be from 0 to 1")
			}
			l.values = append(l.values, param.Float(0))
		}
		if k.float != nil && (args[0].IsInteger() || args[0].IsFloat()) {
			l.result = k.float
		}
		if many && l.values == nil {
			return Bound{}, fault.NumberOfArgumentsDoesntMatch.Errorf("at least one level is needed")
		} else if many {
			l.result = types.ArrayOf(l.result)
		} else if l.values == nil {
			l.values = []float64{0.5}
		}
		return k.bind(q, l, args)
	}
}

func usualRank(level, size float64) float64     { return math.Floor(level * size) }
func inclusiveRank(level, size float64) float64 { return level * (size - 1) }

// interpolate gives the value at a rank, from 0, that may lie between two values or beyond them.
func interpolate(rank float64, size int, at func(rank int) float64) float64 {
	whole, share := math.Modf(min(max(rank, 0), float64(size-1)))
	if low := at(int(whole)); share > 0 {
		return low*(1-share) + at(int(whole)+1)*share
	}
	return at(int(whole))
}

// byRank keeps every value, and moves only those that it needs into place.
func byRank(rankOf func(level, size float64) float64) func(*query.Context, levels, []*types.Type) (Bound, error) {
	return func(_ *query.Context, l levels, args []*types.Type) (Bound, error) {
		place := placers[args[0].Layout()]
		return perGroup(l.result, args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
			v := values[0]
			if v.Type.IsFloat() {
				to = place(v, from, to, -1)
			}
			l.each(out, func(out *vector.Builder, level float64) {
				switch rank := min(rankOf(level, float64(to-from)), float64(to-from-1)); {
				case to == from:
					appendFloat(out, math.NaN())
				case rank >= 0 && rank == math.Floor(rank) && out.Type().Layout() == v.Type.Layout():
					out.AppendRow(v, place(v, from, to, int(rank)))
				default:
					appendFloat(out, interpolate(rank, to-from, func(rank int) float64 {
						return v.Float(place(v, from, to, rank)) * math.Pow10(v.Type.Scale)
					}))
				}
			})
		}), nil
	}
}

// placers move the value of a rank among some rows into place, and return its row. For a rank of -1 they move NaNs to
// the end, and return the row of the first.
var placers = [...]func(v *vector.Vector, from, to, rank int) int{
	types.U8: place[uint8], types.U16: place[uint16], types.U32: place[uint32], types.U64: place[uint64],
	types.I8: place[int8], types.I16: place[int16], types.I32: place[int32], types.I64: place[int64],
	types.F32: place[float32], types.F64: place[float64],
	types.I128: func(v *vector.Vector, from, to, rank int) int {
		slices.SortFunc(vector.Values[types.Int128](v)[from:to], types.Int128.Cmp)
		return from + rank
	},
}

func place[T types.Number](v *vector.Vector, from, to, rank int) int {
	values := vector.Values[T](v)[from:to]
	if rank < 0 {
		return from + len(slices.DeleteFunc(values, func(value T) bool { return math.IsNaN(float64(value)) }))
	}
	row := from + rank
	// Quickselect, until the part is small or the pivots have been unlucky.
	for tries := 2 * bits.Len(uint(len(values))); len(values) > 16 && tries > 0; tries-- {
		pivot := pivotFor(values, rank)
		if below := partition(values, pivot); rank < below {
			values = values[:below]
		} else if below > 0 {
			values, rank = values[below:], rank-below
		} else if through := partitionEqual(values, pivot); rank >= through {
			values, rank = values[through:], rank-through
		} else {
			return row
		}
	}
	slices.Sort(values)
	return row
}

// pivotFor returns one of the values. Among many it is one from a sample that lies just on the middle's side of the
// rank, so that little is left after a pass from each side.
func pivotFor[T types.Number](values []T, rank int) T {
	const samples, margin = 256, 12
	if len(values) < 32*samples {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		return max(min(a, b), min(max(a, b), c))
	}
	var sample [samples]T
	for i := range sample {
		sample[i] = values[i*(len(values)/samples)]
	}
	slices.Sort(sample[:])
	at := rank * samples / len(values)
	if at < samples/2 {
		return sample[at+margin]
	}
	return sample[at-margin]
}

// partition moves the values below the pivot to the front without branching, and counts them.
func partition[T types.Number](values []T, pivot T) (count int) {
	for i, value := range values {
		values[i], values[count] = values[count], value
		count += int(simd.Bit(value < pivot))
	}
	return count
}

// partitionEqual does the same for those equal to the pivot.
func partitionEqual[T types.Number](values []T, pivot T) (count int) {
	for i, value := range values {
		values[i], values[count] = values[count], value
		count += int(simd.Bit(value == pivot))
	}
	return count
}

// byWeight counts each distinct value. For timings it first brings the values into range.
func byWeight(timing bool) func(*query.Context, levels, []*types.Type) (Bound, error) {
	return func(_ *query.Context, l levels, args []*types.Type) (Bound, error) {
		t := tally{key: args[0], weighted: len(args) > 1, ordered: true}
		if timing {
			t.key, t.prepare = scalar.Int32, milliseconds
		}
		return t.bound(l.result, func(out *vector.Builder, values *vector.Vector, weights []uint64, from, to int) {
			for from < to && timing && values.Int(from) < 0 {
				from++
			}
			for from < to && values.Type.IsFloat() && math.IsNaN(values.Float(to-1)) {
				to--
			}
			var total uint64
			for _, weight := range weights[from:to] {
				total += weight
			}
			l.each(out, func(out *vector.Builder, level float64) {
				wanted := uint64(math.Ceil(level * float64(total)))
				if timing && !t.weighted && total <= 5670 { // up to which ClickHouse keeps the values themselves
					wanted = min(uint64(level*float64(total))+1, total)
				}
				at := from
				for ; at+1 < to && weights[at] < wanted; at++ {
					wanted -= weights[at]
				}
				switch {
				case from == to:
					appendFloat(out, math.NaN())
				case timing:
					appendFloat(out, values.Float(at))
				default:
					out.AppendRow(values, at)
				}
			})
		}), nil
	}
}

// milliseconds gives -1 for a value that does not count.
func milliseconds(a *vector.Arena, v *vector.Vector) *vector.Vector {
	result, out := vector.Make[int32](a, scalar.Int32, v.Len)
	for row, value := range scalar.Floats(a, v) {
		if out[row] = -1; value >= 0 {
			out[row] = int32(min(value, 30_000))
		}
	}
	return result
}
