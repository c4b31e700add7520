package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/storage"
)

// Choice says which of a folder's metadata files describes the table. The zero value takes the highest version,
// unless a more recent table with another UUID has been created in the folder.
type Choice struct {
	// File is relative to the table.
	File        string
	UUID        string
	ByTime      bool
	VersionHint bool
}

const metadataFolder = "metadata"

// folder is a table's place in a store.
type folder struct {
	storage.Location
	store    storage.Store
	identity [32]byte
}

func openFolder(ctx context.Context, l storage.Location) (folder, error) {
	if l.Path != "/" {
		l.Path = strings.TrimSuffix(l.Path, "/")
	}
	store, err := storage.Open(ctx, l)
	return folder{l, store, l.Identity()}, err
}

// candidate is a metadata file.
type candidate struct {
	storage.Object
	version int64
}

// versionOf reads N from vN.metadata.json or N-uuid.metadata.json, compressed or not.
func versionOf(name string) (version int64, isMetadata bool) {
	if !strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".metadata.json") || strings.HasPrefix(name, ".") {
		return 0, false
	}
	name = strings.TrimPrefix(name, "v")
	version, err := strconv.ParseInt(name[:strings.IndexAny(name, "-.")], 10, 64)
	if err != nil || len(name) == len("00000000-0000-0000-0000-000000000000.metadata.json") && name[8] == '-' && name[13] == '-' {
		return -1, true // a bare UUID is a commit that was never finished, or a name without an order
	}
	return version, true
}

// findMetadata asks the store which metadata is current. On an object store that is one listing, if all else is cached.
func (f folder) findMetadata(ctx context.Context, choice Choice) (*Metadata, storage.Object, error) {
	if choice.VersionHint && choice.File == "" {
		return f.followHint(ctx)
	}
	if choice.File != "" {
		if slices.Contains(strings.Split(choice.File, "/"), "..") {
			return nil, storage.Object{}, fault.BadArguments.Errorf("iceberg_metadata_file_path must lie inside the table")
		}
		return f.loadMetadata(ctx, storage.Object{Path: storage.Join(f.Path, strings.TrimPrefix(choice.File, f.Path+"/"))})
	}
	candidates, err := f.listMetadata(ctx)
	if err != nil {
		return nil, storage.Object{}, err
	}
	if choice.ByTime || choice.UUID != "" || candidates[0].version < 0 {
		return f.search(ctx, candidates, choice)
	}
	highest, object, err := f.loadMetadata(ctx, candidates[0].Object)
	if err != nil {
		return nil, object, err
	}
	rivals, err := f.rivals(ctx, candidates, highest)
	if err != nil || rivals == nil {
		return highest, object, err
	}
	return f.search(ctx, rivals, choice)
}

// listMetadata returns at least one file, with the highest versions first.
func (f folder) listMetadata(ctx context.Context) ([]candidate, error) {
	objects, err := f.store.List(ctx, storage.Join(f.Path, metadataFolder), storage.Listing{NamesOnly: true})
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for _, object := range objects {
		if version, isMetadata := versionOf(storage.Base(object.Path)); isMetadata {
			candidates = append(candidates, candidate{object, version})
		}
	}
	if len(candidates) == 0 {
		return nil, fault.FileDoesntExist.Errorf("there is no Iceberg table at %s: it has no metadata/*.metadata.json", f.Location)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.version, a.version) })
	return candidates, nil
}

// rivals returns the files to compare if the folder may hold a newer table than the highest version's, or else nil.
// A new table starts again from a low version, so it either repeats a number, or writes the lowest one anew.
func (f folder) rivals(ctx context.Context, candidates []candidate, highest *Metadata) ([]candidate, error) {
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.version < 0 })
	if len(candidates) > 1 && candidates[0].version == candidates[1].version {
		return candidates, nil
	}
	var suspects []candidate
	for i := 1; i < len(candidates); i++ {
		if i == len(candidates)-1 || candidates[i].version == candidates[i-1].version || candidates[i].version == candidates[i+1].version {
			suspects = append(suspects, candidates[i])
		}
	}
	headers, err := f.loadHeaders(ctx, suspects)
	if err != nil || !slices.ContainsFunc(headers, func(h header) bool { return !h.missing && h.uuid != highest.UUID }) {
		return nil, err
	}
	return candidates, nil
}

const metadataFilesAtOnce = 16

