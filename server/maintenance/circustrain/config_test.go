package circustrain

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const sample = `
db: sales
spring.profiles.active: prod
sourceCatalog:
  name: on-premises
  hive-metastore-uris: thrift://a:9083, thrift://b:9083
replica-catalog:
  hive_metastore_uris: [thrift://c:9083]
  configuration-properties:
    fs.s3a.access.key: ${NO_SUCH_VARIABLE:key}
copier-options: {task-count: 4}
table-replications:
  - source-table:
      database-name: ${db}
      table-name: orders
      partition-filter: day >= '#{#nowUtc().toString("yyyy")}'
      partitionLimit: 10
    replica-table: {database-name: copy}
---
spring.profiles: test
housekeeping.expired-path-duration: PT1S
---
spring: {profiles: prod}
housekeeping.expired-path-duration: P1DT12H
`

func load(t *testing.T, text string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "replication.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestLoad(t *testing.T) {
	want := &Config{
		Source:  Catalog{"on-premises", "thrift://a:9083,thrift://b:9083", map[string]string{}},
		Replica: Catalog{"", "thrift://c:9083", map[string]string{"fs.s3a.access.key": "key"}},
		Replications: []Replication{{
			Source: TableName{"sales", "orders"}, Replica: TableName{"copy", "orders"}, Filter: `day >= '#{#nowUtc().toString("yyyy")}'`, Limit: 10,
		}},
		Grace: 36 * time.Hour,
	}
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for mention, change := range map[string][2]string{
		"metastore-tunnel": {"name: on-premises", "metastore-tunnel: {route: a -> b}"},
		"partition-limit":  {"Limit: 10", "Limit: 0"},
		"${dbs}":           {"${db}", "${dbs}"},
		"refers to itself": {"db: sales", "db: ${db}"},
		"for a comment":    {"#{#now", "#{ #now"},
		"P1M":              {"P1DT12H", "P1M"},
		"sasl.enabled":     {"fs.s3a.access.key", "hive.metastore.sasl.enabled"},
	} {
		if _, err := load(t, strings.Replace(sample, change[0], change[1], 1)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("want a mention of %s, got %v", mention, err)
		}
	}
}

func TestAliasesCountTowardTheLimit(t *testing.T) {
	text := "k0: &k0 [~]\n"
	for i := range 20 {
		text += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*k%d,", i), 10))
	}
	if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "too many keys") {
		t.Errorf("got %v", err)
	}
}
