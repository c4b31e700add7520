package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func load(t *testing.T, name, content string) (Config, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestYAMLAndXMLAgree(t *testing.T) {
	t.Setenv("LAKE_KEY", "k")
	t.Setenv(SecretVariable, "")
	fromYAML, err := load(t, "a.yaml", "\ufeffclusters:\r\n  swarm: [a:9009, b:7000]\r\ncluster_secret: s\r\n"+
		"named_collections:\r\n  lake: {url: {value: u, overridable: false}, key: k}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	fromXML, err := load(t, "a.xml", "\ufeff"+`<?xml version="1.0" encoding="ISO-8859-1"?><clickhouse><logger/>
		<named_collections><lake><url overridable="false"> u </url><key from_env="LAKE_KEY"/></lake></named_collections>
		<remote_servers><swarm><secret>s</secret><shard><replica><host>a</host><port>9000</port></replica></shard>
		<node><host>b</host><peer_port>7000</peer_port></node></swarm></remote_servers></clickhouse>`)
	if err != nil || !reflect.DeepEqual(fromYAML, fromXML) || !fromXML.NamedCollections["lake"]["url"].Locked {
		t.Fatalf("%v\n%+v\n%+v", err, fromYAML, fromXML)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"listen: a\nusers:\n  bob:\n    readonly: true":             "line 4: unknown key readonly",
		"settings:\n  max_thread: 1":                                "line 2: unknown setting 'max_thread'",
		"max_memory: lots":                                          `line 1: "lots" is not a size`,
		"users: hunter2":                                            "line 1: the value is of the wrong kind",
		"named_collections:\n  a:\n    url: {value: u, locked: no}": "line 3: unknown key locked",
	} {
		if _, err := load(t, "a.yaml", content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheCommentedFileShowsEveryKey(t *testing.T) {
	const path = "../../deploy/config.yaml"
	t.Setenv(SecretVariable, "")
	if c, err := Load(path); err != nil || !reflect.DeepEqual(c, Default()) {
		t.Errorf("as it stands, it gives %+v, %v", c, err)
	}
	content, _ := os.ReadFile(path)
	opened := strings.ReplaceAll(string(content), "\n#", "\n")
	if err := new(Config).readYAML([]byte(opened)); err != nil {
		t.Error(err)
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		if key := field.Tag.Get("yaml"); key != "micronaut" && !strings.Contains(opened, "\n"+key+":") {
			t.Errorf("it lacks %s", key)
		}
	}
}

func TestMicronautKeysOfADeltaFetchFile(t *testing.T) {
	c, err := load(t, "a.yml", "micronaut:\n  executors: {api: {nThreads: '${N:24}'}}\n  server: {port: 8080, cors: {enabled: true}}")
	if err != nil || c.HTTPPort != 8080 {
		t.Errorf("got port %d, %v", c.HTTPPort, err)
	}
	if _, err := load(t, "a.yml", "micronaut:\n  security: {enabled: true}"); err == nil || !strings.Contains(err.Error(), "line 2: unknown key security") {
		t.Errorf("got %v", err)
	}
}

func TestNumbersAndFlagsOfRoutesMayBeQuotedOrFilledIn(t *testing.T) {
	t.Setenv("GUARD", "true")
	c, err := load(t, "a.yml", "app: {resources: [{max-results: '7'}], security: {enabled: '${GUARD:false}'}}")
	if err != nil || c.App.Resources[0].MaxResults != 7 || !bool(*c.App.Security.Enabled) {
		t.Errorf("got %+v, %v", c.App, err)
	}
	for _, value := range []string{"'${UNSET_GUARD:}'", "'null'", "maybe"} {
		if _, err := load(t, "a.yml", "app: {security: {enabled: "+value+"}}"); err == nil || !strings.Contains(err.Error(), "line 1") {
			t.Errorf("%s gave %v", value, err)
		}
	}
}
