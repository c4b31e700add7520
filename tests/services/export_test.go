//go:build services

package services

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/colinmarc/hdfs/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

func startSwarm(t *testing.T, yaml string) harness.Node {
	return harness.Start(t, 3, yaml)[0].With("object_storage_cluster=swarm")
}

func export(query, parameters string) string {
	return "SELECT sum(rows) FROM exportdata((" + query + "), " + parameters + ")"
}

// destination is a server to export to.
type destination struct {
	// at returns exportdata's parameters for a path.
	at func(path string) string
	// read returns every file in a folder, hidden ones too, with a client of its own.
	read func(folder string) [][]byte
	// refused are parameters that the server turns down.
	refused string
}

func (d destination) check(t *testing.T, node harness.Node) {
	node.Expect(t, export(harness.Awkward, d.at("text/${nodeName}.txt")+", tocharset = 'gb18030'"), "3000")
	readBack := func() {
		t.Helper()
		files := d.read("text")
		decoded, err := simplifiedchinese.GB18030.NewDecoder().Bytes(slices.Concat(files...))
		if harness.Check(t, err); len(files) != 3 {
			t.Errorf("there are %d files", len(files))
		}
		node.ExpectAwkward(t, string(decoded), "|")
	}
	readBack()

	const failing = "SELECT throwIf(event_id = 2999), repeat(url, 500) FROM icebergLocal('events')"
	node.Refuses(t, export("SELECT 1 FROM icebergLocal('events')", d.at("text/${nodeName}.txt")), fault.FileAlreadyExists, "node")
	node.Refuses(t, export(failing, d.at("text/${nodeName}.txt")+", overwrite = 1"), fault.FunctionThrowIfValueIsNonZero, "")
	node.Refuses(t, export(failing, d.at("text/${nodeName}.new")), fault.FunctionThrowIfValueIsNonZero, "")
	harness.Eventually(t, "staged files to go", func() bool { return len(d.read("text")) <= 3 })
	readBack()
	node.Expect(t, export(harness.Awkward, d.at("text/${nodeName}.txt")+", tocharset = 'gb18030', overwrite = 1"), "3000")
	readBack()

	const large = 40_000 // rows of 1,000 bytes, which take several parts
	node.Expect(t, export(fmt.Sprintf("SELECT leftPad(toString(number), 999, '.') FROM numbers(%d)", large), d.at("large/a")), fmt.Sprint(large))
	content := d.read("large")[0]
	for row := range large {
		if want := fmt.Sprint(".", row, "\n"); len(content) != 1000*large || string(content[1000*(row+1)-len(want):][:len(want)]) != want {
			t.Fatalf("row %d is wrong, in a file of %d bytes", row, len(content))
		}
	}

	if _, err := node.Try(export(harness.Awkward, d.refused)); err == nil || strings.Contains(err.Error(), "notthesecret") {
		t.Errorf("a refusal gave %v", err)
	}
}

func readFolder(folder string) (files [][]byte) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		files = append(files, content)
	}
	return files
}

func TestExportToFTP(t *testing.T) {
	address, root := harness.StartFTP(t)
	destination{
		at:      func(path string) string { return "path = 'ftp://floe:floesecret@" + address + "/" + path + "'" },
		read:    func(folder string) [][]byte { return readFolder(filepath.Join(root, folder)) },
		refused: "path = 'ftp://" + address + "/a', user = 'floe', password = 'notthesecret'",
	}.check(t, startSwarm(t, ""))
}

func TestExportToFTPS(t *testing.T) {
	certificate, _ := harness.Certificate(t)
	address, root := harness.StartFTP(t, "--tls", "--keyfile", certificate, "--certfile", certificate, "--tls-control-required", "--tls-data-required")
	d := destination{
		at:      func(path string) string { return "path = 'ftps://floe:floesecret@" + address + "/" + path + "'" },
		read:    func(folder string) [][]byte { return readFolder(filepath.Join(root, folder)) },
		refused: "path = 'ftp://floe:floesecret@" + address + "/a'",
	}
	startSwarm(t, "").Refuses(t, export("SELECT 1", d.at("a")), fault.NetworkError, "certificate")
	trusting := harness.StartThrough(t, 3, "", func(int) []string { return []string{"env", "SSL_CERT_FILE=" + certificate} })
	d.check(t, trusting[0].With("object_storage_cluster=swarm"))
}

