package routes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/activity"
	"floegate/server/session"
)

// parameter is a {name:Type} of a route's SQL. Its value is the path variable of that name, or else in the query string.
type parameter struct {
	name string
	typ  *types.Type
}

var parameterPattern = regexp.MustCompile(`\{\s*(\w+)\s*:\s*([^{}]+?)\s*\}`)

func (h *Handler) prepareSQL(r *route) error {
	if r.SchemaPath != "" || r.Columns != nil || r.FilterVariables != nil {
		return errors.New("sql goes with none of schema-path, columns and filter-variables")
	}
	for _, match := range parameterPattern.FindAllStringSubmatch(r.SQL, -1) {
		if match[2] == "Identifier" {
			return fmt.Errorf("parameter %s cannot be an Identifier, since callers could then name any table", match[1])
		}
		known := slices.ContainsFunc(r.parameters, func(p parameter) bool { return p.name == match[1] })
		if t, err := types.Parse(match[2]); err == nil && !known {
			r.parameters = append(r.parameters, parameter{match[1], t})
		}
	}
	statement, err := dialect.Parse(r.SQL)
	if _, isQuery := statement.(*ast.QueryStatement); err == nil && !isQuery {
		err = errors.New("sql must be a SELECT")
	}
	r.answer = func(ctx context.Context, call *request) (*reply, error) { return h.runSQL(ctx, r, call) }
	return err
}

func (h *Handler) runSQL(ctx context.Context, r *route, call *request) (*reply, error) {
	values := map[string]string{}
	for _, p := range r.parameters {
		written, given := call.variables[p.name]
		if !given {
			written, given = call.query.Get(p.name), call.query.Has(p.name)
		}
		value, err := parseValue(query.Standalone(), p.typ, written)
		switch {
		case given && err == nil:
			values[p.name] = text.Format(value, 0, text.Escaped, text.Options{})
		case !given && p.typ.Nullable:
			values[p.name] = `\N`
		default:
			return nil, badRequest("%s must be given as a valid %s", p.name, p.typ)
		}
	}
	result, err := h.Service.NewSession(routeUser).Start(ctx, session.Request{
		SQL: r.SQL, Parameters: values, ReadOnly: true, Client: activity.Client{Interface: activity.HTTP, Address: call.from, Name: r.Path},
	})
	if err != nil {
		return nil, err
	}
	found := r.newReply(call, nil)
	for _, field := range result.Columns {
		found.members = append(found.members, newMember(field, text.Options{Zone: result.Query.Zone}))
	}
	if err = result.Run(found.add); errors.Is(err, errFull) {
		err = nil
	}
	return found, result.Close(err)
}
