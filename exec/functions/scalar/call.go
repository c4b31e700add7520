package scalar

import (
	"slices"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The types that most functions return.
var (
	UInt8   = types.Of(types.UInt8)
	UInt16  = types.Of(types.UInt16)
	UInt32  = types.Of(types.UInt32)
	UInt64  = types.Of(types.UInt64)
	Int32   = types.Of(types.Int32)
	Int64   = types.Of(types.Int64)
	Float64 = types.Of(types.Float64)
	String  = types.Of(types.String)
	Date    = types.Of(types.Date)
	Date32  = types.Of(types.Date32)
)

// Args are a kernel's arguments.
type Args = []*vector.Vector

// Call is one use of a function on one goroutine. It keeps the first error of the binder, or later of a kernel, which
// carries on with any value; whatever it returns is then dropped.
type Call struct {
	Query *query.Context
	Args  []functions.Arg
	err   error
}

// Fail reports an error.
func (c *Call) Fail(code fault.Code, format string, args ...any) Bound {
	if c.err == nil {
		c.err = code.Errorf(format, args...)
	}
	return Bound{}
}

// Check reports err unless it is nil, and returns whether all is still well.
func (c *Call) Check(err error) bool {
	if c.err == nil {
		c.err = err
	}
	return c.err == nil
}

// Failed returns whether an error has been reported.
func (c *Call) Failed() bool { return c.err != nil }

// Try runs f and returns the error that it reported, which then no longer counts.
func (c *Call) Try(f func()) error {
	earlier := c.takeError()
	defer func() { c.err = earlier }()
	f()
	return c.err
}

func (c *Call) takeError() error {
	err := c.err
	c.err = nil
	return err
}

// Illegal refuses the type of an argument.
func (c *Call) Illegal(i int) Bound {
	return c.Fail(fault.IllegalTypeOfArgument, "illegal type %s of argument %d", c.Type(i), i+1)
}

// IllegalPair refuses the combination of the first two arguments' types.
func (c *Call) IllegalPair() Bound {
	return c.Fail(fault.IllegalTypeOfArgument, "illegal types %s and %s of arguments", c.Type(0), c.Type(1))
}

// WrongCount refuses the number of arguments.
func (c *Call) WrongCount() Bound {
	return c.Fail(fault.NumberOfArgumentsDoesntMatch, "cannot take %d arguments", len(c.Args))
}

// Type returns the type of an argument.
func (c *Call) Type(i int) *types.Type { return c.Args[i].Type }

// Has returns whether an optional argument was given.
func (c *Call) Has(i int) bool { return i < len(c.Args) }

// Const returns an argument that must be constant.
func (c *Call) Const(i int) *vector.Vector {
	if c.Args[i].Const == nil {
		c.Fail(fault.IllegalColumn, "argument %d must be a constant", i+1)
	}
	return c.Args[i].Const
}

// Int returns a constant integer argument, or absent if it was left out.
func (c *Call) Int(i int, absent int64) int64 {
	if c.Has(i) && !c.Type(i).IsInteger() {
		c.Illegal(i)
	} else if c.Has(i) && c.Const(i) != nil {
		return c.Const(i).Int(0)
	}
	return absent
}

// Text returns a constant string argument, or absent if it was left out.
func (c *Call) Text(i int, absent string) string {
	if c.Has(i) && !c.Type(i).IsString() {
		c.Illegal(i)
	} else if c.Has(i) && c.Const(i) != nil {
		return c.Const(i).Text(0)
	}
	return absent
}

// ZoneName returns the time zone that an optional argument names, or else that of the first argument's type.
func (c *Call) ZoneName(i int) string {
	name := c.Text(i, "")
	if name == "" && c.Has(0) {
		return c.Type(0).Zone
	} else if name != "" {
		if _, err := types.LoadZone(name); !c.Check(err) {
			return ""
		}
	}
	return name
}

// Zone returns the zone of a checked name, or the session's for "".
func (c *Call) Zone(name string) *calendar.Zone {
	return calendar.ZoneOf(types.DateTimeIn(name).Location(c.Query.Zone))
}

// Convert asks for arguments to be cast to these types, if any has another. A nil type leaves its argument alone.
func (c *Call) Convert(to ...*types.Type) (_ Bound, needed bool) {
	convert := make([]*types.Type, len(c.Args))
	for i, t := range to {
		if t != nil && !t.Equal(c.Type(i)) {
			convert[i], needed = t, true
		}
	}
	return Bound{Convert: convert}, needed || c.Failed()
}

// Common returns the least supertype of some arguments. An unsigned constant may count as signed to find one.
func (c *Call) Common(args ...functions.Arg) *types.Type {
	all := make([]*types.Type, len(args))
	for i, arg := range args {
		all[i] = arg.Type
	}
	common, err := types.Common(all...)
	if err == nil {
		return common
	}
	for i, arg := range args {
		if arg.Type == UInt64 && arg.Const != nil && arg.Const.Int(0) >= 0 {
			all[i] = Int64
		}
	}
	if common, _ = types.Common(all...); common == nil {
		c.Check(err)
		return types.Null
	}
	return common
}

// Unify converts the arguments at these positions, or all without any, to their least supertype, if needed.
func (c *Call) Unify(positions ...int) (_ Bound, needed bool) {
	if positions == nil {
		return c.Convert(slices.Repeat([]*types.Type{c.Common(c.Args...)}, len(c.Args))...)
	}
	args := make([]functions.Arg, len(positions))
	for i, position := range positions {
		args[i] = c.Args[position]
	}
	common, to := c.Common(args...), make([]*types.Type, len(c.Args))
	for _, position := range positions {
		to[position] = common
	}
	return c.Convert(to...)
}

// Block returns a function computed by a kernel of its own.
func (c *Call) Block(t *types.Type, run func(a *vector.Arena, args Args, rows int) *vector.Vector) Bound {
	return Bound{Type: t, Run: func(a *vector.Arena, args Args, rows int) (*vector.Vector, error) {
		result := run(a, args, rows)
		return result, c.takeError()
	}}
}

// Encoded is Block for a kernel that takes arguments in any encoding.
func (c *Call) Encoded(t *types.Type, run func(a *vector.Arena, args Args, rows int) *vector.Vector) Bound {
	bound := c.Block(t, run)
	bound.Encoded = true
	return bound
}

// Retype returns a function that gives its first argument under another type of the same layout.
func (c *Call) Retype(t *types.Type) Bound {
	return c.Encoded(t, func(_ *vector.Arena, args Args, _ int) *vector.Vector { return args[0] })
}

// Rising marks a function whose result never falls as its argument rises.
func Rising(bound Bound) Bound {
	bound.Monotonic = functions.Always
	return bound
}

// ConstantText returns a function that always gives this string.
func ConstantText(text string) Bound { return Bound{Constant: vector.OfStrings(String, text)} }

// ConstantInt returns a function that always gives this stored integer.
func ConstantInt(t *types.Type, n int64) Bound { return Bound{Constant: IntValue(t, n)} }

// IntValue returns one row that stores an integer.
func IntValue(t *types.Type, n int64) *vector.Vector {
	b := vector.NewBuilder(t, nil)
	b.AppendInt(n)
	return b.Vector()
}

// Shifted binds a function as though its first few arguments, which the caller has used up, were not there.
func (c *Call) Shifted(skip int, bind Binder) Bound {
	rest := &Call{Query: c.Query, Args: c.Args[skip:]}
	bound := bind(rest)
	c.Check(rest.takeError())
	if run := bound.Run; run != nil {
		bound.Run = func(a *vector.Arena, args Args, rows int) (*vector.Vector, error) { return run(a, args[skip:], rows) }
	} else if bound.Convert != nil {
		bound.Convert = append(make([]*types.Type, skip), bound.Convert...)
	}
	return bound
}
