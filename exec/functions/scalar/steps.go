package scalar

import (
	"math"
	"math/bits"

	"floegate/exec/calendar"
	"floegate/exec/functions"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	windowSteps = 2048
	// quarterHour divides every offset that is in use today.
	quarterHour = 900
)

// stepper answers a block of moments from a table of a function's values, as a dictionary.
type stepper struct {
	t     *types.Type
	zone  *calendar.Zone
	exact functions.Kernel
	// seconds is the length of a step, and ticks the same in the argument's unit.
	seconds, ticks int64
	// table has a value for each of windowSteps steps from the tick start on.
	table *vector.Vector
	start int64
}

// Stepwise speeds up a function of one moment that changes only when the zone's clocks pass a multiple of so many
// seconds. The moments of a block usually lie close together, so each needs just a division to find its step, and what
// follows, such as GROUP BY, gets a dictionary.
func (c *Call) Stepwise(bound Bound, zone *calendar.Zone, seconds int64) Bound {
	t := c.Type(0).NotNull()
	if !t.IsDateTime() || bound.Run == nil {
		return bound
	}
	if !zone.IsUTC() && seconds%quarterHour == 0 {
		seconds = quarterHour
	}
	s := &stepper{t: t, zone: zone, exact: bound.Run, seconds: seconds, ticks: seconds * types.Pow10[t.Scale]}
	// The odd part of a step must be small enough for its reciprocal to be exact over the window.
	if seconds > calendar.SecondsPerDay || s.ticks>>bits.TrailingZeros64(uint64(s.ticks)) >= 1<<25 {
		return bound
	}
	bound.Run = s.run
	return bound
}

func (s *stepper) run(a *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error) {
	if rows < windowSteps/4 || args[0].Nulls != nil {
		return s.exact(a, args, rows)
	}
	ticks := Numbers[int64](a, args[0])
	if !s.cover(simd.MinMax(ticks)) {
		return s.exact(a, args, rows)
	}
	// Doubling the distance keeps the reciprocal within 64 bits even for an odd part of 1.
	twos := bits.TrailingZeros64(uint64(s.ticks)) & 63
	reciprocal, start := math.MaxUint64/uint64(s.ticks>>twos<<1)+1, s.start
	codes := vector.Alloc[uint32](a, rows)[:len(ticks)]
	for i, tick := range ticks {
		step, _ := bits.Mul64(uint64(tick-start)>>twos<<1, reciprocal)
		codes[i] = uint32(step)
	}
	return vector.NewDictionary(a, s.table, codes), nil
}

// cover moves the table's window over a range of ticks, if it can.
func (s *stepper) cover(low, high int64) bool {
	span := windowSteps * s.ticks
	if s.table != nil && low >= s.start && high < s.start+span {
		return true
	}
	start := low - calendar.FloorMod(low, span/2)
	first := start / s.ticks * s.seconds
	if low < 0 || first > math.MaxUint32-windowSteps*s.seconds || high >= start+span || !s.zone.AlignedTo(s.seconds, first, first+windowSteps*s.seconds) {
		return false
	}
	starts := make([]int64, windowSteps)
	for i := range starts {
		starts[i] = start + int64(i)*s.ticks
	}
	table, err := s.exact(nil, Args{Store(nil, s.t, starts)}, windowSteps)
	if err == nil {
		s.table, s.start = table, start
	}
	return err == nil
}