func (f folder) loadHeaders(ctx context.Context, candidates []candidate) (headers []header, err error) {
	headers = make([]header, len(candidates))
	if len(candidates) == 1 {
		headers[0], err = f.loadHeader(ctx, candidates[0].Object)
		return headers, err
	}
	var readers errgroup.Group
	readers.SetLimit(metadataFilesAtOnce)
	for i := range candidates {
		readers.Go(func() (err error) {
			defer fault.Recover(&err)
			headers[i], err = f.loadHeader(ctx, candidates[i].Object)
			return err
		})
	}
	return headers, readers.Wait()
}

// search reads all the candidates. It takes the table that was updated last, and that table's highest version.
func (f folder) search(ctx context.Context, candidates []candidate, choice Choice) (*Metadata, storage.Object, error) {
	headers, err := f.loadHeaders(ctx, candidates)
	if err != nil {
		return nil, storage.Object{}, err
	}
	best := -1
	for i, h := range headers {
		if h.missing || choice.UUID != "" && normalUUID(h.uuid) != normalUUID(choice.UUID) {
			continue
		}
		if best < 0 || h.updated > headers[best].updated {
			best = i
		}
	}
	if best < 0 {
		return nil, storage.Object{}, fault.FileDoesntExist.Errorf("no metadata file at %s has table-uuid '%s'", f.Location, choice.UUID)
	}
	if !choice.ByTime {
		highest := slices.IndexFunc(headers, func(h header) bool { return !h.missing && h.uuid == headers[best].uuid })
		for i := highest; i < len(headers) && candidates[i].version == candidates[highest].version; i++ {
			if headers[i].uuid == headers[highest].uuid && headers[i].updated > headers[highest].updated {
				highest = i
			}
		}
		best = highest
	}
	return f.loadMetadata(ctx, candidates[best].Object)
}

func normalUUID(uuid string) string { return strings.ToLower(strings.ReplaceAll(uuid, "-", "")) }

// header is what tells metadata files apart. It is cached on its own, since whole files would crowd the cache.
type header struct {
	uuid    string
	updated int64
	missing bool
}

func (h header) Size() int { return len(h.uuid) }

func (f folder) loadHeader(ctx context.Context, object storage.Object) (header, error) {
	h, _, err := loadVersioned(ctx, f, "metadata header", object, func(data []byte) (header, error) {
		m, err := ParseMetadata(data)
		if err != nil {
			return header{missing: true}, nil //nolint:nilerr // an unfinished file is no version of the table
		}
		return header{uuid: m.UUID, updated: m.LastUpdated}, nil
	})
	if errors.Is(err, fs.ErrNotExist) { // a writer has just removed an old version
		return header{missing: true}, nil
	}
	return h, err
}

func (f folder) loadMetadata(ctx context.Context, object storage.Object) (*Metadata, storage.Object, error) {
	return loadVersioned(ctx, f, "metadata", object, ParseMetadata)
}

// loadVersioned parses a file that may be replaced, once for each of its versions.
func loadVersioned[V cache.Value](ctx context.Context, f folder, kind string, object storage.Object, parse func([]byte) (V, error)) (value V, _ storage.Object, err error) {
	if object.Version == "" {
		if object, err = f.store.Stat(ctx, object.Path); err != nil {
			return value, object, err
		}
	}
	key := cache.Key{Scope: f.identity, Kind: kind, Name: object.Path + "\x00" + object.Version}
	value, err = cache.Load(ctx, cache.Of(ctx).Metadata, key, func() (value V, err error) {
		data, err := storage.ReadListed(ctx, f.Location, object)
		if err != nil {
			return value, err
		}
		if value, err = parse(data); err != nil {
			return value, fmt.Errorf("%s: %w", f.At(object.Path), err)
		}
		return value, nil
	})
	return value, object, err
}

func (f folder) followHint(ctx context.Context) (*Metadata, storage.Object, error) {
	data, _, err := storage.ReadAll(ctx, f.store, storage.Join(f.Path, metadataFolder+"/version-hint.text"))
	if err != nil {
		return nil, storage.Object{}, err
	}
	candidates, err := f.listMetadata(ctx)
	if err != nil {
		return nil, storage.Object{}, err
	}
	hint := strings.TrimSpace(string(data))
	for _, c := range candidates {
		if name := storage.Base(c.Path); name == hint || name == hint+".metadata.json" || strconv.FormatInt(c.version, 10) == hint {
			return f.loadMetadata(ctx, c.Object)
		}
	}
	return nil, storage.Object{}, fault.FileDoesntExist.Errorf("no metadata file at %s matches its version hint", f.Location)
}
