package types

import (
	"fmt"
	"strings"
)

var kindNames = [...]string{
	"Nothing", "Bool", "UInt8", "UInt16", "UInt32", "UInt64", "Int8", "Int16", "Int32", "Int64", "Float32", "Float64",
	"Decimal", "String", "FixedString", "UUID", "IPv4", "IPv6", "Date", "Date32", "DateTime", "DateTime64",
	"Time", "Time64", "Interval", "Enum8", "Enum16", "Array", "Tuple", "Map",
}

var unitNames = [...]string{
	"Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour", "Day", "Week", "Month", "Quarter", "Year",
}

func (k Kind) String() string { return kindNames[k] }
func (u Unit) String() string { return unitNames[u] }

// String returns the name that ClickHouse gives the type.
func (t *Type) String() string {
	name := t.Kind.String()
	if t.Kind == Interval {
		name += t.Unit.String()
	}
	if params := t.params(); params != nil || t.Kind == Tuple {
		name += "(" + strings.Join(params, ", ") + ")"
	}
	if t.Nullable {
		name = "Nullable(" + name + ")"
	}
	if t.LowCardinality {
		name = "LowCardinality(" + name + ")"
	}
	return name
}

func (t *Type) params() (params []string) {
	switch t.Kind {
	case Decimal:
		params = []string{fmt.Sprint(t.Precision), fmt.Sprint(t.Scale)}
	case FixedString:
		params = []string{fmt.Sprint(t.Size)}
	case DateTime64, Time64:
		params = []string{fmt.Sprint(t.Scale)}
	case Map:
		return t.Elem().params()
	}
	if t.Zone != "" {
		params = append(params, Quote(t.Zone))
	}
	for _, member := range t.Members {
		params = append(params, fmt.Sprintf("%s = %d", Quote(member.Name), member.Value))
	}
	for i, elem := range t.Elems {
		if t.Names != nil {
			params = append(params, QuoteName(t.Names[i])+" "+elem.String())
		} else {
			params = append(params, elem.String())
		}
	}
	return params
}

// MarshalBinary lets a type travel between nodes as its name.
func (t *Type) MarshalBinary() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (t *Type) UnmarshalBinary(name []byte) error {
	parsed, err := Parse(string(name))
	if err == nil {
		*t = *parsed
	}
	return err
}

var escapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\t", `\t`, "\r", `\r`, "\x00", `\0`, "\b", `\b`, "\f", `\f`)

func quoteWith(quote, text string) string {
	return quote + strings.ReplaceAll(escapes.Replace(text), quote, `\`+quote) + quote
}

// Quote returns text as an SQL string literal.
func Quote(text string) string { return quoteWith("'", text) }

// QuoteName returns name as an SQL identifier, in backticks only if it needs them.
func QuoteName(name string) string {
	if name != "" && wordLength(name) == len(name) && !isDigit(name[0]) && !strings.EqualFold(name, "null") {
		return name
	}
	return quoteWith("`", name)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func wordLength(text string) (n int) {
	for n < len(text) && (text[n] == '_' || isDigit(text[n]) || 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z') {
		n++
	}
	return n
}
