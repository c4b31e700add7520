package settings

import (
	"maps"
	"reflect"
	"strconv"

	"floegate/exec/fault"
)

var fields, defaults = func() (map[string]reflect.StructField, Settings) {
	byName := map[string]reflect.StructField{}
	var initial Settings
	for field, value := range reflect.ValueOf(&initial).Elem().Fields() {
		byName[field.Tag.Get("name")] = field
		if err := assign(value, field.Tag.Get("default")); err != nil {
			panic(err)
		}
	}
	return byName, initial
}()

// Default returns the settings of a new session.
func Default() Settings { return defaults }

// Set changes one setting, given its value as text.
func (s *Settings) Set(name, value string) error {
	field, known := fields[name]
	if !known {
		return fault.UnknownSetting.Errorf("unknown setting '%s'%s", name, fault.Suggest(name, maps.Keys(fields)))
	}
	if err := assign(reflect.ValueOf(s).Elem().FieldByIndex(field.Index), value); err != nil {
		return fault.CannotParseText.Errorf("bad value for setting %s: %w", name, err)
	}
	return nil
}

func assign(field reflect.Value, text string) (err error) {
	switch target := field.Addr().Interface().(type) {
	case *bool:
		*target, err = strconv.ParseBool(text)
	case *int:
		*target, err = strconv.Atoi(text)
	case *float64:
		*target, err = strconv.ParseFloat(text, 64)
	case *string:
		*target = text
	}
	return err
}
