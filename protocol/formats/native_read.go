package formats

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// MaxInputBytes bounds all that a client may send with one query, external tables included.
const MaxInputBytes = 256 << 20

const maxNameBytes = 1 << 20

// Input reads ClickHouse's binary encodings from a client that may lie about sizes. It keeps its first error, and
// from then on returns zeros, so that callers need not check each step.
type Input struct {
	From io.Reader
	// Budget is how many more bytes may be read.
	Budget int
	Err    error
	word   [8]byte
}

// Fail records an error, unless there is one already.
func (in *Input) Fail(err error) {
	if in.Err == nil {
		in.Err = err
	}
}

func (in *Input) affords(count uint64, size int) bool {
	if count > uint64(in.Budget/size) {
		in.Fail(fault.TooLargeStringSize.Errorf("the client's data is larger than the limit"))
	}
	return in.Err == nil
}

func (in *Input) spend(size int) bool {
	if in.affords(uint64(size), 1) {
		in.Budget -= size
	}
	return in.Err == nil
}

// Bytes reads size bytes. Memory grows with what arrives, not with what was announced.
func (in *Input) Bytes(size int) []byte {
	const step = 1 << 16
	var data []byte
	for len(data) < size && in.affords(uint64(size-len(data)), 1) {
		more := min(size-len(data), max(step, len(data)))
		data = slices.Grow(data, more)[:len(data)+more]
		in.fill(data[len(data)-more:])
	}
	return data
}

func (in *Input) fill(buffer []byte) {
	if clear(buffer); in.spend(len(buffer)) {
		_, in.Err = io.ReadFull(in.From, buffer)
	}
}

// Fixed reads a little-endian number of 1 to 8 bytes.
func (in *Input) Fixed(size int) uint64 {
	in.word = [8]byte{}
	in.fill(in.word[:size])
	return binary.LittleEndian.Uint64(in.word[:])
}

// ReadByte implements io.ByteReader.
func (in *Input) ReadByte() (byte, error) {
	b := byte(in.Fixed(1))
	return b, in.Err
}

// Number reads a varint.
func (in *Input) Number() uint64 {
	n, err := binary.ReadUvarint(in)
	if in.Fail(err); in.Err != nil {
		return 0
	}
	return n
}

// Text reads a string of at most that many bytes.
func (in *Input) Text(limit int) string {
	size := in.Number()
	if size > uint64(limit) {
		in.Fail(fault.TooLargeStringSize.Errorf("a string of %d bytes is over the limit of %d", size, limit))
		return ""
	}
	return string(in.Bytes(int(size)))
}

// Block reads a block in the layout of a revision.
func (in *Input) Block(revision int) (fields []types.Field, block vector.Block) {
	if revision > 0 {
		for field := in.Number(); field != 0; field = in.Number() {
			if field > 2 {
				in.Fail(fault.IncorrectData.Errorf("unknown field %d in a block's info", field))
			}
			in.Fixed([]int{4, 1}[field&1]) // the bucket, or the mark of overflow rows
		}
	}
	columns, rows := in.Number(), in.Number()
	for ; columns > 0 && in.affords(rows, 1); columns-- {
		name := in.Text(maxNameBytes)
		t, err := types.Parse(in.Text(maxNameBytes))
		if in.Fail(err); revision >= revisionWithSerialization && in.Fixed(1) != 0 {
			in.Fail(fault.NotImplemented.Errorf("column %s has a custom serialization, which is not supported", name))
		}
		if in.Err != nil {
			break
		}
		if rows > 0 {
			in.Bytes(8 * countDictionaries(t))
		}
		fields, block.Columns = append(fields, types.Field{Name: name, Type: t}), append(block.Columns, in.column(t, int(rows)))
		block.Rows = int(rows)
	}
	return fields, block
}

