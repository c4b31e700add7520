package operators

import (
	"context"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
)

func (x *Executor) scan(ctx context.Context, node *plan.Scan, into Consumer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	x.mu.Lock()
	job := source.Job{Request: node.Request, WholeSplits: x.WholeSplits, Runtime: x.runtime[node]}
	x.mu.Unlock()
	reader, finished := node.Reader, func() {}
	if reader != nil {
		supply := x.Splits(node.Number)
		job.Next, finished = supply.Next, supply.Finished
	} else {
		var err error
		if reader, job.Next, err = PlanScan(ctx, x.Query, node); err != nil {
			return err
		}
	}
	scanner, err := reader.Open(ctx, x.Query, job)
	if err != nil {
		return err
	}
	defer scanner.Close()
	defer cancel()
	workers := x.Query.Threads()
	if node.Traits.Ordered {
		workers = 1
	}
	return x.parallel(ctx, workers, into, func(ctx context.Context, w *Worker, emit vector.Emit) error {
		return scanner.Run(ctx, scanOutput{w, emit, finished})
	})
}

// PlanScan asks a scan's table for its splits. Taking them numbers them, and keeps the query's expected rows current.
func PlanScan(ctx context.Context, q *query.Context, node *plan.Scan) (source.Reader, func(context.Context) (source.Split, error), error) {
	reader, splits, err := node.Table.Plan(ctx, q, node.Request)
	var taken, announced atomic.Int64
	return reader, func(ctx context.Context) (source.Split, error) {
		split, err := splits.Next(ctx)
		id := taken.Add(1) - 1
		if split.ID = int(id); id&(id-1) == 0 || err != nil {
			rows := splits.Rows()
			q.Progress.TotalRows.Add(rows - announced.Swap(rows))
		}
		return split, err
	}, err
}

type scanOutput struct {
	*Worker
	emit     vector.Emit
	finished func()
}

func (o scanOutput) Push(block vector.Block) error { return o.emit(block) }

func (o scanOutput) Begin(split int) {
	if o.OnSplit != nil {
		o.OnSplit(split)
	}
}

func (o scanOutput) End() error {
	if o.finished(); o.AfterSplit == nil {
		return nil
	}
	return o.AfterSplit()
}

// runtimeFilter attaches a filter to the scan that a column comes from, and returns the column as the scan knows it.
// It returns nil if dropping rows there could change the other rows that node produces.
func (x *Executor) runtimeFilter(node plan.Node, column expr.Column) (*source.RuntimeFilter, expr.Column) {
	scan, column := plan.Origin(node, column)
	if scan == nil {
		return nil, column
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.runtime == nil {
		x.runtime = map[*plan.Scan][]*source.RuntimeFilter{}
	}
	filter := new(source.RuntimeFilter)
	x.runtime[scan] = append(x.runtime[scan], filter)
	return filter, column
}
