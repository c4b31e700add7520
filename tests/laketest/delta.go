package laketest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"floegate/tests/harness"
)

func marshal(t testing.TB, value Object) string {
	t.Helper()
	data, err := json.Marshal(value)
	harness.Check(t, err)
	return string(data)
}

// DeltaField is a nullable column, whose physical name may be empty.
func DeltaField(name, typeName, physical string) Object {
	return Object{"name": name, "type": typeName, "nullable": true, "metadata": Object{"delta.columnMapping.physicalName": physical}}
}

// DeltaStart returns the first actions of a table that maps its columns by name.
func DeltaStart(t testing.TB, partitionColumns []string, fields ...Object) []Object {
	return []Object{
		{"protocol": Object{"minReaderVersion": 3, "readerFeatures": []string{"columnMapping", "deletionVectors"}}},
		{"metaData": Object{
			"id": "table", "schemaString": marshal(t, Object{"type": "struct", "fields": fields}),
			"partitionColumns": partitionColumns, "configuration": Object{"delta.columnMapping.mode": "name"},
		}},
	}
}

// DeltaLogFile returns the path of a version's file in a table's log.
func DeltaLogFile(folder string, version int, suffix string) string {
	return filepath.Join(folder, "_delta_log", fmt.Sprintf("%020d.%s", version, suffix))
}

// DeltaCommit writes a commit.
func DeltaCommit(t testing.TB, folder string, version int, actions ...Object) {
	t.Helper()
	var lines []byte
	for _, action := range actions {
		lines = fmt.Appendln(lines, marshal(t, action))
	}
	harness.WriteFile(t, DeltaLogFile(folder, version, "json"), lines)
}
