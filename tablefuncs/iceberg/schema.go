package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	iceberggo "github.com/apache/iceberg-go"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/schema"
)

type fieldJSON struct {
	ID       int32           `json:"id"`
	Name     string          `json:"name"`
	Required bool            `json:"required"`
	Type     typeJSON        `json:"type"`
	Default  json.RawMessage `json:"initial-default"`
}

// typeJSON is a primitive's name, or a struct, list or map.
type typeJSON struct {
	Name            string      `json:"type"`
	Fields          []fieldJSON `json:"fields"`
	ElementID       int32       `json:"element-id"`
	Element         *typeJSON   `json:"element"`
	ElementRequired bool        `json:"element-required"`
	KeyID           int32       `json:"key-id"`
	Key             *typeJSON   `json:"key"`
	ValueID         int32       `json:"value-id"`
	Value           *typeJSON   `json:"value"`
	ValueRequired   bool        `json:"value-required"`
}

func (t *typeJSON) UnmarshalJSON(data []byte) error {
	type object typeJSON
	return schema.UnmarshalType(data, &t.Name, (*object)(t))
}

var primitives = map[string]*types.Type{
	"boolean": types.Of(types.Bool), "int": types.Of(types.Int32), "long": types.Of(types.Int64),
	"float": types.Of(types.Float32), "double": types.Of(types.Float64),
	"date": types.Of(types.Date32), "time": types.Of(types.Int64),
	"timestamp": types.DateTime64Of(6, ""), "timestamptz": types.DateTime64Of(6, "UTC"),
	"timestamp_ns": types.DateTime64Of(9, ""), "timestamptz_ns": types.DateTime64Of(9, "UTC"),
	"string": types.Of(types.String), "binary": types.Of(types.String), "uuid": types.Of(types.UUID),
	"unknown": types.Of(types.Nothing),
}

// primitive returns nil for a type that cannot be read.
func primitive(name string) *types.Type {
	if t := primitives[name]; t != nil {
		return t
	}
	var size int
	if _, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "fixed[%d]", &size); err == nil && size > 0 {
		return types.FixedStringOf(size)
	}
	return schema.Decimal(name)
}

// converter turns Iceberg's fields into the scanner's.
type converter struct {
	// mapped holds the names of each id in files without ids. It is nil if the table has no name mapping.
	mapped map[int32][]string
}

func (c *converter) addMapping(fields []iceberggo.MappedField) {
	for _, field := range fields {
		if field.FieldID != nil {
			c.mapped[int32(*field.FieldID)] = field.Names
		}
		c.addMapping(field.Fields)
	}
}

func (c *converter) addNames(fields []fieldJSON) {
	for _, field := range fields {
		c.mapped[field.ID] = []string{field.Name}
		_, parts := field.Type.parts()
		c.addNames(parts)
	}
}

// nestedIDs records for each field whether it lies inside another.
func nestedIDs(fields []fieldJSON, nested bool, into map[int32]bool) map[int32]bool {
	for _, field := range fields {
		_, parts := field.Type.parts()
		into[field.ID] = nested
		nestedIDs(parts, true, into)
	}
	return into
}

// misplaces reports whether a mapping gives a column's id to a nested field, or the reverse.
func misplaces(mapping []iceberggo.MappedField, nestedByID map[int32]bool, nested bool) bool {
	return slices.ContainsFunc(mapping, func(field iceberggo.MappedField) bool {
		inSchema, known := nestedByID[int32(field.ID())]
		return known && inSchema != nested || misplaces(field.Fields, nestedByID, true)
	})
}

// parts returns a container's kind and fields, or Nothing.
func (t *typeJSON) parts() (types.Kind, []fieldJSON) {
	switch {
	case t.Name == "list" && t.Element != nil:
		return types.Array, []fieldJSON{{ID: t.ElementID, Name: "element", Required: t.ElementRequired, Type: *t.Element}}
	case t.Name == "map" && t.Key != nil && t.Value != nil:
		return types.Map, []fieldJSON{
			{ID: t.KeyID, Name: "key", Required: true, Type: *t.Key},
			{ID: t.ValueID, Name: "value", Required: t.ValueRequired, Type: *t.Value},
		}
	case t.Name == "struct":
		return types.Tuple, t.Fields
	}
	return types.Nothing, nil
}

