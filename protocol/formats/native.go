package formats

import (
	"encoding/binary"
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The revisions of the native protocol at which blocks changed.
const (
	revisionWithZones         = 54337
	revisionWithSerialization = 54454
)

// blockInfo says that a block holds no overflow rows and belongs to no bucket.
const blockInfo = "\x01\x00\x02\xff\xff\xff\xff\x00"

// A LowCardinality column starts with its version, and its keys with their width and these flags.
const (
	dictionaryVersion = 1
	sharedDictionary  = 1 << 8
	ownDictionary     = 1<<9 | 1<<10
)

func init() {
	register(Format{Name: "Native", ContentType: octets, Extensions: []string{".native"}, Appendable: true,
		New: func(h Header) (Encoder, error) {
			native := NewNative(h)
			return &Chunks{NewAppender: func() AppendBlock { return native.Append }, Tail: func(s Summary) []byte {
				if s.Rows > 0 {
					return nil
				}
				header, _ := native.Append(nil, nil, vector.Block{}) // so that an empty result still has columns
				return header
			}}, nil
		}})
}

// Native writes blocks in the layout of one revision of the native protocol; revision 0 is the Native file format.
// It is safe for concurrent use.
type Native struct {
	revision int
	options  text.Options
	columns  []types.Field
	headings [][]byte
}

// NewNative returns the writer of blocks with the header's columns.
func NewNative(h Header) *Native {
	n := &Native{revision: h.Revision, options: text.Options{Zone: h.Zone}}
	for _, column := range h.Columns {
		if h.Classic {
			column.Type = classicType(column.Type)
		}
		if n.revision < revisionWithZones && column.Type.Kind == types.DateTime && !column.Type.LowCardinality && !column.Type.Nullable {
			column.Type = types.Of(types.DateTime)
		}
		heading := appendSized(appendSized(nil, []byte(column.Name)), []byte(column.Type.String()))
		if n.revision >= revisionWithSerialization {
			heading = append(heading, 0)
		}
		n.columns, n.headings = append(n.columns, column), append(n.headings, heading)
	}
	return n
}

// classicType returns the nearest type that a client of 2018 can read.
func classicType(t *types.Type) *types.Type {
	classic := *t
	classic.LowCardinality, classic.Names, classic.Elems = false, nil, nil
	for _, elem := range t.Elems {
		classic.Elems = append(classic.Elems, classicType(elem))
	}
	switch t.Kind {
	case types.Bool:
		classic.Kind = types.UInt8
	case types.Interval:
		classic.Kind = types.Int64
	case types.Map:
		classic.Kind = types.Array
	case types.Date32, types.DateTime64, types.Time, types.Time64, types.IPv4, types.IPv6:
		return types.Of(types.String).WithNullable(t.Nullable)
	case types.Tuple:
		if len(t.Elems) == 0 {
			return types.Of(types.String)
		}
	}
	return &classic
}

// Append is an AppendBlock. A block without rows needs no columns, and gives the header of a result.
func (n *Native) Append(out []byte, a *vector.Arena, block vector.Block) ([]byte, error) {
	if n.revision > 0 {
		out = append(out, blockInfo...)
	}
	out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(len(n.columns))), uint64(block.Rows))
	for i, column := range n.columns {
		if out = append(out, n.headings[i]...); block.Rows > 0 {
			for range countDictionaries(column.Type) {
				out = binary.LittleEndian.AppendUint64(out, dictionaryVersion)
			}
			out = n.appendColumn(out, a, column.Type, block.Columns[i])
		}
	}
	return out, nil
}

func countDictionaries(t *types.Type) (count int) {
	if t.LowCardinality {
		return 1
	}
	for _, elem := range t.Elems {
		count += countDictionaries(elem)
	}
	return count
}

