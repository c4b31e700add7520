package vacuum

import (
	"context"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"floegate/tablefuncs/storage"
)

// pathSet holds hashes, to stay small. A collision could only keep an orphan.
type pathSet map[uint64]struct{}

// spellings returns a path as written and with its escapes decoded, since writers disagree on which one they record.
func spellings(name string) []string {
	name = path.Clean("/" + name)
	if decoded, err := url.PathUnescape(name); err == nil && decoded != name {
		return []string{name, decoded}
	}
	return []string{name}
}

func (s pathSet) add(name string) {
	for _, spelling := range spellings(name) {
		s[xxh3.HashString(spelling)] = struct{}{}
	}
}

func (s pathSet) has(name string) bool {
	return slices.ContainsFunc(spellings(name), func(spelling string) bool {
		_, found := s[xxh3.HashString(spelling)]
		return found
	})
}

// covers reports whether the set has a folder above a path, or the path itself.
func (s pathSet) covers(name string) bool {
	for name = path.Clean("/" + name); len(s) > 0 && name != "/"; name = path.Dir(name) {
		if s.has(name) {
			return true
		}
	}
	return len(s) > 0 && s.has("/")
}

// isHidden follows Hadoop, whose hidden names start with a dot or an underscore unless they are a partition's.
func isHidden(name string) bool {
	isDeltaData := name == "_change_data" || name == "_delta_index"
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") && !isDeltaData
}

func segments(relativePath string) []string {
	return strings.FieldsFunc(relativePath, func(c rune) bool { return c == '/' })
}

// canonical removes a final slash, and makes a local folder absolute where the whole disk is in reach.
func canonical(ctx context.Context, l storage.Location) storage.Location {
	if l.Kind == storage.Local && storage.AccessOf(ctx).AnyFile {
		l.Path, _ = filepath.Abs(l.Path)
	}
	return l.At(strings.TrimSuffix(l.Path, "/"))
}

// foldersIn returns those of some locations that lie in root's store. A local one counts by its real path too.
func foldersIn(root storage.Location, locations []storage.Location) pathSet {
	folders := pathSet{}
	realRoot, _ := filepath.EvalSymlinks(root.Path)
	for _, l := range locations {
		if l.Kind != root.Kind || l.Bucket != root.Bucket {
			continue
		}
		if folders.add(l.Path); l.Kind == storage.Local && realRoot != "" {
			if resolved, err := filepath.EvalSymlinks(l.Path); err == nil {
				folders.add(root.Path + strings.TrimPrefix(resolved, realRoot))
			}
		}
	}
	return folders
}

func list(ctx context.Context, root storage.Location) ([]storage.Object, error) {
	store, err := storage.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, root.Path, storage.Listing{Deep: true, NoLinks: true})
}
