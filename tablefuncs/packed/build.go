package packed

import (
	"slices"
	"unsafe"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Build packs a column of so many rows, which it reads a segment at a time. Its values join the shared dictionary if
// that pays.
func Build(t *types.Type, rows int, shared *Shared, read func(a *vector.Arena, from, to int) (*vector.Vector, error)) (*Chunk, error) {
	b := builder{scratch: memory.NewAccount("cache", nil, 0), bases: map[*vector.Vector]bool{}}
	defer b.scratch.Release()
	defer b.arena.Release()
	root := b.newPacker(t)
	root.shared = shared
	c := &Chunk{segments: make([]segment, (rows+SegmentRows-1)/SegmentRows), ascending: true}
	var last *vector.Vector
	limits := newExtremes(t)
	for i := range c.segments {
		b.arena.Reset()
		v, err := read(&b.arena, i*SegmentRows, min((i+1)*SegmentRows, rows))
		if err != nil {
			return nil, err
		}
		if c.ascending = c.ascending && ascends(&b.arena, last, v); c.ascending {
			last = v.Slice(&b.arena, v.Len-1, v.Len).Unwrap(&b.arena).Clone()
		}
		limits.add(&b.arena, v)
		root.pack(&c.segments[i], v)
	}
	root.finish()
	c.bounds = limits.bounds()
	for i := range c.segments {
		c.size += b.sizeOf(&c.segments[i])
	}
	return c, nil
}

type builder struct {
	arena   vector.Arena
	scratch *memory.Account
	// bases are the dictionaries counted so far.
	bases map[*vector.Vector]bool
}

// packer packs one level of a type.
type packer struct {
	*builder
	typ      *types.Type
	children []*packer
	// Strings, and integers too scattered to narrow, are numbered across all segments, whether or not the file had one
	// dictionary for them.
	numbered *hashing.Table
	shared   *Shared
	started  bool
	coded    []*segment
}

func (b *builder) newPacker(t *types.Type) *packer {
	p := &packer{builder: b, typ: t}
	for _, elem := range t.Elems {
		p.children = append(p.children, b.newPacker(elem))
	}
	return p
}

func (p *packer) pack(s *segment, v *vector.Vector) {
	s.typ, s.rows = p.typ, v.Len
	if layout := p.typ.Layout(); !p.started && v.Len > 0 {
		p.started = true
		if layout == types.Bytes || p.shared != nil && layout.IsInteger() && v.Unwrap(&p.arena).Narrow(&p.arena).Width == 8 {
			p.numbered = hashing.New([]*types.Type{p.typ}, p.scratch)
		}
	}
	switch {
	case v.Len == 0:
		s.flat = v.Clone()
	case p.numbered != nil:
		s.narrow, p.coded = p.narrowed(p.numbered.Insert(&p.arena, []*vector.Vector{v})), append(p.coded, s)
	case p.typ.IsContainer():
		v = v.Unwrap(&p.arena)
		if p.typ.Layout() == types.List {
			s.narrow = p.narrowed(v.Offsets)
		}
		s.children = make([]segment, len(p.children))
		for i, child := range p.children {
			child.pack(&s.children[i], v.Children[i])
		}
	default:
		p.packFixed(s, v)
	}
}

// dictionaryGain is how many times smaller codes must be than values to be worth a look-up for each row.
const dictionaryGain = 4

func (p *packer) packFixed(s *segment, v *vector.Vector) {
	flat, width := v.Unwrap(&p.arena), p.typ.Layout().Width()
	var integers vector.Narrow
	if p.typ.Layout().IsInteger() {
		integers = flat.Narrow(&p.arena)
		width = integers.Width
	}
	switch {
	case v.Encoding == vector.Dictionary && dictionaryGain*max(vector.WidthOf(uint64(v.Base.Len-1)), 1) <= width:
		s.dictionary, s.narrow = v.Base, p.narrowed(v.Codes)
	case !p.typ.Layout().IsInteger():
		s.flat = flat.Clone()
	case simd.Any(flat.Nulls):
		s.narrow, s.nulls = lasting(integers), slices.Clone(flat.Nulls)
	default:
		s.narrow = lasting(integers)
	}
}

// mostDistinct is the share of distinct values above which a dictionary saves too little to pay for its look-ups.
const mostDistinct = 0.75

func (p *packer) finish() {
	for _, child := range p.children {
		child.finish()
	}
	if len(p.coded) == 0 {
		return
	}
	rows := 0
	for _, s := range p.coded {
		rows += s.rows
	}
	entries := p.numbered.Values()
	keep := float64(entries.Len) <= mostDistinct*float64(rows)
	if keep && p.shared != nil && p.share(entries) {
		return
	}
	if keep = keep && p.typ.Layout() == types.Bytes; keep {
		entries = exactCopy(entries)
	}
	for _, s := range p.coded {
		if s.dictionary = entries; !keep {
			p.arena.Reset()
			*s = segment{typ: s.typ, rows: s.rows, flat: exactCopy(s.read(&p.arena, 0, s.rows, nil).Unwrap(&p.arena))}
		}
	}
}

// share moves the segments to the shared dictionary, if that takes their entries.
func (p *packer) share(entries *vector.Vector) bool {
	var arena vector.Arena
	defer arena.Release()
	renumbered := p.shared.join(&arena, entries)
	if renumbered == nil {
		return false
	}
	for _, s := range p.coded {
		p.arena.Reset()
		codes := vector.Alloc[uint32](&p.arena, s.rows)
		simd.Gather(codes, renumbered, s.narrow.Codes(&p.arena, 0, s.rows, nil))
		s.narrow, s.shared = p.narrowed(codes), p.shared
	}
	return true
}

// exactCopy clones a flat vector, with strings end to end and no spare capacity.
func exactCopy(v *vector.Vector) *vector.Vector {
	if v.Type.Layout() != types.Bytes {
		return v.Clone()
	}
	offsets := make([]uint32, v.Len+1)
	for row := range v.Len {
		offsets[row+1] = offsets[row] + v.Ends[row] - v.Starts[row]
	}
	text := make([]byte, offsets[v.Len])
	for row := range v.Len {
		copy(text[offsets[row]:], v.Bytes(row))
	}
	out := vector.NewBytes(nil, v.Type, text, offsets)
	if simd.Any(v.Nulls) {
		out.Nulls = slices.Clone(v.Nulls)
	}
	return out
}

func (b *builder) sizeOf(s *segment) int {
	size := int(unsafe.Sizeof(*s)) + len(s.narrow.Data) + len(s.nulls)
	for _, v := range []*vector.Vector{s.flat, s.dictionary} {
		if v != nil && !b.bases[v] {
			b.bases[v] = true
			size += cap(v.Data) + 4*len(v.Starts) + len(v.Nulls)
		}
	}
	for i := range s.children {
		size += b.sizeOf(&s.children[i])
	}
	return size
}

// lasting moves integers out of the arena.
func lasting(n vector.Narrow) vector.Narrow {
	data := vector.Alloc[byte](nil, len(n.Data))
	copy(data, n.Data)
	n.Data = data
	return n
}

func (b *builder) narrowed(codes []uint32) vector.Narrow {
	return lasting(vector.NewNarrow(&b.arena, codes, nil))
}
