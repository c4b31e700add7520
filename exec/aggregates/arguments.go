package aggregates

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// binder is a Function's Bind, for the many that do not need the query.
type binder func(params []*vector.Vector, args []*types.Type) (Bound, error)

func (bind binder) withQuery(_ *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	return bind(params, args)
}

// requiring checks every argument first.
func (bind binder) requiring(accepts func(*types.Type) bool) binder {
	return func(params []*vector.Vector, args []*types.Type) (Bound, error) {
		for _, t := range args {
			if !accepts(t) {
				return Bound{}, illegalArgument(t)
			}
		}
		return bind(params, args)
	}
}

func illegalArgument(t *types.Type) error {
	return fault.IllegalTypeOfArgument.Errorf("illegal type %s of argument", t)
}

func isOrdinal(t *types.Type) bool { return t.IsNumber() || t.IsDate() || t.IsDateTime() }

// sizeParameter returns an optional parameter that must be a positive integer.
func sizeParameter(params []*vector.Vector, i, absent int) (int, error) {
	if i >= len(params) {
		return absent, nil
	} else if !params[i].Type.IsInteger() || params[i].IsNull(0) || params[i].Float(0) < 1 {
		return 0, fault.BadArguments.Errorf("parameter %d must be a positive integer", i+1)
	}
	return int(min(params[i].Float(0), math.MaxInt32)), nil
}

// groupResult appends one value for a group's range of the collected rows.
type groupResult func(out *vector.Builder, values []*vector.Vector, from, to int)

// eachGroup makes a Collect's Result of a groupResult.
func eachGroup(result *types.Type, compute groupResult) func(*vector.Arena, []uint32, []*vector.Vector) (*vector.Vector, error) {
	return func(_ *vector.Arena, offsets []uint32, values []*vector.Vector) (*vector.Vector, error) {
		out := vector.NewBuilder(result, nil)
		for i, end := range offsets[1:] {
			compute(out, values, int(offsets[i]), int(end))
		}
		return out.Vector(), nil
	}
}

// perGroup returns an aggregate that collects every row.
func perGroup(result *types.Type, args []*types.Type, compute groupResult) Bound {
	return Collect{Result: eachGroup(result, compute)}.Bound(result, args)
}

// appendFloat adds a number to a builder of any fixed-width type, as its stored value.
func appendFloat(out *vector.Builder, value float64) {
	switch layout := out.Type().Layout(); {
	case layout == types.F32:
		vector.Append(out, float32(value))
	case layout == types.F64:
		vector.Append(out, value)
	case math.IsNaN(value):
		out.AppendInt(0)
	case layout == types.I128 && math.Abs(value) >= 0x1p63:
		high := math.Floor(value / 0x1p64)
		vector.Append(out, types.Int128{Lo: uint64(value - high*0x1p64), Hi: int64(high)})
	default:
		out.AppendInt(int64(value))
	}
}
