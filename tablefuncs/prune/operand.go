package prune

import (
	"bytes"
	"slices"

	"floegate/exec/expr"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// operand returns the bounds of an expression in each zone, or nil.
type operand func(a *vector.Arena, zones Zones) *Bounds

// operand understands a column under any number of monotonic functions. For anything else it returns nil.
func (c *compiler) operand(e *expr.Expr) operand {
	if e.Kind == expr.Ref {
		index := c.index(e.ID)
		return func(_ *vector.Arena, zones Zones) *Bounds { return zones.Bounds(index) }
	}
	if e.TupleField() >= 0 {
		return c.field(e)
	}
	at := onlyVariable(e.Args)
	if e.Kind != expr.Call || at < 0 {
		return nil
	}
	inner := c.operand(e.Args[at])
	bound, err := e.Bind(c.q)
	if inner == nil || err != nil || bound.Monotonic == nil {
		return nil
	}
	apply := c.function(e.Name, e.Args, at)
	return func(a *vector.Arena, zones Zones) *Bounds {
		in := inner(a, zones)
		if in == nil {
			return nil
		}
		low, high := apply(a, in.Min), apply(a, in.Max)
		if low == nil || high == nil {
			return nil
		}
		plainMin, plainMax := in.Min.As(a, in.Min.Type.NotNull()), in.Max.As(a, in.Max.Type.NotNull())
		facts := make([]Facts, len(in.Facts))
		for zone, f := range in.Facts {
			// A function may turn NULL or NaN into any value, so zones that hold those keep only what is certain.
			rising := f.Has(Bounded|NoNaNs) && (f.Has(NoNulls) || keepsNulls(e)) &&
				bound.Monotonic(plainMin.Slice(a, zone, zone+1), plainMax.Slice(a, zone, zone+1))
			facts[zone] = (f & (Bounded | NoNulls)).If(rising && !low.IsNull(zone) && !high.IsNull(zone))
		}
		return NewBounds(low, high, facts)
	}
}

// keepsNulls reports whether a call's result can be NULL, which for a monotonic function is where its argument is.
func keepsNulls(call *expr.Expr) bool { return call.Type.Nullable }

// onlyVariable returns the position of the one argument that is not a constant, or -1.
func onlyVariable(args []*expr.Expr) int {
	varies := func(arg *expr.Expr) bool { return arg.Kind != expr.Constant }
	at := slices.IndexFunc(args, varies)
	if at < 0 || slices.ContainsFunc(args[at+1:], varies) {
		return -1
	}
	return at
}

// unary computes a function of one column. Its flat result is nil if that fails.
type unary func(a *vector.Arena, values *vector.Vector) *vector.Vector

// function returns a call as a function of its argument at one position. It compiles when first used.
func (c *compiler) function(name string, args []*expr.Expr, at int) unary {
	var program *expr.Program
	return func(a *vector.Arena, values *vector.Vector) *vector.Vector {
		if program == nil {
			input := expr.Column{Type: args[at].Type}
			call, err := expr.NewCall(c.q, name, slices.Concat(args[:at], []*expr.Expr{input.Ref()}, args[at+1:])...)
			if err != nil {
				return nil
			}
			compiled, err := expr.Compile(c.q, []expr.Column{input}, call)
			if err != nil {
				return nil
			}
			program = compiled
		}
		result, err := program.Run(a, vector.Block{Columns: []*vector.Vector{values}, Rows: values.Len})
		if err != nil {
			return nil
		}
		return result.Columns[0].Flatten(a)
	}
}

// orders says whether a comparison holds of a value that is less than the constant, equal to it, or greater.
var orders = map[string][3]bool{"lessOrEquals": {true, true, false}, "equals": {false, true, false}, "greaterOrEquals": {false, true, true}}

// comparison returns a test of values against a constant. Its mask is nil if that fails.
func (c *compiler) comparison(name string, value, constant *expr.Expr) func(*vector.Arena, *vector.Vector) []uint8 {
	if holds, known := orders[name]; known && value.Type.Kind == types.String && constant.Type.Kind == types.String {
		// For a look-up, compiling the call would cost more than these few comparisons.
		return func(a *vector.Arena, values *vector.Vector) []uint8 {
			mask, wanted := vector.Alloc[uint8](a, values.Len), constant.Value.Bytes(0)
			for row := range mask {
				mask[row] = simd.Bit(!values.IsNull(row) && holds[1+bytes.Compare(values.Bytes(row), wanted)])
			}
			return mask
		}
	}
	apply := c.function(name, []*expr.Expr{value, constant}, 0)
	return func(a *vector.Arena, values *vector.Vector) []uint8 {
		if result := apply(a, values); result != nil {
			return result.Truth(a)
		}
		return nil
	}
}

// settle gives a zone's outcomes for a predicate that is NULL on NULL and false on NaN, from what it may be on the
// values within the bounds.
func settle(f Facts, mayHold, mayFail bool) Outcomes {
	if f.Has(AllNull) {
		return Null
	}
	bounded := f.Has(Bounded)
	return True*Outcomes(simd.Bit(mayHold || !bounded)) |
		False*Outcomes(simd.Bit(mayFail || !bounded || !f.Has(NoNaNs))) |
		Null*Outcomes(simd.Bit(!f.Has(NoNulls)))
}
