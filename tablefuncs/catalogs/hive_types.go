package catalogs

import (
	"strings"

	"floegate/exec/fault"
	"floegate/exec/types"
)

var hivePrimitives = map[string]string{
	"boolean": "Bool", "tinyint": "Int8", "smallint": "Int16", "int": "Int32", "integer": "Int32", "bigint": "Int64",
	"float": "Float32", "double": "Float64", "string": "String", "binary": "String", "varchar": "String", "char": "String",
	"date": "Date32", "timestamp": "DateTime64(6)", "decimal": "Decimal(10, 0)",
}

// HiveType converts a type such as map<string,array<int>>. Any primitive but a map's key may be NULL.
func HiveType(name string) (*types.Type, error) {
	name = strings.TrimSpace(name)
	family, inside, isNested := strings.Cut(name, "<")
	if !isNested {
		family, params, _ := strings.Cut(strings.ToLower(name), "(")
		spelling, known := hivePrimitives[strings.TrimSpace(family)]
		if !known {
			return nil, fault.NotImplemented.Errorf("the Hive type %s is not supported", name)
		}
		if family == "decimal" && params != "" {
			spelling = "Decimal(" + params
		}
		return types.Parse("Nullable(" + spelling + ")")
	}
	var names []string
	var parts []*types.Type
	family = strings.ToLower(family)
	for _, part := range splitTopLevel(strings.TrimSuffix(inside, ">")) {
		if family == "struct" {
			var field string
			field, part, _ = strings.Cut(part, ":")
			names = append(names, strings.Trim(field, " `"))
		}
		t, err := HiveType(part)
		if parts = append(parts, t); err != nil {
			return nil, err
		}
	}
	switch {
	case family == "array" && len(parts) == 1:
		return types.ArrayOf(parts[0]), nil
	case family == "map" && len(parts) == 2:
		return types.MapOf(parts[0].NotNull(), parts[1]), nil
	case family == "struct":
		return types.NamedTuple(names, parts), nil
	}
	return nil, fault.NotImplemented.Errorf("the Hive type %s is not supported", name)
}

func splitTopLevel(list string) (parts []string) {
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case c == ',' && depth == 0:
			parts, start = append(parts, list[start:i]), i+1
		}
	}
	return append(parts, list[start:])
}
