package optimizer

import (
	"slices"

	"floegate/exec/expr"
	"floegate/exec/plan"
	"floegate/exec/source"
	"floegate/exec/types"
)

// narrowTuples tells each scan which fields of its tuples nothing reads, so that it need not decode them.
func (o *optimizer) narrowTuples(root plan.Node) plan.Node {
	isWanted := false
	plan.Walk(root, func(node plan.Node) {
		scan, isScan := node.(*plan.Scan)
		isWanted = isWanted || isScan && slices.ContainsFunc(scan.Layout(), func(c expr.Column) bool { return c.Type.TupleWithin() != nil })
	})
	if isWanted {
		newReads().whole(root.Columns()).below(o.ids, root)
	}
	return root
}

// A path leads through tuples by the positions of their fields, and passes through arrays. An empty one is the whole.
type path = []int

var everything = []path{{}}

// reads holds the parts of each column that the nodes above read.
type reads struct {
	paths   map[expr.ID][]path
	visited map[*expr.Expr]bool
}

func newReads() reads { return reads{map[expr.ID][]path{}, map[*expr.Expr]bool{}} }

func (r reads) whole(columns []expr.Column) reads {
	for _, column := range columns {
		r.paths[column.ID] = everything
	}
	return r
}

// use notes that those parts of an expression's value are read.
func (r reads) use(e *expr.Expr, parts []path) {
	ofArray := e.Kind == expr.Call && len(e.Args) > 0 && e.Args[0].Type.Kind == types.Array
	switch field := e.TupleField(); {
	case e.Kind == expr.Ref:
		r.paths[e.ID] = slices.Concat(r.paths[e.ID], parts)
	case field >= 0:
		longer := make([]path, len(parts))
		for i, part := range parts {
			longer[i] = append(path{field}, part...)
		}
		r.use(e.Args[0], longer)
	case ofArray && e.Name == "arrayElement":
		r.use(e.Args[0], parts)
		r.useWhole(e.Args[1:])
	case ofArray && slices.Contains([]string{"length", "empty", "notEmpty"}, e.Name):
		r.use(e.Args[0], nil)
	default:
		r.useWhole(e.Args)
	}
}

func (r reads) useWhole(exprs []*expr.Expr) {
	for _, e := range exprs {
		if !r.visited[e] { // aliases share subtrees
			r.visited[e] = true
			r.use(e, everything)
		}
	}
}

// below adds what a node reads, and goes on to its inputs.
func (r reads) below(ids *plan.IDs, node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		r.narrowScan(ids, n)
	case *plan.Project:
		above := r
		r = newReads()
		for i, e := range n.Exprs {
			r.use(e, above.paths[n.Outputs[i].ID])
		}
	case *plan.Filter:
		r.useWhole(n.Conditions)
	case *plan.Join:
		left, right := n.SideKeys()
		r.useWhole(slices.Concat(left, right, n.Residual))
	case *plan.ArrayJoin:
		for i, array := range n.Arrays {
			if r.use(array.Ref(), r.paths[n.Elements[i].ID]); array.Type.Kind != types.Array {
				r.whole(n.Arrays[i : i+1])
			}
		}
	case *plan.Sort:
		r.whole(plan.KeyColumns(n.Keys))
	case *plan.Limit:
		r.whole(n.Ties)
	default:
		for _, input := range node.Inputs() {
			r.whole((*input).Columns())
		}
	}
	for _, input := range node.Inputs() {
		r.below(ids, *input)
	}
}

// narrowScan gives the filter its own copy of a tuple of which it reads less than the output does. The other fields are
// then read only where rows pass.
func (r reads) narrowScan(ids *plan.IDs, scan *plan.Scan) {
	filter, copies := newReads(), map[expr.ID]*expr.Expr{}
	filter.useWhole(scan.Filter)
	for i, column := range scan.Request.Columns {
		tested, output := filter.paths[column.ID], r.paths[column.ID]
		byFilter, byEither := unread(column.Type, tested), unread(column.Type, slices.Concat(tested, output))
		if scan.Request.Columns[i].Unread = byEither; tested != nil && !slices.EqualFunc(byFilter, byEither, slices.Equal) {
			own := source.RequestedColumn{Column: ids.Column(column.Name, column.Type), Index: column.Index, Unread: byFilter}
			scan.Request.Columns[i].Unread = unread(column.Type, output)
			scan.Request.Columns, copies[column.ID] = append(scan.Request.Columns, own), own.Ref()
		}
	}
	if len(copies) == 0 {
		return
	}
	scan.Filter = slices.Clone(scan.Filter)
	for i, condition := range scan.Filter {
		scan.Filter[i] = condition.Substitute(copies)
	}
}

// unread returns the paths of the largest parts of a type that none of the given paths touches.
func unread(t *types.Type, read []path) (paths []path) {
	if t = t.TupleWithin(); t == nil || slices.ContainsFunc(read, func(p path) bool { return len(p) == 0 }) {
		return nil
	}
	for field, elem := range t.Elems {
		var within []path
		for _, p := range read {
			if p[0] == field {
				within = append(within, p[1:])
			}
		}
		if within == nil {
			paths = append(paths, path{field})
			continue
		}
		for _, p := range unread(elem, within) {
			paths = append(paths, append(path{field}, p...))
		}
	}
	return paths
}
