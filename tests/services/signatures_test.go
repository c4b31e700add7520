//go:build services

package services

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

// spellings are the ways to name a path, PATH, in one store.
type spellings struct {
	location      storage.Location
	suffix, plain string
	arguments     []string
	// collection is in YAML, and overrides says how a query adds the path to it.
	collection, overrides string
}

func s3Spellings(t *testing.T) spellings {
	url := harness.StartSeaweedFS(t).Endpoint + "/lake"
	l, err := storage.Parse(storage.S3, url)
	harness.Check(t, err)
	l.Credentials = storage.Credentials{Key: harness.S3Key, Secret: harness.S3Secret}
	keys := fmt.Sprintf("'%s/PATH', '%s', '%s'", url, harness.S3Key, harness.S3Secret)
	return spellings{
		l, "S3", "s3", []string{keys, keys + ", 'Parquet'", keys + ", 'auto', 'auto', 'none'"},
		fmt.Sprintf("url: %q, access_key_id: %s, secret_access_key: %s", url, harness.S3Key, harness.S3Secret), "filename = 'PATH'",
	}
}

func azureSpellings(t *testing.T) spellings {
	azurite := harness.StartAzurite(t)
	url := azurite.URL
	shared, err := azurite.Client.ServiceClient().NewContainerClient("lake").GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)
	harness.Check(t, err)
	_, signature, _ := strings.Cut(shared, "?")
	l, err := storage.Parse(storage.Azure, url)
	harness.Check(t, err)
	l.Bucket, l.Credentials = "lake", storage.Credentials{Key: harness.AzureAccount, Secret: harness.AzureKey}
	connection := fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=%s;", harness.AzureAccount, harness.AzureKey, url)
	keys := fmt.Sprintf("'%s', 'lake', 'PATH', '%s', '%s'", url, harness.AzureAccount, harness.AzureKey)
	return spellings{
		l, "Azure", "azureBlobStorage", []string{
			keys, keys + ", 'Parquet', 'auto'", "'" + connection + "', 'lake', 'PATH'", "'" + connection + "', 'lake', 'PATH', 'Parquet', 'none', 'auto'",
			"'" + url + "?" + signature + "', 'lake', 'PATH'", "'BlobEndpoint=" + url + ";SharedAccessSignature=" + signature + "', 'lake', 'PATH'",
		},
		fmt.Sprintf("connection_string: %q, container: lake", connection), "blob_path = 'PATH'",
	}
}

func hdfsSpellings(t *testing.T) spellings {
	url := harness.StartHDFS(t) + "/lake"
	l, err := storage.Parse(storage.HDFS, url)
	harness.Check(t, err)
	return spellings{l, "HDFS", "hdfs", []string{"'" + url + "/PATH'", "'" + url + "/PATH', 'Parquet'"}, fmt.Sprintf("url: %q", url), "filename = 'PATH'"}
}

// uploadTables stores the Iceberg table events, and a Delta log beside it that names the same files.
func uploadTables(t *testing.T, l storage.Location) {
	root := harness.NewRoot(t)
	files, err := harness.SampleFiles()
	harness.Check(t, err)
	actions := laketest.DeltaStart(t, nil, laketest.DeltaField("url", "string", "url"))
	for path, content := range files {
		if strings.HasSuffix(path, ".parquet") {
			actions = append(actions, laketest.Object{"add": laketest.Object{"path": path, "size": len(content)}})
		}
	}
	laketest.DeltaCommit(t, root+"/events", 0, actions...)
	store, err := storage.Open(t.Context(), l)
	harness.Check(t, err)
	harness.Check(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(root + "/" + path)
		harness.Check(t, err)
		return storage.WriteAll(t.Context(), store, storage.Join(l.Path, path), storage.WriteMode{}, content)
	}))
}

func TestEverySignatureOnRealStores(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for kind, start := range map[string]func(*testing.T) spellings{"s3": s3Spellings, "azure": azureSpellings, "hdfs": hdfsSpellings} {
		t.Run(kind, func(t *testing.T) {
			s := start(t)
			uploadTables(t, s.location)
			node := harness.Start(t, 3, fmt.Sprintf("named_collections: {lake: {storage_type: %s, %s}}", kind, s.collection))[0].With("use_data_cache=0")
			const query = "SELECT count(), sum(cityHash64(url)) FROM "
			want := node.Query(t, query+"icebergLocal('events')")
			for _, function := range []string{"iceberg", "deltaLake", "iceberg" + s.suffix, "deltaLake" + s.suffix, s.plain} {
				for _, arguments := range append(s.arguments, "lake, "+s.overrides) {
					if function == s.plain {
						arguments = strings.Replace(arguments, "PATH", "events/data/**/*.parquet", 1)
					} else if arguments = strings.Replace(arguments, "PATH", "events", 1); !strings.HasSuffix(function, s.suffix) {
						arguments += ", storage_type = '" + kind + "'"
					}
					node.Expect(t, query+function+"("+arguments+")", want)
					node.Expect(t, query+function+"Cluster('swarm', "+arguments+")", want)
					node.With("object_storage_cluster=swarm").Expect(t, query+function+"("+arguments+")", want)
				}
			}
			node.Expect(t, query+"iceberg(lake, "+strings.Replace(s.overrides, "PATH", "events", 1)+")", want)
			node.Refuses(t, query+"iceberg(lake, "+strings.Replace(s.overrides, "PATH", "none", 1)+")", fault.FileDoesntExist, "no Iceberg table")
		})
	}
}
