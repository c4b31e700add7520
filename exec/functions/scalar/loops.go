package scalar

import (
	"bytes"

	"floegate/exec/fault"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// MaxBlockBytes and MaxBlockElements limit what one function makes for one block.
const (
	MaxBlockBytes    = 1 << 30
	MaxBlockElements = 100_000_000
)

// Rows returns a function that computes a number for each row.
func Rows[T types.Number](c *Call, compute func(args Args, row int) T) Bound {
	return RowsOf(c, TypeOf[T](), compute)
}

// RowsOf is Rows for a result that is then converted to the layout of t.
func RowsOf[T types.Number](c *Call, t *types.Type, compute func(args Args, row int) T) Bound {
	return c.Block(t, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		out := vector.Alloc[T](a, rows)
		for row := range out {
			out[row] = compute(args, row)
		}
		return Store(a, t, out)
	})
}

// Test returns a function that gives 1 or 0 for each row.
func (c *Call) Test(holds func(args Args, row int) bool) Bound {
	return Rows(c, func(args Args, row int) uint8 { return simd.Bit(holds(args, row)) })
}

// Write returns a function that appends a String for each row.
func (c *Call) Write(write func(out []byte, args Args, row int) []byte) Bound {
	return c.WriteAs(String, write)
}

// WriteAs is Write for any type of the Bytes layout.
func (c *Call) WriteAs(t *types.Type, write func(out []byte, args Args, row int) []byte) Bound {
	size := 0 // of the last block, as a guess for the next
	return c.Block(t, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		out, offsets := vector.Alloc[byte](a, size+size/8+simd.Slack)[:0], vector.Alloc[uint32](a, rows+1)
		offsets[0] = 0
		paid := min(max(cap(out), vector.LeastCharged), MaxBlockBytes)
		for row := range rows {
			if out = write(out, args, row); c.err != nil || len(out) > paid {
				if !c.Room(out, 0) {
					return nil
				}
				a.Charge(len(out))
				paid = min(2*len(out), MaxBlockBytes)
			}
			offsets[row+1] = uint32(len(out))
		}
		size = len(out)
		return vector.NewBytes(a, t, out, offsets)
	})
}

// These are made once, so that the checks are small enough to be inlined.
var (
	errTooMuchText     = fault.TooLargeStringSize.Errorf("the strings of one block would exceed %d bytes", MaxBlockBytes)
	errTooManyElements = fault.TooLargeArraySize.Errorf("the arrays of one block would exceed %d elements", MaxBlockElements)
)

// Room returns whether a block's text may grow by this many bytes, and fails if not.
func (c *Call) Room(out []byte, more int64) bool {
	if more > MaxBlockBytes-int64(len(out)) {
		c.Check(errTooMuchText)
	}
	return c.err == nil
}

// RoomForElements returns whether a block's arrays may hold this many more elements, and fails if not.
func (c *Call) RoomForElements(have int, more uint64) bool {
	if more > MaxBlockElements || have+int(more) > MaxBlockElements {
		c.Check(errTooManyElements)
	}
	return c.err == nil
}

// Rewrite defines a function that appends a String for each value of its first argument.
func Rewrite(write func(out, s []byte) []byte) Binder {
	return func(c *Call) Bound {
		return c.Write(func(out []byte, args Args, row int) []byte { return write(out, args[0].Bytes(row)) })
	}
}

// Measure defines a function that gives a number for each value of its first argument.
func Measure[T types.Number](measure func(s []byte) T) Binder {
	return func(c *Call) Bound {
		return Rows(c, func(args Args, row int) T { return measure(args[0].Bytes(row)) })
	}
}

// locate finds a subslice of data by what is left of its capacity.
func locate(data, part []byte) (start, end uint32) {
	if len(part) == 0 {
		return 0, 0
	}
	start = uint32(cap(data) - cap(part))
	return start, start + uint32(len(part))
}

// Cut returns a function that gives a part of its first argument, without copying. The part must keep its capacity.
func (c *Call) Cut(cut func(s []byte, args Args, row int) []byte) Bound {
	return c.Block(String, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		in := args[0]
		starts, ends := vector.Alloc[uint32](a, rows), vector.Alloc[uint32](a, rows)
		for row := range starts {
			starts[row], ends[row] = locate(in.Data, cut(in.Bytes(row), args, row))
		}
		return a.Header(vector.Vector{Type: String, Len: rows, Data: in.Data, Starts: starts, Ends: ends})
	})
}

