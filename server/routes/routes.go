// Package routes serves rows of lake tables over configured HTTP paths, as delta-fetch does.
//
// A table's route holds its snapshot in memory, and a request becomes a scan with typed constants: no SQL is written.
package routes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/server/config"
	"floegate/server/session"
	"floegate/tablefuncs/storage"
)

const (
	defaultMaxResults = 100
	requestTimeout    = 30 * time.Second
)

// Options are what routes need of their node.
type Options struct {
	Service *session.Service
	Policy  storage.Policy
	// Loopback is set if the node listens there only, and IsOwnHost then tells the names by which it may be addressed.
	Loopback  bool
	IsOwnHost func(host string) bool
	Log       *slog.Logger
}

// Handler serves the routes.
type Handler struct {
	Options
	routes    []*route
	guard     *guard
	snapshots *snapshots
}

// route is one path of a resource: that of its rows, or of its schema.
type route struct {
	config.Resource
	template         template
	isList, isSchema bool
	answer           func(context.Context, *request) (*reply, error)
	// parameters are those of a route's SQL.
	parameters []parameter
}

// request is a call of one route.
type request struct {
	variables     variables
	query         url.Values
	from          string
	arrived       time.Time
	offset, limit int
}

// refusal is an error that the caller may read.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

var errNotFound = refusal{http.StatusNotFound, "Page Not Found"}

// New checks the configuration. Background work lasts as long as the context.
func New(ctx context.Context, app config.App, options Options) (_ *Handler, err error) {
	h := &Handler{Options: options}
	if h.guard, err = newGuard(ctx, app.Security, options); err != nil {
		return nil, fmt.Errorf("app.security: %w", err)
	}
	h.snapshots = newSnapshots(ctx, time.Duration(app.CacheUpdateInterval), options.Log)
	for _, resource := range app.Resources {
		if err := h.add(resource, app.HadoopProps); err != nil {
			return nil, fmt.Errorf("route %s: %w", resource.Path, err)
		}
	}
	return h, nil
}

func (h *Handler) add(resource config.Resource, hadoop map[string]config.Text) (err error) {
	resource.MaxResults = cmp.Or(resource.MaxResults, defaultMaxResults)
	r := &route{Resource: resource, isList: strings.EqualFold(resource.ResponseType, "LIST")}
	if r.template, err = parseTemplate(resource.Path); err != nil {
		return err
	}
	switch sources := slices.DeleteFunc([]string{string(r.DeltaPath), string(r.IcebergPath), r.SQL}, func(s string) bool { return s == "" }); {
	case len(sources) != 1:
		return errors.New("set exactly one of delta-path, iceberg-path and sql")
	case !r.isList && !strings.EqualFold(cmp.Or(r.ResponseType, "SINGLE"), "SINGLE"):
		return errors.New("response-type must be SINGLE or LIST")
	case r.MaxResults < 0:
		return errors.New("max-results must be positive")
	}
	routes := []*route{r}
	if r.SQL != "" {
		err = h.prepareSQL(r)
	} else {
		routes, err = h.prepareTable(r, hadoop)
	}
	for _, r := range routes {
		err = cmp.Or(err, h.guard.checkRoute(r.template))
	}
	h.routes = append(h.routes, routes...)
	return err
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["Content-Type"], w.Header()["X-Content-Type-Options"] = []string{"application/json"}, []string{"nosniff"}
	err := h.serve(w, r)
	if err == nil {
		return
	}
	refused, explained := errors.AsType[refusal](err)
	if !explained { // the cause may name buckets and files, so it goes only to the log
		refused = refusal{http.StatusInternalServerError, "The table cannot be read: " + fault.CodeOf(err).String()}
		if r.Context().Err() == nil {
			h.Log.Error("route failed", "path", r.URL.EscapedPath(), "error", err)
		}
	}
	if refused.status == http.StatusUnauthorized {
		w.Header()["Www-Authenticate"] = h.guard.challenges()
	}
	writeRefusal(w, r, refused)
}

// serve tries the routes in order. One that finds no row leaves the request to the next.
func (h *Handler) serve(w http.ResponseWriter, r *http.Request) (err error) {
	defer fault.Recover(&err)
	segments := segmentsOf(r.URL)
	caller, err := h.guard.identify(r, segments)
	if err != nil {
		return err
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		return refusal{http.StatusMethodNotAllowed, "Routes answer only GET"}
	}
	if r.URL.Path == openAPIPath {
		return h.writeOpenAPI(w)
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	outcome := error(errNotFound)
	for _, route := range h.routes {
		values, matches := route.template.match(segments)
		if !matches {
			continue
		}
		call := &request{variables: values, query: r.URL.Query(), from: r.RemoteAddr, arrived: time.Now()}
		found, err := h.call(ctx, route, call, caller)
		if refused, ok := errors.AsType[refusal](err); ok && refused.status != http.StatusConflict {
			if refused != errNotFound {
				outcome = refused
			}
			continue
		} else if err != nil {
			return err
		}
		found.write(w, r, call)
		return nil
	}
	return outcome
}

func (h *Handler) call(ctx context.Context, r *route, call *request, caller caller) (*reply, error) {
	if !h.guard.allows(caller, call.variables) {
		return nil, refusal{http.StatusForbidden, "The token has none of the scopes that this path needs"}
	}
	if call.limit = 1; r.isList {
		if call.limit, _ = strconv.Atoi(call.query.Get("limit")); call.limit < 1 || call.limit > int(r.MaxResults) {
			call.limit = int(r.MaxResults)
		}
		offset, err := strconv.ParseUint(cmp.Or(call.query.Get("offset"), "0"), 10, 31)
		if call.offset = int(offset); err != nil {
			return nil, badRequest("offset must be a whole number")
		}
	}
	found, err := r.answer(ctx, call)
	if err == nil && len(found.data) == 0 {
		err = errNotFound
	}
	return found, err
}
