package aggregates

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// These functions take a time and then conditions.
func init() {
	Register(
		Function{Name: "windowFunnel", MinArgs: 2, MaxArgs: 33, MaxParams: 4, Bind: binder(bindFunnel).withQuery,
			Doc: "Counts how many conditions became true in order, within a window of the first argument's time."},
		Function{Name: "sequenceMatch", MinArgs: 2, MaxArgs: 33, MaxParams: 1, Bind: bindSequence(false).withQuery,
			Doc: "Tells whether the events follow a pattern of (?N), ., .* and (?t<seconds)."},
		Function{Name: "sequenceCount", MinArgs: 2, MaxArgs: 33, MaxParams: 1, Bind: bindSequence(true).withQuery,
			Doc: "Counts the chains of events that follow such a pattern, without overlap."},
	)
}

func checkEvents(args []*types.Type) error {
	for i, t := range args {
		if i == 0 && !t.IsUnsigned() && t.Kind != types.Date && t.Kind != types.DateTime || i > 0 && !isCondition(t) {
			return illegalArgument(t)
		}
	}
	return nil
}

// funnel holds the options of windowFunnel.
type funnel struct {
	window                               int64
	deduplicated, ordered, strictlyLater bool
}

func bindFunnel(params []*vector.Vector, args []*types.Type) (Bound, error) {
	if len(params) == 0 || !params[0].Type.IsUnsigned() {
		return Bound{}, fault.NumberOfArgumentsDoesntMatch.Errorf("the first parameter must be the window, an unsigned integer")
	}
	f := funnel{window: int64(min(params[0].Float(0), 1<<62))}
	options := map[string]*bool{"strict_deduplication": &f.deduplicated, "strict_order": &f.ordered, "strict_increase": &f.strictlyLater}
	for _, param := range params[1:] {
		if !param.Type.IsString() || options[param.Text(0)] == nil {
			return Bound{}, fault.BadArguments.Errorf("the options are strict_deduplication, strict_order and strict_increase")
		}
		*options[param.Text(0)] = true
	}
	return perGroup(scalar.UInt8, args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
		out.AppendInt(int64(f.depth(f.events(values, from, to), len(values)-1)))
	}), checkEvents(args)
}

// event is a step, from 0, that was taken at a time. A row that meets no condition is step -1.
type event struct {
	time int64
	step int
}

func (f funnel) events(values []*vector.Vector, from, to int) (events []event) {
	for row := from; row < to; row++ {
		before := len(events)
		for step, condition := range values[1:] {
			if condition.Data[row] != 0 {
				events = append(events, event{values[0].Int(row), step})
			}
		}
		if f.ordered && len(events) == before {
			events = append(events, event{values[0].Int(row), -1})
		}
	}
	slices.SortFunc(events, func(x, y event) int { return cmp.Or(cmp.Compare(x.time, y.time), x.step-y.step) })
	return events
}

func (f funnel) depth(events []event, steps int) (depth int) {
	var chains [32]struct{ start, latest int64 } // the newest chain to have reached each step
	for i, e := range events {
		switch {
		case e.step == 0:
			chains[0].start, chains[0].latest, depth = e.time, e.time, max(depth, 1)
		case f.deduplicated && e.step > 0 && e.step < depth:
			return min(events[i-1].step+1, depth)
		case f.ordered && depth > 0 && (e.step < 0 || e.step > depth):
			return depth
		case e.step < 0 || e.step > depth:
		case e.time-chains[e.step-1].start <= f.window && (!f.strictlyLater || chains[e.step-1].latest < e.time):
			chains[e.step].start, chains[e.step].latest, depth = chains[e.step-1].start, e.time, max(depth, e.step+1)
			if depth == steps {
				return depth
			}
		}
	}
	return depth
}

// chainStep is one event of a pattern.
type chainStep struct {
	// conditions has a bit for each condition that will do.
	conditions uint32
	// skips allows other events before this one, which must come between least and most after the last one matched.
	skips       bool
	least, most int64
}

func parseChain(pattern string, conditions int) (steps []chainStep, ok bool) {
	fresh := chainStep{most: 1 << 62}
	for next := fresh; pattern != ""; {
		term, rest, closed := strings.Cut(pattern, ")")
		digits := strings.TrimLeft(term, "(?t<=>")
		n, err := strconv.ParseInt(digits, 10, 62)
		switch relation := strings.TrimSuffix(term, digits); {
		case strings.HasPrefix(pattern, ".*"):
			next.skips, rest = true, pattern[2:]
		case pattern[0] == '.':
			next.conditions, rest = 1<<32-1, pattern[1:]
		case !closed || err != nil:
			return nil, false
		case relation == "(?" && 1 <= n && n <= int64(conditions):
			next.conditions = 1 << (n - 1)
		default:
			bounds, known := map[string][2]int64{
				"(?t<": {0, n - 1}, "(?t<=": {0, n}, "(?t==": {n, n}, "(?t>=": {n, fresh.most}, "(?t>": {n + 1, fresh.most},
			}[relation]
			if next.skips, next.least, next.most = true, bounds[0], bounds[1]; !known {
				return nil, false
			}
		}
		if pattern = rest; next.conditions != 0 {
			steps, next = append(steps, next), fresh
		}
	}
	return steps, len(steps) > 0
}

// countChains scans events in order of time. For each step it keeps the times at which a chain has got that far.
func countChains(steps []chainStep, times []int64, events []uint32) (count int64) {
	reached := make([][]int64, len(steps))
	for i, event := range events {
		for s, step := range slices.Backward(steps) {
			continues := s == 0
			if s > 0 {
				at, _ := slices.BinarySearch(reached[s-1], times[i]-step.most)
				if continues = at < len(reached[s-1]) && reached[s-1][at] <= times[i]-step.least; !step.skips {
					reached[s-1] = reached[s-1][:0]
				}
			}
			if continues && event&step.conditions != 0 {
				reached[s] = append(reached[s], times[i])
			}
		}
		if len(reached[len(steps)-1]) > 0 {
			clear(reached)
			count++
		}
	}
	return count
}

func bindSequence(counts bool) binder {
	return func(params []*vector.Vector, args []*types.Type) (Bound, error) {
		if len(params) == 0 || !params[0].Type.IsString() {
			return Bound{}, fault.NumberOfArgumentsDoesntMatch.Errorf("the parameter must be a pattern")
		}
		steps, ok := parseChain(params[0].Text(0), len(args)-1)
		if !ok {
			return Bound{}, fault.SyntaxError.Errorf("a pattern is made of (?N) for a condition, ., .* and (?t<seconds)")
		}
		result := scalar.UInt8
		if counts {
			result = scalar.UInt64
		}
		return perGroup(result, args, func(out *vector.Builder, values []*vector.Vector, from, to int) {
			var times []int64
			var events []uint32
			for _, row := range sortedRows(vector.Sequence(nil, from, to), values[0]) {
				var event uint32
				for i, condition := range values[1:] {
					event |= uint32(simd.Bit(condition.Data[row] != 0)) << i
				}
				if event != 0 {
					times, events = append(times, values[0].Int(int(row))), append(events, event)
				}
			}
			if count := countChains(steps, times, events); counts {
				out.AppendInt(count)
			} else {
				out.AppendInt(min(count, 1))
			}
		}), checkEvents(args)
	}
}
