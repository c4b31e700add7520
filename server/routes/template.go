package routes

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// variables are the decoded values of a request's path variables.
type variables map[string]string

var variablePattern = regexp.MustCompile(`\{([^{}/]*)\}`)

func variablesIn(text string) (names []string) {
	for _, match := range variablePattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// fill replaces each {name} in a text.
func (v variables) fill(text string) string {
	var filled strings.Builder
	for {
		before, rest, found := strings.Cut(text, "{")
		if filled.WriteString(before); !found {
			return filled.String()
		}
		var name string
		name, text, _ = strings.Cut(rest, "}")
		filled.WriteString(v[name])
	}
}

// template is the segments of a route's path, each a literal or a whole {variable}.
type template []string

var plainName = regexp.MustCompile(`^[\w-]+$`)

func parseTemplate(path string) (template, error) {
	t := template(strings.Split(strings.Trim(path, "/"), "/"))
	for i, segment := range t {
		name := strings.Trim(segment, "{}")
		if segment == "" || strings.ContainsAny(segment, "{}") && (segment != "{"+name+"}" || !plainName.MatchString(name) || slices.Contains(t[:i], segment)) {
			return nil, fmt.Errorf("each segment of the path %q must be text or one {variable} of its own", path)
		}
	}
	return t, nil
}

func (t template) String() string { return "/" + strings.Join(t, "/") }

// segmentsOf splits a path before decoding it, so that an encoded slash stays inside its value.
func segmentsOf(address *url.URL) []string {
	segments := strings.Split(strings.Trim(address.EscapedPath(), "/"), "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // an escaped path is always valid
	}
	return segments
}

func (t template) match(segments []string) (variables, bool) {
	if !slices.EqualFunc(t, segments, func(want, got string) bool { return want == got || want[0] == '{' && got != "" }) {
		return nil, false
	}
	values := variables{}
	for i, segment := range t {
		if segment[0] == '{' {
			values[segment[1:len(segment)-1]] = segments[i]
		}
	}
	return values, true
}
