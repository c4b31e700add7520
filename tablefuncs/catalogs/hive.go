package catalogs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	metastore "github.com/beltran/gohive/hive_metastore"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// PartitionBatch is how many partitions a metastore is asked for at a time, by default.
const PartitionBatch = 1000

// Hive is a metastore, reached by plain binary Thrift.
type Hive struct {
	addresses []string
	// Batch is how many partitions are fetched in one call.
	Batch int
}

// NewHive takes a comma-separated list of thrift:// addresses, which are tried in turn.
func NewHive(uris string) (*Hive, error) {
	h := &Hive{Batch: PartitionBatch}
	for uri := range strings.SplitSeq(uris, ",") {
		address := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(uri), "thrift://"), "/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fault.BadArguments.Errorf("the address of a Hive metastore must have the form thrift://host:port")
		}
		h.addresses = append(h.addresses, address)
	}
	return h, nil
}

func newHive(o Options) (Catalog, error) { return NewHive(o.Endpoint) }

type hiveClient = *metastore.ThriftHiveMetastoreClient

// call runs an operation on a connection of its own, so that a cancel can close it.
func (h *Hive) call(ctx context.Context, operation func(hiveClient) error) (err error) {
	var conn net.Conn
	for _, address := range h.addresses {
		if conn, err = storage.AccessOf(ctx).Dial(ctx, "tcp", address); err == nil {
			break
		}
	}
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
		err = operation(metastore.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)))
	}
	switch _, absent := errors.AsType[*metastore.NoSuchObjectException](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case absent:
		return ErrNoTable
	case fault.CodeOf(err) != fault.StdException:
		return err
	}
	return failure("Hive metastore %s: %s", h.addresses[0], err.Error())
}

// Namespaces implements Catalog.
func (h *Hive) Namespaces(ctx context.Context) (names []string, err error) {
	err = h.call(ctx, func(client hiveClient) (err error) {
		names, err = client.GetAllDatabases(ctx)
		return err
	})
	return names, err
}

// Tables implements Catalog.
func (h *Hive) Tables(ctx context.Context, namespace string) (names []string, err error) {
	err = h.call(ctx, func(client hiveClient) (err error) {
		names, err = client.GetAllTables(ctx, namespace)
		return err
	})
	return names, err
}

// Table implements Catalog.
func (h *Hive) Table(ctx context.Context, namespace, name string) (*Table, error) {
	var t *metastore.Table
	err := h.call(ctx, func(client hiveClient) (err error) {
		reply, err := client.GetTableReq(ctx, &metastore.GetTableRequest{DbName: namespace, TblName: name})
		// Hive 1 lacks that call, and Hive 4 the older one.
		if refused, ok := errors.AsType[thrift.TApplicationException](err); ok && refused.TypeId() == thrift.UNKNOWN_METHOD {
			t, err = client.GetTable(ctx, namespace, name)
		} else if err == nil {
			t = reply.Table
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s.%s: %w", namespace, name, err)
	}
	return &Table{
		DatabaseName: t.DbName, Name: t.TableName, TableType: t.TableType, StorageDescriptor: hiveStorage(t.Sd),
		PartitionKeys: hiveColumns(t.PartitionKeys), Parameters: t.Parameters, Retention: int(t.Retention),
	}, nil
}

// Partitions implements Catalog.
func (h *Hive) Partitions(ctx context.Context, table *Table) (partitions []Partition, err error) {
	err = h.call(ctx, func(client hiveClient) error {
		names, err := client.GetPartitionNames(ctx, table.DatabaseName, table.Name, -1)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(names, h.Batch) {
			fetched, err := client.GetPartitionsByNames(ctx, table.DatabaseName, table.Name, batch)
			if err != nil {
				return err
			}
			for _, p := range fetched {
				partitions = append(partitions, Partition{p.Values, hiveStorage(p.Sd), p.Parameters})
			}
		}
		return nil
	})
	return partitions, err
}

func hiveColumns(fields []*metastore.FieldSchema) (columns []Column) {
	for _, field := range fields {
		columns = append(columns, Column{field.Name, field.Type})
	}
	return columns
}

func hiveStorage(sd *metastore.StorageDescriptor) (s Storage) {
	if sd == nil {
		return s
	}
	s = Storage{
		Location: sd.Location, InputFormat: sd.InputFormat, OutputFormat: sd.OutputFormat, Columns: hiveColumns(sd.Cols),
		Parameters: sd.Parameters, NumberOfBuckets: int(sd.NumBuckets), BucketColumns: sd.BucketCols,
	}
	if serde := sd.SerdeInfo; serde != nil {
		s.SerdeInfo.SerializationLibrary, s.SerdeInfo.Parameters = serde.SerializationLib, serde.Parameters
	}
	for _, order := range sd.SortCols {
		s.SortColumns = append(s.SortColumns, SortColumn{order.Col, int(order.Order)})
	}
	if sd.SkewedInfo != nil {
		s.SkewedInfo.SkewedColumnNames = sd.SkewedInfo.SkewedColNames
	}
	return s
}
