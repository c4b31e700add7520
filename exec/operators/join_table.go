package operators

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/sorting"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// joinTable is the right side of a join, indexed by key. Only matched changes once it is built.
type joinTable struct {
	*joining
	account *memory.Account
	rows    int
	// block has one more row, of default values, for the left rows without a match.
	block vector.Block
	keyIndex
	// alternatives are set for a join without keys, if every match is found in one of them.
	alternatives []keyIndex
	matched      []atomic.Uint32
	hasNullKey   []bool
	// outputs holds the right columns in the encoding that is cheapest to take rows from and to compute on.
	outputs []*vector.Vector
}

// keyIndex finds the rows that have a key.
type keyIndex struct {
	table *hashing.Table // nil without keys
	// The rows of key k are byKey[offsets[k]:offsets[k+1]]. Both are nil if keys are unique, and key k is then row k.
	byKey, offsets []uint32
}

// rowsOf takes the number of a key, or Missing, as a slice of one.
func (k *keyIndex) rowsOf(id []uint32) []uint32 {
	switch {
	case id[0] == hashing.Missing:
		return nil
	case k.offsets == nil:
		return id
	}
	return k.byKey[k.offsets[id[0]]:k.offsets[id[0]+1]]
}

func (j *joining) build(ctx context.Context, buffers []*buffer) (*joinTable, error) {
	account := j.account.Child()
	all, err := concatenate(j.right.types, account, buffers...)
	if err != nil {
		return nil, err
	}
	for _, column := range all.Columns {
		column.AppendDefault()
	}
	all.Rows++
	return j.newTable(ctx, account, all.Block())
}

// buildWhole is build for rows that are in one block already. Columns that are only passed on keep their dictionaries.
func (j *joining) buildWhole(ctx context.Context, rows vector.Block) (*joinTable, error) {
	account, block := j.account.Child(), vector.Block{Rows: rows.Rows + 1}
	withDefault := func(v *vector.Vector) *vector.Vector {
		all := vector.NewBuilder(v.Type, account)
		all.Reserve(v.Len + 1)
		all.Append(v)
		all.AppendDefault()
		return all.Vector()
	}
	for i, v := range rows.Columns {
		if v.Encoding == vector.Dictionary && len(j.Residual) == 0 && !slices.Contains(j.right.compared, i) {
			codes := append(append(memory.Scratch[uint32](account, block.Rows)[:0], v.Codes...), uint32(v.Base.Len))
			v = vector.NewDictionary(nil, withDefault(v.Base), codes)
		} else {
			v = withDefault(v)
		}
		block.Columns = append(block.Columns, v)
	}
	return j.newTable(ctx, account, block)
}

func (j *joining) newTable(ctx context.Context, account *memory.Account, block vector.Block) (*joinTable, error) {
	t := &joinTable{joining: j, account: account, rows: block.Rows - 1, block: block}
	if j.KeepRight || j.OncePerRight {
		t.matched = memory.Make[atomic.Uint32](t.account, t.rows+1)
	}
	used := append(j.Columns(), expr.Columns(j.Residual...)...)
	t.outputs = make([]*vector.Vector, len(j.right.columns))
	err := j.x.each(ctx, 1+len(t.outputs), func(task int) error {
		if i := task - 1; i < 0 {
			t.indexKeys()
		} else if expr.Position(used, j.right.columns[i].ID) >= 0 {
			t.outputs[i] = t.encode(t.block.Columns[i])
		}
		return nil
	})
	return t, cmp.Or(err, t.account.Check())
}

func (t *joinTable) keep(rows []uint32) []uint32 {
	return append(memory.Scratch[uint32](t.account, len(rows))[:0], rows...)
}

func (t *joinTable) indexKeys() {
	own := t.right.keys[:len(t.Keys)]
	for _, key := range t.block.Pick(own).Slice(nil, 0, t.rows).Columns {
		t.hasNullKey = append(t.hasNullKey, simd.Any(key.Nulls))
	}
	if t.keyIndex = t.index(own); t.Asof != nil {
		sorting.OrderRuns(t.account, []sorting.Key{{Values: t.right.asof(t.block)}}, t.byKey, t.offsets)
	}
	for _, alternative := range t.right.keys[len(own):] {
		t.alternatives = append(t.alternatives, t.index([]int{alternative}))
	}
}

func (t *joinTable) index(columns []int) (k keyIndex) {
	var arena vector.Arena
	defer arena.Release()
	var ids []uint32
	count := 1
	if len(columns) == 0 {
		ids = vector.Zeros[uint32](&arena, t.rows)
	} else {
		keys := t.block.Pick(columns).Slice(&arena, 0, t.rows)
		k.table = hashing.New(keys.Types(), t.account)
		ids, count = k.table.Insert(&arena, keys.Columns), k.table.Len()
		if k.table.Freeze(); count == t.rows && t.Asof == nil {
			return k
		}
	}
	rows, offsets := hashing.Bucket(&arena, ids, count)
	k.byKey, k.offsets = t.keep(rows), t.keep(offsets)
	return k
}

// encode turns a column of strings into a dictionary, if they are few or each is likely to be used many times.
func (t *joinTable) encode(column *vector.Vector) *vector.Vector {
	if column.Type.Layout() != types.Bytes {
		return column
	}
	var arena vector.Arena
	defer arena.Release()
	most := fewValues
	if plan.EstimateRows(t.Left) >= 4*float64(column.Len) && column.Len <= 8*localGroups {
		most = column.Len
	}
	account := t.account.Child()
	coded := newCodingBuilder(column.Type, most, account)
	for from := 0; from < column.Len; from += vector.BlockRows {
		if arena.Reset(); !coded.code(&arena, column.Slice(&arena, from, min(from+vector.BlockRows, column.Len))) {
			account.Release()
			return column
		}
	}
	return coded.vector()
}

// take returns rows of a right column. In a small table they are codes, so that functions run once for each of its rows.
func (t *joinTable) take(a *vector.Arena, column int, rows []uint32) *vector.Vector {
	if v := t.outputs[column]; v.Encoding == vector.Flat && t.rows <= vector.BlockRows {
		return vector.NewDictionary(a, v, rows)
	}
	return t.outputs[column].Take(a, rows)
}

// claim marks a right row as matched, and reports whether it was not before.
func (t *joinTable) claim(row uint32) bool {
	return t.matched[row].Load() == 0 && t.matched[row].Swap(1) == 0
}

// emitUnmatched emits the right rows that the rule keeps without a match.
func (t *joinTable) emitUnmatched(emit vector.Emit) error {
	if !t.KeepRight {
		return nil
	}
	var unmatched []uint32
	for row := range t.rows {
		if t.matched[row].Load() == 0 {
			unmatched = append(unmatched, uint32(row))
		}
	}
	var arena vector.Arena
	defer arena.Release()
	columns := t.Columns()
	positions := plan.Positions(t.right.columns, columns)
	for rows := range slices.Chunk(unmatched, t.x.Query.BlockRows()) {
		arena.Reset()
		block := vector.Block{Rows: len(rows)}
		for i, at := range positions {
			if at < 0 {
				block.Columns = append(block.Columns, vector.NewConstant(&arena, vector.Default(columns[i].Type), len(rows)))
			} else {
				block.Columns = append(block.Columns, t.take(&arena, at, rows))
			}
		}
		if err := emit(block); err != nil {
			return err
		}
	}
	return nil
}
