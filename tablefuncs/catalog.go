package tablefuncs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/delta"
	"floegate/tablefuncs/files"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/scan"
)

// Catalog opens the tables of an outside catalog.
type Catalog struct {
	catalogs.Catalog
	catalogs.Options
}

// NewCatalog takes the arguments of DataLakeCatalog: an endpoint, and perhaps a key and a secret for the storage.
func NewCatalog(call source.Call) (_ *Catalog, err error) {
	c := &Catalog{Options: catalogs.Options{Settings: call.Settings}}
	if len(call.Args) == 2 || len(call.Args) > 3 {
		return nil, fault.NumberOfArgumentsDoesntMatch.Errorf("a catalog takes an endpoint, and perhaps a key and a secret")
	}
	for i, arg := range call.Args {
		if arg.Name != "" || arg.Value == nil || !arg.Value.Type.IsString() {
			return nil, fault.BadArguments.Errorf("argument %d of a catalog must be a string", i+1)
		}
		*[]*string{&c.Endpoint, &c.Key, &c.Secret}[i] = arg.Value.Text(0)
	}
	c.Catalog, err = catalogs.New(c.Options)
	return c, err
}

// Names lists the tables, each as namespace.table.
func (c *Catalog) Names(ctx context.Context) (names []string, _ error) {
	namespaces, err := c.Namespaces(ctx)
	for i := 0; i < len(namespaces) && err == nil; i++ {
		var tables []string
		if c.Shows(namespaces[i]) {
			tables, err = c.Tables(ctx, namespaces[i])
		}
		for _, table := range tables {
			names = append(names, namespaces[i]+"."+table)
		}
	}
	return names, err
}

// Entry returns what the catalog says of namespace.table.
func (c *Catalog) Entry(ctx context.Context, name string) (*catalogs.Table, error) {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || !c.Shows(name[:dot]) {
		return nil, fmt.Errorf("%s: %w", name, catalogs.ErrNoTable)
	}
	return c.Table(ctx, name[:dot], name[dot+1:])
}

// Open returns the Iceberg, Delta or Hive table of that name.
func (c *Catalog) Open(ctx context.Context, q *query.Context, name string) (*scan.Table, error) {
	entry, err := c.Entry(ctx, name)
	if err != nil {
		return nil, err
	}
	table, err := c.open(ctx, q, entry)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", name, err)
	}
	table.Cluster = c.Settings["object_storage_cluster"]
	if q.Settings.ObjectStorageCluster != "" { // a query's cluster beats a database's
		table.Cluster = ""
	}
	return table, nil
}

func (c *Catalog) open(ctx context.Context, q *query.Context, entry *catalogs.Table) (*scan.Table, error) {
	if entry.MetadataFile() != "" {
		table, err := c.OpenIceberg(ctx, q, entry)
		if err != nil {
			return nil, err
		}
		return table.Scan(), nil
	}
	if strings.HasSuffix(entry.TableType, "VIEW") {
		return nil, fault.NotImplemented.Errorf("a catalog's views are not supported")
	}
	if !entry.IsDelta() {
		return c.openHive(ctx, q, entry)
	}
	root, err := c.Locate(entry.Folder(), entry.Access)
	if err != nil {
		return nil, err
	}
	return delta.Open(ctx, q, root)
}

// OpenIceberg returns the table of an entry that names a metadata file.
func (c *Catalog) OpenIceberg(ctx context.Context, q *query.Context, entry *catalogs.Table) (*iceberg.Table, error) {
	file, err := c.Locate(entry.MetadataFile(), entry.Access)
	if err != nil {
		return nil, err
	}
	metadata, err := iceberg.LoadMetadata(ctx, file)
	if err != nil {
		return nil, err
	}
	root, err := c.Locate(metadata.Location, entry.Access)
	if err != nil {
		return nil, err
	}
	return iceberg.FromMetadata(ctx, root, metadata, Travel(&q.Settings))
}