// column's result is of no use after an error.
func (in *Input) column(t *types.Type, rows int) *vector.Vector {
	if rows == 0 || in.Err != nil {
		return vector.NewBuilder(t, nil).Vector()
	}
	if t.LowCardinality {
		return in.dictionary(t, rows)
	}
	var nulls []uint8
	if t.Nullable {
		nulls = in.Bytes(rows)
		for i, null := range nulls {
			nulls[i] = min(null, 1)
		}
	}
	switch t.Layout() {
	case types.List:
		offsets := []uint32{0}
		for i := 0; i < rows && in.Err == nil; i++ {
			if offset := in.Fixed(8); offset < uint64(offsets[i]) {
				in.Fail(fault.IncorrectData.Errorf("an array's offsets do not rise"))
			} else if in.affords(offset, 1) {
				offsets = append(offsets, uint32(offset))
			}
		}
		return vector.NewList(nil, t, offsets, in.column(t.Elem(), int(offsets[len(offsets)-1])))
	case types.Struct:
		v := vector.NewStruct(nil, t, rows)
		for _, elem := range t.Elems {
			v.Children = append(v.Children, in.column(elem, rows))
		}
		if len(t.Elems) == 0 {
			in.Bytes(rows)
		}
		return v
	}
	v := in.scalars(t, rows)
	v.Nulls = nulls
	return v
}

func (in *Input) scalars(t *types.Type, rows int) *vector.Vector {
	b, size := vector.NewBuilder(t, nil), wireWidth(t)
	if t.Kind == types.String {
		for i := 0; i < rows && in.Err == nil; i++ {
			b.AppendString(in.Text(MaxInputBytes))
		}
		return b.Vector()
	}
	data := in.Bytes(rows * size)
	if in.Err != nil {
		return b.Vector()
	}
	if size == t.Layout().Width() && t.Kind != types.Bool {
		v := vector.New(nil, t, rows)
		copy(v.Data, data)
		return v
	}
	for value := range slices.Chunk(data, size) {
		switch t.Kind {
		case types.Bool:
			b.AppendInt(int64(min(value[0], 1)))
		case types.Decimal:
			b.AppendInt(int64(int32(binary.LittleEndian.Uint32(value))))
		case types.UUID:
			slices.Reverse(value)
			fallthrough
		default:
			b.AppendBytes(value)
		}
	}
	return b.Vector()
}

func (in *Input) dictionary(t *types.Type, rows int) *vector.Vector {
	b := vector.NewBuilder(t, nil)
	for b.Len() < rows && in.Err == nil {
		flags, size := in.Fixed(8), in.Fixed(8)
		if flags&sharedDictionary != 0 || uint8(flags) > 3 {
			in.Fail(fault.IncorrectData.Errorf("a LowCardinality column has unknown flags"))
		}
		if !in.affords(size, 1) {
			break
		}
		values := in.column(t.WithLowCardinality(false).NotNull(), int(size))
		for count := in.Fixed(8); count > 0 && in.Err == nil; count-- {
			switch key := in.Fixed(1 << uint8(flags)); {
			case key >= size || b.Len() == rows:
				in.Fail(fault.IncorrectData.Errorf("a LowCardinality column has a key out of range"))
			case t.Layout() == types.Bytes && !in.spend(len(values.Bytes(int(key)))): // or a small packet could fill the memory
			case key == 0 && t.Nullable:
				b.AppendDefault()
			default:
				b.AppendRow(values, int(key))
			}
		}
	}
	return b.Vector()
}

// ReadNative reads a whole file in the Native format.
func ReadNative(data []byte) (fields []types.Field, rows vector.Block, err error) {
	file := bytes.NewReader(data)
	in := Input{From: file, Budget: MaxInputBytes}
	var table Table
	for file.Len() > 0 && in.Err == nil {
		if fields, block := in.Block(0); in.Err == nil {
			in.Fail(table.Add(fields, block))
		}
	}
	return table.Fields, table.Rows(), in.Err
}

// Table gathers the blocks of a table that a client sends. The zero value is ready for use.
type Table struct {
	Fields []types.Field
	rows   *vector.BlockBuilder
}

// Add fails if a block's columns differ from the first block's.
func (t *Table) Add(fields []types.Field, block vector.Block) error {
	if t.rows == nil {
		t.Fields, t.rows = fields, vector.NewBlockBuilder(TypesOf(fields), nil)
	}
	if !slices.EqualFunc(TypesOf(fields), TypesOf(t.Fields), (*types.Type).Equal) {
		return fault.TypeMismatch.Errorf("the blocks of an external table differ in their columns")
	}
	t.rows.Append(block)
	return nil
}

// Rows returns all that was added.
func (t *Table) Rows() vector.Block {
	if t.rows == nil {
		return vector.Block{}
	}
	return t.rows.Block()
}

// TypesOf returns the type of each field.
func TypesOf(fields []types.Field) []*types.Type {
	all := make([]*types.Type, len(fields))
	for i, field := range fields {
		all[i] = field.Type
	}
	return all
}
