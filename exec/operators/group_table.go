package operators

import (
	"slices"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// aggregation is an Aggregate node, bound to its functions. It takes blocks of the keys and then the other arguments.
type aggregation struct {
	*plan.Aggregate
	bounds []aggregates.Bound
	// reads says where those columns are in the node's input, and keys and args where they are among them.
	reads, keys  []int
	args         [][]int
	input, saved []*types.Type // saved is the keys and then the exported states
	// codes, if positive, says that the one key is a number below it, which can be its group's number.
	codes int
}

// bindAggregation takes codes in place of the keys for which it is given their type.
func bindAggregation(q *query.Context, node *plan.Aggregate, codeTypes []*types.Type) (*aggregation, error) {
	g, columns := &aggregation{Aggregate: node}, slices.Clone(node.Keys)
	for i := range columns {
		if g.keys = append(g.keys, i); codeTypes != nil && codeTypes[i] != nil {
			columns[i] = expr.Column{Type: codeTypes[i]}
		}
	}
	g.saved = expr.Types(columns)
	for _, call := range node.Calls {
		bound, err := aggregates.Resolve(q, call.Name, call.Params, call.ArgTypes)
		if err != nil {
			return nil, err
		}
		for _, arg := range call.Args {
			if expr.Position(columns, arg.ID) < 0 {
				columns = append(columns, arg)
			}
		}
		g.bounds, g.args, g.saved = append(g.bounds, bound), append(g.args, plan.Positions(columns, call.Args)), append(g.saved, bound.Partial)
	}
	g.input, g.reads = expr.Types(columns), plan.Positions(node.Input.Columns(), slices.Concat(node.Keys, columns[len(node.Keys):]))
	return g, nil
}

// feed gives one call's state a block of the input.
func (g *aggregation) feed(a *vector.Arena, call int, state aggregates.State, groups aggregates.Groups, block vector.Block) error {
	args := block.Pick(g.args[call]).Columns
	if g.Calls[call].Merges {
		return state.Merge(a, groups.Each(a), args[0].Flatten(a))
	}
	return state.Update(a, groups, args)
}

// separate turns each row of the input into a group of its own, with its keys and exported states.
func (g *aggregation) separate(a *vector.Arena, account *memory.Account, block vector.Block) (vector.Block, error) {
	saved := block.Pick(g.keys)
	for call, bound := range g.bounds {
		state, groups := bound.New(account), aggregates.Groups{Rows: block.Rows, IDs: vector.Sequence(a, 0, block.Rows)}
		state.Resize(block.Rows)
		if err := g.feed(a, call, state, groups, block); err != nil {
			return saved, err
		}
		saved.Columns = append(saved.Columns, state.Export(a, groups.IDs))
	}
	return saved, nil
}

// groupTable holds some groups and their states. It belongs to one goroutine.
type groupTable struct {
	*aggregation
	account *memory.Account
	table   *hashing.Table // nil without keys, or with codes
	used    []uint8        // which codes have rows
	states  []aggregates.State
	arena   vector.Arena
}

func (g *aggregation) newTable(parent *memory.Account) *groupTable {
	t := &groupTable{aggregation: g, account: parent.Child()}
	if g.codes > 0 {
		t.used = memory.Make[uint8](t.account, g.codes)
	} else if len(g.keys) > 0 {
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
		return max(t.codes, 1)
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
	if t.table != nil && !slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.Encoding != vector.Constant }) {
		groups.Only = t.table.Insert(&t.arena, vector.Block{Columns: keys}.Slice(&t.arena, 0, 1).Columns)[0]
		t.resize()
	} else if t.table != nil {
		groups.IDs = t.table.Insert(&t.arena, keys)
		t.resize()
	} else if used := t.used; used != nil {
		groups.IDs = vector.Values[uint32](keys[0])
		for _, code := range groups.IDs {
			used[code] = 1
		}
	}
	return groups
}

// add takes a block of the input.
func (t *groupTable) add(block vector.Block) error {
	return t.update(t.insert(block.Columns[:len(t.keys)], block.Rows), block)
}

func (t *groupTable) update(groups aggregates.Groups, block vector.Block) (err error) {
	for i := 0; i < len(t.states) && err == nil; i++ {
		err = t.feed(&t.arena, i, t.states[i], groups, block)
	}
	return err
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

// groupsIn returns the groups in a range of numbers, and their keys.
func (t *groupTable) groupsIn(from, to int) (ids []uint32, keys []*vector.Vector) {
	if t.used != nil {
		ids = vector.Select(&t.arena, t.used[from:to])
		simd.Widen(ids, ids, uint32(from))
		return ids, []*vector.Vector{vector.Of(t.saved[0], ids...)}
	}
	if ids = vector.Sequence(&t.arena, from, to); t.table != nil {
		keys = t.table.Keys(&t.arena, ids)
	}
	return ids, keys
}

func (t *groupTable) emit(blockRows int, exportAll bool, emit vector.Emit) error {
	for from := 0; from < t.len(); from += blockRows {
		t.arena.Reset()
		ids, keys := t.groupsIn(from, min(from+blockRows, t.len()))
		if len(ids) == 0 {
			continue
		}
		block := vector.Block{Columns: keys, Rows: len(ids)}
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
