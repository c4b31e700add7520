package text

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Parser appends the value that the whole of s spells. After an error it has appended nothing, except that the builder
// of a container is then unusable.
type Parser func(b *vector.Builder, s []byte) error

// NewParser returns the parser of a type. In the Raw style no text means NULL. The CSV style takes a field whose
// quotes are already removed, and gives the default value for an empty one.
func NewParser(t *types.Type, style Style, options Options) Parser {
	if style == Quoted || style == JSON || t.IsContainer() && style == Raw {
		return literalParser(t, style == JSON, options)
	}
	if style == Raw {
		return scalarParser(t, options)
	}
	bare, null := NewParser(t, Raw, options), options.null(style)
	unescape, emptyIsDefault := style == Escaped && !t.IsContainer(), style == CSV && !t.IsString()
	return func(b *vector.Builder, s []byte) error {
		switch {
		case string(s) == null || len(s) == 0 && emptyIsDefault:
			b.AppendDefault()
			return nil
		case unescape:
			s = Unescape(s)
		}
		return bare(b, s)
	}
}

// Parse returns one value as a flat vector. It is for constants; a loop wants a Parser.
func Parse(t *types.Type, s string, style Style, options Options) (*vector.Vector, error) {
	b := vector.NewBuilder(t, nil)
	if err := NewParser(t, style, options)(b, []byte(s)); err != nil {
		return nil, err
	}
	return b.Vector(), nil
}

func cannotParse(code fault.Code, s []byte, t *types.Type) error {
	const shown = 100
	return code.Errorf("cannot parse %s as %s", AppendQuoted(nil, s[:min(len(s), shown)]), t.NotNull())
}

func scalarParser(t *types.Type, options Options) Parser {
	switch t.Kind {
	case types.Nothing:
		return func(_ *vector.Builder, s []byte) error { return cannotParse(fault.CannotParseText, s, t) }
	case types.String:
		return func(b *vector.Builder, s []byte) error { b.AppendBytes(s); return nil }
	case types.FixedString:
		return parseFixedString
	case types.Bool:
		return parseBool
	case types.Float32:
		return parseFloat[float32]
	case types.Float64:
		return parseFloat[float64]
	case types.Decimal:
		return parseDecimal
	case types.Date, types.Date32:
		return dateParser(t, options)
	case types.DateTime, types.DateTime64:
		return dateTimeParser(t, options)
	case types.Time, types.Time64:
		return durationParser(t)
	case types.UUID:
		return parseUUID
	case types.IPv4:
		return parseIPv4
	case types.IPv6:
		return parseIPv6
	case types.Enum8, types.Enum16:
		return enumParser(t)
	}
	return integerParser(t, options.Strict)
}

func integerParser(t *types.Type, strict bool) Parser {
	signed := t.Layout().IsSigned()
	most := ^uint64(0) >> (64 - 8*t.Layout().Width())
	if signed {
		most >>= 1
	}
	return func(b *vector.Builder, s []byte) error {
		if n, ok := onlyDigits(s); ok && n <= most {
			b.AppendInt(int64(n))
			return nil
		}
		c := cursor(s)
		negative := !c.accept('+') && c.accept('-')
		switch {
		case len(s) == 0:
			return cannotParse(fault.AttemptToReadAfterEOF, s, t)
		case len(c) == 0 || negative && !signed:
			return cannotParse(fault.CannotParseNumber, s, t)
		}
		short, _ := c.digits(types.MaxShortDecimal) // which cannot overflow
		n, overflow := uint64(short), uint64(0)
		for _, digit := range c {
			if !isDigit(digit) {
				return cannotParse(fault.CannotParseText, s, t)
			}
			high, low := bits.Mul64(n, 10)
			sum, carry := bits.Add64(low, uint64(digit-'0'), 0)
			n, overflow = sum, overflow|high|carry
		}
		if strict && (overflow != 0 || n > most && (!negative || n != most+1)) {
			return cannotParse(fault.CannotParseNumber, s, t)
		}
		if negative {
			n = -n
		}
		b.AppendInt(int64(n))
		return nil
	}
}

// shortFloat reads up to 15 digits around a point. They and the power of ten are exact floats, so their quotient is
// correctly rounded.
func shortFloat(s []byte) (f float64, ok bool) {
	const exactDigits = 15
	negative, digits, scale, ok := plainNumber(s, exactDigits)
	if f = float64(digits) / float64(types.Pow10[scale]); negative {
		f = -f
	}
	return f, ok
}

func parseFloat[T types.Float](b *vector.Builder, s []byte) error {
	if f, ok := shortFloat(s); ok && b.Type().Kind == types.Float64 {
		vector.Append(b, f)
		return nil
	}
	f, err := strconv.ParseFloat(string(s), 8*b.Type().Layout().Width())
	if err != nil && len(s) == 4 && (s[0] == '-' || s[0] == '+') && bytes.EqualFold(s[1:], []byte("nan")) {
		return parseFloat[T](b, s[1:])
	}
	goOnly := slices.ContainsFunc(s, func(c byte) bool { return c|0x20 == 'x' || c == '_' })
	if goOnly || err != nil && !errors.Is(err, strconv.ErrRange) {
		return cannotParse(fault.CannotParseText, s, b.Type())
	}
	vector.Append(b, T(f))
	return nil
}

