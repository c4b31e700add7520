package operators

import (
	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func newBlockBuilder(columns []expr.Column, account *memory.Account) *vector.BlockBuilder {
	return vector.NewBlockBuilder(expr.Types(columns), account)
}

// buffer keeps one goroutine's rows in order, as chunks in memory after any that were spilled.
type buffer struct {
	types   []*types.Type
	account *memory.Account
	rows    int
	spilled []spilledBody
	chunks  []vector.Block
	open    *vector.BlockBuilder
	// expected is the room that a chunk starts with.
	expected int
}

// chunkRows makes a column of words just large enough to come from the pool.
const chunkRows = 4096

func newBuffer(columns []*types.Type, parent *memory.Account) *buffer {
	return &buffer{types: columns, account: parent.Child()}
}

func (b *buffer) room(rows int) *vector.BlockBuilder {
	b.rows += rows
	if b.open != nil && b.open.Rows+rows <= chunkRows {
		return b.open
	}
	expected := b.expected
	if b.open != nil {
		expected = chunkRows
	}
	b.closeChunk()
	b.open = vector.NewBlockBuilder(b.types, b.account)
	for _, column := range b.open.Columns {
		column.Reserve(max(rows, expected))
	}
	return b.open
}

func (b *buffer) closeChunk() {
	if b.open != nil {
		b.chunks, b.open = append(b.chunks, b.open.Block()), nil
	}
}

func (b *buffer) append(block vector.Block) {
	if block.Rows > 0 {
		b.room(block.Rows).Append(block)
	}
}

func (b *buffer) spill(file *spillFile) error {
	b.closeChunk()
	for _, chunk := range b.chunks {
		spilled, err := file.writeBlock(chunk)
		if err != nil {
			return err
		}
		b.spilled = append(b.spilled, spilled)
	}
	b.chunks = nil
	b.account.Release()
	return nil
}

func (b *buffer) reset() {
	b.rows, b.spilled, b.chunks, b.open = 0, nil, nil, nil
	b.account.Release()
}

// takeChunk removes the first rows, if there are any. Those that were spilled are read into the arena.
func (b *buffer) takeChunk(a *vector.Arena) (chunk vector.Block, err error) {
	switch b.closeChunk(); {
	case len(b.spilled) > 0:
		data := vector.Alloc[byte](a, b.spilled[0].size)
		if err, b.spilled = b.spilled[0].read(data), b.spilled[1:]; err == nil {
			chunk, _ = (&vector.Codec{Types: b.types}).Decode(a, data)
		}
	case len(b.chunks) > 0:
		chunk, b.chunks = b.chunks[0], b.chunks[1:]
	}
	return chunk, err
}

func (b *buffer) hasChunks() bool { return len(b.spilled)+len(b.chunks) > 0 || b.open != nil }

// drain emits the rows and empties the buffer.
func (b *buffer) drain(emit vector.Emit) error {
	defer b.reset()
	var arena vector.Arena
	defer arena.Release()
	for b.hasChunks() {
		arena.Reset()
		chunk, err := b.takeChunk(&arena)
		if err == nil {
			err = emit(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// concatenate drains buffers into the builder of one block, which has room for one more row.
func concatenate(columns []*types.Type, account *memory.Account, buffers ...*buffer) (*vector.BlockBuilder, error) {
	all, rows := vector.NewBlockBuilder(columns, account), 1
	for _, b := range buffers {
		rows += b.rows
	}
	for _, column := range all.Columns {
		column.Reserve(rows)
	}
	for _, b := range buffers {
		if err := b.drain(func(chunk vector.Block) error { all.Append(chunk); return account.Check() }); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// partitionCount keeps the table of one partition in the processor's cache for inputs of tens of millions of rows.
const partitionCount = 128

// partitions divides one goroutine's rows by the hash of their keys.
type partitions struct {
	keys    []int
	account *memory.Account
	buffers [partitionCount]*buffer
}

func newPartitions(columns []*types.Type, keys []int, parent *memory.Account) *partitions {
	p := &partitions{keys: keys, account: parent.Child()}
	// Growing so many buffers step by step is dear, so they start larger by what the query will not miss.
	const negligibleShare, usualWidth = 1024, 8
	expected := min(parent.Room()/negligibleShare/int64(partitionCount*usualWidth*len(columns)), chunkRows)
	for i := range p.buffers {
		p.buffers[i] = newBuffer(columns, p.account)
		p.buffers[i].expected = int(expected)
	}
	return p
}

func (p *partitions) append(a *vector.Arena, block vector.Block) {
	block = block.Flatten(a)
	rows, offsets := hashing.Partition(a, hashing.Spread(a, block.Pick(p.keys).Columns, hashing.AmongPartitions), partitionCount)
	for i, b := range p.buffers {
		if rows := rows[offsets[i]:offsets[i+1]]; len(rows) > 0 {
			b.room(len(rows)).AppendRows(block, rows)
		}
	}
}

// spillOver writes everything to disk if it takes more than the budget.
func (p *partitions) spillOver(budget int64, file *spillFile) error {
	if p.account.Used() <= budget {
		return nil
	}
	for _, b := range p.buffers {
		if err := b.spill(file); err != nil {
			return err
		}
	}
	return nil
}

// partitionOf returns one partition's buffer from each lane.
func partitionOf(lanes []*partitions, partition int) []*buffer {
	buffers := make([]*buffer, len(lanes))
	for i, lane := range lanes {
		buffers[i] = lane.buffers[partition]
	}
	return buffers
}

// budget returns what one worker of an operator may hold before it spills. It leaves room for the other workers, for
// the operators before and after, and for the tables built from the buffers.
func (x *Executor) budget() int64 { return x.Query.Memory.Room() / int64(4*x.Query.Threads()) }
