package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"floegate/exec/fault"
)

func init() { connectors[Azure] = connectAzure }

const (
	azureRetries = 6
	// A blob has at most 50,000 blocks, so this size allows about 800 GB.
	azureBlock = 16 << 20
)

type azureStore struct {
	location  Location
	container *container.Client
}

func connectAzure(_ context.Context, access *Access, l Location) (_ Store, err error) {
	s, address := &azureStore{location: l}, l.Endpoint+"/"+url.PathEscape(l.Bucket)
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: access.Client(), Retry: policy.RetryOptions{MaxRetries: azureRetries, RetryDelay: 20 * time.Millisecond},
	}}
	switch c := l.Credentials; {
	case c.Secret != "":
		var key *container.SharedKeyCredential
		if key, err = container.NewSharedKeyCredential(c.Key, c.Secret); err != nil {
			return nil, fault.BadArguments.Errorf("the key of Azure account %s is not base64", c.Key)
		}
		s.container, err = container.NewClientWithSharedKeyCredential(address, key, options)
	case c.Token != "":
		options.PerRetryPolicies = []policy.Policy{sharedAccess{access.newLease(c)}}
		s.container, err = container.NewClientWithNoCredential(address, options)
	case access.AmbientCredentials && !c.Anonymous && isAzureHost(l.Endpoint):
		var identity azcore.TokenCredential
		if identity, err = azidentity.NewDefaultAzureCredential(nil); err == nil {
			s.container, err = container.NewClient(address, identity, options)
		}
	default:
		s.container, err = container.NewClientWithNoCredential(address, options)
	}
	return s, s.failure("", err)
}

// sharedAccess adds the current SAS to each request.
type sharedAccess struct{ *lease }

func (s sharedAccess) Do(request *policy.Request) (*http.Response, error) {
	c, err := s.credentials(request.Raw().Context())
	if err != nil {
		return nil, err
	}
	address := request.Raw().URL // of this try alone
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+c.Token, "&")
	return request.Next()
}

// isAzureHost keeps the node's token, which is good for every account, from hosts that a query makes up.
func isAzureHost(endpoint string) bool {
	site, err := url.Parse(endpoint)
	return err == nil && site.Scheme == "https" && slices.ContainsFunc(
		[]string{".core.windows.net", ".core.usgovcloudapi.net", ".core.chinacloudapi.cn", ".fabric.microsoft.com"},
		func(domain string) bool { return strings.HasSuffix(site.Hostname(), domain) })
}

// failure keeps only an error's code or cause, since the SDK's text repeats the request's address with any SAS.
func (s *azureStore) failure(path string, err error) error {
	name := s.location.At(path).String()
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		switch {
		case reply.StatusCode == http.StatusNotFound:
			return missing(name)
		case reply.ErrorCode == "BlobAlreadyExists":
			return taken(name)
		case reply.StatusCode == http.StatusPreconditionFailed:
			return changed(name)
		}
		return fault.AzureBlobStorageError.Errorf("%s: Azure answered %d %s", name, reply.StatusCode, reply.ErrorCode)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if err == nil || fault.CodeOf(err) != fault.StdException {
		return err
	}
	return fault.AzureBlobStorageError.Errorf("%s: %s", name, err.Error())
}

func azureObject(path string, size *int64, modified *time.Time, tag *azcore.ETag) (object Object) {
	if object.Path = path; size != nil && modified != nil && tag != nil {
		object.Size, object.Modified, object.Version = *size, *modified, strings.Trim(string(*tag), `"`)
	}
	return object
}

func (s *azureStore) Stat(ctx context.Context, path string) (Object, error) {
	reply, err := s.container.NewBlobClient(path).GetProperties(ctx, nil)
	return azureObject(path, reply.ContentLength, reply.LastModified, reply.ETag), s.failure(path, err)
}

