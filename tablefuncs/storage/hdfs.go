package storage

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"floegate/exec/fault"
)

func init() { connectors[HDFS] = connectHDFS }

const (
	hdfsPort        = "8020"
	hdfsIdleClients = 16
)

// hdfsStore keeps a few clients, since each serves one call at a time and does not recover from a broken connection.
type hdfsStore struct {
	location Location
	options  hdfs.ClientOptions
	idle     chan *hdfs.Client
}

func connectHDFS(_ context.Context, access *Access, l Location) (Store, error) {
	address := strings.TrimPrefix(l.Endpoint, "hdfs://")
	if _, _, err := net.SplitHostPort(address); err != nil {
		address += ":" + hdfsPort
	}
	name := cmp.Or(l.Credentials.Key, os.Getenv("HADOOP_USER_NAME"))
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	options := hdfs.ClientOptions{Addresses: []string{address}, User: name, NamenodeDialFunc: access.Dial, DatanodeDialFunc: access.Dial}
	return &hdfsStore{l, options, make(chan *hdfs.Client, hdfsIdleClients)}, access.CheckHost(address)
}

func (s *hdfsStore) failure(name string, err error) error {
	name = s.location.At(name).String()
	switch {
	case err == nil || fault.CodeOf(err) != fault.StdException:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return missing(name)
	case errors.Is(err, fs.ErrExist):
		return taken(name)
	}
	return fault.HDFSError.Errorf("%s: %s", name, err.Error())
}

// isAnswer reports whether the name node itself refused, so that the client is sound and a retry is of no use.
func isAnswer(err error) bool {
	return err == nil || errors.As(err, new(hdfs.Error)) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) ||
		errors.Is(err, fs.ErrPermission) || fault.CodeOf(err) != fault.StdException
}

// call runs an operation on an idle client, and again on a new one if the connection has failed.
// The library takes no context, so a cancelled call is cut short by closing its client.
func (s *hdfsStore) call(ctx context.Context, name string, operation func(*hdfs.Client) error) (err error) {
	const tries = 3
	for try := range tries {
		var client *hdfs.Client
		if try == 0 {
			select {
			case client = <-s.idle:
			default:
			}
		}
		if client == nil {
			if client, err = hdfs.NewClient(s.options); err != nil {
				break
			}
		}
		stop := context.AfterFunc(ctx, func() { _ = client.Close() })
		if err = operation(client); !stop() {
			return context.Cause(ctx)
		}
		if isAnswer(err) {
			s.release(client)
			break
		}
		_ = client.Close() // it is broken already
	}
	return s.failure(name, err)
}

func (s *hdfsStore) release(client *hdfs.Client) {
	select {
	case s.idle <- client:
	default:
		_ = client.Close() // it has nothing pending
	}
}

func hdfsObject(name string, info fs.FileInfo) Object {
	version := fmt.Sprint(info.Sys().(*hdfs.FileStatus).GetFileId(), "-", info.Size(), "-", info.ModTime().UnixMilli())
	return Object{Path: name, Size: info.Size(), Modified: info.ModTime(), Version: version, Folder: info.IsDir()}
}

func (s *hdfsStore) Stat(ctx context.Context, name string) (object Object, err error) {
	err = s.call(ctx, name, func(client *hdfs.Client) error {
		info, err := client.Stat(name)
		if err == nil {
			object = hdfsObject(name, info)
		}
		return err
	})
	return object, err
}

