package tablefuncs

import (
	"context"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/storage"
)

// Functions returns the table functions that read lakes and files.
func Functions() []*source.Function {
	return []*source.Function{{Name: "icebergLocal", Doc: "Reads an Iceberg table on disk.", Open: func(ctx context.Context, q *query.Context, c source.Call) (source.Table, error) {
		t, err := iceberg.Open(ctx, storage.Location{Kind: storage.Local, Path: c.Args[0].Value.Text(0)}, iceberg.Choice{}, iceberg.Travel{})
		if err != nil {
			return nil, err
		}
		return t.Scan(), nil
	}}}
}
