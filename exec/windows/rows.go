// Package windows computes window functions, and aggregates over frames, for rows that are already sorted.
package windows

import (
	"math"
	"sort"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Rows is one or more whole partitions.
type Rows struct {
	q       *query.Context
	arena   *vector.Arena
	account *memory.Account
	count   int
	orderBy []sorting.Key
	// partitions and peers hold the first row of each run, and then count. Peers are equal in ORDER BY too.
	partitions, peers []uint32
}

// NewRows takes the first row of each partition, and then the number of rows. Results live in the arena.
func NewRows(q *query.Context, a *vector.Arena, account *memory.Account, partitions []uint32, orderBy []sorting.Key) *Rows {
	return &Rows{q: q, arena: a, account: account, count: int(partitions[len(partitions)-1]), orderBy: orderBy, partitions: partitions}
}

// Split divides runs of rows, given as for NewRows, wherever a key changes.
func Split(a *vector.Arena, runs []uint32, keys []sorting.Key) []uint32 {
	count := int(runs[len(runs)-1])
	startsRun := vector.Zeros[uint8](a, count+1)
	for _, row := range runs {
		startsRun[row] = 1
	}
	for _, key := range keys {
		if v := key.Values; v.Type.Layout().IsInteger() && v.Nulls == nil {
			words := hashing.Words(a, v)
			for row := 1; row < count; row++ {
				startsRun[row] |= simd.Bit(words[row-1] != words[row])
			}
			continue
		}
		compare := vector.Comparator(key.Values, key.Values)
		for row := 1; row < count; row++ {
			startsRun[row] |= simd.Bit(compare(row-1, row) != 0)
		}
	}
	return vector.Select(a, startsRun)
}

func (r *Rows) peerRuns() []uint32 {
	if r.peers == nil {
		r.peers = Split(r.arena, r.partitions, r.orderBy)
	}
	return r.peers
}

// span is the rows from start up to end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// eachPeerRun visits every run of peers, with its partition.
func (r *Rows) eachPeerRun(visit func(partition, peers span)) {
	runs, p := r.peerRuns(), 0
	for i, end := range runs[1:] {
		if runs[i] == r.partitions[p+1] {
			p++
		}
		visit(span{int(r.partitions[p]), int(r.partitions[p+1])}, span{int(runs[i]), int(end)})
	}
}

// frames returns where each row's frame starts and ends.
func (r *Rows) frames(frame plan.Frame) (starts, ends []uint32) {
	starts, ends = vector.Alloc[uint32](r.arena, r.count), vector.Alloc[uint32](r.arena, r.count)
	if frame.Rows || frame.Start == -plan.Unlimited && frame.End == plan.Unlimited {
		for i, next := range r.partitions[1:] {
			low, high := int64(r.partitions[i]), int64(next)
			for row := low; row < high; row++ {
				start := min(max(row+frame.Start, low), high)
				starts[row], ends[row] = uint32(start), uint32(min(max(row+frame.End+1, start), high))
			}
		}
		return starts, ends
	}
	r.eachPeerRun(func(partition, peers span) {
		// edge returns the first row at that offset from row, or with past the first beyond it.
		edge := func(row int, offset int64, past int) int {
			switch {
			case offset == plan.Unlimited || offset == -plan.Unlimited:
				return min(max(row+int(offset)+past, partition.start), partition.end)
			case offset == 0 || r.orderBy[0].Values.IsNull(row):
				return [...]int{peers.start, peers.end}[past]
			}
			return partition.start + sort.Search(partition.len(), func(i int) bool {
				return r.compareShifted(partition.start+i, row, offset) >= past
			})
		}
		for row := peers.start; row < peers.end; row++ {
			start := edge(row, frame.Start, 0)
			starts[row], ends[row] = uint32(start), uint32(max(start, edge(row, frame.End, 1)))
		}
	})
	return starts, ends
}

// compareShifted orders row i against the value that lies offset further along the order than row j's.
func (r *Rows) compareShifted(i, j int, offset int64) int {
	key := r.orderBy[0]
	v, direction := key.Values, 1-2*int(simd.Bit(key.Descending))
	switch {
	case v.IsNull(i) || v.Type.IsFloat() && math.IsNaN(v.Float(i)-v.Float(j)):
		return sorting.Compare(r.orderBy, i, r.orderBy, j)
	case v.Type.IsFloat():
		shifted := v.Float(j) + float64(direction)*float64(offset)
		return direction * (int(simd.Bit(v.Float(i) > shifted)) - int(simd.Bit(v.Float(i) < shifted)))
	}
	return direction * v.Int128(i).Cmp(v.Int128(j).Add(types.Int128Of(int64(direction)*offset)))
}

// Compute returns a call's value for each row, given its flat arguments.
func (r *Rows) Compute(call plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
	if f := Lookup(call.Name); f != nil {
		result, err := f.compute(r, call, args)
		if err != nil {
			return nil, err
		}
		return result.As(r.arena, call.Output.Type), nil
	}
	return r.aggregate(call, args)
}
