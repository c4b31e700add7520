package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// List is the Splits of a table that knows them all at once.
type List struct {
	All []Split
	// Pruned is the summary.
	Pruned string
	taken  atomic.Int64
}

// Next implements Splits.
func (l *List) Next(context.Context) (Split, error) {
	if i := int(l.taken.Add(1)) - 1; i < len(l.All) {
		return l.All[i], nil
	}
	return Split{}, io.EOF
}

// Rows implements Splits.
func (l *List) Rows() (rows int64) {
	for _, split := range l.All {
		rows += split.Rows
	}
	return rows
}

// Summary implements Splits.
func (l *List) Summary() string { return l.Pruned }

// EachSplit is the Scanner of a table that reads one split at a time, with no looking ahead.
type EachSplit struct {
	Job  Job
	Read func(ctx context.Context, split Split, emit vector.Emit) error
}

// Run implements Scanner.
func (s EachSplit) Run(ctx context.Context, out Output) error {
	for {
		split, err := s.Job.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		out.Begin(split.ID)
		if err := s.Read(ctx, split, out.Push); err != nil {
			return err
		}
		if err := out.End(); err != nil {
			return err
		}
	}
}

// Close implements Scanner.
func (EachSplit) Close() {}

// Generated is a table whose rows the initiator computes when they are read, such as a system table.
type Generated struct {
	Name   string
	Fields []types.Field
	// Estimate is the number of rows, or 0.
	Estimate int64
	// Generate emits blocks of any size, with all the fields.
	Generate func(ctx context.Context, q *query.Context, emit vector.Emit) error
}

// InMemory returns a table of the given rows.
func InMemory(name string, fields []types.Field, rows vector.Block) *Generated {
	generate := func(_ context.Context, _ *query.Context, emit vector.Emit) error { return emit(rows) }
	return &Generated{Name: name, Fields: fields, Estimate: int64(rows.Rows), Generate: generate}
}

// Columns implements Table.
func (g *Generated) Columns() []Column {
	columns := make([]Column, len(g.Fields))
	for i, field := range g.Fields {
		columns[i] = Column{Name: field.Name, Type: field.Type}
	}
	return columns
}

// Traits implements Table.
func (g *Generated) Traits() Traits { return Traits{Name: g.Name, Rows: g.Estimate, Ordered: true} }

// Plan implements Table.
func (g *Generated) Plan(context.Context, *query.Context, Request) (Reader, Splits, error) {
	return g, &List{All: []Split{{Rows: g.Estimate, Work: g}}}, nil
}

func (g *Generated) String() string { return fmt.Sprint("table ", g.Name) }

// Open implements Reader.
func (g *Generated) Open(_ context.Context, q *query.Context, job Job) (Scanner, error) {
	positions := make([]int, job.Outputs)
	for i := range positions {
		positions[i] = job.Columns[i].Index
	}
	return EachSplit{job, func(ctx context.Context, _ Split, emit vector.Emit) error {
		return g.Generate(ctx, q, func(block vector.Block) error {
			block = block.Pick(positions)
			q.Progress.ReadRows.Add(int64(block.Rows))
			for _, column := range block.Columns {
				q.Progress.ReadBytes.Add(int64(column.Size()))
			}
			if 0 < block.Rows && block.Rows <= q.BlockRows() {
				return emit(block)
			}
			return block.Split(q.BlockRows(), emit)
		})
	}}, nil
}
