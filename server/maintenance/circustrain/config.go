// Package circustrain reads Circus Train's replication files, as far as its three tools use them.
package circustrain

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
)

// Config is one or more replication files.
type Config struct {
	Source, Replica Catalog
	Replications    []Replication
	// Grace is housekeeping's expired-path-duration.
	Grace time.Duration
}

// Catalog is a Hive metastore.
type Catalog struct {
	Name, URIs string
	// Properties are Hadoop's, from site-xml and configuration-properties.
	Properties map[string]string
}

// TableName names a table of a metastore.
type TableName struct{ Database, Name string }

func (n TableName) String() string { return n.Database + "." + n.Name }

// Replication is one table and its copy.
type Replication struct {
	Source, Replica TableName
	Filter          string
	// Limit is -1 if there is none.
	Limit int
	// GeneratesFilter selects the partitions that differ, in place of Filter.
	GeneratesFilter bool
}

// Load reads the files, later ones overriding earlier. It ignores the keys that only replication uses.
func Load(paths ...string) (*Config, error) {
	p, err := loadProperties(paths)
	if err != nil {
		return nil, err
	}
	c := &Config{Source: p.catalog("source-catalog"), Replica: p.catalog("replica-catalog")}
	c.Grace = p.duration("housekeeping.expired-path-duration", "P3D")
	for i := 0; p.has(fmt.Sprint("table-replications.", i)); i++ {
		c.Replications = append(c.Replications, p.replication(fmt.Sprint("table-replications.", i, ".")))
	}
	if p.has("catalog") && p.has("tables") { // the later vacuum tool's own file
		c.Replica = p.catalog("catalog")
		for i := 0; p.has(fmt.Sprint("tables.", i)); i++ {
			c.Replications = append(c.Replications, Replication{Replica: p.tableName(fmt.Sprint("tables.", i, "."), TableName{})})
		}
	}
	if c.Replications == nil {
		p.fail("table-replications", "is missing or empty")
	}
	return c, p.err
}

func (p *properties) tableName(prefix string, fallback TableName) TableName {
	name := TableName{cmp.Or(p.text(prefix+"database-name"), fallback.Database), cmp.Or(p.text(prefix+"table-name"), fallback.Name)}
	if name.Database == "" || name.Name == "" {
		p.fail(prefix+"database-name", "and table-name are both needed")
	}
	return name
}

func (p *properties) replication(prefix string) Replication {
	source := prefix + "source-table."
	r := Replication{Source: p.tableName(source, TableName{}), Filter: p.text(source + "partition-filter"), Limit: -1}
	r.Replica = p.tableName(prefix+"replica-table.", r.Source)
	if limit := p.text(source + "partition-limit"); limit != "" {
		if r.Limit, _ = strconv.Atoi(limit); r.Limit < 1 || r.Limit > 32767 {
			p.fail(source+"partition-limit", "must be from 1 to 32767")
		}
	}
	generates := strings.ToLower(p.text(source + "generate-partition-filter"))
	if r.GeneratesFilter = slices.Contains([]string{"true", "yes", "on", "1"}, generates); !r.GeneratesFilter && !slices.Contains([]string{"", "false", "no", "off", "0"}, generates) {
		p.fail(source+"generate-partition-filter", "must be true or false")
	}
	if strings.HasSuffix(r.Filter, "#{") {
		p.fail(source+"partition-filter", "ends at #{, since YAML takes ' #' for a comment; put the filter in quotes")
	}
	return r
}

func (p *properties) catalog(key string) Catalog {
	c := Catalog{Name: p.text(key + ".name"), Properties: map[string]string{}}
	if p.has(key + ".metastore-tunnel") {
		p.fail(key+".metastore-tunnel", "is not supported; open the tunnel with ssh -L, and give its local end in hive-metastore-uris")
	}
	for _, path := range p.list(key + ".site-xml") {
		var site struct {
			Property []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		content, err := os.ReadFile(path)
		if err == nil {
			err = xml.Unmarshal(content, &site)
		}
		if err != nil {
			p.fail(key+".site-xml", "cannot be read: "+err.Error())
		}
		for _, property := range site.Property {
			c.Properties[strings.TrimSpace(property.Name)] = strings.TrimSpace(property.Value)
		}
	}
	for name, value := range p.below(key + ".configuration-properties") {
		c.Properties[name] = value
	}
	for name, harmless := range map[string]string{"hive.metastore.sasl.enabled": "false", "hadoop.security.authentication": "simple", "hive.metastore.use.SSL": "false"} {
		if !strings.EqualFold(cmp.Or(c.Properties[name], harmless), harmless) {
			p.fail(key+": "+name, "is not supported")
		}
	}
	c.URIs = cmp.Or(strings.Join(p.list(key+".hive-metastore-uris"), ","), c.Properties["hive.metastore.uris"])
	return c
}

var isoDuration = regexp.MustCompile(`^P(?:(\d{1,4})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9}(?:\.\d+)?)S)?)?$`)

// ParseDuration reads ISO 8601, as in P3D or PT12H.
func ParseDuration(text string) (total time.Duration, _ error) {
	parts := isoDuration.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil || strings.Join(parts[1:], "") == "" {
		return 0, fault.BadArguments.Errorf("%q is not a duration such as P3D or PT12H", text)
	}
	for i, unit := range []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.ParseFloat(parts[i+1], 64) // 0 for an absent part
		total += time.Duration(count * float64(unit))
	}
	return total, nil
}

func (p *properties) duration(key, fallback string) time.Duration {
	d, err := ParseDuration(cmp.Or(p.text(key), fallback))
	if err != nil {
		p.fail(key, err.Error())
	}
	return d
}
