package prune

import (
	"slices"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/simd"
	"floegate/exec/source"
	"floegate/exec/vector"
)

// Outcomes is the set of results that a condition may have on a zone's rows.
type Outcomes uint8

// The outcomes. A set equal to True proves the condition, and one without True refutes it.
const (
	True Outcomes = 1 << iota
	False
	Null
	Unknown = True | False | Null
)

// Possible reports whether a row may meet the condition.
func (o Outcomes) Possible() bool { return o&True != 0 }

func (o Outcomes) negated() Outcomes { return o&Null | o&True<<1 | o&False>>1 }

func (o Outcomes) and(other Outcomes) Outcomes {
	both := o&other&True | (o|other)&False
	if o&Null != 0 && other&^False != 0 || other&Null != 0 && o&^False != 0 {
		both |= Null
	}
	return both
}

// Condition judges zones by one expression. It is safe for concurrent use.
type Condition struct {
	mu    sync.Mutex
	judge judge
}

// judge fills in the outcomes of each zone, which start out unknown.
type judge func(a *vector.Arena, zones Zones, outcomes []Outcomes)

type compiler struct {
	q       *query.Context
	columns []source.RequestedColumn
	// budget bounds the work on an expression whose aliases share subtrees.
	budget int
}

// Compile prepares a condition on the given columns. Whatever it does not understand has unknown outcomes.
func Compile(q *query.Context, columns []source.RequestedColumn, e *expr.Expr) *Condition {
	c := &compiler{q, columns, 4096}
	return &Condition{judge: c.condition(e)}
}

// Judge returns the outcomes in each zone.
func (c *Condition) Judge(zones Zones) []Outcomes {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.judge.run(nil, zones)
}

func (j judge) run(a *vector.Arena, zones Zones) []Outcomes {
	outcomes := slices.Repeat([]Outcomes{Unknown}, zones.Len())
	if j != nil && len(outcomes) > 0 {
		j(a, zones, outcomes)
	}
	return outcomes
}

func (c *compiler) index(id expr.ID) int {
	return c.columns[slices.IndexFunc(c.columns, func(column source.RequestedColumn) bool { return column.ID == id })].Index
}

func (c *compiler) indexes(columns []expr.Column) []int {
	indexes := make([]int, len(columns))
	for i, column := range columns {
		indexes[i] = c.index(column.ID)
	}
	return indexes
}

func (c *compiler) condition(e *expr.Expr) judge {
	c.budget--
	switch {
	case c.budget < 0:
		return nil
	case e.IsCall("and"):
		return c.connective(e.Args, True, Outcomes.and)
	case e.IsCall("or"):
		return c.connective(e.Args, False, func(x, y Outcomes) Outcomes { return x.negated().and(y.negated()).negated() })
	case e.IsCall("not"):
		return negation(c.condition(e.Args[0]))
	case !e.IsPure():
		return nil
	}
	byBounds, byValues := c.predicate(e), c.onSingles(e)
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if byBounds != nil {
			byBounds(a, zones, outcomes)
		}
		byValues(a, zones, outcomes)
	}
}

func negation(inner judge) judge {
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		for zone, o := range inner.run(a, zones) {
			outcomes[zone] = o.negated()
		}
	}
}

func (c *compiler) connective(args []*expr.Expr, neutral Outcomes, combine func(x, y Outcomes) Outcomes) judge {
	parts := make([]judge, len(args))
	for i, arg := range args {
		parts[i] = c.condition(arg)
	}
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		for zone := range outcomes {
			outcomes[zone] = neutral
		}
		for _, part := range parts {
			for zone, o := range part.run(a, zones) {
				outcomes[zone] = combine(outcomes[zone], o)
			}
		}
	}
}

// onSingles computes any condition outright, in the zones where each column that it reads has one value.
func (c *compiler) onSingles(e *expr.Expr) judge {
	inputs := expr.Columns(e)
	indexes := c.indexes(inputs)
	var program *expr.Program
	return func(a *vector.Arena, zones Zones, outcomes []Outcomes) {
		if len(indexes) > 0 && !zones.Bounds(indexes[0]).hasSingles() {
			return
		}
		single := slices.Repeat([]uint8{1}, len(outcomes))
		values := vector.Block{Rows: len(outcomes)}
		for _, index := range indexes {
			bounds := zones.Bounds(index)
			if bounds == nil {
				return
			}
			for zone, facts := range bounds.Facts {
				single[zone] &= simd.Bit(facts.Has(Single))
			}
			values.Columns = append(values.Columns, bounds.Min)
		}
		if !simd.Any(single) {
			return
		}
		if program == nil {
			compiled, err := expr.Compile(c.q, inputs, e)
			if err != nil {
				return
			}
			program = compiled
		}
		rows := vector.Select(a, single)
		results, err := program.Run(a, values.Take(a, rows))
		if err != nil {
			return // the scan will raise it, if a row gets that far
		}
		for i, truth := range results.Columns[0].Truth(a) {
			if outcomes[rows[i]] = False >> truth; results.Columns[0].IsNull(i) {
				outcomes[rows[i]] = Null
			}
		}
	}
}