func (n *Native) appendColumn(out []byte, a *vector.Arena, t *types.Type, v *vector.Vector) []byte {
	if v.Len == 0 {
		return out
	}
	if t.LowCardinality {
		return n.appendDictionary(out, a, t, v)
	}
	if v = v.Unwrap(a); t.Nullable && v.Nulls != nil {
		out = append(out, v.Nulls[:v.Len]...)
	} else if t.Nullable {
		out = append(out, make([]byte, v.Len)...)
	}
	if t.Kind == types.Nothing || t.Kind == types.Tuple && len(t.Elems) == 0 {
		return append(out, slices.Repeat([]byte{'0'}, v.Len)...)
	}
	switch t.Layout() {
	case types.List:
		for _, offset := range v.Offsets[1 : v.Len+1] {
			out = binary.LittleEndian.AppendUint64(out, uint64(offset))
		}
		return n.appendColumn(out, a, t.Elem(), v.Children[0])
	case types.Struct:
		for i, elem := range t.Elems {
			out = n.appendColumn(out, a, elem, v.Children[i])
		}
		return out
	}
	if t.Kind == types.String {
		return n.appendStrings(out, a, v)
	}
	return appendFixed(out, a, t, v)
}

// visibleEnds returns the ends of a flat vector's strings, with those under its NULLs cut to nothing.
func visibleEnds(a *vector.Arena, v *vector.Vector) []uint32 {
	if v.Nulls == nil || v.Ends == nil {
		return v.Ends
	}
	ends := vector.Alloc[uint32](a, v.Len)
	for row, start := range v.Starts[:v.Len] {
		ends[row] = start + (v.Ends[row]-start)&(uint32(v.Nulls[row])-1)
	}
	return ends
}

// appendStrings also takes the values that an old client gets as text.
func (n *Native) appendStrings(out []byte, a *vector.Arena, v *vector.Vector) []byte {
	cells := text.Cells{Text: v.Data, Starts: v.Starts, Ends: visibleEnds(a, v)}
	if v.Type.Kind != types.String {
		cells = text.NewWriter(v.Type, text.Raw, n.options).NewColumn("").Write(a, v)
	}
	for row, start := range cells.Starts[:v.Len] {
		end := cells.Ends[row]
		out = simd.Append(binary.AppendUvarint(out, uint64(end-start)), cells.Text, start, end)
	}
	return out
}

// appendFixed writes the default value under each NULL, where the vector may hold anything.
func appendFixed(out []byte, a *vector.Arena, t *types.Type, v *vector.Vector) []byte {
	start, size := len(out), wireWidth(t)
	if size == t.Layout().Width() {
		out = append(out, v.Data[:v.Len*size]...)
	} else {
		value := binaryValueAppender(t)
		for row := range v.Len {
			if v.IsNull(row) {
				out = append(out, make([]byte, size)...)
			} else {
				out = value(out, v, row)
			}
		}
	}
	if v.Nulls != nil {
		blank := binaryValueAppender(t)(nil, vector.Default(t.NotNull()), 0)
		for _, row := range vector.Select(a, v.Nulls[:v.Len]) {
			copy(out[start+int(row)*size:], blank)
		}
	}
	return out
}

// appendDictionary writes each distinct value once. Key 0 is NULL if the type allows it, and the default comes next.
func (n *Native) appendDictionary(out []byte, a *vector.Arena, t *types.Type, v *vector.Vector) []byte {
	bare := t.WithLowCardinality(false).NotNull()
	values := vector.NewBuilder(bare, nil)
	if t.Nullable {
		values.AppendDefault()
	}
	known := map[string]uint32{string(vector.Default(bare).AppendKey(nil, 0)): uint32(values.Len())}
	values.AppendDefault()
	keys := vector.Zeros[uint32](a, v.Len)
	var identity []byte
	for row := range keys {
		if v.IsNull(row) {
			continue
		}
		identity = v.AppendKey(identity[:0], row)
		key, found := known[string(identity)]
		if !found {
			key = uint32(values.Len())
			known[string(identity)] = key
			values.AppendRow(v, row)
		}
		keys[row] = key
	}
	widthCode := 0
	for values.Len() > 1<<(8<<widthCode) {
		widthCode++
	}
	out = binary.LittleEndian.AppendUint64(out, uint64(ownDictionary|widthCode))
	out = n.appendColumn(binary.LittleEndian.AppendUint64(out, uint64(values.Len())), a, bare, values.Vector())
	out = binary.LittleEndian.AppendUint64(out, uint64(v.Len))
	for wide := memory.Cast[byte](keys); len(wide) > 0; wide = wide[4:] {
		out = append(out, wide[:1<<widthCode]...)
	}
	return out
}
