package tablefuncs

import (
	"context"
	"slices"

	"floegate/tablefuncs/delta"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/storage"
)

// DetectLake reports which kinds of table a folder holds.
func DetectLake(ctx context.Context, root storage.Location) (isIceberg, isDelta bool, _ error) {
	store, err := storage.Open(ctx, root)
	if err != nil {
		return false, false, err
	}
	metadata, err := store.List(ctx, storage.Join(root.Path, "metadata"), storage.Listing{NamesOnly: true})
	if err != nil {
		return false, false, err
	}
	log, err := store.List(ctx, storage.Join(root.Path, delta.LogFolder), storage.Listing{NamesOnly: true})
	return slices.ContainsFunc(metadata, func(o storage.Object) bool { return iceberg.IsMetadataFile(storage.Base(o.Path)) }), len(log) > 0, err
}
