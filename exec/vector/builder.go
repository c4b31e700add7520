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
		for range to - from {
			b.AppendRow(v.Base, 0)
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

// AppendRows adds the given rows of a vector of the same layout.
func (b *Builder) AppendRows(v *Vector, rows []uint32) {
	width := b.typ.Layout().Width()
	if v.Encoding != Flat || b.typ.IsContainer() {
		for _, row := range rows {
			b.AppendRow(v, int(row))
		}
		return
	}
	if v.Nulls != nil && b.typ.Nullable {
		b.nulls = memory.Extend(b.account, b.nulls, b.rows+len(rows))
		simd.Gather(b.nulls[b.rows:], v.Nulls, rows)
	}
	if width == 0 {
		b.gatherText(v, rows)
		return
	}
	gatherFixed(&Vector{Len: len(rows), Data: b.extendData(len(rows) * width)}, v, rows)
	b.rows += len(rows)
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

func (b *Builder) gatherText(v *Vector, rows []uint32) {
	const short = 32 // copied whole, which needs no call and no branch on the length
	at, size := len(b.data), 0
	for _, row := range rows {
		size += int(v.Ends[row] - v.Starts[row])
	}
	checkOffset(at + size)
	b.extendData(size + short)
	out, offsets := b.data, memory.Grow(b.account, b.offsets, len(rows))
	for _, row := range rows {
		text, size := v.Data[v.Starts[row]:], int(v.Ends[row]-v.Starts[row])
		if size <= short && len(text) >= short {
			head := [short]byte(text)
			*(*[short]byte)(out[at:]) = head
		} else {
			copy(out[at:], text[:size])
		}
		at += size
		offsets = append(offsets, uint32(at))
	}
	b.data, b.offsets, b.rows = out[:at], offsets, b.rows+len(rows)
}

func (b *Builder) appendText(data []byte, starts, ends []uint32) {
	size, adjacent := 0, true
	for i, start := range starts {
		size += int(ends[i] - start)
		adjacent = adjacent && int(ends[i]-starts[0]) == size
	}
	at := len(b.data)
	checkOffset(at + size)
	if out := b.extendData(size); adjacent && size > 0 {
		copy(out, data[starts[0]:])
	}
	b.offsets = memory.Grow(b.account, b.offsets, len(starts))
	for i, start := range starts {
		if !adjacent {
			copy(b.data[at:], data[start:ends[i]])
		}
		at += int(ends[i] - start)
		b.offsets = append(b.offsets, uint32(at))
	}
	b.rows += len(starts)
}
