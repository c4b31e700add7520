package aggregates

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// point is a value that stands for weight rows.
type point struct{ value, weight float64 }

// summary is a bounded stand-in for a group's numbers. Its zero value has no rows.
type summary struct {
	points []point
	total  float64
}

// summariser is one way of keeping summaries.
type summariser interface {
	// update adds row i to summaries[groups[i]]. Without weights, each is 1.
	update(s *summaries, groups []uint32, values, weights []float64)
	merge(s *summaries, into *summary, from summary)
	// quantiles returns a function of the level, for a copy of a summary that has rows.
	quantiles(of summary) func(level float64) float64
}

// summaries is the State of the approximate quantiles.
type summaries struct {
	method  summariser
	levels  levels
	account *memory.Account
	groups  []summary
	random  uint64
	scratch []point
}

// partialSummary is a total and then the points' values and weights, alternating.
var partialSummary = types.ArrayOf(scalar.Float64)

func summarised(method summariser, levels levels) Bound {
	return Bound{Type: levels.result, Partial: partialSummary, New: func(account *memory.Account) State {
		return &summaries{method: method, levels: levels, account: account}
	}}
}

// charged appends, and charges any growth to the account.
func charged[T any](account *memory.Account, items []T, more ...T) []T {
	grown := items
	if needed := len(items) + len(more); needed > cap(items) && len(items) > 1 && needed < reservoirSize/4 {
		grown = slices.Grow(items, 3*len(items)) // many small groups would otherwise spend their time moving
	}
	grown = append(grown, more...)
	if cap(grown) != cap(items) {
		account.Charge((cap(grown) - cap(items)) * int(unsafe.Sizeof(more[0])))
	}
	return grown
}

func (s *summaries) Resize(groups int) {
	s.groups = charged(s.account, s.groups, make([]summary, max(groups-len(s.groups), 0))...)
}

func (s *summaries) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	var weights []float64
	if len(args) > 1 {
		weights = scalar.Numbers[float64](a, args[1])
	}
	s.method.update(s, groups.Each(a), scalar.Numbers[float64](a, args[0]), weights)
	return nil
}

func (s *summaries) Export(a *vector.Arena, groups []uint32) *vector.Vector {
	size := 0
	for _, group := range groups {
		size += 1 + 2*len(s.groups[group].points)
	}
	numbers, offsets := vector.Alloc[float64](a, size)[:0], vector.Zeros[uint32](a, len(groups)+1)
	for i, group := range groups {
		numbers = append(append(numbers, s.groups[group].total), memory.Cast[float64](s.groups[group].points)...)
		offsets[i+1] = uint32(len(numbers))
	}
	return vector.NewList(a, partialSummary, offsets, vector.Of(scalar.Float64, numbers...))
}

func (s *summaries) Merge(_ *vector.Arena, groups []uint32, partial *vector.Vector) error {
	numbers := vector.Values[float64](partial.Children[0])
	for row, group := range groups {
		if from, to := scalar.Span(partial, row); from < to { // an outer join's default is empty
			s.method.merge(s, &s.groups[group], summary{memory.Cast[point](numbers[from+1 : to]), numbers[from]})
		}
	}
	return nil
}

func (s *summaries) Result(_ *vector.Arena, groups []uint32) (*vector.Vector, error) {
	out := vector.NewBuilder(s.levels.result, nil)
	var points []point
	for _, group := range groups {
		quantile := func(float64) float64 { return math.NaN() }
		if points = append(points[:0], s.groups[group].points...); len(points) > 0 {
			quantile = s.method.quantiles(summary{points, s.groups[group].total})
		}
		s.levels.each(out, func(out *vector.Builder, level float64) { appendFloat(out, quantile(level)) })
	}
	return out.Vector(), nil
}

// below returns a pseudo-random number from 0 to n-1.
func (s *summaries) below(n float64) uint64 {
	s.random += 0x9e3779b97f4a7c15
	high, _ := bits.Mul64(mix(s.random), uint64(int64(n)))
	return high
}

func sortPoints(points []point) {
	slices.SortFunc(points, func(x, y point) int { return cmp.Compare(x.value, y.value) })
}

// reservoir keeps a uniform sample, and so is exact up to its size.
type reservoir struct{}

const reservoirSize = 8192

func (reservoir) add(s *summaries, to *summary, value float64) {
	if to.total++; len(to.points) < min(cap(to.points), reservoirSize) {
		to.points = append(to.points, point{value, 1})
	} else if len(to.points) < reservoirSize {
		to.points = charged(s.account, to.points, point{value, 1})
	} else if slot := s.below(to.total); slot < reservoirSize {
		to.points[slot].value = value
	}
}

