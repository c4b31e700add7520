package vector

import (
	"slices"

	"floegate/exec/memory"
	"floegate/exec/types"
)

// Batch joins pieces of blocks into larger blocks. Unlike a BlockBuilder it keeps the small dictionaries of strings.
type Batch struct {
	// Emit takes each block.
	Emit    Emit
	Account *memory.Account

	// bases has nil for a column that is flat. The blocks refer to copies, since a join's may go before they do.
	bases, copies []*Vector
	rows          *BlockBuilder
}

// Add copies some rows of a block. It first emits those before if they have other dictionaries, or there would be more
// than most.
func (b *Batch) Add(block Block, rows []uint32, most int) error {
	alike := b.rows != nil && slices.EqualFunc(b.bases, block.Columns, func(base, v *Vector) bool { return base == travellingBase(v, most) })
	if !alike || b.rows.Rows+len(rows) > most {
		if err := b.Flush(); err != nil {
			return err
		}
	}
	if !alike {
		b.adopt(block, most)
	}
	for i, v := range block.Columns {
		if b.bases[i] != nil {
			v = Of(b.rows.Columns[i].typ, v.Codes...)
		}
		b.rows.Columns[i].AppendRows(v, rows)
	}
	b.rows.Rows += len(rows)
	return nil
}

func (b *Batch) adopt(block Block, most int) {
	columns := block.Types()
	b.bases = mapVectors(block.Columns, func(v *Vector) *Vector { return travellingBase(v, most) })
	b.copies = make([]*Vector, len(columns))
	for i, base := range b.bases {
		if base != nil {
			columns[i], b.copies[i] = types.Of(types.UInt32), base.Clone()
		}
	}
	b.Account.Release()
	b.rows = NewBlockBuilder(columns, b.Account)
}

// Flush emits the rows that are left.
func (b *Batch) Flush() error {
	if b.rows == nil || b.rows.Rows == 0 {
		return nil
	}
	defer b.rows.Reset()
	block := b.rows.Block()
	for i, base := range b.copies {
		if base != nil {
			block.Columns[i] = NewDictionary(nil, base, Values[uint32](block.Columns[i]))
		}
	}
	return b.Emit(block)
}
