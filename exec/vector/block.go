package vector

import (
	"floegate/exec/memory"
	"floegate/exec/types"
)

// BlockRows is the usual size of a block: enough to spread the cost of a call, few enough to stay in the cache.
const BlockRows = 8192

// Block is a set of columns of one length. It may have rows and no columns.
type Block struct {
	Columns []*Vector
	Rows    int
}

// Emit receives a block that is valid only during the call. An error stops the producer and is returned by it.
type Emit func(Block) error

// Take returns the given rows.
func (b Block) Take(a *Arena, rows []uint32) Block {
	return Block{mapVectors(b.Columns, func(v *Vector) *Vector { return v.Take(a, rows) }), len(rows)}
}

// Slice returns rows from to to-1, sharing their data.
func (b Block) Slice(a *Arena, from, to int) Block {
	return Block{mapVectors(b.Columns, func(v *Vector) *Vector { return v.Slice(a, from, to) }), to - from}
}

// Flatten returns the block with every column flat.
func (b Block) Flatten(a *Arena) Block {
	return Block{mapVectors(b.Columns, func(v *Vector) *Vector { return v.Flatten(a) }), b.Rows}
}

// Clone returns a flat copy on the heap.
func (b Block) Clone() Block { return Block{mapVectors(b.Columns, (*Vector).Clone), b.Rows} }

// Pick returns the columns at the given positions.
func (b Block) Pick(positions []int) Block {
	picked := Block{make([]*Vector, len(positions)), b.Rows}
	for i, position := range positions {
		picked.Columns[i] = b.Columns[position]
	}
	return picked
}

// Split emits the block in pieces of at most size rows.
func (b Block) Split(size int, emit Emit) error {
	var arena Arena
	defer arena.Release()
	for from := 0; from < b.Rows; from += size {
		arena.Reset()
		if err := emit(b.Slice(&arena, from, min(from+size, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// BlockBuilder copies blocks into one.
type BlockBuilder struct {
	Columns []*Builder
	Rows    int
}

// NewBlockBuilder returns an empty builder. See NewBuilder for the account.
func NewBlockBuilder(columns []*types.Type, account *memory.Account) *BlockBuilder {
	b := &BlockBuilder{Columns: make([]*Builder, len(columns))}
	for i, t := range columns {
		b.Columns[i] = NewBuilder(t, account)
	}
	return b
}

// Append adds all rows of a block.
func (b *BlockBuilder) Append(block Block) {
	for i, column := range b.Columns {
		column.Append(block.Columns[i])
	}
	b.Rows += block.Rows
}

// AppendRows adds the given rows of a block.
func (b *BlockBuilder) AppendRows(block Block, rows []uint32) {
	for i, column := range b.Columns {
		column.AppendRows(block.Columns[i], rows)
	}
	b.Rows += len(rows)
}

// Block returns the rows so far.
func (b *BlockBuilder) Block() Block {
	block := Block{make([]*Vector, len(b.Columns)), b.Rows}
	for i, column := range b.Columns {
		block.Columns[i] = column.Vector()
	}
	return block
}

// Reset empties the builder and reuses its memory.
func (b *BlockBuilder) Reset() {
	for _, column := range b.Columns {
		column.Reset()
	}
	b.Rows = 0
}

// Types returns the type of each column.
func (b Block) Types() []*types.Type {
	all := make([]*types.Type, len(b.Columns))
	for i, column := range b.Columns {
		all[i] = column.Type
	}
	return all
}

// Size returns about how many bytes the rows take.
func (b Block) Size() (size int) {
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

// Detach flattens the columns whose dictionaries are larger than the block, so that each value is fetched once.
func (b Block) Detach(a *Arena) Block {
	b.Columns = mapVectors(b.Columns, func(v *Vector) *Vector {
		if v.Encoding == Dictionary && v.Base.Len > v.Len {
			return v.Unwrap(a)
		}
		return v
	})
	return b
}
