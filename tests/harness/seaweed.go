package harness

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The only credentials that SeaweedFS accepts.
const (
	S3Key    = "floe"
	S3Secret = "floesecret"
)

// SeaweedFS is a real S3 server that checks signatures. It has a bucket named lake.
type SeaweedFS struct {
	// Endpoint and Catalog, its Iceberg REST catalog, are URLs. Master is an address for `weed shell`.
	Endpoint, Catalog, Master string
	Program                   string
	Client                    *s3.Client
}

// StartSeaweedFS installs it if need be, and runs it until the test ends.
func StartSeaweedFS(t testing.TB) *SeaweedFS {
	program, folder := filepath.Join(Conda(t, "seaweed", "seaweedfs=4.18"), "bin", "weed"), t.TempDir()
	identities := filepath.Join(folder, "s3.json")
	WriteFile(t, identities, fmt.Appendf(nil, `{"identities": [{"name": "floe", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, S3Key, S3Secret))
	arguments := []string{
		"server", "-dir=" + folder, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=500", "-volume.preStopSeconds=0", "-s3", "-s3.config=" + identities,
	}
	flags := []string{"s3.port", "s3.port.iceberg", "master.port", "master.port.grpc", "s3.port.grpc",
		"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports := FreePorts(t, len(flags))
	for i, flag := range flags {
		arguments = append(arguments, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	Background(t, exec.Command(program, arguments...))
	s := &SeaweedFS{
		Endpoint: fmt.Sprint("http://127.0.0.1:", ports[0]), Catalog: fmt.Sprint("http://127.0.0.1:", ports[1]),
		Master: fmt.Sprintf("127.0.0.1:%d.%d", ports[2], ports[3]), Program: program,
	}
	s.Client = s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint, Region: "us-east-1", UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials:                credentials.NewStaticCredentialsProvider(S3Key, S3Secret, ""),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})
	Eventually(t, "SeaweedFS", func() bool {
		_, _ = s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
		return s.put(t, "ready", []byte("yes")) == nil
	})
	return s
}

func (s *SeaweedFS) put(t testing.TB, key string, content []byte) error {
	_, err := s.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("lake"), Key: &key, Body: bytes.NewReader(content)})
	return err
}

// Put stores files under a folder of the bucket.
func (s *SeaweedFS) Put(t testing.TB, folder string, files map[string][]byte) {
	for name, content := range files {
		Check(t, s.put(t, folder+"/"+name, content))
	}
}

// Arguments are those of a table function for a path in the bucket.
func (s *SeaweedFS) Arguments(path string) string {
	return fmt.Sprintf("'%s/lake/%s', '%s', '%s'", s.Endpoint, path, S3Key, S3Secret)
}
