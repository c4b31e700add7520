package export

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/tablefuncs"
)

// parameters are exportdata's named arguments. They keep their first error, and finish returns it.
type parameters struct {
	// collection is the name of a named collection, if the call began with one.
	collection string
	given      map[string]string
	// asked are the names that apply to this kind of export.
	asked map[string]bool
	err   error
}

func newParameters(q *query.Context, call source.Call) (*parameters, error) {
	p := &parameters{given: map[string]string{}, asked: map[string]bool{}}
	for i, arg := range call.Args {
		name := strings.ToLower(arg.Name)
		_, repeated := p.given[name]
		switch {
		case arg.Identifier != "" && (name == "collection" || name == "" && i == 0):
			p.collection = arg.Identifier
		case name == "":
			return nil, fault.BadArguments.Errorf("after the query and any named collection, exportdata's arguments are name = value")
		case repeated:
			return nil, fault.BadArguments.Errorf("exportdata's parameter %s is given twice", name)
		case arg.Value == nil:
			p.given[name] = arg.Identifier
		case arg.Value.IsNull(0):
			return nil, fault.BadArguments.Errorf("exportdata's parameter %s is NULL", name)
		default:
			p.given[name] = text.Format(arg.Value, 0, text.Raw, text.Options{Zone: q.Zone})
		}
	}
	return p, nil
}

// addCollection fills in what the call's named collection has. Its secrets go only to its own address.
func (p *parameters) addCollection(ctx context.Context, address string) error {
	if p.collection == "" {
		return nil
	}
	collection, err := tablefuncs.CollectionOf(ctx, p.collection)
	for name, value := range collection {
		if _, given := p.given[name]; !given {
			p.given[name], p.asked[name] = value.Text, true
		} else if value.Locked || name == address {
			return fault.BadArguments.Errorf("%s of the named collection %s cannot be overridden", name, p.collection)
		}
	}
	if _, has := collection[address]; err == nil && !has {
		return fault.BadArguments.Errorf("the named collection %s has no %s", p.collection, address)
	}
	return err
}

func (p *parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fault.BadArguments.Errorf(format, args...)
	}
}

// has is false for an empty value, which is how Vertica's users leave a parameter out.
func (p *parameters) has(name string) bool { return p.text(name) != "" }

func (p *parameters) text(name string) string { return p.textOr(name, "") }

func (p *parameters) textOr(name, absent string) string {
	p.asked[name] = true
	if value, given := p.given[name]; given {
		return value
	}
	return absent
}

func (p *parameters) flag(name string, absent bool) bool {
	on, err := strconv.ParseBool(p.textOr(name, strconv.FormatBool(absent)))
	if err != nil {
		p.fail("exportdata's parameter %s must be 0 or 1", name)
	}
	return on
}

func (p *parameters) number(name string, absent int64) int64 {
	n, err := settings.ParseSize(p.textOr(name, strconv.FormatInt(absent, 10)))
	if err != nil || n < 0 {
		p.fail("exportdata's parameter %s must be a whole number, or a size such as '100MB'", name)
	}
	return n
}

func (p *parameters) finish() error {
	for _, name := range slices.Sorted(maps.Keys(p.given)) {
		if !p.asked[name] {
			p.fail("exportdata has no parameter %s for this destination and format%s", name, fault.Suggest(name, maps.Keys(p.asked)))
		}
	}
	return p.err
}
