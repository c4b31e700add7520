package vacuum

import (
	"context"
	"path"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/tablefuncs"
	"floegate/tablefuncs/delta"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// Lake is an Iceberg or a Delta table, or a folder that holds both.
type Lake struct {
	Root storage.Location
	// MetadataFile is the path of the current one, if a catalog names it.
	MetadataFile string
	// Others are the folders of the catalog's other tables and partitions.
	Others []storage.Location
}

func (l Lake) references(ctx context.Context, q *query.Context, visit func(scan.Place, bool)) error {
	isIceberg, isDelta, err := tablefuncs.DetectLake(ctx, l.Root)
	if isIceberg = isIceberg || l.MetadataFile != ""; err == nil && !isIceberg && !isDelta {
		err = fault.BadArguments.Errorf("there is no Iceberg or Delta table at %s", l.Root)
	}
	if err == nil && isIceberg {
		err = iceberg.References(ctx, l.Root, l.MetadataFile, visit)
	}
	if err == nil && isDelta {
		err = delta.References(ctx, q, l.Root, visit)
	}
	return err
}

// Find returns the orphans, or fails if it cannot be sure of them.
//
// What the table needs before the listing must be in the listing, or paths are spelt in ways that do not match.
// What it refers to after the listing is kept too, so a commit made meanwhile loses nothing.
func (l Lake) Find(ctx context.Context, q *query.Context) (Orphans, error) {
	l.Root = canonical(ctx, l.Root)
	inside := func(place scan.Place) bool {
		return place.Bucket == "" && strings.HasPrefix(path.Clean("/"+place.Path), storage.Join(path.Clean("/"+l.Root.Path), ""))
	}
	referenced, elsewhere := pathSet{}, pathSet{}
	var needed []string
	keep := func(place scan.Place, _ bool) {
		if referenced.add(place.Path); !inside(place) {
			elsewhere.add(storage.Base(place.Path)) // its folder may be this one under another name
		}
	}
	err := l.references(ctx, q, func(place scan.Place, current bool) {
		if keep(place, current); current && inside(place) {
			needed = append(needed, place.Path)
		}
	})
	if err != nil {
		return Orphans{}, err
	}
	files, err := list(ctx, l.Root)
	if err == nil {
		err = l.checkListed(needed, files)
	}
	if err == nil {
		err = l.references(ctx, q, keep)
	}
	if err != nil {
		return Orphans{}, err
	}
	others, err := l.otherTables(files)
	return Orphans{Root: l.Root, Files: slices.DeleteFunc(files, func(file storage.Object) bool {
		name := storage.Base(file.Path)
		return referenced.has(file.Path) || elsewhere.has(name) || others.covers(file.Path) ||
			strings.HasPrefix(name, "version-hint.") || iceberg.IsMetadataFile(name) || slices.ContainsFunc(segments(relative(l.Root, file.Path)), isHidden)
	})}, err
}

func (l Lake) checkListed(needed []string, files []storage.Object) error {
	listed := pathSet{}
	for _, file := range files {
		listed.add(file.Path)
	}
	if at := slices.IndexFunc(needed, func(name string) bool { return !listed.has(name) }); at >= 0 {
		return fault.FileDoesntExist.Errorf("the table needs %s, which is not in the listing of %s", needed[at], l.Root)
	}
	return nil
}

// tableMarks are the folders that make their parent a table of some format.
var tableMarks = []string{delta.LogFolder, ".hoodie", "_spark_metadata"}

// otherTables returns the folders of the tables that are nested in this one, or that the catalog places there.
func (l Lake) otherTables(files []storage.Object) (pathSet, error) {
	// A table further up, such as one whose location is the whole warehouse, does not own this one's files.
	others := foldersIn(l.Root, slices.DeleteFunc(slices.Clone(l.Others), func(other storage.Location) bool {
		return strings.HasPrefix(l.Root.Path, storage.Join(other.Path, ""))
	}))
	for _, file := range files {
		parts := segments(relative(l.Root, file.Path))
		depth := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(tableMarks, part) })
		isOwn := depth == 0 && parts[0] == delta.LogFolder
		if depth < 0 && iceberg.IsMetadataFile(parts[len(parts)-1]) {
			depth, isOwn = max(len(parts)-2, 0), len(parts) == 2 && parts[0] == "metadata" || path.Dir(file.Path) == path.Dir(l.MetadataFile)
		}
		switch {
		case depth < 0 || isOwn:
		case depth == 0:
			return nil, fault.BadArguments.Errorf("%s belongs to another table in the same folder", file.Path)
		default:
			others.add(storage.Join(l.Root.Path, strings.Join(parts[:depth], "/")))
		}
	}
	return others, nil
}
