package httpapi

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/planner/dialect"
	"floegate/protocol/formats"
	"floegate/protocol/native"
	"floegate/server/activity"
	"floegate/server/session"
)

// reserved are the parameters that are not settings.
var reserved = []string{
	"query", "database", "default_format", "query_id", "user", "password", "quota_key", "session_id", "session_timeout",
	"session_check", "close_session", "compress", "decompress", "buffer_size", "wait_end_of_query", "client_protocol_version",
	"stacktrace",
}

func isOn(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

func (api *API) serveQuery(w http.ResponseWriter, r *http.Request) {
	reply := &response{w: w, header: w.Header(), control: http.NewResponseController(w)}
	defer reply.release()
	// The response ends only after the query and its session are released, since the client may send the next at once.
	if err := api.answer(reply, r); err != nil {
		reply.fail(err)
	} else if reply.end(http.StatusOK) != nil {
		panic(http.ErrAbortHandler)
	}
}

func (api *API) answer(reply *response, r *http.Request) (err error) {
	defer fault.Recover(&err)
	if err := api.checkOrigin(reply.w, r); err != nil || r.Method == http.MethodOptions {
		return err
	}
	// Unlike url.ParseQuery, ClickHouse takes a semicolon as it is.
	parameters, err := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "%3B"))
	if err != nil {
		return fault.BadArguments.Errorf("the URL's parameters are not properly percent-encoded")
	}
	reply.framed = isOn(parameters.Get("compress"))
	user, err := api.login(r, parameters)
	if err != nil {
		return err
	}
	request, err := readRequest(r, reply.control, parameters)
	if err != nil {
		return err
	}
	header := reply.header
	header["X-ClickHouse-Query-Id"] = []string{request.ID}
	header["X-ClickHouse-Server-Display-Name"] = []string{api.Service.Node.Name}
	s, release, err := api.sessions.acquire(api.Service, user, parameters)
	if err != nil {
		return err
	}
	defer release()
	result, err := s.Start(r.Context(), request)
	if err != nil {
		return err
	}
	defer func() { err = result.Close(err) }()
	defer result.Interrupt(reply.control.SetWriteDeadline)()
	reply.result = result
	if chosen := &result.Query.Settings; chosen.HTTPProgress && r.ProtoAtLeast(1, 1) && r.Method != http.MethodHead {
		defer reply.reportProgress(time.Duration(min(max(chosen.HTTPProgressMillis, 1), 3_600_000))*time.Millisecond, result.Cancel)()
	}
	return deliver(reply, r, parameters, result)
}

func deliver(reply *response, r *http.Request, parameters url.Values, result *session.Result) error {
	chosen, header := &result.Query.Settings, reply.header
	reply.holdAll = chosen.HTTPWaitForEnd || isOn(parameters.Get("wait_end_of_query"))
	if chosen.HTTPCompression {
		reply.encoding = chooseEncoding(r.Header.Get("Accept-Encoding"))
	}
	header["X-ClickHouse-Timezone"] = []string{result.Query.Zone.String()}
	if result.Columns == nil {
		return result.Run(nil)
	}
	name := cmp.Or(result.Format, r.Header.Get("X-ClickHouse-Format"), parameters.Get("default_format"), "TabSeparated")
	format, err := formats.Find(name)
	if err != nil {
		return err
	}
	layout := result.Header()
	layout.Revision, _ = strconv.Atoi(parameters.Get("client_protocol_version"))
	layout.Revision = min(max(layout.Revision, 0), native.Revision)
	encoder, err := format.New(layout)
	if err != nil {
		return err
	}
	header["X-ClickHouse-Format"], header["Content-Type"] = []string{name}, []string{format.ContentType}
	return result.Write(reply, encoder)
}

// readBody returns the text that continues the query, or the tables of a form.
func readBody(r *http.Request, control *http.ResponseController, parameters url.Values, request *session.Request) (text []byte, err error) {
	if r.Body == http.NoBody {
		return nil, nil
	}
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout))
	defer func() { _ = control.SetReadDeadline(time.Time{}) }()
	body, err := decodeBody(r, isOn(parameters.Get("decompress")))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		request.External, err = readForm(r, body, parameters)
	} else if text, err = io.ReadAll(io.LimitReader(body, dialect.MaxQuerySize+1)); err != nil {
		err = fault.CannotReadAllData.Errorf("cannot read the request's body: %w", err)
	}
	return text, err
}

func readRequest(r *http.Request, control *http.ResponseController, parameters url.Values) (request session.Request, _ error) {
	request.ReadOnly = r.Method != http.MethodPost
	request.Client = activity.Client{Interface: activity.HTTP, Address: r.RemoteAddr, Name: r.UserAgent()}
	rest, err := readBody(r, control, parameters, &request)
	if request.SQL = parameters.Get("query"); request.SQL != "" && len(rest) > 0 {
		request.SQL += "\n"
	}
	request.SQL += string(rest)
	request.Database = cmp.Or(r.Header.Get("X-ClickHouse-Database"), parameters.Get("database"))
	if request.ID = cmp.Or(r.Header.Get("X-ClickHouse-Query-Id"), parameters.Get("query_id")); request.ID == "" {
		request.ID = session.NewQueryID()
	}
	for name, values := range parameters {
		value := values[len(values)-1]
		if parameter, is := strings.CutPrefix(name, "param_"); is {
			if request.Parameters == nil {
				request.Parameters = map[string]string{}
			}
			request.Parameters[parameter] = value
		} else if !slices.Contains(reserved, name) {
			request.Changes = append(request.Changes, session.Change{Name: name, Value: value})
		}
	}
	return request, err
}