func (m *Metadata) convertSchemas() (err error) {
	var c converter
	if stored := m.Properties["schema.name-mapping.default"]; stored != "" {
		var mapping iceberggo.NameMapping
		if err := json.Unmarshal([]byte(stored), &mapping); err != nil {
			return violation("cannot parse the table's name mapping: %w", err)
		}
		c.mapped = map[int32][]string{}
		if oldest := m.Schemas[0].Fields; misplaces(mapping, nestedIDs(oldest, false, map[int32]bool{}), false) {
			c.addNames(oldest) // Hive numbered the mappings of migrated tables in another order than their schemas
		} else {
			c.addMapping(mapping)
		}
	}
	for _, s := range m.Schemas {
		if s.columns, err = c.fields(s.Fields...); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) fields(all ...fieldJSON) (fields []*schema.Field, err error) {
	fields = make([]*schema.Field, len(all))
	for i := range all {
		if fields[i], err = c.field(&all[i]); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (c *converter) field(j *fieldJSON) (*schema.Field, error) {
	f := &schema.Field{Name: j.Name, ID: j.ID, HasID: true, Stored: []string{j.Name}, Declared: true}
	if c.mapped != nil {
		f.Stored = c.mapped[j.ID]
	}
	switch kind, parts := j.Type.parts(); {
	case kind != types.Nothing:
		children, err := c.fields(parts...)
		if err != nil {
			return nil, err
		}
		f.Nest(kind, children...)
	case primitive(j.Type.Name) == nil:
		f.Refuse(j.Type.Name)
		return f, nil
	default:
		f.Type = primitive(j.Type.Name).WithNullable(!j.Required)
	}
	if len(j.Default) > 0 && string(j.Default) != "null" {
		value := vector.NewBuilder(f.Type, nil)
		if err := appendJSON(value, f, &j.Type, j.Default); err != nil {
			return nil, violation("cannot read the default value of field %s: %w", f.Name, err)
		}
		f.Default = value.Vector()
	}
	return f, nil
}

// appendJSON adds a value in the specification's JSON single-value form.
func appendJSON(b *vector.Builder, f *schema.Field, t *typeJSON, data json.RawMessage) (err error) {
	if string(data) == "null" {
		b.AppendDefault()
		return nil
	}
	switch f.Type.Kind {
	case types.Tuple:
		var byID map[string]json.RawMessage
		err = json.Unmarshal(data, &byID)
		for i, child := range f.Fields {
			if value, given := byID[strconv.Itoa(int(child.ID))]; given {
				err = errors.Join(err, appendJSON(b.Child(i), child, &t.Fields[i].Type, value))
			} else {
				b.Child(i).Append(child.Missing())
			}
		}
	case types.Array:
		var elements []json.RawMessage
		err = json.Unmarshal(data, &elements)
		for _, element := range elements {
			err = errors.Join(err, appendJSON(b.Child(0), f.Fields[0], t.Element, element))
		}
	case types.Map:
		var entries struct{ Keys, Values []json.RawMessage }
		err = json.Unmarshal(data, &entries)
		for i := range min(len(entries.Keys), len(entries.Values)) {
			pair := b.Child(0)
			err = errors.Join(err, appendJSON(pair.Child(0), f.Fields[0], t.Key, entries.Keys[i]), appendJSON(pair.Child(1), f.Fields[1], t.Value, entries.Values[i]))
			pair.EndNested()
		}
	default:
		return appendPrimitiveJSON(b, t.Name, data)
	}
	b.EndNested()
	return err
}

func appendPrimitiveJSON(b *vector.Builder, typeName string, data json.RawMessage) error {
	spelled := string(data)
	if data[0] == '"' {
		if err := json.Unmarshal(data, &spelled); err != nil {
			return err
		}
	}
	switch {
	case typeName == "binary" || b.Type().Kind == types.FixedString:
		decoded, err := hex.DecodeString(spelled)
		if err != nil {
			return err
		}
		spelled = string(decoded)
	case typeName == "time":
		clock, err := time.Parse(time.TimeOnly, spelled)
		b.AppendInt(clock.AddDate(1970, 0, 0).UnixMicro())
		return err
	}
	return text.NewParser(b.Type(), text.Raw, text.Options{Zone: time.UTC, AnyYear: true})(b, []byte(spelled))
}

// pathTo returns a column cut down to the one field inside it that has an id, or nil if there is none.
func pathTo(fields []*schema.Field, id int32) *schema.Field {
	for _, f := range fields {
		if f.ID == id {
			return f
		}
		if f.Type.Kind != types.Tuple {
			continue
		}
		if inner := pathTo(f.Fields, id); inner != nil {
			outer := &schema.Field{Name: f.Name, ID: f.ID, HasID: true, Stored: f.Stored, Declared: true}
			outer.Nest(types.Tuple, inner)
			return outer
		}
	}
	return nil
}
