package conversion

import (
	"strings"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// target reads a conversion's result type from the arguments after the value, and returns how many arguments it used.
type target func(c *scalar.Call) (to *types.Type, zone string, used int)

func init() {
	for _, kind := range []types.Kind{
		types.UInt8, types.UInt16, types.UInt32, types.UInt64, types.Int8, types.Int16, types.Int32, types.Int64,
		types.Float32, types.Float64, types.UUID, types.IPv4, types.IPv6, types.Time,
	} {
		addConversions(kind.String(), "", func(*scalar.Call) (*types.Type, string, int) { return types.Of(kind), "", 1 })
	}
	for name, precision := range map[string]int{"Decimal32": 9, "Decimal64": types.MaxShortDecimal, "Decimal128": types.MaxDecimal} {
		addConversions(name, ", const integer", func(c *scalar.Call) (*types.Type, string, int) {
			return types.DecimalOf(precision, c.Scale(1, 3, precision)), "", 2
		})
	}
	addConversions("Date", ", const string?", dateTarget(scalar.Date))
	addConversions("Date32", ", const string?", dateTarget(scalar.Date32))
	addConversions("DateTime", ", const integer|string?, const string?", dateTimeTarget(false))
	addConversions("DateTime64", ", const integer, const string?", dateTimeTarget(true))
	addConversions("Time64", ", const integer", func(c *scalar.Call) (*types.Type, string, int) {
		return &types.Type{Kind: types.Time64, Scale: c.Scale(1, 3, 9)}, "", 2
	})
	family.Add("DATE", "any, const string?", "Is toDate.", convertTo(dateTarget(scalar.Date)), scalar.SeesNulls, scalar.AnyCase)
	family.Add("toDateTime32", "any, const string?", "Is toDateTime.", convertTo(dateTimeTarget(false)), scalar.SeesNulls)
	family.Add("toBool", "any", "Converts to Bool.", func(c *scalar.Call) scalar.Bound { return caster{Call: c}.bind(types.Of(types.Bool)) })
	family.Add("toString", "any, const string?", "Writes a value as text, a moment in the given time zone.", convertTo(dateTarget(scalar.String)), scalar.SeesNulls)
	family.Add("toFixedString", "string, const integer", "Pads a string with zero bytes to a fixed size.", func(c *scalar.Call) scalar.Bound {
		size := c.Int(1, 0)
		if size < 1 || size >= 1<<24 {
			return c.Fail(fault.ArgumentOutOfBound, "a FixedString cannot have %d bytes", size)
		}
		return caster{Call: c}.bind(types.FixedStringOf(int(size)))
	})
	family.Add("toNullable", "any", "Makes a value's type Nullable.", func(c *scalar.Call) scalar.Bound {
		return caster{Call: c}.bind(c.Type(0).OrNull())
	}, scalar.SeesNulls)
	family.Add("toLowCardinality", "any", "Makes a value's type LowCardinality.", func(c *scalar.Call) scalar.Bound {
		return c.Retype(c.Type(0).WithLowCardinality(!c.Type(0).IsContainer()))
	}, scalar.SeesNulls)
	addIntervals()
}

func hasString(c *scalar.Call, i int) bool { return c.Has(i) && c.Type(i).IsString() }

func dateTarget(to *types.Type) target {
	return func(c *scalar.Call) (*types.Type, string, int) {
		if hasString(c, 1) {
			return to, c.ZoneName(1), 2
		}
		return to, "", 1
	}
}

func dateTimeTarget(scaled bool) target {
	return func(c *scalar.Call) (*types.Type, string, int) {
		to, used := types.DateTimeIn(c.Type(0).Zone), 1
		if c.Has(1) && c.Type(1).IsInteger() {
			to.Scale, used = c.Scale(1, 3, 9), 2
		} else if scaled {
			to.Scale = 3
		}
		if scaled || to.Scale > 0 {
			to.Kind = types.DateTime64
		}
		if hasString(c, used) {
			to.Zone = c.ZoneName(used)
			used++
		}
		return to, "", used
	}
}

// convertTo keeps the argument's Nullable, under which text that does not parse becomes NULL.
func convertTo(target target) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		if c.Type(0).Kind == types.Nothing {
			return c.Retype(c.Type(0))
		}
		to, zone, _ := target(c)
		return caster{Call: c, zone: zone}.bind(to.WithNullable(c.Type(0).Nullable))
	}
}

// defaultOf is what a failed conversion gives.
func defaultOf(t *types.Type) *vector.Vector {
	if t.Kind == types.Date32 && !t.Nullable {
		return scalar.IntValue(t, calendar.FirstDate32)
	}
	return vector.Default(t)
}

// addConversions registers toT, toTOrNull, toTOrZero and toTOrDefault.
func addConversions(name, params string, target target) {
	family.Add("to"+name, "any"+params, "Converts to "+name+".", convertTo(target), scalar.SeesNulls)
	if name == "DateTime64" || name == "Time64" {
		params = strings.Replace(params, "integer", "integer?", 1)
	}
	family.Add("to"+name+"OrNull", "string"+params, "Parses text as "+name+", or gives NULL.", func(c *scalar.Call) scalar.Bound {
		to, _, _ := target(c)
		return caster{Call: c, orNull: true}.bind(to.OrNull())
	})
	family.Add("to"+name+"OrZero", "string"+params, "Parses text as "+name+", or gives the type's least or zero value.", func(c *scalar.Call) scalar.Bound {
		to, _, _ := target(c)
		return orDefault(c, to, len(c.Args))
	})
	family.Add("to"+name+"OrDefault", "any, any...", "Converts to "+name+" if the value fits, or gives the last argument.", func(c *scalar.Call) scalar.Bound {
		to, _, used := target(c)
		if c.Has(used+1) || !c.Has(used-1) {
			return c.WrongCount()
		}
		return orDefault(c, to, used)
	}, scalar.SeesNulls)
}

func addIntervals() {
	units := map[string]types.Unit{}
	for unit := range types.Year + 1 {
		name := strings.ToLower(unit.String())
		units[name] = unit
		family.Add("toInterval"+unit.String(), "number|string|interval", "Gives an interval of that many "+name+"s.", func(c *scalar.Call) scalar.Bound {
			return caster{Call: c}.bind(types.IntervalOf(unit))
		})
	}
	family.Add("toInterval", "number|string, const string", "Gives an interval in the named unit.", func(c *scalar.Call) scalar.Bound {
		unit, known := units[strings.TrimSuffix(strings.ToLower(c.Text(1, "")), "s")]
		if !known {
			return c.Fail(fault.BadArguments, "unknown unit of time")
		}
		return caster{Call: c}.bind(types.IntervalOf(unit))
	})
}
