package tablefuncs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/tablefuncs/iceberg"
)

// Travel returns the Iceberg snapshot that settings ask for.
func Travel(s *settings.Settings) iceberg.Travel {
	return iceberg.Travel{Snapshot: iceberg.SnapshotID(s.IcebergSnapshotID), Time: int64(s.IcebergTimestamp), Ref: s.IcebergRef}
}

// choiceSettings are those that go inside a call, and choose the table's metadata file.
var choiceSettings = map[string]func(c *iceberg.Choice, value string){
	"iceberg_metadata_file_path":  func(c *iceberg.Choice, value string) { c.File = value },
	"iceberg_metadata_table_uuid": func(c *iceberg.Choice, value string) { c.UUID = value },
	"iceberg_use_version_hint":    func(c *iceberg.Choice, value string) { c.VersionHint = isTrue(value) },

	"iceberg_recent_metadata_file_by_last_updated_ms_field": func(c *iceberg.Choice, value string) { c.ByTime = isTrue(value) },
}

// request is a call with its arguments read.
type request struct {
	Target
	// q has the settings of the call on top of the query's.
	q      *query.Context
	choice iceberg.Choice
}

func (r *request) applySettings(inCall map[string]string) (err error) {
	if len(inCall) == 0 {
		return nil
	}
	changed := r.q.Settings
	for _, name := range slices.Sorted(maps.Keys(inCall)) {
		if choose := choiceSettings[name]; choose != nil {
			choose(&r.choice, inCall[name])
		} else if err := changed.Set(name, inCall[name]); err != nil {
			return err
		}
	}
	if r.Cluster == "" && r.q.Settings.ObjectStorageCluster == "" { // a query's cluster beats a table's
		r.Cluster = changed.ObjectStorageCluster
	}
	r.q, err = r.q.With(changed)
	return err
}

// checkLake refuses arguments that a table's own metadata overrules.
func (r *request) checkLake() error {
	if r.Format != "" && !slices.Contains([]string{"parquet", "avro", "orc"}, strings.ToLower(r.Format)) {
		return fault.BadArguments.Errorf("the data files of a lake table cannot be in %s format", r.Format)
	}
	return nil
}

func openIceberg(ctx context.Context, r *request) (*iceberg.Table, error) {
	if err := r.checkLake(); err != nil {
		return nil, err
	}
	return iceberg.Open(ctx, r.Location, r.choice, Travel(&r.q.Settings))
}
