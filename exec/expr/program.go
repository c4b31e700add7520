package expr

import (
	"hash/maphash"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/vector"
)

// Program computes expressions over blocks, each shared part once. It belongs to one goroutine.
type Program struct {
	outputs []*node
	results []*vector.Vector
}

// node is a compiled expression.
type node struct {
	expr     *Expr
	args     []*node
	position int // of a Ref in the input block
	bound    functions.Bound
	needs    func(a *vector.Arena, earlier []*vector.Vector, rows int) []uint8
	lambda   *lambda
	folds    bool
	volatile bool           // of the function itself, whatever its arguments
	repeated *vector.Vector // a Constant, flat
	memo     memo
	memory   *memory.Account // the query's
	steady   steadiness

	values []*vector.Vector // scratch for the arguments
	frame  *frame           // the one for which result holds
	result *vector.Vector
}

// frame is the input of one evaluation. Its address tells nodes whether they have seen it.
type frame struct {
	vector.Block
	arena *vector.Arena
	// whole, if not nil, is the frame of which this one has the rows picked.
	whole  *frame
	picked []uint32
}

type compiler struct {
	q         *query.Context
	positions map[ID]int
	byPointer map[*Expr]*node
	byHash    map[uint64][]*node
}

// Compile prepares expressions for blocks with the given columns.
func Compile(q *query.Context, input []Column, exprs ...*Expr) (*Program, error) {
	c := compiler{q, make(map[ID]int, len(input)), map[*Expr]*node{}, map[uint64][]*node{}}
	for i, column := range input {
		c.positions[column.ID] = i
	}
	outputs, err := c.compileAll(exprs)
	return &Program{outputs, make([]*vector.Vector, len(exprs))}, err
}

func (c *compiler) compileAll(exprs []*Expr) (nodes []*node, err error) {
	nodes = make([]*node, len(exprs))
	for i, e := range exprs {
		if nodes[i] = c.byPointer[e]; nodes[i] == nil {
			if nodes[i], err = c.compile(e); err != nil {
				return nil, err
			}
			c.byPointer[e] = nodes[i]
		}
	}
	return nodes, nil
}

var seed = maphash.MakeSeed()

func (c *compiler) compile(e *Expr) (_ *node, err error) {
	n := &node{expr: e, memory: c.q.Memory}
	if e.Kind == Lambda {
		n.lambda, err = c.compileLambda(e)
		return n, err
	}
	if n.args, err = c.compileAll(e.Args); err != nil {
		return nil, err
	}
	hash := maphash.String(seed, e.Name) + uint64(e.ID)
	for _, arg := range n.args {
		hash = 31*hash + maphash.Comparable(seed, arg)
	}
	if e.Kind == Constant {
		hash += maphash.Bytes(seed, e.Value.AppendKey(nil, 0))
	}
	for _, twin := range c.byHash[hash] {
		if e.Volatility != functions.PerRow && slices.Equal(twin.args, n.args) && twin.expr.Equal(e) {
			return twin, nil
		}
	}
	c.byHash[hash] = append(c.byHash[hash], n)
	n.values = make([]*vector.Vector, len(n.args))
	switch e.Kind {
	case Ref:
		var found bool
		if n.position, found = c.positions[e.ID]; !found {
			err = fault.NotFoundColumnInBlock.Errorf("column %s is not available here", e.Name)
		}
	case In:
		n.bound = functions.Bound{Type: e.Type, Run: e.Set.kernel(c.q)}
	case Call:
		if n.bound, err = e.Bind(c.q); err == nil && n.bound.Convert != nil {
			// An argument became constant after the call was checked, and the function now prefers other types.
			n.bound, err = functions.Compose(c.q, e.Name, describe(e.Args)...)
		}
		if err == nil {
			f := functions.Lookup(e.Name)
			n.needs, n.folds, n.volatile = f.Needs, f.Folds, f.Volatility == functions.PerRow
		}
	}
	return n, err
}

// Run returns a column for each expression, valid until the arena is reset and Run is called again.
func (p *Program) Run(a *vector.Arena, input vector.Block) (_ vector.Block, err error) {
	f := &frame{Block: input, arena: a}
	for i, output := range p.outputs {
		if p.results[i], err = output.evaluate(f); err != nil {
			return vector.Block{}, err
		}
	}
	return vector.Block{Columns: p.results, Rows: input.Rows}, nil
}

