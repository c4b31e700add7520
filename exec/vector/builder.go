package vector

import (
	"encoding/binary"
	"math"
	"unsafe"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
)

// Builder copies rows into a growing flat vector.
type Builder struct {
	typ      *types.Type
	account  *memory.Account
	rows     int
	nulls    []uint8 // stops short after the last NULL
	data     []byte
	offsets  []uint32
	children []*Builder
}

// NewBuilder returns an empty builder. With an account, the vector lasts until the account is released or, since
// growing recycles buffers, until the next append. Without one it lives on the heap.
func NewBuilder(t *types.Type, account *memory.Account) *Builder {
	b := &Builder{typ: t, account: account}
	if layout := t.Layout(); layout == types.Bytes || layout == types.List {
		b.offsets = memory.Extend(account, b.offsets, 1)
	}
	for _, elem := range t.Elems {
		b.children = append(b.children, NewBuilder(elem, account))
	}
	return b
}

// checkOffset ends the query where 32-bit offsets would wrap. It is too rare to burden every append with an error.
func checkOffset(n int) {
	if n > math.MaxUint32 {
		panic(fault.MemoryLimitExceeded.Errorf("a column in memory exceeds 4 GiB of text or 2^32 array elements"))
	}
}

// Type returns the type being built.
func (b *Builder) Type() *types.Type { return b.typ }

// Len returns the number of rows so far.
func (b *Builder) Len() int { return b.rows }

// Vector returns the rows so far.
func (b *Builder) Vector() *Vector {
	v := &Vector{Type: b.typ, Len: b.rows, Data: b.data}
	if len(b.nulls) > 0 {
		b.nulls = memory.Extend(b.account, b.nulls, b.rows)
		v.Nulls = b.nulls
	}
	if b.typ.Layout() == types.Bytes {
		v.Starts, v.Ends = b.offsets[:b.rows], b.offsets[1:]
	} else {
		v.Offsets = b.offsets
	}
	for _, child := range b.children {
		v.Children = append(v.Children, child.Vector())
	}
	return v
}

// Reset empties the builder and reuses its memory, which ends the life of earlier results.
func (b *Builder) Reset() {
	b.rows, b.nulls, b.data, b.offsets = 0, b.nulls[:0], b.data[:0], b.offsets[:min(len(b.offsets), 1)]
	for _, child := range b.children {
		child.Reset()
	}
}

func (b *Builder) extendData(size int) []byte {
	at := len(b.data)
	if at+size > cap(b.data) {
		b.data = memory.Grow(b.account, b.data, size)
	}
	b.data = b.data[:at+size]
	return b.data[at:]
}

func (b *Builder) endRow(offset int) {
	checkOffset(offset)
	b.offsets = append(memory.Grow(b.account, b.offsets, 1), uint32(offset))
	b.rows++
}

// Append adds a value of the builder's own fixed-width layout.
func Append[T types.Fixed](b *Builder, value T) {
	memory.Cast[T](b.extendData(int(unsafe.Sizeof(value))))[0] = value
	b.rows++
}

// AppendInt adds a stored integer to a builder of any integer or decimal layout, wrapping if it does not fit.
func (b *Builder) AppendInt(n int64) {
	const widest = 16
	at := len(b.data)
	if at+widest > cap(b.data) {
		b.data = memory.Grow(b.account, b.data, widest)
	}
	wide := b.data[at : at+widest]
	binary.LittleEndian.PutUint64(wide, uint64(n))
	binary.LittleEndian.PutUint64(wide[8:], uint64(n>>63))
	b.data = b.data[:at+b.typ.Layout().Width()]
	b.rows++
}

// AppendBytes adds a row of the Bytes layout.
func (b *Builder) AppendBytes(value []byte) {
	copy(b.extendData(len(value)), value)
	b.endRow(len(b.data))
}

// AppendString adds a row of the Bytes layout.
func (b *Builder) AppendString(value string) {
	copy(b.extendData(len(value)), value)
	b.endRow(len(b.data))
}

// Child returns the builder of a list's elements (0) or of a tuple's field. Call EndNested after filling a row.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

// EndNested adds the list or tuple whose parts were appended to the children.
func (b *Builder) EndNested() {
	if b.typ.Layout() == types.List {
		b.endRow(b.children[0].rows)
	} else {
		b.rows++
	}
}

// AppendDefault adds NULL if the type is Nullable, else zero, an empty value or an enum's first member.
func (b *Builder) AppendDefault() {
	if b.typ.Nullable {
		b.nulls = memory.Extend(b.account, b.nulls, b.rows+1)
		b.nulls[b.rows] = 1
	}
	switch layout := b.typ.Layout(); {
	case layout == types.Bytes:
		clear(b.extendData(b.typ.Size))
		b.endRow(len(b.data))
	case layout == types.Struct:
		for _, child := range b.children {
			child.AppendDefault()
		}
		b.EndNested()
	case layout == types.List:
		b.EndNested()
	case b.typ.IsEnum():
		b.AppendInt(int64(b.typ.Members[0].Value))
	default:
		b.AppendInt(0)
	}
}

// AppendRow adds one row of a vector of the same layout.
func (b *Builder) AppendRow(v *Vector, row int) { b.AppendRange(v, row, row+1) }

