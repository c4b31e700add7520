// Package config reads a node's configuration: floegate's own YAML, and the parts of ClickHouse's XML that apply.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"floegate/exec/settings"
)

// SecretVariable is the environment variable that holds the cluster secret.
const SecretVariable = "FLOEGATE_CLUSTER_SECRET"

// Config is everything about a node that can be configured. docs/configuration.md describes each key.
type Config struct {
	NodeName string `yaml:"node_name"`
	Listen   string `yaml:"listen"`
	TCPPort  int    `yaml:"tcp_port"`
	HTTPPort int    `yaml:"http_port"`
	PeerPort int    `yaml:"peer_port"`
	TLS      TLS    `yaml:"tls"`
	// AllowedOrigins are the web origins, besides the node's own, whose pages may send queries.
	AllowedOrigins []string `yaml:"allowed_origins"`

	FilesRoot          string   `yaml:"files_root"`
	StateDir           string   `yaml:"state_dir"`
	AllowedHosts       []string `yaml:"allowed_hosts"`
	AmbientCredentials bool     `yaml:"ambient_credentials"`
	// SchemeMappers give the address, with {bucket} in it, that s3:// or another scheme stands for.
	SchemeMappers map[string]string `yaml:"url_scheme_mappers"`

	Clusters      map[string][]string `yaml:"clusters"`
	ClusterSecret string              `yaml:"cluster_secret"`
	PeerTLS       PeerTLS             `yaml:"peer_tls"`

	// MaxMemory, DataCache and MetadataCache are derived from the machine's memory if they are nil.
	MaxMemory            *Size   `yaml:"max_memory"`
	DataCache            *Size   `yaml:"data_cache"`
	MetadataCache        *Size   `yaml:"metadata_cache"`
	MaxConcurrentQueries int     `yaml:"max_concurrent_queries"`
	ShutdownSeconds      float64 `yaml:"shutdown_seconds"`

	Timezone string     `yaml:"timezone"`
	LogLevel slog.Level `yaml:"log_level"`
	Settings Settings   `yaml:"settings"`

	Users            map[string]User       `yaml:"users"`
	NamedCollections map[string]Collection `yaml:"named_collections"`
	// Definitions are CREATE statements.
	Definitions []string `yaml:"definitions"`
	// App holds the REST routes.
	App       App       `yaml:"app"`
	Micronaut Micronaut `yaml:"micronaut"`
}

// TLS, if set, encrypts both client ports.
type TLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// PeerTLS, if set, authenticates the nodes of a cluster to each other in place of the secret.
type PeerTLS struct {
	TLS    `yaml:",inline"`
	CAFile string `yaml:"ca_file"`
}

// User is someone who may log in.
type User struct {
	PasswordBcrypt string `yaml:"password_bcrypt"`
	PasswordSHA256 string `yaml:"password_sha256_hex"`
	// NoPassword must be said in so many words, so that a forgotten hash opens nothing.
	NoPassword bool `yaml:"no_password"`
	ReadOnly   bool `yaml:"read_only"`
	// Grants is nil for the usual ones.
	Grants   *Grants  `yaml:"grants"`
	Limits   Limits   `yaml:"limits"`
	Settings Settings `yaml:"settings"`
}

// Grants says what a user may use. The lists hold names, with * as a wildcard.
type Grants struct {
	Databases        []string `yaml:"databases"`
	NamedCollections []string `yaml:"named_collections"`
	TableFunctions   []string `yaml:"table_functions"`
	LocalFiles       bool     `yaml:"local_files"`
	Exports          bool     `yaml:"exports"`
	Definitions      bool     `yaml:"definitions"`
	Commands         bool     `yaml:"commands"`
	// AllQueries allows seeing and killing other users' queries.
	AllQueries bool `yaml:"all_queries"`
	// System allows SYSTEM statements.
	System bool `yaml:"system"`
}

