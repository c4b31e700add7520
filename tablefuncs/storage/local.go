package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"floegate/exec/fault"
)

// localStore reaches files through an os.Root, which no path or symbolic link can leave.
type localStore struct {
	hidden  string // relative to the root
	anyFile bool
	folder  string
	root    *rootFolder
}

// rootFolder is an os.Root with a quicker way to read.
type rootFolder struct {
	*os.Root
	self *os.File
}

func openRootFolder(folder string) (*rootFolder, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	self, err := root.Open(".")
	return &rootFolder{root, self}, err
}

func (r *rootFolder) OpenFile(name string, flag int, perm os.FileMode) (*os.File, error) {
	if flag == os.O_RDONLY {
		if file := openBeneath(r.self, name); file != nil {
			return file, nil
		}
	}
	return r.Root.OpenFile(name, flag, perm)
}

// fileSystem is what os.Root and the os package have in common.
type fileSystem interface {
	OpenFile(name string, flag int, perm os.FileMode) (*os.File, error)
	Stat(name string) (os.FileInfo, error)
	MkdirAll(name string, perm os.FileMode) error
	Link(from, to string) error
	Rename(from, to string) error
	Remove(name string) error
}

type wholeDisk struct{}

func (wholeDisk) OpenFile(name string, flag int, perm os.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (wholeDisk) Stat(name string) (os.FileInfo, error)        { return os.Stat(name) }
func (wholeDisk) MkdirAll(name string, perm os.FileMode) error { return os.MkdirAll(name, perm) }
func (wholeDisk) Link(from, to string) error                   { return os.Link(from, to) }
func (wholeDisk) Rename(from, to string) error                 { return os.Rename(from, to) }
func (wholeDisk) Remove(name string) error                     { return os.Remove(name) }

// resolve returns a path's name within the files that may be reached.
func (s *localStore) resolve(path string) (fileSystem, string, error) {
	name := filepath.Clean(path)
	switch {
	case s.anyFile:
		return wholeDisk{}, name, nil
	case s.root == nil:
		return nil, "", fault.PathAccessDenied.Errorf("this node has no files root, so it cannot reach %s", path)
	case filepath.IsAbs(name):
		name, _ = filepath.Rel(s.folder, name)
	}
	if !filepath.IsLocal(name) || s.hides(name) {
		return nil, "", outsideRoot(path)
	}
	return s.root, name, nil
}

// hides ignores letter case, as some file systems do. If the hidden folder is the root itself, it hides the files of
// definitions alone.
func (s *localStore) hides(name string) bool {
	name = strings.ToLower(name) + "/"
	return s.hidden != "" && strings.HasPrefix(name, strings.ToLower(s.hidden)+"/") && s.hidden != "." ||
		s.hidden == "." && strings.Contains(name, ".definition.json")
}

func outsideRoot(path string) error {
	return fault.PathAccessDenied.Errorf("path %s is outside the files root", path)
}

func localError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return missing(path)
	case errors.Is(err, fs.ErrExist):
		return taken(path)
	case strings.Contains(err.Error(), "escapes from parent"): // os.Root has no error value for this
		return outsideRoot(path)
	}
	return fault.CannotOpenFile.Errorf("file %s: %w", path, err)
}

func missing(name string) error {
	return fault.FileDoesntExist.Errorf("%s: %w", name, fs.ErrNotExist)
}

func taken(name string) error { return fault.FileAlreadyExists.Errorf("%s: %w", name, fs.ErrExist) }

func changed(name string) error {
	return fault.CannotReadAllData.Errorf("%s changed while the query was reading it", name)
}

func describe(path string, info fs.FileInfo) Object {
	version := strconv.AppendInt(make([]byte, 0, 48), info.ModTime().UnixNano(), 36)
	version = strconv.AppendInt(append(version, '-'), info.Size(), 36)
	version = strconv.AppendInt(append(version, '-'), changeStamp(info), 36)
	return Object{Path: path, Size: info.Size(), Modified: info.ModTime(), Version: string(version), Folder: info.IsDir()}
}

func (s *localStore) Stat(_ context.Context, path string) (Object, error) {
	files, name, err := s.resolve(path)
	if err != nil {
		return Object{}, err
	}
	info, err := files.Stat(name)
	if err != nil {
		return Object{}, localError(path, err)
	}
	return describe(path, info), nil
}

func (s *localStore) open(path string) (*os.File, Object, error) {
	files, name, err := s.resolve(path)
	if err != nil {
		return nil, Object{}, err
	}
	file, err := files.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, Object{}, localError(path, err)
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, Object{}, localError(path, err)
	}
	return file, describe(path, info), nil
}

func (s *localStore) List(ctx context.Context, folder string, options Listing) ([]Object, error) {
	objects, err := s.appendListing(ctx, nil, folder, options)
	slices.SortFunc(objects, byPath)
	return objects, err
}

func byPath(a, b Object) int { return strings.Compare(a.Path, b.Path) }

