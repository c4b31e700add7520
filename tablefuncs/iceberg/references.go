package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// IsMetadataFile reports whether a name is that of a table metadata file.
func IsMetadataFile(name string) bool {
	_, isMetadata := versionOf(name)
	return isMetadata
}

// References visits every file that can be reached from the metadata files of a folder, and from the current one if a
// catalog names it. current marks those that the table needs now. It fails if what they reach cannot be known.
func References(ctx context.Context, root storage.Location, named string, visit func(place scan.Place, current bool)) error {
	f, err := openFolder(ctx, root)
	if err != nil {
		return err
	}
	find := func() (*Metadata, storage.Object, error) { return f.findMetadata(ctx, Choice{}) }
	if named != "" {
		find = func() (*Metadata, storage.Object, error) { return f.loadMetadata(ctx, storage.Object{Path: named}) }
	}
	newest, object, err := find()
	if err != nil {
		return err
	}
	w := walk{visit: visit, seen: map[string]bool{}}
	if err := w.metadata(ctx, f, newest, object, true); err != nil {
		return err
	}
	candidates, err := f.listMetadata(ctx)
	if err != nil && (named == "" || fault.CodeOf(err) != fault.FileDoesntExist) {
		return err
	}
	for _, other := range candidates {
		m, object, err := f.loadMetadata(ctx, other.Object)
		if err == nil {
			// Older files may name snapshots that have since expired. Another table's are held to the full standard.
			err = w.metadata(ctx, f, m, object, m.UUID != newest.UUID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type walk struct {
	visit func(scan.Place, bool)
	seen  map[string]bool // snapshots and manifests
}

func (w walk) metadata(ctx context.Context, f folder, m *Metadata, file storage.Object, authoritative bool) error {
	if authoritative && strings.EqualFold(m.Properties["gc.enabled"], "false") {
		return fault.SupportIsDisabled.Errorf("the table forbids garbage collection: gc.enabled is false")
	}
	t, err := newTable(ctx, f, m, file.Version, Travel{})
	if err != nil {
		return err
	}
	w.visit(scan.Place{Object: file}, false)
	for _, side := range slices.Concat(m.Statistics, m.PartitionStatistics) {
		if err := w.file(t, side.Path, false); err != nil {
			return err
		}
	}
	current := t.snapshot
	for _, snapshot := range append([]*Snapshot{current}, m.Snapshots...) {
		if snapshot == nil {
			continue
		}
		t.snapshot = snapshot
		if err := w.snapshot(ctx, t, authoritative, authoritative && snapshot == current); err != nil {
			return fmt.Errorf("snapshot %d: %w", snapshot.ID, err)
		}
	}
	return nil
}

func (w walk) file(t *Table, recorded string, current bool) error {
	place, err := t.resolve(recorded)
	if err == nil {
		w.visit(place, current)
	}
	return err
}

func (w walk) isNew(t *Table, recorded string) bool {
	key := t.generation + recorded
	defer func() { w.seen[key] = true }()
	return !w.seen[key]
}

func (w walk) snapshot(ctx context.Context, t *Table, mustBeWhole, current bool) error {
	expired := func(err error) bool { return !mustBeWhole && errors.Is(err, fs.ErrNotExist) }
	if path := t.snapshot.ManifestList; path != "" {
		if !w.isNew(t, path) {
			return nil
		}
		if err := w.file(t, path, current); err != nil {
			return err
		}
	}
	list, err := t.loadManifestList(ctx)
	if expired(err) {
		return nil
	} else if err != nil {
		return err
	}
	for i, listed := range list.files {
		if !w.isNew(t, listed.Path) {
			continue
		}
		m, err := t.loadManifest(ctx, &list.files[i])
		if expired(err) {
			continue
		} else if err != nil {
			return err
		}
		err = w.file(t, listed.Path, current)
		for j := 0; j < len(m.files) && err == nil; j++ {
			err = w.file(t, m.files[j].Path, current)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
