// Package schema describes a table's columns and how to find them in data files, whatever the formats of both.
package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// Field is a column, or a part of one.
type Field struct {
	Name string
	Type *types.Type
	// Fields are the fields of a tuple, the element of an array, or the key and value of a map.
	Fields []*Field

	// ID finds the field in files that record ids, if HasID is set.
	ID    int32
	HasID bool
	// Stored are the names that the field may have in files without ids.
	Stored []string
	// Declared marks a table format's own type, which also says what a file's plain integers and bytes mean.
	Declared bool
	// Inferred marks a type taken from another file, which this one's values must fit without loss.
	Inferred bool
	// Default is one row, the value in files that lack the field. Nil stands for the type's default.
	Default *vector.Vector
	// Unsupported names a type that cannot be read. The table's other columns still can.
	Unsupported string
	// Shown, if set, is the type that the user has declared in place of Type.
	Shown *types.Type
}

// Named returns a field that is found by its name, as are its parts.
func Named(name string, t *types.Type) *Field {
	f := &Field{Name: name, Type: t, Stored: []string{name}}
	parts := t
	if t.Kind == types.Map {
		parts = t.Elem()
	}
	for i, elem := range parts.Elems {
		part := ""
		if parts.Names != nil {
			part = parts.Names[i]
		}
		f.Fields = append(f.Fields, Named(part, elem))
	}
	return f
}

// Nest gives f the container type that holds the given parts.
func (f *Field) Nest(kind types.Kind, parts ...*Field) {
	f.Fields = parts
	names, elems := make([]string, len(parts)), make([]*types.Type, len(parts))
	for i, part := range parts {
		names[i], elems[i] = part.Name, part.Type
		if part.Unsupported != "" {
			f.Unsupported = part.Unsupported
		}
	}
	switch kind {
	case types.Array:
		f.Type = types.ArrayOf(elems[0])
	case types.Map:
		parts[0].Type = elems[0].NotNull()
		f.Type = types.MapOf(parts[0].Type, elems[1])
	default:
		f.Type = types.NamedTuple(names, elems)
	}
}

// Refuse marks f as having a type that cannot be read.
func (f *Field) Refuse(typeName string) {
	f.Type, f.Unsupported = types.Of(types.String).OrNull(), typeName
}

// Missing returns the one row that stands for the field in a file that lacks it.
func (f *Field) Missing() *vector.Vector {
	if f.Default != nil {
		return f.Default
	}
	return vector.Default(f.Type)
}

// At returns the part at a path of positions through tuples.
func (f *Field) At(path []int) *Field {
	for _, position := range path {
		f = f.Fields[position]
	}
	return f
}

// Without returns a copy of f in which no file has the parts at some paths. See source.RequestedColumn.
func (f *Field) Without(paths ...[]int) *Field {
	for _, path := range paths {
		if len(path) == 0 {
			return &Field{Name: f.Name, Type: f.Type, Fields: f.Fields}
		}
		f = new(*f)
		if f.Fields = slices.Clone(f.Fields); f.Type.Kind == types.Array {
			f.Fields[0] = f.Fields[0].Without(path)
		} else {
			f.Fields[path[0]] = f.Fields[path[0]].Without(path[1:])
		}
	}
	return f
}

// Label is how a file identifies one of its own fields.
type Label struct {
	Name  string
	ID    int32
	HasID bool
}

// Find returns f's position among the fields that a file has at the same level, or -1.
func (f *Field) Find(labels []Label) int {
	if f.HasID && slices.ContainsFunc(labels, func(l Label) bool { return l.HasID }) {
		return slices.IndexFunc(labels, func(l Label) bool { return l.HasID && l.ID == f.ID })
	}
	exact := slices.IndexFunc(labels, func(l Label) bool { return slices.Contains(f.Stored, l.Name) })
	if exact >= 0 || !f.Declared {
		return exact
	}
	// Hive and Spark ignore the case of names, so their files may spell one otherwise than the table does.
	return slices.IndexFunc(labels, func(l Label) bool {
		return slices.ContainsFunc(f.Stored, func(name string) bool { return strings.EqualFold(name, l.Name) })
	})
}

// UnmarshalType reads a type as Iceberg and Delta both write it: a primitive's name, or an object.
func UnmarshalType[Object any](data []byte, name *string, object *Object) error {
	if data[0] == '"' {
		return json.Unmarshal(data, name)
	}
	return json.Unmarshal(data, object)
}

// Decimal returns the type that both of them spell decimal(P, S), or nil.
func Decimal(name string) *types.Type {
	var precision, scale int
	_, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &precision, &scale)
	if err != nil || scale < 0 || precision < max(scale, 1) || precision > types.MaxDecimal {
		return nil
	}
	return types.DecimalOf(precision, scale)
}
