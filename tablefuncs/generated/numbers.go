package generated

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() { gob.Register(&sequence{}) }

// sequence is Count numbers from First. It is the table, its reader and each of its splits.
type sequence struct {
	Column             string
	First, Count, Step uint64
	Ordered            bool
}

const splitRows = 1 << 20

func countArgs(call source.Call, least int) ([]uint64, error) {
	if len(call.Args) < least || len(call.Args) > 3 {
		return nil, fault.NumberOfArgumentsDoesntMatch.Errorf("a sequence takes %d to 3 arguments", least)
	}
	numbers := []uint64{0, 0, 1}
	for i, arg := range call.Args {
		v := arg.Value
		if v == nil || !v.Type.IsInteger() && !v.Type.IsFloat() || v.IsNull(0) || v.Float(0) < 0 || v.Float(0) != math.Trunc(v.Float(0)) {
			return nil, fault.IllegalTypeOfArgument.Errorf("the arguments of a sequence must be whole numbers, not below 0")
		}
		numbers[i] = uint64(v.Int(0))
	}
	if numbers[2] == 0 {
		return nil, fault.BadArguments.Errorf("the step of a sequence must be positive")
	}
	return numbers, nil
}

func openNumbers(ordered bool) func(context.Context, *query.Context, source.Call) (source.Table, error) {
	return func(_ context.Context, _ *query.Context, call source.Call) (source.Table, error) {
		args, err := countArgs(call, 0)
		if err != nil {
			return nil, err
		}
		first, length, step := args[0], args[1], args[2]
		switch len(call.Args) {
		case 0:
			length = math.MaxUint64
		case 1:
			first, length = 0, first
		}
		return &sequence{"number", first, length/step + min(length%step, 1), step, ordered}, nil
	}
}

func openSeries(_ context.Context, _ *query.Context, call source.Call) (source.Table, error) {
	args, err := countArgs(call, 2)
	if err != nil {
		return nil, err
	}
	series := &sequence{Column: "generate_series", First: args[0], Step: args[2], Ordered: true}
	if args[1] >= args[0] {
		series.Count = (args[1]-args[0])/args[2] + 1
	}
	return series, nil
}

func (s *sequence) String() string { return fmt.Sprintf("%d numbers from %d", s.Count, s.First) }

func (s *sequence) Columns() []source.Column {
	return []source.Column{{Name: s.Column, Type: types.Of(types.UInt64)}}
}

// Traits lets numbers_mt run on a cluster, which makes it a load that needs no storage.
func (s *sequence) Traits() source.Traits {
	return source.Traits{Name: "numbers", Rows: int64(min(max(s.Count, 1), math.MaxInt64)), Ordered: s.Ordered, Distributable: !s.Ordered}
}

func (s *sequence) Plan(context.Context, *query.Context, source.Request) (source.Reader, source.Splits, error) {
	return s, &ranges{whole: s}, nil
}

func (s *sequence) Open(_ context.Context, q *query.Context, job source.Job) (source.Scanner, error) {
	return source.EachSplit{Job: job, Read: func(_ context.Context, split source.Split, emit vector.Emit) error {
		part := split.Work.(*sequence)
		var arena vector.Arena
		defer arena.Release()
		for next, left := part.First, int(part.Count); left > 0; {
			arena.Reset()
			column, values := vector.Make[uint64](&arena, types.Of(types.UInt64), min(left, q.BlockRows()))
			for i := range values {
				values[i], next = next, next+s.Step
			}
			left -= len(values)
			q.Progress.ReadRows.Add(int64(len(values)))
			q.Progress.ReadBytes.Add(8 * int64(len(values)))
			if err := emit(vector.Block{Columns: []*vector.Vector{column}[:job.Outputs], Rows: len(values)}); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// ranges cuts a sequence into splits as they are asked for.
type ranges struct {
	whole *sequence
	taken atomic.Uint64
}

func (r *ranges) Next(context.Context) (source.Split, error) {
	done := r.taken.Add(splitRows) - splitRows
	if done >= r.whole.Count {
		return source.Split{}, io.EOF
	}
	part := &sequence{First: r.whole.First + done*r.whole.Step, Count: min(r.whole.Count-done, splitRows)}
	return source.Split{Rows: int64(part.Count), Work: part}, nil
}

func (r *ranges) Rows() int64 {
	if r.whole.Count > math.MaxInt64 {
		return 0
	}
	return int64(r.whole.Count)
}

func (*ranges) Summary() string { return "" }
