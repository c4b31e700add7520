package operators

import (
	"context"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

func (x *Executor) filter(ctx context.Context, node *plan.Filter, into Consumer) error {
	input := node.Input.Columns()
	kept := plan.Positions(input, node.Columns())
	return x.Run(ctx, node.Input, func(w *Worker) (vector.Emit, error) {
		conditions, err := compileConditions(x.Query, input, node.Conditions)
		if err != nil {
			return nil, err
		}
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			rows, err := conditions.rowsMeeting(arena, block)
			if err != nil || len(rows) == 0 {
				return err
			}
			return emit(subset(arena, block.Pick(kept), rows))
		}, err
	})
}

// subset returns the given rows, which are distinct and in order.
func subset(a *vector.Arena, block vector.Block, rows []uint32) vector.Block {
	if len(rows) == block.Rows {
		return block
	}
	return block.Take(a, rows)
}

type conditions []condition

type condition struct {
	reads   []int
	program *expr.Program
}

func compileConditions(q *query.Context, input []expr.Column, exprs []*expr.Expr) (conditions, error) {
	compiled := make(conditions, len(exprs))
	for i, e := range exprs {
		reads := expr.Columns(e)
		program, err := expr.Compile(q, reads, e)
		if err != nil {
			return nil, err
		}
		compiled[i] = condition{plan.Positions(input, reads), program}
	}
	return compiled, nil
}

// rowsMeeting tests each condition on the rows that met those before it.
func (cs conditions) rowsMeeting(a *vector.Arena, block vector.Block) (rows []uint32, _ error) {
	for i, c := range cs {
		input := block.Pick(c.reads)
		if i > 0 {
			input = subset(a, input, rows)
		}
		mask, err := c.program.Mask(a, input)
		if err != nil {
			return nil, err
		}
		passed := vector.Select(a, mask)
		if i > 0 {
			simd.Gather(passed, rows, passed)
		}
		if rows = passed; len(rows) == 0 {
			break
		}
	}
	return rows, nil
}
