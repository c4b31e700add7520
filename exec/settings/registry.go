package settings

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"floegate/exec/fault"
	"floegate/exec/types"
)

var fields, defaults = func() (map[string]reflect.StructField, Settings) {
	byName := map[string]reflect.StructField{}
	var initial Settings
	for _, field := range reflect.VisibleFields(reflect.TypeOf(initial)) {
		if name := field.Tag.Get("name"); name != "" {
			byName[name] = field
			if err := assign(initial.field(field), field.Tag.Get("default")); err != nil {
				panic(err)
			}
		}
	}
	return byName, initial
}()

//go:embed clickhouse.tsv
var clickHouseTable string

// foreign is a setting of ClickHouse's, which floegate may or may not have too.
type foreign struct {
	encoding  Encoding
	onlyTunes bool
	initial   string
}

var clickHouse = sync.OnceValue(func() map[string]foreign {
	all := map[string]foreign{}
	for line := range strings.Lines(clickHouseTable) {
		if cells := strings.Split(strings.TrimSuffix(line, "\n")+"\t", "\t"); line[0] != '#' {
			all[cells[0]] = foreign{Encoding(cells[1][0]), cells[2] == "tunes", cells[3]}
		}
	}
	return all
})

// Encoding is how old clients send a setting's value.
type Encoding byte

// The encodings.
const (
	Unsigned Encoding = 'u'
	Signed   Encoding = 'i'
	Text     Encoding = 's'
)

// EncodingOf returns 0 for a setting that ClickHouse lacks.
func EncodingOf(name string) Encoding { return clickHouse()[name].encoding }

// Default returns the settings of a new session.
func Default() Settings { return defaults }

func (s *Settings) field(field reflect.StructField) reflect.Value {
	return reflect.ValueOf(s).Elem().FieldByIndex(field.Index)
}

// Reset gives a setting the value that it has in base.
func (s *Settings) Reset(name string, base *Settings) error {
	if field, known := fields[name]; known {
		s.field(field).Set(base.field(field))
		return nil
	}
	return setForeign(name, clickHouse()[name].initial)
}

// Set changes one setting, given its value as text. After an error, nothing has changed.
func (s *Settings) Set(name, value string) error {
	field, known := fields[name]
	if !known {
		return setForeign(name, value)
	}
	value, err := check(name, value, field)
	parsed := reflect.New(field.Type).Elem()
	if err == nil {
		err = assign(parsed, value)
	}
	if err != nil {
		return fault.CannotParseText.Errorf("bad value %s for setting %s: %w", types.Quote(value), name, err)
	}
	if name == "session_timezone" && value != "" {
		if _, err := types.LoadZone(value); err != nil {
			return err
		}
	}
	s.field(field).Set(parsed)
	return nil
}

func setForeign(name, value string) error {
	setting, known := clickHouse()[name]
	if !known {
		names := slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(clickHouse()))
		return fault.UnknownSetting.Errorf("unknown setting '%s'%s", name, fault.Suggest(name, slices.Values(names)))
	}
	if on, err := strconv.ParseBool(value); err == nil && setting.encoding == Unsigned {
		value = format(reflect.ValueOf(on))
	}
	if !setting.onlyTunes && !strings.EqualFold(value, setting.initial) {
		return fault.NotImplemented.Errorf("setting %s can change results and is supported only at its default, %s",
			name, types.Quote(setting.initial))
	}
	return nil
}

// check returns the value in its usual spelling.
func check(name, value string, field reflect.StructField) (string, error) {
	isCount := strings.HasPrefix(name, "max_") || strings.HasPrefix(name, "output_") || name == "limit" || name == "offset"
	switch choices := field.Tag.Get("oneof"); {
	case choices != "":
		for choice := range strings.SplitSeq(choices, ",") {
			if strings.EqualFold(choice, value) {
				return choice, nil
			}
		}
		return value, fmt.Errorf("it must be one of %s", strings.Trim(choices, ","))
	case isCount && strings.HasPrefix(value, "-"):
		return value, errors.New("it must not be negative")
	case name == "format_csv_delimiter" && len(value) != 1:
		return value, errors.New("it must be one character")
	case name == "max_threads" && strings.HasPrefix(value, "auto"):
		return "0", nil
	}
	return value, nil
}

func assign(field reflect.Value, text string) (err error) {
	switch field.Kind() {
	case reflect.Bool:
		var on bool
		if on, err = strconv.ParseBool(text); err != nil {
			return errors.New("it must be 0 or 1")
		}
		field.SetBool(on)
	case reflect.Int, reflect.Int64:
		var n int64
		n, err = ParseSize(text)
		field.SetInt(n)
	case reflect.Float64:
		var f float64
		if f, err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(f) {
			return errors.New("it must be a number")
		}
		field.SetFloat(f)
	default:
		field.SetString(text)
	}
	return err
}

// ParseSize reads an integer, which may end in K, M, G or T, or in Ki, Mi, Gi or Ti, and then in B.
func ParseSize(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	number, base, unit := strings.TrimSuffix(strings.ToUpper(text), "B"), 1000.0, 1.0
	if strings.HasSuffix(number, "I") {
		number, base = number[:len(number)-1], 1024
	}
	if at := strings.IndexAny(number, "KMGT"); at >= 0 && at == len(number)-1 {
		number, unit = number[:at], math.Pow(base, float64(1+strings.IndexByte("KMGT", number[at])))
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(math.Abs(f*unit) < math.MaxInt64) || unit == 1 && f != math.Trunc(f) {
		return 0, errors.New("it must be a whole number of at most 63 bits")
	}
	return int64(f * unit), nil
}

func format(value reflect.Value) string {
	switch {
	case value.Kind() != reflect.Bool:
		return fmt.Sprint(value)
	case value.Bool():
		return "1"
	}
	return "0"
}

// Entry describes a setting.
type Entry struct {
	Name, Value, Default, Type, Doc string
	// Native is false for a setting that is only tolerated.
	Native bool
}

var typeNames = map[reflect.Kind]string{
	reflect.Bool: "Bool", reflect.Int: "Int64", reflect.Int64: "Int64", reflect.Float64: "Float", reflect.String: "String",
}

// List returns every setting that Set knows, ordered by name.
func (s *Settings) List() (all []Entry) {
	for name, field := range fields {
		all = append(all, Entry{
			name, format(s.field(field)), field.Tag.Get("default"), typeNames[field.Type.Kind()], field.Tag.Get("doc"), true,
		})
	}
	for name, setting := range clickHouse() {
		entry := Entry{Name: name, Value: setting.initial, Default: setting.initial, Doc: "Accepted only at its default."}
		entry.Type = map[Encoding]string{Unsigned: "UInt64", Signed: "Int64", Text: "String"}[setting.encoding]
		if setting.onlyTunes {
			entry.Doc = "Tunes ClickHouse; accepted and ignored."
		}
		if _, native := fields[name]; !native {
			all = append(all, entry)
		}
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return all
}
