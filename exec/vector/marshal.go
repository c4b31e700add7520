package vector

import (
	"encoding/binary"
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
)

// Codec turns blocks into bytes and back, for spill files, plans and the links between nodes. It belongs to one
// goroutine.
//
// A flat vector is its row count, its null mask (perhaps empty), and then its buffers or children as they lie in memory,
// but for integers, which are narrowed. Strings keep a dictionary that is small beside their rows. Decoding trusts its
// input, which comes from this process or from an authenticated peer.
type Codec struct {
	// Types are those of the columns to decode.
	Types []*types.Type
	// Local is set if this codec will do the decoding, so that a Distinct dictionary can stay where it is.
	Local bool

	kept []*Vector
	// decoded lets the blocks of one dictionary share it again, and with it what operators remember about it.
	decoded map[decodedBase]*Vector
}

type decodedBase struct {
	typ   *types.Type
	bytes string
}

// The forms of an encoded vector.
const (
	flatForm = iota
	dictionaryForm
	keptForm
)

// A dictionary travels if its entries are used this often on average, and this many are remembered.
const leastReuse, rememberedBases = 4, 64

// travellingBase returns the dictionary that a vector keeps in a block of that many rows, or nil.
func travellingBase(v *Vector, rows int) *Vector {
	if v.Encoding == Dictionary && v.Type.Layout() == types.Bytes && leastReuse*v.Base.Len <= rows {
		return v.Base
	}
	return nil
}

// EncodedSize returns about how much room Encode needs for a flat block.
func (b Block) EncodedSize() int { return b.Size() + 128*len(b.Columns) }

// EncodedRows returns the rows of the first block of data, without decoding it.
func EncodedRows(data []byte) int { return (&decoder{rest: data}).number() }

// Encode appends a block's rows, without their types.
func (c *Codec) Encode(a *Arena, out []byte, block Block) []byte {
	out = appendNumber(out, block.Rows)
	for _, column := range block.Columns {
		out = c.encode(a, out, column)
	}
	return out
}

func appendNumber(out []byte, n int) []byte { return binary.LittleEndian.AppendUint64(out, uint64(n)) }

func appendNarrow(out []byte, n Narrow) []byte {
	return append(appendNumber(binary.LittleEndian.AppendUint64(out, n.Base), n.Width), n.Data...)
}

func (c *Codec) encode(a *Arena, out []byte, v *Vector) []byte {
	switch out = appendNumber(out, v.Len); {
	case v.Encoding == Dictionary && c.Local && v.Base.Distinct:
		if !slices.Contains(c.kept, v.Base) {
			c.kept = append(c.kept, v.Base)
		}
		out = appendNumber(appendNumber(out, keptForm), slices.Index(c.kept, v.Base))
	case travellingBase(v, v.Len) != nil:
		at := len(out) + 16
		out = c.encode(a, appendNumber(appendNumber(out, dictionaryForm), 0), v.Base)
		binary.LittleEndian.PutUint64(out[at-8:], uint64(len(out)-at))
	default:
		return c.encodeFlat(a, appendNumber(out, flatForm), v.Unwrap(a))
	}
	return appendNarrow(out, NewNarrow(a, v.Codes, nil))
}

func (c *Codec) encodeFlat(a *Arena, out []byte, v *Vector) []byte {
	out = append(appendNumber(out, len(v.Nulls)), v.Nulls...)
	switch layout := v.Type.Layout(); {
	case layout == types.Bytes:
		size := int(simd.Span(v.Starts, v.Ends))
		checkOffset(size)
		at := len(out) + 4*(v.Len+1)
		out = slices.Grow(out, at-len(out)+size+simd.Slack)[:at]
		offsets := memory.Cast[uint32](out[at-4*(v.Len+1):])
		offsets[0] = 0
		out = out[:at+len(copyText(out[at:], offsets[1:], v.Data, v.Starts, v.Ends))]
	case layout == types.List:
		out = append(out, memory.Cast[byte](v.Offsets)...)
	case layout.IsInteger():
		out = appendNarrow(out, (&Vector{Type: v.Type, Len: v.Len, Data: v.Data}).Narrow(a)) // leaving out NULLs is slow
	default:
		out = append(out, v.Data[:v.Len*layout.Width()]...)
	}
	for _, child := range v.Children {
		out = c.encode(a, out, child)
	}
	return out
}

