package aggregates

import (
	"cmp"
	"math"

	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// moments holds the sums of the powers 0 to 4 of each value's distance from the first. Unlike sums of the values' own
// powers, they stay accurate when the values are large and close together.
type moments struct {
	origin float64
	sums   [5]float64
}

func (m *moments) add(values []float64) {
	if m.sums[0] == 0 {
		m.origin = values[0]
	}
	origin, first, second, third, fourth := m.origin, m.sums[1], m.sums[2], m.sums[3], m.sums[4]
	for _, value := range values {
		d := value - origin
		first, second, third, fourth = first+d, second+d*d, third+d*d*d, fourth+d*d*d*d
	}
	m.sums = [5]float64{m.sums[0] + float64(len(values)), first, second, third, fourth}
}

// about returns the sums for another origin, by the binomial theorem.
func (m moments) about(origin float64) [5]float64 {
	for i := range 4 {
		for power := 4; power > i; power-- {
			m.sums[power] += (m.origin - origin) * m.sums[power-1]
		}
	}
	return m.sums
}

// central returns the mean of that power of the distance from the mean.
func (m *moments) central(power int) float64 {
	m0 := moments{sums: m.sums}
	return m0.about(m.sums[1] / m.sums[0])[power] / m.sums[0]
}

func (m *moments) variance(lost float64) float64 {
	n := m.sums[0]
	if n <= lost {
		return math.NaN()
	}
	return max(m.sums[2]-m.sums[1]*m.sums[1]/n, 0) / (n - lost)
}

// pairMoments is the same for two variables, up to the second power.
type pairMoments struct{ originX, originY, n, x, y, xx, yy, xy float64 }

func (m *pairMoments) add(xs, ys []float64) {
	if m.n == 0 {
		m.originX, m.originY = xs[0], ys[0]
	}
	x, y, xx, yy, xy := m.x, m.y, m.xx, m.yy, m.xy
	for i := range xs {
		dx, dy := xs[i]-m.originX, ys[i]-m.originY
		x, y, xx, yy, xy = x+dx, y+dy, xx+dx*dx, yy+dy*dy, xy+dx*dy
	}
	m.n, m.x, m.y, m.xx, m.yy, m.xy = m.n+float64(len(xs)), x, y, xx, yy, xy
}

func (m *pairMoments) merge(from *pairMoments) {
	if m.n == 0 {
		*m = *from
	} else if from.n > 0 {
		dx, dy := from.originX-m.originX, from.originY-m.originY
		m.xx += from.xx + 2*dx*from.x + dx*dx*from.n
		m.yy += from.yy + 2*dy*from.y + dy*dy*from.n
		m.xy += from.xy + dx*from.y + dy*from.x + dx*dy*from.n
		m.n, m.x, m.y = m.n+from.n, m.x+from.x+dx*from.n, m.y+from.y+dy*from.n
	}
}

func (m *pairMoments) covariation() float64 { return m.xy - m.x*m.y/m.n }
func (m *pairMoments) variationX() float64  { return m.xx - m.x*m.x/m.n }
func (m *pairMoments) variationY() float64  { return m.yy - m.y*m.y/m.n }
func (m *pairMoments) correlation() float64 {
	return m.covariation() / math.Sqrt(m.variationX()*m.variationY())
}

func init() {
	for _, form := range []struct {
		name, sql, of string
		lost          float64
	}{{"Pop", "_POP", " of a population.", 0}, {"Samp", "_SAMP", " of a sample.", 1}} {
		spellings := func(name, standard string) []string {
			return []string{name + form.name, name + form.name + "Stable", standard + form.sql}
		}
		addMoment(spellings("var", "VAR"), "Gives the variance"+form.of, func(m *moments) float64 { return m.variance(form.lost) })
		addMoment(spellings("stddev", "STDDEV"), "Gives the standard deviation"+form.of, func(m *moments) float64 { return math.Sqrt(m.variance(form.lost)) })
		addMoment([]string{"skew" + form.name}, "Gives the skewness"+form.of, func(m *moments) float64 { return m.central(3) / math.Pow(m.variance(form.lost), 1.5) })
		addMoment([]string{"kurt" + form.name}, "Gives the kurtosis"+form.of, func(m *moments) float64 { return m.central(4) / math.Pow(m.variance(form.lost), 2) })
		addPairMoment(spellings("covar", "COVAR"), "Gives the covariance"+form.of, nil, func(out *vector.Builder, m *pairMoments) {
			appendFloat(out, m.covariation()/(m.n-form.lost))
		})
	}
	addPairMoment([]string{"corr", "corrStable"}, "Gives Pearson's correlation.", nil, func(out *vector.Builder, m *pairMoments) { appendFloat(out, m.correlation()) })
	line := types.NamedTuple([]string{"k", "b"}, []*types.Type{scalar.Float64, scalar.Float64})
	addPairMoment([]string{"simpleLinearRegression"}, "Fits the line y = kx + b.", line, func(out *vector.Builder, m *pairMoments) {
		slope := m.covariation() / m.variationX()
		vector.Append(out.Child(0), slope)
		vector.Append(out.Child(1), m.originY+m.y/m.n-slope*(m.originX+m.x/m.n))
		out.EndNested()
	})
}

// floatResult is Float32 if every argument is.
func floatResult(args []*types.Type) *types.Type {
	if args[0].Kind == types.Float32 && args[len(args)-1].Kind == types.Float32 {
		return args[0]
	}
	return scalar.Float64
}

func addMoment(names []string, doc string, result func(*moments) float64) {
	fold := Fold[moments]{
		Update: func(a *vector.Arena, states []moments, groups Groups, args []*vector.Vector) {
			values := scalar.Floats(a, args[0])
			if groups.IDs == nil && len(values) > 0 {
				states[groups.Only].add(values)
			}
			for row, group := range groups.IDs {
				states[group].add(values[row : row+1])
			}
		},
		Merge: func(into, from *moments) {
			if into.sums[0] == 0 {
				into.origin = from.origin
			}
			for power, sum := range from.about(into.origin) {
				into.sums[power] += sum
			}
		},
		Result: func(out *vector.Builder, m *moments) { appendFloat(out, result(m)) },
	}
	bind := binder(func(_ []*vector.Vector, args []*types.Type) (Bound, error) { return fold.Bound(floatResult(args)), nil })
	Register(Function{Name: names[0], Aliases: names[1:], AnyCase: true, Doc: doc, MinArgs: 1, MaxArgs: 1, Regroups: true, Bind: bind.requiring((*types.Type).IsNumber).withQuery})
}

func addPairMoment(names []string, doc string, t *types.Type, result func(*vector.Builder, *pairMoments)) {
	fold := Fold[pairMoments]{
		Update: func(a *vector.Arena, states []pairMoments, groups Groups, args []*vector.Vector) {
			xs, ys := scalar.Floats(a, args[0]), scalar.Floats(a, args[1])
			if groups.IDs == nil && len(xs) > 0 {
				states[groups.Only].add(xs, ys)
			}
			for row, group := range groups.IDs {
				states[group].add(xs[row:row+1], ys[row:row+1])
			}
		},
		Merge:  (*pairMoments).merge,
		Result: result,
	}
	bind := binder(func(_ []*vector.Vector, args []*types.Type) (Bound, error) {
		return fold.Bound(cmp.Or(t, floatResult(args))), nil
	})
	Register(Function{Name: names[0], Aliases: names[1:], AnyCase: true, Doc: doc, MinArgs: 2, MaxArgs: 2, Regroups: true, Bind: bind.requiring((*types.Type).IsNumber).withQuery})
}
