package storage

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"floegate/exec/fault"
)

func init() {
	connectors[Web] = func(_ context.Context, access *Access, l Location) (Store, error) {
		client := access.Client()
		if l.Credentials.Headers != "" { // which Go would send on to any host
			client = withoutRedirects(client)
		}
		return &webStore{l, client}, nil
	}
}

// webStore reads from a plain web server.
type webStore struct {
	location Location
	client   *http.Client
}

func (s *webStore) newRequest(ctx context.Context, path, byteRange string) (*http.Request, error) {
	c, address := s.location.Credentials, s.location.At(path).String()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, fault.BadArguments.Errorf("%s is not a valid address", address)
	}
	if request.URL.RawQuery = strings.ReplaceAll(c.Token, " ", "%20"); c.Key != "" {
		request.SetBasicAuth(c.Key, c.Secret)
	}
	maps.Copy(request.Header, c.header())
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	return request, nil
}

// get retries what may be a passing fault. Its errors leave out the query string, which may be a signature.
func (s *webStore) get(ctx context.Context, path, byteRange string) (*http.Response, error) {
	request, err := s.newRequest(ctx, path, byteRange)
	if err != nil {
		return nil, err
	}
	name := s.location.At(path).String()
	for failures := 1; ; failures++ {
		reply, err := s.client.Do(request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			if fault.CodeOf(failed.Err) != fault.StdException {
				return nil, failed.Err
			}
			err = fault.NetworkError.Errorf("%s: %s", name, failed.Err.Error())
		} else if status := reply.StatusCode; status < http.StatusMultipleChoices || status == http.StatusRequestedRangeNotSatisfiable {
			return reply, nil
		} else {
			_ = reply.Body.Close()
			if err = fault.NetworkError.Errorf("%s: the server answered %d %s", name, status, http.StatusText(status)); status == http.StatusNotFound {
				return nil, missing(name)
			} else if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
				return nil, err
			}
		}
		if failures == attempts {
			return nil, err
		}
		if err := pause(ctx, failures); err != nil {
			return nil, err
		}
	}
}

func (s *webStore) download(ctx context.Context, path string, offset, end int64) (io.ReadCloser, Object, error) {
	reply, err := s.get(ctx, path, rangeHeader(offset, end))
	if err != nil {
		return nil, Object{}, err
	}
	object := Object{Path: path, Size: reply.ContentLength}
	object.Modified, _ = http.ParseTime(reply.Header.Get("Last-Modified"))
	if tag := reply.Header.Get("ETag"); !strings.HasPrefix(tag, "W/") { // a weak tag does not identify bytes
		object.Version = strings.Trim(tag, `"`)
	}
	if reply.StatusCode != http.StatusOK {
		object.Size = wholeSize(reply.Header.Get("Content-Range"))
	} else if _, err := io.CopyN(io.Discard, reply.Body, offset); err != nil { // the server knows no ranges
		_ = reply.Body.Close()
		return nil, object, changed(s.location.At(path).String())
	}
	if reply.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, object, reply.Body.Close()
	}
	return reply.Body, object, nil
}

// Stat asks for a byte, since a presigned address allows no HEAD.
func (s *webStore) Stat(ctx context.Context, path string) (Object, error) {
	body, object, err := s.download(ctx, path, 0, 1)
	if err != nil {
		return object, err
	}
	return object, body.Close()
}

func (s *webStore) Get(ctx context.Context, path string) (io.ReadCloser, Object, error) {
	return getWhole(ctx, s.download, path, s.location.At(path).String())
}

func (s *webStore) Open(_ context.Context, object Object) (File, error) {
	return &httpFile{download: s.download, name: s.location.At(object.Path).String(), object: object}, nil
}

var errReadOnly = fault.NotImplemented.Errorf("a web address can be read, but not listed or written")

func (s *webStore) List(context.Context, string, Listing) ([]Object, error) { return nil, errReadOnly }

func (s *webStore) Create(context.Context, string, WriteMode) (Upload, error) {
	return nil, errReadOnly
}

func (s *webStore) Remove(context.Context, string) error { return errReadOnly }
