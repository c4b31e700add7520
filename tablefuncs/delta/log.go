// Package delta lists the files of Delta Lake tables.
//
// Opening a table lists its log, picks the newest whole checkpoint and the commits after it, and replays them into a
// snapshot. Each of those is cached under the versions of the files that it came from.
package delta

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"floegate/exec/fault"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/storage"
)

const (
	// LogFolder is the folder that makes its parent a Delta table.
	LogFolder     = "_delta_log"
	versionDigits = 20
)

func invalid(format string, args ...any) error { return fault.DeltaKernelError.Errorf(format, args...) }

// logListing is what a log's folder holds.
type logListing struct {
	commits map[int64]storage.Object
	// checkpoints holds the files of one whole checkpoint for each version that has any.
	checkpoints map[int64][]storage.Object
	newest      int64
}

// listLog lists the log from a version on, or perhaps all of it.
func (t *table) listLog(ctx context.Context, from int64) (*logListing, error) {
	options := storage.Listing{NamesOnly: true}
	if from > 0 {
		options.After = fmt.Sprintf("%0*d", versionDigits, from)
	}
	objects, err := t.store.List(ctx, storage.Join(t.Path, LogFolder), options)
	if err != nil {
		return nil, err
	}
	l := &logListing{commits: map[int64]storage.Object{}, checkpoints: map[int64][]storage.Object{}, newest: -1}
	partial := map[[2]int64][]storage.Object{}
	for _, object := range objects {
		words := strings.Split(storage.Base(object.Path), ".")
		version, err := strconv.ParseInt(words[0], 10, 64)
		extension := words[len(words)-1]
		switch {
		case err != nil || len(words[0]) != versionDigits || extension != "json" && extension != "parquet":
			continue
		case len(words) == 2 && extension == "json":
			l.commits[version] = object
		case words[1] != "checkpoint":
			continue
		case len(words) <= 4: // classic, or named by a UUID
			l.checkpoints[version] = []storage.Object{object}
		default:
			parts, _ := strconv.ParseInt(words[3], 10, 64)
			key := [2]int64{version, parts}
			if partial[key] = append(partial[key], object); int64(len(partial[key])) != parts {
				continue
			}
			l.checkpoints[version] = partial[key]
		}
		l.newest = max(l.newest, version)
	}
	if l.newest < 0 {
		return nil, invalid("there is no Delta table at %s: it has no log in %s", t.Location, LogFolder)
	}
	return l, nil
}

// checkpointHint is the version of the newest checkpoint that was seen, or 0.
type checkpointHint int64

func (checkpointHint) Size() int { return 0 }

// listRecent lists enough of the log to rebuild a version, or the newest if that is negative. Where a listing can
// start part way, it starts at the last checkpoint known. A wrong hint costs only a second listing.
func (t *table) listRecent(ctx context.Context, version int64) (l *logListing, err error) {
	if t.Kind != storage.S3 {
		return t.listLog(ctx, 0)
	}
	known, key := cache.Of(ctx).Metadata, cache.Key{Scope: t.Identity(), Kind: "delta checkpoint", Name: t.Path}
	hint, found := known.Get(key).(checkpointHint)
	if !found {
		data, _, _ := storage.ReadAll(ctx, t.store, storage.Join(t.Path, LogFolder+"/_last_checkpoint")) // which may be missing
		hint = checkpointHint(gjson.GetBytes(data, "version").Int())
	}
	if hint > 0 && (version < 0 || version >= int64(hint)) {
		l, _ = t.listLog(ctx, int64(hint))
	}
	if l == nil || l.checkpoints[int64(hint)] == nil {
		if l, err = t.listLog(ctx, 0); err != nil {
			return nil, err
		}
	}
	known.Put(key, checkpointHint(slices.Max(append(slices.Collect(maps.Keys(l.checkpoints)), 0))))
	return l, nil
}

// segment is the files that make up one version.
type segment struct{ checkpoint, commits []storage.Object }

func (l *logListing) segment(version int64) (s segment, err error) {
	if version > l.newest {
		return s, invalid("the table has no version %d; its newest is %d", version, l.newest)
	}
	for at := version; at >= 0 && s.checkpoint == nil; at-- {
		if s.checkpoint = l.checkpoints[at]; s.checkpoint != nil {
			break
		}
		commit, found := l.commits[at]
		if !found {
			return s, invalid("version %d cannot be rebuilt: commit %d is missing from the log", version, at)
		}
		s.commits = append(s.commits, commit)
	}
	slices.Reverse(s.commits)
	return s, nil
}

// versionAt returns the newest version committed at or before a time, in milliseconds since 1970.
func (t *table) versionAt(ctx context.Context, l *logListing, time int64) (int64, error) {
	versions := slices.Sorted(maps.Keys(l.commits))
	low, high := 0, len(versions)
	for low < high {
		middle := (low + high) / 2
		object, err := t.identify(ctx, l.commits[versions[middle]])
		if err != nil {
			return 0, err
		}
		commit, err := t.loadActions(ctx, object)
		if err != nil {
			return 0, err
		}
		committed := commit.time
		if committed == 0 {
			committed = object.Modified.UnixMilli()
		}
		if committed <= time {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == 0 {
		return 0, fault.BadArguments.Errorf("the table's log has no version at or before delta_lake_timestamp_ms = %d", time)
	}
	return versions[low-1], nil
}

// identify adds the version that a listing of names leaves out.
func (t *table) identify(ctx context.Context, object storage.Object) (storage.Object, error) {
	if object.Version != "" {
		return object, nil
	}
	return t.store.Stat(ctx, object.Path)
}
