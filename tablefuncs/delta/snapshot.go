package delta

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// table is a table's folder, for one query.
type table struct {
	storage.Location
	store storage.Store
	// wantsRemoves also reads the tombstones of checkpoints.
	wantsRemoves bool
	q            *query.Context
}

// Open returns the version of the table in a folder that the query's settings ask for.
func Open(ctx context.Context, q *query.Context, location storage.Location) (_ *scan.Table, err error) {
	t := &table{Location: location.At(strings.TrimSuffix(location.Path, "/")), q: q}
	if t.store, err = storage.Open(ctx, location); err != nil {
		return nil, err
	}
	listing, version, err := t.findVersion(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.loadSnapshot(ctx, listing, version)
	if err != nil {
		return nil, err
	}
	files := scan.Manifest{Rows: s.rows, Load: func(context.Context) (scan.Files, error) { return s, nil }}
	var partitioning []scan.PartitionKey
	for _, column := range s.metadata.PartitionColumns {
		partitioning = append(partitioning, scan.PartitionKey{Column: column})
	}
	return &scan.Table{
		Partitioning: partitioning, Properties: s.metadata.Configuration,
		Reader: scan.Reader{Location: t.Location, Fields: s.fields, Generation: s.generation, Version: version},
		Rows:   s.rows,
		Manifests: func(context.Context, func(prune.Zones) []bool) ([]scan.Manifest, error) {
			return []scan.Manifest{files}, nil
		},
	}, nil
}

func (t *table) findVersion(ctx context.Context) (listing *logListing, version int64, err error) {
	version, time := int64(t.q.Settings.DeltaVersion), int64(t.q.Settings.DeltaTimestamp)
	switch {
	case version >= 0 && time != 0:
		err = fault.BadArguments.Errorf("only one of delta_lake_snapshot_version and delta_lake_timestamp_ms may be set")
	case time != 0:
		if listing, err = t.listLog(ctx, 0); err == nil {
			version, err = t.versionAt(ctx, listing, time)
		}
	default:
		if listing, err = t.listRecent(ctx, version); err == nil && version < 0 {
			version = listing.newest
		}
	}
	return listing, version, err
}

func (t *table) loadSnapshot(ctx context.Context, listing *logListing, version int64) (*snapshot, error) {
	segment, err := listing.segment(version)
	if err != nil {
		return nil, err
	}
	// A log only grows, so its two ends tell it from that of another table in the same place.
	files := slices.Concat(segment.checkpoint, segment.commits)
	key := cache.Key{Scope: t.Identity(), Kind: "delta snapshot"}
	if t.wantsRemoves {
		key.Kind += " with removes"
	}
	for _, end := range []*storage.Object{&files[0], &files[len(files)-1]} {
		if *end, err = t.identify(ctx, *end); err != nil {
			return nil, err
		}
		key.Name += end.Path + "\x00" + end.Version
	}
	return cache.Load(ctx, cache.Of(ctx).Metadata, key, func() (*snapshot, error) {
		log, err := t.loadAll(ctx, files)
		if err != nil {
			return nil, err
		}
		var sidecarFiles []storage.Object
		for _, part := range log[:len(segment.checkpoint)] {
			for _, sidecar := range part.sidecars {
				sidecarFiles = append(sidecarFiles, storage.Object{Path: storage.Join(t.Path, LogFolder+"/_sidecars/"+storage.Base(unescape(sidecar.Path)))})
			}
		}
		sidecars, err := t.loadAll(ctx, sidecarFiles)
		if err != nil {
			return nil, err
		}
		s, err := t.replay(append(sidecars, log...))
		if err != nil {
			return nil, fmt.Errorf("Delta table %s: %w", t.Location, err) //nolint:staticcheck // a proper name
		}
		return s, nil
	})
}

const logFilesAtOnce = 32

func (t *table) loadAll(ctx context.Context, files []storage.Object) ([]*actions, error) {
	all := make([]*actions, len(files))
	loaders, ctx := errgroup.WithContext(ctx)
	loaders.SetLimit(logFilesAtOnce)
	for i, file := range files {
		loaders.Go(func() (err error) {
			defer fault.Recover(&err)
			all[i], err = t.loadActions(ctx, file)
			return err
		})
	}
	return all, loaders.Wait()
}

// replay reconciles the log's files, given oldest first.
func (t *table) replay(log []*actions) (*snapshot, error) {
	s := &snapshot{root: storage.Location{Kind: t.Kind, Bucket: t.Bucket, Path: t.Path}}
	var m *metadata
	var p *protocol
	settled := map[fileKey]bool{}
	for _, file := range slices.Backward(log) {
		if m == nil {
			m = file.metadata
		}
		if p == nil {
			p = file.protocol
		}
		for _, add := range slices.Backward(file.adds) {
			if key := add.key(); !settled[key] {
				settled[key], s.files = true, append(s.files, add)
			}
		}
		for _, remove := range file.removes {
			settled[remove.key()] = true
		}
	}
	if m == nil || p == nil {
		return nil, invalid("the log has no metaData or no protocol")
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	slices.Reverse(s.files)
	s.generation = m.ID + "@" + strconv.FormatInt(m.Created, 10)
	s.metadata, s.protocol = m, p
	s.countRows()
	return s, s.readSchema(m, p)
}

const newestReaderVersion = 3

// knownFeatures are the reader features that are honoured. A variant column is refused only when it is read.
var knownFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck",
	"variantType", "variantShredding",
}

func (p *protocol) check() error {
	if p.ReaderVersion > newestReaderVersion {
		return fault.NotImplemented.Errorf("reader version %d is not supported", p.ReaderVersion)
	}
	for _, feature := range p.Features {
		if !slices.Contains(knownFeatures, strings.TrimSuffix(feature, "-preview")) {
			return fault.NotImplemented.Errorf("reader feature %s is not supported", feature)
		}
	}
	return nil
}
