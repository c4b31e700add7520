package operators

import (
	"context"

	"floegate/exec/plan"
	"floegate/exec/source"
	"floegate/exec/vector"
)

// Staged is output that is written but not yet published.
type Staged interface {
	Commit(ctx context.Context) error
	Abort()
}

func (x *Executor) write(ctx context.Context, node *plan.Write, into Consumer) error {
	return x.Work(ctx, into, func(_ *Worker, report vector.Emit) error {
		writer, err := node.Sink.Open(ctx, x.Query, report)
		if err != nil {
			return err
		}
		finished := false
		defer func() {
			if !finished {
				writer.Abort()
			}
		}()
		lanes := func(*Worker) (vector.Emit, error) { return writer.Lane() }
		if isFragment := x.Splits != nil; isFragment && source.NumbersRows(node.Sink) {
			x.WholeSplits = true
			lanes = func(w *Worker) (emit vector.Emit, err error) {
				emit, w.OnSplit, err = writer.(source.NumberingWriter).NumberingLane()
				return emit, err
			}
		}
		if err := x.Run(ctx, node.Input, Counting(&x.Query.Progress.PassedRows, lanes)); err != nil {
			return err
		}
		if err := writer.Finish(ctx); err != nil {
			return err
		}
		finished = true
		x.Stage(writer)
		return nil
	})
}

// Stage adds output for Commit to publish.
func (x *Executor) Stage(output Staged) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.staged = append(x.staged, output)
}

// Commit publishes what the plan wrote. If that fails, Abort discards the rest.
func (x *Executor) Commit(ctx context.Context) error {
	for len(x.staged) > 0 {
		if err := x.staged[0].Commit(ctx); err != nil {
			return err
		}
		x.staged = x.staged[1:]
	}
	return nil
}

// Abort discards whatever was written and not committed.
func (x *Executor) Abort() {
	for _, output := range x.staged {
		output.Abort()
	}
	x.staged = nil
}