func (r reservoir) update(s *summaries, groups []uint32, values, _ []float64) {
	for row, value := range values {
		if !math.IsNaN(value) {
			r.add(s, &s.groups[groups[row]], value)
		}
	}
}

func (r reservoir) merge(s *summaries, into *summary, from summary) {
	if from.total > reservoirSize && into.total <= reservoirSize {
		*into, from = summary{charged(s.account, nil, from.points...), from.total}, *into
	}
	if into.total+from.total <= reservoirSize {
		into.points, into.total = charged(s.account, into.points, from.points...), into.total+from.total
		return
	}
	if from.total <= reservoirSize {
		for _, p := range from.points {
			r.add(s, into, p.value)
		}
		return
	}
	into.total += from.total
	for slot, p := range from.points {
		if float64(s.below(into.total)) < from.total {
			into.points[slot] = p
		}
	}
}

func (reservoir) quantiles(of summary) func(float64) float64 {
	values := memory.Cast[float64](of.points)[:len(of.points)]
	for i, p := range of.points {
		values[i] = p.value
	}
	v := vector.Of(scalar.Float64, values...)
	return func(level float64) float64 {
		return interpolate(level*float64(len(values)-1), len(values), func(rank int) float64 { return values[place[float64](v, 0, len(values), rank)] })
	}
}

// digest is a t-digest: neighbouring points merge, more readily the farther they are from both ends.
type digest struct{}

const (
	digestError = 0.01
	// digestSize is when points are merged, which leaves about a thousand at most.
	digestSize = 4096
)

func (d digest) add(s *summaries, to *summary, p point) {
	if math.IsNaN(p.value) || p.weight <= 0 {
		return
	}
	to.points, to.total = charged(s.account, to.points, p), to.total+p.weight
	if len(to.points)%digestSize == 0 {
		s.sortRoughly(to.points)
		d.compress(to)
	}
}

// sortRoughly is a radix sort on the precision of a Float32, which is the digest's own.
func (s *summaries) sortRoughly(points []point) {
	key := func(p point) uint32 {
		bits := math.Float32bits(float32(p.value))
		return bits ^ (uint32(int32(bits)>>31) | 1<<31)
	}
	s.scratch = slices.Grow(s.scratch[:0], len(points))[:len(points)]
	for shift, from, to := 0, points, s.scratch; shift < 32; shift, from, to = shift+8, to, from {
		var starts [257]int
		for _, p := range from {
			starts[key(p)>>shift&255+1]++
		}
		for i := range 256 {
			starts[i+1] += starts[i]
		}
		for _, p := range from {
			digit := key(p) >> shift & 255
			to[starts[digit]] = p
			starts[digit]++
		}
	}
}

// compress merges sorted points.
func (digest) compress(s *summary) {
	kept, before, share := s.points[:1], 0.0, 1/s.total
	for _, next := range s.points[1:] {
		last := &kept[len(kept)-1]
		low, high := (before+last.weight/2)*share, (before+last.weight+next.weight/2)*share
		if room := 4 * digestError * s.total * min(low*(1-low), high*(1-high)); last.weight+next.weight > room || math.IsInf(next.value-last.value, 0) {
			kept, before = append(kept, next), before+last.weight
		} else if last.weight += next.weight; next.value != last.value {
			last.value += (next.value - last.value) * next.weight / last.weight
		}
	}
	s.points = kept
}

func (d digest) update(s *summaries, groups []uint32, values, weights []float64) {
	for row, value := range values {
		p := point{value, 1}
		if weights != nil {
			p.weight = weights[row]
		}
		d.add(s, &s.groups[groups[row]], p)
	}
}

func (d digest) merge(s *summaries, into *summary, from summary) {
	for _, p := range from.points {
		d.add(s, into, p)
	}
}

func (d digest) quantiles(of summary) func(float64) float64 {
	sortPoints(of.points)
	d.compress(&of)
	// spread is how far a point's own value reaches from its middle: a single row is exact.
	spread := func(p point) float64 { return float64(simd.Bit(p.weight == 1)) / 2 }
	return func(level float64) float64 {
		rank, before, previous, previousMiddle := level*of.total, 0.0, of.points[0], 0.0
		for _, p := range of.points {
			middle := before + p.weight/2
			if left, right := previousMiddle+spread(previous), middle-spread(p); middle >= rank && rank <= left {
				return previous.value
			} else if middle >= rank && rank >= right {
				return p.value
			} else if middle >= rank {
				return previous.value + (p.value-previous.value)*(rank-left)/(right-left)
			}
			before, previous, previousMiddle = before+p.weight, p, middle
		}
		return previous.value
	}
}