func (s *hdfsStore) List(ctx context.Context, folder string, options Listing) (objects []Object, _ error) {
	var entries []fs.FileInfo
	err := s.call(ctx, folder, func(client *hdfs.Client) (err error) {
		entries, err = client.ReadDir(folder)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		switch object := hdfsObject(Join(folder, entry.Name()), entry); {
		case !strings.HasPrefix(entry.Name(), options.Prefix):
		case object.Folder && options.Deep:
			inside, err := s.List(ctx, object.Path, Listing{Deep: true})
			if objects = append(objects, inside...); err != nil {
				return nil, err
			}
		default:
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, byPath)
	return objects, nil
}

func (s *hdfsStore) Get(ctx context.Context, name string) (io.ReadCloser, Object, error) {
	object, err := s.Stat(ctx, name)
	const chunk = 4 << 20
	whole := io.NewSectionReader(hdfsReader{ctx, hdfsFile{s, object}}, 0, object.Size)
	return io.NopCloser(bufio.NewReaderSize(whole, int(min(object.Size, chunk)))), object, err
}

type hdfsReader struct {
	ctx  context.Context
	file hdfsFile
}

func (r hdfsReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := r.file.ReadAt(r.ctx, buffer, offset); err != nil {
		return 0, err
	}
	return len(buffer), nil
}

func (s *hdfsStore) Open(_ context.Context, object Object) (File, error) {
	return hdfsFile{s, object}, nil
}

func (s *hdfsStore) Remove(ctx context.Context, name string) error {
	return s.call(ctx, name, func(client *hdfs.Client) error { return client.Remove(name) })
}

// hdfsFile opens the file for each read, since the library's readers cannot be shared.
type hdfsFile struct {
	store  *hdfsStore
	object Object
}

func (hdfsFile) Close() {}

func (f hdfsFile) ReadAt(ctx context.Context, buffer []byte, offset int64) error {
	name := f.object.Path
	return f.store.call(ctx, name, func(client *hdfs.Client) error {
		reader, err := client.Open(name)
		if err != nil {
			return err
		}
		defer reader.Close()
		if f.object.Version != "" && hdfsObject(name, reader.Stat()).Version != f.object.Version {
			return changed(f.store.location.At(name).String())
		}
		if n, err := reader.ReadAt(buffer, offset); n < len(buffer) {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		return nil
	})
}

// hdfsUpload writes under a hidden name, and renames.
type hdfsUpload struct {
	store        *hdfsStore
	client       *hdfs.Client
	writer       *hdfs.FileWriter
	name, hidden string
	mode         WriteMode
}

func (s *hdfsStore) Create(_ context.Context, name string, mode WriteMode) (_ Upload, err error) {
	u := &hdfsUpload{store: s, name: name, hidden: path.Join(path.Dir(name), "."+rand.Text()+".tmp"), mode: mode}
	if u.client, err = hdfs.NewClient(s.options); err != nil { // its own, since it holds the file's lease
		return nil, s.failure(name, err)
	}
	if err = u.client.MkdirAll(path.Dir(name), 0o755); err == nil {
		u.writer, err = u.client.Create(u.hidden)
	}
	if err == nil && mode.Private {
		err = u.client.Chmod(u.hidden, 0o600)
	}
	if err != nil {
		u.Abort()
		return nil, s.failure(name, err)
	}
	return u, nil
}

func (u *hdfsUpload) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // the client would open a block, and an empty block is never reported complete
	}
	n, err := u.writer.Write(p)
	return n, u.store.failure(u.name, err)
}

// Finish waits for the name node to hear of the last block.
func (u *hdfsUpload) Finish(ctx context.Context) error {
	err := u.writer.Close()
	for wait := 5 * time.Millisecond; hdfs.IsErrReplicating(err) && wait < stallTimeout && ctx.Err() == nil; wait *= 2 {
		time.Sleep(wait)
		err = u.writer.Close()
	}
	u.writer = nil
	return u.store.failure(u.name, err)
}

// Commit first claims the name with an empty file, since the library's rename always overwrites.
func (u *hdfsUpload) Commit(ctx context.Context) error {
	return u.store.call(ctx, u.name, func(client *hdfs.Client) error {
		if !u.mode.Overwrite {
			if err := client.CreateEmptyFile(u.name); err != nil {
				return err
			}
		}
		err := client.Rename(u.hidden, u.name)
		if err == nil {
			u.Abort() // which finds nothing left to remove
		} else if !u.mode.Overwrite {
			_ = client.Remove(u.name) // the rename's error is the one to report
		}
		return err
	})
}

func (u *hdfsUpload) Abort() {
	if u.client == nil {
		return
	}
	if u.writer != nil {
		_ = u.writer.Close() // the file is about to go
	}
	_ = u.client.Remove(u.hidden) // if this fails, only a hidden file stays behind
	u.store.release(u.client)
	u.client = nil
}
