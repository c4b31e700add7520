package aggregates

import (
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// A state, as a value, is a tuple of one field. The field's name is ClickHouse's name of the type, and so says which
// function made the state, from which arguments.
const statePrefix = "AggregateFunction("

func stateType(name string, params []*vector.Vector, args []*types.Type, partial *types.Type) *types.Type {
	var written []string
	for _, param := range params {
		written = append(written, text.Format(param, 0, text.Quoted, text.Options{}))
	}
	if written != nil {
		name += "(" + strings.Join(written, ", ") + ")"
	}
	for _, arg := range args {
		name += ", " + arg.String()
	}
	return types.NamedTuple([]string{statePrefix + name + ")"}, []*types.Type{partial})
}

// ParseCall reads a function's name and any numeric parameters, and returns what follows them.
func ParseCall(call string) (name string, params []*vector.Vector, rest string, _ error) {
	end := strings.IndexAny(call+",", "(),")
	name, rest = strings.TrimSpace(call[:end]), call[end:]
	list, hasParams := strings.CutPrefix(rest, "(")
	if !hasParams {
		return name, nil, rest, nil
	}
	list, rest, _ = strings.Cut(list, ")")
	for number := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		param, err := text.Parse(scalar.UInt64, number, text.Raw, text.Options{})
		if err != nil {
			if param, err = text.Parse(scalar.Float64, number, text.Raw, text.Options{}); err != nil {
				return "", nil, "", err
			}
		}
		params = append(params, param)
	}
	return name, params, rest, nil
}

// BindState binds the function that made a type of state. If as is not nil, it must be that function, and params are used.
func BindState(q *query.Context, t *types.Type, as *Function, params []*vector.Vector) (Bound, error) {
	if len(t.Names) != 1 || !strings.HasPrefix(t.Names[0], statePrefix) {
		return Bound{}, illegalArgument(t)
	}
	name, own, rest, err := ParseCall(t.Names[0][len(statePrefix):])
	if err != nil {
		return Bound{}, err
	}
	args, err := types.Parse("Tuple(" + strings.TrimPrefix(rest, ","))
	if err != nil {
		return Bound{}, err
	}
	if as == nil {
		params = own
	}
	bound, err := Resolve(q, name, params, args.Elems)
	if err == nil && (as != nil && as.Name != name || !bound.Partial.Equal(t.Elems[0])) {
		err = fault.IllegalTypeOfArgument.Errorf("the argument is a state of %s", t.Names[0])
	}
	return bound, err
}

func withState(inner Function) Function {
	f := inner
	f.SeesNulls = true
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		bound, err := inner.bindGuarded(q, params, args, false)
		if err != nil {
			return bound, err
		}
		result := stateType(inner.Name, params, args, bound.Partial)
		return Bound{result, bound.Partial, func(account *memory.Account) State { return exported{bound.New(account), result} }, true}, nil
	}
	return f
}

type exported struct {
	State
	result *types.Type
}

func (e exported) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	return vector.NewStruct(a, e.result, len(groups), e.Export(a, groups)), nil
}

func withMerge(inner Function) Function {
	f := inner
	f.MinArgs, f.MaxArgs = 1, 1
	f.Bind = func(q *query.Context, params []*vector.Vector, args []*types.Type) (Bound, error) {
		bound, err := BindState(q, args[0], &inner, params)
		return Bound{Type: bound.Type, Partial: bound.Partial, New: func(account *memory.Account) State { return merging{bound.New(account)} }}, err
	}
	return f
}

type merging struct{ State }

func (m merging) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	return m.Merge(a, groups.Each(a), args[0].Children[0])
}
