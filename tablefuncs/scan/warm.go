package scan

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/tablefuncs/prune"
)

const warmedFiles, warmedAtOnce = 2000, 16

// Warm brings the table's manifests and first footers into the cache, to spare look-ups a round trip. It ignores
// errors, which a query that needs the file will meet.
func (t *Table) Warm(ctx context.Context) {
	defer fault.Recover(new(error))
	manifests, _ := t.Manifests(ctx, func(zones prune.Zones) []bool { return slices.Repeat([]bool{true}, zones.Len()) })
	var loaders errgroup.Group
	loaders.SetLimit(warmedAtOnce)
	left := warmedFiles
	for _, manifest := range manifests {
		files, err := manifest.Load(ctx)
		for i := 0; err == nil && i < files.Len() && left > 0; i, left = i+1, left-1 {
			loaders.Go(func() (err error) {
				defer fault.Recover(&err)
				place, err := files.Place(i)
				if err == nil {
					_, err = t.OpenFooter(ctx, place)
				}
				return err
			})
		}
		if left == 0 {
			break
		}
	}
	_ = loaders.Wait()
}
