package plan

import "reflect"

// Clone copies a tree, so that rewriting one copy leaves the other alone. Expressions and tables are shared.
func Clone(node Node) Node {
	original := reflect.ValueOf(node).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	detachSlices(copied.Elem())
	clone := copied.Interface().(Node)
	for _, input := range clone.Inputs() {
		*input = Clone(*input)
	}
	return clone
}

func detachSlices(fields reflect.Value) {
	for _, field := range fields.Fields() {
		switch {
		case field.Kind() == reflect.Struct:
			detachSlices(field)
		case field.Kind() == reflect.Slice && !field.IsNil():
			field.Set(reflect.AppendSlice(reflect.Zero(field.Type()), field))
		}
	}
}
