// Package iceberg lists the files of Iceberg tables, of format versions 1 to 3.
//
// Opening a table finds its current metadata file, and in that the snapshot and the schema. The snapshot's manifest
// list and manifests are loaded as a scan asks for them, and cached.
package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"floegate/exec/fault"
	"floegate/tablefuncs/schema"
)

// Metadata is a table metadata file. It is immutable.
type Metadata struct {
	FormatVersion int        `json:"format-version"`
	UUID          string     `json:"table-uuid"`
	Location      string     `json:"location"`
	LastUpdated   int64      `json:"last-updated-ms"`
	Properties    properties `json:"properties"`

	Schemas         []*tableSchema  `json:"schemas"`
	CurrentSchemaID int             `json:"current-schema-id"`
	Specs           []partitionSpec `json:"partition-specs"`
	DefaultSpecID   int             `json:"default-spec-id"`
	// Version 1 may have these in place of the lists.
	Schema *tableSchema     `json:"schema"`
	Spec   []partitionField `json:"partition-spec"`

	CurrentSnapshot *SnapshotID `json:"current-snapshot-id"`
	Snapshots       []*Snapshot `json:"snapshots"`
	SnapshotLog     []struct {
		ID   SnapshotID `json:"snapshot-id"`
		Time int64      `json:"timestamp-ms"`
	} `json:"snapshot-log"`
	Statistics          []statisticsFile `json:"statistics"`
	PartitionStatistics []statisticsFile `json:"partition-statistics"`
	Refs                map[string]struct {
		ID   SnapshotID `json:"snapshot-id"`
		Type string     `json:"type"`
	} `json:"refs"`

	size int
}

// properties should all be strings, but some writers leave numbers bare.
type properties map[string]string

func (p *properties) UnmarshalJSON(data []byte) error {
	*p = properties{}
	for key, value := range gjson.ParseBytes(data).Map() {
		(*p)[key] = value.String()
	}
	return nil
}

type statisticsFile struct {
	Path string `json:"statistics-path"`
}

// Snapshot is one state of a table.
type Snapshot struct {
	ID           SnapshotID `json:"snapshot-id"`
	Parent       SnapshotID `json:"parent-snapshot-id"`
	Time         int64      `json:"timestamp-ms"`
	ManifestList string     `json:"manifest-list"`
	Manifests    []string   `json:"manifests"`
	Summary      properties `json:"summary"`
	SchemaID     *int       `json:"schema-id"`
}

// SnapshotID is signed, but some writers print it unsigned.
type SnapshotID int64

// UnmarshalJSON implements json.Unmarshaler.
func (id *SnapshotID) UnmarshalJSON(text []byte) error {
	if unsigned, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		*id = SnapshotID(unsigned)
		return nil
	}
	return json.Unmarshal(text, (*int64)(id))
}

type tableSchema struct {
	ID     int         `json:"schema-id"`
	Fields []fieldJSON `json:"fields"`
	// columns are the fields, converted.
	columns []*schema.Field
}

const newestFormat = 3

func violation(format string, args ...any) error {
	return fault.IcebergSpecificationViolation.Errorf(format, args...)
}

// ParseMetadata reads a metadata file, which may be compressed.
func ParseMetadata(data []byte) (*Metadata, error) {
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(reader)
		}
		if err != nil {
			return nil, violation("cannot decompress the table's metadata: %w", err)
		}
	}
	m := &Metadata{size: 3 * len(data)}
	if err := json.Unmarshal(data, m); err != nil {
		return nil, violation("cannot parse the table's metadata: %w", err)
	}
	if m.FormatVersion > newestFormat {
		return nil, fault.NotImplemented.Errorf("Iceberg format version %d is not supported", m.FormatVersion)
	}
	if len(m.Schemas) == 0 && m.Schema != nil {
		m.Schemas, m.CurrentSchemaID = []*tableSchema{m.Schema}, m.Schema.ID
	}
	if len(m.Specs) == 0 {
		m.Specs = []partitionSpec{{Fields: m.Spec}}
	}
	if slices.Contains(m.Schemas, nil) || slices.Contains(m.Snapshots, nil) || m.schema(m.CurrentSchemaID) == nil {
		return nil, violation("the table's metadata has no current schema")
	}
	return m, m.convertSchemas()
}

// Size implements cache.Value.
func (m *Metadata) Size() int { return m.size }

func (m *Metadata) schema(id int) *tableSchema {
	if at := slices.IndexFunc(m.Schemas, func(s *tableSchema) bool { return s.ID == id }); at >= 0 {
		return m.Schemas[at]
	}
	return nil
}

func (m *Metadata) snapshot(id SnapshotID) (*Snapshot, error) {
	for _, snapshot := range slices.Backward(m.Snapshots) {
		if snapshot.ID == id {
			return snapshot, nil
		}
	}
	return nil, violation("the table has no snapshot with id %d", id)
}

// Travel chooses a snapshot other than the current one. At most one field may be set.
type Travel struct {
	Snapshot SnapshotID
	// Time is in milliseconds since 1970.
	Time int64
	// Ref is a branch or a tag.
	Ref string
}

// choose returns the snapshot to read, or nil for a table without one, and the schema to read it by.
func (m *Metadata) choose(travel Travel) (snapshot *Snapshot, _ *tableSchema, err error) {
	id, isPast := travel.Snapshot, true
	switch {
	case travel.Snapshot != 0 && travel.Time != 0, travel.Ref != "" && travel != Travel{Ref: travel.Ref}:
		return nil, nil, fault.BadArguments.Errorf("only one of iceberg_snapshot_id, iceberg_timestamp_ms and iceberg_ref may be set")
	case travel.Snapshot != 0:
	case travel.Time != 0:
		if id, err = m.currentAt(travel.Time); err != nil {
			return nil, nil, err
		}
	case travel.Ref != "" && travel.Ref != "main":
		ref, found := m.Refs[travel.Ref]
		if !found {
			return nil, nil, fault.BadArguments.Errorf("the table has no branch or tag '%s'", travel.Ref)
		}
		id, isPast = ref.ID, ref.Type == "tag" // a branch shares the table's schema
	case m.CurrentSnapshot == nil || *m.CurrentSnapshot == -1:
		return nil, m.schema(m.CurrentSchemaID), nil
	default:
		id, isPast = *m.CurrentSnapshot, false
	}
	if snapshot, err = m.snapshot(id); err == nil && isPast && snapshot.SchemaID != nil && m.schema(*snapshot.SchemaID) != nil {
		return snapshot, m.schema(*snapshot.SchemaID), nil
	}
	return snapshot, m.schema(m.CurrentSchemaID), err
}

func (m *Metadata) currentAt(time int64) (SnapshotID, error) {
	for _, entry := range slices.Backward(m.SnapshotLog) {
		if entry.Time <= time {
			return entry.ID, nil
		}
	}
	return 0, fault.BadArguments.Errorf("the table's history has no snapshot at or before iceberg_timestamp_ms = %d", time)
}