// Decode returns the first block of data, which it refers to, and the bytes after it.
func (c *Codec) Decode(a *Arena, data []byte) (_ Block, rest []byte) {
	in := decoder{c, a, data}
	block := Block{Rows: in.number(), Columns: make([]*Vector, len(c.Types))}
	for i, t := range c.Types {
		block.Columns[i] = in.vector(t)
	}
	return block, in.rest
}

// Each emits the blocks of data in turn, and resets the arena between them.
func (c *Codec) Each(a *Arena, data []byte, emit Emit) (err error) {
	for len(data) > 0 && err == nil {
		var block Block
		a.Reset()
		block, data = c.Decode(a, data)
		err = emit(block)
	}
	return err
}

type decoder struct {
	*Codec
	arena *Arena
	rest  []byte
}

func (in *decoder) bytes(size int) (taken []byte) {
	if size > 0 {
		taken, in.rest = in.rest[:size:size], in.rest[size:]
	}
	return taken
}

func (in *decoder) word() uint64 { return binary.LittleEndian.Uint64(in.bytes(8)) }
func (in *decoder) number() int  { return int(in.word()) }

func (in *decoder) integers(rows, width int) []byte {
	n := Narrow{Base: in.word(), Width: in.number()}
	n.Data = in.bytes(rows * n.Width)
	return n.Bytes(in.arena, width, 0, rows, nil)
}

func (in *decoder) vector(t *types.Type) *Vector {
	var base *Vector
	rows := in.number()
	switch in.number() {
	case flatForm:
		return in.flat(t, rows)
	case keptForm:
		base = in.kept[in.number()]
	default:
		base = in.base(t, in.bytes(in.number()))
	}
	return NewDictionary(in.arena, base, memory.Cast[uint32](in.integers(rows, 4)))
}

func (in *decoder) base(t *types.Type, encoded []byte) *Vector {
	base := in.decoded[decodedBase{t, string(encoded)}]
	if base == nil {
		if in.decoded == nil || len(in.decoded) == rememberedBases {
			in.decoded = map[decodedBase]*Vector{}
		}
		base = (&decoder{rest: slices.Clone(encoded)}).vector(t)
		in.decoded[decodedBase{t, string(encoded)}] = base
	}
	return base
}

func (in *decoder) flat(t *types.Type, rows int) *Vector {
	v := in.arena.Header(Vector{Type: t, Len: rows, Nulls: in.bytes(in.number())})
	switch layout := t.Layout(); {
	case layout == types.Bytes:
		offsets := memory.Cast[uint32](in.bytes(4 * (rows + 1)))
		v.Starts, v.Ends, v.Data = offsets[:rows], offsets[1:], in.bytes(int(offsets[rows]))
	case layout == types.List:
		v.Offsets = memory.Cast[uint32](in.bytes(4 * (rows + 1)))
	case layout.IsInteger():
		v.Data = in.integers(rows, layout.Width())
	default:
		v.Data = in.bytes(rows * layout.Width())
	}
	for _, elem := range t.Elems {
		v.Children = append(v.Children, in.vector(elem))
	}
	return v
}

// MarshalBinary writes the vector with its type, as plans carry their constants. It comes back flat.
func (v *Vector) MarshalBinary() ([]byte, error) {
	name := v.Type.String()
	return new(Codec).encode(nil, append(appendNumber(nil, len(name)), name...), v.Flatten(nil)), nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (v *Vector) UnmarshalBinary(data []byte) error {
	in := decoder{rest: slices.Clone(data)}
	t, err := types.Parse(string(in.bytes(in.number())))
	if err == nil {
		*v = *in.vector(t)
	}
	return err
}