// parseDecimal drops digits beyond the scale, as ClickHouse does.
func parseDecimal(b *vector.Builder, s []byte) error {
	t, mantissa, exponent := b.Type(), cursor(s), 0
	if negative, n, scale, ok := plainNumber(s, types.MaxShortDecimal); ok && scale <= t.Scale && t.Precision <= types.MaxShortDecimal && n < types.Pow10[t.Precision-t.Scale+scale] {
		if negative {
			n = -n
		}
		b.AppendInt(n * types.Pow10[t.Scale-scale])
		return nil
	}
	if at := bytes.IndexAny(s, "eE"); at >= 0 {
		n, err := strconv.ParseInt(string(s[at+1:]), 10, 16)
		if err != nil {
			return cannotParse(fault.CannotParseText, s, t)
		}
		mantissa, exponent = s[:at], int(n)
	}
	negative := !mantissa.accept('+') && mantissa.accept('-')
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	digits := append(append(make([]byte, 0, 64), whole...), fraction...)
	if len(digits) == 0 || slices.ContainsFunc(digits, func(c byte) bool { return !isDigit(c) }) {
		return cannotParse(fault.CannotParseText, s, t)
	}
	var n types.Int128
	for i := range len(whole) + exponent + t.Scale {
		if n.Cmp(types.WidePow10[t.Precision-1]) >= 0 {
			return cannotParse(fault.ArgumentOutOfBound, s, t)
		}
		if n = n.Mul(types.Int128Of(10)); i < len(digits) {
			n = n.Add(types.Int128Of(int64(digits[i] - '0')))
		}
	}
	if negative {
		n = n.Neg()
	}
	if t.Layout() == types.I128 {
		vector.Append(b, n)
	} else {
		vector.Append(b, int64(n.Lo))
	}
	return nil
}

func parseBool(b *vector.Builder, s []byte) error {
	if string(s) == "true" || string(s) == "false" {
		b.AppendInt(int64(len("false") - len(s)))
		return nil
	}
	switch strings.ToLower(string(s)) {
	case "true", "1", "t", "yes", "y", "on", "enable", "enabled":
		b.AppendInt(1)
	case "false", "0", "f", "no", "n", "off", "disable", "disabled":
		b.AppendInt(0)
	default:
		return cannotParse(fault.CannotParseBool, s, b.Type())
	}
	return nil
}

func parseFixedString(b *vector.Builder, s []byte) error {
	size := b.Type().Size
	if len(s) > size {
		return fault.TooLargeStringSize.Errorf("string too long for type FixedString(%d)", size)
	}
	b.AppendBytes(append(slices.Clip(s), make([]byte, size-len(s))...))
	return nil
}

func parseUUID(b *vector.Builder, s []byte) error {
	digits := s
	if len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' {
		digits = slices.Concat(s[:8], s[9:13], s[14:18], s[19:23], s[24:])
	}
	id, err := hex.AppendDecode(make([]byte, 0, 24), digits)
	if err != nil || len(id) != 16 {
		return cannotParse(fault.CannotParseUUID, s, b.Type())
	}
	b.AppendBytes(append(id[8:], id[:8]...))
	return nil
}

// dottedQuad reads four numbers up to 255 that have no leading zeros.
func dottedQuad(s []byte) (address uint32, ok bool) {
	var octet, digits, dots uint32
	for _, c := range s {
		switch {
		case isDigit(c) && (digits == 0 || octet > 0) && 10*octet+uint32(c-'0') < 256:
			octet, digits = 10*octet+uint32(c-'0'), digits+1
		case c == '.' && digits > 0:
			address, octet, digits, dots = address<<8|octet, 0, 0, dots+1
		default:
			return 0, false
		}
	}
	return address<<8 | octet, dots == 3 && digits > 0
}

func parseIPv4(b *vector.Builder, s []byte) error {
	address, ok := dottedQuad(s)
	if !ok {
		return cannotParse(fault.CannotParseIPv4, s, b.Type())
	}
	b.AppendInt(int64(address))
	return nil
}

func parseIPv6(b *vector.Builder, s []byte) error {
	address, err := netip.ParseAddr(string(s))
	if err != nil || address.Zone() != "" {
		return cannotParse(fault.CannotParseIPv6, s, b.Type())
	}
	wide := address.As16()
	b.AppendBytes(wide[:])
	return nil
}

func enumParser(t *types.Type) Parser {
	values := make(map[string]int16, 2*len(t.Members))
	for _, member := range t.Members {
		values[strconv.Itoa(int(member.Value))] = member.Value
	}
	for _, member := range t.Members { // a name that looks like a number wins
		values[member.Name] = member.Value
	}
	return func(b *vector.Builder, s []byte) error {
		value, known := values[string(s)]
		if !known {
			return cannotParse(fault.UnknownElementOfEnum, s, t)
		}
		b.AppendInt(int64(value))
		return nil
	}
}
