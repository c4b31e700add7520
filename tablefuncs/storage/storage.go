// Package storage reads, lists and writes objects on local disks, S3, Azure, HDFS and web servers.
//
// A Location is plain data that can travel to other nodes. Open turns it into a Store, within the Policy that the
// context carries. Paths use slashes; on object stores they have no leading one.
package storage

import (
	"context"
	"io"
	"time"
)

// Object describes a stored file.
type Object struct {
	Path     string
	Size     int64
	Modified time.Time
	// Version changes whenever the content does: an ETag, or a file's exact times. Empty means not known yet.
	Version string
	// Folder marks a sub-folder in a shallow listing.
	Folder bool
}

// Store is a bucket, a container or a file system, under one credential. It is safe for concurrent use.
// An error for a missing object matches fs.ErrNotExist, and one for a name that is taken matches fs.ErrExist.
type Store interface {
	Stat(ctx context.Context, path string) (Object, error)
	// List returns what a folder holds, ordered by path. A missing folder is empty.
	List(ctx context.Context, folder string, options Listing) ([]Object, error)
	// Get streams a whole object.
	Get(ctx context.Context, path string) (io.ReadCloser, Object, error)
	// Open prepares ranged reads of an object from Stat or List. They fail if its version has changed.
	Open(ctx context.Context, object Object) (File, error)
	// Create stages a new object, and the folders above it.
	Create(ctx context.Context, path string, mode WriteMode) (Upload, error)
	Remove(ctx context.Context, path string) error
}

// Listing narrows or widens a List.
type Listing struct {
	// Deep lists the files at every depth, and no folders.
	Deep bool
	// Prefix keeps only the entries of the folder whose names start with it.
	Prefix string
	// After allows the store to leave out the entries whose names do not sort after it.
	After string
	// NoLinks leaves out symbolic links.
	NoLinks bool
	// NamesOnly allows the store to leave out sizes, times and versions, if they cost extra.
	NamesOnly bool
}

// File reads ranges of one version of an object. It is safe for concurrent use.
type File interface {
	// ReadAt fills the whole buffer or fails.
	ReadAt(ctx context.Context, buffer []byte, offset int64) error
	Close()
}

// WriteMode says what an upload may replace.
type WriteMode struct {
	// Overwrite allows replacing an object. Otherwise Commit fails if the name is taken.
	Overwrite bool
	// Append adds to the end of a local file, if there is one. With WholeLines, it first ends an unfinished last line.
	Append, WholeLines bool
	// Private makes a file readable by its owner alone, where the store has such permissions.
	Private bool
}

// Upload is an object being written. Nothing shows under its name before Commit. It ends with Commit or Abort.
type Upload interface {
	io.Writer
	// Finish makes all that was written durable, so that Commit has as little as possible left to fail at.
	Finish(ctx context.Context) error
	// Commit publishes the object in one step, after Finish.
	Commit(ctx context.Context) error
	// Abort discards what was staged. After a successful Commit it does nothing.
	Abort()
}

// ReadAll returns a whole object.
func ReadAll(ctx context.Context, store Store, path string) ([]byte, Object, error) {
	body, object, err := store.Get(ctx, path)
	if err != nil {
		return nil, object, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return data, object, err
}

// WriteAll publishes a whole object in one step.
func WriteAll(ctx context.Context, store Store, path string, mode WriteMode, data []byte) error {
	upload, err := store.Create(ctx, path, mode)
	if err != nil {
		return err
	}
	defer upload.Abort()
	if _, err := upload.Write(data); err != nil {
		return err
	}
	if err := upload.Finish(ctx); err != nil {
		return err
	}
	return upload.Commit(ctx)
}

// Stream reads a whole object, and fails if it is no longer the version that was listed.
func Stream(ctx context.Context, l Location, listed Object) (io.ReadCloser, error) {
	store, err := Open(ctx, l)
	if err != nil {
		return nil, err
	}
	body, now, err := store.Get(ctx, listed.Path)
	if err == nil && listed.Version != "" && now.Version != listed.Version {
		_ = body.Close()
		return nil, changed(l.String())
	}
	return body, err
}

// ReadListed returns the whole of what Stream would.
func ReadListed(ctx context.Context, l Location, listed Object) ([]byte, error) {
	body, err := Stream(ctx, l, listed)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
