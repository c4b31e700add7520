package operators

import (
	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// aggregation is an Aggregate node, bound to its functions and to positions in its input.
type aggregation struct {
	*plan.Aggregate
	bounds       []aggregates.Bound
	keys         []int
	args         [][]int
	input, saved []*types.Type // saved is the keys and then the exported states
}

func bindAggregation(q *query.Context, node *plan.Aggregate) (*aggregation, error) {
	input := node.Input.Columns()
	g := &aggregation{Aggregate: node, keys: plan.Positions(input, node.Keys), input: expr.Types(input), saved: expr.Types(node.Keys)}
	for _, call := range node.Calls {
		bound, err := aggregates.Resolve(q, call.Name, call.Params, call.ArgTypes)
		if err != nil {
			return nil, err
		}
		g.bounds, g.args = append(g.bounds, bound), append(g.args, plan.Positions(input, call.Args))
		g.saved = append(g.saved, bound.Partial)
	}
	return g, nil
}

// groupTable holds some groups and their states. It belongs to one goroutine.
type groupTable struct {
	*aggregation
	account *memory.Account
	table   *hashing.Table // nil without keys
	states  []aggregates.State
	arena   vector.Arena
}

func (g *aggregation) newTable(parent *memory.Account) *groupTable {
	t := &groupTable{aggregation: g, account: parent.Child()}
	if len(g.keys) > 0 {
		t.table = hashing.New(g.saved[:len(g.keys)], t.account)
	}
	for _, bound := range g.bounds {
		t.states = append(t.states, bound.New(t.account))
	}
	t.resize()
	return t
}

func (t *groupTable) release() {
	t.account.Release()
	t.arena.Release()
}

func (t *groupTable) len() int {
	if t.table == nil {
		return 1
	}
	return t.table.Len()
}

func (t *groupTable) resize() {
	groups := t.len()
	for _, state := range t.states {
		state.Resize(groups)
	}
}

func (t *groupTable) insert(keys []*vector.Vector, rows int) aggregates.Groups {
	t.arena.Reset()
	groups := aggregates.Groups{Rows: rows}
	if t.table != nil {
		groups.IDs = t.table.Insert(&t.arena, keys)
		t.resize()
	}
	return groups
}

// add takes a block of the input.
func (t *groupTable) add(block vector.Block) error {
	return t.update(t.insert(block.Pick(t.keys).Columns, block.Rows), block)
}

func (t *groupTable) update(groups aggregates.Groups, block vector.Block) (err error) {
	for i, state := range t.states {
		if args := block.Pick(t.args[i]).Columns; t.Calls[i].Merges {
			err = state.Merge(&t.arena, groups.Each(&t.arena), args[0].Flatten(&t.arena))
		} else {
			err = state.Update(&t.arena, groups, args)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// merge takes a block from save.
func (t *groupTable) merge(block vector.Block) error {
	ids := t.insert(block.Columns[:len(t.keys)], block.Rows).Each(&t.arena)
	for i, state := range t.states {
		if err := state.Merge(&t.arena, ids, block.Columns[len(t.keys)+i].Flatten(&t.arena)); err != nil {
			return err
		}
	}
	return nil
}

// save emits the keys and exported states.
func (t *groupTable) save(emit vector.Emit) error { return t.emit(vector.BlockRows, true, emit) }

func (t *groupTable) emit(blockRows int, exportAll bool, emit vector.Emit) error {
	for from := 0; from < t.len(); from += blockRows {
		t.arena.Reset()
		ids := vector.Sequence(&t.arena, from, min(from+blockRows, t.len()))
		block := vector.Block{Rows: len(ids)}
		if t.table != nil {
			block.Columns = t.table.Keys(&t.arena, ids)
		}
		for i, state := range t.states {
			if exportAll || t.Calls[i].Exports {
				block.Columns = append(block.Columns, state.Export(&t.arena, ids))
				continue
			}
			result, err := state.Result(&t.arena, ids)
			if err != nil {
				return err
			}
			block.Columns = append(block.Columns, result.As(&t.arena, t.bounds[i].Type))
		}
		if err := emit(block); err != nil {
			return err
		}
	}
	return nil
}
