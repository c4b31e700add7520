package windows

import (
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// framer computes any aggregate over frames, using only its ability to merge states in order.
type framer struct {
	*Rows
	bound   aggregates.Bound
	states  *memory.Account
	scratch vector.Arena
	err     error // the first; later steps do nothing
}

func (r *Rows) aggregate(call plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
	bound, err := aggregates.Resolve(r.q, call.Name, call.Params, call.ArgTypes)
	if err != nil {
		return nil, err
	}
	f := &framer{Rows: r, bound: bound, states: r.account.Child()}
	defer f.states.Release()
	defer f.scratch.Release()
	var state aggregates.State
	var groups []uint32 // of each row
	switch frame := call.Frame; {
	case frame.Start == -plan.Unlimited && frame.End == plan.Unlimited:
		groups = vector.Parents(r.arena, r.partitions)
		state = f.stateOfRuns(groups, args)
	case frame.Start == -plan.Unlimited && frame.End == 0:
		if groups = vector.Sequence(r.arena, 0, r.count); !frame.Rows {
			groups = vector.Parents(r.arena, r.peerRuns())
		}
		restarts := vector.Zeros[uint8](r.arena, int(groups[r.count-1])+1)
		for _, first := range r.partitions[:len(r.partitions)-1] {
			restarts[groups[first]] = 1
		}
		starts, start := vector.Alloc[uint32](r.arena, len(restarts)), uint32(0)
		for group, restart := range restarts {
			start = max(start, uint32(group)*uint32(restart))
			starts[group] = start
		}
		if state = f.stateOfRuns(groups, args); !aggregates.Slide(state, starts, vector.Sequence(r.arena, 1, len(starts)+1)) {
			state = f.prefixes(state, restarts)
		}
	default:
		groups = vector.Sequence(r.arena, 0, r.count)
		starts, ends := r.frames(frame)
		if state = f.stateOfRuns(groups, args); !slices.IsSorted(starts) || !slices.IsSorted(ends) || !aggregates.Slide(state, starts, ends) {
			ofRows := state
			state = f.newState(r.count)
			f.addRanges(state, ofRows, r.count, starts, ends, groups)
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	results, err := state.Result(r.arena, vector.Sequence(r.arena, 0, int(groups[r.count-1])+1))
	if err != nil {
		return nil, err
	}
	return results.As(r.arena, bound.Type).Clone().Take(r.arena, groups), nil
}

func (f *framer) newState(groups int) aggregates.State {
	state := f.bound.New(f.states)
	state.Resize(groups)
	return state
}

func (f *framer) stateOfRuns(groups []uint32, args []*vector.Vector) aggregates.State {
	state := f.newState(int(groups[f.count-1]) + 1)
	f.err = state.Update(f.arena, aggregates.Groups{Rows: f.count, IDs: groups}, args)
	return state
}

// moves is a list of merges: state from[i] of one table is appended to state to[i] of another.
type moves struct{ from, to []uint32 }

func (m *moves) add(from, to int) {
	m.from, m.to = append(m.from, uint32(from)), append(m.to, uint32(to))
}

func (f *framer) merge(into, source aggregates.State, m moves) {
	done := 0
	for from := range slices.Chunk(m.from, vector.BlockRows) {
		if f.scratch.Reset(); f.err == nil {
			f.err = into.Merge(&f.scratch, m.to[done:][:len(from)], source.Export(&f.scratch, from))
		}
		if done += len(from); f.err == nil {
			f.err = f.states.Check()
		}
	}
}

// prefixes returns, for each state, the merge of those from the last restart up to it. It solves the problem for
// pairs of states and fills in the rest, so the work is linear and every step is a vectorised merge.
func (f *framer) prefixes(state aggregates.State, restarts []uint8) aggregates.State {
	count := len(restarts)
	if count == 1 {
		return state
	}
	var pairing, earlier, own moves
	pairRestarts := make([]uint8, count/2)
	for pair := range pairRestarts {
		if pairRestarts[pair] = restarts[2*pair] | restarts[2*pair+1]; restarts[2*pair+1] == 0 {
			pairing.add(2*pair, pair)
		}
		pairing.add(2*pair+1, pair)
	}
	pairs := f.newState(count / 2)
	f.merge(pairs, state, pairing)
	for i, restart := range restarts {
		if i%2 == 1 || restart == 0 {
			earlier.add((i-1)/2, i)
		}
		if i%2 == 0 {
			own.add(i, i)
		}
	}
	result := f.newState(count)
	f.merge(result, f.prefixes(pairs, pairRestarts), earlier)
	f.merge(result, state, own)
	return result
}

// addRanges merges states starts[row] to ends[row]-1 of level, in order, into each listed row of result. It takes an
// odd state from either end and leaves the middle to a level of pairs, as in a segment tree.
func (f *framer) addRanges(result, level aggregates.State, count int, starts, ends, rows []uint32) {
	var left, right, pairing moves
	var unfinished []uint32
	for _, row := range rows {
		start, end := int(starts[row]), int(ends[row])
		if start < end && start%2 == 1 {
			left.add(start, int(row))
			start++
		}
		if start < end && end%2 == 1 {
			end--
			right.add(end, int(row))
		}
		if starts[row], ends[row] = uint32(start/2), uint32(end/2); start < end {
			unfinished = append(unfinished, row)
		}
	}
	f.merge(result, level, left)
	if len(unfinished) > 0 {
		for i := range count &^ 1 {
			pairing.add(i, i/2)
		}
		pairs := f.newState(count / 2)
		f.merge(pairs, level, pairing)
		f.addRanges(result, pairs, count/2, starts, ends, unfinished)
	}
	f.merge(result, level, right)
}