func TestExportToS3(t *testing.T) {
	server := harness.StartSeaweedFS(t)
	node := startSwarm(t, fmt.Sprintf("named_collections: {lake: {url: '%s/lake/', access_key_id: %s, secret_access_key: %s}}",
		server.Endpoint, harness.S3Key, harness.S3Secret))
	destination{
		at: func(path string) string { return "lake, path = '" + path + "'" },
		read: func(folder string) (files [][]byte) {
			listing, err := server.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("lake"), Prefix: new(folder + "/")})
			harness.Check(t, err)
			for _, entry := range listing.Contents {
				object, err := server.Client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new("lake"), Key: entry.Key})
				harness.Check(t, err)
				content, err := io.ReadAll(object.Body)
				harness.Check(t, err)
				files = append(files, content)
			}
			return files
		},
		refused: "path = '" + server.Endpoint + "/lake/a', access_key_id = 'floe', secret_access_key = 'notthesecret'",
	}.check(t, node)
	uploads, err := server.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new("lake")})
	if harness.Check(t, err); len(uploads.Uploads) > 0 {
		t.Errorf("%d uploads were left unfinished", len(uploads.Uploads))
	}
	node.Refuses(t, export("SELECT 1", "lake, path = '"+server.Catalog+"/other/a'"), fault.BadArguments, "")
	node.Query(t, "INSERT INTO FUNCTION s3("+server.Arguments("inserted.parquet")+") "+harness.Awkward)
	node.Expect(t, "SELECT count(), sum(event_id) FROM s3(lake, filename = 'inserted.parquet')", "3000\t4498500")
}

func TestExportToAzure(t *testing.T) {
	server := harness.StartAzurite(t)
	destination{
		at: func(path string) string {
			return "path = 'az://lake/" + path + "', connection_string = '" + server.ConnectionString + "'"
		},
		read: func(folder string) (files [][]byte) {
			page, err := server.Client.NewListBlobsFlatPager("lake", &azblob.ListBlobsFlatOptions{Prefix: new(folder + "/")}).NextPage(t.Context())
			harness.Check(t, err)
			for _, blob := range page.Segment.BlobItems {
				content := make([]byte, *blob.Properties.ContentLength)
				_, err := server.Client.DownloadBuffer(t.Context(), "lake", *blob.Name, content, nil)
				harness.Check(t, err)
				files = append(files, content)
			}
			return files
		},
		refused: "path = 'az://lake/a', storage_account_url = '" + server.URL + "', account_name = '" + harness.AzureAccount + "', account_key = 'notthesecret'",
	}.check(t, startSwarm(t, ""))
}

func TestExportToHDFS(t *testing.T) {
	address := harness.StartHDFS(t)
	client, err := hdfs.New(strings.TrimPrefix(address, "hdfs://"))
	harness.Check(t, err)
	defer client.Close()
	destination{
		at: func(path string) string {
			return "path = '" + address + "/" + path + "', user = '" + client.User() + "'"
		},
		read: func(folder string) (files [][]byte) {
			entries, err := client.ReadDir("/" + folder)
			harness.Check(t, err)
			for _, entry := range entries {
				content, _ := client.ReadFile("/" + folder + "/" + entry.Name()) // a staged file may have gone since
				files = append(files, content)
			}
			return files
		},
		refused: "path = '" + address + "/a', user = 'stranger'",
	}.check(t, startSwarm(t, ""))
}

func TestPyarrowReadsExportedParquet(t *testing.T) {
	node := startSwarm(t, "")
	const rows = "SELECT event_id, text, short, range(event_id % 3) AS list FROM (" + harness.Awkward + ")"
	for _, codec := range []string{"none", "snappy", "zstd", "gzip", "lz4"} {
		node.Expect(t, export(rows, "path = '"+codec+"/${nodeName}.parquet', compression = '"+codec+"'"), "3000")
		compare := exec.Command(python(t), "-c", `import json, sys, pyarrow.parquet
print(pyarrow.parquet.read_table(sys.argv[1]).sort_by("event_id").to_pylist() == [json.loads(line) for line in sys.stdin])`, filepath.Join(node.Root, codec))
		compare.Stdin = strings.NewReader(node.Query(t, rows+" ORDER BY event_id FORMAT JSONEachRow"))
		if harness.Run(t, compare) != "True" {
			t.Errorf("with %s, pyarrow reads other rows", codec)
		}
	}
}

