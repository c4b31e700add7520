package routes

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
)

const openAPIPath = "/openapi.json"

type apiParameter struct {
	Name        string            `json:"name"`
	In          string            `json:"in"`
	Required    bool              `json:"required"`
	Description string            `json:"description,omitempty"`
	Schema      map[string]string `json:"schema"`
}

type apiOperation struct {
	Parameters []apiParameter             `json:"parameters"`
	Responses  map[string]json.RawMessage `json:"responses"`
	Security   []map[string][]string      `json:"security,omitempty"`
}

func (r *route) apiParameters() (all []apiParameter) {
	add := func(name, in, kind, description string, required bool) {
		if !slices.ContainsFunc(all, func(p apiParameter) bool { return p.Name == name }) {
			all = append(all, apiParameter{name, in, required, description, map[string]string{"type": kind}})
		}
	}
	for _, name := range variablesIn(r.template.String()) {
		add(name, "path", "string", "", true)
	}
	for _, p := range r.parameters {
		add(p.name, "query", "string", p.typ.String(), !p.typ.Nullable)
	}
	if r.SQL == "" {
		add("exact", "query", "boolean", "Answer from the newest version", false)
	}
	if r.SQL == "" && !r.isSchema {
		add("columns", "query", "string", "Names, with commas between", false)
	}
	if r.isList {
		add("limit", "query", "integer", "Rows in a page", false)
		add("offset", "query", "integer", "Rows to skip; the Link header gives the next page", false)
	}
	return append([]apiParameter{}, all...)
}

func (h *Handler) apiOperation(r *route) apiOperation {
	data := `{"type":"object"}`
	if r.isList {
		data = `{"type":"array","items":` + data + `}`
	}
	operation := apiOperation{Parameters: r.apiParameters(), Responses: map[string]json.RawMessage{
		"200": []byte(`{"description":"Found","content":{"application/json":{"schema":{"type":"object","properties":{"version":{"type":"integer"},"data":` + data + `}}}}}`),
		"400": []byte(`{"description":"A value does not suit its type"}`), "404": []byte(`{"description":"No such row"}`),
	}}
	for _, challenge := range h.guard.challenges() {
		if h.guard.covers(r.template) {
			operation.Security = append(operation.Security, map[string][]string{strings.Fields(challenge)[0]: {}})
		}
	}
	return operation
}

func (h *Handler) writeOpenAPI(w io.Writer) error {
	paths := map[string]map[string]apiOperation{}
	for _, r := range slices.Backward(h.routes) { // the first of a path wins
		paths[r.template.String()] = map[string]apiOperation{"get": h.apiOperation(r)}
	}
	encoded, err := json.Marshal(paths)
	if err == nil {
		_, err = io.WriteString(w, `{"openapi":"3.0.3","info":{"title":"floegate routes","version":"1"},"components":{"securitySchemes":{`+
			`"Basic":{"type":"http","scheme":"basic"},"Bearer":{"type":"http","scheme":"bearer"}}},"paths":`+string(encoded)+"}")
	}
	return err
}
