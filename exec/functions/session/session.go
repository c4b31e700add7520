// Package session holds the functions that describe the query, the node and a value's type, and those that steer evaluation.
package session

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const family scalar.Family = "Query and server"

// revision is that of the native protocol.
const revision = 54460

func init() {
	family.Add("nodeName", "", "Gives the name of the node that reads the row.", nodeText(func(n query.Node) string { return n.Name }), scalar.PerNode)
	family.Add("hostName hostname FQDN", "", "Gives the host of the node that reads the row.", nodeText(func(n query.Node) string { return n.Host }), scalar.PerNode)
	family.Add("displayName", "", "Gives the name of the node that took the query.", fixed(func(q *query.Context) string { return q.Node.Name }))
	family.Add("version", "", "Gives the ClickHouse version that floegate reports.", fixed(func(*query.Context) string { return query.Version }), scalar.AnyCase)
	family.Add("currentDatabase DATABASE SCHEMA current_database current_schema", "", "Gives the session's database.",
		fixed(func(q *query.Context) string { return q.Database }), scalar.AnyCase)
	family.Add("currentUser user current_user", "", "Gives the user's name.", fixed(func(q *query.Context) string { return q.User }), scalar.AnyCase)
	family.Add("queryID query_id initialQueryID initial_query_id", "", "Gives the query's id.", fixed(func(q *query.Context) string { return q.ID }), scalar.AnyCase)
	family.Add("timezone timeZone", "", "Gives the session's time zone.", fixed(func(q *query.Context) string { return q.Zone.String() }))
	family.Add("serverTimezone serverTimeZone", "", "Gives the server's time zone.", fixed(func(q *query.Context) string { return q.ServerZone }))
	family.Add("revision", "", "Gives the revision of the native protocol.", func(*scalar.Call) scalar.Bound { return scalar.ConstantInt(scalar.UInt32, revision) })
	family.Add("uptime", "", "Gives the seconds since the node started.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantInt(scalar.UInt32, int64(c.Query.Start.Sub(c.Query.Node.Started)/time.Second))
	})

	family.Add("getSetting", "const string", "Gives the value of a setting.", getSetting)

	family.Add("toTypeName", "any", "Gives the name of a value's type.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantText(c.Type(0).String())
	}, scalar.SeesNulls)
	family.Add("defaultValueOfArgumentType", "any", "Gives the default value of a value's type.", func(c *scalar.Call) scalar.Bound {
		return scalar.Bound{Constant: vector.Default(c.Type(0))}
	}, scalar.SeesNulls)
	family.Add("defaultValueOfTypeName", "const string", "Gives the default value of the named type.", func(c *scalar.Call) scalar.Bound {
		t, err := types.Parse(c.Text(0, ""))
		if !c.Check(err) {
			return scalar.Bound{}
		}
		return scalar.Bound{Constant: vector.Default(t)}
	})
	family.Add("isConstant", "any", "Tells whether an expression is constant.", func(c *scalar.Call) scalar.Bound {
		return scalar.ConstantInt(scalar.UInt8, int64(simd.Bit(c.Args[0].Const != nil)))
	}, scalar.SeesNulls)
	family.Add("identity", "any", "Gives its argument.", func(c *scalar.Call) scalar.Bound { return c.Retype(c.Type(0)) }, scalar.SeesNulls)
	family.Add("materialize", "any", "Gives its argument, no longer as a constant.", func(c *scalar.Call) scalar.Bound {
		return c.Block(c.Type(0), func(_ *vector.Arena, args scalar.Args, _ int) *vector.Vector { return args[0] })
	}, scalar.SeesNulls, scalar.Volatile)
	family.Add("ignore", "any...", "Computes its arguments and gives 0.", func(c *scalar.Call) scalar.Bound {
		return zeros(c, func(*vector.Arena, scalar.Args) {})
	}, scalar.SeesNulls)
	family.Add("throwIf", "integer|float, const string?", "Fails the query if its argument is true, and otherwise gives 0.", func(c *scalar.Call) scalar.Bound {
		message := c.Text(1, "the value passed to throwIf is not zero")
		return zeros(c, func(a *vector.Arena, args scalar.Args) {
			if simd.Any(args[0].Truth(a)) {
				c.Fail(fault.FunctionThrowIfValueIsNonZero, "%s", message)
			}
		})
	})
	family.Add("sleep", "const number", "Waits that many seconds, at most 3, for each block.", sleep(false), scalar.Volatile)
	family.Add("sleepEachRow", "const number", "Waits that many seconds for each row, at most 3 for a block.", sleep(true), scalar.Volatile)
}

func getSetting(c *scalar.Call) scalar.Bound {
	all, name := c.Query.Settings.List(), c.Text(0, "")
	at := slices.IndexFunc(all, func(entry settings.Entry) bool { return entry.Name == name })
	if at < 0 {
		return c.Fail(fault.UnknownSetting, "there is no setting %s", types.Quote(name))
	}
	value, kind := all[at].Value, all[at].Type
	t := scalar.String
	switch n, err := strconv.ParseUint(value, 10, 64); {
	case kind == "String" || value == "":
	case kind == "Bool":
		t = types.Of(types.Bool)
	case strings.HasPrefix(kind, "Float") || kind == "Seconds":
		t = scalar.Float64
	case err == nil: // in the narrowest type, as a literal would be
		t = types.IntegerOf(1<<bits.Len(uint(bits.Len64(n|1)-1)/8), false)
	case kind == "Int64":
		t = scalar.Int64
	}
	return c.Return(c.Cast(scalar.TextLiteral(value), t))
}

func fixed(text func(*query.Context) string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound { return scalar.ConstantText(text(c.Query)) }
}

// nodeText is not a Bound.Constant, which the initiator would fold.
func nodeText(text func(query.Node) string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound { return c.Return(scalar.TextLiteral(text(c.Query.Node))) }
}

func zeros(c *scalar.Call, effect func(*vector.Arena, scalar.Args)) scalar.Bound {
	zero := vector.Default(scalar.UInt8)
	return c.Encoded(scalar.UInt8, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		effect(a, args)
		return vector.NewConstant(a, zero, rows)
	})
}

func sleep(eachRow bool) scalar.Binder {
	const longest = 3
	return func(c *scalar.Call) scalar.Bound {
		return zeros(c, func(_ *vector.Arena, args scalar.Args) {
			times := args[0].Len
			if !eachRow {
				times = min(times, 1)
			}
			if seconds := c.Const(0).Float(0) * float64(times); seconds >= 0 && seconds <= longest {
				time.Sleep(time.Duration(seconds * float64(time.Second)))
			} else {
				c.Fail(fault.BadArguments, "a sleep must last from 0 to %d seconds for one block", longest)
			}
		})
	}
}
