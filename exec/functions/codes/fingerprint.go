package codes

import (
	"math"

	"floegate/exec/functions"
	"floegate/exec/hashing"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	functions.Register(string(hashes), functions.Function{
		Name: "rowFingerprint", MinArgs: 1, MaxArgs: functions.Many, SeesNulls: true,
		Doc: "Hashes values quickly, NULLs included, so that sums of it compare tables. It may change between releases.",
		Bind: func(*query.Context, []functions.Arg) (functions.Bound, error) {
			return functions.Bound{Type: types.Of(types.UInt64), Run: fingerprint}, nil
		},
	})
}

func fingerprint(a *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error) {
	// Each NULL sets a bit of its own, whether or not the other table's column could hold one.
	gaps, bits := vector.Make[uint64](a, types.Of(types.UInt64), rows)
	clear(bits)
	keys := make([]*vector.Vector, len(args))
	for i, arg := range args {
		for row, null := range arg.Nulls {
			bits[row] += uint64(null) * (1<<(i%64) + uint64(i/64)*0x9E3779B97F4A7C15)
		}
		switch keys[i] = arg; arg.Type.Kind {
		case types.Float32:
			keys[i] = withOneNaN[float32](a, arg)
		case types.Float64:
			keys[i] = withOneNaN[float64](a, arg)
		}
	}
	// The two further rounds leave no pattern that a sum could cancel.
	return vector.Of(gaps.Type, hashing.Hash(a, append(keys, gaps, gaps, gaps), 1)...), nil
}

func withOneNaN[T types.Float](a *vector.Arena, v *vector.Vector) *vector.Vector {
	result, out := vector.Make[T](a, v.Type, v.Len)
	for row, value := range vector.Values[T](v) {
		if out[row] = value; math.IsNaN(float64(value)) {
			out[row] = T(math.NaN())
		}
	}
	result.Nulls = v.Nulls
	return result
}
