package binder

import (
	"context"
	"slices"
	"strings"

	"floegate/exec/aggregates"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/windows"
	"floegate/planner/ast"
)

func (s *scope) bindTableFunction(from *ast.TableFunction) (_ plan.Node, virtual []bool, _ error) {
	if from.Name == "view" || from.Name == "viewIfPermitted" {
		node, err := s.bindQueryArg(from)
		return node, nil, err
	}
	f, err := s.Catalog.Function(s.q, from.Name)
	if err != nil {
		return nil, nil, err
	}
	if f.Open == nil {
		input, err := s.bindQueryArg(from)
		if err != nil {
			return nil, nil, err
		}
		node, err := s.write(input, f, from.Args[1:], from.Settings)
		return node, nil, err
	}
	call, err := s.bindTableCall(from.Args, from.Settings)
	if err != nil {
		return nil, nil, err
	}
	table, err := f.Open(s.ctx, s.q, call)
	if err != nil {
		return nil, nil, err
	}
	return s.read(table)
}

// bindQueryArg binds a table function's first argument: a query, or its text.
func (s *scope) bindQueryArg(from *ast.TableFunction) (plan.Node, error) {
	if len(from.Args) > 0 {
		if subquery, isQuery := from.Args[0].(*ast.Subquery); isQuery {
			result, err := s.bindQuery(subquery.Query)
			return result.Plan, err
		}
		if name, _ := namedArg(from.Args[0]); name == "" {
			text, err := s.constant(from.Args[0], fault.BadArguments, "a query's text")
			if err != nil {
				return nil, err
			}
			if text.Type.IsString() {
				return s.bindText(s, text.Text(0))
			}
		}
	}
	return nil, fault.BadArguments.Errorf("the first argument of %s must be a query", from.Name)
}

// namedArg splits `name = value`. For any other argument the name is empty.
func namedArg(arg ast.Expr) (name string, value ast.Expr) {
	if call, isCall := arg.(*ast.Call); isCall && call.Name == "equals" && len(call.Args) == 2 {
		if id, isName := call.Args[0].(*ast.Identifier); isName {
			return strings.Join(id.Parts, "."), call.Args[1]
		}
	}
	return "", arg
}

// argumentGroups are written as calls, whose own arguments have the form name = value.
var argumentGroups = []string{"headers", "extra_credentials"}

// ungroup turns group(name = value, ...) into group.name = value, ...
func ungroup(args []ast.Expr) (flat []ast.Expr, _ error) {
	for _, arg := range args {
		group, isCall := arg.(*ast.Call)
		if !isCall || !slices.Contains(argumentGroups, group.Name) {
			flat = append(flat, arg)
			continue
		}
		for _, member := range group.Args {
			name, value := namedArg(member)
			if pair, isCall := member.(*ast.Call); isCall && pair.Name == "equals" && len(pair.Args) == 2 {
				if quoted, isLiteral := pair.Args[0].(*ast.Literal); isLiteral {
					name, value = quoted.Text, pair.Args[1]
				}
			}
			if name == "" {
				return nil, fault.BadArguments.Errorf("each argument of %s must have the form name = value", group.Name)
			}
			flat = append(flat, &ast.Call{Name: "equals", Args: []ast.Expr{&ast.Identifier{Parts: []string{group.Name, name}}, value}})
		}
	}
	return flat, nil
}

func (s *scope) bindTableCall(args []ast.Expr, settings []ast.Setting) (call source.Call, err error) {
	if args, err = ungroup(args); err != nil {
		return call, err
	}
	call.Args, call.Settings = make([]source.Arg, len(args)), map[string]string{}
	for i, arg := range args {
		call.Args[i].Name, arg = namedArg(arg)
		if id, isName := arg.(*ast.Identifier); isName {
			if t, _ := s.resolve(id.Parts); t.Expr == nil {
				call.Args[i].Identifier = strings.Join(id.Parts, ".")
				continue
			}
		}
		if call.Args[i].Value, err = s.constant(arg, fault.BadArguments, "an argument of a table function"); err != nil {
			return call, err
		}
	}
	for _, setting := range settings {
		if setting.Value != nil {
			if call.Settings[setting.Name], err = setting.Text(s.Parameters); err != nil {
				return call, err
			}
		}
	}
	return call, nil
}

