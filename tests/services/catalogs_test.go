//go:build services

package services

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

const writeThroughCatalogs = `
import sys, pyarrow
from pyiceberg.catalog import load_catalog
endpoint, rest, hive = sys.argv[1:]
options = {"s3.endpoint": endpoint, "s3.region": "us-east-1", "s3.access-key-id": "floe", "s3.secret-access-key": "floesecret", "hive.hive2-compatible": "true"}
rows = pyarrow.table({"id": [1, 2, 3]})
for uri, location in (rest, None), (hive, "s3://lake/ice"):
    catalog = load_catalog("test", uri=uri, **options)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema, location=location)
    table.append(rows)
    table.append(rows)
`

func TestCatalogs(t *testing.T) {
	weed, hive := harness.StartSeaweedFS(t), harness.StartHive(t)
	shell := exec.Command(weed.Program, "shell", "-master="+weed.Master)
	shell.Stdin = strings.NewReader("s3tables.bucket -create -name warehouse -account admin\n")
	harness.Run(t, shell)
	python := harness.Conda(t, "pyice", "python=3.13", "pyiceberg=0.11.1", "pyarrow=25", "boto3", "thrift", "sqlalchemy")
	harness.Run(t, exec.Command(filepath.Join(python, "bin", "python"), "-c", writeThroughCatalogs, weed.Endpoint, weed.Catalog, hive.URI))
	node := harness.Start(t, 3, "state_dir: "+t.TempDir())[0]
	for kind, endpoint := range map[string]string{"rest": weed.Catalog, "hive": hive.URI} {
		node.Query(t, fmt.Sprintf("CREATE DATABASE %s ENGINE = DataLakeCatalog('%s', 'floe', 'floesecret') SETTINGS catalog_type = '%[1]s', storage_endpoint = '%[3]s/lake'",
			kind, endpoint, weed.Endpoint))
		node.Expect(t, "SHOW TABLES FROM "+kind, "db.t")
		node.Expect(t, "SELECT count(), sum(id) FROM "+kind+".`db.t` SETTINGS object_storage_cluster = 'swarm'", "6\t12")
		node.Refuses(t, "SELECT * FROM "+kind+".`db.u`", fault.UnknownTable, "db.t")
	}
	for _, day := range []string{"01", "02"} {
		node.Query(t, "INSERT INTO FUNCTION s3("+weed.Arguments("elsewhere/"+day+"/000000_0")+", 'Parquet') SELECT toInt32(number) AS id, ['a'] AS tags FROM numbers(1"+day+")")
	}
	hive.Define(t, harness.HiveTable{
		Name: "plain", Location: "s3a://lake/plain", Columns: []string{"id bigint", "tags array<string>", "added string"}, Keys: []string{"day date"},
		Partitions: map[string]string{"2026-03-01": "s3a://lake/elsewhere/01", "2026-03-02": "s3a://lake/elsewhere/02"},
	})
	node.Expect(t, "SELECT day, count(), max(id), any(tags), count(added) FROM hive.`default.plain` WHERE day > '2026-03-01' GROUP BY day", "2026-03-02\t102\t101\t['a']\t0")
}

func TestStateOnS3(t *testing.T) {
	weed := harness.StartSeaweedFS(t)
	t.Setenv("AWS_ACCESS_KEY_ID", harness.S3Key)
	t.Setenv("AWS_SECRET_ACCESS_KEY", harness.S3Secret)
	t.Setenv("AWS_REGION", "us-east-1")
	nodes := harness.StartProcesses(t, 2, "state_dir: "+weed.Endpoint+"/lake/state")
	nodes[1].Expect(t, "SHOW TABLES", "")
	nodes[0].Query(t, "CREATE VIEW marker AS SELECT 'top secret'")
	nodes[1].Expect(t, "SELECT * FROM marker", "top secret")
	nodes[1].Refuses(t, "CREATE VIEW marker AS SELECT 2", fault.TableAlreadyExists, "marker")
	stored, err := weed.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("lake"), Prefix: new("state/")})
	harness.Check(t, err)
	nodes[0].Expect(t, "SELECT version, statement, sealed != '' FROM s3("+weed.Arguments(*stored.Contents[0].Key)+", 'JSONEachRow', 'version UInt8, statement String, sealed String')", "1\t\t1")
}
