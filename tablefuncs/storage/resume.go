package storage

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"floegate/exec/fault"
)

// A request is tried so many times, with delays that double from the first to the longest.
const (
	attempts                 = 7
	firstDelay, longestDelay = 25 * time.Millisecond, 2 * time.Second
)

func backoff(failures int) time.Duration {
	delay := min(firstDelay<<(failures-1), longestDelay)
	return delay + rand.N(delay/2) //nolint:gosec // jitter is no secret
}

func pause(ctx context.Context, failures int) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(backoff(failures)):
		return nil
	}
}

// download requests an object from an offset, up to an end if that is positive. It describes the whole object.
type download func(ctx context.Context, path string, offset, end int64) (io.ReadCloser, Object, error)

// rangeHeader returns "" for a whole object.
func rangeHeader(offset, end int64) string {
	header := "bytes=" + strconv.FormatInt(offset, 10) + "-"
	switch {
	case end > 0:
		return header + strconv.FormatInt(end-1, 10)
	case offset > 0:
		return header
	}
	return ""
}

// wholeSize returns the size after the slash of a Content-Range, or -1.
func wholeSize(contentRange string) int64 {
	size, err := strconv.ParseInt(contentRange[strings.LastIndexByte(contentRange, '/')+1:], 10, 64)
	if err != nil {
		return -1
	}
	return size
}

// httpFile reads one version of an object over HTTP: the one that was listed, or else the first that it meets.
type httpFile struct {
	download download
	name     string

	mu     sync.Mutex
	object Object
}

func (f *httpFile) request(ctx context.Context, offset, end int64) (io.ReadCloser, error) {
	body, now, err := f.download(ctx, f.object.Path, offset, end)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.object.Version != "" && now.Version != f.object.Version || f.object.Size >= 0 && now.Size >= 0 && now.Size != f.object.Size {
		_ = body.Close()
		return nil, changed(f.name)
	}
	f.object.Version, f.object.Size, f.object.Modified = now.Version, max(now.Size, f.object.Size), now.Modified
	return body, nil
}

func (f *httpFile) ReadAt(ctx context.Context, buffer []byte, offset int64) error {
	body := &resumedBody{ctx: ctx, file: f, offset: offset, end: offset + int64(len(buffer))}
	defer body.Close()
	_, err := io.ReadFull(body, buffer)
	return err
}

func (f *httpFile) Close() {}

// getWhole implements Store.Get.
func getWhole(ctx context.Context, d download, path, name string) (io.ReadCloser, Object, error) {
	f := &httpFile{download: d, name: name, object: Object{Path: path, Size: -1}}
	body, err := f.request(ctx, 0, 0)
	if err != nil {
		return nil, Object{}, err
	}
	return &resumedBody{ctx: ctx, file: f, end: f.object.Size, body: body}, f.object, nil
}

// resumedBody asks again from where a reply broke off. An end of -1 means that the length is unknown.
type resumedBody struct {
	ctx         context.Context
	file        *httpFile
	offset, end int64
	body        io.ReadCloser
	failures    int
}

func (r *resumedBody) Read(p []byte) (n int, err error) {
	for r.offset != r.end {
		if r.body == nil {
			if r.body, err = r.file.request(r.ctx, r.offset, r.end); err != nil {
				return 0, err
			}
		}
		n, err = r.body.Read(p)
		r.offset += int64(n)
		switch {
		case err == nil || n > 0: // any error comes again
			return n, nil
		case errors.Is(err, io.EOF) && r.end < 0:
			return 0, io.EOF
		case r.ctx.Err() != nil:
			return 0, context.Cause(r.ctx)
		}
		_ = r.Close()
		// Without a version, the rest might come from other content.
		if r.failures++; r.failures == attempts || r.file.unversioned() {
			return 0, fault.CannotReadAllData.Errorf("the download of %s broke off at byte %d: %s", r.file.name, r.offset, err.Error())
		}
		if err := pause(r.ctx, r.failures); err != nil {
			return 0, err
		}
	}
	return 0, io.EOF
}

func (f *httpFile) unversioned() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.object.Version == ""
}

func (r *resumedBody) Close() (err error) {
	if r.body != nil {
		err, r.body = r.body.Close(), nil
	}
	return err
}
