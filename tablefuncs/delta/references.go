package delta

import (
	"context"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// harmlessWriterFeatures keep no files other than those that References visits.
var harmlessWriterFeatures = []string{
	"appendOnly", "invariants", "checkConstraints", "changeDataFeed", "generatedColumns", "identityColumns", "rowTracking",
	"domainMetadata", "allowColumnDefaults", "clustering", "inCommitTimestamp", "icebergCompatV1", "icebergCompatV2",
	"checkpointProtection",
}

const newestWriterVersion = 7

// References visits every file that any entry of the log names, so that every version which can be rebuilt stays
// whole. current marks those that the newest version needs.
func References(ctx context.Context, q *query.Context, root storage.Location, visit func(place scan.Place, current bool)) (err error) {
	t := &table{Location: root, q: q, wantsRemoves: true}
	if t.store, err = storage.Open(ctx, root); err != nil {
		return err
	}
	listing, err := t.listLog(ctx, 0)
	if err != nil {
		return err
	}
	s, err := t.loadSnapshot(ctx, listing, listing.newest)
	if err != nil {
		return err
	}
	if err := s.protocol.checkWriter(); err != nil {
		return err
	}
	if err := s.visitFiles(s.files, true, visit); err != nil {
		return err
	}
	entries, err := t.store.List(ctx, storage.Join(t.Path, LogFolder), storage.Listing{Deep: true})
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(o storage.Object) bool {
		return strings.HasPrefix(storage.Base(o.Path), ".") || !strings.HasSuffix(o.Path, ".json") && !strings.HasSuffix(o.Path, ".parquet")
	})
	for batch := range slices.Chunk(entries, logFilesAtOnce) {
		log, err := t.loadAll(ctx, batch)
		for i := 0; i < len(log) && err == nil; i++ {
			err = s.visitFiles(slices.Concat(log[i].adds, log[i].removes, log[i].changes), false, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *protocol) checkWriter() error {
	if p.WriterVersion > newestWriterVersion {
		return fault.NotImplemented.Errorf("writer version %d is not supported", p.WriterVersion)
	}
	for _, feature := range p.WriterFeatures {
		if name := strings.TrimSuffix(feature, "-preview"); !slices.Contains(knownFeatures, name) && !slices.Contains(harmlessWriterFeatures, name) {
			return fault.NotImplemented.Errorf("writer feature %s is not supported", feature)
		}
	}
	return nil
}

func (s *snapshot) visitFiles(files []*fileAction, current bool, visit func(scan.Place, bool)) error {
	for _, file := range files {
		place, err := s.resolve(file.Path)
		if err != nil {
			return err
		}
		if visit(place, current); file.Vector.Storage == "" || file.Vector.Storage == "i" {
			continue
		}
		deletions, err := s.locateVector(file.Vector)
		if err != nil {
			return err
		}
		visit(deletions.Place, current)
	}
	return nil
}
