package system

import (
	"maps"
	"slices"
	"strings"

	"floegate/exec/aggregates"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/windows"
	"floegate/protocol/formats"
)

func init() {
	define("functions", "The scalar and aggregate functions.",
		`name String, is_aggregate UInt8, case_insensitive UInt8, alias_to String, description String, categories String,
		origin Enum8('System' = 0), create_query String, syntax String, arguments String, returned_value String, examples String`,
		listFunctions)
	define("table_functions", "The table functions.", "name String, description String, allow_readonly UInt8", func(r *reading) error {
		for _, f := range r.scope.Functions() {
			r.add(f.Name, f.Doc, flag(f.Open != nil))
		}
		return nil
	})
	define("formats", "The output formats.", "name String, is_input UInt8, is_output UInt8, content_type String", func(r *reading) error {
		for _, format := range formats.All() {
			for _, name := range append([]string{format.Name}, format.Aliases...) {
				r.add(name, "0", "1", format.ContentType)
			}
		}
		return nil
	})
	define("settings", "The settings, with their values in this query.",
		"name String, value String, changed UInt8, description String, type String, `default` String, readonly UInt8, "+
			"min Nullable(String), max Nullable(String), alias_for String, is_obsolete UInt8",
		func(r *reading) error {
			for _, s := range r.q.Settings.List() {
				r.add(s.Name, s.Value, flag(s.Value != s.Default), s.Doc, s.Type, s.Default, flag(r.q.Settings.Readonly == 1))
			}
			return nil
		})
	define("data_type_families", "The data types.", "name String, case_insensitive UInt8, alias_to String", func(r *reading) error {
		for _, name := range types.Families {
			r.add(name)
		}
		for _, alias := range slices.Sorted(maps.Keys(types.Aliases)) {
			r.add(strings.ToUpper(alias), "1", types.Aliases[alias])
		}
		return nil
	})
	define("aggregate_function_combinators", "The suffixes of aggregate functions.", "name String, is_internal UInt8",
		names("If", "Array", "Distinct", "OrNull", "OrDefault", "Map"))
	define("table_engines", "The engines of CREATE TABLE.", "name String", names("View", "Iceberg", "IcebergS3", "IcebergAzure",
		"IcebergHDFS", "IcebergLocal", "DeltaLake", "DeltaLakeS3", "DeltaLakeAzure", "DeltaLakeLocal"))
	define("database_engines", "The engines of CREATE DATABASE.", "name String", names("Atomic", "DataLakeCatalog"))
	define("build_options", "How the program was built.", "name String, value String", func(r *reading) error {
		r.add("VERSION_FULL", "floegate, as ClickHouse "+query.Version)
		return nil
	})

	// floegate has none of these things, but clients ask.
	for name, structure := range map[string]string{
		"warnings":            "message String",
		"macros":              "macro String, substitution String",
		"dictionaries":        "database String, name String",
		"storage_policies":    "policy_name String",
		"merge_tree_settings": "name String, value String",
		"parts": `database String, table String, name String, partition String, active UInt8, rows UInt64, bytes UInt64,
			bytes_on_disk UInt64, min_date Date, max_date Date, modification_time DateTime, engine String`,
		"data_skipping_indices": "database String, table String, name String, type String, expr String, granularity UInt64",
	} {
		define(name, "Always empty.", structure, nil)
	}
}

func names(all ...string) func(*reading) error {
	return func(r *reading) error {
		for _, name := range all {
			r.add(name)
		}
		return nil
	}
}

func listFunctions(r *reading) error {
	add := func(name string, aliases []string, isAggregate, anyCase bool, doc, family, syntax string) {
		r.add(name, flag(isAggregate), flag(anyCase), "", doc, family, "System", "", syntax)
		for _, alias := range aliases {
			r.add(alias, flag(isAggregate), flag(anyCase), name, doc, family, "System", "", syntax)
		}
	}
	for _, f := range functions.All() {
		add(f.Name, f.Aliases, false, f.AnyCase, f.Doc, f.Family, f.Name+"("+f.Signature+")")
	}
	for _, f := range aggregates.All() {
		add(f.Name, f.Aliases, true, f.AnyCase, f.Doc, "Aggregate", f.Name)
	}
	for _, f := range windows.Functions {
		add(f.Name, f.Aliases, true, true, f.Doc, "Window", f.Name)
	}
	return nil
}
