// Package catalogs finds tables by name in an Iceberg REST catalog, a Hive metastore or AWS Glue.
//
// A catalog says only where a table is and how to reach it. The format packages read it.
package catalogs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// ErrNoTable is wrapped by the error for a table that a catalog does not have.
var ErrNoTable = errors.New("no such table")

// Catalog is safe for concurrent use.
type Catalog interface {
	Namespaces(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, namespace string) ([]string, error)
	Table(ctx context.Context, namespace, name string) (*Table, error)
	// Partitions lists those of a Hive table.
	Partitions(ctx context.Context, table *Table) ([]Partition, error)
}

// Table is a catalog's entry. Its fields are named as in Glue's API, which follows the Hive metastore.
type Table struct {
	DatabaseName, Name, TableType string
	StorageDescriptor             Storage
	PartitionKeys                 []Column
	Parameters                    map[string]string
	Retention                     int
	Access                        Access `json:"-"`
}

// Partition is one folder of a Hive table.
type Partition struct {
	Values            []string
	StorageDescriptor Storage
	Parameters        map[string]string
}

// Storage describes the files of a table or a partition.
type Storage struct {
	Location, InputFormat, OutputFormat string
	Columns                             []Column
	SerdeInfo                           struct {
		SerializationLibrary string
		Parameters           map[string]string
	}
	Parameters      map[string]string
	NumberOfBuckets int
	BucketColumns   []string
	SortColumns     []SortColumn
	SkewedInfo      struct{ SkewedColumnNames []string }
}

// Column has its type in Hive's spelling.
type Column struct{ Name, Type string }

// SortColumn is ascending if SortOrder is 1.
type SortColumn struct {
	Column    string
	SortOrder int
}

// MetadataFile returns the current metadata file of an Iceberg table, and "" for any other.
func (t *Table) MetadataFile() string { return t.Parameters["metadata_location"] }

// IsDelta reports whether the table is a Delta table, whose log and not the catalog lists its files.
func (t *Table) IsDelta() bool {
	return strings.EqualFold(cmp.Or(t.Parameters["spark.sql.sources.provider"], t.Parameters["table_type"]), "delta")
}

// Folder returns the address of the table's files. Spark keeps a Delta table's in a parameter.
func (t *Table) Folder() string {
	if t.IsDelta() {
		return cmp.Or(t.StorageDescriptor.SerdeInfo.Parameters["path"], t.StorageDescriptor.Location)
	}
	return t.StorageDescriptor.Location
}

// Options are the arguments and settings of a DataLakeCatalog database.
type Options struct {
	Endpoint string
	// Key and Secret are for the storage.
	Key, Secret string
	Settings    map[string]string
}

var settingNames = []string{
	"catalog_type", "warehouse", "catalog_credential", "auth_scope", "oauth_server_uri", "oauth_server_use_request_body",
	"auth_header", "vended_credentials", "storage_endpoint", "region", "aws_access_key_id", "aws_secret_access_key",
	"aws_role_arn", "namespaces", "object_storage_cluster",
}

// New checks the options and returns the catalog. It contacts nothing yet.
func New(o Options) (Catalog, error) {
	for name := range o.Settings {
		if !slices.Contains(settingNames, name) {
			return nil, fault.UnknownSetting.Errorf("unknown catalog setting '%s'%s", name, fault.Suggest(name, slices.Values(settingNames)))
		}
	}
	kinds := map[string]func(Options) (Catalog, error){"rest": newREST, "hive": newHive, "glue": newGlue}
	kind := strings.ToLower(o.Settings["catalog_type"])
	if kinds[kind] == nil {
		return nil, fault.NotImplemented.Errorf("catalog_type '%s' is not supported; it must be one of %v", kind, slices.Sorted(maps.Keys(kinds)))
	}
	return kinds[kind](o)
}

// Shows reports whether the setting namespaces admits a namespace.
func (o Options) Shows(namespace string) bool {
	return slices.ContainsFunc(strings.Split(cmp.Or(o.Settings["namespaces"], "*"), ","), func(pattern string) bool {
		matches, _ := path.Match(strings.TrimSpace(pattern), namespace)
		return matches
	})
}

func (o Options) credentials() storage.Credentials {
	return storage.Credentials{
		Key: cmp.Or(o.Key, o.Settings["aws_access_key_id"]), Secret: cmp.Or(o.Secret, o.Settings["aws_secret_access_key"]),
		Role: o.Settings["aws_role_arn"],
	}
}

// Locate turns an address from the catalog into a location, with the database's credentials or else the vended ones.
func (o Options) Locate(address string, access Access) (l storage.Location, err error) {
	scheme, rest, hasScheme := strings.Cut(address, ":")
	switch {
	case !hasScheme || strings.HasPrefix(address, "/"):
		return storage.Parse(storage.Local, address)
	case scheme == "file":
		return storage.Parse(storage.Local, "/"+strings.TrimLeft(rest, "/"))
	case scheme == "hdfs":
		return storage.Parse(storage.HDFS, address)
	case strings.HasPrefix(scheme, "abfs") || strings.HasPrefix(scheme, "wasb"):
		return o.locateAzure(strings.TrimPrefix(rest, "//"), access)
	}
	if l, err = storage.Parse(storage.S3, address); err != nil {
		return l, err
	}
	endpoint := o.Settings["storage_endpoint"]
	if l.Credentials = o.credentials(); l.Credentials.Key == "" {
		c := l.Credentials
		c.Key, c.Secret, c.Token = access.Config["s3.access-key-id"], access.Config["s3.secret-access-key"], access.Config["s3.session-token"]
		l.Credentials = access.lend(c, "s3.session-token-expires-at-ms")
	}
	if endpoint = cmp.Or(endpoint, access.Config["s3.endpoint"]); endpoint != "" {
		site, err := storage.Parse(storage.Web, endpoint)
		if l.Endpoint, l.VirtualHost = site.Endpoint, false; err != nil {
			return l, err
		}
	}
	l.Region = cmp.Or(o.Settings["region"], access.Config["s3.region"], access.Config["client.region"])
	return l, nil
}

// locateAzure reads container@account.dfs.domain/path.
func (o Options) locateAzure(address string, access Access) (storage.Location, error) {
	authority, blobPath, _ := strings.Cut(address, "/")
	container, host, _ := strings.Cut(authority, "@")
	account, _, _ := strings.Cut(host, ".")
	l, err := storage.Parse(storage.Azure, cmp.Or(o.Settings["storage_endpoint"], "https://"+strings.Replace(host, ".dfs.", ".blob.", 1)))
	l.Bucket, l.Path = container, blobPath
	token := cmp.Or(access.Config["adls.sas-token."+host], access.Config["adls.sas-token."+account])
	l.Credentials = access.lend(storage.Credentials{Key: o.Key, Secret: o.Secret, Token: token}, "adls.sas-token-expires-at-ms."+host)
	return l, err
}

func failure(format string, args ...any) error {
	return fault.DatalakeDatabaseError.Errorf(format, args...)
}
