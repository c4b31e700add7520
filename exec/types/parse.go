package types

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/fault"
)

const (
	maxNesting     = 100
	maxFixedString = 1<<24 - 1
)

// Aliases maps the other spellings of types, in lower case, to ClickHouse's own.
var Aliases = map[string]string{
	"boolean": "Bool", "tinyint": "Int8", "byte": "Int8", "smallint": "Int16", "int": "Int32",
	"integer": "Int32", "mediumint": "Int32", "bigint": "Int64", "signed": "Int64", "unsigned": "UInt64",
	"float": "Float32", "real": "Float32", "single": "Float32", "double": "Float64",
	"numeric": "Decimal", "dec": "Decimal", "fixed": "Decimal", "timestamp": "DateTime", "datetime32": "DateTime",
	"text": "String", "varchar": "String", "char": "String", "character": "String", "nchar": "String",
	"nvarchar": "String", "blob": "String", "bytea": "String", "clob": "String", "varbinary": "String",
	"longtext": "String", "binary": "FixedString", "inet4": "IPv4", "inet6": "IPv6",
}

// Families lists the names that a type can start with.
var Families = func() []string {
	names := []string{"Nullable", "LowCardinality", "Enum", "Decimal32", "Decimal64", "Decimal128"}
	for _, unit := range unitNames {
		names = append(names, "Interval"+unit)
	}
	return append(names, slices.Delete(slices.Clone(kindNames[:]), int(Interval), int(Interval)+1)...)
}()

var unsupportedFamilies = []string{
	"Int128", "Int256", "UInt128", "UInt256", "Decimal256", "BFloat16", "JSON", "Dynamic", "Variant", "Nested",
	"AggregateFunction", "SimpleAggregateFunction", "Point", "Ring", "Polygon", "MultiPolygon", "LineString", "QBit",
}

// Parse reads a type name such as Array(Nullable(String)).
func Parse(name string) (*Type, error) {
	p := parser{text: name, rest: name}
	t := p.parseType()
	return t, p.finish()
}

// MustParse is Parse for names written in the source.
func MustParse(name string) *Type {
	t, err := Parse(name)
	if err != nil {
		panic(err)
	}
	return t
}

// ParseStructure reads a column list such as "id UInt64, name String".
func ParseStructure(structure string) ([]Field, error) {
	p := parser{text: structure, rest: structure}
	var fields []Field
	for more := true; more; more = p.accept(",") {
		field := Field{p.name(), p.parseType()}
		if slices.ContainsFunc(fields, func(f Field) bool { return f.Name == field.Name }) {
			p.fail(fault.DuplicateColumn, "column "+field.Name+" appears twice")
		}
		fields = append(fields, field)
	}
	return fields, p.finish()
}

// parser keeps its first error and then sees no more input, so that callers need not check each step.
type parser struct {
	text, rest string
	depth      int
	err        error
}

func (p *parser) fail(code fault.Code, why string) {
	if p.err == nil {
		p.err, p.rest = code.Errorf("%s in type %.200s", why, Quote(p.text)), ""
	}
}

func (p *parser) finish() error {
	if p.peek() != 0 {
		p.fail(fault.SyntaxError, "unexpected text")
	}
	return p.err
}

func (p *parser) peek() byte {
	if p.rest = strings.TrimLeft(p.rest, " \t\r\n"); p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) accept(token string) (found bool) {
	p.peek()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail(fault.SyntaxError, "expected "+token)
	}
}

func (p *parser) word() (word string) {
	p.peek()
	n := wordLength(p.rest)
	word, p.rest = p.rest[:n], p.rest[n:]
	return word
}

func (p *parser) name() string {
	if c := p.peek(); c == '`' || c == '"' {
		return p.quoted(c)
	}
	name := p.word()
	if name == "" {
		p.fail(fault.SyntaxError, "expected a name")
	}
	return name
}

func (p *parser) quoted(quote byte) string {
	p.expect(string(quote))
	var text []byte
	for i := 0; i < len(p.rest); i++ {
		c, last := p.rest[i], i+1 == len(p.rest)
		switch {
		case c == quote && (last || p.rest[i+1] != quote):
			p.rest = p.rest[i+1:]
			return string(text)
		case c == quote || c == '\\' && !last:
			i++
			c = p.rest[i]
			if at := strings.IndexByte("ntr0bf", c); at >= 0 {
				c = "\n\t\r\x00\b\f"[at]
			}
		}
		text = append(text, c)
	}
	p.fail(fault.SyntaxError, "unterminated string")
	return ""
}

func (p *parser) number(low, high int) int {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	n, err := strconv.Atoi(sign + p.word())
	if err != nil {
		p.fail(fault.SyntaxError, "expected a number")
	} else if n < low || n > high {
		p.fail(fault.ArgumentOutOfBound, strconv.Itoa(n)+" is out of range")
	}
	return min(max(n, low), high)
}

func (p *parser) zone() string {
	zone := p.quoted('\'')
	if _, err := LoadZone(zone); err != nil {
		p.fail(fault.BadArguments, "unknown time zone")
	}
	return zone
}