// Mask runs a program of one condition and returns the mask of the rows where it is true.
func (p *Program) Mask(a *vector.Arena, input vector.Block) ([]uint8, error) {
	result, err := p.outputs[0].evaluate(&frame{Block: input, arena: a})
	if err != nil {
		return nil, err
	}
	return result.Truth(a), nil
}

func (n *node) evaluate(f *frame) (*vector.Vector, error) {
	switch {
	case n.expr.Kind == Ref:
		return f.Columns[n.position], nil
	case n.expr.Kind == Constant:
		return vector.NewConstant(f.arena, n.expr.Value, f.Rows), nil
	case n.frame == f:
		return n.result, nil
	case n.volatile && f.whole != nil:
		// An alias of rand() must have one value in a row, inside a branch and outside it.
		if all, err := n.attempt(f.whole); err == nil {
			return all.Take(f.arena, f.picked), nil
		}
	}
	if err := n.evaluateArgs(f); err != nil {
		return nil, err
	}
	result, err := n.call(f)
	if err != nil {
		return nil, err
	}
	n.frame, n.result = f, result
	return result, nil
}

func (n *node) attempt(f *frame) (*vector.Vector, error) {
	return f.arena.Attempt(func() (*vector.Vector, error) { return n.evaluate(f) })
}

func (n *node) evaluateArgs(f *frame) (err error) {
	for i, arg := range n.args {
		switch {
		case arg.lambda != nil:
		case n.needs == nil || i == 0:
			n.values[i], err = arg.evaluate(f)
		default:
			if n.values[i], err = arg.attempt(f); err != nil {
				n.values[i], err = n.evaluateWhereNeeded(f, i)
			}
		}
		if err != nil {
			return err
		}
	}
	if last := len(n.args) - 1; n.folds {
		n.values[0], err = n.args[0].lambda.fold(f, n.values[1:last], n.values[last])
	} else if last >= 0 && n.args[0].lambda != nil {
		n.values[0], err = n.args[0].lambda.apply(f, n.values[1:])
	}
	return err
}

// evaluateWhereNeeded retries a branch that failed or grew large, on only the rows that take it. Branches are tried on all rows
// first because that is faster whenever it works.
func (n *node) evaluateWhereNeeded(f *frame, branch int) (*vector.Vector, error) {
	earlier := vector.Block{Columns: n.values[:branch]}.Flatten(f.arena).Columns
	rows := vector.Select(f.arena, n.needs(f.arena, earlier, f.Rows))
	t := n.args[branch].expr.Type
	if len(rows) == 0 {
		return vector.NewConstant(f.arena, vector.Default(t), f.Rows), nil
	}
	value, err := n.args[branch].evaluate(&frame{Block: f.Take(f.arena, rows), arena: f.arena, whole: f, picked: rows})
	if err != nil {
		return nil, err
	}
	return value.As(f.arena, t).Scatter(f.arena, rows, f.Rows), nil
}

func (n *node) call(f *frame) (*vector.Vector, error) {
	if n.expr.Volatility != functions.PerRow {
		if result := n.callOnBases(f); result != nil {
			return result, nil
		}
		if result := n.callOnEnds(f); result != nil {
			return result, nil
		}
	}
	if !n.bound.Encoded {
		for i, arg := range n.args {
			if arg.expr.Kind == Constant {
				n.values[i] = arg.repeat(f)
			}
		}
	}
	return n.bound.Apply(f.arena, n.values, f.Rows)
}

// repeat returns a constant as a flat vector, which is built once.
func (n *node) repeat(f *frame) *vector.Vector {
	if n.repeated == nil || n.repeated.Len < f.Rows {
		rows := f.Rows
		if n.repeated != nil && !n.expr.Type.IsContainer() { // filtered blocks vary in size
			rows = max(rows, vector.BlockRows)
		}
		n.repeated = vector.NewConstant(nil, n.expr.Value, rows).Flatten(nil)
	}
	return n.repeated.Slice(f.arena, 0, f.Rows)
}
