package numeric

import (
	"math"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const geography scalar.Family = "Geography"

// earthRadius is that of the sphere with the area of WGS 84, in metres.
const earthRadius = 6371007.180918475

const geohashDigits = "0123456789bcdefghjkmnpqrstuvwxyz"

func init() {
	geography.Add("greatCircleDistance", "Float64, Float64, Float64, Float64", "Gives the metres between two longitudes and latitudes, on a sphere.", func(c *scalar.Call) scalar.Bound {
		return scalar.Rows(c, func(args scalar.Args, row int) float64 {
			radians := func(i int) float64 { return args[i].Float(row) * (math.Pi / 180) }
			east, north := math.Sin((radians(2)-radians(0))/2), math.Sin((radians(3)-radians(1))/2)
			return 2 * earthRadius * math.Asin(math.Sqrt(min(north*north+math.Cos(radians(1))*math.Cos(radians(3))*east*east, 1)))
		})
	})
	geography.Add("geohashEncode", "Float64, Float64, Int64?", "Gives the geohash of a longitude and a latitude, of up to 12 characters.", func(c *scalar.Call) scalar.Bound {
		return c.Write(func(out []byte, args scalar.Args, row int) []byte {
			size, cell := scalar.IntOr(args, 2, row, 0), wholeEarth
			if size < 1 || size > 12 {
				size = 12
			}
			for bit, digit := 0, uint8(0); bit < 5*int(size); bit++ {
				upper := simd.Bit(args[bit%2].Float(row) >= cell.middle(bit%2))
				if digit = digit<<1 | upper; bit%5 == 4 {
					out = append(out, geohashDigits[digit%32])
				}
				cell.halve(bit%2, upper)
			}
			return out
		})
	})
	geography.Add("geohashDecode", "string", "Gives the middle of a geohash's cell.", func(c *scalar.Call) scalar.Bound {
		return c.Build(types.NamedTuple([]string{"longitude", "latitude"}, []*types.Type{scalar.Float64, scalar.Float64}), func(b *vector.Builder, args scalar.Args, row int) {
			cell, hash := wholeEarth, args[0].Bytes(row)
			for bit := range 5 * min(len(hash), 12) {
				digit := strings.IndexByte(geohashDigits, hash[bit/5])
				if digit < 0 {
					c.Fail(fault.BadArguments, "the text is not a geohash")
				}
				cell.halve(bit%2, uint8(digit>>(4-bit%5)&1))
			}
			vector.Append(b.Child(0), cell.middle(0))
			vector.Append(b.Child(1), cell.middle(1))
			b.EndNested()
		})
	})
	geography.Add("pointInPolygon", "tuple, array, array...", "Tells whether a point lies inside a ring, and outside any further rings.", pointInPolygon)
}

// cell holds the bounds of the longitude and then of the latitude.
type cell [2][2]float64

var wholeEarth = cell{{-180, 180}, {-90, 90}}

func (c *cell) middle(axis int) float64 { return (c[axis][0] + c[axis][1]) / 2 }

func (c *cell) halve(axis int, upper uint8) { c[axis][1-upper] = c.middle(axis) }

func pointInPolygon(c *scalar.Call) scalar.Bound {
	point := types.TupleOf(scalar.Float64, scalar.Float64)
	if bound, needed := c.Convert(append([]*types.Type{point}, slices.Repeat([]*types.Type{types.ArrayOf(point)}, len(c.Args)-1)...)...); needed {
		return bound
	}
	return c.Test(func(args scalar.Args, row int) (inside bool) {
		x, y := args[0].Children[0].Float(row), args[0].Children[1].Float(row)
		for _, ring := range args[1:] { // a ray from inside crosses an odd number of edges
			xs, ys := vector.Values[float64](ring.Children[0].Children[0]), vector.Values[float64](ring.Children[0].Children[1])
			from, to := scalar.Span(ring, row)
			for at, before := from, to-1; at < to; at, before = at+1, at {
				if ys[at] > y != (ys[before] > y) && x < xs[at]+(xs[before]-xs[at])*(y-ys[at])/(ys[before]-ys[at]) {
					inside = !inside
				}
			}
		}
		return inside
	})
}
