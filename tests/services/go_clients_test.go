//go:build services

package services

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"

	"floegate/tests/harness"
)

func TestClickHouseGo(t *testing.T) {
	node := harness.Start(t, 1, aliceConfig)[0]
	for name, options := range map[string]clickhouse.Options{
		"native":      {Addr: []string{node.TCP}},
		"native lz4":  {Addr: []string{node.TCP}, Compression: &clickhouse.Compression{Method: clickhouse.CompressionLZ4}},
		"native zstd": {Addr: []string{node.TCP}, Compression: &clickhouse.Compression{Method: clickhouse.CompressionZSTD}},
		"http":        {Addr: []string{node.HTTP}, Protocol: clickhouse.HTTP},
		"http gzip":   {Addr: []string{node.HTTP}, Protocol: clickhouse.HTTP, Compression: &clickhouse.Compression{Method: clickhouse.CompressionGZIP, Level: 1}},
		"http lz4":    {Addr: []string{node.HTTP}, Protocol: clickhouse.HTTP, Compression: &clickhouse.Compression{Method: clickhouse.CompressionLZ4}},
	} {
		t.Run(name, func(t *testing.T) {
			options.Auth = clickhouse.Auth{Username: "alice", Password: "wonderland"}
			conn, err := clickhouse.Open(&options)
			harness.Check(t, err)
			defer conn.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			harness.Check(t, conn.Ping(ctx))
			expect := func(ctx context.Context, sql, want string) {
				t.Helper()
				var got string
				if err := conn.QueryRow(ctx, sql).Scan(&got); err != nil || got != want {
					t.Errorf("%.80s: got %q, %v; want %q", sql, got, err, want)
				}
			}
			sent := clickhouse.Context(ctx, clickhouse.WithExternalTable(everyTypeAsRead(ctx, t, conn)))
			expect(sent, harness.SelectChanged(harness.EveryType, "sent"), harness.NothingChanged)
			expect(ctx, "SHOW TABLES", "events")
			expect(clickhouse.Context(ctx, clickhouse.WithParameters(clickhouse.Parameters{"table": "events", "n": "3"})),
				"SELECT name FROM system.columns WHERE table = {table:String} AND database = 'default' AND position = {n:UInt8}", "event_id")
			err = conn.Exec(ctx, "SELECT * FROM nothing")
			if refusal, ok := errors.AsType[*clickhouse.Exception](err); !ok || refusal.Code != 60 {
				t.Errorf("an unknown table gave %v", err)
			}
			rows, err := conn.Query(ctx, "SELECT number, throwIf(number = 1000000) FROM system.numbers")
			harness.Check(t, err)
			for rows.Next() {
			}
			if rows.Err() == nil {
				t.Error("a result that failed half way looks complete")
			}
		})
	}
}

// everyTypeAsRead reads a row into Go's own types, and returns it as a table to send back.
func everyTypeAsRead(ctx context.Context, t *testing.T, conn clickhouse.Conn) *ext.Table {
	rows, err := conn.Query(ctx, harness.SelectValues(harness.EveryType))
	harness.Check(t, err)
	defer rows.Close()
	var columns []func(*ext.Table) error
	var targets, values []any
	for i, c := range rows.ColumnTypes() {
		columns, targets = append(columns, ext.Column(fmt.Sprint("c", i), column.Type(c.DatabaseTypeName()))), append(targets, reflect.New(c.ScanType()).Interface())
	}
	rows.Next()
	harness.Check(t, rows.Scan(targets...))
	for _, target := range targets {
		values = append(values, reflect.ValueOf(target).Elem().Interface())
	}
	table, err := ext.NewTable("sent", columns...)
	harness.Check(t, err)
	harness.Check(t, table.Append(values...))
	return table
}
