package harness

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	metastore "github.com/beltran/gohive/hive_metastore"
)

func writeSite(t testing.TB, path string, properties ...string) {
	site := "<configuration>"
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		site += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	WriteFile(t, path, []byte(site+"</configuration>"))
}

// StartHDFS runs a name node and a data node, from the jars in an old pyspark, and returns hdfs://host:port.
func StartHDFS(t testing.TB) string {
	jars, java := Conda(t, "hadoop", "--no-deps", "pyspark=2.4.6"), Conda(t, "java8", "openjdk=8.0.472")
	folder, ports := t.TempDir(), FreePorts(t, 5)
	at := func(i int) string { return fmt.Sprint("127.0.0.1:", ports[i]) }
	for _, application := range []string{"hdfs", "datanode", "static"} {
		Check(t, os.MkdirAll(filepath.Join(folder, "webapps", application), 0o755))
	}
	writeSite(t, filepath.Join(folder, "core-site.xml"), "fs.defaultFS=hdfs://"+at(0), "hadoop.tmp.dir="+folder+"/data")
	writeSite(t, filepath.Join(folder, "hdfs-site.xml"), "dfs.replication=1", "dfs.webhdfs.enabled=false",
		"dfs.namenode.http-address="+at(1), "dfs.namenode.safemode.extension=0", "dfs.datanode.hostname=127.0.0.1",
		"dfs.datanode.address="+at(2), "dfs.datanode.ipc.address="+at(3), "dfs.datanode.http.address="+at(4))
	daemon := func(class string, arguments ...string) *exec.Cmd {
		return exec.Command(filepath.Join(java, "bin", "java"), append([]string{
			"-Xmx512m", "-Djava.net.preferIPv4Stack=true", "-Dlog4j.configuration=org/apache/spark/log4j-defaults.properties",
			"-cp", folder + ":" + jars + "/pyspark/jars/*", "org.apache.hadoop.hdfs.server." + class,
		}, arguments...)...)
	}
	Run(t, daemon("namenode.NameNode", "-format", "-force"))
	Background(t, daemon("namenode.NameNode"))
	Background(t, daemon("datanode.DataNode"))
	Eventually(t, "HDFS", func() bool {
		response, err := http.Get("http://" + at(1) + "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		state, _ := io.ReadAll(response.Body)
		return strings.Contains(string(state), `"NumLiveDataNodes" : 1`)
	})
	return "hdfs://" + at(0)
}

// metastoreLauncher keeps the metastore on loopback, which its own main cannot, and lets tables lie in S3, for which
// the jars have no driver.
const metastoreLauncher = `
import java.net.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hive.metastore.*;
import org.apache.thrift.server.TThreadPoolServer;

public class Launcher {
  public static void main(String[] args) throws Exception {
    var conf = new org.apache.hadoop.hive.conf.HiveConf();
    org.apache.hadoop.hive.metastore.txn.TxnDbUtil.prepDb(conf);
    var handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);
    var socket = new org.apache.thrift.transport.TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler))).serve();
  }

  public static class OnlyFolders extends RawLocalFileSystem {
    URI root;
    public void initialize(URI name, org.apache.hadoop.conf.Configuration conf) { root = name.resolve("/"); setConf(conf); }
    public URI getUri() { return root == null ? super.getUri() : root; }
    public FileStatus getFileStatus(Path path) { return new FileStatus(0, true, 1, 0, 0, path); }
    public FileStatus[] listStatus(Path path) { return new FileStatus[0]; }
    public boolean delete(Path path, boolean recursive) { return true; }
  }
}`

// Metastore is a real Hive metastore.
type Metastore struct {
	URI string
	*metastore.ThriftHiveMetastoreClient
}

// StartHive runs a metastore that keeps its state in memory.
func StartHive(t testing.TB) Metastore {
	jars, java := Conda(t, "hive", "--no-deps", "pyspark=4.1.2"), Conda(t, "java21", "openjdk=21.0.10")
	folder, port := t.TempDir(), fmt.Sprint(FreePorts(t, 1)[0])
	WriteFile(t, filepath.Join(folder, "Launcher.java"), []byte(metastoreLauncher))
	writeSite(t, filepath.Join(folder, "hive-site.xml"), "javax.jdo.option.ConnectionURL=jdbc:derby:memory:hms;create=true",
		"fs.s3.impl=Launcher$OnlyFolders", "fs.s3a.impl=Launcher$OnlyFolders", "fs.hdfs.impl=Launcher$OnlyFolders",
		"hive.metastore.warehouse.dir=file://"+folder+"/warehouse", "hive.metastore.schema.verification=false",
		"datanucleus.schema.autoCreateAll=true", "datanucleus.connectionPoolingType=dbcp")
	classPath := folder + ":" + jars + "/pyspark/jars/*"
	Run(t, exec.Command(filepath.Join(java, "bin", "javac"), "-proc:none", "-cp", classPath, filepath.Join(folder, "Launcher.java")))
	server := exec.Command(filepath.Join(java, "bin", "java"), "-Xmx512m", "-Djava.net.preferIPv4Stack=true", "-cp", classPath, "Launcher", port)
	server.Dir = folder
	Background(t, server)
	var conn net.Conn
	Eventually(t, "the metastore", func() bool {
		conn, _ = net.Dial("tcp", "127.0.0.1:"+port)
		return conn != nil
	})
	t.Cleanup(func() { _ = conn.Close() })
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
	return Metastore{"thrift://127.0.0.1:" + port, metastore.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))}
}

// HiveTable describes an external Parquet table. Columns and keys are written "name type".
type HiveTable struct {
	Name, Location string
	Columns, Keys  []string
	Parameters     map[string]string
	// Partitions maps the value of the one key to its folder.
	Partitions map[string]string
}

func fieldSchemas(columns []string) (fields []*metastore.FieldSchema) {
	for _, column := range columns {
		name, spelling, _ := strings.Cut(column, " ")
		fields = append(fields, &metastore.FieldSchema{Name: name, Type: spelling})
	}
	return fields
}

// Define creates a table in the database default.
func (m Metastore) Define(t testing.TB, table HiveTable) {
	const parquet = "org.apache.hadoop.hive.ql.io.parquet."
	at := func(location string) *metastore.StorageDescriptor {
		return &metastore.StorageDescriptor{
			Cols: fieldSchemas(table.Columns), Location: location, InputFormat: parquet + "MapredParquetInputFormat",
			OutputFormat: parquet + "MapredParquetOutputFormat", SerdeInfo: &metastore.SerDeInfo{SerializationLib: parquet + "serde.ParquetHiveSerDe"},
		}
	}
	parameters := map[string]string{"EXTERNAL": "TRUE"}
	maps.Copy(parameters, table.Parameters)
	Check(t, m.CreateTable(t.Context(), &metastore.Table{
		DbName: "default", TableName: table.Name, TableType: "EXTERNAL_TABLE", Sd: at(table.Location),
		PartitionKeys: fieldSchemas(table.Keys), Parameters: parameters,
	}))
	for value, folder := range table.Partitions {
		_, err := m.AddPartition(t.Context(), &metastore.Partition{DbName: "default", TableName: table.Name, Values: []string{value}, Sd: at(folder)})
		Check(t, err)
	}
}
