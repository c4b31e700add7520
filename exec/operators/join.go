package operators

import (
	"context"
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// joinSide is one input of a join, whose blocks hold its keys (or alternatives, and any ASOF value) after its own columns.
type joinSide struct {
	input   plan.Node
	columns []expr.Column
	exprs   []*expr.Expr
	types   []*types.Type
	// compared is the positions of the keys and then of any ASOF value.
	keys, compared []int
}

func newJoinSide(input plan.Node, computed []*expr.Expr, keys int) joinSide {
	side := joinSide{input: input, columns: input.Columns()}
	side.exprs = expr.Refs(side.columns)
	for _, e := range computed {
		at := slices.IndexFunc(side.exprs, e.Equal)
		if at < 0 {
			at, side.exprs = len(side.exprs), append(side.exprs, e)
		}
		side.compared = append(side.compared, at)
	}
	for _, e := range side.exprs {
		side.types = append(side.types, e.Type)
	}
	side.keys = side.compared[:keys]
	return side
}

func (s joinSide) asof(block vector.Block) *vector.Vector {
	return block.Columns[s.compared[len(s.keys)]]
}

type joining struct {
	*plan.Join
	x           *Executor
	left, right joinSide
	account     *memory.Account
	file        spillFile
	budget      int64
}

func (x *Executor) join(ctx context.Context, node *plan.Join, into Consumer) error {
	keyed := node
	if alternatives := node.Alternatives(x.Query); alternatives != nil {
		keyed = &plan.Join{Keys: alternatives}
	}
	leftKeys, rightKeys := keyed.SideKeys()
	j := &joining{
		Join: node, x: x, account: x.Query.Memory.Child(), budget: x.budget(),
		left: newJoinSide(node.Left, leftKeys, len(keyed.Keys)), right: newJoinSide(node.Right, rightKeys, len(keyed.Keys)),
	}
	defer j.account.Release()
	defer j.file.Close()
	mostHeld := j.budget / 3 // of the right side, since its table takes more again
	if values, whole := node.Right.(*plan.Values); whole && len(j.right.exprs) == len(j.right.columns) && int64(values.Rows.Size()) <= mostHeld {
		table, err := j.buildWhole(ctx, values.Rows)
		if err != nil {
			return err
		}
		return j.probeAll(ctx, table, into)
	}
	var built lanes[*buffer]
	err := x.project(ctx, node.Right, func(*Worker) (vector.Emit, error) {
		rows := built.add(newBuffer(j.right.types, j.account))
		return func(block vector.Block) error {
			if rows.append(block); rows.account.Used() > mostHeld && len(node.Keys) > 0 {
				return rows.spill(&j.file)
			}
			return nil
		}, nil
	}, j.right.exprs)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(built.all, func(b *buffer) bool { return b.spilled != nil }) {
		return j.byPartition(ctx, built.all, into)
	}
	table, err := j.build(ctx, built.all)
	if err != nil {
		return err
	}
	return j.probeAll(ctx, table, into)
}

func (j *joining) probeAll(ctx context.Context, table *joinTable, into Consumer) error {
	// Other nodes wait for this one's part in an exchange. With a broadcast instead, all of them stop here alike.
	if _, exchanged := j.Left.(*plan.Exchange); table.rows == 0 && !j.KeepLeft && !exchanged {
		return nil
	}
	if err := j.narrowProbeScan(table); err != nil {
		return err
	}
	err := j.x.project(ctx, j.Left, func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		if err != nil {
			return nil, err
		}
		return table.newProbe(ctx, w, emit)
	}, j.left.exprs)
	if err != nil || !j.KeepRight {
		return err
	}
	return j.x.Work(ctx, into, func(_ *Worker, emit vector.Emit) error { return table.emitUnmatched(emit) })
}

// byPartition joins inputs too large for memory: it divides both by the hash of their keys and joins each pair.
func (j *joining) byPartition(ctx context.Context, built []*buffer, into Consumer) error {
	var left, right lanes[*partitions]
	divide := func(side joinSide, all *lanes[*partitions]) Consumer {
		return func(w *Worker) (vector.Emit, error) {
			lane, arena := all.add(newPartitions(side.types, side.keys, j.account)), w.Arena()
			return func(block vector.Block) error {
				arena.Reset()
				lane.append(arena, block)
				return lane.spillOver(j.budget/2, &j.file)
			}, nil
		}
	}
	err := j.x.each(ctx, len(built), func(i int) error {
		return j.x.Work(ctx, divide(j.right, &right), func(_ *Worker, emit vector.Emit) error { return built[i].drain(emit) })
	})
	if err == nil {
		err = j.x.project(ctx, j.Left, divide(j.left, &left), j.left.exprs)
	}
	if err != nil {
		return err
	}
	return j.x.eachPartition(ctx, partitionCount, into, func(partition int, emit vector.Emit) error {
		table, err := j.build(ctx, partitionOf(right.all, partition))
		if err != nil {
			return err
		}
		defer table.account.Release()
		probe := func(w *Worker) (vector.Emit, error) { return table.newProbe(ctx, w, emit) }
		for _, rows := range partitionOf(left.all, partition) {
			if err := j.x.Work(ctx, probe, func(_ *Worker, emit vector.Emit) error { return rows.drain(emit) }); err != nil {
				return err
			}
		}
		return table.emitUnmatched(emit)
	})
}

// narrowProbeScan tells the left side's scan the range of the right side's integer keys.
func (j *joining) narrowProbeScan(table *joinTable) error {
	for i, key := range j.Keys {
		if j.KeepLeft || key.NullSafe || key.Left.Kind != expr.Ref || !key.Left.Type.Layout().IsInteger() {
			continue
		}
		condition := func(name string, args ...*expr.Expr) (*expr.Expr, error) {
			return expr.NewCall(j.x.Query, name, args...)
		}
		filter, column := j.x.runtimeFilter(j.Left, expr.Columns(key.Left)[0])
		if filter == nil {
			continue
		}
		low, high, err := j.extremes(table.block.Columns[j.right.keys[i]].Slice(nil, 0, table.rows))
		if err != nil {
			return err
		}
		from, err := condition("greaterOrEquals", column.Ref(), expr.NewConstant(low))
		if err != nil {
			return err
		}
		to, err := condition("lessOrEquals", column.Ref(), expr.NewConstant(high))
		if err != nil {
			return err
		}
		both, err := condition("and", from, to)
		if err != nil {
			return err
		}
		filter.Condition.Store(both)
	}
	return nil
}

// extremes returns the least and greatest values of a flat vector.
func (j *joining) extremes(v *vector.Vector) (low, high *vector.Vector, _ error) {
	var arena vector.Arena
	defer arena.Release()
	var results [2]*vector.Vector
	for i, name := range []string{"min", "max"} {
		bound, err := aggregates.Resolve(j.x.Query, name, nil, []*types.Type{v.Type})
		if err != nil {
			return nil, nil, err
		}
		state := bound.New(nil)
		state.Resize(1)
		if err = state.Update(&arena, aggregates.Groups{Rows: v.Len}, []*vector.Vector{v}); err == nil {
			results[i], err = state.Result(nil, []uint32{0})
		}
		if err != nil {
			return nil, nil, err
		}
		results[i] = results[i].As(nil, v.Type.NotNull()).Clone()
	}
	return results[0], results[1], nil
}
