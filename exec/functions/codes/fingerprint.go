package codes

import (
	"math"
	"slices"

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
		keys[i] = canonical(a, arg)
	}
	// The two further rounds leave no pattern that a sum could cancel.
	return vector.Of(gaps.Type, hashing.Hash(a, append(keys, gaps, gaps, gaps), 1)...), nil
}

// canonical removes what equal values may differ in: the bits of a NaN, and the order of a map's entries.
func canonical(a *vector.Arena, v *vector.Vector) *vector.Vector {
	switch {
	case v.Type.Kind == types.Float32:
		return withOneNaN[float32](a, v)
	case v.Type.Kind == types.Float64:
		return withOneNaN[float64](a, v)
	case !v.Type.IsContainer():
		return v
	}
	result := *v
	result.Children = make([]*vector.Vector, len(v.Children))
	for i, child := range v.Children {
		result.Children[i] = canonical(a, child)
	}
	if v.Type.Kind == types.Map {
		entries := result.Children[0]
		order := vector.Alloc[uint32](a, entries.Len)
		for at := range order {
			order[at] = uint32(at)
		}
		for row := range v.Len {
			slices.SortFunc(order[v.Offsets[row]:v.Offsets[row+1]], func(i, j uint32) int { return vector.Compare(entries, int(i), entries, int(j)) })
		}
		result.Children[0] = entries.Take(a, order)
	}
	return &result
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
