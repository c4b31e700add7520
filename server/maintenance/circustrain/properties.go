package circustrain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"floegate/exec/fault"
)

// properties is YAML as Spring sees it: dotted keys, in which letter case, dashes and underscores do not count.
// It keeps its first error.
type properties struct {
	values map[string]property
	// visited counts a key each time that an alias repeats it.
	visited int
	err     error
}

type property struct{ written, value string }

const (
	maxProperties = 100_000
	maxDepth      = 50
)

var relax = strings.NewReplacer("-", "", "_", "", "[", ".", "]", "")

func relaxed(key string) string { return strings.ToLower(relax.Replace(key)) }

func loadProperties(paths []string) (*properties, error) {
	all := &properties{values: map[string]property{}}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
			var root yaml.Node
			if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			document := &properties{values: map[string]property{}}
			if document.flatten("", &root, 0); document.err != nil {
				return nil, fmt.Errorf("%s: %w", path, document.err)
			}
			active := strings.Split(cmp.Or(os.Getenv("SPRING_PROFILES_ACTIVE"), all.text("spring.profiles.active"), "default"), ",")
			profiles := document.list("spring.profiles")
			if profiles == nil || slices.ContainsFunc(active, func(name string) bool { return slices.Contains(profiles, strings.TrimSpace(name)) }) {
				maps.Copy(all.values, document.values)
			}
		}
	}
	return all, nil
}

func (p *properties) flatten(key string, node *yaml.Node, depth int) {
	if p.visited++; depth > maxDepth || p.visited > maxProperties {
		p.fail(key, "is nested too deeply, or there are too many keys")
	}
	child := func(name string) string { return strings.TrimPrefix(key+"."+name, ".") }
	switch {
	case p.err != nil || node.Tag == "!!null":
	case node.Kind == yaml.ScalarNode:
		p.values[relaxed(key)] = property{key, node.Value}
	case node.Kind == yaml.AliasNode:
		p.flatten(key, node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == "<<" {
				p.flatten(key, pair[1], depth+1)
			} else {
				p.flatten(child(pair[0].Value), pair[1], depth+1)
			}
		}
	case node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			p.flatten(child(strconv.Itoa(i)), item, depth+1)
		}
	case len(node.Content) > 0:
		p.flatten(key, node.Content[0], depth)
	}
}

func (p *properties) fail(key, problem string) {
	if p.err == nil {
		p.err = fault.BadArguments.Errorf("the key %s %s", key, problem)
	}
}

var placeholder = regexp.MustCompile(`\$\{([^${}:]+)(:[^{}]*)?\}`)

// text returns a value with each ${key} or ${key:default} filled in from the environment or the files.
func (p *properties) text(key string) string {
	value := p.values[relaxed(key)].value
	for round := 0; placeholder.MatchString(value) && p.err == nil; round++ {
		if round == maxDepth || len(value) > maxProperties {
			p.fail(key, "refers to itself")
		}
		value = placeholder.ReplaceAllStringFunc(value, func(match string) string {
			parts := placeholder.FindStringSubmatch(match)
			if fromEnvironment, found := os.LookupEnv(parts[1]); found {
				return fromEnvironment
			}
			if other, found := p.values[relaxed(parts[1])]; found {
				return other.value
			}
			if parts[2] == "" {
				p.fail(key, "uses "+match+", which is not defined")
			}
			return strings.TrimPrefix(parts[2], ":")
		})
	}
	return strings.TrimSpace(value)
}

// list returns a sequence, or the parts of a comma-separated value.
func (p *properties) list(key string) (items []string) {
	for item := range strings.SplitSeq(p.text(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	for i := 0; p.text(fmt.Sprint(key, ".", i)) != ""; i++ {
		items = append(items, p.text(fmt.Sprint(key, ".", i)))
	}
	return items
}

// below returns the values under a key, by the rest of their keys as written.
func (p *properties) below(key string) map[string]string {
	found := map[string]string{}
	for name, value := range p.values {
		if strings.HasPrefix(name, relaxed(key)+".") {
			parts := strings.SplitN(value.written, ".", strings.Count(key, ".")+2)
			found[parts[len(parts)-1]] = p.text(value.written)
		}
	}
	return found
}

func (p *properties) has(key string) bool {
	prefix := relaxed(key) + "."
	for name := range p.values {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
