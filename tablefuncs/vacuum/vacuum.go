// Package vacuum finds the files under a table's folder that nothing refers to, and deletes them in two steps.
//
// A run schedules what it finds, in a record that it keeps in that folder. A later run deletes what it finds again and
// what has waited long enough. Every run finds orphans afresh, so the record alone can never cause a deletion.
package vacuum

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// Orphans are the unreferenced files below a folder.
type Orphans struct {
	Root  storage.Location
	Files []storage.Object
	// prunesFolders also removes the folders that deletion leaves empty.
	prunesFolders bool
}

// Options say when an orphan may go.
type Options struct {
	Now time.Time
	// A younger file may belong to a write that is still under way.
	OlderThan time.Duration
	// Grace is how long an orphan stays scheduled.
	Grace  time.Duration
	DryRun bool
}

// Action is what a run does with an orphan, or under DryRun would do.
type Action string

// The actions.
const (
	TooYoung  Action = "too young"
	Scheduled Action = "scheduled"
	Waiting   Action = "waiting"
	Deleted   Action = "deleted"
)

// The record is JSON lines: a header, and then an entry for each scheduled file.
const (
	recordName    = "_floegate_vacuum.jsonl"
	recordVersion = 1
)

type header struct {
	Version int `json:"version"`
}

type entry struct {
	Path string `json:"path"` // below the root
	// Modified tells a file from a later one of the same name.
	Modified  int64 `json:"modified_ms"`
	Scheduled int64 `json:"scheduled_ms"`
}

func (e entry) key() xxh3.Uint128 { return xxh3.HashString128Seed(e.Path, uint64(e.Modified)) }

func relative(root storage.Location, path string) string {
	return strings.TrimPrefix(path, storage.Join(root.Path, ""))
}

func (o Orphans) entryOf(file storage.Object) entry {
	return entry{Path: relative(o.Root, file.Path), Modified: file.Modified.UnixMilli()}
}

// readRecord returns when each file was scheduled, or nil if there is no record.
func readRecord(ctx context.Context, store storage.Store, path string) (map[xxh3.Uint128]int64, error) {
	body, _, err := store.Get(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	decoder, scheduled := json.NewDecoder(body), map[xxh3.Uint128]int64{}
	var h header
	if err = decoder.Decode(&h); err == nil && h.Version != recordVersion {
		return nil, fault.NotImplemented.Errorf("%s has format version %d, and this release reads %d", path, h.Version, recordVersion)
	}
	for err == nil {
		var e entry
		if err = decoder.Decode(&e); err == nil && e.Scheduled > 0 {
			scheduled[e.key()] = e.Scheduled
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return scheduled, nil
}

// Run schedules and deletes. It reports each orphan, a deleted one after it has gone. It may be killed and run again.
func (o Orphans) Run(ctx context.Context, options Options, report func(Action, storage.Object) error) error {
	store, err := storage.Open(ctx, o.Root)
	if err != nil {
		return err
	}
	recordPath := storage.Join(o.Root.Path, recordName)
	earlier, err := readRecord(ctx, store, recordPath)
	if err != nil {
		return err
	}
	decide := func(file storage.Object) (Action, entry) {
		e, action := o.entryOf(file), Waiting
		if e.Scheduled = earlier[e.key()]; e.Scheduled == 0 {
			e.Scheduled, action = options.Now.UnixMilli(), Scheduled
		}
		switch {
		case !file.Modified.After(time.Unix(0, 0)) || options.Now.Sub(file.Modified) < options.OlderThan:
			action = TooYoung
		case options.Now.UnixMilli()-e.Scheduled >= options.Grace.Milliseconds():
			action = Deleted
		}
		return action, e
	}
	waiting := 0
	for _, file := range o.Files {
		action, _ := decide(file)
		if action == Deleted && !options.DryRun {
			err = o.remove(ctx, store, file.Path)
		} else if action == Waiting || action == Scheduled {
			waiting++
		}
		if err = errors.Join(err, ctx.Err()); err == nil {
			err = report(action, file)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case options.DryRun || waiting == 0 && earlier == nil:
		return nil
	case waiting == 0:
		return store.Remove(ctx, recordPath)
	}
	return o.writeRecord(ctx, store, recordPath, decide)
}

func (o Orphans) remove(ctx context.Context, store storage.Store, path string) error {
	if err := store.Remove(ctx, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hasFolders := o.Root.Kind == storage.Local || o.Root.Kind == storage.HDFS
	for o.prunesFolders && hasFolders && strings.Contains(relative(o.Root, path), "/") {
		if path = path[:strings.LastIndexByte(path, '/')]; store.Remove(ctx, path) != nil {
			break // it is not empty
		}
	}
	return nil
}

func (o Orphans) writeRecord(ctx context.Context, store storage.Store, path string, decide func(storage.Object) (Action, entry)) error {
	upload, err := store.Create(ctx, path, storage.WriteMode{Overwrite: true})
	if err != nil {
		return err
	}
	defer upload.Abort()
	buffered := bufio.NewWriter(upload)
	encoder := json.NewEncoder(buffered)
	err = encoder.Encode(header{recordVersion})
	for i := 0; i < len(o.Files) && err == nil; i++ {
		if action, e := decide(o.Files[i]); action == Waiting || action == Scheduled {
			err = encoder.Encode(e)
		}
	}
	if err = errors.Join(err, buffered.Flush()); err == nil {
		err = upload.Finish(ctx)
	}
	if err != nil {
		return err
	}
	return upload.Commit(ctx)
}