// BindCall evaluates the arguments of a table function or an engine.
func (b *Binder) BindCall(ctx context.Context, q *query.Context, function *ast.TableFunction) (_ source.Call, err error) {
	defer fault.Recover(&err)
	return b.root(ctx, q).bindTableCall(function.Args, function.Settings)
}

func (s *scope) write(input plan.Node, f *source.Function, args []ast.Expr, settings []ast.Setting) (plan.Node, error) {
	call, err := s.bindTableCall(args, settings)
	if err != nil {
		return nil, err
	}
	sink, err := f.Sink(s.ctx, s.q, call, Result{Plan: input}.Fields())
	if err != nil {
		return nil, err
	}
	node := &plan.Write{Unary: plan.Over(input), Sink: sink}
	for _, field := range sink.Columns() {
		node.Outputs = append(node.Outputs, s.IDs.Column(field.Name, field.Type))
	}
	return node, nil
}

// rewriteExport turns `SELECT export(columns, name = value) FROM ...` into a call of that table function.
func (s *scope) rewriteExport(syntax *ast.Select) *ast.Select {
	call, isCall := syntax.Columns[0].(*ast.Call)
	if !isCall || len(syntax.Columns) > 1 || functions.Lookup(call.Name) != nil ||
		aggregates.Lookup(call.Name) != nil || windows.Lookup(call.Name) != nil {
		return syntax
	}
	if f, err := s.Catalog.Function(s.q, call.Name); err != nil || f.Open != nil {
		return syntax
	}
	rows := *syntax
	export := &ast.TableFunction{Position: call.Position, Name: call.Name, Args: []ast.Expr{&ast.Subquery{Query: &rows}}}
	rows.Columns = nil
	for _, arg := range call.Args {
		if name, _ := namedArg(arg); name == "" {
			rows.Columns = append(rows.Columns, arg)
		} else {
			export.Args = append(export.Args, arg)
		}
	}
	if rows.Columns == nil {
		rows.Columns = []ast.Expr{&ast.Matcher{}}
	}
	outer := selectAll(export)
	outer.With, outer.Settings = syntax.With, syntax.Settings
	return outer
}

// BindInsert binds INSERT INTO FUNCTION. A PARTITION BY expression reaches the sink as one more column, which the
// argument partition_by names.
func (b *Binder) BindInsert(ctx context.Context, q *query.Context, insert *ast.Insert) (_ Result, err error) {
	defer fault.Recover(&err)
	s := b.root(ctx, q)
	f, err := b.Catalog.Function(q, insert.Target.Name)
	if err != nil {
		return Result{}, err
	}
	if f.Sink == nil {
		return Result{}, notSupported("INSERT INTO FUNCTION " + f.Name)
	}
	rows, args := selectAll(&ast.TableSubquery{Query: insert.Query, Columns: insert.Columns}), insert.Target.Args
	if insert.PartitionBy != nil {
		const column = "_partition_id"
		rows.Columns = append(rows.Columns, &ast.Aliased{Expr: insert.PartitionBy, Name: column})
		name, value := &ast.Identifier{Parts: []string{"partition_by"}}, &ast.Literal{Kind: ast.String, Text: types.QuoteName(column)}
		args = append(slices.Clone(args), &ast.Call{Name: "equals", Args: []ast.Expr{name, value}})
	}
	result, err := s.bindQuery(rows)
	if err == nil {
		result.Plan, err = s.write(result.Plan, f, args, insert.Target.Settings)
	}
	return result, err
}
