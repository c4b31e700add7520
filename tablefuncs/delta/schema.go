package delta

import (
	"encoding/json"
	"slices"
	"strings"

	"floegate/exec/types"
	"floegate/tablefuncs/schema"
)

type fieldJSON struct {
	Name     string   `json:"name"`
	Type     typeJSON `json:"type"`
	Nullable bool     `json:"nullable"`
	Metadata struct {
		ID       *int32 `json:"delta.columnMapping.id"`
		Physical string `json:"delta.columnMapping.physicalName"`
	} `json:"metadata"`
}

// typeJSON is a primitive's name, or a struct, array or map.
type typeJSON struct {
	Name         string      `json:"type"`
	Fields       []fieldJSON `json:"fields"`
	Element      *typeJSON   `json:"elementType"`
	NullElements bool        `json:"containsNull"`
	Key          *typeJSON   `json:"keyType"`
	Value        *typeJSON   `json:"valueType"`
	NullValues   bool        `json:"valueContainsNull"`
}

func (t *typeJSON) UnmarshalJSON(data []byte) error {
	type object typeJSON
	return schema.UnmarshalType(data, &t.Name, (*object)(t))
}

var primitives = map[string]*types.Type{
	"boolean": types.Of(types.Bool), "byte": types.Of(types.Int8), "short": types.Of(types.Int16),
	"integer": types.Of(types.Int32), "long": types.Of(types.Int64),
	"float": types.Of(types.Float32), "double": types.Of(types.Float64), "date": types.Of(types.Date32),
	"timestamp": types.DateTime64Of(6, ""), "timestamp_ntz": types.DateTime64Of(6, ""),
	"string": types.Of(types.String), "binary": types.Of(types.String), "void": types.Null,
}

func (s *snapshot) readSchema(m *metadata, p *protocol) error {
	var root typeJSON
	if err := json.Unmarshal([]byte(m.Schema), &root); err != nil {
		return invalid("cannot parse the schema: %w", err)
	}
	mapping := strings.ToLower(m.Configuration["delta.columnMapping.mode"])
	if p.ReaderVersion < 2 {
		mapping = ""
	}
	s.isBinary = map[*schema.Field]bool{}
	for _, stored := range root.Fields {
		field := s.convert(stored, mapping)
		isPartition := slices.ContainsFunc(m.PartitionColumns, func(name string) bool { return strings.EqualFold(name, field.Name) })
		s.fields, s.isPartition = append(s.fields, field), append(s.isPartition, isPartition)
	}
	return nil
}

func (s *snapshot) convert(j fieldJSON, mapping string) *schema.Field {
	f := &schema.Field{Name: j.Name, Stored: []string{j.Name}, Declared: true}
	if (mapping == "name" || mapping == "id") && j.Metadata.Physical != "" {
		f.Stored[0] = j.Metadata.Physical
	}
	if mapping == "id" && j.Metadata.ID != nil {
		f.ID, f.HasID = *j.Metadata.ID, true
	}
	s.isBinary[f] = j.Type.Name == "binary"
	switch t := j.Type; {
	case t.Name == "struct":
		parts := make([]*schema.Field, len(t.Fields))
		for i, part := range t.Fields {
			parts[i] = s.convert(part, mapping)
		}
		f.Nest(types.Tuple, parts...)
	case t.Name == "array" && t.Element != nil:
		f.Nest(types.Array, s.convert(fieldJSON{Type: *t.Element, Nullable: t.NullElements}, mapping))
	case t.Name == "map" && t.Key != nil && t.Value != nil:
		f.Nest(types.Map, s.convert(fieldJSON{Type: *t.Key}, mapping), s.convert(fieldJSON{Type: *t.Value, Nullable: t.NullValues}, mapping))
	case primitives[t.Name] != nil:
		f.Type = primitives[t.Name].WithNullable(j.Nullable || t.Name == "void")
	case schema.Decimal(t.Name) != nil:
		f.Type = schema.Decimal(t.Name).WithNullable(j.Nullable)
	case strings.HasPrefix(strings.TrimPrefix(t.Name, "var"), "char("):
		f.Type = primitives["string"].WithNullable(j.Nullable)
	default:
		f.Refuse(t.Name)
	}
	return f
}