// HiveFields converts columns.
func HiveFields(columns []catalogs.Column) (fields []types.Field, _ error) {
	for _, column := range columns {
		t, err := catalogs.HiveType(column.Type)
		if fields = append(fields, types.Field{Name: column.Name, Type: t}); err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	return fields, nil
}

// hiveFormats maps the class of a SerDe to the format that reads its files.
var hiveFormats = map[string]string{"ParquetHiveSerDe": "Parquet", "LazySimpleSerDe": "HiveText", "JsonSerDe": "JSONEachRow"}

// unreadHiveParameters change what a table's files mean, in ways that the formats here do not follow.
var unreadHiveParameters = []string{
	"skip.header.line.count", "skip.footer.line.count", "escape.delim", "serialization.null.format", "serialization.encoding",
	"transactional", "projection.enabled", "parquet.column.index.access",
}

func hiveOptions(entry *catalogs.Table, storage catalogs.Storage) (options files.Options, _ error) {
	serde := storage.SerdeInfo
	options.Format = hiveFormats[serde.SerializationLibrary[strings.LastIndexByte(serde.SerializationLibrary, '.')+1:]]
	if options.Format == "" || options.Format != "Parquet" && !strings.HasSuffix(storage.InputFormat, ".TextInputFormat") || strings.Contains(storage.InputFormat, "hudi") {
		return options, fault.NotImplemented.Errorf("files of %s and %s are not supported", storage.InputFormat, serde.SerializationLibrary)
	}
	for _, name := range unreadHiveParameters {
		if value := strings.ToLower(cmp.Or(entry.Parameters[name], serde.Parameters[name])); !slices.Contains([]string{"", "0", "false", `\n`, "utf-8"}, value) {
			return options, fault.NotImplemented.Errorf("the Hive parameter %s is not supported", name)
		}
	}
	if delimiter := serde.Parameters["field.delim"]; delimiter != "" && options.Format == "HiveText" {
		options.Delimiter = delimiter[0]
	}
	return options, nil
}

func (c *Catalog) openHive(ctx context.Context, q *query.Context, entry *catalogs.Table) (*scan.Table, error) {
	options, err := hiveOptions(entry, entry.StorageDescriptor)
	if err != nil {
		return nil, err
	}
	listed := []catalogs.Partition{{StorageDescriptor: entry.StorageDescriptor}}
	if len(entry.PartitionKeys) > 0 {
		if listed, err = c.Partitions(ctx, entry); err != nil {
			return nil, err
		}
	}
	root, err := c.Locate(entry.Folder(), catalogs.Access{})
	if err != nil {
		return nil, err
	}
	partitions := make([]files.Partition, len(listed))
	for i, partition := range listed {
		own, err := hiveOptions(entry, partition.StorageDescriptor)
		folder, badAddress := c.Locate(partition.StorageDescriptor.Location, catalogs.Access{})
		if err := cmp.Or(err, badAddress); err != nil {
			return nil, err
		}
		if own.Format != options.Format || own.Delimiter != options.Delimiter || folder.Kind != root.Kind || folder.Endpoint != root.Endpoint {
			return nil, fault.NotImplemented.Errorf("partition %v has another format or store than its table, which is not supported", partition.Values)
		}
		if partitions[i].Place.Path, partitions[i].Values = folder.Path, partition.Values; folder.Bucket != root.Bucket {
			partitions[i].Place.Bucket = folder.Bucket
		}
	}
	keys, err := HiveFields(entry.PartitionKeys)
	if err == nil {
		options.Fields, err = HiveFields(entry.StorageDescriptor.Columns)
	}
	if err != nil {
		return nil, err
	}
	table, err := files.OpenPartitions(ctx, q, root, options, keys, partitions)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		table.Partitioning = append(table.Partitioning, scan.PartitionKey{Column: key.Name})
	}
	table.Properties = entry.Parameters
	return table, nil
}
