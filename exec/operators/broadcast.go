package operators

import (
	"context"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// fewValues is the number of strings up to which a dictionary pays however seldom each row is used.
const fewValues = vector.BlockRows / 2

// codingBuilder builds a column of strings as a dictionary, until it has too many different ones. Any other is flat.
type codingBuilder struct {
	account  *memory.Account
	most     int
	distinct *hashing.Table // nil once the rows are in flat
	codes    []uint32
	flat     *vector.Builder
}

func newCodingBuilder(t *types.Type, most int, account *memory.Account) *codingBuilder {
	b := &codingBuilder{account: account, most: most, flat: vector.NewBuilder(t, account)}
	if t.Layout() == types.Bytes {
		b.distinct = hashing.New([]*types.Type{t}, nil) // on the heap, since later operators keep a Distinct dictionary
	}
	return b
}

// code adds rows to the dictionary, and reports whether that is still small enough.
func (b *codingBuilder) code(a *vector.Arena, v *vector.Vector) bool {
	b.codes = append(memory.Grow(b.account, b.codes, v.Len), b.distinct.Insert(a, []*vector.Vector{v})...)
	return b.distinct.Len() <= b.most
}

func (b *codingBuilder) append(a *vector.Arena, v *vector.Vector) {
	if b.distinct == nil {
		b.flat.Append(v)
	} else if !b.code(a, v) {
		b.flat.Append(b.vector())
		b.distinct = nil
	}
}

func (b *codingBuilder) vector() *vector.Vector {
	if b.distinct == nil {
		return b.flat.Vector()
	}
	entries := b.distinct.Values()
	entries.Distinct = true
	b.account.Charge(entries.Size())
	return vector.NewDictionary(nil, entries, b.codes)
}

// Broadcast computes the rows that a fragment takes to every node. They last until the account is released.
func (x *Executor) Broadcast(ctx context.Context, node *plan.Broadcast, account *memory.Account) (*plan.Values, error) {
	values := &plan.Values{Outputs: node.Columns()}
	var columns []*codingBuilder
	for _, column := range values.Outputs {
		columns = append(columns, newCodingBuilder(column.Type, fewValues, account))
	}
	var arena vector.Arena
	defer arena.Release()
	err := x.Run(ctx, node.Input, Serialized(func(block vector.Block) error {
		arena.Reset()
		for i, column := range columns {
			column.append(&arena, block.Columns[i])
		}
		values.Rows.Rows += block.Rows
		return nil
	}))
	for _, column := range columns {
		values.Rows.Columns = append(values.Rows.Columns, column.vector())
	}
	return values, err
}
