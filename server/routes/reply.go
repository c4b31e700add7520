package routes

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// reply gathers the rows of one page as JSON objects.
type reply struct {
	// version is empty for a route with SQL, which may read any number of tables.
	version      string
	data         []byte
	isList, more bool
	members      []member
	skip, room   int
}

// member writes a column of a row.
type member struct {
	label []byte
	value func(out []byte, v *vector.Vector, row int) []byte
}

func newMember(field types.Field, options text.Options) member {
	options.PlainSlashes = true
	return member{append(text.AppendJSON(nil, []byte(field.Name)), ':'), text.NewAppender(field.Type, text.JSON, options)}
}

func (r *route) newReply(call *request, members []member) *reply {
	return &reply{isList: r.isList, members: members, skip: call.offset, room: call.limit}
}

// errFull stops a query that has given all that a reply needs.
var errFull = errors.New("the page is full")

func (r *reply) add(block vector.Block) error {
	first := min(r.skip, block.Rows)
	r.skip -= first
	for row := first; row < block.Rows; row++ {
		if r.more = r.room == 0; r.more {
			return errFull
		}
		if r.room--; len(r.data) > 0 {
			r.data = append(r.data, ',')
		}
		r.data = append(r.data, '{')
		for i, m := range r.members {
			if !block.Columns[i].IsNull(row) {
				r.data = append(m.value(append(r.data, m.label...), block.Columns[i], row), ',')
			}
		}
		if last := len(r.data) - 1; r.data[last] == ',' {
			r.data = r.data[:last]
		}
		if r.data = append(r.data, '}'); !r.isList {
			return errFull
		}
	}
	return nil
}

func (r *reply) write(w http.ResponseWriter, original *http.Request, call *request) {
	body := append(make([]byte, 0, len(r.data)+64), '{')
	if r.version != "" {
		body = append(append(append(body, `"version":`...), r.version...), ',')
	}
	if body = append(body, `"data":`...); r.isList {
		body = append(append(append(body, '['), r.data...), "]}"...)
	} else {
		body = append(append(body, r.data...), '}')
	}
	if !utf8.Valid(body) { // from a binary column
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	if r.more {
		if call.query.Set("offset", strconv.Itoa(call.offset+call.limit)); r.version != "" {
			call.query.Set("version", r.version)
		}
		w.Header().Set("Link", "<"+original.URL.EscapedPath()+"?"+call.query.Encode()+`>; rel="next"`)
	}
	tag := `"` + strconv.FormatUint(xxh3.Hash(body), 36) + `"`
	if w.Header()["Etag"] = []string{tag}; strings.Contains(original.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = w.Write(body) // fails only if the caller has gone
}

// writeRefusal has the shape of Micronaut's errors.
func writeRefusal(w http.ResponseWriter, r *http.Request, refused refusal) {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s)
		return string(quoted)
	}
	w.WriteHeader(refused.status)
	_, _ = w.Write([]byte(`{"message":` + quote(http.StatusText(refused.status)) + `,"_links":{"self":{"href":` + quote(r.URL.RequestURI()) +
		`,"templated":false}},"_embedded":{"errors":[{"message":` + quote(refused.message) + `}]}}`))
}
