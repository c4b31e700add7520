package aggregates

import (
	"math"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	Register(
		Function{Name: "uniqExact", Aliases: []string{"groupBitmap"}, Regroups: true, MinArgs: 1, MaxArgs: functions.Many, NeverNull: true,
			Doc: "Counts distinct values exactly.",
			Bind: func(_ *query.Context, _ []*vector.Vector, args []*types.Type) (Bound, error) {
				return Collect{Distinct: true}.Bound(types.Of(types.UInt64), args), nil
			}},
		Function{Name: "groupArray", Aliases: []string{"array_agg"}, MinArgs: 1, MaxArgs: 1, MaxParams: 1, NeverNull: true,
			Bind: bindGroupArray, Doc: "Gathers the values into an array, of at most the parameter's size."},
	)
}

func bindGroupArray(_ *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
	result := types.ArrayOf(args[0])
	collect := Collect{Result: func(a *vector.Arena, offsets []uint32, values []*vector.Vector) (*vector.Vector, error) {
		return vector.NewList(a, result, offsets, values[0]), nil
	}}
	if len(params) > 0 {
		if !params[0].Type.IsInteger() || params[0].Float(0) < 1 {
			return Bound{}, fault.BadArguments.Errorf("the size must be a positive integer")
		}
		collect.Limit = int(min(params[0].Float(0), math.MaxInt32))
	}
	return collect.Bound(result, args), nil
}
