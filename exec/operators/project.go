package operators

import (
	"context"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// project emits each block once for each list of expressions.
func (x *Executor) project(ctx context.Context, input plan.Node, into Consumer, variants ...[]*expr.Expr) error {
	columns := input.Columns()
	return x.Run(ctx, input, func(w *Worker) (_ vector.Emit, err error) {
		programs := make([]*expr.Program, len(variants))
		for i, exprs := range variants {
			if programs[i], err = expr.Compile(x.Query, columns, exprs...); err != nil {
				return nil, err
			}
		}
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			for _, program := range programs {
				arena.Reset()
				result, err := program.Run(arena, block)
				if err == nil {
					err = emit(result)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, err
	})
}