// Append adds all rows of a vector of the same layout.
func (b *Builder) Append(v *Vector) { b.AppendRange(v, 0, v.Len) }

// AppendRange adds rows from to to-1 of a vector of the same layout.
func (b *Builder) AppendRange(v *Vector, from, to int) {
	switch v.Encoding {
	case Dictionary:
		b.AppendRows(v.Base, v.Codes[from:to])
		return
	case Constant:
		for ; from < to; from += gatherBatch {
			b.AppendRows(v.Base, firstRows[:min(gatherBatch, to-from)])
		}
		return
	}
	if v.Nulls != nil && b.typ.Nullable && simd.Any(v.Nulls[from:to]) {
		b.nulls = memory.Extend(b.account, b.nulls, b.rows+to-from)
		copy(b.nulls[b.rows:], v.Nulls[from:to])
	}
	switch layout := b.typ.Layout(); layout {
	case types.Bytes:
		b.appendText(v.Data, v.Starts[from:to], v.Ends[from:to])
	case types.List:
		shift := b.children[0].rows - int(v.Offsets[from])
		b.children[0].AppendRange(v.Children[0], int(v.Offsets[from]), int(v.Offsets[to]))
		for _, end := range v.Offsets[from+1 : to+1] {
			b.endRow(int(end) + shift)
		}
	case types.Struct:
		for i, child := range b.children {
			child.AppendRange(v.Children[i], from, to)
		}
		b.rows += to - from
	default:
		copy(b.extendData((to-from)*layout.Width()), v.Data[from*layout.Width():])
		b.rows += to - from
	}
}

// gatherBatch is how many rows are looked up at a time, on the stack.
const gatherBatch = 128

var firstRows [gatherBatch]uint32

// AppendRows adds the given rows of a vector of the same layout.
func (b *Builder) AppendRows(v *Vector, rows []uint32) {
	switch {
	case v.Encoding == Dictionary:
		var codes [gatherBatch]uint32
		for from := 0; from < len(rows); from += gatherBatch {
			codes := codes[:min(gatherBatch, len(rows)-from)]
			simd.Gather(codes, v.Codes, rows[from:])
			b.AppendRows(v.Base, codes)
		}
	case v.Encoding == Constant || b.typ.IsContainer():
		for _, row := range rows {
			b.AppendRow(v, int(row))
		}
	default:
		b.gather(v, rows)
	}
}

func (b *Builder) gather(v *Vector, rows []uint32) {
	if v.Nulls != nil && b.typ.Nullable {
		b.nulls = memory.Extend(b.account, b.nulls, b.rows+len(rows))
		simd.Gather(b.nulls[b.rows:], v.Nulls, rows)
	}
	if width := b.typ.Layout().Width(); width > 0 {
		gatherFixed(&Vector{Len: len(rows), Data: b.extendData(len(rows) * width)}, v, rows)
		b.rows += len(rows)
		return
	}
	var starts, ends [gatherBatch]uint32
	for from := 0; from < len(rows); from += gatherBatch {
		count := min(gatherBatch, len(rows)-from)
		simd.Gather(starts[:count], v.Starts, rows[from:])
		simd.Gather(ends[:count], v.Ends, rows[from:])
		b.appendText(v.Data, starts[:count], ends[:count])
	}
}

// Bytes returns a row of the Bytes layout, valid until the next append.
func (b *Builder) Bytes(row int) []byte { return b.data[b.offsets[row]:b.offsets[row+1]] }

// Reserve makes room for that many more rows, as far as their size is known.
func (b *Builder) Reserve(rows int) {
	b.data = memory.Grow(b.account, b.data, rows*b.typ.Layout().Width())
	if b.offsets != nil {
		b.offsets = memory.Grow(b.account, b.offsets, rows)
	}
}

// Concatenate joins flat vectors into one. See NewBuilder for the account.
func Concatenate(t *types.Type, account *memory.Account, pieces []*Vector) *Vector {
	all, rows, size := NewBuilder(t, account), 0, simd.Slack
	for _, piece := range pieces {
		rows, size = rows+piece.Len, size+len(piece.Data)
	}
	all.data = memory.Grow(account, all.data, size)
	all.Reserve(rows)
	for _, piece := range pieces {
		all.Append(piece)
	}
	return all.Vector()
}

func (b *Builder) appendText(data []byte, starts, ends []uint32) {
	size := int(simd.Span(starts, ends))
	checkOffset(len(b.data) + size)
	b.offsets = memory.Grow(b.account, b.offsets, len(starts))[:len(b.offsets)+len(starts)]
	b.data = copyText(memory.Grow(b.account, b.data, size+simd.Slack), b.offsets[len(b.offsets)-len(starts):], data, starts, ends)
	b.rows += len(starts)
}

// copyText appends strings to out, which has room for them and simd.Slack more, and notes where each ends there.
func copyText(out []byte, offsets []uint32, data []byte, starts, ends []uint32) []byte {
	if simd.Adjoin(starts, ends) {
		copy(offsets, ends) // or they would escape to the heap
		simd.Widen(offsets, offsets, uint32(len(out))-starts[0])
		return append(out, data[starts[0]:ends[len(starts)-1]]...)
	}
	for i, start := range starts {
		out = simd.Append(out, data, start, ends[i])
		offsets[i] = uint32(len(out))
	}
	return out
}
