package system

import (
	"fmt"
	"strings"

	"floegate/exec/types"
	"floegate/server/auth"
	"floegate/server/catalog"
)

func init() {
	define("databases", "The databases that the user may read.",
		"name String, engine String, engine_full String, comment String, data_path String, metadata_path String, uuid UUID",
		func(r *reading) error {
			databases, err := r.scope.Databases(r.ctx)
			for _, database := range databases {
				info := database.Info()
				r.add(info.Name, info.Engine, info.Engine, info.Comment)
			}
			return err
		})
	define("tables", "The tables and views of those databases.",
		`database String, name String, table String, engine String, engine_full String, comment String, create_table_query String,
		is_temporary UInt8, uuid UUID, data_paths Array(String), metadata_path String, metadata_modification_time DateTime,
		dependencies_database Array(String), dependencies_table Array(String), as_select String, partition_key String,
		sorting_key String, primary_key String, sampling_key String, storage_policy String, total_rows Nullable(UInt64),
		total_bytes Nullable(UInt64), has_own_data UInt8`,
		func(r *reading) error {
			return r.eachTable(func(database string, t catalog.Info) error {
				r.add(database, t.Name, t.Name, t.Engine, t.Engine, t.Comment, r.scope.Redact(t.Create))
				return nil
			})
		})
	define("columns", "The columns of those tables.",
		`database String, table String, name String, type String, position UInt64, character_octet_length Nullable(UInt64),
		numeric_precision Nullable(UInt64), numeric_precision_radix Nullable(UInt64), numeric_scale Nullable(UInt64),
		datetime_precision Nullable(UInt64), default_kind String, default_expression String, comment String,
		data_compressed_bytes UInt64, data_uncompressed_bytes UInt64, marks_bytes UInt64, is_in_partition_key UInt8,
		is_in_sorting_key UInt8, is_in_primary_key UInt8, is_in_sampling_key UInt8, compression_codec String`, listColumns)
	define("named_collections", "The named collections that the user may use.", "name String", func(r *reading) error {
		for _, name := range r.scope.Collections() {
			if auth.Covers(r.scope.User.Grants.NamedCollections, name) {
				r.add(name)
			}
		}
		return nil
	})
}

func (r *reading) eachTable(visit func(database string, table catalog.Info) error) error {
	databases, err := r.scope.Databases(r.ctx)
	if err != nil {
		return err
	}
	for _, database := range databases {
		name := database.Info().Name
		if !r.wants(name) {
			continue
		}
		tables, err := database.Tables(r.ctx, r.q)
		if err != nil {
			return fmt.Errorf("database %s: %w", name, err)
		}
		for _, table := range tables {
			if err := visit(name, table); err != nil {
				return err
			}
		}
	}
	return nil
}

// mustOpen reports whether a failure to open a table ends the query. It must not hide the others from a schema browser,
// but one asked for by name fails.
func (r *reading) mustOpen(database, table string) bool {
	return r.ctx.Err() != nil || !r.wants(database, strings.Repeat("?", len(table)))
}

func listColumns(r *reading) error {
	return r.eachTable(func(database string, table catalog.Info) error {
		if !r.wants(database, table.Name) {
			return nil
		}
		fields, err := r.Describe(r.ctx, r.q, r.scope, database, table.Name)
		if err != nil && r.mustOpen(database, table.Name) {
			return fmt.Errorf("table %s.%s: %w", database, table.Name, err)
		}
		for i, field := range fields {
			r.add(append([]string{database, table.Name, field.Name, field.Type.String(), number(i + 1)}, measures(field.Type)...)...)
		}
		return nil
	})
}

// measures returns the SQL standard's length, precision, radix, scale and time precision, where they apply.
func measures(t *types.Type) []string {
	switch {
	case t.Kind == types.FixedString:
		return []string{number(t.Size)}
	case t.IsInteger():
		return []string{"", number(8 * t.Layout().Width()), "2", "0"}
	case t.Kind == types.Decimal:
		return []string{"", number(t.Precision), "10", number(t.Scale)}
	case t.IsDate() || t.IsDateTime():
		return []string{"", "", "", "", number(t.Scale)}
	}
	return nil
}
