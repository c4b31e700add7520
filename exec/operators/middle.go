package operators

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// middleLane holds one worker's rows, and a sample of their keys in which each stands for stride of them.
type middleLane struct {
	rows, middle *Spool
	sample       *vector.Builder
	stride       int
	// These count the rows up to each bound.
	counts [2]int64
}

// The lanes of all nodes together keep up to mostSampled keys, which place a rank to within a percent or two of the rows.
const firstStride, mostSampled, leastInLane = 64, 1 << 15, 16

// RunMiddle runs a node of which only a page of the sorted rows is wanted, and leaves out most of the others. It returns
// how many of those, on all the nodes that it polls, come before the page. Samples choose the bounds and counts confirm
// them, so a bad sample only costs time.
func (x *Executor) RunMiddle(ctx context.Context, input plan.Node, page plan.Page, nodes int, poll Poll, into Consumer) (skipped int64, _ error) {
	columns := input.Columns()
	key := expr.Position(columns, page.Key.ID)
	var workers lanes[*middleLane]
	defer func() {
		for _, l := range workers.all {
			l.rows.Close()
			l.middle.Close()
		}
	}()
	err := x.Run(ctx, input, func(*Worker) (vector.Emit, error) {
		spools := 2 * x.Query.Threads()
		l := workers.add(&middleLane{rows: x.NewSpool(columns, spools), middle: x.NewSpool(columns, spools), sample: vector.NewBuilder(page.Key.Type, nil), stride: firstStride})
		return func(block vector.Block) error {
			l.addSample(block.Columns[key], max(mostSampled/nodes/x.Query.Threads(), leastInLane))
			return l.rows.Add(block)
		}, nil
	})
	if err != nil {
		return 0, err
	}
	bounds, err := x.boundsOf(page, workers.all, poll)
	if err == nil {
		err = x.each(ctx, len(workers.all), func(i int) error { return workers.all[i].divide(ctx, x, columns, bounds) })
	}
	if err != nil {
		return 0, err
	}
	var counts [][2]int64
	var all, middles []*Spool
	for _, l := range workers.all {
		counts, all, middles = append(counts, l.counts), append(all, l.rows), append(middles, l.middle)
	}
	polled, err := poll(append([]byte{}, memory.Cast[byte](counts)...))
	if err != nil {
		return 0, err
	}
	var reached int64
	for _, count := range memory.Cast[[2]int64](polled) {
		skipped, reached = skipped+count[0], reached+count[1]
	}
	if skipped > page.Offset || bounds[1] != nil && reached < page.End() {
		return 0, x.DrainSpools(ctx, all, into)
	}
	return skipped, x.DrainSpools(ctx, middles, into)
}

func (l *middleLane) addSample(keys *vector.Vector, most int) {
	l.sample.AppendRows(keys, oneInEach(l.stride, keys.Len))
	const usualKey = 64
	for sample := l.sample.Vector(); sample.Len > most || len(sample.Data) > most*usualKey; sample = l.sample.Vector() {
		l.sample, l.stride = vector.NewBuilder(sample.Type, nil), 2*l.stride
		l.sample.AppendRows(sample, oneInEach(2, sample.Len))
	}
}

// oneInEach chooses at random one of every stride rows.
func oneInEach(stride, rows int) []uint32 {
	chosen := make([]uint32, 0, rows/stride+1)
	for from := 0; from < rows; from += stride {
		if row := from + rand.IntN(stride); row < rows {
			chosen = append(chosen, uint32(row))
		}
	}
	return chosen
}

// boundsOf returns the conditions that a row is well before the page, and not well after it. Either may be nil.
// They are the same on every node.
func (x *Executor) boundsOf(page plan.Page, workers []*middleLane, poll Poll) (bounds [2]*expr.Expr, err error) {
	codec, encoded := vector.Codec{Types: []*types.Type{page.Key.Type, types.Of(types.Int64)}}, []byte{}
	for _, l := range workers {
		weights := vector.NewConstant(nil, vector.Of(codec.Types[1], int64(l.stride)), l.sample.Len())
		encoded = codec.Encode(nil, encoded, vector.Block{Columns: []*vector.Vector{l.sample.Vector(), weights}, Rows: weights.Len})
	}
	if encoded, err = poll(encoded); err != nil {
		return bounds, err
	}
	account := x.Query.Memory.Child()
	defer account.Release()
	samples := vector.NewBlockBuilder(codec.Types, account)
	var arena vector.Arena
	defer arena.Release()
	if err := codec.Each(&arena, encoded, func(block vector.Block) error { samples.Append(block); return nil }); err != nil {
		return bounds, err
	}
	keys, weights := samples.Columns[0].Vector(), vector.Values[int64](samples.Columns[1].Vector())
	var variance, rank int64
	for _, weight := range weights {
		variance += weight * weight / 4
	}
	margin := 5 * int64(math.Sqrt(float64(variance))+1)
	order := sorting.Order(account, []sorting.Key{{Values: keys, Descending: page.Key.Descending, NullsFirst: page.Key.NullsFirst}}, 0, keys.Len, 1)
	for _, row := range order {
		for side, wanted := range []int64{page.Offset - margin, page.End() + margin} {
			if err == nil && rank < wanted && wanted <= rank+weights[row] {
				bounds[side], err = reaches(x.Query, page.Key, keys.Slice(nil, int(row), int(row)+1))
			}
		}
		rank += weights[row]
	}
	return bounds, err
}

// divide counts the rows up to each bound, and copies those between them.
func (l *middleLane) divide(ctx context.Context, x *Executor, columns []expr.Column, bounds [2]*expr.Expr) (err error) {
	var programs [2]*expr.Program
	for side, bound := range bounds {
		if bound != nil && err == nil {
			programs[side], err = expr.Compile(x.Query, columns, bound)
		}
	}
	if err != nil {
		return err
	}
	var arena vector.Arena
	defer arena.Release()
	return l.rows.Peek(func(block vector.Block) (err error) {
		arena.Reset()
		var masks [2][]uint8
		for side, program := range programs {
			if program == nil {
				masks[side] = vector.Alloc[uint8](&arena, block.Rows)
				simd.Fill(masks[side], uint8(side))
			} else if masks[side], err = program.Mask(&arena, block); err != nil {
				return err
			}
			l.counts[side] += int64(simd.Count(masks[side]))
		}
		simd.AndNot(masks[1], masks[1], masks[0])
		return cmp.Or(x.check(ctx), l.middle.Add(block.Take(&arena, vector.Select(&arena, masks[1]))))
	})
}
