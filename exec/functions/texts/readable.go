package texts

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/text"
	"floegate/exec/types"
)

const formatting scalar.Family = "Formatting numbers"

func init() {
	formatting.Add("formatReadableSize FORMAT_BYTES", "Float64", "Writes bytes in KiB, MiB and so on.",
		readable(1024, " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", " ZiB", " YiB"), scalar.AnyCase)
	formatting.Add("formatReadableDecimalSize", "Float64", "Writes bytes in KB, MB and so on.", readable(1000, " B", " KB", " MB", " GB", " TB", " PB", " EB", " ZB", " YB"))
	formatting.Add("formatReadableQuantity", "Float64", "Writes a number in thousands, millions and so on.",
		readable(1000, "", " thousand", " million", " billion", " trillion", " quadrillion", " quintillion", " sextillion", " septillion"))
	formatting.Add("formatReadableTimeDelta", "Float64, const string?", "Writes seconds in years, months, days and so on, up to a largest unit.", timeDelta)
	formatting.Add("bar", "Float64, Float64, Float64, Float64?", "Draws a bar for a value between two bounds, up to a width (80).", bar)
	formatting.Add("toDecimalString", "number, integer", "Writes a number with that many decimal places.", toDecimalString, scalar.AnyCase)
	formatting.Add("printf", "const string, integer|float|string...", "Formats values as C's printf does.", printf)
}

func readable(step float64, units ...string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			value, unit := args[0].Float(row), 0
			for ; math.Abs(value) >= step && unit+1 < len(units); unit++ {
				value /= step
			}
			return append(appendFixed(out, value, 2), units[unit]...)
		})
	}
}

func appendFixed(out []byte, value float64, places int) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return text.AppendFloat(out, value, 64)
	}
	return strconv.AppendFloat(out, value, 'f', places, 64)
}

func timeDelta(c *scalar.Call) scalar.Bound {
	names, lengths := []string{"year", "month", "day", "hour", "minute", "second"}, []float64{365 * 86400, 30.5 * 86400, 86400, 3600, 60, 1}
	largest := slices.Index(names, strings.TrimSuffix(c.Text(1, "years"), "s"))
	if largest < 0 {
		return c.Fail(fault.BadArguments, "the largest unit must be one from seconds to years")
	}
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		seconds := args[0].Float(row)
		if math.IsNaN(seconds) || math.IsInf(seconds, 0) {
			return text.AppendFloat(out, seconds, 64)
		} else if seconds < 0 {
			out, seconds = append(out, '-'), -seconds
		}
		var parts []string
		for unit := largest; unit < len(names); unit++ {
			count := math.Floor(seconds / lengths[unit])
			if seconds -= count * lengths[unit]; count == 1 {
				parts = append(parts, "1 "+names[unit])
			} else if count > 1 || parts == nil && unit == len(names)-1 {
				parts = append(parts, fmt.Sprintf("%.0f %ss", count, names[unit]))
			}
		}
		if last := len(parts) - 1; last > 0 {
			out = append(append(out, strings.Join(parts[:last], ", ")...), " and "...)
		}
		return append(out, parts[len(parts)-1]...)
	})
}

func bar(c *scalar.Call) scalar.Bound {
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	return c.Write(func(out []byte, args scalar.Args, row int) []byte {
		value, low, high, width := args[0].Float(row), args[1].Float(row), args[2].Float(row), 80.0
		if len(args) > 3 {
			width = args[3].Float(row)
		}
		if !(width >= 1 && width <= 1000) {
			c.Fail(fault.ArgumentOutOfBound, "the width must be from 1 to 1000")
		} else if share := min((value-low)/(high-low), 1); value > low && share > 0 {
			eighths := int(share * width * 8)
			out = append(append(out, strings.Repeat("█", eighths/8)...), partial[eighths%8]...)
		}
		return out
	})
}

func toDecimalString(c *scalar.Call) scalar.Bound {
	value := c.Arg(0)
	if value.Type.Kind == types.Decimal {
		value = c.Apply("round", value, c.Arg(1))
	}
	write := c.Write(func(out []byte, args scalar.Args, row int) []byte {
		places := int(args[1].Int(row))
		if places < 0 || places > 60 {
			c.Fail(fault.ArgumentOutOfBound, "the decimal places must be from 0 to 60")
			return out
		} else if value.Type.IsFloat() {
			f := args[0].Float(row)
			if _, rest := math.Modf(math.Ldexp(f, places)); math.Abs(rest) == 0.5 { // Go would round this tie to even
				f = math.Nextafter(f, 2*f)
			}
			return appendFixed(out, f, places)
		}
		whole, fraction, _ := strings.Cut(string(text.AppendDecimal(nil, args[0].Int128(row), value.Type.Scale, false)), ".")
		return append(out, strings.TrimSuffix(whole+"."+fraction+strings.Repeat("0", max(places-len(fraction), 0)), ".")...)
	})
	return c.Return(c.Over(write, value, c.Arg(1)))
}

func printf(c *scalar.Call) scalar.Bound {
	var pieces []scalar.Term
	rest, next := c.Text(0, ""), 1
	for {
		literal, after, found := strings.Cut(rest, "%")
		if pieces = append(pieces, scalar.TextLiteral(literal)); !found {
			return c.Return(c.Apply("concat", pieces...))
		}
		flags := after[:len(after)-len(strings.TrimLeft(after, "+-# .0123456789"))]
		if rest = strings.TrimLeft(after[len(flags):], "lh"); strings.HasPrefix(rest, "%") {
			pieces, rest = append(pieces, scalar.TextLiteral("%")), rest[1:]
			continue
		}
		if rest == "" || !c.Has(next) || len(flags) > 8 {
			return c.Fail(fault.BadArguments, "the format has a conversion that is malformed or has no argument")
		}
		pieces, rest = append(pieces, convertForPrintf(c, flags, rest[0], c.Arg(next))), rest[1:]
		next++
	}
}

func convertForPrintf(c *scalar.Call, flags string, verb byte, value scalar.Term) scalar.Term {
	switch {
	case verb == 's':
		value = c.Cast(value, scalar.String)
	case value.Type.IsInteger() && (verb == 'i' || verb == 'u'):
		verb = 'd'
	case value.Type.IsInteger() && strings.IndexByte("dxXoc", verb) >= 0, value.Type.IsFloat() && strings.IndexByte("fFeE", verb) >= 0:
	default:
		c.Fail(fault.BadArguments, "%%%c cannot format %s", verb, value.Type)
	}
	format := "%" + flags + string(verb)
	return c.Over(c.Write(func(out []byte, args scalar.Args, row int) []byte {
		switch t := value.Type; {
		case t.IsString():
			return fmt.Appendf(out, format, args[0].Bytes(row))
		case t.IsFloat():
			return fmt.Appendf(out, format, args[0].Float(row))
		case t.IsSigned():
			return fmt.Appendf(out, format, args[0].Int(row))
		}
		return fmt.Appendf(out, format, uint64(args[0].Int(row)))
	}), value)
}
