package scan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/parquet"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// footer is a cached Parquet footer.
type footer struct {
	*parquet.File
	size int64
	// scope is that of the file's entries in the data cache. It is the same under any credential, but holds a hash of
	// the footer, so only one that has read the file can know it.
	scope [sha256.Size]byte
	// bounds holds those of the row groups, by a projection's signature.
	bounds prune.Memo[string]
	// recent holds the projections of the last look-up, for the next one on the same snapshot.
	recent atomic.Pointer[[]*parquet.Projection]
}

// project is Project for the column at a position of a request.
func (f *footer) project(q *query.Context, position int, field *schema.Field) (*parquet.Projection, error) {
	if recent := f.recent.Load(); recent != nil && position < len(*recent) && (*recent)[position].Serves(field) {
		return (*recent)[position], nil
	}
	return f.Project(q, field)
}

func (f *footer) boundsOf(p *parquet.Projection, path ...int) *prune.Bounds {
	key := p.Signature
	if path != nil {
		key += fmt.Sprint(path)
	}
	return f.bounds.Get(key, func() *prune.Bounds { return p.Bounds(path...) })
}

// parquetFile is a footer with the means to read the rest. The object is opened only if some of it must be read.
type parquetFile struct {
	*footer
	ctx    context.Context
	store  storage.Store
	object storage.Object

	mu     sync.Mutex
	handle storage.File
	// whole is the content of a small file, once any of it has been read.
	whole []byte
}

// smallFile is the size up to which one read costs less than two.
const smallFile = 64 << 10

// OpenFooter returns the footer of a Parquet file, from the cache if it can.
func (r *Reader) OpenFooter(ctx context.Context, place Place) (*parquet.File, error) {
	file, err := r.openParquet(ctx, place)
	if err != nil {
		return nil, fmt.Errorf("while reading %s: %w", r.locate(place), err)
	}
	defer file.close()
	return file.File, nil
}

func (s *scanner) openParquet(place Place) (*parquetFile, error) {
	return s.Reader.openParquet(s.ctx, place)
}

func (r *Reader) openParquet(ctx context.Context, place Place) (*parquetFile, error) {
	location := r.locate(place)
	store, err := storage.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	f := &parquetFile{ctx: ctx, store: store, object: place.Object}
	load := func() (*footer, error) {
		file, err := parquet.Open(f, f.object.Size)
		if err != nil && r.Generation != "" { // a manifest's size can be out of date
			if now, statError := store.Stat(ctx, place.Path); statError == nil && now.Size != f.object.Size {
				f.close()
				f.object.Size = now.Size
				file, err = parquet.Open(f, now.Size)
			}
		}
		if err != nil {
			return nil, err
		}
		scope := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %x", location.String(), r.Generation, place.Version, file.Digest))
		return &footer{File: file, size: f.object.Size, scope: scope}, nil
	}
	if key, identified := r.key("footer", place); identified {
		f.footer, err = cache.Load(ctx, cache.Of(ctx).Metadata, key, load)
	} else {
		f.footer, err = load()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	f.object.Size = f.size
	return f, nil
}

// key names something read from a file with the table's credentials. It is not identified if the file could change
// without the key's changing.
func (r *Reader) key(kind string, place Place) (key cache.Key, identified bool) {
	version := r.Generation + place.Version
	return cache.Key{Scope: r.locate(place).Identity(), Kind: kind, Name: place.Path + "\x00" + version, Part: [2]int64{place.Size}}, version != ""
}

func (f *parquetFile) readAt(buffer []byte, offset int64) (err error) {
	f.mu.Lock()
	if f.handle == nil {
		f.handle, err = f.store.Open(f.ctx, f.object)
	}
	if err == nil && f.whole == nil && f.object.Size <= smallFile {
		whole := make([]byte, f.object.Size)
		if err = f.handle.ReadAt(f.ctx, whole, 0); err == nil {
			f.whole = whole
		}
	}
	handle, whole := f.handle, f.whole
	f.mu.Unlock()
	switch {
	case err != nil || len(buffer) == 0:
		return err
	case offset+int64(len(buffer)) <= int64(len(whole)):
		copy(buffer, whole[offset:])
		return nil
	}
	return handle.ReadAt(f.ctx, buffer, offset)
}

// Bytes implements parquet.Source.
func (f *parquetFile) Bytes(a *vector.Arena, extent parquet.Extent) ([]byte, error) {
	if extent.Offset < 0 || extent.Size < 0 || extent.End() > f.object.Size {
		return nil, fault.IncorrectData.Errorf("damaged Parquet data: an offset lies outside the file")
	}
	buffer := vector.Alloc[byte](a, int(extent.Size))
	return buffer, f.readAt(buffer, extent.Offset)
}

func (f *parquetFile) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handle != nil {
		f.handle.Close()
		f.handle, f.whole = nil, nil
	}
}
