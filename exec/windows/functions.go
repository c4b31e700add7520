package windows

import (
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Function is a function that needs a window.
type Function struct {
	Name, Doc        string
	Aliases          []string
	MinArgs, MaxArgs int
	// Result is nil if it is the type of the first argument. A second argument is then an offset, and a third a default.
	Result  *types.Type
	compute func(r *Rows, call plan.WindowCall, args []*vector.Vector) (*vector.Vector, error)
}

var uint64Type, float64Type = types.Of(types.UInt64), types.Of(types.Float64)

// Functions is the registry.
var Functions = []Function{
	{Name: "row_number", Result: uint64Type, compute: rowNumber, Doc: "Numbers the rows of a partition from 1."},
	{Name: "rank", Result: uint64Type, Doc: "Gives the row number of the row's first peer.",
		compute: ranking(func(partition, peers span, _ int) uint64 { return uint64(peers.start - partition.start + 1) })},
	{Name: "dense_rank", Aliases: []string{"denseRank"}, Result: uint64Type, Doc: "Numbers the runs of peers from 1.",
		compute: ranking(func(_, _ span, run int) uint64 { return uint64(run) })},
	{Name: "percent_rank", Aliases: []string{"percentRank"}, Result: float64Type, Doc: "Gives the rank, scaled from 0 to 1.",
		compute: ranking(func(partition, peers span, _ int) float64 {
			return float64(peers.start-partition.start) / float64(max(partition.len()-1, 1))
		})},
	{Name: "cume_dist", Result: float64Type, Doc: "Gives the share of the partition up to the row's last peer.",
		compute: ranking(func(partition, peers span, _ int) float64 {
			return float64(peers.end-partition.start) / float64(partition.len())
		})},
	{Name: "ntile", MinArgs: 1, MaxArgs: 1, Result: uint64Type, compute: ntile,
		Doc: "Divides a partition into that many buckets, numbered from 1."},
	{Name: "lag", MinArgs: 1, MaxArgs: 3, compute: shifted(-1, false), Doc: "Gives a value from an earlier row of the partition."},
	{Name: "lead", MinArgs: 1, MaxArgs: 3, compute: shifted(1, false), Doc: "Gives a value from a later row of the partition."},
	{Name: "lagInFrame", MinArgs: 1, MaxArgs: 3, compute: shifted(-1, true), Doc: "Gives a value from an earlier row of the frame."},
	{Name: "leadInFrame", MinArgs: 1, MaxArgs: 3, compute: shifted(1, true), Doc: "Gives a value from a later row of the frame."},
	{Name: "nonNegativeDerivative", MinArgs: 2, MaxArgs: 3, Result: float64Type, compute: derivative,
		Doc: "Gives a value's rise since the previous row, per second of a moment or per an interval; 0 for a fall."},
	{Name: "nth_value", MinArgs: 2, MaxArgs: 2, compute: nthValue, Doc: "Gives a value from the n-th row of the frame."},
}

// Lookup returns the function of that name, in any letter case, or nil.
func Lookup(name string) *Function {
	for i, f := range Functions {
		if strings.EqualFold(f.Name, name) || slices.Contains(f.Aliases, name) {
			return &Functions[i]
		}
	}
	return nil
}

type computeFunc = func(*Rows, plan.WindowCall, []*vector.Vector) (*vector.Vector, error)

func rowNumber(r *Rows, _ plan.WindowCall, _ []*vector.Vector) (*vector.Vector, error) {
	result, numbers := vector.Make[uint64](r.arena, uint64Type, r.count)
	for i, end := range r.partitions[1:] {
		for row, start := r.partitions[i], r.partitions[i]; row < end; row++ {
			numbers[row] = uint64(row - start + 1)
		}
	}
	return result, nil
}

// ranking gives all peers one value. run counts the runs of peers in the partition from 1.
func ranking[T types.Number](rank func(partition, peers span, run int) T) computeFunc {
	return func(r *Rows, call plan.WindowCall, _ []*vector.Vector) (*vector.Vector, error) {
		result, values := vector.Make[T](r.arena, call.Output.Type, r.count)
		run := 0
		r.eachPeerRun(func(partition, peers span) {
			if run++; peers.start == partition.start {
				run = 1
			}
			for row, value := peers.start, rank(partition, peers, run); row < peers.end; row++ {
				values[row] = value
			}
		})
		return result, nil
	}
}

func ntile(r *Rows, _ plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
	buckets := int(args[0].Int(0))
	if !args[0].Type.IsInteger() || buckets <= 0 {
		return nil, fault.BadArguments.Errorf("the argument of ntile must be a positive integer")
	}
	result, numbers := vector.Make[uint64](r.arena, uint64Type, r.count)
	r.eachPeerRun(func(partition, peers span) {
		size, larger := partition.len()/buckets, partition.len()%buckets
		for row := peers.start; row < peers.end; row++ {
			if at := row - partition.start; at < larger*(size+1) {
				numbers[row] = uint64(at/(size+1) + 1)
			} else {
				numbers[row] = uint64((at-larger)/size + 1)
			}
		}
	})
	return result, nil
}

func derivative(r *Rows, _ plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
	value, moment, per := args[0], args[1], 1.0
	if !value.Type.IsNumber() || !moment.Type.IsDateTime() || value.Type.Nullable || moment.Type.Nullable {
		return nil, fault.BadArguments.Errorf("nonNegativeDerivative takes a number and a moment that are not Nullable")
	}
	if len(args) > 2 {
		seconds := [...]float64{1e-9, 1e-6, 1e-3, 1, 60, 3600, 86400, 7 * 86400}
		if t := args[2].Type; t.Kind != types.Interval || int(t.Unit) >= len(seconds) {
			return nil, fault.BadArguments.Errorf("nonNegativeDerivative takes an interval of weeks or less")
		}
		per = args[2].Float(0) * seconds[args[2].Type.Unit]
	}
	rates := vector.Zeros[float64](r.arena, r.count)
	for i, end := range r.partitions[1:] {
		for row := int(r.partitions[i]) + 1; row < int(end); row++ {
			if elapsed := moment.Float(row) - moment.Float(row-1); elapsed > 0 {
				rates[row] = max((value.Float(row)-value.Float(row-1))/elapsed*per, 0)
			}
		}
	}
	return vector.Of(float64Type, rates...), nil
}

func shifted(direction int64, inFrame bool) computeFunc {
	return func(r *Rows, call plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
		if !inFrame {
			call.Frame = plan.Frame{Start: -plan.Unlimited, End: plan.Unlimited}
		}
		return r.pick(call.Frame, args, 0, func(row, _, offset int64) int64 { return row + direction*offset })
	}
}

func nthValue(r *Rows, call plan.WindowCall, args []*vector.Vector) (*vector.Vector, error) {
	return r.pick(call.Frame, args, 1, func(_, start, offset int64) int64 { return start + offset - 1 })
}

// pick returns the first argument from the row that target names, or the default if that is outside the frame.
func (r *Rows) pick(frame plan.Frame, args []*vector.Vector, leastOffset int64, target func(row, start, offset int64) int64) (*vector.Vector, error) {
	values := vector.NewBuilder(args[0].Type, r.account)
	values.Append(args[0])
	hasDefaults := len(args) > 2
	if hasDefaults {
		values.Append(args[2])
	} else {
		values.AppendDefault()
	}
	starts, ends := r.frames(frame)
	rows := vector.Alloc[uint32](r.arena, r.count)
	var offsets []int64
	if len(args) > 1 {
		offsets = scalar.Numbers[int64](r.arena, args[1])
	}
	for row := range rows {
		offset := int64(1)
		if offsets != nil {
			offset = offsets[row]
		}
		if offset < leastOffset {
			return nil, fault.BadArguments.Errorf("the offset of a window function must be at least %d", leastOffset)
		}
		switch at := target(int64(row), int64(starts[row]), offset); {
		case int64(starts[row]) <= at && at < int64(ends[row]):
			rows[row] = uint32(at)
		case hasDefaults:
			rows[row] = uint32(r.count + row)
		default:
			rows[row] = uint32(r.count)
		}
	}
	return values.Vector().Take(r.arena, rows), nil
}
