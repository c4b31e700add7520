package definitions

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// formatVersion is that of a record. A newer one is refused, never guessed at.
const formatVersion = 1

// record is the file of one definition.
type record struct {
	Version int `json:"version"`
	// Database is the one that unqualified names in the statement refer to.
	Database  string `json:"database"`
	Statement string `json:"statement,omitempty"`
	// Sealed is the statement under AES-GCM, where the store has no permissions to keep its secrets private.
	Sealed []byte `json:"sealed,omitempty"`
}

// store keeps one file for each object, so that creating one is a single conditional write.
type store struct {
	access *storage.Access
	folder storage.Location
	cipher cipher.AEAD // nil on a disk
	// A node trusts its last listing for this long, and a change is confirmed only once that has passed. So every node
	// that shares the folder knows of a definition by the time that its CREATE returns.
	lease time.Duration
}

const (
	diskLease     = 20 * time.Millisecond
	bucketLease   = 500 * time.Millisecond
	stretchRounds = 200_000
	recordSuffix  = ".definition.json"
)

func newStore(address, secret string) (_ *store, err error) {
	s := &store{lease: diskLease}
	if s.access, err = storage.NewAccess(storage.Policy{AnyFile: true, AmbientCredentials: true}); err != nil {
		return nil, err
	}
	if !strings.Contains(address, "://") {
		s.folder, err = storage.Parse(storage.Local, address)
		return s, err
	}
	if s.folder, err = storage.Parse(storage.S3, address); err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	if len(secret) < 16 {
		return nil, errors.New("a state directory on S3 needs a cluster secret of 16 characters or more, to encrypt definitions")
	}
	key, err := pbkdf2.Key(sha256.New, secret, []byte("floegate-definitions"), stretchRounds, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	s.lease = bucketLease
	s.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return s, err
}

func (s *store) open(ctx context.Context) (storage.Store, error) {
	return storage.Open(s.access.Attach(ctx), s.folder)
}

// pathOf names a file by a hash, since an object's name may be long, or differ from another's only in letter case.
func (s *store) pathOf(k key) string {
	return storage.Join(s.folder.Path, fmt.Sprintf("%x%s", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", k.family, k.database, k.name)), recordSuffix))
}

// load returns the definitions by path, reading only the files that differ from those known.
func (s *store) load(ctx context.Context, known map[string]*definition) (map[string]*definition, error) {
	files, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := files.List(ctx, s.folder.Path, storage.Listing{})
	if err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	loaded := map[string]*definition{}
	for _, object := range objects {
		d := known[object.Path]
		if !strings.HasSuffix(object.Path, recordSuffix) || strings.HasPrefix(path.Base(object.Path), ".") {
			continue
		}
		if d == nil || d.version != object.Version {
			if d, err = s.read(ctx, files, object); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("definition %s: %w", object.Path, err)
			}
		}
		loaded[object.Path] = d
	}
	return loaded, nil
}

func (s *store) read(ctx context.Context, files storage.Store, object storage.Object) (*definition, error) {
	data, _, err := storage.ReadAll(ctx, files, object.Path)
	if err != nil {
		return nil, err
	}
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	if r.Version != formatVersion {
		return nil, fault.NotImplemented.Errorf("it has format version %d, and this release reads %d", r.Version, formatVersion)
	}
	if s.cipher != nil {
		statement, err := s.cipher.Open(nil, nil, r.Sealed, []byte(r.Database))
		if r.Statement = string(statement); err != nil {
			return nil, errors.New("it was not written under this cluster secret")
		}
	}
	d, err := parse(r.Statement, r.Database)
	if err == nil {
		d.version = object.Version
	}
	return d, err
}

func (s *store) write(ctx context.Context, d *definition, overwrite bool) error {
	files, err := s.open(ctx)
	if err != nil {
		return err
	}
	r := record{Version: formatVersion, Database: d.context, Statement: d.Text}
	if s.cipher != nil {
		r.Statement, r.Sealed = "", s.cipher.Seal(nil, nil, []byte(d.Text), []byte(r.Database))
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return storage.WriteAll(ctx, files, s.pathOf(d.key), storage.WriteMode{Overwrite: overwrite, Private: true}, data)
}

func (s *store) remove(ctx context.Context, k key) error {
	files, err := s.open(ctx)
	if err == nil {
		err = files.Remove(ctx, s.pathOf(k))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
