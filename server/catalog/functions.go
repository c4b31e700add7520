package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/server/auth"
)

// harmless table functions reach nothing outside the query, so they need no grant.
var harmless = []string{
	"numbers", "numbers_mt", "zeros", "zeros_mt", "values", "null", "generate_series", "generateSeries", "view", "viewIfPermitted",
}

// Function implements source.Catalog. The result checks each call against the user's grants.
func (s *Scope) Function(_ *query.Context, name string) (*source.Function, error) {
	f := s.lookup(name)
	if f == nil {
		return nil, fault.UnknownFunction.Errorf("unknown table function %s%s", name, fault.Suggest(name, maps.Keys(s.functions)))
	}
	guarded := *f
	if f.Open != nil {
		guarded.Open = func(ctx context.Context, q *query.Context, call source.Call) (source.Table, error) {
			if err := s.checkCall(f, call); err != nil {
				return nil, err
			}
			return f.Open(context.WithValue(ctx, scopeKey{}, s), q, call)
		}
	}
	if f.Sink != nil {
		guarded.Sink = func(ctx context.Context, q *query.Context, call source.Call, columns []types.Field) (source.Sink, error) {
			if err := s.checkCall(f, call); err != nil {
				return nil, err
			}
			sink, err := f.Sink(ctx, q, call, columns)
			if err != nil {
				return nil, err
			}
			return sink, s.checkSink(sink)
		}
	}
	return &guarded, nil
}

type scopeKey struct{}

// ScopeOf returns the scope in which a table function was called, for one whose arguments name other tables.
func ScopeOf(ctx context.Context) (*Scope, bool) {
	s, found := ctx.Value(scopeKey{}).(*Scope)
	return s, found
}

func (s *Scope) checkCall(f *source.Function, call source.Call) error {
	grants := s.User.Grants
	for _, arg := range call.Args {
		if arg.Identifier != "" && slices.Contains(s.Collections(), arg.Identifier) && !auth.Covers(grants.NamedCollections, arg.Identifier) {
			return s.User.Require(false, "named_collections: "+arg.Identifier)
		}
	}
	needsGrant := f.Open != nil && !slices.ContainsFunc(harmless, func(name string) bool { return strings.EqualFold(name, f.Name) })
	return s.User.Require(!needsGrant || auth.Covers(grants.TableFunctions, f.Name), "table_functions: "+f.Name)
}

// effects is what a sink may tell of itself. One that does not is taken to write, and to run no command.
type effects interface {
	Effects() (writes, runsCommand bool)
}

func (s *Scope) checkSink(sink source.Sink) error {
	writes, runsCommand := true, false
	if known, tells := sink.(effects); tells {
		writes, runsCommand = known.Effects()
	}
	switch {
	case runsCommand:
		return s.RequireWrite(s.User.Grants.Commands, "commands")
	case writes:
		return s.RequireWrite(s.User.Grants.Exports, "exports")
	}
	return nil
}
