package plan

import (
	"fmt"
	"strings"

	"floegate/exec/expr"
)

// Explain returns the tree as indented lines. note may add remarks below a node.
func Explain(node Node, note func(Node) []string) []string {
	lines := []string{node.String()}
	for _, remark := range note(node) {
		lines = append(lines, "  | "+remark)
	}
	for _, input := range node.Inputs() {
		for _, line := range Explain(*input, note) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func list[T any](items []T, show func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return strings.Join(texts, ", ")
}

func names(columns []expr.Column) string { return expr.Join(expr.Refs(columns)) }

// clause returns " label: text", or nothing for empty text.
func clause(label, text string) string {
	if text == "" {
		return ""
	}
	return " " + label + ": " + text
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (r Range) String() string {
	return when(r.Count < Unlimited, fmt.Sprint(" limit: ", r.Count)) + when(r.Offset > 0, fmt.Sprint(" offset: ", r.Offset))
}

func (k SortKey) String() string {
	return k.Name + when(k.Descending, " DESC") + when(k.NullsFirst, " NULLS FIRST")
}

func (c AggregateCall) String() string {
	return c.Name + when(c.Merges, "Merge") + when(c.Exports, "State") + "(" + names(c.Args) + ")"
}

func (r Rule) String() string {
	switch {
	case r.KeepLeft && r.KeepRight:
		return "full"
	case r.Anti:
		return when(r.KeepLeft, "left") + when(r.KeepRight, "right") + " anti"
	case r.KeepLeft || r.KeepRight:
		return when(r.KeepLeft, "left") + when(r.KeepRight, "right") + when(r.OncePerLeft || r.OncePerRight, " any")
	case r.OncePerLeft != r.OncePerRight:
		return when(r.OncePerLeft, "left") + when(r.OncePerRight, "right") + " semi"
	}
	return "inner" + when(r.OncePerLeft, " any")
}

func (s *Scan) String() string {
	return "Scan " + s.Traits.Name + clause("columns", names(s.Columns())) + clause("filter", expr.Join(s.Filter))
}

func (a *Aggregate) String() string {
	return "Aggregate" + clause("keys", names(a.Keys)) + clause("calls", list(a.Calls, AggregateCall.String))
}

func (j *Join) String() string {
	keys := list(j.Keys, func(k JoinKey) string { return k.Left.String() + " = " + k.Right.String() })
	return "Join " + j.Rule.String() + when(j.Asof != nil, " asof") + clause("keys", keys) + clause("filter", expr.Join(j.Residual))
}

func (w *Window) String() string {
	return "Window " + list(w.Calls, WindowCall.String) +
		clause("partition", names(w.PartitionBy)) + clause("order", list(w.OrderBy, SortKey.String))
}

func (s *Shortlist) String() string {
	return fmt.Sprint("Shortlist ", s.Key.String(), clause("groups", names(s.Groups)), " top: ", s.Top)
}

func (v *Values) String() string    { return fmt.Sprint("Values rows: ", v.Rows.Rows) }
func (f *Filter) String() string    { return "Filter " + expr.Join(f.Conditions) }
func (p *Project) String() string   { return "Project " + expr.Join(p.Exprs) }
func (e *Expand) String() string    { return fmt.Sprint("Expand sets: ", len(e.Variants)) }
func (s *Sort) String() string      { return "Sort " + list(s.Keys, SortKey.String) + s.Range.String() }
func (l *Limit) String() string     { return "Limit" + l.Range.String() + clause("ties", names(l.Ties)) }
func (l *LimitBy) String() string   { return "LimitBy " + names(l.Keys) + l.Range.String() }
func (f *Fill) String() string      { return "Fill " + f.Key.String() }
func (a *ArrayJoin) String() string { return "ArrayJoin " + names(a.Arrays) }
func (*Union) String() string       { return "Union" }
func (w *Write) String() string     { return "Write " + w.Sink.String() }
func (g *Gather) String() string {
	if g.Order != nil {
		return "Gather and merge fragment from each node of cluster " + g.Cluster
	}
	return "Gather fragment from each node of cluster " + g.Cluster
}

func (*Broadcast) String() string { return "Broadcast from the initiator" }

func (e *Exchange) String() string {
	if e.Page != nil {
		return "Exchange to one node, of the rows that may be on the page"
	}
	line := "Exchange among the nodes by " + expr.Join(e.Keys)
	if e.Leaders != nil {
		line += fmt.Sprintf(", of the groups that may be among the first %d", e.Leaders.Count)
	}
	return line
}
