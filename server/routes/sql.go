package routes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"floegate/exec/fault"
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

func (h *Handler) prepareSQL(r *route) error {
	if r.SchemaPath != "" || r.Columns != nil || r.FilterVariables != nil {
		return errors.New("sql goes with none of schema-path, columns and filter-variables")
	}
	statement, err := dialect.Parse(r.SQL)
	switch _, isQuery := statement.(*ast.QueryStatement); {
	case err != nil && fault.CodeOf(err) == fault.UnknownQueryParameter:
		return errors.New("a parameter cannot be an Identifier, since callers could then name any table")
	case err != nil:
		return err
	case !isQuery:
		return errors.New("sql must be a SELECT")
	}
	for _, written := range statement.Options().Parameters {
		t, err := types.Parse(written.Type)
		if err != nil {
			return fmt.Errorf("parameter %s: %w", written.Name, err)
		}
		if !slices.ContainsFunc(r.parameters, func(p parameter) bool { return p.name == written.Name }) {
			r.parameters = append(r.parameters, parameter{written.Name, t})
		}
	}
	r.answer = func(ctx context.Context, call *request) (*reply, error) { return h.runSQL(ctx, r, call) }
	return nil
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