func (s *localStore) appendListing(ctx context.Context, objects []Object, folder string, options Listing) ([]Object, error) {
	dir, self, err := s.open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return objects, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if !self.Folder {
		return objects, nil
	}
	if options.NamesOnly && !options.Deep && !options.NoLinks { // within a root, ReadDir would stat each entry
		names, err := dir.Readdirnames(-1)
		for _, name := range names {
			if path := Join(folder, name); strings.HasPrefix(name, options.Prefix) && s.shows(path) {
				objects = append(objects, Object{Path: path})
			}
		}
		return objects, localError(folder, err)
	}
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, localError(folder, err)
	}
	for _, entry := range entries {
		path := Join(folder, entry.Name())
		if !strings.HasPrefix(entry.Name(), options.Prefix) || options.NoLinks && entry.Type()&fs.ModeSymlink != 0 || !s.shows(path) {
			continue
		}
		object, err := s.statEntry(ctx, path, entry)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = nil
		case err == nil && object.Folder && options.Deep:
			objects, err = s.appendListing(ctx, objects, object.Path, Listing{Deep: true, NoLinks: options.NoLinks})
		default:
			objects = append(objects, object)
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, ctx.Err()
}

// shows reports whether an entry of a folder that may be reached may be too.
func (s *localStore) shows(path string) bool {
	if s.hidden == "" {
		return true
	}
	_, _, err := s.resolve(path)
	return err == nil
}

// statEntry leaves a link to Stat, which keeps it within the root.
func (s *localStore) statEntry(ctx context.Context, path string, entry fs.DirEntry) (Object, error) {
	if info, err := entry.Info(); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return describe(path, info), nil
	}
	return s.Stat(ctx, path)
}

func (s *localStore) Get(_ context.Context, path string) (io.ReadCloser, Object, error) {
	file, object, err := s.open(path)
	if err != nil {
		return nil, object, err
	}
	if object.Folder {
		_ = file.Close()
		return nil, object, localError(path, syscall.EISDIR)
	}
	return file, object, nil
}

func (s *localStore) Open(_ context.Context, object Object) (File, error) {
	file, now, err := s.open(object.Path)
	if err != nil {
		return nil, err
	}
	if object.Version != "" && now.Version != object.Version {
		_ = file.Close()
		return nil, changed(object.Path)
	}
	return localFile{file, now}, nil
}

type localFile struct {
	file   *os.File
	object Object
}

// ReadAt checks the file after each read, since it can be rewritten in place while it is open.
func (f localFile) ReadAt(_ context.Context, buffer []byte, offset int64) error {
	_, readError := f.file.ReadAt(buffer, offset)
	info, err := f.file.Stat()
	switch {
	case err != nil:
		return localError(f.object.Path, err)
	case info.Size() != f.object.Size || !info.ModTime().Equal(f.object.Modified):
		return changed(f.object.Path)
	case errors.Is(readError, io.EOF):
		return fault.CannotReadAllData.Errorf("file %s is shorter than its metadata says", f.object.Path)
	}
	return localError(f.object.Path, readError)
}

func (f localFile) Close() { _ = f.file.Close() }

func (s *localStore) Remove(_ context.Context, path string) error {
	files, name, err := s.resolve(path)
	if err != nil {
		return err
	}
	return localError(path, files.Remove(name))
}

func (s *localStore) Create(_ context.Context, path string, mode WriteMode) (Upload, error) {
	files, name, err := s.resolve(path)
	if err != nil {
		return nil, err
	}
	permissions := os.FileMode(0o777)
	if mode.Private {
		permissions = 0o700
	}
	if err := files.MkdirAll(filepath.Dir(name), permissions); err != nil {
		return nil, localError(path, err)
	}
	upload := &localUpload{files: files, path: path, name: name, staged: stagingName(name), mode: mode}
	upload.File, err = files.OpenFile(upload.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions&0o666)
	if err != nil {
		return nil, localError(path, err)
	}
	return upload, nil
}

type localUpload struct {
	*os.File
	files              fileSystem
	path, name, staged string
	mode               WriteMode
	unsynced           int
}

func (u *localUpload) Finish(context.Context) error {
	return localError(u.path, errors.Join(u.Sync(), u.Close()))
}

func (u *localUpload) Commit(context.Context) error {
	publish := u.files.Link // which, unlike a rename, refuses a name that is taken
	if u.mode.Overwrite {
		publish = u.files.Rename
	} else if u.mode.Append {
		publish = func(_, _ string) error { return u.appendStaged() }
	}
	if err := publish(u.staged, u.name); err != nil {
		return localError(u.path, err)
	}
	u.Abort()
	folder, err := u.files.OpenFile(filepath.Dir(u.name), os.O_RDONLY, 0)
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	return localError(u.path, err)
}

func (u *localUpload) Abort() {
	_ = u.Close()
	_ = u.files.Remove(u.staged)
}

// Absolute returns a location's path, which for a local one is from the top of the file system.
func Absolute(ctx context.Context, l Location) string {
	if l.Kind != Local || filepath.IsAbs(l.Path) {
		return l.Path
	}
	path, _ := filepath.Abs(filepath.Join(AccessOf(ctx).local.folder, l.Path))
	return path
}
