package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"floegate/exec/types"
	"floegate/tablefuncs/schema"
)

// node is a field of a file, with the many spellings of lists and maps reduced to one.
type node struct {
	schema.Label
	// kind is Array, Map or Tuple, or Nothing for a leaf.
	kind types.Kind
	// children are as in schema.Field.
	children []*node
	labels   []schema.Label
	element  *schemaElement
	optional bool
	// levels are those of a value that is present. For a list or a map, they are those of an element's slot.
	levels levels

	// These apply to a leaf.
	leaf  int
	trust trust
}

// levels place a field in the nesting.
type levels struct {
	definition, repetition uint8
	// slot is the least definition level of an entry that takes a row in the field's vector: that of the innermost list.
	slot uint8
}

const deepestNesting = 100

func (f *File) buildTree(meta *fileMetaData) error {
	if len(meta.Schema) == 0 {
		return corrupt("the schema is empty")
	}
	meta.Schema[0].Repetition, meta.Schema[0].Type.Valid = format.Required, false
	rest := meta.Schema
	var read func(above levels, depth int) (*node, error)
	read = func(above levels, depth int) (*node, error) {
		if len(rest) == 0 || depth > deepestNesting {
			return nil, corrupt("the schema is cut short, or nested over %d deep", deepestNesting)
		}
		n := newNode(&rest[0], above)
		rest = rest[1:]
		if n.element.NumChildren == 0 && n.element.Type.Valid {
			n.kind, n.leaf, n.trust = types.Nothing, len(f.leaves), trustOf(meta, n.element, len(f.leaves))
			f.leaves = append(f.leaves, n)
		}
		for range n.element.NumChildren {
			child, err := read(n.levels, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
		return n, nil
	}
	root, err := read(levels{}, 0)
	if err == nil {
		f.root = root.asTuple()
	}
	return err
}

func newNode(e *schemaElement, above levels) *node {
	n := &node{Label: schema.Label{Name: e.Name, ID: e.FieldID.V, HasID: e.FieldID.Valid}, kind: types.Tuple, element: e}
	n.levels, n.optional = above, e.Repetition == format.Optional
	if e.Repetition != format.Required {
		n.levels.definition++
	}
	if n.repeated() {
		n.levels.repetition++
		n.levels.slot = n.levels.definition
	}
	return n
}

func (n *node) repeated() bool { return n.element.Repetition == format.Repeated }

func (e *schemaElement) converted(to deprecated.ConvertedType) bool {
	return e.Converted.Valid && e.Converted.V == int32(to)
}

// asField interprets a member of a group. A repeated one that nothing explains is a list of itself.
func (n *node) asField() *node {
	if n.repeated() {
		return &node{Label: n.Label, kind: types.Array, element: n.element, levels: n.levels, children: []*node{n.asValue()}}
	}
	return n.asValue()
}

// asValue interprets a field, leaving its own repetition aside. It follows the backward-compatibility rules of
// LogicalTypes.md.
func (n *node) asValue() *node {
	if n.kind == types.Nothing {
		return n
	}
	if len(n.children) != 1 || !n.children[0].repeated() {
		return n.asTuple()
	}
	e, entry := n.element, n.children[0]
	isMap := e.Logical.Map || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
	switch {
	case isMap && len(entry.children) == 2:
		n.kind, n.children = types.Map, []*node{entry.children[0].asField(), entry.children[1].asField()}
	case !e.Logical.List && !e.converted(deprecated.List):
		return n.asTuple()
	case len(entry.children) != 1 || entry.children[0].repeated() || entry.Name == "array" || entry.Name == n.Name+"_tuple":
		n.kind, n.levels = types.Array, entry.levels
		n.children[0] = entry.asValue()
		return n
	default:
		n.kind, n.children = types.Array, []*node{entry.children[0].asValue()}
	}
	n.levels = entry.levels
	return n
}

func (n *node) asTuple() *node {
	for i, child := range n.children {
		n.children[i] = child.asField()
		n.labels = append(n.labels, child.Label)
	}
	return n
}

// firstLeaf returns nil for a group without leaves.
func (n *node) firstLeaf() *node {
	if n.kind == types.Nothing {
		return n
	}
	for _, child := range n.children {
		if leaf := child.firstLeaf(); leaf != nil {
			return leaf
		}
	}
	return nil
}

// Fields returns the file's columns, with the types that ClickHouse infers for them.
func (f *File) Fields() []*schema.Field { return f.root.field(false).Fields }

// field describes a node. A tuple cannot be NULL, so the fields of an optional one can.
func (n *node) field(inOptionalTuple bool) *schema.Field {
	f := &schema.Field{Name: n.Name, Stored: []string{n.Name}, Inferred: true}
	switch {
	case n.element.Logical.Variant:
		f.Refuse("variant")
	case n.kind != types.Nothing:
		parts := make([]*schema.Field, len(n.children))
		for i, child := range n.children {
			parts[i] = child.field(n.kind == types.Tuple && (n.optional || inOptionalTuple))
		}
		f.Nest(n.kind, parts...)
	default:
		t := n.element.annotatedType()
		if t == nil {
			t = n.element.plainType()
		}
		if f.Type = t.WithNullable(n.optional || inOptionalTuple); t.Precision > types.MaxDecimal {
			f.Refuse(fmt.Sprintf("decimal of %d digits", t.Precision))
		}
	}
	return f
}

// plainType returns the type of a leaf that has no annotation.
func (e *schemaElement) plainType() *types.Type {
	switch e.Type.V {
	case format.Boolean:
		return types.Of(types.Bool)
	case format.Int32:
		return types.Of(types.Int32)
	case format.Int64:
		return types.Of(types.Int64)
	case format.Int96:
		return types.DateTime64Of(9, "UTC")
	case format.Float:
		return types.Of(types.Float32)
	case format.Double:
		return types.Of(types.Float64)
	case format.FixedLenByteArray:
		return types.FixedStringOf(int(e.TypeLength))
	}
	return types.Of(types.String)
}

// annotatedType returns the type that a leaf's annotation gives it, or nil if it has none that suits its values.
func (e *schemaElement) annotatedType() *types.Type {
	logical, physical := &e.Logical, e.Type.V
	isInteger, isFixed := physical == format.Int32 || physical == format.Int64, physical == format.FixedLenByteArray
	switch {
	case isFixed && logical.UUID && e.TypeLength == 16:
		return types.Of(types.UUID)
	case isFixed && logical.Float16 && e.TypeLength == 2:
		return types.Of(types.Float32)
	case !isInteger && !isFixed && physical != format.ByteArray:
		return nil
	case logical.Decimal.Valid:
		return decimalType(logical.Decimal.V.Precision, logical.Decimal.V.Scale)
	case e.converted(deprecated.Decimal):
		return decimalType(e.Precision, e.Scale)
	case !isInteger:
		return nil
	case logical.Date || e.converted(deprecated.Date):
		return types.Of(types.Date32)
	case logical.Timestamp.Valid:
		return logical.Timestamp.V.dateTime()
	case logical.Time.Valid:
		return logical.Time.V.dateTime()
	case e.converted(deprecated.TimestampMillis) || e.converted(deprecated.TimeMillis):
		return types.DateTime64Of(3, "UTC")
	case e.converted(deprecated.TimestampMicros) || e.converted(deprecated.TimeMicros):
		return types.DateTime64Of(6, "UTC")
	case logical.Integer.Valid && slices.Contains([]int8{8, 16, 32, 64}, logical.Integer.V.BitWidth):
		return types.IntegerOf(int(logical.Integer.V.BitWidth)/8, logical.Integer.V.IsSigned)
	case e.Converted.Valid && e.Converted.V >= int32(deprecated.Uint8) && e.Converted.V <= int32(deprecated.Int64):
		rank := e.Converted.V - int32(deprecated.Uint8) // four unsigned widths, then four signed
		return types.IntegerOf(1<<(rank%4), rank >= 4)
	}
	return nil
}

func decimalType(precision, scale int32) *types.Type {
	if precision < 1 || scale < 0 || scale > precision {
		return nil
	}
	return types.DecimalOf(int(precision), int(scale))
}

func (t timeType) dateTime() *types.Type {
	switch t.Unit {
	case millisUnit:
		return types.DateTime64Of(3, "UTC")
	case microsUnit:
		return types.DateTime64Of(6, "UTC")
	}
	return types.DateTime64Of(9, "UTC")
}

// trust says which of a leaf's minimums and maximums follow the order of its type.
type trust struct{ current, legacy bool }

func trustOf(meta *fileMetaData, e *schemaElement, leaf int) trust {
	t := e.annotatedType()
	switch e.Type.V {
	case format.Int96:
		return trust{}
	case format.ByteArray, format.FixedLenByteArray:
		if t != nil && t.Kind == types.Decimal && misordersDecimals(meta.CreatedBy) {
			return trust{}
		}
	default:
		if t == nil || !t.IsUnsigned() {
			return trust{current: true, legacy: true} // every writer has compared these as signed numbers
		}
	}
	declared := leaf < len(meta.ColumnOrders) && (meta.ColumnOrders[leaf].TypeDefined || meta.ColumnOrders[leaf].IEEETotal)
	return trust{current: declared}
}

// misordersDecimals recognises Arrow before version 4, which compared every byte of a decimal as signed (PARQUET-1655).
func misordersDecimals(writer string) bool { return strings.HasPrefix(writer, "parquet-cpp version") }
