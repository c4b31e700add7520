package vacuum

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// Replica is a Hive table that Circus Train writes. Each replication copies into a new folder named by its event id,
// and points the table or its partitions there, which abandons the earlier copies.
type Replica struct {
	Table storage.Location
	// Partitions is nil for a table without partition keys.
	Partitions []storage.Location
	// Others are the folders of the metastore's other tables and partitions.
	Others []storage.Location
}

var eventID = regexp.MustCompile(`^ct[tp]-(\d{8}t\d{6}\.\d{3})z-\w{8}$`)

// List returns the folder that holds the table's events, and all its files. Call it before reading Partitions and
// Others, so that a replication which ends in between loses nothing.
func (r Replica) List(ctx context.Context, partitioned bool) (Orphans, error) {
	root := canonical(ctx, r.Table)
	if !partitioned {
		if !eventID.MatchString(path.Base(root.Path)) {
			return Orphans{}, notAReplica(root.Path)
		}
		root.Path = root.Path[:max(len(root.Path)-len(path.Base(root.Path))-1, 0)]
	}
	files, err := list(ctx, root)
	return Orphans{Root: root, Files: files, prunesFolders: true}, err
}

func notAReplica(name string) error {
	return fault.BadArguments.Errorf("%s is in no folder named by an event id, so this is not a table that only Circus Train writes", name)
}

// Find narrows the result of List to the files of abandoned events and partitions.
func (r Replica) Find(ctx context.Context, all Orphans) (Orphans, error) {
	live := r.Partitions
	if live == nil {
		live = []storage.Location{r.Table}
	}
	if err := checkLive(ctx, all, live); err != nil {
		return Orphans{}, err
	}
	referenced := foldersIn(all.Root, slices.Concat(live, r.Others))
	orphans := all.Files[:0]
	for _, file := range all.Files {
		parts := segments(relative(all.Root, file.Path))
		event := eventID.FindStringSubmatch(parts[0])
		switch {
		case referenced.covers(file.Path) || isHidden(parts[0]) || strings.HasSuffix(file.Path, "_$folder$"):
		case event == nil:
			return Orphans{}, notAReplica(file.Path)
		default:
			// A copy may keep its source's time, so it is no older than its event.
			if started, err := time.Parse("20060102t150405.000", event[1]); err == nil && started.After(file.Modified) {
				file.Modified = started
			}
			orphans = append(orphans, file)
		}
	}
	all.Files = orphans
	return all, nil
}

// checkLive makes sure that the live folders are spelt as the listing spells them.
func checkLive(ctx context.Context, all Orphans, live []storage.Location) error {
	root, listed := pathSet{}, pathSet{}
	root.add(all.Root.Path)
	for _, file := range all.Files {
		for folder := path.Dir(file.Path); len(folder) > len(all.Root.Path) && !listed.has(folder); folder = path.Dir(folder) {
			listed.add(folder)
		}
	}
	for _, folder := range live {
		if folder.Kind != all.Root.Kind || folder.Bucket != all.Root.Bucket || !root.covers(folder.Path) {
			return fault.BadArguments.Errorf("partition %s lies outside the table at %s", folder, all.Root)
		}
		if listed.has(folder.Path) {
			continue
		}
		if files, err := list(ctx, folder); err != nil || len(files) > 0 {
			return errors.Join(fault.FileDoesntExist.Errorf("%s has files that are not in the listing of %s", folder, all.Root), err)
		}
	}
	if !slices.ContainsFunc(live, func(folder storage.Location) bool { return listed.has(folder.Path) }) && len(all.Files) > 0 {
		return fault.FileDoesntExist.Errorf("none of the files at %s is in a folder that the metastore names", all.Root)
	}
	return nil
}
