package laketest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Bucket serves a folder as the S3 bucket lake, three keys to a page. It refuses the access key "wrong".
type Bucket struct {
	// URL ends with the bucket's name.
	URL string

	files    fs.FS
	mu       sync.Mutex
	fault    Fault
	requests []*http.Request
}

// Fault may answer a request itself, or pass it to serve.
type Fault func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

// NewBucket serves a folder on loopback until the test ends.
func NewBucket(t testing.TB, folder string) *Bucket {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	b := &Bucket{files: os.DirFS(folder)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		fault := b.fault
		b.requests = append(b.requests, r)
		b.mu.Unlock()
		if fault == nil {
			b.serve(w, r)
		} else {
			fault(w, r, b.serve)
		}
	}))
	t.Cleanup(server.Close)
	b.URL = server.URL + "/lake"
	return b
}

// Inject sets the fault of later requests. Nil ends it.
func (b *Bucket) Inject(fault Fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fault = fault
}

// Requests returns those since the last call whose path contains some text.
func (b *Bucket) Requests(containing string) (requests []*http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests, b.requests = b.requests, nil
	return slices.DeleteFunc(requests, func(r *http.Request) bool { return !strings.Contains(r.URL.Path, containing) })
}

// Refuse answers with an S3 error that, like Amazon's, repeats the request's credentials.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	w.WriteHeader(status)
	echo := html.EscapeString(r.Header.Get("Authorization") + r.Header.Get("X-Amz-Security-Token"))
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, echo)
}

func etag(content []byte) string { return fmt.Sprintf(`"%x"`, sha256.Sum256(content)) }

func (b *Bucket) serve(w http.ResponseWriter, r *http.Request) {
	key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/lake"), "/")
	content, err := fs.ReadFile(b.files, key)
	switch {
	case strings.Contains(r.Header.Get("Authorization"), "Credential=wrong/"):
		Refuse(w, r, http.StatusForbidden, "InvalidAccessKeyId")
	case key == "":
		b.list(w, r)
	case err != nil:
		Refuse(w, r, http.StatusNotFound, "NoSuchKey")
	default:
		w.Header().Set("ETag", etag(content))
		http.ServeContent(w, r, key, time.Unix(1e9, 0), bytes.NewReader(content))
	}
}

func (b *Bucket) list(w http.ResponseWriter, r *http.Request) {
	const pageSize = 3
	asked := r.URL.Query()
	var keys []string
	_ = fs.WalkDir(b.files, ".", func(key string, entry fs.DirEntry, err error) error {
		rest, inside := strings.CutPrefix(key, asked.Get("prefix"))
		if err == nil && !entry.IsDir() && inside && key > max(asked.Get("continuation-token"), asked.Get("start-after")) && (asked.Get("delimiter") == "" || !strings.Contains(rest, "/")) {
			keys = append(keys, key)
		}
		return nil
	})
	slices.Sort(keys)
	page := fmt.Appendf(nil, "<ListBucketResult><IsTruncated>%t</IsTruncated>", len(keys) > pageSize)
	for i, key := range keys[:min(len(keys), pageSize)] {
		content, _ := fs.ReadFile(b.files, key)
		page = fmt.Appendf(page, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag></Contents>", html.EscapeString(key), len(content), etag(content))
		if i == pageSize-1 {
			page = fmt.Appendf(page, "<NextContinuationToken>%s</NextContinuationToken>", html.EscapeString(key))
		}
	}
	_, _ = w.Write(append(page, "</ListBucketResult>"...))
}