func TestExportToAFullDisk(t *testing.T) {
	node := startSwarm(t, "")
	disk := filepath.Join(node.Root, "small")
	harness.WriteFile(t, filepath.Join(disk, "mount point"), nil)
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"); err != nil {
		t.Skip("cannot mount a small disk: ", err)
	}
	defer func() { harness.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) }()
	harness.WriteFile(t, filepath.Join(disk, "old"), []byte("old\n"))
	const wide = "SELECT leftPad('', %d) FROM icebergLocal('events')"
	node.Refuses(t, export(fmt.Sprintf(wide, 1000), "path = 'small/${nodeName}'"), fault.CannotWriteToFileDescriptor, "no space left")
	// These rows can be staged, but not also appended.
	node.Refuses(t, export(fmt.Sprintf(wide, 250), "path = 'small/old', append = 1"), fault.CannotOpenFile, "no space left")
	if files := readFolder(disk); len(files) != 1 || string(files[0]) != "old\n" {
		t.Errorf("the disk holds %.20q", files)
	}
}

// documents returns an index's documents as they were sent, in order of their text.
func documents(t *testing.T, index string) (sources []string) {
	if !harness.Answers(index + "/_refresh") {
		t.Fatal("there is no index " + index)
	}
	response, err := http.Get(index + "/_search?size=10000")
	harness.Check(t, err)
	defer response.Body.Close()
	var found struct {
		Hits struct {
			Hits []struct {
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	harness.Check(t, json.NewDecoder(response.Body).Decode(&found))
	for _, hit := range found.Hits.Hits {
		sources = append(sources, string(hit.Source))
	}
	slices.Sort(sources)
	return sources
}

func TestOpenSearch(t *testing.T) {
	search, node := harness.StartOpenSearch(t), startSwarm(t, "")
	expect := func(index string, source harness.Node, query string) {
		t.Helper()
		want := slices.Sorted(strings.SplitSeq(source.Query(t, query+" FORMAT JSONEachRow"), "\n"))
		if got := documents(t, search+"/"+index); !slices.Equal(got, want) {
			t.Errorf("index %s has %d documents and the source %d, such as\n%s\n%s", index, len(got), len(want), got[0], want[0])
		}
	}
	// The server takes 100 kB at most, so requests are split.
	const rows = "SELECT *, 9223372036854775807 - event_id AS big FROM (" + harness.Awkward + ")"
	plain := node.With("output_format_json_escape_forward_slashes=0")
	node.Expect(t, export(rows, "url = '"+search+"', index = 'made'"), "3000")
	expect("made", plain, rows)
	for range 2 {
		node.Expect(t, export(rows, "url = '"+search+"', index = 'keyed', id_field = 'big'"), "3000")
	}
	expect("keyed", plain, rows)
	node.Refuses(t, export("SELECT 'text' AS big", "url = '"+search+"', index = 'keyed'"), fault.IncorrectData, "mapper_parsing_exception")

	clickhouse := harness.StartClickHouse(t)
	clickhouse.Query(t, "CREATE TABLE t ENGINE = Memory AS SELECT number % 50 AS tie, toDateTime(1700000000 + number) AS time, "+
		"toUInt64(9007199254740993) AS big FROM numbers(1000)")
	ch2es := func(source harness.Node, flags string) {
		_, from, _ := strings.Cut(source.HTTP, ":")
		to := search[strings.LastIndex(search, ":")+1:]
		harness.Run(t, exec.Command(harness.Binary(t), strings.Fields("ch2es -ch-port "+from+" --es-port="+to+" -tn 2 -es-bulksz 70 "+flags)...))
	}
	ch2es(clickhouse, "-ch-table t -ch-ofc-order tie -ch-ofc-limit 7 -ch-ofc-max-offset 1000 -es-idx offsets -checkpoint "+t.TempDir()+"/c")
	expect("offsets", clickhouse, "SELECT * FROM t")
	ch2es(clickhouse, "-ch-table t -ch-cursor 1 -ch-tsc-field time -ch-tsc-min 1700000000 -ch-tsc-max 1700000900 -ch-tsc-step 300 -es-idx windows")
	expect("windows", clickhouse, "SELECT * FROM t LIMIT 901")
	ch2es(node, "-ch-table icebergLocal('events') -ch-fields event_id,country -es-id-field event_id -es-idx lake")
	expect("lake", node, "SELECT event_id, country FROM icebergLocal('events')")
}