func (p *parser) family() string {
	word := p.name()
	if name, found := Aliases[strings.ToLower(word)]; found {
		return name
	}
	// Only the names that SQL shares with other databases ignore case.
	for _, name := range Families {
		anyCase := strings.HasPrefix(name, "D") || strings.HasPrefix(name, "Time") || name == "Bool" || name == "Enum"
		if word == name || anyCase && strings.EqualFold(word, name) {
			return name
		}
	}
	if slices.Contains(unsupportedFamilies, word) {
		p.fail(fault.NotImplemented, word+" is not supported")
	}
	p.fail(fault.UnknownType, "unknown data type family "+word)
	return "Nothing"
}

func (p *parser) parseType() *Type {
	if p.depth++; p.depth > maxNesting {
		p.fail(fault.TooDeepRecursion, "too much nesting")
	}
	defer func() { p.depth-- }()
	family := p.family()
	switch rest := p.rest; strings.ToUpper(p.word()) { // as in DOUBLE PRECISION and INT UNSIGNED
	case "PRECISION", "VARYING", "SIGNED":
	case "UNSIGNED":
		if strings.HasPrefix(family, "Int") && !strings.HasPrefix(family, "Interval") {
			family = "U" + family
		}
	default:
		p.rest = rest
	}
	if p.accept("(") {
		defer p.expect(")")
		return p.withParams(family)
	}
	if unit, found := strings.CutPrefix(family, "Interval"); found {
		return IntervalOf(Unit(slices.Index(unitNames[:], unit)))
	}
	switch kind := slices.Index(kindNames[:], family); {
	case family == "Decimal":
		return DecimalOf(10, 0)
	case family == "DateTime64" || family == "Time64":
		return &Type{Kind: Kind(kind), Scale: 3}
	case kind >= 0 && Kind(kind) < Enum8 && Kind(kind) != FixedString:
		return Of(Kind(kind))
	}
	p.fail(fault.NumberOfArgumentsDoesntMatch, family+" needs arguments")
	return Of(Nothing)
}

func (p *parser) withParams(family string) *Type {
	switch family {
	case "Nullable":
		inner := p.parseType()
		if inner.IsContainer() || inner.Nullable || inner.LowCardinality {
			p.fail(fault.IllegalTypeOfArgument, inner.String()+" cannot be inside Nullable")
		}
		return inner.OrNull()
	case "LowCardinality":
		return p.parseType().WithLowCardinality(true)
	case "Array":
		return ArrayOf(p.parseType())
	case "Map":
		key := p.parseType()
		p.expect(",")
		return MapOf(key, p.parseType())
	case "Tuple":
		return p.tuple()
	case "Enum", "Enum8", "Enum16":
		return p.enum(family)
	case "FixedString":
		return FixedStringOf(p.number(1, maxFixedString))
	case "String": // VARCHAR(n)
		p.number(0, math.MaxInt32)
		return Of(String)
	case "Decimal":
		t := DecimalOf(p.number(1, MaxDecimal), 0)
		if p.accept(",") {
			t.Scale = p.number(0, t.Precision)
		}
		return t
	case "Decimal32":
		return DecimalOf(9, p.number(0, 9))
	case "Decimal64":
		return DecimalOf(MaxShortDecimal, p.number(0, MaxShortDecimal))
	case "Decimal128":
		return DecimalOf(MaxDecimal, p.number(0, MaxDecimal))
	case "Time64":
		return &Type{Kind: Time64, Scale: p.number(0, 9)}
	case "DateTime", "DateTime64":
		if p.peek() == '\'' && family == "DateTime" {
			return DateTimeIn(p.zone())
		}
		t := DateTime64Of(p.number(0, 9), "")
		if p.accept(",") {
			t.Zone = p.zone()
		}
		return t
	}
	p.fail(fault.NumberOfArgumentsDoesntMatch, family+" takes no arguments")
	return Of(Nothing)
}

func (p *parser) tuple() *Type {
	t := TupleOf()
	for more := p.peek() != ')'; more; more = p.accept(",") {
		ahead := *p
		ahead.name()
		if next := ahead.peek(); next != '(' && next != ',' && next != ')' {
			t.Names = append(t.Names, p.name())
		}
		t.Elems = append(t.Elems, p.parseType())
	}
	if t.Names != nil && len(t.Names) != len(t.Elems) {
		p.fail(fault.BadArguments, "only some tuple elements have names")
	}
	return t
}

func (p *parser) enum(family string) *Type {
	t := &Type{Kind: Enum8}
	next := 1
	for more := true; more; more = p.accept(",") {
		name := p.quoted('\'')
		if p.accept("=") {
			next = p.number(math.MinInt16, math.MaxInt16)
		}
		if family == "Enum16" || next != int(int8(next)) {
			t.Kind = Enum16
		}
		if slices.ContainsFunc(t.Members, func(m EnumMember) bool { return m.Name == name || int(m.Value) == next }) {
			p.fail(fault.SyntaxError, "duplicate enum element")
		}
		t.Members = append(t.Members, EnumMember{name, int16(next)})
		next++
	}
	if family == "Enum8" && t.Kind == Enum16 {
		p.fail(fault.ArgumentOutOfBound, "enum value is out of range")
	}
	slices.SortFunc(t.Members, func(a, b EnumMember) int { return cmp.Compare(a.Value, b.Value) })
	return t
}
