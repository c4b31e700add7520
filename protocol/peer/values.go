package peer

import (
	"floegate/exec/expr"
	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

func eachValues(fragment plan.Node, visit func(*plan.Values)) {
	plan.Walk(fragment, func(node plan.Node) {
		if values, ok := node.(*plan.Values); ok {
			visit(values)
		}
	})
}

// DetachRows returns a copy of a plan whose Values are empty, and their rows as the body of a Start. They may be
// millions, which gob would copy many times over for each worker.
func DetachRows(fragment plan.Node) (_ plan.Node, body []byte) {
	var arena vector.Arena
	defer arena.Release()
	fragment, size := plan.Clone(fragment), 0
	eachValues(fragment, func(values *plan.Values) { size += values.Rows.EncodedSize() })
	body = memory.Take(size)[:0]
	eachValues(fragment, func(values *plan.Values) {
		body, values.Rows = new(vector.Codec).Encode(&arena, body, values.Rows), vector.Block{}
	})
	return fragment, body
}

// AttachRows is the inverse of DetachRows. The rows refer to the body and the arena.
func AttachRows(a *vector.Arena, fragment plan.Node, body []byte) {
	eachValues(fragment, func(values *plan.Values) {
		values.Rows, body = (&vector.Codec{Types: expr.Types(values.Outputs)}).Decode(a, body)
	})
}
