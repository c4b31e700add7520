package maintenance

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"floegate/exec/fault"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/storage"
	"floegate/tablefuncs/vacuum"
)

// Orphans returns the files under a table's folder that nothing refers to.
func (tools Tools) Orphans(ctx context.Context, t *Table) (vacuum.Orphans, error) {
	if t.isHive() {
		return t.abandonedEvents(ctx)
	}
	if t.files().Manifests == nil {
		return vacuum.Orphans{}, fault.BadArguments.Errorf("%s is not a table of files", t.Name)
	}
	lake := vacuum.Lake{Root: t.files().Location}
	if t.entry != nil {
		file, err := t.catalog.Locate(t.entry.MetadataFile(), t.entry.Access)
		if lake.MetadataFile = file.Path; err == nil {
			_, lake.Others, err = t.catalogFolders(ctx)
		}
		if err != nil {
			return vacuum.Orphans{}, err
		}
	}
	return lake.Find(ctx, tools.Query)
}

func (t *Table) abandonedEvents(ctx context.Context) (orphans vacuum.Orphans, err error) {
	var replica vacuum.Replica
	if replica.Table, err = t.catalog.Locate(t.entry.Folder(), catalogs.Access{}); err != nil {
		return orphans, err
	}
	partitioned := len(t.entry.PartitionKeys) > 0
	if orphans, err = replica.List(ctx, partitioned); err != nil {
		return vacuum.Orphans{}, err
	}
	own, others, err := t.catalogFolders(ctx)
	switch replica.Others = others; {
	case err != nil:
		return vacuum.Orphans{}, err
	case len(own) == 0 || partitioned && len(own) == 1:
		return vacuum.Orphans{}, fault.BadArguments.Errorf("%s is gone or has no partitions, so nothing shows which files are live", t.Name)
	case partitioned:
		replica.Partitions = own[1:]
	default:
		replica.Table = own[0]
	}
	return replica.Find(ctx, orphans)
}

// catalogFolders reads the whole catalog afresh. It returns this table's folder followed by its partitions', and those
// of all other tables and partitions.
func (t *Table) catalogFolders(ctx context.Context) (own, others []storage.Location, _ error) {
	everything := *t.catalog
	everything.Settings = maps.Clone(everything.Settings)
	delete(everything.Settings, "namespaces")
	names, err := everything.Names(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		entry, err := everything.Entry(ctx, name)
		var partitions []catalogs.Partition
		if err == nil && len(entry.PartitionKeys) > 0 {
			partitions, err = everything.Partitions(ctx, entry)
		}
		if errors.Is(err, catalogs.ErrNoTable) {
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("table %s: %w", name, err)
		}
		addresses, folders := []string{entry.Folder()}, &others
		for _, partition := range partitions {
			addresses = append(addresses, partition.StorageDescriptor.Location)
		}
		if entry.DatabaseName == t.entry.DatabaseName && entry.Name == t.entry.Name {
			folders = &own
		}
		for _, address := range addresses {
			if folder, err := everything.Locate(address, catalogs.Access{}); err == nil && address != "" {
				*folders = append(*folders, folder)
			} else if folders == &own {
				return nil, nil, fault.BadArguments.Errorf("the location '%s' of %s cannot be understood", address, name)
			}
		}
	}
	return own, others, nil
}