func (s *azureStore) List(ctx context.Context, folder string, options Listing) (objects []Object, _ error) {
	delimiter := "/"
	if options.Deep {
		delimiter = ""
	}
	pages := s.container.NewListBlobsHierarchyPager(delimiter, &container.ListBlobsHierarchyOptions{
		Prefix: new(Join(folder, options.Prefix)), Include: container.ListBlobsInclude{Metadata: true},
	})
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.failure(folder, err)
		}
		for _, prefix := range page.Segment.BlobPrefixes {
			objects = append(objects, Object{Path: strings.TrimSuffix(*prefix.Name, "/"), Folder: true})
		}
		for _, item := range page.Segment.BlobItems {
			// Accounts with a hierarchical namespace list their folders as empty blobs.
			if p := item.Properties; item.Metadata["hdi_isfolder"] == nil && !strings.HasSuffix(*item.Name, "/") {
				objects = append(objects, azureObject(*item.Name, p.ContentLength, p.LastModified, p.ETag))
			}
		}
	}
	slices.SortFunc(objects, byPath)
	return objects, nil
}

// download resumes a body that breaks off, from the same version of the blob.
func (s *azureStore) download(ctx context.Context, path string, options *blob.DownloadStreamOptions) (io.ReadCloser, Object, error) {
	reply, err := s.container.NewBlobClient(path).DownloadStream(ctx, options)
	if err != nil {
		return nil, Object{}, s.failure(path, err)
	}
	body := reply.NewRetryReader(ctx, &blob.RetryReaderOptions{MaxRetries: azureRetries})
	return azureBody{body, s, path}, azureObject(path, reply.ContentLength, reply.LastModified, reply.ETag), nil
}

type azureBody struct {
	io.ReadCloser
	store *azureStore
	path  string
}

func (b azureBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, b.store.failure(b.path, err)
}

func (s *azureStore) Get(ctx context.Context, path string) (io.ReadCloser, Object, error) {
	return s.download(ctx, path, nil)
}

func (s *azureStore) Open(_ context.Context, object Object) (File, error) {
	return azureFile{s, object}, nil
}

func (s *azureStore) Remove(ctx context.Context, path string) error {
	_, err := s.container.NewBlobClient(path).Delete(ctx, nil)
	return s.failure(path, err)
}

type azureFile struct {
	store  *azureStore
	object Object
}

func (azureFile) Close() {}

func (f azureFile) ReadAt(ctx context.Context, buffer []byte, offset int64) error {
	if len(buffer) == 0 {
		return nil // a count of 0 would ask for the rest of the blob
	}
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: int64(len(buffer))}}
	if f.object.Version != "" {
		same := &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + f.object.Version + `"`))}
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: same}
	}
	body, _, err := f.store.download(ctx, f.object.Path, options)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.ReadFull(body, buffer)
	return f.store.failure(f.object.Path, err)
}

// azureUpload stages blocks, which no reader sees until their list is committed, and which expire if it never is.
type azureUpload struct {
	ctx     context.Context
	store   *azureStore
	path    string
	mode    WriteMode
	id      string
	blocks  []string
	pending []byte
}

func (s *azureStore) Create(ctx context.Context, path string, mode WriteMode) (Upload, error) {
	return &azureUpload{ctx: ctx, store: s, path: path, mode: mode, id: rand.Text()}, nil
}

func (u *azureUpload) Write(p []byte) (int, error) {
	if u.pending = append(u.pending, p...); len(u.pending) < azureBlock {
		return len(p), nil
	}
	return len(p), u.Finish(u.ctx)
}

func (u *azureUpload) Finish(ctx context.Context) error {
	if len(u.pending) == 0 {
		return nil
	}
	block := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%06d", u.id, len(u.blocks)))
	_, err := u.store.container.NewBlockBlobClient(u.path).StageBlock(ctx, block, streaming.NopCloser(bytes.NewReader(u.pending)), nil)
	u.blocks, u.pending = append(u.blocks, block), u.pending[:0]
	return u.store.failure(u.path, err)
}

func (u *azureUpload) Commit(ctx context.Context) error {
	options := new(blockblob.CommitBlockListOptions)
	if !u.mode.Overwrite {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
	}
	_, err := u.store.container.NewBlockBlobClient(u.path).CommitBlockList(ctx, u.blocks, options)
	return u.store.failure(u.path, err)
}

func (*azureUpload) Abort() {}
