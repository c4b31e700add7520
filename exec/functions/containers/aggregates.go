package containers

import (
	"floegate/exec/aggregates"
	"floegate/exec/functions/scalar"
	"floegate/exec/vector"
)

const ofAggregates scalar.Family = "States of aggregates"

func init() {
	arrays.Add("arrayReduce", "const string, array, array...", "Applies an aggregate function, named with any numeric parameters, to the elements.", aggregateRow("Array"))
	ofAggregates.Add("initializeAggregation", "const string, any...", "Applies an aggregate function, named as for arrayReduce, to one row.", aggregateRow(""))
	ofAggregates.Add("finalizeAggregation", "tuple", "Gives the result of a state.", func(c *scalar.Call) scalar.Bound {
		aggregate, err := aggregates.BindState(c.Query, c.Type(0), nil, nil)
		if !c.Check(err) {
			return scalar.Bound{}
		}
		return groupPerRow(c, aggregate, func(a *vector.Arena, state aggregates.State, groups []uint32, args scalar.Args) error {
			return state.Merge(a, groups, args[0].Flatten(a).Children[0])
		})
	})
}

func aggregateRow(combinator string) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		name, params, _, err := aggregates.ParseCall(c.Text(0, ""))
		if !c.Check(err) {
			return scalar.Bound{}
		}
		aggregate, err := aggregates.Resolve(c.Query, name+combinator, params, typesOf(c.Args[1:]))
		if !c.Check(err) {
			return scalar.Bound{}
		}
		return groupPerRow(c, aggregate, func(a *vector.Arena, state aggregates.State, groups []uint32, args scalar.Args) error {
			return state.Update(a, aggregates.Groups{Rows: len(groups), IDs: groups}, args[1:])
		})
	}
}

func groupPerRow(c *scalar.Call, aggregate aggregates.Bound, fill func(*vector.Arena, aggregates.State, []uint32, scalar.Args) error) scalar.Bound {
	return c.Encoded(aggregate.Type, func(a *vector.Arena, args scalar.Args, rows int) *vector.Vector {
		state, groups := aggregate.New(nil), vector.Sequence(a, 0, rows)
		state.Resize(rows)
		c.Check(fill(a, state, groups, args))
		result, err := state.Result(a, groups)
		c.Check(err)
		return result
	})
}
