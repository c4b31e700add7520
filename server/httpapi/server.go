// Package httpapi serves ClickHouse's HTTP interface, the console, and the endpoints that operators watch.
package httpapi

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/server/activity"
	"floegate/server/auth"
	"floegate/server/session"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	// transferTimeout bounds the wait for a request's body, and for a client to take a piece of a response.
	transferTimeout = 5 * time.Minute
)

// API is the handler of the HTTP port.
type API struct {
	Service *session.Service
	// Origins are the web origins, besides the node's own, whose pages may send queries.
	Origins []string
	Metrics func() []activity.Metric
	// Ready reports whether the node should be sent new queries.
	Ready func() bool
	// Console serves /play and the paths below it.
	Console http.Handler
	// Fallback, if set, serves every path that is not one of the interface's own.
	Fallback http.Handler

	sessions sessions
}

// NewServer returns a server for the API.
func (api *API) NewServer(log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: api, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				api.Service.Activity.HTTPConnections.Add(1)
			case http.StateClosed, http.StateHijacked:
				api.Service.Activity.HTTPConnections.Add(-1)
			}
		},
	}
}

func (api *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch path := r.URL.Path; {
	case path == "/ping" || path == "/replicas_status" || path == "/" && isRead && r.URL.RawQuery == "":
		_, _ = io.WriteString(w, "Ok.\n")
	case path == "/" || path == "/query":
		api.serveQuery(w, r)
	case path == "/ready" && api.Ready():
		_, _ = io.WriteString(w, "Ok.\n")
	case path == "/ready":
		http.Error(w, "The node is stopping.", http.StatusServiceUnavailable)
	case path == "/metrics":
		api.serveMetrics(w)
	case path == "/play" || strings.HasPrefix(path, "/play/"):
		api.Console.ServeHTTP(w, r)
	case api.Fallback != nil:
		api.Fallback.ServeHTTP(w, r)
	default:
		http.Error(w, "There is no such path. Send queries to /, or open /play in a browser.", http.StatusNotFound)
	}
}

func (api *API) serveMetrics(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, m := range api.Metrics() {
		kind := "gauge"
		if m.Counter {
			kind = "counter"
		}
		_, _ = fmt.Fprintf(w, "# HELP floegate_%[1]s %[2]s\n# TYPE floegate_%[1]s %[3]s\nfloegate_%[1]s %.0[4]f\n", m.Series, m.Doc, kind, m.Value)
	}
}

// checkOrigin refuses a request that a browser sends on behalf of a page from elsewhere.
func (api *API) checkOrigin(w http.ResponseWriter, r *http.Request) error {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if origin != "" && slices.Contains(api.Origins, origin) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.Header().Set("Access-Control-Expose-Headers", "*")
		w.Header().Set("Vary", "Origin")
		return nil
	}
	// Browsers that send no Sec-Fetch-Site give a page away by its Origin or, with an image or a link, its Referer.
	page := cmp.Or(origin, r.Header.Get("Referer"))
	if site == "same-origin" || site == "none" || site == "" && page == "" {
		return nil
	}
	if from, err := url.Parse(page); site == "" && err == nil && from.Host == r.Host {
		return nil
	}
	return fault.AccessDenied.Errorf("a page from another origin may not send queries unless allowed_origins lists it")
}

// IsLoopbackHost is false for a name that a web page may have pointed at this machine to pass for the same origin.
func IsLoopbackHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || strings.EqualFold(name, "localhost")
}

func (api *API) login(r *http.Request, parameters url.Values) (*auth.User, error) {
	name, password, ways := "", "", 0
	if user, key := r.Header.Get("X-ClickHouse-User"), r.Header.Get("X-ClickHouse-Key"); user != "" || key != "" {
		name, password, ways = user, key, ways+1
	}
	if parameters.Has("user") || parameters.Has("password") {
		name, password, ways = parameters.Get("user"), parameters.Get("password"), ways+1
	}
	if user, key, given := r.BasicAuth(); given {
		name, password, ways = user, key, ways+1
	} else if r.Header.Get("Authorization") != "" {
		return nil, fault.AuthenticationFailed.Errorf("the Authorization header must use the Basic scheme")
	}
	if ways > 1 {
		return nil, fault.AuthenticationFailed.Errorf("use only one of Authorization, X-ClickHouse-User and the user parameter")
	}
	user, err := api.Service.Users.Login(name, password)
	switch {
	case err != nil && ways == 0:
		return nil, fault.RequiredPassword.Errorf("%w", err)
	case err == nil && !user.HasPassword() && !IsLoopbackHost(r.Host) && !strings.EqualFold((&url.URL{Host: r.Host}).Hostname(), api.Service.Node.Host):
		return nil, fault.AccessDenied.Errorf("a user without a password must address the server as localhost or by its IP address")
	}
	return user, err
}

func statusOf(code fault.Code) int {
	switch code {
	case fault.RequiredPassword:
		return http.StatusUnauthorized
	case fault.AuthenticationFailed, fault.AccessDenied:
		return http.StatusForbidden
	case fault.UnknownTable, fault.UnknownDatabase, fault.UnknownFunction, fault.UnknownAggregateFunction,
		fault.UnknownIdentifier, fault.UnknownType, fault.UnknownSetting, fault.UnknownFormat:
		return http.StatusNotFound
	case fault.SyntaxError, fault.BadArguments, fault.CannotParseText, fault.CannotParseEscapeSequence,
		fault.CannotParseQuotedString, fault.CannotParseInputAssertionFailed, fault.CannotParseDate, fault.CannotParseDateTime,
		fault.CannotParseNumber, fault.CannotParseUUID, fault.CannotParseIPv4, fault.CannotParseIPv6, fault.CannotCompileRegexp,
		fault.DuplicateColumn, fault.IllegalColumn, fault.IncorrectData, fault.TypeMismatch, fault.TooDeepAST, fault.TooBigAST,
		fault.ValueIsOutOfRangeOfDataType:
		return http.StatusBadRequest
	case fault.TimeoutExceeded:
		return http.StatusRequestTimeout
	case fault.Aborted:
		return http.StatusServiceUnavailable
	case fault.NotImplemented:
		return http.StatusNotImplemented
	}
	return http.StatusInternalServerError
}
