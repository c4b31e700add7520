package operators

import (
	"context"
	"math"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// filler works a row at a time, since each added row depends on the one before.
type filler struct {
	*plan.Fill
	key         int
	prefix      []int
	step        *expr.Program
	interpolate map[int]*expr.Program
	out         *vector.BlockBuilder
	blank       vector.Block
	blockRows   int
	emit        vector.Emit

	run        vector.Block   // the prefix of the current run
	previous   vector.Block   // the last row of the run, or defaults
	next       *vector.Vector // the next value to add, once known
	overflowed bool           // next has reached the end of its type
}

func (x *Executor) fill(ctx context.Context, node *plan.Fill, into Consumer) (err error) {
	columns := node.Columns()
	f := filler{
		Fill: node, key: expr.Position(columns, node.Key.ID), prefix: plan.Positions(columns, node.Prefix), next: node.From,
		interpolate: map[int]*expr.Program{}, out: newBlockBuilder(columns, nil), blockRows: x.Query.BlockRows(),
	}
	if f.step, err = expr.Compile(x.Query, []expr.Column{node.Key.Column}, node.Next); err != nil {
		return err
	}
	for _, column := range columns {
		f.blank.Columns = append(f.blank.Columns, vector.Default(column.Type))
	}
	f.blank.Rows = 1
	f.previous = f.blank
	for id, e := range node.Interpolate {
		if f.interpolate[expr.Position(columns, id)], err = expr.Compile(x.Query, columns, e); err != nil {
			return err
		}
	}
	return x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error {
		f.emit = emit
		if err := x.Run(ctx, node.Input, Serialized(f.add)); err != nil {
			return err
		}
		if f.run.Rows > 0 || len(f.prefix) == 0 {
			if err := f.fillBefore(f.To); err != nil {
				return err
			}
		}
		return emit(f.out.Block())
	})
}

func (f *filler) add(block vector.Block) error {
	for i := range block.Rows {
		row := block.Slice(nil, i, i+1).Clone()
		if prefix := row.Pick(f.prefix); f.run.Rows == 0 || !sameRow(prefix, 0, f.run, 0) {
			if f.run.Rows > 0 {
				if err := f.fillBefore(f.To); err != nil {
					return err
				}
			}
			f.run, f.previous, f.next, f.overflowed = prefix, f.blank, f.From, false
		}
		if err := f.reach(row.Columns[f.key]); err != nil {
			return err
		}
		if err := f.put(row); err != nil {
			return err
		}
	}
	return nil
}

// reach adds the rows that are missing before an original one with this key.
func (f *filler) reach(value *vector.Vector) error {
	if value.IsNull(0) || value.Type.IsFloat() && math.IsNaN(value.Float(0)) {
		if f.Key.NullsFirst {
			return nil
		}
		return f.fillBefore(f.To)
	}
	if f.next == nil {
		f.next = value
	}
	if err := f.fillBefore(value); err != nil || f.before(value, f.next) || f.before(f.next, value) {
		return err
	}
	return f.advance()
}

func (f *filler) before(a, b *vector.Vector) bool {
	order := vector.Compare(a, 0, b, 0)
	return order != 0 && (order > 0) == f.Key.Descending
}

func (f *filler) advance() error {
	stepped, err := f.step.Run(nil, vector.Block{Columns: []*vector.Vector{f.next}, Rows: 1})
	if err != nil {
		return err
	}
	f.overflowed = f.overflowed || !f.before(f.next, stepped.Columns[0])
	f.next = stepped.Columns[0].Clone()
	return nil
}

func (f *filler) fillBefore(limit *vector.Vector) error {
	for limit != nil && !f.overflowed && f.next != nil && f.before(f.next, limit) && (f.To == nil || f.before(f.next, f.To)) {
		row := vector.Block{Columns: slices.Clone(f.blank.Columns), Rows: 1}
		for i, program := range f.interpolate {
			computed, err := program.Run(nil, f.previous)
			if err != nil {
				return err
			}
			row.Columns[i] = computed.Columns[0].Clone()
		}
		for i, position := range f.prefix {
			row.Columns[position] = f.run.Columns[i]
		}
		row.Columns[f.key] = f.next
		if err := f.put(row); err != nil {
			return err
		}
		if err := f.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) put(row vector.Block) error {
	f.previous = row
	if f.out.Append(row); f.out.Rows < f.blockRows {
		return nil
	}
	defer f.out.Reset()
	return f.emit(f.out.Block())
}
