package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// App is delta-fetch's configuration, with a few more keys. docs/routes.md describes it.
type App struct {
	Resources           []Resource      `yaml:"resources"`
	CacheUpdateInterval Interval        `yaml:"cache-update-interval"`
	HadoopProps         map[string]Text `yaml:"hadoop-props"`
	Security            Security        `yaml:"security"`
}

// Micronaut is the section of a delta-fetch file that tunes its framework. Only the port counts. Keys that would guard or
// move the routes, such as security and context-path, are left out here, so that they are refused.
type Micronaut struct {
	Application, Caches, Executors, Metrics ignored
	Server                                  struct {
		Port            Count
		ThreadSelection ignored `yaml:"thread-selection"`
		CORS            ignored
	}
}

type ignored struct{}

// UnmarshalYAML implements yaml.Unmarshaler.
func (*ignored) UnmarshalYAML(*yaml.Node) error { return nil }

// Resource is a route. It has one of DeltaPath, IcebergPath and SQL.
type Resource struct {
	Path            string           `yaml:"path"`
	SchemaPath      string           `yaml:"schema-path"`
	DeltaPath       Text             `yaml:"delta-path"`
	IcebergPath     Text             `yaml:"iceberg-path"`
	SQL             string           `yaml:"sql"`
	ResponseType    string           `yaml:"response-type"`
	MaxResults      Count            `yaml:"max-results"`
	Columns         []string         `yaml:"columns"`
	FilterVariables []FilterVariable `yaml:"filter-variables"`
}

// FilterVariable is an equality. PathColumn and PathVariable name variables of the route.
type FilterVariable struct {
	Column       string `yaml:"column"`
	PathColumn   string `yaml:"path-column"`
	PathVariable string `yaml:"path-variable"`
	StaticValue  *Text  `yaml:"static-value"`
}

// Security guards the routes.
type Security struct {
	// Enabled is nil if the file does not say.
	Enabled *Flag `yaml:"enabled"`
	Filter  struct {
		Pattern string `yaml:"pattern"`
	} `yaml:"filter"`
	Basic struct {
		Enabled  Flag `yaml:"enabled"`
		Username Text `yaml:"username"`
		Password Text `yaml:"password"`
	} `yaml:"basic"`
	OAuth2 struct {
		Enabled       Flag     `yaml:"enabled"`
		AllowedScopes []string `yaml:"allowed-scopes"`
		Claims        struct {
			Issuer   Text `yaml:"issuer"`
			Audience Text `yaml:"audience"`
		} `yaml:"claims-validators"`
		JWKS struct {
			URL Text `yaml:"url"`
		} `yaml:"jwks"`
	} `yaml:"oauth2"`
}

// Text has its ${VARIABLE} and ${VARIABLE:default} filled in from the environment, as in Micronaut.
type Text string

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Text) UnmarshalYAML(node *yaml.Node) error {
	var written string
	err := node.Decode(&written)
	*t = Text(placeholder.ReplaceAllStringFunc(written, func(match string) string {
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":")
		if value, set := os.LookupEnv(name); set {
			return value
		}
		if !hasFallback {
			err = fmt.Errorf("line %d: the environment has no variable %s", node.Line, name)
		}
		return strings.Trim(fallback, "`")
	}))
	return err
}

// Flag and Count may be quoted, or come from the environment as Text does.
type (
	Flag  bool
	Count int
)

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *Flag) UnmarshalYAML(node *yaml.Node) error { return decodeFilled(node, (*bool)(f)) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Count) UnmarshalYAML(node *yaml.Node) error { return decodeFilled(node, (*int)(c)) }

func decodeFilled[T bool | int](node *yaml.Node, into *T) error {
	var filled Text
	if err := filled.UnmarshalYAML(node); err != nil {
		return err
	}
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: string(filled), Line: node.Line}
	if plain.ShortTag() == "!!null" { // which would pass for false
		return fmt.Errorf("line %d: the value is empty", node.Line)
	}
	return plain.Decode(into)
}

// Interval is a duration such as 30s, 10m, 1d or PT10M.
type Interval time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (i *Interval) UnmarshalYAML(node *yaml.Node) error {
	written, scale := strings.TrimPrefix(strings.ToLower(node.Value), "pt"), time.Duration(1)
	if days, inDays := strings.CutSuffix(written, "d"); inDays {
		written, scale = days+"h", 24
	}
	d, err := time.ParseDuration(written)
	if *i = Interval(d * scale); err != nil || d < 0 {
		return fmt.Errorf("line %d: %q is not a duration such as 10m", node.Line, node.Value)
	}
	return nil
}