// Before returns the part of s before the first of any of a few bytes.
func Before(s []byte, stops string) []byte {
	for i := range len(stops) {
		if at := bytes.IndexByte(s, stops[i]); at >= 0 {
			s = s[:at]
		}
	}
	return s
}

// Part defines a function that is Cut with one argument.
func Part(cut func(s []byte) []byte) Binder {
	return func(c *Call) Bound { return c.Cut(func(s []byte, _ Args, _ int) []byte { return cut(s) }) }
}

// Split returns a function that gives an array of parts of one argument, as Cut gives one.
func (c *Call) Split(arg int, split func(s []byte, args Args, row int, emit func(part []byte))) Bound {
	t, count := types.ArrayOf(String), 0 // of the last block's parts, as a guess for the next
	return c.Block(t, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		in, offsets := args[arg], vector.Zeros[uint32](a, rows+1)
		room := count + count/8
		parts := &vector.Vector{Type: String, Data: in.Data, Starts: vector.Alloc[uint32](a, room)[:0], Ends: vector.Alloc[uint32](a, room)[:0]}
		emit := func(part []byte) {
			start, end := locate(in.Data, part)
			parts.Starts, parts.Ends, parts.Len = append(parts.Starts, start), append(parts.Ends, end), parts.Len+1
		}
		for row := 0; row < rows && c.RoomForElements(parts.Len, 0); row++ {
			split(in.Bytes(row), args, row, emit)
			offsets[row+1] = uint32(parts.Len)
		}
		count = parts.Len
		return vector.NewList(a, t, offsets, parts)
	})
}

// Build returns a function that appends one value of any type for each row.
func (c *Call) Build(t *types.Type, build func(b *vector.Builder, args Args, row int)) Bound {
	b := vector.NewBuilder(t, nil)
	return c.Block(t, func(a *vector.Arena, args Args, rows int) *vector.Vector {
		b.Reset()
		for row := 0; row < rows && !c.Failed(); row++ {
			build(b, args, row)
		}
		return moveToArena(a, b.Vector())
	})
}

// moveToArena copies a builder's vector, which costs less than growing a new builder for each block.
func moveToArena(a *vector.Arena, v *vector.Vector) *vector.Vector {
	v.Nulls, v.Starts, v.Ends, v.Offsets = copyOf(a, v.Nulls), copyOf(a, v.Starts), copyOf(a, v.Ends), copyOf(a, v.Offsets)
	v.Data = Copy(a, v.Data)
	for _, child := range v.Children {
		moveToArena(a, child)
	}
	return v
}

func copyOf[T uint8 | uint32](a *vector.Arena, values []T) []T {
	if values == nil {
		return nil
	}
	return append(vector.Alloc[T](a, len(values))[:0], values...)
}

// BuildArray is Build for a function that appends the elements of an array.
func (c *Call) BuildArray(elem *types.Type, build func(elements *vector.Builder, args Args, row int)) Bound {
	return c.Build(types.ArrayOf(elem), func(b *vector.Builder, args Args, row int) {
		build(b.Child(0), args, row)
		b.EndNested()
	})
}

// Span returns where the elements of one row of a flat list lie in its child.
func Span(list *vector.Vector, row int) (from, to int) {
	return int(list.Offsets[row]), int(list.Offsets[row+1])
}

// IntOr returns a row of an optional integer argument.
func IntOr(args Args, i, row int, absent int64) int64 {
	if i >= len(args) {
		return absent
	}
	return args[i].Int(row)
}

// Prepared returns a function that gives prepare's result for a string, and calls it again only when the string
// changes. A constant argument is prepared at once, so that its errors do not wait for a row.
func Prepared[T any](c *Call, arg int, prepare func(text string) T) func(args Args, row int) T {
	var last string
	var result T
	if value := c.Args[arg].Const; value != nil {
		result = prepare(value.Text(0))
		return func(Args, int) T { return result }
	}
	valid := false
	return func(args Args, row int) T {
		if text := args[arg].Bytes(row); !valid || string(text) != last {
			last = string(text)
			result = prepare(last)
			valid = !c.Failed()
		}
		return result
	}
}

// Union returns the rows that are in either mask. Nil is the empty mask.
func Union(a *vector.Arena, x, y []uint8) []uint8 {
	if x == nil {
		return y
	} else if y == nil {
		return x
	}
	both := vector.Alloc[uint8](a, len(x))
	simd.Or(both, x, y)
	return both
}