// Limits bound a user's queries, whatever their settings say. 0 means none.
type Limits struct {
	MaxExecutionTime     float64 `yaml:"max_execution_time"`
	MaxMemoryUsage       Size    `yaml:"max_memory_usage"`
	MaxConcurrentQueries int     `yaml:"max_concurrent_queries"`
}

// Collection is a named set of table function arguments.
type Collection map[string]CollectionValue

// CollectionValue is written as its text, or as {value: text, overridable: false}.
type CollectionValue struct {
	Text   string
	Locked bool
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *CollectionValue) UnmarshalYAML(decode func(any) error) error {
	if decode(&v.Text) == nil {
		return nil
	}
	long := struct {
		Value       string `yaml:"value"`
		Overridable bool   `yaml:"overridable"`
	}{Overridable: true}
	err := decode(&long)
	v.Text, v.Locked = long.Value, !long.Overridable
	return err
}

// Size is a number of bytes, such as 512MiB.
type Size int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	n, err := settings.ParseSize(node.Value)
	if err != nil || n < 0 {
		return fmt.Errorf("line %d: %q is not a size such as 512MiB", node.Line, node.Value)
	}
	*s = Size(n)
	return nil
}

// Settings are changes to the default query settings.
type Settings map[string]string

// UnmarshalYAML refuses an unknown setting or a bad value with its line.
func (s *Settings) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*map[string]string)(s)); err != nil {
		return err
	}
	trial := settings.Default()
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if value, plain := (*s)[key.Value]; plain {
			if err := trial.Set(key.Value, value); err != nil {
				return fmt.Errorf("line %d: %w", key.Line, err)
			}
		}
	}
	return nil
}

// Default returns the configuration of a node that is given none.
func Default() Config {
	return Config{
		Listen: "127.0.0.1", TCPPort: 9000, HTTPPort: 8123, PeerPort: 9009,
		MaxConcurrentQueries: 100, ShutdownSeconds: 25, Timezone: "UTC",
	}
}

// Load reads files in order, later ones over earlier ones. A name that ends in .xml is one of ClickHouse's.
func Load(paths ...string) (Config, error) {
	c := Default()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return c, err
		}
		read := c.readYAML
		if strings.EqualFold(filepath.Ext(path), ".xml") {
			read = c.readXML
		}
		if err := read(data); err != nil {
			return c, fmt.Errorf("%s: %w", path, err)
		}
	}
	c.HTTPPort = cmp.Or(int(c.Micronaut.Server.Port), c.HTTPPort)
	if secret := os.Getenv(SecretVariable); secret != "" {
		c.ClusterSecret = secret
	}
	return c, nil
}

var (
	unknownKey = regexp.MustCompile(`field (\S+) not found in type .*`)
	// A value of the wrong kind may be a secret.
	wrongKind = regexp.MustCompile(`(?s)cannot unmarshal .*`)
)

func (c *Config) readYAML(data []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		err := decoder.Decode(c)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
			for i, problem := range mismatch.Errors {
				problem = unknownKey.ReplaceAllString(problem, "unknown key $1")
				mismatch.Errors[i] = wrongKind.ReplaceAllString(problem, "the value is of the wrong kind for its key")
			}
			return errors.New(strings.Join(mismatch.Errors, "; "))
		}
		if err != nil {
			return err
		}
	}
}

// AddCluster adds a cluster written NAME=HOST:PORT,HOST:PORT.
func (c *Config) AddCluster(definition string) error {
	name, members, _ := strings.Cut(definition, "=")
	addresses := strings.FieldsFunc(members, func(r rune) bool { return r == ',' || r == ' ' })
	if name == "" || len(addresses) == 0 {
		return fmt.Errorf("cluster %q is not of the form NAME=HOST:PORT,HOST:PORT", definition)
	}
	c.setCluster(name, addresses)
	return nil
}

func (c *Config) setCluster(name string, addresses []string) {
	if c.Clusters == nil {
		c.Clusters = map[string][]string{}
	}
	c.Clusters[name] = addresses
}
