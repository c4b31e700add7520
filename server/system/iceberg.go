package system

import (
	"fmt"
	"strings"

	"floegate/exec/text"
	"floegate/exec/vector"
	"floegate/server/catalog"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/scan"
)

func init() {
	define("iceberg_history", "The snapshots of the Iceberg tables that have names.",
		"database String, table String, "+iceberg.SnapshotColumns, listIcebergHistory)
}

func listIcebergHistory(r *reading) error {
	return r.eachTable(func(database string, info catalog.Info) error {
		engine := strings.ToLower(info.Engine)
		if engine != "datalake" && !strings.HasPrefix(engine, "iceberg") || !r.wants(database, info.Name) {
			return nil
		}
		table, err := r.scope.Table(r.ctx, r.q, database, info.Name)
		if err != nil && r.mustOpen(database, info.Name) {
			return fmt.Errorf("table %s.%s: %w", database, info.Name, err)
		}
		lake, isLake := table.(*scan.Table)
		if err != nil || !isLake || lake.History == nil {
			return nil
		}
		return lake.History.Generate(r.ctx, r.q, func(block vector.Block) error {
			for row := range block.Rows {
				values := []string{database, info.Name}
				for _, column := range block.Columns {
					if values = append(values, ""); !column.IsNull(row) {
						values[len(values)-1] = text.Format(column, row, text.Raw, text.Options{})
					}
				}
				r.add(values...)
			}
			return nil
		})
	})
}
